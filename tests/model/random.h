/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Repeatable numbers for tests and benchmarks (SplitMix64). */
#ifndef BLOOM_TESTS_RANDOM_H
#define BLOOM_TESTS_RANDOM_H

#include <asm/byteorder.h>
#include <linux/types.h>

static inline __u64 next_random(__u64 *state)
{
	__u64 x = *state += 0x9e3779b97f4a7c15ULL;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ULL;
	x = (x ^ x >> 27) * 0x94d049bb133111ebULL;
	return x ^ x >> 31;
}

static inline __u32 random_below(__u64 *state, __u32 limit)
{
	return (next_random(state) >> 32) * limit >> 32;
}

/* A different scattered number for each @id. */
static inline __u32 scatter(__u32 id)
{
	id = (id ^ id >> 16) * 0x7feb352dU;
	id = (id ^ id >> 15) * 0x846ca68bU;
	return id ^ id >> 16;
}

/* Key number @id. No two of four bytes or more are equal. */
static inline void fill_key(void *key, __u32 size, __u32 id)
{
	__le32 first = __cpu_to_le32(scatter(id));
	__u64 state = id, bits;
	__le64 word;
	__u32 at;

	for (at = 0; at < 4 && at < size; at++)
		((char *)key)[at] = ((char *)&first)[at];
	for (; at + 8 <= size; at += 8) {
		word = __cpu_to_le64(next_random(&state));
		__builtin_memcpy((char *)key + at, &word, 8);
	}
	for (bits = next_random(&state); at < size; at++, bits >>= 8)
		((char *)key)[at] = bits;
}

#endif /* BLOOM_TESTS_RANDOM_H */
