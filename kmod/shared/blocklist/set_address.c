// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Addresses. Single IPv4 addresses have a Bloom filter. Ranges would need a probe
 * for each prefix length, so IPv4 ones mark the blocks they touch in a bitmap,
 * and IPv6 ones put the prefixes they touch, all of one length, in a filter.
 */
#include "set.h"
#include "shared/filter/sizing.h"

/* Below this many entries, speed is worth more than memory. */
#define SMALL (1U << 18)

static __always_inline u32 word_at(const struct bloom_set *set, enum bloom_table table, u32 nth)
{
	return get_unaligned_le32(set->parts[table].data + 4 * (size_t)nth);
}

/* Each entry of an IPv4 table is table + 1 words. */
static __always_inline u32 first_of(const struct bloom_set *set, enum bloom_table table, u32 entry)
{
	return word_at(set, table, entry << table);
}

static __always_inline u32 last_of(const struct bloom_set *set, enum bloom_table table, u32 entry)
{
	return word_at(set, table, (entry << table) + table);
}

static __always_inline struct bloom_addr edge6(const struct bloom_set *set, u32 entry, bool last)
{
	return bloom_addr_get(set->parts[BLOOM_RANGES6].data + 32 * (size_t)entry + 16 * last);
}

struct bloom_range bloom_set_range(const struct bloom_set *set, enum bloom_table table, u32 entry)
{
	if (table == BLOOM_RANGES6)
		return (struct bloom_range){ edge6(set, entry, false), edge6(set, entry, true) };
	return (struct bloom_range){
		BLOOM_IPV4(first_of(set, table, entry)), BLOOM_IPV4(last_of(set, table, entry))
	};
}

static __always_inline bool found(struct bloom_hit *hit, enum bloom_table table, u32 entry)
{
	hit->form = BLOOM_FORM_ADDRESS;
	hit->table = table;
	hit->entry = entry;
	return true;
}

/* The candidates start one before the bucket, since a range may reach into it. */
static __always_inline bool find_ipv4(const struct bloom_set *set, enum bloom_table table, u32 addr,
				      struct bloom_hit *hit)
{
	const u32 *before = &set->indices[table].before[addr >> set->indices[table].shift];
	u32 entry = before[0] - (table == BLOOM_RANGES4 && before[0]), count = before[1] - entry;

	if (!count)
		return false;
	for (; count > 1; count -= count / 2)
		entry += first_of(set, table, entry + count / 2) <= addr ? count / 2 : 0;
	return first_of(set, table, entry) <= addr && addr <= last_of(set, table, entry) &&
	       found(hit, table, entry);
}

bool bloom_set_find_single(const struct bloom_set *set, u32 addr, struct bloom_hit *hit)
{
	return find_ipv4(set, BLOOM_SINGLES, addr, hit);
}

bool bloom_set_find_range4(const struct bloom_set *set, u32 addr, struct bloom_hit *hit)
{
	return find_ipv4(set, BLOOM_RANGES4, addr, hit);
}

bool bloom_set_find_ipv6(const struct bloom_set *set, struct bloom_addr addr, struct bloom_hit *hit)
{
	u32 entry = 0, count = set->counts[BLOOM_RANGES6];

	if (!bloom_set_may_hold(set, BLOOM_RANGES6, addr.hi >> set->prefix_shift))
		return false;
	for (; count > 1; count -= count / 2)
		entry += bloom_addr_less(addr, edge6(set, entry + count / 2, false)) ? 0 :
										       count / 2;
	return !bloom_addr_less(addr, edge6(set, entry, false)) &&
	       !bloom_addr_less(edge6(set, entry, true), addr) && found(hit, BLOOM_RANGES6, entry);
}

/* Ten bits a key clear 98% of other addresses, and sixteen 99.5%. */
static int add_filter(struct bloom_set *set, enum bloom_table table, u64 keys)
{
	u64 bits = keys * (keys < SMALL ? 16 : 10);
	struct bloom_shape shape;

	return bloom_shape_init(&shape, (bits / BLOOM_LINE_BITS + 1) * BLOOM_LINE_BITS, 1,
				BLOOM_SET_WORD_BITS) ?: bloom_set_filter(set, table, &shape);
}

static __always_inline void add_key(struct bloom_set *set, enum bloom_table table, u64 number)
{
	bloom_spot_set(set->filters[table].words, bloom_set_spot(set, table, number));
}

static u64 index_bytes(const struct bloom_index *index)
{
	return ((1ULL << (32 - index->shift)) + 1) * sizeof(u32);
}

static u64 touched_bytes(const struct bloom_set *set)
{
	return (1ULL << (32 - set->touched_shift)) / 8;
}

