/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Reading and searching a set's sorted tables of addresses; set_address.c builds their indices.
 * The searches are inline for the sake of packets. They work in any context and take no lock.
 */
#ifndef BLOOM_BLOCKLIST_ADDRESS_TABLE_H
#define BLOOM_BLOCKLIST_ADDRESS_TABLE_H

#include "set.h"

static __always_inline size_t bloom_entry_bytes(enum bloom_table table)
{
	if (table == BLOOM_RANGES6)
		return 32;
	return table == BLOOM_RANGES4 ? 8 : 4;
}

static __always_inline const u8 *bloom_entry_at(const struct bloom_set *set, enum bloom_table table,
					  size_t entry)
{
	return set->parts[table].data + entry * bloom_entry_bytes(table);
}

/* Indices and searches work on keys: a whole IPv4 address, or the upper half of an IPv6 one. */
static __always_inline u64 bloom_first_key(enum bloom_table table, const u8 *entry)
{
	return table == BLOOM_RANGES6 ? get_unaligned_be64(entry) : get_unaligned_le32(entry);
}

static __always_inline u64 bloom_last_key(enum bloom_table table, const u8 *entry)
{
	return bloom_first_key(
		table, table == BLOOM_SINGLES ? entry : entry + bloom_entry_bytes(table) / 2);
}

/* Returns @entry if it starts at or before @key, and @other if not. */
static __always_inline const u8 *bloom_pick_entry(enum bloom_table table, u64 key, const u8 *entry,
				      const u8 *other)
{
	if (table == BLOOM_RANGES6)
		return bloom_first_key(table, entry) <= key ? entry : other;
	/* In 32 bits, the comparison needs no separate load. */
	return (u32)bloom_first_key(table, entry) <= (u32)key ? entry : other;
}

/*
 * Returns the last entry that starts at or before @key. For a key outside the table's span, it
 * returns NULL or, in IPv6, some entry that does not cover the key.
 *
 * The first comparison leaves a power of two of candidates, which makes the later steps short.
 */
static __always_inline const u8 *bloom_search_table(const struct bloom_set *set,
						    enum bloom_table table, u64 key)
{
	const struct bloom_index *index = &set->indices[table];
	u64 bucket = (key - index->base) >> index->shift;
	size_t size = bloom_entry_bytes(table), others, step;
	const u8 *at;

	if (unlikely(bucket >= index->buckets))
		return NULL;
	at = bloom_entry_at(set, table, index->starts[bucket]);
	others = index->starts[bucket + 1] - index->starts[bucket];
	if (!others)
		return at;
	step = (size_t)1 << (63 - __builtin_clzll(others));
	at = bloom_pick_entry(table, key, at + (others - step + 1) * size, at);
	while (step /= 2)
		at = bloom_pick_entry(table, key, at + step * size, at);
	return at;
}

static __always_inline u32 bloom_entry_number(const struct bloom_set *set, enum bloom_table table,
					      const u8 *entry)
{
	return (size_t)(entry - set->parts[table].data) / bloom_entry_bytes(table);
}

/* These two return the entry that covers @addr, or NULL. */
static __always_inline const u8 *bloom_search_singles(const struct bloom_set *set, u32 addr)
{
	const u8 *at = bloom_search_table(set, BLOOM_SINGLES, addr);

	return at && get_unaligned_le32(at) == addr ? at : NULL;
}

static __always_inline const u8 *bloom_search_ranges4(const struct bloom_set *set, u32 addr)
{
	const u8 *at = bloom_search_table(set, BLOOM_RANGES4, addr);

	return at && addr <= bloom_last_key(BLOOM_RANGES4, at) ? at : NULL;
}

#endif /* BLOOM_BLOCKLIST_ADDRESS_TABLE_H */
