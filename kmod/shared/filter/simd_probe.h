/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The part of simd_body.h that probes: bloom_line_spot() and what follows it, for a block of keys.
 *
 * Each call first stores the indices of the block's words, and then loads them back one by one,
 * which is cheaper than extracting them from the vectors.
 */

#ifndef ROTATE_LEFT
/* The callers only move one bit to or from bit 0, for which a shift does as well. */
#define ROTATE_LEFT(x, bits)	((x) << ((bits) & 63))
#define ROTATE_RIGHT(x, bits)	((x) >> ((bits) & 63))
#endif

#define for_each_vector(i) for (i = 0; i < BLOOM_BLOCK; i += WIDE_LANES)

/* Calls @function with a last argument of @word_bits as a constant. */
#define with_word_bits(word_bits, function, ...)			\
	((word_bits) == 3 ? function(__VA_ARGS__, 3) :			\
	 (word_bits) == 4 ? function(__VA_ARGS__, 4) :			\
	 (word_bits) == 2 ? function(__VA_ARGS__, 2) : function(__VA_ARGS__, 1))

/* bloom_line(), for which the compiler would multiply all 64 bits. */
static __always_inline wide_t find_line(wide_t lines, wide_t hash)
{
	wide_t top = hash >> 32;

	return MULTIPLY_LOW(top, lines) >> 32 << 3;
}

/* Stores the indices of the two words of each key from number @i. Returns the "g" of probe.h. */
static __always_inline wide_t find_words(wide_t lines, u32 stride, const u64 *hashes,
					 unsigned int i, u64 (*word)[BLOOM_BLOCK])
{
	wide_t hash = load_wide(hashes + i), line = find_line(lines, hash), g = hash * BLOOM_SPREAD;
	wide_t first = bloom_first_word(line, g), second = bloom_second_word(line, g);
	wide_t strides = (wide_t){} + stride;

	if (unlikely(stride > 1)) {
		first = MULTIPLY_LOW(first, strides);
		second = MULTIPLY_LOW(second, strides);
	}
	store_wide(word[0] + i, first);
	store_wide(word[1] + i, second);
	return g;
}

static __always_inline void find_spots(const struct bloom_stage *stage, const u64 *hashes,
				       struct bloom_spots *spots, unsigned int word_bits)
{
	wide_t one = (wide_t){} + 1, lines = one * stage->shape.lines, g, draw, mask;
	unsigned int i, half, nth;

	for_each_vector(i) {
		g = find_words(lines, 1, hashes, i, spots->word);
		for (half = 0; half < 2; half++) {
			for (mask = (wide_t){}, nth = 0; nth < word_bits; nth++) {
				draw = bloom_draw(g, nth, half);
				mask |= ROTATE_LEFT(one, draw);
			}
			store_wide(spots->mask[half] + i, mask);
		}
	}
}

noinline void SIMD_NAME(spots)(const struct bloom_stage *stage, const u64 *hashes,
			       struct bloom_spots *spots)
{
	with_word_bits(stage->shape.word_bits, find_spots, stage, hashes, spots);
}

/* Finds the first word of each line that the block @ahead will probe, if there is such a block. */
static __always_inline void find_lines(const struct bloom_stage *stage, const u64 *ahead,
				       u64 *line)
{
	wide_t lines = (wide_t){} + stage->shape.lines;
	unsigned int i;

	if (ahead)
		for_each_vector(i)
			store_wide(line + i, find_line(lines, load_wide(ahead + i)));
}

/* Prefetches go out a few at a time between the probes, so that memory works all along. */
static __always_inline void prefetch_lines(const u64 *words, const u64 *line)
{
	unsigned int i;

	for (i = 0; i < WIDE_LANES; i++)
		__builtin_prefetch(words + line[i]);
}

/* A test builds no masks: it brings each drawn bit of the words down to bit 0. */
static __always_inline void test_block(const struct bloom_stage *stage, const u64 *hashes,
				       const u64 *ahead, bool *hits, unsigned int word_bits)
{
	u64 word[2][BLOOM_BLOCK] __uninitialized, draws[BLOOM_BLOCK] __uninitialized;
	u64 next[BLOOM_BLOCK] __uninitialized;
	wide_t lines = (wide_t){} + stage->shape.lines, g, draw, bits, found;
	unsigned int stride = stage->stride, i, half, nth;
	const u64 *words = stage->words;

	for_each_vector(i)
		store_wide(draws + i, find_words(lines, stride, hashes, i, word));
	find_lines(stage, ahead, next);
	asm("" : "+m" (word), "+m" (next));

	for_each_vector(i) {
		if (ahead)
			prefetch_lines(words, next + i);
		g = load_wide(draws + i);
		for (found = ~(wide_t){}, half = 0; half < 2; half++) {
			bits = GATHER(words, word[half] + i);
			for (nth = 0; nth < word_bits; nth++) {
				draw = bloom_draw(g, nth, half);
				found &= ROTATE_RIGHT(bits, draw);
			}
		}
		STORE_LOW_BITS(hits + i, found);
	}
}

void SIMD_NAME(test)(const struct bloom_stage *stage, const u64 *hashes, const u64 *ahead,
		     bool *hits)
{
	with_word_bits(stage->shape.word_bits, test_block, stage, hashes, ahead, hits);
}

void SIMD_NAME(set)(const struct bloom_stage *stage, const u64 *hashes, const u64 *ahead,
		    bool *fresh)
{
	struct bloom_spots spots __uninitialized;
	u64 next[BLOOM_BLOCK] __uninitialized;
	u64 *words = stage->words;
	size_t i, j;

	SIMD_NAME(spots)(stage, hashes, &spots);
	find_lines(stage, ahead, next);
	asm("" : "+m" (next));

	for_each_vector(i) {
		if (ahead)
			prefetch_lines(words, next + i);
		for (j = 0; j < WIDE_LANES; j++)
			fresh[i + j] = bloom_spot_set(words, bloom_spots_at(&spots, i + j));
	}
}
