/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The most frequent lookups in a handle, inline, with its counters. They work in any context and
 * take no lock; the caller holds the RCU read lock, or has bottom halves off.
 */
#ifndef BLOOM_OBJECTS_LOOKUP_H
#define BLOOM_OBJECTS_LOOKUP_H

#include "handle.h"
#include "shared/blocklist/list.h"
#include "shared/filter/filter.h"

static __always_inline bool bloom_lookup_key(struct bloom *bloom, const void *key, size_t len)
{
	bool hit = bloom_filter_test(bloom_filter_of(bloom_dereference(bloom->body)), key, len);

	bloom_handle_count(bloom, 1, hit);
	return hit;
}

static __always_inline bool bloom_lookup_ipv4(struct bloom *bloom, __be32 addr)
{
	bool blocked = bloom_list_blocks_ipv4(bloom_list_of(bloom_dereference(bloom->body)),
					      ntohl(addr));

	bloom_handle_count(bloom, 1, blocked);
	return blocked;
}

/* Every body of a list has the same bans, so they last as long as @bloom, and need no RCU. */
static inline struct bloom_bans *bloom_lookup_bans(struct bloom *bloom)
{
	struct bloom_bans *bans;

	rcu_read_lock();
	bans = bloom_list_of(rcu_dereference(bloom->body))->bans;
	rcu_read_unlock();
	return bans;
}

#endif /* BLOOM_OBJECTS_LOOKUP_H */
