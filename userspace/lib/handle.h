/* SPDX-License-Identifier: MIT */
#ifndef KBLOOM_HANDLE_H
#define KBLOOM_HANDLE_H

#include "core/batch.h"
#include "error.h"
#include "file.h"
#include "kbloom.h"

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

/* A handle in memory for @body, which it takes over even when it fails. */
int kb_adopt(struct kbloom **handle, struct bloom_body *body);

/* The same for a new filter, which may be an error pointer. */
int kb_adopt_filter(struct kbloom **handle, struct bloom_filter *filter);

/* Fails with a message unless @handle may be changed. */
int kb_check_writable(const struct kbloom *handle);

/* Fills in the defaults and finds the first stage's shape, or says what is wrong. */
int kb_check_params(struct bloom_params *params, struct bloom_shape *shape);

/* The core's view of @batch, or a message if it is invalid. */
int kb_check_batch(struct kbloom_batch *batch, struct bloom_keys *keys);

#endif /* KBLOOM_HANDLE_H */
