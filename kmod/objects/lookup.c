// SPDX-License-Identifier: GPL-2.0
/* The lookups of addresses that a list's filters have not cleared. */
#include "lookup.h"

static noinline int look_up_fully(struct bloom *bloom, u64 high, u64 low)
{
	const struct bloom_query query = { { high, low }, .has_addr = true };
	int blocked = bloom_list_blocks(bloom_lookup_list(bloom), &query);

	bloom_cpu_add(bloom->stats->hits, blocked);
	return blocked;
}

static __always_inline int confirm(struct bloom *bloom, struct bloom_addr addr, bool ipv4)
{
	switch (bloom_list_confirm(bloom_lookup_list(bloom), addr, ipv4)) {
	case BLOOM_CONFIRMED_CLEAR:
		return 0;
	case BLOOM_CONFIRMED_BLOCKED:
		bloom_cpu_add(bloom->stats->hits, 1);
		return 1;
	default:
		return look_up_fully(bloom, addr.hi, addr.lo);
	}
}

int bloom_confirm_ipv4(struct bloom *bloom, u32 addr)
{
	return confirm(bloom, BLOOM_IPV4(addr), true);
}

int bloom_confirm_ipv6(struct bloom *bloom, u64 high, u64 low)
{
	return confirm(bloom, (struct bloom_addr){ high, low }, false);
}
