/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The primitives of simd_body.h that AVX2 and AVX-512 spell alike. */
#ifndef BLOOM_FILTER_SIMD_X86_H
#define BLOOM_FILTER_SIMD_X86_H

/* The kernel cannot include the compiler's intrinsics. */
#define VECTOR_OP(insn, x, y) ({						\
	typeof(x) result;							\
										\
	asm(insn " %2, %1, %0" : "=v" (result) : "v" (x), "v" (y));		\
	result;									\
})

#define ZIP_LOW_32(x, y)	VECTOR_OP("vpunpckldq", x, y)
#define ZIP_HIGH_32(x, y)	VECTOR_OP("vpunpckhdq", x, y)
#define ZIP_LOW_64(x, y)	VECTOR_OP("vpunpcklqdq", x, y)
#define ZIP_HIGH_64(x, y)	VECTOR_OP("vpunpckhqdq", x, y)
#define MULTIPLY_LOW(x, y)	VECTOR_OP("vpmuludq", x, y)
#define SIGNED_MAX(x, y)	VECTOR_OP("vpmaxsd", x, y)
#define SHIFT_OUT(x, bits)	VECTOR_OP("vpsllvd", x, bits)

#endif /* BLOOM_FILTER_SIMD_X86_H */
