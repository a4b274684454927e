/* SPDX-License-Identifier: MIT */
/*
 * The inside of struct kbloom, for the rest of the library. A handle has no lock; kbloom.h says
 * when threads may share one. A function that fails sets this thread's message.
 */
#ifndef KBLOOM_HANDLE_H
#define KBLOOM_HANDLE_H

#include "base/error.h"
#include "file.h"
#include "kbloom.h"
#include "shared/filter/batch.h"

/**
 * struct kbloom - a handle
 * @readable: @body as a filter, or NULL if it is none; the fast path of a test checks only this
 * @writable: the same, or NULL if it may not be changed
 * @body: the contents of a file or of memory; NULL for an object in the kernel
 * @target: the object's name or the file's path; NULL in memory
 * @name: the object's name, padded for ioctls
 * @device: a descriptor of /dev/bloom for an object in the kernel, or -1
 * @draft: for a file that is open for writing
 * @read_only: whether changes are refused
 */
struct kbloom {
	struct bloom_filter *readable;
	struct bloom_filter *writable;
	struct bloom_body *body;
	char *target;
	char name[BLOOM_NAME_SIZE];
	int device;
	struct kb_draft draft;
	bool read_only;
};

/* Makes a handle in memory. It owns @body from then on, and frees it if this fails. */
int kb_adopt(struct kbloom **handle, struct bloom_body *body);

/* The same for a new filter, which may be an error pointer. */
int kb_adopt_filter(struct kbloom **handle, struct bloom_filter *filter);

/* Fails with a message unless @handle may be changed. */
[[nodiscard]] int kb_check_writable(const struct kbloom *handle);

/* Fills in the defaults and finds the first stage's shape, or says what is wrong. */
[[nodiscard]] int kb_check_params(struct bloom_params *params, struct bloom_shape *shape);

/* Checks @batch, resets its counts, and converts it to @keys for the shared code. */
[[nodiscard]] int kb_check_batch(struct kbloom_batch *batch, struct bloom_keys *keys);

#endif /* KBLOOM_HANDLE_H */
