/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The bans of a blocklist: addresses and networks that are blocked until a given time. Unlike the
 * list's sets they change in place, and they stay with the list's name when its contents are
 * replaced. They are kept in one table (ban_table.h), which is replaced when it fills.
 *
 * Lookups and bloom_bans_add_nowait() work in any context but NMI, within an RCU read-side critical
 * section. All other calls may sleep.
 *
 * Callers that may sleep take turns under the mutex. The spinlock is held for each change to a
 * slot, because packets add bans too. In user space a writer has the bans to itself.
 */
#ifndef BLOOM_BLOCKLIST_BANS_H
#define BLOOM_BLOCKLIST_BANS_H

#include "ban_table.h"

/**
 * struct bloom_bans - a list's bans
 * @table: the bans; NULL while there are none, which is all that a lookup then pays for
 * @epoch: added to the seconds since boot, so that the clock starts at BLOOM_BAN_LIFTED
 * @hits: one counter, of the lookups that bans have blocked; it is there before any @table is
 * @gap: keeps what writers change out of the cache line that every lookup reads
 * @next: while @table is being copied, the copy; packets add their bans to both
 * @next_overflowed: whether one of them did not fit into @next
 * @counts_hits: whether @hits has been allocated
 * @for_packets: whether each new table gets room for bloom_bans_add_nowait()
 * @takes_packets: whether there is such a table
 * @at_limit: whether a packet has been refused for the number of entries since the worker last ran
 * @added: bans so far of what was not banned already
 * @refused: bans so far that found no room
 * @res: the locks, the worker, the count of lists that share the bans, and who pays for the tables
 */
struct bloom_bans {
	struct bloom_ban_table __rcu *table;
	u32 epoch;
	struct bloom_counters hits;
	u8 gap[64];
	struct bloom_ban_table *next;
	bool next_overflowed;
	bool counts_hits;
	bool for_packets;
	bool takes_packets;
	bool at_limit;
	u64 added;
	u64 refused;
	struct bloom_resources res;
};

/**
 * struct bloom_ban_listing - a walk over the bans, which holds up no writer
 * @bans: whose they are
 * @table: a reference to the table that they were in at the start, or NULL
 * @cursor: how far the walk has got
 * @now: the time of its start
 */
struct bloom_ban_listing {
	struct bloom_bans *bans;
	struct bloom_ban_table *table;
	struct bloom_ban_cursor cursor;
	u32 now;
};

/* The callers of a lookup are readers in several ways, which they assert for the list itself. */
static __always_inline struct bloom_ban_table *bloom_bans_table(const struct bloom_bans *bans)
{
	return rcu_dereference_raw(bans->table);
}

/* Both are false for nearly every address that is not banned. @high is an address's upper half. */
static __always_inline bool bloom_bans_may_cover_ipv4(const struct bloom_bans *bans, u32 addr)
{
	const struct bloom_ban_table *table = bloom_bans_table(bans);

	return table && bloom_ban_table_may_cover_ipv4(table, addr);
}

static __always_inline bool bloom_bans_may_cover_ipv6(const struct bloom_bans *bans, u64 high)
{
	const struct bloom_ban_table *table = bloom_bans_table(bans);

	return table && bloom_ban_table_may_cover_ipv6(table, high);
}

/* Returns the prefix length of the narrowest ban that covers @addr, or -1. */
int bloom_bans_find(const struct bloom_bans *bans, struct bloom_addr addr);

static __always_inline bool bloom_bans_cover(const struct bloom_bans *bans, struct bloom_addr addr)
{
	return bloom_bans_table(bans) && bloom_bans_find(bans, addr) >= 0;
}

/* Counts a lookup that a ban has blocked. */
static __always_inline void bloom_bans_count_hit(const struct bloom_bans *bans)
{
	bloom_counters_add(bans->hits, 0, 1);
}

/* Fills in the zeroed @match for a ban of the network of @len bits around @addr. */
void bloom_ban_describe(struct bloom_addr addr, u32 len, struct bloom_match *match);

