/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The two steps of a batch that vectors speed up: hashing, and finding the bits. */
#ifndef BLOOM_FILTER_SIMD_H
#define BLOOM_FILTER_SIMD_H

#include "probe.h"
#include "shared/base/hash.h"

/* The first probes of a block of keys. BLOOM_BLOCK is a multiple of every vector's lanes. */
struct bloom_spots {
	u64 word[2][BLOOM_BLOCK];
	u64 mask[2][BLOOM_BLOCK];
};

/*
 * Hashes up to @count keys from number @first with jhash, and returns how many.
 * It leaves an incomplete vector, and keys too near the end of their buffer.
 */
size_t bloom_avx2_hash(const u32 *seed, const struct bloom_keys *keys, size_t first,
		       size_t count, u64 *hashes);
size_t bloom_avx512_hash(const u32 *seed, const struct bloom_keys *keys, size_t first,
			 size_t count, u64 *hashes);

/* For a whole block of hashes, and any @shape but the textbook's. */
void bloom_avx2_spots(const struct bloom_shape *shape, const u64 *hashes,
		      struct bloom_spots *spots);
void bloom_avx512_spots(const struct bloom_shape *shape, const u64 *hashes,
			struct bloom_spots *spots);

#endif /* BLOOM_FILTER_SIMD_H */
