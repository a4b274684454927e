// SPDX-License-Identifier: GPL-2.0 OR MIT
#define LANES		8
#define SIMD_NAME(name)	bloom_avx2_##name
#define INTERLEAVE_LOW	0, 8, 1, 9, 2, 10, 3, 11
#define INTERLEAVE_HIGH	4, 12, 5, 13, 6, 14, 7, 15

#define JOIN_QUADS(quad, source, row) ({					\
	lanes_t joined;								\
										\
	asm("vinserti128 $1, %2, %t1, %0"					\
	    : "=x" (joined) : "x" (quad(source, row)), "xm" (quad(source, (row) + 4)));	\
	joined;									\
})

/* sparse has no vector types. */
#ifndef __CHECKER__
#include "simd_body.h"
#endif
