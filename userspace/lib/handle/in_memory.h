/* SPDX-License-Identifier: MIT */
/* Turning a body into an image in memory, and back. A failure sets this thread's message. */
#ifndef KBLOOM_HANDLE_IN_MEMORY_H
#define KBLOOM_HANDLE_IN_MEMORY_H

#include "shared/base/body.h"

/* The caller frees @data, also after a failure. */
struct kb_image {
	u8 *data;
	size_t size;
};

/* Replaces the buffer with one of @size bytes; the old contents are lost. */
[[nodiscard]] int kb_image_resize(struct kb_image *image, u64 size);

[[nodiscard]] int kb_image_save(struct bloom_body *body, struct kb_image *image);
[[nodiscard]] int kb_image_load(const void *data, size_t size, struct bloom_body **body);

#endif /* KBLOOM_HANDLE_IN_MEMORY_H */
