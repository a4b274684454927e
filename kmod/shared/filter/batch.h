/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Many keys at once. A batch gives the results of the single calls of filter.h in the same order,
 * and has their calling context and locks. The keys must have passed bloom_keys_valid().
 */
#ifndef BLOOM_FILTER_BATCH_H
#define BLOOM_FILTER_BATCH_H

#include "filter.h"

/* Whether every key has a valid length and lies within the buffer. */
bool bloom_keys_valid(const struct bloom_keys *keys);

/* The same, after resetting the counts in @results. */
static inline bool bloom_batch_begin(const struct bloom_keys *keys, struct bloom_results *results)
{
	results->done = 0;
	results->ones = 0;
	return bloom_keys_valid(keys);
}

/* Hashes @count keys, starting with number @first. */
void bloom_hash_keys(const struct bloom_hasher *hasher, const struct bloom_keys *keys,
		     size_t first, size_t count, u64 *hashes);

void bloom_batch_test(const struct bloom_filter *filter, const struct bloom_keys *keys,
		      struct bloom_results *results);

/* These stop at the first key that is refused. @overfull counts BLOOM_ADDED_OVERFULL. */
int bloom_batch_add(struct bloom_filter *filter, const struct bloom_keys *keys,
		    unsigned int flags, struct bloom_results *results, size_t *overfull);
int bloom_batch_add_hashes(struct bloom_filter *filter, const u64 *hashes, size_t count,
			   unsigned int flags, struct bloom_results *results);
int bloom_batch_remove(struct bloom_filter *filter, const struct bloom_keys *keys,
		       struct bloom_results *results);

#endif /* BLOOM_FILTER_BATCH_H */
