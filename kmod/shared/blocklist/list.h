/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A blocklist is a row of sets in order of rank, and the first set that matches a query decides.
 * Sets of even rank allow, and those of odd rank block.
 *
 * A list never changes once others can see it: a change makes a new list, which shares the sets
 * that stay, and the bans (bans.h). So lookups take no lock and work in any context, within an RCU
 * read-side critical section. All other calls may sleep.
 */
#ifndef BLOOM_BLOCKLIST_LIST_H
#define BLOOM_BLOCKLIST_LIST_H

#include "bans.h"
#include "set.h"
#include "shared/base/body.h"

enum bloom_rank {
	BLOOM_RANK_TYPED_ALLOW,
	BLOOM_RANK_TYPED_BLOCK,
	BLOOM_RANK_ALLOW_FILE,
	BLOOM_RANK_BAN,		/* has no set; the list's bans stand here */
	/* The ranks between hold important rules, and blocks and exceptions within each other. */
	BLOOM_RANK_EXCEPTION = 14,
	BLOOM_RANK_BLOCK,
	BLOOM_RANKS
};

#define BLOOM_ALL_RANKS		((1U << BLOOM_RANKS) - 1)
#define BLOOM_TYPED_RANKS	(1U << BLOOM_RANK_TYPED_ALLOW | 1U << BLOOM_RANK_TYPED_BLOCK)
#define BLOOM_BLOCKING_RANKS	0xaaaaU		/* the odd ones */

static inline bool bloom_rank_blocks(unsigned int rank)
{
	return BLOOM_BLOCKING_RANKS >> rank & 1;
}

/* A mask of the ranks that overrule @rank. */
static inline u32 bloom_ranks_above(unsigned int rank)
{
	return (1U << rank) - 1;
}

/**
 * struct bloom_list - a blocklist
 * @bans: the timed bans, which are in no image
 * @blocking: the sets that block, ending with NULL
 * @allowing: the sets that allow, likewise
 * @ranks: a bit for each rank that has a set
 * @sets: the sets by rank
 * @loaded: when the feed was loaded, in seconds since 1970
 * @error: the false-positive rate of an approximate list, or zero if the list is exact
 * @stamp: a random number that each edit of the typed entries replaces, so that a second editor
 *	notices the first
 * @body: the part that a list has in common with a filter
 */
struct bloom_list {
	struct bloom_bans *bans;
	const struct bloom_set *blocking[BLOOM_RANKS / 2 + 1];
	const struct bloom_set *allowing[BLOOM_RANKS / 2 + 1];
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

/* Returns an empty list, or NULL. */
struct bloom_list *bloom_list_alloc(struct bloom_charge *charge);

/* Puts @set, which may be NULL, into an unpublished list. The list takes over the reference. */
void bloom_list_attach(struct bloom_list *list, unsigned int rank, struct bloom_set *set);

/* Shares sets of @from with an unpublished list: the typed ones if @typed, else all the others. */
void bloom_list_share(struct bloom_list *list, const struct bloom_list *from, bool typed);

/*
 * Fills in the zeroed @match with the verdict and the entry that gave it. With @count, a block
 * counts as a hit of the entry's source, as it does in the other lookups.
 */
void bloom_list_explain(const struct bloom_list *list, const struct bloom_query *query, bool count,
			struct bloom_match *match);

/* The same for an entry that has been found in the set of @rank. */
void bloom_list_describe_hit(const struct bloom_list *list, unsigned int rank,
			     const struct bloom_hit *hit, struct bloom_match *match);

/* Describes the source that part->cursor stands for, and steps on. Returns false after the last. */
bool bloom_list_next_source(const struct bloom_list *list, struct bloom_ioc_source *part);

/* Whether the verdict is "blocked". fast_path.h has quicker ways to ask about an address. */
bool bloom_list_blocks(const struct bloom_list *list, const struct bloom_query *query);

#endif /* BLOOM_BLOCKLIST_LIST_H */
