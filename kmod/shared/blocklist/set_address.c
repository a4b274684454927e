// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Looking up addresses in a set, and building the filters and indices for that.
 *
 * Single IPv4 addresses have a Bloom filter. Ranges would need one probe for each prefix length,
 * so they are all rounded to blocks of one size, chosen for the set. An IPv4 range marks the
 * blocks that it touches in a bitmap, and an IPv6 range adds their prefixes to a Bloom filter.
 *
 * An address that passes the filter is searched for in the sorted table. An index cuts the span of
 * the table into equal buckets, so that the binary search covers only one bucket's entries.
 */
#include "address_table.h"

/* A table with fewer entries than this gets a larger filter and index, for speed. */
#define SMALL_TABLE (1U << 18)

static __always_inline struct bloom_range range6_at(const struct bloom_set *set, size_t entry)
{
	const u8 *at = bloom_entry_at(set, BLOOM_RANGES6, entry);

	return (struct bloom_range){ bloom_addr_get(at), bloom_addr_get(at + 16) };
}

struct bloom_range bloom_set_range(const struct bloom_set *set, enum bloom_table table, u32 entry)
{
	const u8 *at = bloom_entry_at(set, table, entry);

	if (table == BLOOM_RANGES6)
		return range6_at(set, entry);
	return (struct bloom_range){
		BLOOM_IPV4(bloom_first_key(table, at)), BLOOM_IPV4(bloom_last_key(table, at))
	};
}

static __always_inline bool found(const struct bloom_set *set, enum bloom_table table,
				  const u8 *entry, struct bloom_hit *hit)
{
	hit->form = BLOOM_FORM_ADDRESS;
	hit->table = table;
	hit->entry = bloom_entry_number(set, table, entry);
	return true;
}

bool bloom_set_find_single(const struct bloom_set *set, u32 addr, struct bloom_hit *hit)
{
	const u8 *at = bloom_search_singles(set, addr);

	return at && found(set, BLOOM_SINGLES, at, hit);
}

bool bloom_set_find_range4(const struct bloom_set *set, u32 addr, struct bloom_hit *hit)
{
	const u8 *at = bloom_search_ranges4(set, addr);

	return at && found(set, BLOOM_RANGES4, at, hit);
}

/* Searches the first @count IPv6 entries by whole addresses, since several may share a /64. */
static noinline bool find_in_subnet(const struct bloom_set *set, u32 count, struct bloom_addr addr,
				    struct bloom_hit *hit)
{
	const struct bloom_index *index = &set->indices[BLOOM_RANGES6];
	u32 entry = index->starts[(addr.hi - index->base) >> index->shift];
	struct bloom_range range;

	for (count -= entry; count > 1; count -= count / 2)
		if (!bloom_addr_less(addr, range6_at(set, entry + count / 2).first))
			entry += count / 2;
	range = range6_at(set, entry);
	return !bloom_addr_less(addr, range.first) && !bloom_addr_less(range.last, addr) &&
	       found(set, BLOOM_RANGES6, bloom_entry_at(set, BLOOM_RANGES6, entry), hit);
}

bool bloom_set_find_range6(const struct bloom_set *set, struct bloom_addr addr,
			   struct bloom_hit *hit)
{
	const u8 *at = bloom_search_table(set, BLOOM_RANGES6, addr.hi);

	if (!at)
		return false;
	if (unlikely(bloom_addr_less(addr, bloom_addr_get(at))))
		return find_in_subnet(set, (at - set->parts[BLOOM_RANGES6].data) / 32, addr, hit);
	return !bloom_addr_less(bloom_addr_get(at + 16), addr) &&
	       found(set, BLOOM_RANGES6, at, hit);
}

static int alloc_filter(struct bloom_set *set, enum bloom_table table, u64 bits)
{
	u64 words = bits / 64 + 1, *array = bloom_set_array(set, words * sizeof(u64));

	if (IS_ERR(array))
		return PTR_ERR(array);
	set->filters[table] = (struct bloom_address_filter){ array, 64 * words };
	return 0;
}

