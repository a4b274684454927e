// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "sizing.h"

/* For a lower rate, one probe would need over 1.14 times the bits of a textbook filter. */
#define LOWEST_PROBE_RATE	(BLOOM_ONE / 400)
#define MAX_LINES		(BLOOM_MAX_BITS / BLOOM_LINE_BITS)
#define WEIGHT_BITS		(6 * BLOOM_MAX_WORD_BITS)

static u64 choose(unsigned int n, unsigned int k)
{
	u32 ways = 1, i;

	for (i = 0; i < k; i++)
		ways = ways * (n - i) / (i + 1);
	return ways;
}

/* Chance that @draws random bits of a word avoid @n given ones. */
static u64 avoid_word(unsigned int n, unsigned int draws)
{
	return bloom_frac_pow(BLOOM_ONE / 64 * (64 - n), draws);
}

/* The same for a probe of the word's line, which picks that word once in four. */
static u64 avoid_line(unsigned int n, unsigned int draws)
{
	return BLOOM_ONE / 4 * 3 + avoid_word(n, draws) / 4;
}

/* Mean number of @n-bit subsets in a mask of @draws random bits, times 2^WEIGHT_BITS. */
static u64 subsets(unsigned int n, unsigned int draws)
{
	u64 covered = 0, term;
	unsigned int i;

	for (i = 0; i <= n; i++) {
		term = choose(n, i) * (avoid_word(i, draws) >> (BLOOM_FRAC_BITS - WEIGHT_BITS));
		covered += i % 2 ? -term : term;
	}
	return choose(64, n) * covered;
}

/*
 * Chance that a probe finds all its bits set after @load others, by inclusion
 * and exclusion over the s bits of its first word and the t of its second that
 * could be clear. Terms overflow, but their sum modulo 2^64 is right.
 */
static u64 probe_rate(u32 lines, unsigned int draws, u64 load)
{
	u64 rate = 0, touch, clear, term;
	unsigned int s, t;

	for (s = 0; s <= draws; s++) {
		for (t = 0; t <= draws; t++) {
			touch = BLOOM_ONE - bloom_frac_mul(avoid_line(s, draws),
							   avoid_line(t, draws));
			clear = bloom_frac_pow(BLOOM_ONE - div64_u64(touch, lines), load);
			term = bloom_mul_shift(subsets(s, draws) * subsets(t, draws), clear,
					       2 * WEIGHT_BITS);
			rate += (s + t) % 2 ? -term : term;
		}
	}
	return (s64)rate < 0 ? 0 : rate;
}

/* Returns MAX_LINES + 1 if no number of lines will do. */
static u32 lines_needed(u64 keys, u64 error, unsigned int probes, unsigned int draws)
{
	u32 low = 1, high = min_t(u64, keys * probes, MAX_LINES) + 1, mid;

	while (low < high) {
		mid = low + (high - low) / 2;
		if (bloom_frac_pow(probe_rate(mid, draws, keys * probes), probes) <= error)
			high = mid;
		else
			low = mid + 1;
	}
	return low;
}

int bloom_shape_for(struct bloom_shape *shape, u64 capacity, u64 error)
{
	u32 probes = 1, draws, best_draws = 0, lines, best = U32_MAX;
	u64 keys, collisions = capacity / 4;	/* capacity / 2^64, as a fraction */

	if (capacity > BLOOM_MAX_CAPACITY)
		return -E2BIG;
	if (collisions > error / 2)
		return -ERANGE;

	/*
	 * The extra keys cover a seed that loads the lines unevenly. The square
	 * covers keys that get in uncounted, as false positives, on the way to
	 * capacity.
	 */
	keys = capacity + 6 * int_sqrt64(capacity) + 8;
	error -= collisions + error / 64 + bloom_frac_mul(error, error) / 8;

	while (bloom_frac_pow(LOWEST_PROBE_RATE, probes) > error)
		probes++;
	for (draws = 1; draws <= BLOOM_MAX_WORD_BITS; draws++) {
		lines = lines_needed(keys, error, probes, draws);
		/* One more bit in each word makes tests slower, so it must save 1/128 of the size.
		 */
		if (lines + lines / 128 < best) {
			best = lines;
			best_draws = draws;
		}
	}
	if (best > MAX_LINES)
		return -E2BIG;
	return bloom_shape_init(shape, (u64)best * BLOOM_LINE_BITS, probes, best_draws);
}

int bloom_shape_init(struct bloom_shape *shape, u64 bits, u32 probes, u32 word_bits)
{
	if (!bits || bits > BLOOM_MAX_BITS || !probes || probes > BLOOM_MAX_HASHES ||
	    word_bits > BLOOM_MAX_WORD_BITS || (word_bits && bits % BLOOM_LINE_BITS))
		return -EINVAL;

	shape->bits = bits;
	shape->lines = (bits + BLOOM_LINE_BITS - 1) / BLOOM_LINE_BITS;
	shape->probes = probes;
	shape->word_bits = word_bits;
	return 0;
}

u64 bloom_shape_fill(const struct bloom_shape *shape, u64 keys)
{
	u64 touch = div64_u64(BLOOM_ONE, shape->bits);

	if (shape->word_bits)
		touch = div64_u64(BLOOM_ONE - avoid_line(1, shape->word_bits), shape->lines);
	return BLOOM_ONE - bloom_frac_pow(BLOOM_ONE - touch, keys * shape->probes);
}

u64 bloom_shape_error(const struct bloom_shape *shape, u64 keys)
{
	u64 rate = shape->word_bits ?
		   probe_rate(shape->lines, shape->word_bits, keys * shape->probes) :
		   bloom_shape_fill(shape, keys);

	return bloom_frac_pow(min_t(u64, rate, BLOOM_ONE), shape->probes);
}

u64 bloom_shape_full_bits(const struct bloom_shape *shape, u64 capacity)
{
	u64 keys = capacity + 9 * int_sqrt64(capacity) / 2 + 4;

	return bloom_frac_mul(bloom_shape_fill(shape, keys), shape->bits);
}

u64 bloom_shape_keys(const struct bloom_shape *shape, u64 fill)
{
	u64 low = 0, high = 64 * shape->bits, mid;

	/* Any number of keys can set every bit; answer as if half of one were clear. */
	fill = min_t(u64, fill, BLOOM_ONE - div64_u64(BLOOM_ONE / 2, shape->bits));

	while (low < high) {
		mid = low + (high - low) / 2;
		if (bloom_shape_fill(shape, mid) + bloom_shape_fill(shape, mid + 1) >= 2 * fill)
			high = mid;
		else
			low = mid + 1;
	}
	return low;
}
