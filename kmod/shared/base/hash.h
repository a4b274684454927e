/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* One 64-bit hash a key. The file format fixes every value computed here. */
#ifndef BLOOM_BASE_HASH_H
#define BLOOM_BASE_HASH_H

#include "port.h"

#define BLOOM_SEED_WORDS 4

struct bloom_hasher {
	u32 seed[BLOOM_SEED_WORDS];
	u32 type;
};

/*
 * jhash() adds the length to its state, where a change to the key's first
 * words cancels it under every seed. Secret multipliers leave nothing to aim
 * at. A macro, so that @len may be a vector.
 */
#define bloom_jhash_start(seed, word, len) \
	((seed)[word] + (len) * ((seed)[3 - (word)] | 1))

/* The first @len bytes of @key, 1 to 7, as a little-endian number. */
static __always_inline u64 bloom_load_short(const u8 *key, size_t len)
{
	if (len >= 4)
		return get_unaligned_le32(key) |
		       (u64)get_unaligned_le32(key + len - 4) << (8 * (len - 4));
	if (unlikely(!len))
		return 0;
	return key[0] | key[len / 2] << (8 * (len / 2)) | key[len - 1] << (8 * (len - 1));
}

/*
 * Bob Jenkins's hashlittle2() from the state (@a, @b, @c): jhash(), keeping
 * both of its well-mixed words. The last block comes from overlapping loads,
 * because a jump on its length would be mispredicted for most URLs. Each four
 * bytes of the key are ORed with @fold.
 */
static __always_inline u64 bloom_lookup3(const u8 *key, size_t len, u32 a, u32 b, u32 c, u32 fold)
{
	u64 wide_fold = (u64)fold << 32 | fold, ab;
	size_t head;

	if (len == 4) {
		ab = get_unaligned_le32(key) | fold;
	} else if (len < 8) {
		ab = bloom_load_short(key, len) | (wide_fold & ~(U64_MAX << 8 * len));
	} else {
		for (; len > 12; len -= 12, key += 12) {
			a += get_unaligned_le32(key) | fold;
			b += get_unaligned_le32(key + 4) | fold;
			c += get_unaligned_le32(key + 8) | fold;
			__jhash_mix(a, b, c);
		}
		head = len < 8 ? len : 8;
		ab = (get_unaligned_le64(key + head - 8) | wide_fold) >> (64 - 8 * head);
		c += (u64)(get_unaligned_le32(key + len - 4) | fold) >> (32 - 8 * (len - head));
	}
	a += ab;
	b += ab >> 32;
	__jhash_final(a, b, c);
	return (u64)c << 32 | b;
}

static __always_inline u64 bloom_jhash_folded(const u32 *seed, const void *key, size_t len,
					      u32 fold)
{
	return bloom_lookup3(key, len, bloom_jhash_start(seed, 0, (u32)len),
			     bloom_jhash_start(seed, 1, (u32)len), seed[2], fold);
}

static __always_inline u64 bloom_jhash(const u32 *seed, const void *key, size_t len)
{
	return bloom_jhash_folded(seed, key, len, 0);
}

static __always_inline u64 bloom_hash(const struct bloom_hasher *hasher, const void *key,
				      size_t len)
{
	if (likely(hasher->type == BLOOM_HASH_JHASH))
		return bloom_jhash(hasher->seed, key, len);
	if (hasher->type == BLOOM_HASH_XXH64)
		return xxh64(key, len, hasher->seed[0] | (u64)hasher->seed[1] << 32);
	return bloom_siphash(hasher->seed, key, len);
}

#endif /* BLOOM_BASE_HASH_H */