/* Ten bits a key reject 97% of other keys, and sixteen bits 99%. */
static int alloc_bloom_filter(struct bloom_set *set, enum bloom_table table, u64 keys)
{
	return alloc_filter(set, table, keys * (keys < SMALL_TABLE ? 16 : 10));
}

static __always_inline void add_key(struct bloom_address_filter filter, u64 multiplier, u64 key)
{
	u64 word, mask = bloom_address_bits(filter.bits, multiplier, key, &word);

	filter.words[word] |= mask;
}

static __always_inline void set_bits(u64 *bitmap, u32 first, u32 last)
{
	u64 mask = U64_MAX << first % 64;
	u32 word;

	for (word = first / 64; word < last / 64; word++, mask = U64_MAX)
		bitmap[word] |= mask;
	bitmap[word] |= mask & (U64_MAX >> (63 - last % 64));
}

static u64 index_bytes(const struct bloom_index *index)
{
	return (index->buckets + 1) * sizeof(u32);
}

static int alloc_index(struct bloom_set *set, enum bloom_table table)
{
	struct bloom_index *index = &set->indices[table];
	u32 count = set->counts[table], *starts;
	int bits = fls64(count / (count < SMALL_TABLE ? 4 : 16) | 1);
	u64 span;

	index->base = bloom_first_key(table, bloom_entry_at(set, table, 0));
	span = bloom_last_key(table, bloom_entry_at(set, table, count - 1)) - index->base;
	index->shift = max_t(int, fls64(span) - bits, 0);
	index->buckets = (span >> index->shift) + 1;
	starts = bloom_set_array(set, index_bytes(index));
	if (IS_ERR(starts))
		return PTR_ERR(starts);
	index->starts = starts;
	return 0;
}

/* Whether the entry at @at is a range in itself, and lies wholly after the one before it. */
static __always_inline bool in_order(enum bloom_table table, const u8 *at, bool is_first)
{
	if (table == BLOOM_RANGES6)
		return !bloom_addr_less(bloom_addr_get(at + 16), bloom_addr_get(at)) &&
		       (is_first || bloom_addr_less(bloom_addr_get(at - 16), bloom_addr_get(at)));
	return bloom_first_key(table, at) <= bloom_last_key(table, at) &&
	       (is_first || get_unaligned_le32(at - 4) < get_unaligned_le32(at));
}

/* Checks the order of a table that may come from outside, and builds its index. */
static __always_inline int build_index(struct bloom_set *set, enum bloom_table table)
{
	u32 count = set->counts[table], entry = 1, stop;
	const u8 *at = bloom_entry_at(set, table, 0);
	struct bloom_index index;
	u64 filled = 0, bucket;
	int err;

	err = in_order(table, at, true) ? alloc_index(set, table) : -EBADMSG;
	if (err)
		return err;
	index = set->indices[table];
	while (entry < count) {
		if (bloom_yield())
			return -EINTR;
		for (stop = min_t(u32, count, entry + BLOOM_SET_STRIDE); entry < stop; entry++) {
			at += bloom_entry_bytes(table);
			if (unlikely(!in_order(table, at, false)))
				return -EBADMSG;
			bucket = (bloom_first_key(table, at) - index.base) >> index.shift;
			if (likely(bucket <= filled))
				continue;
			if (bucket >= index.buckets)
				return -EBADMSG;
			while (filled < bucket)
				index.starts[++filled] = entry - 1;
		}
	}
	while (filled < index.buckets)
		index.starts[++filled] = count - 1;
	return 0;
}

/* Puts the entries of an IPv4 table, which has been checked, in its filter. */
static __always_inline int fill_ipv4_filter(struct bloom_set *set, enum bloom_table table)
{
	const u8 *at = bloom_entry_at(set, table, 0),
		 *end = bloom_entry_at(set, table, set->counts[table]);
	const struct bloom_address_filter filter = set->filters[table];
	u64 multiplier = set->multiplier;
	u32 shift = set->block_shift;
	const u8 *stop;

	while (at < end) {
		if (bloom_yield())
			return -EINTR;
		stop = at + min_t(size_t, end - at, BLOOM_SET_STRIDE * bloom_entry_bytes(table));
		for (; at < stop; at += bloom_entry_bytes(table))
			if (table == BLOOM_SINGLES)
				add_key(filter, multiplier, bloom_first_key(table, at));
			else
				set_bits(filter.words, bloom_first_key(table, at) >> shift,
					 bloom_last_key(table, at) >> shift);
	}
	return 0;
}

