/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A set's sources are the files that its entries came from. Each entry has a tag, which is the
 * number of its source, and the set's notes start with the sources' names. The kernel also counts
 * the lookups that each source blocks. Only indexing may sleep, and nothing here takes a lock.
 */
#ifndef BLOOM_BLOCKLIST_SOURCES_H
#define BLOOM_BLOCKLIST_SOURCES_H

#include "set.h"

/* Hits are counted for this many sources of a set, which fill one per-CPU allocation. */
#define BLOOM_COUNTED_SOURCES 4096U

/**
 * struct bloom_source - one source of a set
 * @name_at: where its name starts in the notes
 * @entries: how many it gave, with those that other sources gave too
 */
struct bloom_source {
	u32 name_at;
	u32 entries;
};

/* The tag of an entry. It is no less than set->sources if the source is not known. */
static __always_inline u32 bloom_set_tag(const struct bloom_set *set, enum bloom_table table,
					 u32 entry)
{
	const u8 *tags = set->parts[BLOOM_TAGS(table)].data;

	/* An approximate set has dropped the tags of its names. */
	if (!tags)
		return set->sources > 1 ? U32_MAX : 0;
	return set->sources > 256 ? get_unaligned_le16(tags + 2 * entry) : tags[entry];
}

/* The name of the source with @tag, which is empty if there is no such source. */
const char *bloom_set_source_name(const struct bloom_set *set, u32 tag);

static inline const char *bloom_set_source(const struct bloom_set *set, enum bloom_table table,
					   u32 entry)
{
	return bloom_set_source_name(set, bloom_set_tag(set, table, entry));
}

/* Counts a lookup that @hit has blocked. */
static __always_inline void bloom_set_count_hit(const struct bloom_set *set,
						const struct bloom_hit *hit)
{
	u32 tag = set->sources > 1 ? bloom_set_tag(set, hit->table, hit->entry) : 0;

	if (tag < set->counted_sources)
		bloom_counters_add(set->hits, tag, 1);
}

u64 bloom_set_source_hits(const struct bloom_set *set, u32 tag);

/* Gives each source of @set, which replaces @old, the hits of its namesake there. */
void bloom_set_inherit_hits(struct bloom_set *set, const struct bloom_set *old);

#endif /* BLOOM_BLOCKLIST_SOURCES_H */
