/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * From a hash to the bits of a key. The file format fixes all of this. These calls take no lock
 * and work in any context.
 *
 * The bit array is cut into lines of eight 64-bit words, the size of a cache
 * line. A probe picks one line, one word from each half of it, and word_bits
 * bits in each of the two words:
 *
 *	hash, top 32 bits       line = top * lines >> 32
 *	g = hash * BLOOM_SPREAD
 *	g, bits 63-62           first word, 0 to 3
 *	g, bits 61-60           second word, 4 to 7
 *	g, six bits at a time   a bit of the first word, of the second, ...
 *
 * So a probe costs one cache miss, two loads to test and two atomics to add.
 * One probe gives rates down to 1 in 400; lower ones take further probes, which
 * an absent key rarely gets to. A textbook probe is one bit anywhere.
 */
#ifndef BLOOM_FILTER_PROBE_H
#define BLOOM_FILTER_PROBE_H

#include "fraction.h"
#include "shared/base/hash.h"

#define BLOOM_LINE_BITS		512
#define BLOOM_LINE_WORDS	8
#define BLOOM_MAX_WORD_BITS	4
#define BLOOM_SPREAD		0x9e3779b97f4a7c15ULL

/**
 * struct bloom_shape - the geometry of one bit array
 * @bits: its size
 * @lines: @bits in lines, rounded up
 * @probes: probes a key
 * @word_bits: bits a probe sets in each word; zero in a textbook filter
 */
struct bloom_shape {
	u64 bits;
	u32 lines;
	u16 probes;
	u16 word_bits;
};

/* A spot is the bits of one probe: the indices of two words, and a mask for each. */
struct bloom_spot {
	u64 word[2];
	u64 mask[2];
};

static inline u64 bloom_shape_words(const struct bloom_shape *shape)
{
	return (u64)shape->lines * BLOOM_LINE_WORDS;
}

static inline u64 bloom_shape_bytes(const struct bloom_shape *shape)
{
	return bloom_shape_words(shape) * sizeof(u64);
}

static inline bool bloom_shape_equal(const struct bloom_shape *a, const struct bloom_shape *b)
{
	return a->bits == b->bits && a->probes == b->probes && a->word_bits == b->word_bits;
}

static __always_inline u64 bloom_probe_hash(u64 hash, unsigned int probe)
{
	if (!probe)
		return hash;
	hash += probe * BLOOM_SPREAD;
	hash = (hash ^ hash >> 32) * BLOOM_REMIX;
	hash = (hash ^ hash >> 32) * BLOOM_REMIX;
	return hash ^ hash >> 32;
}

/*
 * These are macros so that the arguments may be vectors. The first three give indices of words. A
 * draw is the number of one bit, in the low six bits of the result.
 */
#define bloom_line(lines, hash)		(((hash) >> 32) * (lines) >> 32 << 3)
#define bloom_first_word(line, g)	((line) + ((g) >> 62))
#define bloom_second_word(line, g)	((line) + 4 + ((g) >> 60 & 3))
#define bloom_draw(g, nth, half)	((g) >> (12 * (nth) + 6 * (half)))

/* Takes the next draw off @g and sets that bit in @mask. Compilers would use twice the code. */
static __always_inline u64 bloom_with_draw(u64 mask, u64 *g)
{
#ifdef __x86_64__
	asm("btsq %1, %0; shrq $6, %1" : "+r" (mask), "+r" (*g) : : "cc");
#else
	mask |= 1ULL << (*g & 63);
	*g >>= 6;
#endif
	return mask;
}

static __always_inline void bloom_spot_draw(struct bloom_spot *spot, u64 *g)
{
	spot->mask[0] = bloom_with_draw(spot->mask[0], g);
	spot->mask[1] = bloom_with_draw(spot->mask[1], g);
}

static __always_inline struct bloom_spot bloom_line_spot(u32 lines, unsigned int word_bits,
							 u64 hash)
{
	u64 line = bloom_line(lines, hash), g = hash * BLOOM_SPREAD;
	struct bloom_spot spot = { { bloom_first_word(line, g), bloom_second_word(line, g) } };

	bloom_spot_draw(&spot, &g);
	if (likely(word_bits > 2)) {
		bloom_spot_draw(&spot, &g);
		bloom_spot_draw(&spot, &g);
		if (word_bits > 3)
			bloom_spot_draw(&spot, &g);
	} else if (word_bits > 1) {
		bloom_spot_draw(&spot, &g);
	}
	return spot;
}

static __always_inline struct bloom_spot bloom_spot(const struct bloom_shape *shape, u64 hash,
						    unsigned int probe)
{
	u64 bit;

	hash = bloom_probe_hash(hash, probe);
	if (likely(shape->word_bits))
		return bloom_line_spot(shape->lines, shape->word_bits, hash);

	bit = bloom_mul_high(hash, shape->bits);
	return (struct bloom_spot){ { bit / 64, bit / 64 }, { 1ULL << (bit % 64), 0 } };
}

/* This serves a textbook probe too, whose bit lies in this line or next to it. */
static __always_inline void bloom_prefetch(const u64 *words, u32 lines, u64 hash,
					   unsigned int probe)
{
	__builtin_prefetch(words + bloom_line(lines, bloom_probe_hash(hash, probe)));
	/* Without this, GCC removes a loop of prefetches as having no effect. */
	asm volatile("");
}

static __always_inline bool bloom_spot_test(const u64 *words, struct bloom_spot spot)
{
	return !((spot.mask[0] & ~bloom_word_read(&words[spot.word[0]])) |
		 (spot.mask[1] & ~bloom_word_read(&words[spot.word[1]])));
}

/* Sets the bits of @spot where there is no other writer. Returns whether any was clear. */
static __always_inline bool bloom_spot_set(u64 *words, struct bloom_spot spot)
{
	u64 first = words[spot.word[0]], second = words[spot.word[1]];

	/* The order matters to a textbook spot, which has one word twice and no second mask. */
	bloom_word_write(&words[spot.word[1]], second | spot.mask[1]);
	bloom_word_write(&words[spot.word[0]], first | spot.mask[0]);
	return (spot.mask[0] & ~first) | (spot.mask[1] & ~second);
}

#endif /* BLOOM_FILTER_PROBE_H */