static void touch(u64 *bitmap, u32 first, u32 last)
{
	u64 mask = U64_MAX << first % 64;
	u32 word;

	for (word = first / 64; word < last / 64; word++, mask = U64_MAX)
		bitmap[word] |= mask;
	bitmap[word] |= mask & (U64_MAX >> (63 - last % 64));
}

static __always_inline int index_ipv4(struct bloom_set *set, enum bloom_table table)
{
	u32 count = set->counts[table], entry, bucket = 0, first, last, *before;
	struct bloom_index *index = &set->indices[table];
	u64 next_free = 0;

	index->shift = 32 - fls64(count / (count < SMALL ? 2 : 32) | 1);
	before = bloom_set_array(set, index_bytes(index));
	if (IS_ERR(before))
		return PTR_ERR(before);
	index->before = before;

	for (entry = 0; entry < count; entry++, next_free = last + 1ULL) {
		first = first_of(set, table, entry);
		last = last_of(set, table, entry);
		if (first < next_free || last < first)
			return -EBADMSG;
		if (bloom_set_interrupted(entry))
			return -EINTR;
		while (bucket < first >> index->shift)
			before[++bucket] = entry;
		if (table == BLOOM_SINGLES)
			add_key(set, table, first);
		else
			touch(set->touched, first >> set->touched_shift,
			      last >> set->touched_shift);
	}
	while (bucket < 1U << (32 - index->shift))
		before[++bucket] = count;
	return 0;
}

static int index_singles(struct bloom_set *set)
{
	return add_filter(set, BLOOM_SINGLES, set->counts[BLOOM_SINGLES]) ?:
	       index_ipv4(set, BLOOM_SINGLES);
}

static int index_ranges4(struct bloom_set *set)
{
	u64 count = set->counts[BLOOM_RANGES4], *touched;

	set->touched_shift = 32 - fls64(count * (count < SMALL ? 32 : 8) | 1);
	touched = bloom_set_array(set, touched_bytes(set));
	if (IS_ERR(touched))
		return PTR_ERR(touched);
	set->touched = touched;
	return index_ipv4(set, BLOOM_RANGES4);
}

/* How many prefixes the ranges touch, or some number above @limit. */
static u64 count_prefixes(const struct bloom_set *set, u32 shift, u64 limit)
{
	u64 prefixes = 0, first, last = 0;
	u32 entry;

	for (entry = 0; entry < set->counts[BLOOM_RANGES6] && prefixes <= limit; entry++) {
		bloom_set_interrupted(entry);
		first = edge6(set, entry, false).hi >> shift;
		prefixes += !entry || first != last;
		last = edge6(set, entry, true).hi >> shift;
		prefixes += min_t(u64, last - first, limit + 1);
	}
	return prefixes;
}

static int index_ranges6(struct bloom_set *set)
{
	u32 count = set->counts[BLOOM_RANGES6], entry;
	u64 limit = count + count / 2 + 65536, prefixes, prefix, last;
	int err;

	for (entry = 0; entry < count; entry++) {
		if (bloom_addr_less(edge6(set, entry, true), edge6(set, entry, false)) ||
		    (entry &&
		     !bloom_addr_less(edge6(set, entry - 1, true), edge6(set, entry, false))))
			return -EBADMSG;
		if (bloom_set_interrupted(entry))
			return -EINTR;
	}

	/* The longest prefixes that are few enough; those of 16 bits always are. */
	while ((prefixes = count_prefixes(set, set->prefix_shift, limit)) > limit)
		set->prefix_shift += 4;
	err = add_filter(set, BLOOM_RANGES6, prefixes);

	for (entry = 0, prefixes = 0; !err && entry < count; entry++) {
		prefix = edge6(set, entry, false).hi >> set->prefix_shift;
		last = edge6(set, entry, true).hi >> set->prefix_shift;
		do {
			if (bloom_set_interrupted(prefixes++))
				return -EINTR;
			add_key(set, BLOOM_RANGES6, prefix);
		} while (prefix++ != last);
	}
	return err;
}

int bloom_set_index_addresses(struct bloom_set *set)
{
	int err = set->counts[BLOOM_SINGLES] ? index_singles(set) : 0;

	if (!err && set->counts[BLOOM_RANGES4])
		err = index_ranges4(set);
	if (!err && set->counts[BLOOM_RANGES6])
		err = index_ranges6(set);
	return err;
}

void bloom_set_free_addresses(struct bloom_set *set)
{
	struct bloom_index *index;

	for (index = set->indices; index < set->indices + ARRAY_SIZE(set->indices); index++)
		bloom_set_free_array(set, index->before, index_bytes(index));
	bloom_set_free_array(set, set->touched, touched_bytes(set));
}
