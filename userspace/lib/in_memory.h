/* SPDX-License-Identifier: MIT */
/* Images in memory. */
#ifndef KBLOOM_IN_MEMORY_H
#define KBLOOM_IN_MEMORY_H

#include "core/body.h"

/* @data is for free(), also after a failure. */
struct kb_image {
	u8 *data;
	size_t size;
};

/* Loses the contents. */
int kb_image_resize(struct kb_image *image, u64 size);
int kb_image_save(struct bloom_body *body, struct kb_image *image);
int kb_image_load(const void *data, size_t size, struct bloom_body **body);

#endif /* KBLOOM_IN_MEMORY_H */
