// SPDX-License-Identifier: MIT
/* Images with a right size and checksum, as a forger would make them. */
#include "fuzz.h"

#define SIZE_AT 16

static void use_filter(struct kbloom *filter)
{
	u32 key;

	for (key = 0; key < 8; key++)
		assert(kbloom_add(filter, &key, sizeof(key)) < 0 ||
		       kbloom_test(filter, &key, sizeof(key)) == 1);
	kbloom_remove(filter, "key", 3);
}

static int check_entry(void *list, const struct kbloom_entry *entry)
{
	static struct kbloom_reason reason;
	const char *query = entry->text + strspn(entry->text, "*.|");

	kbloom_check(list, query, strcspn(query, " ^"), &reason);
	return 0;
}

static void use_list(struct kbloom *list)
{
	static const char * const queries[] = {
		"0.0.0.0", "192.0.2.1", "255.255.255.255", "::", "2001:db8::1", "a.b.example",
		"http://www.a.example/x/y?z",
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(queries); i++)
		assert(kbloom_check(list, queries[i], strlen(queries[i]), NULL) >= 0);
	kbloom_each_entry(list, check_entry, list);
}

/* What loads must work, and load again once it is saved. */
void fuzz_image(const u8 *data, size_t size)
{
	u8 *image = exact_copy(data, size);
	struct kbloom *loaded, *copy;
	struct bloom_info info;

	/*
	 * Fix the size and checksum, unless the last byte is zero, so that both paths are fuzzed.
	 */
	if (size >= SIZE_AT + 16 && image[size - 1]) {
		put_unaligned_le64(size, image + SIZE_AT);
		put_unaligned_le64(XXH64(image, size - 8, 0), image + size - 8);
	}
	if (!kbloom_import(&loaded, image, size)) {
		assert(!kbloom_describe(loaded, &info));
		if (info.kind == BLOOM_KIND_BLOCKLIST)
			use_list(loaded);
		else if (info.kind != BLOOM_KIND_GROWING || info.capacity < 1000)
			use_filter(loaded);
		assert(!kbloom_snapshot(&copy, loaded));
		kbloom_close(copy);
		kbloom_close(loaded);
	}
	free(image);
}
