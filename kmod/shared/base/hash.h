/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The seeded 64-bit hash of a key. The file format fixes every value computed here.
 * bloom_hasher_init() may sleep; the hashes work in any context.
 */
#ifndef BLOOM_BASE_HASH_H
#define BLOOM_BASE_HASH_H

#include "port.h"

#define BLOOM_SEED_WORDS	4
#define BLOOM_INTEGER_LEN	16
#define BLOOM_REMIX		0xd6e8feb86659fd93ULL

/**
 * struct bloom_hasher - a hash function and its secrets
 * @seed: the secret that images store
 * @type: enum bloom_hash
 * @integer_len: keys of up to this many bytes get the integer hash: BLOOM_INTEGER_LEN, or zero
 * @factors: the integer hash's secret multipliers for the four words of a key, derived from @seed
 * @len_factor: and its multiplier for the length
 */
struct bloom_hasher {
	u32 seed[BLOOM_SEED_WORDS];
	u32 type;
	u32 integer_len;
	u64 factors[BLOOM_INTEGER_LEN / 4];
	u64 len_factor;
};

/* Takes a random seed if @seed is NULL. Returns 0, or the error of the random source. */
int bloom_hasher_init(struct bloom_hasher *hasher, u32 type, const u32 *seed);

/*
 * The hash that a new filter gets when its user asks for @params.
 *
 * Keys that differ only in the top bits of their words collide in the integer hash more often than
 * one pair in 2^64. That would show at very low error rates, so those filters, and textbook ones,
 * use jhash for every key.
 */
static inline u32 bloom_hash_preferred(const struct bloom_params *params)
{
	if (params->hash != BLOOM_HASH_JHASH || params->bits ||
	    (params->error && params->error < BLOOM_RATE_ONE / 1000))
		return params->hash;
	return BLOOM_HASH_JHASH_INTEGER;
}

/* The reverse: the choice that a description shows for a filter of @type. */
static inline u32 bloom_hash_described(u32 type)
{
	return type == BLOOM_HASH_JHASH_INTEGER ? BLOOM_HASH_JHASH : type;
}

/*
 * The kernel's jhash() adds the length to its state, where a change to the key's first words can
 * cancel it, so some pairs of keys collide under every seed. Multiplying the length by a secret
 * prevents that. This is a macro so that @len may be a vector.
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

/* The last step of the integer hash. This is a macro so that @sum may be a vector. */
#define bloom_integer_finish(sum) (((sum) ^ (sum) >> 32) * BLOOM_REMIX)

static __always_inline u64 bloom_integer_pair(const u64 *factors, u64 words)
{
	return (u32)words * factors[0] + (words >> 32) * factors[1];
}

/*
 * The hash of a key of 1 to BLOOM_INTEGER_LEN bytes, such as a number or an address.
 *
 * The key, padded with zeroes, is four 32-bit words. Each of them, and the length, is multiplied by
 * a 64-bit secret. Whichever two keys an adversary picks, their sums are equal under at most one
 * choice of secrets in 2^33 (Dietzfelbinger's multilinear hashing). The last step loses nothing,
 * and breaks up the even steps in the sums of consecutive keys.
 */
static __always_inline u64 bloom_hash_integer(const struct bloom_hasher *hasher, const void *key,
					      size_t len)
{
	const u64 *factors = hasher->factors;
	u64 sum = len * hasher->len_factor;

	if (len == 4) {
		sum += get_unaligned_le32(key) * factors[0];
	} else if (len >= 8) {
		sum += get_unaligned_le32(key) * factors[0] +
		       get_unaligned_le32(key + 4) * factors[1];
		if (len > 8)
			sum += bloom_integer_pair(factors + 2, get_unaligned_le64(key + len - 8) >>
							       8 * (16 - len));
	} else {
		sum += bloom_integer_pair(factors, bloom_load_short(key, len));
	}
	return bloom_integer_finish(sum);
}

static inline bool bloom_hasher_has_jhash(const struct bloom_hasher *hasher)
{
	return hasher->integer_len || hasher->type == BLOOM_HASH_JHASH;
}

static __always_inline u64 bloom_hash(const struct bloom_hasher *hasher, const void *key,
				      size_t len)
{
	if (len - 1 < hasher->integer_len)
		return bloom_hash_integer(hasher, key, len);
	if (likely(bloom_hasher_has_jhash(hasher)))
		return bloom_jhash(hasher->seed, key, len);
	if (hasher->type == BLOOM_HASH_XXH64)
		return xxh64(key, len, hasher->seed[0] | (u64)hasher->seed[1] << 32);
	return bloom_siphash(hasher->seed, key, len);
}

#endif /* BLOOM_BASE_HASH_H */
