// SPDX-License-Identifier: MIT
/* Radix sorts, so that loading takes linear time. */
#include "set_builder.h"

#define FEW_KEYS	24
#define FEW_RANGES	512
#define DIGITS		2048

static __always_inline void scatter_ranges(struct kb_range4 *to, const struct kb_range4 *from,
					   size_t count, u32 *sizes, unsigned int shift)
{
	const struct kb_range4 *end = from + count;
	u32 digit, sum = 0, here;

	for (digit = 0; digit < DIGITS; digit++, sum += here) {
		here = sizes[digit];
		sizes[digit] = sum;
	}
#pragma GCC unroll 4
	for (; from < end; from++)
		to[sizes[(from->first >> shift) % DIGITS]++] = *from;
}

bool kb_sort_ranges4(struct kb_buffer *buffer)
{
	struct kb_range4 *ranges = (void *)buffer->data, *sorted;
	size_t count = buffer->size / sizeof(*ranges), i;
	struct kb_buffer spare = {};
	u32 sizes[3][DIGITS] = {};

	/* Many lists are published in order. */
	for (i = 1; i < count && ranges[i - 1].first <= ranges[i].first; i++)
		;
	if (i >= count)
		return true;
	sorted = kb_buffer_append(&spare, buffer->size);
	if (!sorted)
		return false;
	for (i = 0; i < count; i++) {
		sizes[0][ranges[i].first % DIGITS]++;
		sizes[1][(ranges[i].first >> 11) % DIGITS]++;
		sizes[2][ranges[i].first >> 22]++;
	}
	scatter_ranges(sorted, ranges, count, sizes[0], 0);
	scatter_ranges(ranges, sorted, count, sizes[1], 11);
	scatter_ranges(sorted, ranges, count, sizes[2], 22);
	kb_buffer_free(buffer);
	*buffer = spare;
	return true;
}

static int compare_ranges6(const void *left, const void *right, void *ranges)
{
	const struct kb_range4 *x = left, *y = right;
	const struct kb_range6 *a = (struct kb_range6 *)ranges + x->tag;
	const struct kb_range6 *b = (struct kb_range6 *)ranges + y->tag;

	if (bloom_addr_equal(a->range.first, b->range.first))
		return (int)a->tag - (int)b->tag;
	return bloom_addr_less(a->range.first, b->range.first) ? -1 : 1;
}

/* Moves the range that @order[i] numbers to place i, one cycle at a time. */
static void permute(struct kb_range6 *ranges, struct kb_range4 *order, size_t count)
{
	struct kb_range6 held;
	size_t start, to, from;

	for (start = 0; start < count; start++) {
		held = ranges[start];
		for (to = start; (from = order[to].tag) != to; to = from) {
			ranges[to] = from == start ? held : ranges[from];
			order[to].tag = to;
		}
	}
}

/* Sorts @order, whose ranges agree in their first @depth bits, by 32 bits at a time. */
static bool sort_stand_ins(struct kb_range6 *ranges, struct kb_range4 *order, size_t count,
			   unsigned int depth)
{
	struct kb_buffer sorted = {};
	struct bloom_addr first;
	size_t i, end;
	bool ok;

	if (count <= FEW_RANGES || depth == 128) {
		qsort_r(order, count, sizeof(*order), compare_ranges6, ranges);
		return true;
	}
	for (i = 0; i < count; i++) {
		first = ranges[order[i].tag].range.first;
		order[i].first = (depth < 64 ? first.hi : first.lo) >> (32 - depth % 64);
	}
	ok = !kb_buffer_push(&sorted, order, count * sizeof(*order)) && kb_sort_ranges4(&sorted);
	if (ok)
		memcpy(order, sorted.data, sorted.size);
	kb_buffer_free(&sorted);

	for (i = 0; ok && i < count; i = end) {
		for (end = i + 1; end < count && order[end].first == order[i].first; end++)
			;
		ok = end - i == 1 || sort_stand_ins(ranges, order + i, end - i, depth + 32);
	}
	return ok;
}

