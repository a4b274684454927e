// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A counting filter is a fixed filter plus a 4-bit counter for each bit. A bit
 * is set while its counter is not zero, so tests never read the counters.
 * Writers keep the two in step under the spinlock.
 *
 * Whether the filter is full is judged by the number of set bits. A count of keys would drift,
 * because a key may be a false positive when it is added and no longer when it is removed.
 */
#include "filter.h"
#include "sizing.h"

/* A counter that reaches its highest value stays there, since its true count is then unknown. */
#define COUNTER_STUCK 15U

/* Changes the counters under @mask by @delta. Returns the word's new bits. */
static u64 count_word(u8 *counters, u64 bits, u64 mask, int delta)
{
	unsigned int bit, shift, count;

	for (; mask; mask &= mask - 1) {
		bit = __ffs64(mask);
		shift = bit % 2 * 4;
		count = counters[bit / 2] >> shift & COUNTER_STUCK;
		if (count == COUNTER_STUCK || (!count && delta < 0))
			continue;
		counters[bit / 2] += delta * (1 << shift);
		bits = (bits & ~(1ULL << bit)) | (u64)(count + delta != 0) << bit;
	}
	return bits;
}

/* Stores @bits where tests see them. Returns the change in the number of set bits. */
static int publish_word(u64 *word, u64 bits)
{
	int change = (int)hweight64(bits) - (int)hweight64(*word);

	bloom_word_write(word, bits);
	return change;
}

static int count_key(struct bloom_filter *filter, u64 hash, int delta)
{
	struct bloom_stage *stage = &filter->stages[0];
	unsigned int probe, half;
	struct bloom_spot spot;
	int change = 0;
	u64 *word;

	for (probe = 0; probe < stage->shape.probes; probe++) {
		spot = bloom_spot(&stage->shape, hash, probe);
		for (half = 0; half < 2; half++) {
			word = &stage->words[spot.word[half]];
			change += publish_word(word,
					       count_word(filter->counters + spot.word[half] * 32,
							  *word, spot.mask[half], delta));
		}
	}
	if (change)
		bloom_tally_add(&stage->used, change);
	return change;
}

static int counting_add(struct bloom_filter *filter, u64 hash, unsigned int flags)
{
	struct bloom_stage *stage = &filter->stages[0];
	unsigned long irqs = bloom_resources_spin_lock(&filter->body.res);
	bool over = bloom_stage_full(stage) && !bloom_stage_test(stage, hash);
	int ret = -ENOSPC;

	if (!over || flags & BLOOM_ADD_FORCE)
		ret = count_key(filter, hash, 1) > 0;
	bloom_resources_spin_unlock(&filter->body.res, irqs);
	return over && ret > 0 ? BLOOM_ADDED_OVERFULL : ret;
}

static int counting_remove(struct bloom_filter *filter, u64 hash)
{
	unsigned long irqs;
	bool present;

	irqs = bloom_resources_spin_lock(&filter->body.res);
	present = bloom_stage_test(&filter->stages[0], hash);
	if (present)
		count_key(filter, hash, -1);
	bloom_resources_spin_unlock(&filter->body.res, irqs);
	return present ? 0 : -ENOKEY;
}

/* Adds the sixteen counters in @a to those in @b. A sum that overflows becomes COUNTER_STUCK. */
static u64 add_counters(u64 a, u64 b)
{
	const u64 top = 0x8888888888888888ULL;
	u64 low = (a & ~top) + (b & ~top);
	u64 carry = ((a & b) | ((a | b) & low)) & top;

	return (low ^ ((a ^ b) & top)) | (carry >> 3) * COUNTER_STUCK;
}

/* Turns sixteen counters into sixteen bits, each of which is set if its counter is not zero. */
static u64 nonzero_counters(u64 x)
{
	x |= x >> 2;
	x = (x | x >> 1) & 0x1111111111111111ULL;
	x = (x | x >> 3) & 0x0303030303030303ULL;
	x = (x | x >> 6) & 0x000f000f000f000fULL;
	x = (x | x >> 12) & 0x000000ff000000ffULL;
	return (x | x >> 24) & 0xffff;
}

static int absorb_word(struct bloom_filter *filter, const u8 *from, u64 word)
{
	u64 bits = 0, sum, at = word * 32;
	unsigned int shift;

	for (shift = 0; shift < 64; shift += 16, at += 8) {
		sum = get_unaligned_le64(filter->counters + at);
		if (from) {
			sum = add_counters(sum, get_unaligned_le64(from + at));
			put_unaligned_le64(sum, filter->counters + at);
		}
		bits |= nonzero_counters(sum) << shift;
	}
	return publish_word(&filter->stages[0].words[word], bits);
}

void bloom_counting_absorb(struct bloom_filter *filter, const u8 *counters)
{
	struct bloom_stage *stage = &filter->stages[0];
	u64 words = bloom_shape_words(&stage->shape), word = 0, end;
	unsigned long irqs;
	int change;

	while (word < words) {
		/* The lock turns interrupts off, so hold it for a few microseconds only. */
		end = min_t(u64, word + 256, words);
		irqs = bloom_resources_spin_lock(&filter->body.res);
		for (change = 0; word < end; word++)
			change += absorb_word(filter, counters, word);
		bloom_tally_add(&stage->used, change);
		bloom_resources_spin_unlock(&filter->body.res, irqs);
		bloom_yield();
	}
}

static int counting_init(struct bloom_filter *filter)
{
	struct bloom_stage *stage = &filter->stages[0];
	u8 *counters = bloom_resources_alloc(&filter->body.res, bloom_counter_bytes(&stage->shape));

	if (IS_ERR(counters))
		return PTR_ERR(counters);
	filter->counters = counters;
	if (filter->params.capacity)
		stage->limit = bloom_shape_full_bits(&stage->shape, filter->params.capacity);
	return 0;
}

const struct bloom_kind_ops bloom_counting_kind = {
	.first_stages = 1,
	.most_stages = 1,
	.merges = 1 << BLOOM_UNION,
	.init = counting_init,
	.add = counting_add,
	.remove = counting_remove,
};
