/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A blocklist is sets in order of rank; the first that matches decides. Even
 * ranks allow and odd ones block. A change makes a new list, which shares the
 * sets that stay. Lookups work in any context.
 */
#ifndef BLOOM_BLOCKLIST_LIST_H
#define BLOOM_BLOCKLIST_LIST_H

#include "set.h"
#include "shared/base/body.h"

enum bloom_rank {
	BLOOM_RANK_TYPED_ALLOW,
	BLOOM_RANK_TYPED_BLOCK,
	BLOOM_RANK_ALLOW_FILE,
	/* The ranks between keep the order of a dump. */
	BLOOM_RANK_EXCEPTION = 14,
	BLOOM_RANK_BLOCK,
	BLOOM_RANKS
};

#define BLOOM_ALL_RANKS		((1U << BLOOM_RANKS) - 1)
#define BLOOM_TYPED_RANKS	3U
#define BLOOM_BLOCKING_RANKS	0xaaaaU

/**
 * struct bloom_list - a blocklist
 * @blocking: the sets that block, ending with NULL
 * @ranks: a bit for each rank that has a set
 * @sets: the sets by rank
 * @loaded: when the feed was loaded, in seconds since 1970
 * @error: the rate that it was loaded with, or zero if it is exact
 * @stamp: changes at random with the typed entries
 * @body: the part that lists share with other contents
 */
struct bloom_list {
	const struct bloom_set *blocking[BLOOM_RANKS / 2 + 1];
	u32 ranks;
	struct bloom_set *sets[BLOOM_RANKS];
	u64 loaded;
	u64 error;
	u64 stamp;
	struct bloom_body body;
};

extern const struct bloom_body_ops bloom_list_ops;

static __always_inline struct bloom_list *bloom_list_of(struct bloom_body *body)
{
	return container_of(body, struct bloom_list, body);
}

/* An empty list, or NULL. */
struct bloom_list *bloom_list_alloc(struct bloom_charge *charge);

/* These change a list that nobody else sees yet. The first takes over @set, which may be NULL. */
void bloom_list_attach(struct bloom_list *list, unsigned int rank, struct bloom_set *set);

/* Shares the typed entries of @from, or with !@typed all the rest, in place of its own. */
void bloom_list_share(struct bloom_list *list, const struct bloom_list *from, bool typed);

/* The verdict, and the entry that gave it. @match must be zeroed. */
void bloom_list_explain(const struct bloom_list *list, const struct bloom_query *query,
			struct bloom_match *match);

/* These look at the sets that allow only after one that blocks has matched. */
bool bloom_list_blocks(const struct bloom_list *list, const struct bloom_query *query);
bool bloom_list_confirm_ipv4(const struct bloom_list *list, u32 addr);

/* False for nearly every IPv4 address that is not blocked. */
static __always_inline bool bloom_list_may_block(const struct bloom_list *list, u32 addr)
{
	const struct bloom_set * const *set;

	for (set = list->blocking; *set; set++)
		if (bloom_set_may_hold(*set, BLOOM_SINGLES, addr) ||
		    bloom_set_may_cover(*set, addr))
			return true;
	return false;
}

static __always_inline bool bloom_list_blocks_ipv4(const struct bloom_list *list, u32 addr)
{
	return bloom_list_may_block(list, addr) && bloom_list_confirm_ipv4(list, addr);
}

#endif /* BLOOM_BLOCKLIST_LIST_H */
