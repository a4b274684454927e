/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The most frequent lookups in a handle, inline, with its counters. They work in any context and
 * take no lock; the caller holds the RCU read lock, or has bottom halves off.
 */
#ifndef BLOOM_OBJECTS_LOOKUP_H
#define BLOOM_OBJECTS_LOOKUP_H

#include "handle.h"
#include "shared/blocklist/fast_path.h"
#include "shared/filter/filter.h"

static __always_inline bool bloom_count_test(struct bloom *bloom, bool hit)
{
	bloom_handle_count(bloom, 1, hit);
	return hit;
}

static __always_inline bool bloom_lookup_key(struct bloom *bloom, const void *key, size_t len)
{
	const struct bloom_filter *filter = bloom_filter_of(bloom_dereference(bloom->body));

	return bloom_count_test(bloom, bloom_filter_test(filter, key, len));
}

static __always_inline const struct bloom_list *bloom_lookup_list(struct bloom *bloom)
{
	return bloom_list_of(bloom_dereference(bloom->body));
}

/* The later steps of the next two calls. They count a hit, but no test. */
int bloom_confirm_ipv4(struct bloom *bloom, u32 addr);
int bloom_confirm_ipv6(struct bloom *bloom, u64 high, u64 low);

/* These return 1 if the address is blocked, and else 0. An int lets a kfunc jump to the rest. */
static __always_inline int bloom_lookup_ipv4(struct bloom *bloom, __be32 addr)
{
	const struct bloom_addr unmapped = { 0, ntohl(addr) };

	bloom_cpu_add(bloom->stats->tests, 1);
	if (likely(!bloom_list_may_block(bloom_lookup_list(bloom), unmapped, true)))
		return 0;
	return bloom_confirm_ipv4(bloom, ntohl(addr));
}

static __always_inline int bloom_lookup_ipv6(struct bloom *bloom, const void *bytes)
{
	struct bloom_addr addr = bloom_addr_get(bytes);

	bloom_cpu_add(bloom->stats->tests, 1);
	if (likely(!bloom_list_may_block(bloom_lookup_list(bloom), addr, false)))
		return 0;
	return bloom_confirm_ipv6(bloom, addr.hi, addr.lo);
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
