// SPDX-License-Identifier: GPL-2.0 OR MIT
#define LANES		16
#define SIMD_NAME(name)	bloom_avx512_##name
#define INTERLEAVE_LOW	0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define INTERLEAVE_HIGH	8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31

/* The first quad stays in the low 16 registers, since clang misnames the others under "%g". */
#define JOIN_QUADS(quad, source, row) ({					\
	lanes_t joined;								\
										\
	asm("vinserti32x4 $1, %2, %g1, %0\n\t"					\
	    "vinserti32x4 $2, %3, %0, %0\n\t"					\
	    "vinserti32x4 $3, %4, %0, %0"					\
	    : "=&v" (joined)							\
	    : "x" (quad(source, row)), "vm" (quad(source, (row) + 4)),		\
	      "vm" (quad(source, (row) + 8)), "vm" (quad(source, (row) + 12)));	\
	joined;									\
})

/* sparse has no vector types. */
#ifndef __CHECKER__
#include "simd_body.h"
#endif