/* IPv6 ranges are large, so small stand-ins are sorted instead. A tag is its range's number. */
bool kb_sort_ranges6(struct kb_buffer *buffer)
{
	struct kb_range6 *ranges = (void *)buffer->data;
	size_t count = buffer->size / sizeof(*ranges), i;
	struct kb_buffer stand_ins = {};
	struct kb_range4 *order;
	bool ok;

	if (!count)
		return true;
	order = kb_buffer_append(&stand_ins, count * sizeof(*order));
	if (!order)
		return false;
	for (i = 0; i < count; i++)
		order[i] = (struct kb_range4){ .tag = i };
	ok = sort_stand_ins(ranges, order, count, 0);
	if (ok)
		permute(ranges, order, count);
	kb_buffer_free(&stand_ins);
	return ok;
}

struct key_sort {
	const u8 *bytes;
	struct kb_key *spare;
};

/* Refills each key's @next_bytes. Spare bytes follow the last key, so reading past it is safe. */
static void fetch_bytes(const struct key_sort *sort, struct kb_key *keys, size_t count, u32 depth)
{
	struct kb_key *key;
	u32 left;

	for (key = keys; key < keys + count; key++) {
		left = key->len - depth;
		key->next_bytes = get_unaligned_be64(sort->bytes + key->at + depth) &
				  ~(left < 8 ? U64_MAX >> 8 * left : 0);
	}
}

static bool key_less(const struct key_sort *sort, const struct kb_key *a, const struct kb_key *b)
{
	int order;

	if (a->next_bytes != b->next_bytes)
		return a->next_bytes < b->next_bytes;
	order = memcmp(sort->bytes + a->at, sort->bytes + b->at, min_t(u32, a->len, b->len));
	return order ? order < 0 : a->len < b->len;
}

static void insertion_sort(const struct key_sort *sort, struct kb_key *keys, size_t count)
{
	struct kb_key key;
	size_t i, to;

	for (i = 1; i < count; i++) {
		key = keys[i];
		for (to = i; to && key_less(sort, &key, &keys[to - 1]); to--)
			keys[to] = keys[to - 1];
		keys[to] = key;
	}
}

/* Returns the key's byte at @depth plus one, or zero if the key is no longer than @depth. */
static u32 bucket_of(const struct kb_key *key, u32 depth)
{
	return key->len > depth ? (u8)(key->next_bytes >> (56 - depth % 8 * 8)) + 1 : 0;
}

/* The keys agree before @depth. Only the smaller buckets recurse, which bounds the stack. */
static void sort_from(const struct key_sort *sort, struct kb_key *keys, size_t count, u32 depth)
{
	u32 sizes[257], ends[257], bucket, largest, sum;
	size_t i;

	for (; count > 1; depth++) {
		if (depth % 8 == 0)
			fetch_bytes(sort, keys, count, depth);
		if (count <= FEW_KEYS)
			return insertion_sort(sort, keys, count);

		memset(sizes, 0, sizeof(sizes));
		for (i = 0; i < count; i++)
			sizes[bucket_of(&keys[i], depth)]++;
		for (bucket = 0, largest = 1, sum = 0; bucket < 257; sum += sizes[bucket++]) {
			ends[bucket] = sum;
			largest = bucket && sizes[bucket] > sizes[largest] ? bucket : largest;
		}
		if (sizes[largest] == count)
			continue;

		for (i = 0; i < count; i++)
			sort->spare[ends[bucket_of(&keys[i], depth)]++] = keys[i];
		memcpy(keys, sort->spare, count * sizeof(*keys));
		for (bucket = 1; bucket < 257; bucket++)
			if (bucket != largest && sizes[bucket] > 1)
				sort_from(sort, keys + ends[bucket - 1], sizes[bucket], depth + 1);
		keys += ends[largest - 1];
		count = sizes[largest];
	}
}

bool kb_sort_keys(struct kb_key *keys, size_t count, const u8 *bytes)
{
	size_t size = (count + 1) * sizeof(*keys);
	struct key_sort sort = { bytes, bloom_resources_alloc(NULL, size) };

	if (IS_ERR(sort.spare))
		return false;
	sort_from(&sort, keys, count, 0);
	bloom_resources_free(NULL, sort.spare, size);
	return true;
}
