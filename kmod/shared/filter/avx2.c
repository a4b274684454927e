// SPDX-License-Identifier: GPL-2.0 OR MIT
/* simd_body.h for AVX2. */
#include "simd_x86.h"

#define LANES		8
#define SIMD_NAME(name)	bloom_avx2_##name
#define INTERLEAVE_LOW	0, 8, 1, 9, 2, 10, 3, 11
#define INTERLEAVE_HIGH	4, 12, 5, 13, 6, 14, 7, 15
#define GATHER(words, index)                                                      \
	((wide_t){ (words)[(index)[0]], (words)[(index)[1]], (words)[(index)[2]], \
		   (words)[(index)[3]] })

#define JOIN_QUADS(source, first, step) ({					\
	lanes_t joined;								\
										\
	asm("vinserti128 $1, %2, %t1, %0" : "=x" (joined)			\
	    : "x" (key_quad(source, first)), "xm" (key_quad(source, (first) + (step))));	\
	joined;									\
})

/* The multiplication moves each of the four sign bits into a byte of its own. */
#define STORE_LOW_BITS(to, x) ({						\
	u32 signs;								\
										\
	asm("vmovmskpd %1, %0" : "=r" (signs) : "x" ((x) << 63));		\
	put_unaligned_le32(signs * 0x204081 & 0x01010101, to);			\
})

/* sparse has no vector types. */
#ifndef __CHECKER__
#include "simd_body.h"
#endif