static int index_singles(struct bloom_set *set)
{
	int err = build_index(set, BLOOM_SINGLES);

	if (err)
		return err;
	err = alloc_bloom_filter(set, BLOOM_SINGLES, set->counts[BLOOM_SINGLES]);
	if (err)
		return err;
	return fill_ipv4_filter(set, BLOOM_SINGLES);
}

static int index_ranges4(struct bloom_set *set)
{
	u64 count = set->counts[BLOOM_RANGES4];
	int err = build_index(set, BLOOM_RANGES4);

	if (err)
		return err;
	set->block_shift = 32 - fls64(count * (count < SMALL_TABLE ? 32 : 8) | 1);
	err = alloc_filter(set, BLOOM_RANGES4, U32_MAX >> set->block_shift);
	if (err)
		return err;
	return fill_ipv4_filter(set, BLOOM_RANGES4);
}

/* Returns how many prefixes of 64 - @shift bits the IPv6 ranges touch, or more than @limit. */
static u64 count_prefixes(const struct bloom_set *set, u32 shift, u64 limit)
{
	u64 prefixes = 0, first, last = 0;
	u32 entry;

	for (entry = 0; entry < set->counts[BLOOM_RANGES6] && prefixes <= limit; entry++) {
		bloom_set_interrupted(entry);
		first = range6_at(set, entry).first.hi >> shift;
		prefixes += !entry || first != last;
		last = range6_at(set, entry).last.hi >> shift;
		prefixes += min_t(u64, last - first, limit + 1);
	}
	return prefixes;
}

static int index_ranges6(struct bloom_set *set)
{
	u32 count = set->counts[BLOOM_RANGES6], entry;
	u64 limit = count + count / 2 + 65536, prefixes, prefix, last;
	int err = build_index(set, BLOOM_RANGES6);

	if (err)
		return err;
	/* This picks the longest prefixes that are few enough. Those of 16 bits always are. */
	while ((prefixes = count_prefixes(set, set->prefix_shift, limit)) > limit)
		set->prefix_shift += 4;
	err = alloc_bloom_filter(set, BLOOM_RANGES6, prefixes);
	if (err)
		return err;

	for (entry = 0, prefixes = 0; entry < count; entry++) {
		prefix = range6_at(set, entry).first.hi >> set->prefix_shift;
		last = range6_at(set, entry).last.hi >> set->prefix_shift;
		do {
			if (bloom_set_interrupted(prefixes++))
				return -EINTR;
			add_key(set->filters[BLOOM_RANGES6], set->multiplier, prefix);
		} while (prefix++ != last);
	}
	return 0;
}

int bloom_set_index_addresses(struct bloom_set *set)
{
	int err = 0;

	/* The constant keeps the hash sound if an approximate set's image has a seed of zeroes. */
	set->multiplier = (((u64)set->seed[1] << 32 | set->seed[0]) ^ BLOOM_SPREAD) | 1;
	if (set->counts[BLOOM_SINGLES])
		err = index_singles(set);
	if (!err && set->counts[BLOOM_RANGES4])
		err = index_ranges4(set);
	if (!err && set->counts[BLOOM_RANGES6])
		err = index_ranges6(set);
	return err;
}

void bloom_set_free_addresses(struct bloom_set *set)
{
	int table;

	for (table = 0; table < BLOOM_ADDRESS_TABLES; table++) {
		bloom_set_free_array(set, set->indices[table].starts,
				     index_bytes(&set->indices[table]));
		bloom_set_free_array(set, set->filters[table].words, set->filters[table].bits / 8);
	}
}
