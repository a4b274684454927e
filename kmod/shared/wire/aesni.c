// SPDX-License-Identifier: GPL-2.0 OR MIT
/* AES-128 in counter mode and GHASH, with the AES-NI and PCLMULQDQ instructions. */
#include "aesni.h"

/* sparse cannot parse vector types, so it skips this file. */
#ifndef __CHECKER__
#define ROUNDS	10
#define BLOCK	16

/* Kernel code cannot use the compiler's intrinsics, so each instruction is inline assembly. */
typedef u32 u32x4_t __attribute__((__vector_size__(BLOCK)));
typedef u64 u64x2_t __attribute__((__vector_size__(BLOCK)));

/* Computes AES-128's round keys (FIPS 197, 5.2). */
static void expand_key(u32 *words, const u8 *key)
{
	u32 constant = 1, i;
	u32x4_t last;

	memcpy(words, key, BLOCK);
	for (i = 4; i < 4 * (ROUNDS + 1); i += 4) {
		last = (u32x4_t){ 0, words[i - 1] };
		asm("aeskeygenassist $0, %0, %0" : "+x"(last));
		words[i] = words[i - 4] ^ last[1] ^ constant;
		words[i + 1] = words[i - 3] ^ words[i];
		words[i + 2] = words[i - 2] ^ words[i + 1];
		words[i + 3] = words[i - 1] ^ words[i + 2];
		constant = constant << 1 ^ (constant >> 7) * 0x11b;
	}
}

static __always_inline u32x4_t load(const void *from)
{
	u32x4_t vector;

	asm("movdqu %1, %0" : "=x"(vector) : "m"(*(const u8 (*)[BLOCK])from));
	return vector;
}

void bloom_aesni_ctr(const u8 *key, const u8 *counter, u8 *data, u32 blocks)
{
	u32 words[4 * (ROUNDS + 1)], number = get_unaligned_be32(counter + 12), round;
	u32x4_t block;

	expand_key(words, key);
	for (; blocks; blocks--, data += BLOCK) {
		block = load(counter);
		block[3] = __builtin_bswap32(number++);
		block ^= load(words);
		for (round = 1; round < ROUNDS; round++)
			asm("aesenc %1, %0" : "+x"(block) : "x"(load(words + 4 * round)));
		asm("aesenclast %1, %0" : "+x"(block) : "x"(load(words + 4 * ROUNDS)));
		block ^= load(data);
		asm("movdqu %1, %0" : "=m"(*(u8 (*)[BLOCK])data) : "x"(block));
	}
}

/* Returns the 128-bit carry-less product of @a and @b, with its low half first. */
static __always_inline u64x2_t multiply(u64 a, u64 b)
{
	u64x2_t product = { a };

	asm("pclmulqdq $0, %1, %0" : "+x"(product) : "x"((u64x2_t){ b }));
	return product;
}

/*
 * GCM stores polynomials with their bits reversed. The 256-bit product x3:x2:x1:x0 is therefore
 * shifted left by one bit first. Its low half is then reduced modulo x^128 + x^7 + x^2 + x + 1,
 * where a multiplication by x is a shift to the right.
 */
void bloom_aesni_ghash(const u64 *key, u64 *sum, const u8 *data, u32 blocks)
{
	u64 high = sum[0], low = sum[1], x0, x1, x2, x3;
	u64x2_t top, middle, bottom;

	for (; blocks; blocks--, data += BLOCK) {
		high ^= get_unaligned_be64(data);
		low ^= get_unaligned_be64(data + 8);
		top = multiply(high, key[0]);
		middle = multiply(high, key[1]) ^ multiply(low, key[0]);
		bottom = multiply(low, key[1]);
		x1 = bottom[1] ^ middle[0];
		x2 = top[0] ^ middle[1];

		x3 = top[1] << 1 | x2 >> 63;
		x2 = x2 << 1 | x1 >> 63;
		x1 = x1 << 1 | bottom[0] >> 63;
		x0 = bottom[0] << 1;

		x1 ^= x0 << 63 ^ x0 << 62 ^ x0 << 57;
		high = x3 ^ x1 ^ x1 >> 1 ^ x1 >> 2 ^ x1 >> 7;
		low = x2 ^ x0 ^ x0 >> 1 ^ x0 >> 2 ^ x0 >> 7 ^ x1 << 63 ^ x1 << 62 ^ x1 << 57;
	}
	sum[0] = high;
	sum[1] = low;
}
#endif
