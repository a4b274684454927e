/* SPDX-License-Identifier: MIT */
/* What is behind struct kbloom, for the parts of the library that reach into it. */
#ifndef KBLOOM_HANDLE_H
#define KBLOOM_HANDLE_H

#include "base/error.h"
#include "file.h"
#include "kbloom.h"
#include "shared/filter/batch.h"

/**
 * struct kbloom - a handle
 * @readable: the filter of @body, if it is one
 * @writable: the same, if it may be changed
 * @body: the contents of a file or of memory; NULL for the kernel's
 * @target: the name or file; NULL in memory
 * @name: the name, padded
 * @device: /dev/bloom, for the kernel's
 * @draft: for a file that is open for writing
 * @frozen: whether changes are refused
 */
struct kbloom {
	struct bloom_filter *readable;
	struct bloom_filter *writable;
	struct bloom_body *body;
	char *target;
	char name[BLOOM_NAME_SIZE];
	int device;
	struct kb_draft draft;
	bool frozen;
};

/* Makes a handle in memory. It owns @body from then on, and frees it if this fails. */
int kb_adopt(struct kbloom **handle, struct bloom_body *body);

/* The same for a new filter, which may be an error pointer. */
int kb_adopt_filter(struct kbloom **handle, struct bloom_filter *filter);

/* Fails with a message unless @handle may be changed. */
[[nodiscard]] int kb_check_writable(const struct kbloom *handle);

/* Fills in the defaults and finds the first stage's shape, or says what is wrong. */
[[nodiscard]] int kb_check_params(struct bloom_params *params, struct bloom_shape *shape);

/* Checks @batch, resets its counts, and describes its keys to the core in @keys. */
[[nodiscard]] int kb_check_batch(struct kbloom_batch *batch, struct bloom_keys *keys);

#endif /* KBLOOM_HANDLE_H */
