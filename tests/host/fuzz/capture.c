// SPDX-License-Identifier: MIT
/* The frames of a capture. The input is a link's type, then a byte of length before each frame. */
#include "fuzz.h"

static void check_sighting(void *context, const struct kbloom_sighting *sighting)
{
	for (const char *c = sighting->name; *c; c++)
		assert(*c > ' ' && *c < 127);
}

static struct kbloom *empty_list(void)
{
	static struct kbloom *list;
	struct kbloom_loader *loader;

	if (!list) {
		assert(!kbloom_loader_new(&loader, &(struct kbloom_list_options){}));
		assert(!kbloom_loader_finish(loader, &list));
		kbloom_loader_free(loader);
	}
	return list;
}

void fuzz_capture(const u8 *data, size_t size)
{
	struct kbloom_scanner *scanner;
	size_t at, len;
	u8 *frame;

	if (kbloom_scanner_new(&scanner, empty_list(), *data, check_sighting, nullptr))
		return;
	for (at = 1; at < size; at += 1 + len) {
		len = min_t(size_t, data[at], size - at - 1);
		frame = exact_copy(data + at + 1, len);
		assert(kbloom_scanner_frame(scanner, frame, len, at / 100) >= 0);
		free(frame);
	}
	kbloom_scanner_free(scanner);
}
