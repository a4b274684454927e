/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The steps of a batch that vectors speed up. simd_body.h has their code, which is compiled once
 * for each instruction set. Call them through bloom_simd_call(), between bloom_simd_begin() and
 * bloom_simd_end(). They take no lock.
 */
#ifndef BLOOM_FILTER_SIMD_H
#define BLOOM_FILTER_SIMD_H

#include "stage.h"

/* The first probes of a block of keys. BLOOM_BLOCK is a multiple of every vector's lanes. */
struct bloom_spots {
	u64 word[2][BLOOM_BLOCK];
	u64 mask[2][BLOOM_BLOCK];
};

static __always_inline struct bloom_spot bloom_spots_at(const struct bloom_spots *spots, size_t i)
{
	return (struct bloom_spot){
		{ spots->word[0][i], spots->word[1][i] },
		{ spots->mask[0][i], spots->mask[1][i] },
	};
}

/*
 * Hashes up to @count keys from number @first, if bloom_hasher_has_jhash(), and returns how many.
 * It leaves out an incomplete vector, and keys too near the end of their buffer.
 */
typedef size_t bloom_simd_hash(const struct bloom_hasher *hasher, const struct bloom_keys *keys,
			       size_t first, size_t count, u64 *hashes);

/* The rest take a whole block of hashes. No stage may be textbook, nor interleaved except to test.
 */
typedef void bloom_simd_spots(const struct bloom_stage *stage, const u64 *hashes,
			      struct bloom_spots *spots);

/*
 * "test" answers whether each first probe finds its bits. "set" sets them, where there is no other
 * writer, and answers whether any was clear. Both prefetch for the block @ahead, unless it is NULL.
 */
typedef void bloom_simd_probe(const struct bloom_stage *stage, const u64 *hashes, const u64 *ahead,
			      bool *answers);

bloom_simd_hash bloom_avx2_hash, bloom_avx512_hash, bloom_neon_hash;
bloom_simd_spots bloom_avx2_spots, bloom_avx512_spots, bloom_neon_spots;
bloom_simd_probe bloom_avx2_test, bloom_avx512_test, bloom_neon_test;
bloom_simd_probe bloom_avx2_set, bloom_avx512_set, bloom_neon_set;

/* @level is what bloom_simd_begin() returned. Where that is always zero, no call remains. */
#ifdef __x86_64__
#define bloom_simd_call(level, step, ...)					\
	((level) == BLOOM_SIMD_AVX512 ? bloom_avx512_##step(__VA_ARGS__) :	\
					bloom_avx2_##step(__VA_ARGS__))
#else
#define bloom_simd_call(level, step, ...) bloom_neon_##step(__VA_ARGS__)
#endif

#endif /* BLOOM_FILTER_SIMD_H */
