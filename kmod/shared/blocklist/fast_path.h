/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A list's verdict on an address, in the fewest instructions. There are three steps, and a lookup
 * takes the next only if it must:
 *
 *	bloom_list_may_block()	asks the filters, which clear nearly every address
 *	bloom_list_confirm()	searches the sets that block, and decides if nothing overrules them
 *	bloom_list_blocks()	goes through all the ranks and the bans
 *
 * The first two call no function, so a caller that returns the next step's result has no registers
 * to save. They work in any context and take no lock. @ipv4 must be a constant: with it, only the
 * low 32 bits of @addr are read. Without it, @addr may still be a mapped IPv4 address.
 */
#ifndef BLOOM_BLOCKLIST_FAST_PATH_H
#define BLOOM_BLOCKLIST_FAST_PATH_H

#include "address_table.h"
#include "list.h"
#include "sources.h"

enum bloom_confirmation {
	BLOOM_CONFIRMED_CLEAR,
	BLOOM_CONFIRMED_BLOCKED,	/* and counted as a hit of its source */
	BLOOM_UNCONFIRMED,		/* so ask bloom_list_blocks() */
};

/* Whether the filter of any of @sets, which end with NULL, lets @addr through. */
static __always_inline bool bloom_sets_may_match(const struct bloom_set * const *sets,
						 struct bloom_addr addr, bool ipv4)
{
	const struct bloom_set *set;

	while ((set = *sets++))
		if (ipv4 ? bloom_set_may_hold(set, BLOOM_SINGLES, (u32)addr.lo) ||
			   bloom_set_may_cover(set, addr.lo) :
			   bloom_set_may_cover_ipv6(set, addr.hi))
			return true;
	return false;
}

/* Whether a ban may cover @addr, or it may be ::ffff:a.b.c.d, which the IPv4 tables decide. */
static __always_inline bool bloom_needs_full_lookup(const struct bloom_list *list,
						    struct bloom_addr addr, bool ipv4)
{
	if (ipv4)
		return bloom_bans_may_cover_ipv4(list->bans, addr.lo);
	return unlikely(!addr.hi) || bloom_bans_may_cover_ipv6(list->bans, addr.hi);
}

/* False for nearly every address that is not blocked, and never for one that is. */
static __always_inline bool bloom_list_may_block(const struct bloom_list *list,
						 struct bloom_addr addr, bool ipv4)
{
	return bloom_sets_may_match(list->blocking, addr, ipv4) ||
	       bloom_needs_full_lookup(list, addr, ipv4);
}

/* Concludes a search that has found @entry in a set that blocks. */
static __always_inline enum bloom_confirmation
bloom_confirm_entry(const struct bloom_list *list, const struct bloom_set *set,
		    enum bloom_table table, const u8 *entry, struct bloom_addr addr)
{
	if (unlikely(bloom_sets_may_match(list->allowing, addr, table != BLOOM_RANGES6)))
		return BLOOM_UNCONFIRMED;
	bloom_set_count_hit(set, &(struct bloom_hit){
		.table = table,
		.entry = bloom_entry_number(set, table, entry),
	});
	return BLOOM_CONFIRMED_BLOCKED;
}

static __always_inline enum bloom_confirmation bloom_list_confirm(const struct bloom_list *list,
								  struct bloom_addr addr, bool ipv4)
{
	const struct bloom_set * const *sets = list->blocking, *set;
	const u8 *at;

	if (unlikely(bloom_needs_full_lookup(list, addr, ipv4)))
		return BLOOM_UNCONFIRMED;
	while ((set = *sets++)) {
		if (ipv4) {
			at = set->counts[BLOOM_SINGLES] ? bloom_search_singles(set, addr.lo) : NULL;
			if (at)
				return bloom_confirm_entry(list, set, BLOOM_SINGLES, at, addr);
			at = bloom_search_ranges4(set, addr.lo);
			if (at)
				return bloom_confirm_entry(list, set, BLOOM_RANGES4, at, addr);
			continue;
		}
		at = bloom_search_table(set, BLOOM_RANGES6, addr.hi);
		if (!at)
			continue;
		/* This search goes by the upper half, so it may pass an entry in the same /64. */
		if (unlikely(bloom_addr_less(addr, bloom_addr_get(at))))
			return BLOOM_UNCONFIRMED;
		if (!bloom_addr_less(bloom_addr_get(at + 16), addr))
			return bloom_confirm_entry(list, set, BLOOM_RANGES6, at, addr);
	}
	return BLOOM_CONFIRMED_CLEAR;
}

/* All three steps, for a caller that need not spare its registers. */
static __always_inline bool bloom_list_blocks_address(const struct bloom_list *list,
						      struct bloom_addr addr, bool ipv4)
{
	enum bloom_confirmation result;

	if (!bloom_list_may_block(list, addr, ipv4))
		return false;
	result = bloom_list_confirm(list, addr, ipv4);
	if (result != BLOOM_UNCONFIRMED)
		return result == BLOOM_CONFIRMED_BLOCKED;
	return bloom_list_blocks(list, &(struct bloom_query){ addr, .has_addr = true });
}

#endif /* BLOOM_BLOCKLIST_FAST_PATH_H */
