/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The types of <linux/bloom.h> that the shared code also uses in user space. */
#ifndef _LINUX_BLOOM_TYPES_H
#define _LINUX_BLOOM_TYPES_H

#include <uapi/linux/bloom.h>

/**
 * struct bloom_keys - a batch of keys in one buffer
 * @data: the buffer
 * @data_size: its size. Any byte of it may be read, not only those of keys.
 * @spans: where each key lies, or NULL if they lie end to end
 * @key_size: length of every key if @spans is NULL
 * @count: number of keys
 */
struct bloom_keys {
	const void *data;
	size_t data_size;
	const struct bloom_span *spans;
	size_t key_size;
	size_t count;
};

/**
 * struct bloom_results - the outcome of a batch
 * @each: NULL, or set by the caller to room for one answer a key
 * @done: keys handled, counted from the first
 * @ones: answers that are true
 */
struct bloom_results {
	bool *each;
	size_t done;
	size_t ones;
};

/**
 * enum bloom_add_flags - what is true of the caller of an add
 * @BLOOM_ADD_MAY_SLEEP: may wait for a growing filter's next stage
 * @BLOOM_ADD_FORCE: cannot act on a refusal, so a full filter takes the key
 *	and counts it in "overfull"
 * @BLOOM_ADD_EXCLUSIVE: nobody else adds meanwhile, so no atomics are needed
 */
enum bloom_add_flags {
	BLOOM_ADD_MAY_SLEEP = 1 << 0,
	BLOOM_ADD_FORCE = 1 << 1,
	BLOOM_ADD_EXCLUSIVE = 1 << 2,
};

/**
 * struct bloom_ban_batch - bans to make or to lift
 * @bans: the bans
 * @count: how many there are
 * @comments: the strings to which they point, laid out as for struct bloom_ioc_bans; or NULL
 * @comments_size: bytes at @comments
 */
struct bloom_ban_batch {
	const struct bloom_ban *bans;
	size_t count;
	const char *comments;
	size_t comments_size;
};

enum bloom_merge_op {
	BLOOM_UNION,
	BLOOM_INTERSECT,
};

#endif /* _LINUX_BLOOM_TYPES_H */
