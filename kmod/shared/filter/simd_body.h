/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * jhash with one key in each lane, for any vector width. The includer defines
 * LANES, SIMD_NAME(), JOIN_QUADS() and INTERLEAVE_*, and is compiled for that
 * instruction set.
 */
#include "simd.h"

typedef u32 lanes_t __attribute__((vector_size(4 * LANES)));
typedef s32 signed_lanes_t __attribute__((vector_size(4 * LANES)));
typedef u64 wide_t __attribute__((vector_size(4 * LANES)));
typedef u32 four_t __attribute__((vector_size(16)));

/* __jhash_mix() and __jhash_final() need only this to work on vectors. */
#undef rol32
#define rol32(x, n) ((x) << (n) | (x) >> (32 - (n)))

#define VECTOR_OP(insn, x, y) ({						\
	lanes_t result;								\
										\
	asm(insn " %2, %1, %0" : "=v" (result) : "v" (x), "v" (y));		\
	result;									\
})

/* Kernels are still built with GCC 10 and 11, which have only the second form. */
#if __has_builtin(__builtin_shufflevector)
#define SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)
#else
#define SHUFFLE(x, y, ...) __builtin_shuffle(x, y, (lanes_t){ __VA_ARGS__ })
#endif

/* A load reads this far beyond the last byte that it needs. */
#define OVERREAD 15

struct triple {
	lanes_t a, b, c;
};

static __always_inline four_t load_quad(const u8 *from)
{
	four_t quad;

	__builtin_memcpy(&quad, from, sizeof(quad));
	return quad;
}

/* Where the keys are: at @offsets if there are any, or @stride apart. */
struct source {
	const u8 *data;
	const u32 *offsets;
	size_t stride;
};

static __always_inline four_t key_quad(struct source source, unsigned int lane)
{
	return load_quad(source.data +
			 (source.offsets ? source.offsets[lane] : lane * source.stride));
}

static __always_inline lanes_t load_row(struct source source, unsigned int row)
{
	return JOIN_QUADS(key_quad, source, row);
}

/* The next twelve bytes of each key, by a 4 x 4 transposition in each 128 bits. */
static __always_inline struct triple load_block(struct source source)
{
	lanes_t r0 = load_row(source, 0), r1 = load_row(source, 1);
	lanes_t r2 = load_row(source, 2), r3 = load_row(source, 3);
	lanes_t low01 = VECTOR_OP("vpunpckldq", r0, r1), high01 = VECTOR_OP("vpunpckhdq", r0, r1);
	lanes_t low23 = VECTOR_OP("vpunpckldq", r2, r3), high23 = VECTOR_OP("vpunpckhdq", r2, r3);

	return (struct triple){
		VECTOR_OP("vpunpcklqdq", low01, low23),
		VECTOR_OP("vpunpckhqdq", low01, low23),
		VECTOR_OP("vpunpcklqdq", high01, high23),
	};
}

/* A mask of the low @left bytes. The instruction gives zero for a shift beyond 31. */
static __always_inline lanes_t byte_mask(lanes_t left)
{
	lanes_t zero = {}, bytes = VECTOR_OP("vpmaxsd", left, zero);

	return ~VECTOR_OP("vpsllvd", ~zero, bytes * 8);
}

static __always_inline struct triple add_last(struct triple s, struct triple block, lanes_t left)
{
	s.a += block.a & byte_mask(left);
	s.b += block.b & byte_mask(left - 4);
	s.c += block.c & byte_mask(left - 8);
	return s;
}

static __always_inline struct triple start(const u32 *seed, lanes_t len)
{
	return (struct triple){
		bloom_jhash_start(seed, 0, len),
		bloom_jhash_start(seed, 1, len),
		(lanes_t){} + seed[2],
	};
}

static __always_inline void finish(struct triple s, u64 *hashes)
{
	lanes_t low, high;

	__jhash_final(s.a, s.b, s.c);
	low = SHUFFLE(s.b, s.c, INTERLEAVE_LOW);
	high = SHUFFLE(s.b, s.c, INTERLEAVE_HIGH);
	__builtin_memcpy(hashes, &low, sizeof(low));
	__builtin_memcpy(hashes + LANES / 2, &high, sizeof(high));
}

static __always_inline size_t hash_words(const u32 *seed, const u8 *data, size_t count,
					 u64 *hashes)
{
	const struct triple initial = start(seed, (lanes_t){} + 4);
	struct triple s;
	lanes_t words;
	size_t done;

	for (done = 0; done + LANES <= count; done += LANES) {
		__builtin_memcpy(&words, data + 4 * done, sizeof(words));
		s = initial;
		s.a += words;
		finish(s, hashes + done);
	}
	return done;
}

