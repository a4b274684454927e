/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Which vector instructions are in use. This is set once, as the module or the library starts. */
#ifndef BLOOM_PORT_SIMD_LEVEL_H
#define BLOOM_PORT_SIMD_LEVEL_H

enum bloom_simd {
	BLOOM_SIMD_NONE,
#ifdef __x86_64__
	BLOOM_SIMD_AVX2,
	BLOOM_SIMD_AVX512,
#else
	BLOOM_SIMD_NEON,
#endif
};

/* The widest vectors that the CPU has and the user allows. */
extern enum bloom_simd bloom_simd_level;

#endif /* BLOOM_PORT_SIMD_LEVEL_H */