/* Returns bans without any entry, or NULL. */
struct bloom_bans *bloom_bans_alloc(struct bloom_charge *charge);
void bloom_bans_put(struct bloom_bans *bans);

/* As bloom_ban() and bloom_unban() in <linux/bloom.h>. */
int bloom_bans_add(struct bloom_bans *bans, const struct bloom_ban_batch *batch);
int bloom_bans_lift(struct bloom_bans *bans, const struct bloom_ban_batch *batch);
void bloom_bans_lift_all(struct bloom_bans *bans);

/* From now on, keeps room for bloom_bans_add_nowait(). Returns 0, -EDQUOT, -ENOMEM or -EINTR. */
int bloom_bans_expect_packets(struct bloom_bans *bans);

/*
 * Bans one address, after bloom_bans_expect_packets(). Returns 0, -EINVAL, or -ENOSPC if there is
 * no room at this moment or the table has @most entries. A worker then tries to make room.
 */
int bloom_bans_add_nowait(struct bloom_bans *bans, struct bloom_addr addr, u32 seconds, u32 most);

/* ban_listing.c */

/* Counts the bans that are in force, which takes a pass over the table. */
void bloom_bans_describe(struct bloom_bans *bans, struct bloom_ban_stats *stats);
u64 bloom_bans_bytes(struct bloom_bans *bans);

/* Describes the bans as a source of their list. Returns false if there has never been one. */
bool bloom_bans_describe_source(struct bloom_bans *bans, struct bloom_ioc_source *part);

/*
 * A listing has every ban that stays in force while it is being read. Starting one also frees the
 * memory of a table that is mostly ended bans.
 */
void bloom_ban_listing_start(struct bloom_ban_listing *listing, struct bloom_bans *bans);
void bloom_ban_listing_end(struct bloom_ban_listing *listing);

/* An upper bound on the bans that the listing gives, if none is added meanwhile. */
u32 bloom_ban_listing_most(const struct bloom_ban_listing *listing);

/* Writes up to @room more bans, with their time left, and returns how many. */
u32 bloom_ban_listing_read(struct bloom_ban_listing *listing, struct bloom_ban *to, u32 room);

/* Gives the text to which the bans that have been read point, and returns its size. */
u32 bloom_ban_listing_comments(const struct bloom_ban_listing *listing, const char **comments);

/* The rest is only for the files that implement the above. */

static inline u32 bloom_bans_now(const struct bloom_bans *bans)
{
	return div64_u64(bloom_clock_coarse(), NSEC_PER_SEC) + bans->epoch;
}

/* The second that is under way does not count, so that no ban ends early. */
static inline u32 bloom_ban_end_after(u32 now, u32 seconds)
{
	return now + 1 + seconds;
}

/* ban_rebuild.c */

/* Replaces the table with one that has the bans in force and room for @coming. Needs the mutex. */
int bloom_bans_rebuild(struct bloom_bans *bans, const struct bloom_ban_room *coming);
bool bloom_bans_has_room(const struct bloom_bans *bans, const struct bloom_ban_room *coming);

/* Frees a table whose bans have all ended, and shrinks one in which most have. Needs the mutex. */
void bloom_bans_tidy(struct bloom_bans *bans);

/*
 * The BLOOM target bans from the packet path, where no table can be allocated, so tables are made
 * with spare slots for it. This tells whether at least half of those are left.
 */
bool bloom_ban_has_spare_slots(const struct bloom_ban_table *table);

/* The worker, which replaces a table whose spare slots are running out. */
int bloom_bans_make_room(struct bloom_resources *res);

/* Returns as bloom_ban_table_put() does. With @counts, a new ban goes into the statistics. */
int bloom_bans_store(struct bloom_bans *bans, struct bloom_ban_table *table,
		     const struct bloom_ban_entry *entry, u32 now, bool counts);
u32 bloom_ban_count_in_force(const struct bloom_ban_table *table, u32 now);

/* The caller holds the mutex, or the last reference to @bans. */
void bloom_bans_put_table(struct bloom_bans *bans, struct bloom_ban_table *table);

#endif /* BLOOM_BLOCKLIST_BANS_H */
