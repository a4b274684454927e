// SPDX-License-Identifier: GPL-2.0 OR MIT
/* simd_body.h for AVX-512. */
#include "simd_x86.h"

#define LANES		16
#define SIMD_NAME(name)	bloom_avx512_##name
#define INTERLEAVE_LOW	0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23
#define INTERLEAVE_HIGH	8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31

/* Separate loads are quicker than the gather instruction on AMD, and under Intel's mitigations. */
#define GATHER(words, index) ((wide_t){							\
	(words)[(index)[0]], (words)[(index)[1]], (words)[(index)[2]], (words)[(index)[3]],	\
	(words)[(index)[4]], (words)[(index)[5]], (words)[(index)[6]], (words)[(index)[7]],	\
})

/* The first quad stays in the low 16 registers, since clang misnames the others under "%g". */
#define JOIN_QUADS(source, first, step) ({					\
	lanes_t joined;								\
										\
	asm("vinserti32x4 $1, %2, %g1, %0\n\t"					\
	    "vinserti32x4 $2, %3, %0, %0\n\t"					\
	    "vinserti32x4 $3, %4, %0, %0"					\
	    : "=&v" (joined)							\
	    : "x" (key_quad(source, first)),					\
	      "vm" (key_quad(source, (first) + (step))),			\
	      "vm" (key_quad(source, (first) + 2 * (step))),			\
	      "vm" (key_quad(source, (first) + 3 * (step))));			\
	joined;									\
})

#define STORE_LOW_BITS(to, x) ({						\
	asm("vpmovqb %1, %0" : "=m" (*(u8 (*)[8])(to)) : "v" ((x) & 1));	\
})

#define ROTATE_LEFT(x, bits)	VECTOR_OP("vprolvq", x, bits)
#define ROTATE_RIGHT(x, bits)	VECTOR_OP("vprorvq", x, bits)
#define HAS_WIDE_MULTIPLY

/* sparse has no vector types. */
#ifndef __CHECKER__
#include "simd_body.h"
#endif
