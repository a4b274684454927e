// SPDX-License-Identifier: GPL-2.0 OR MIT
/* simd_body.h for NEON on little-endian arm64. Only the library has this. */
#include <arm_neon.h>

#define LANES		4
#define SIMD_NAME(name)	bloom_neon_##name
#define INTERLEAVE_LOW	0, 4, 1, 5
#define INTERLEAVE_HIGH	2, 6, 3, 7

#define GATHER(words, index)		((wide_t){ (words)[(index)[0]], (words)[(index)[1]] })
#define JOIN_QUADS(source, first, step)	key_quad(source, first)

#define STORE_LOW_BITS(to, x) ({	\
	(to)[0] = (x)[0] & 1;		\
	(to)[1] = (x)[1] & 1;		\
})

#define ZIP_LOW_32(x, y)	SHUFFLE(x, y, INTERLEAVE_LOW)
#define ZIP_HIGH_32(x, y)	SHUFFLE(x, y, INTERLEAVE_HIGH)
#define ZIP_LOW_64(x, y)	SHUFFLE(x, y, 0, 1, 4, 5)
#define ZIP_HIGH_64(x, y)	SHUFFLE(x, y, 2, 3, 6, 7)
#define SIGNED_MAX(x, y)	((lanes_t)vmaxq_s32((int32x4_t)(x), (int32x4_t)(y)))

#define MULTIPLY_LOW(x, y) \
	((wide_t)vmull_u32(vmovn_u64((uint64x2_t)(x)), vmovn_u64((uint64x2_t)(y))))

/* The instruction reads only the low byte of each count, as a signed number. */
#define SHIFT_OUT(x, bits)                   \
	((lanes_t)vshlq_u32((uint32x4_t)(x), \
			    (int32x4_t)vminq_u32((uint32x4_t)(bits), vdupq_n_u32(32))))

#include "simd_body.h"
