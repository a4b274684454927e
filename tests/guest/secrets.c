// SPDX-License-Identifier: MIT
/* What a user who may only read gets to see. */
#include "start.h"

#define SEED_AT		24
#define READ_ALL	"unshare -m sh -c 'mount -t sysfs no /mnt; grep -rs . /mnt/class/bloom/f/'"

static bool padded(const char *text, size_t size)
{
	size_t len = strnlen(text, size);

	while (len < size && !text[len])
		len++;
	return len == size;
}

static size_t read_sysfs(test_context *test, char *text, size_t size)
{
	FILE *files = popen(READ_ALL, "r");

	size = fread(text, 1, size - 1, files);
	pclose(files);
	text[size] = '\0';
	CHECK(strstr(text, "capacity:5000"));
	return size;
}

TEST(no_part_of_the_seed_is_shown)
{
	static u8 image[1 << 16];
	struct bloom_info info = { "f" };
	char shown[8192], text[32];
	u32 at, word;

	start(test);
	CHECK_EQ(CALL(SAVE, bloom_ioc_image, "f", (uintptr_t)image, sizeof(image)), 0);
	CHECK_EQ(call(BLOOM_IOC_INFO, &info), 0);
	read_sysfs(test, shown, sizeof(shown));
	for (at = SEED_AT; at < SEED_AT + 16; at += 4) {
		word = get_unaligned_le32(image + at);
		CHECK(!memmem(&info, sizeof(info), &word, sizeof(word)));
		sprintf(text, "%08x", word);
		CHECK(!strcasestr(shown, text));
		sprintf(text, ":%u\n", word);
		CHECK(!strstr(shown, text));
	}
}

/* Fills @arg, and the kernel stack on which the next answer is built, so that a leak shows. */
static void *dirty(void *arg, size_t size, const char *name)
{
	char junk[sizeof(struct bloom_ioc_check)];

	call(BLOOM_IOC_CHECK, memset(junk, 0xaa, sizeof(junk)));
	return strcpy(memset(arg, 0xaa, size), name);
}

TEST(every_byte_of_an_answer_is_set)
{
	struct bloom_rule_spec rule = { "f\0tail", "lo\0tail", .matches = 1, .packets = 7 };
	struct bloom_inspection inspection;
	struct bloom_ioc_check check;
	struct bloom_info info;

	start(test);
	CHECK(!load_list("list", "a.example") && call(BLOOM_IOC_RULE_ADD, &rule) == 1);

	CHECK_EQ(call(BLOOM_IOC_INFO, dirty(&info, sizeof(info), "list")), 0);
	CHECK(padded(info.name, sizeof(info.name)) && !memmem(&info, sizeof(info), "\xaa\xaa", 2));

	dirty(&rule, sizeof(rule), "");
	rule.id = 0;
	CHECK_EQ(call(BLOOM_IOC_RULE_NEXT, &rule), 0);
	CHECK(padded(rule.list, sizeof(rule.list)) && !memchr(&rule, 0xaa, sizeof(rule)));
	CHECK(padded(rule.interface, sizeof(rule.interface)) && !rule.packets);

	CHECK_EQ(call(BLOOM_IOC_INSPECTION, dirty(&inspection, sizeof(inspection), "")), 0);
	CHECK(padded((char *)&inspection, sizeof(inspection)) && !inspection.flows);

	dirty(&check, sizeof(check), "list");
	check.query = (uintptr_t)"a.example";
	check.len = 9;
	check.flags = 0;
	CHECK_EQ(call(BLOOM_IOC_CHECK, &check), 0);
	CHECK(check.match.verdict && !memchr(&check.match, 0xaa, sizeof(check.match)));
}

TEST(another_namespace_finds_nothing_by_name_or_id)
{
	struct bloom_rule_spec rule = { "f", .matches = 1 };
	int first;

	start(test);
	CHECK_EQ(call(BLOOM_IOC_RULE_ADD, &rule), 1);
	first = dup(device);
	CHECK(enter_namespace());
	CHECK(CALL(NEXT, bloom_info) == -ENOENT && CALL(RULE_NEXT, bloom_rule_spec) == -ENOENT);
	CHECK_EQ(call(BLOOM_IOC_RULE_REMOVE, &rule), -ENOENT);
	CHECK_EQ(call(BLOOM_IOC_RULE_ADD, &rule), -ENOENT);
	CHECK_EQ(CALL(DESTROY, bloom_ioc_name, "f"), -ENOENT);
	CHECK_EQ(CALL(SAVE, bloom_ioc_image, "f"), -ENOENT);
	CHECK_EQ(ioctl(first, BLOOM_IOC_RULE_REMOVE, &rule), 0);
	close(first);
}

SUITE("secrets",
	CASE(no_part_of_the_seed_is_shown),
	CASE(every_byte_of_an_answer_is_set),
	CASE(another_namespace_finds_nothing_by_name_or_id));
