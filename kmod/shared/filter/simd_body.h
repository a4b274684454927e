/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The calls of simd.h for any vector width, with one key in each lane. The file that includes this
 * is compiled for one instruction set, and defines:
 *
 *	LANES			the number of 32-bit lanes
 *	SIMD_NAME(name)		the name of an exported function
 *	INTERLEAVE_LOW, _HIGH	shuffles that alternate the lanes of two vectors
 *	JOIN_QUADS(source, first, step)	16 bytes of each of the keys first, first + step ...
 *	ZIP_LOW_32(x, y) ...	alternate the lanes of x and y within each 16 bytes
 *	GATHER(words, index)	words[index[0]], words[index[1]] ... in 64-bit lanes
 *	STORE_LOW_BITS(to, x)	stores bit 0 of each 64-bit lane as a bool
 *	MULTIPLY_LOW(x, y)	the products of the low halves of the 64-bit lanes
 *	SIGNED_MAX(x, y)	in 32-bit lanes
 *	SHIFT_OUT(x, bits)	a left shift of 32-bit lanes that gives zero beyond 31
 *
 * If it has the instructions, it also defines ROTATE_LEFT(), ROTATE_RIGHT() and HAS_WIDE_MULTIPLY,
 * for 64-bit lanes.
 */
#include "simd.h"

#define WIDE_LANES (LANES / 2)

typedef u32 lanes_t __attribute__((vector_size(4 * LANES)));
typedef s32 signed_lanes_t __attribute__((vector_size(4 * LANES)));
typedef u64 wide_t __attribute__((vector_size(4 * LANES)));
typedef u32 four_t __attribute__((vector_size(16)));

/* Kernels are still built with GCC 10 and 11, which have only the second form. */
#if __has_builtin(__builtin_shufflevector)
#define SHUFFLE(x, y, ...) __builtin_shufflevector(x, y, __VA_ARGS__)
#else
#define SHUFFLE(x, y, ...) __builtin_shuffle(x, y, (lanes_t){ __VA_ARGS__ })
#endif

static __always_inline wide_t load_wide(const void *from)
{
	wide_t wide;

	__builtin_memcpy(&wide, from, sizeof(wide));
	return wide;
}

static __always_inline void store_wide(void *to, wide_t wide)
{
	__builtin_memcpy(to, &wide, sizeof(wide));
}

#include "simd_hash.h"
#include "simd_probe.h"