static noinline size_t hash_packed(const u32 *seed, const u8 *data, const u8 *end,
				   size_t size, size_t count, u64 *hashes)
{
	const struct triple initial = start(seed, (lanes_t){} + (u32)size);
	struct source source = { .stride = size };
	struct triple s, block;
	size_t done, left;

	for (done = 0; done + LANES <= count; done += LANES, data += LANES * size) {
		if ((size_t)(end - data) < LANES * size + OVERREAD)
			break;
		s = initial;
		source.data = data;
		for (left = size; left > 12; left -= 12, source.data += 12) {
			block = load_block(source);
			s.a += block.a;
			s.b += block.b;
			s.c += block.c;
			__jhash_mix(s.a, s.b, s.c);
		}
		finish(add_last(s, load_block(source), (lanes_t){} + (u32)left), hashes + done);
	}
	return done;
}

/* A lane whose key has ended stays on its last block, adds zeroes and is not mixed. */
static noinline bool hash_spans(const u32 *seed, const struct bloom_keys *keys,
				const struct bloom_span *spans, u64 *hashes)
{
	u32 offsets[LANES], lens[LANES], longest = 0, farthest = 0, i;
	struct source source = { .data = keys->data, .offsets = offsets };
	lanes_t at, left, more;
	struct triple s, mixed;

	for (i = 0; i < LANES; i++) {
		offsets[i] = spans[i].offset;
		lens[i] = spans[i].len;
		longest = longest > lens[i] ? longest : lens[i];
		farthest = farthest > offsets[i] ? farthest : offsets[i];
	}
	if ((u64)farthest + longest + OVERREAD > min_t(u64, keys->data_size, U32_MAX))
		return false;

	__builtin_memcpy(&at, offsets, sizeof(at));
	__builtin_memcpy(&left, lens, sizeof(left));
	for (s = start(seed, left);; longest -= 12, left -= 12) {
		s = add_last(s, load_block(source), left);
		if (longest <= 12)
			break;
		more = (lanes_t)((signed_lanes_t)left > 12);
		at += more & 12;
		__builtin_memcpy(offsets, &at, sizeof(at));
		/* Loading the offsets back is cheaper than extracting each from the vector. */
		asm("" : "+m" (offsets));
		mixed = s;
		__jhash_mix(mixed.a, mixed.b, mixed.c);
		s.a = (mixed.a & more) | (s.a & ~more);
		s.b = (mixed.b & more) | (s.b & ~more);
		s.c = (mixed.c & more) | (s.c & ~more);
	}
	finish(s, hashes);
	return true;
}

size_t SIMD_NAME(hash)(const u32 *seed, const struct bloom_keys *keys, size_t first,
		       size_t count, u64 *hashes)
{
	const u8 *data = keys->data;
	size_t done = 0;

	if (!keys->spans && keys->key_size == 4)
		return hash_words(seed, data + 4 * first, count, hashes);
	if (!keys->spans)
		return hash_packed(seed, data + first * keys->key_size, data + keys->data_size,
				   keys->key_size, count, hashes);

	while (done + LANES <= count &&
	       hash_spans(seed, keys, keys->spans + first + done, hashes + done))
		done += LANES;
	return done;
}

/* bloom_line_spot(), for a constant @word_bits. */
static __always_inline void find_spots(u32 lines, unsigned int word_bits, const u64 *hashes,
				       struct bloom_spots *spots)
{
	wide_t hash, line, g, word[2], mask, one = (wide_t){} + 1;
	unsigned int i, half, nth;

	for (i = 0; i < BLOOM_BLOCK; i += LANES / 2) {
		__builtin_memcpy(&hash, hashes + i, sizeof(hash));
		/* bloom_line(), for which the compiler would multiply all 64 bits. */
		line = (wide_t)VECTOR_OP("vpmuludq", hash >> 32, one * lines) >> 32 << 3;
		g = hash * BLOOM_SPREAD;
		word[0] = bloom_first_word(line, g);
		word[1] = bloom_second_word(line, g);
		for (half = 0; half < 2; half++) {
			for (mask = (wide_t){}, nth = 0; nth < word_bits; nth++)
				mask |= one << (bloom_draw(g, nth, half) & 63);
			__builtin_memcpy(&spots->word[half][i], &word[half], sizeof(mask));
			__builtin_memcpy(&spots->mask[half][i], &mask, sizeof(mask));
		}
	}
}

void SIMD_NAME(spots)(const struct bloom_shape *shape, const u64 *hashes,
		      struct bloom_spots *spots)
{
	if (shape->word_bits == 3)
		find_spots(shape->lines, 3, hashes, spots);
	else if (shape->word_bits == 4)
		find_spots(shape->lines, 4, hashes, spots);
	else if (shape->word_bits == 2)
		find_spots(shape->lines, 2, hashes, spots);
	else
		find_spots(shape->lines, 1, hashes, spots);
}
