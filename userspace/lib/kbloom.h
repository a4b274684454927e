/* SPDX-License-Identifier: MIT */
/*
 * libkbloom: Bloom filters in the kernel, in files and in memory.
 *
 * A target is the name of a kernel filter, or a file if it holds a '/' or ends
 * in ".bloom". A key is 1 to BLOOM_MAX_KEY bytes.
 *
 * A call that fails returns a negative errno value, and kbloom_error() says why.
 * Any number of threads may use a handle at once, unless one of them changes a
 * filter that is in a file or in memory.
 */
#ifndef KBLOOM_H
#define KBLOOM_H

#include <linux/bloom.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* To and from the integer rates of struct bloom_params and struct bloom_info. */
#define KBLOOM_RATE(fraction)	((__u64)((fraction) * 1e15 + 0.5) * 1000)
#define KBLOOM_FRACTION(rate)	((double)(rate) / 1e18)

struct kbloom;
struct kbloom_builder;

/* The cause of this thread's last failure, with the cure where there is one. */
const char *kbloom_error(void);

bool kbloom_is_file(const char *target);

/* Handles */

enum kbloom_access {
	KBLOOM_READ,
	KBLOOM_WRITE,	/* for a file: holds off other writers until the commit or close */
};

/* A file is read whole now. A kernel handle always shows the name's present contents. */
int kbloom_open(struct kbloom **filter, const char *target, enum kbloom_access access);

/* These make a filter in memory: a new one, an empty twin of @model, or a copy of @source. */
int kbloom_new(struct kbloom **filter, const struct bloom_params *params);
int kbloom_new_like(struct kbloom **filter, struct kbloom *model);
int kbloom_snapshot(struct kbloom **copy, struct kbloom *source);

/*
 * Writes the changes to a file, atomically and durably, after which the handle
 * only reads. Kernel filters need no commit.
 */
int kbloom_commit(struct kbloom *filter);

/* Drops changes that were not committed. Takes NULL too. */
void kbloom_close(struct kbloom *filter);

int kbloom_describe(struct kbloom *filter, struct bloom_info *info);

/* Keys */

/* Returns 1 if the key may be there, and 0 if it is not. */
int kbloom_test(struct kbloom *filter, const void *key, size_t len);

/* Returns 1 if the key was certainly not there, 0 if it may have been, or -ENOSPC. */
int kbloom_add(struct kbloom *filter, const void *key, size_t len);

/* For counting filters. Returns 0, or -ENOKEY if the key is certainly absent. */
int kbloom_remove(struct kbloom *filter, const void *key, size_t len);

/**
 * struct kbloom_batch - many keys in one buffer
 * @data: the buffer
 * @data_size: its size. Any byte of it may be read, not only those of keys.
 * @spans: where each key lies, or NULL if they lie end to end
 * @key_size: length of every key if @spans is NULL, else zero
 * @count: number of keys
 * @results: NULL, or room for what the single call would return for each key
 * @done: returns the number of keys handled; the next is the one refused
 * @ones: returns the number of results that are 1
 */
struct kbloom_batch {
	const void *data;
	size_t data_size;
	const struct bloom_span *spans;
	size_t key_size;
	size_t count;
	bool *results;
	size_t done;
	size_t ones;
};

int kbloom_test_batch(struct kbloom *filter, struct kbloom_batch *batch);
int kbloom_add_batch(struct kbloom *filter, struct kbloom_batch *batch);
int kbloom_remove_batch(struct kbloom *filter, struct kbloom_batch *batch);

/* Whole filters. Each of these calls is atomic, and changes nothing if it fails. */

/* Returns -EEXIST if @target exists. */
int kbloom_create(const char *target, const struct bloom_params *params);

/* Saves, loads or merges: brings the contents of @source to @target. */
int kbloom_store(struct kbloom *source, const char *target, enum bloom_load_mode mode);

/* @mode is BLOOM_LOAD_UNION or BLOOM_LOAD_INTERSECT. The two need one seed and shape. */
int kbloom_merge(struct kbloom *into, struct kbloom *from, enum bloom_load_mode mode);

int kbloom_swap(const char *target, const char *other);
int kbloom_clear(const char *target);
int kbloom_destroy(const char *target);

/*
 * Describes the kernel's next filter after info->id, which starts at zero.
 * Returns 1, or 0 after the last.
 */
int kbloom_next(struct bloom_info *info);

/* Describes the filter that @params would make, without making it. */
int kbloom_plan(const struct bloom_params *params, struct bloom_info *info);

/*
 * A builder sizes a fixed filter for the keys that it is given, keeping eight
 * bytes for each. Of @params it takes the error, the hash and a least capacity.
 */
int kbloom_builder_new(struct kbloom_builder **builder, const struct bloom_params *params);
int kbloom_builder_add(struct kbloom_builder *builder, struct kbloom_batch *batch);
int kbloom_builder_finish(struct kbloom_builder *builder, struct kbloom **filter);
void kbloom_builder_free(struct kbloom_builder *builder);

#ifdef __cplusplus
}
#endif

#endif /* KBLOOM_H */
