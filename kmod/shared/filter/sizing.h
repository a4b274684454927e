/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The arithmetic that links keys, bits and error. These are pure functions, but slow ones. */
#ifndef BLOOM_FILTER_SIZING_H
#define BLOOM_FILTER_SIZING_H

#include "probe.h"

/* Above any capacity that BLOOM_MAX_BITS can hold. */
#define BLOOM_MAX_CAPACITY BLOOM_MAX_BITS

/*
 * The smallest shape that keeps @error, a fraction, with @capacity keys.
 * Returns -E2BIG if that takes over BLOOM_MAX_BITS, and -ERANGE if so many
 * keys collide in a 64-bit hash too often.
 */
int bloom_shape_for(struct bloom_shape *shape, u64 capacity, u64 error);

/* Returns -EINVAL unless the numbers, which may come from outside, make a shape. */
int bloom_shape_init(struct bloom_shape *shape, u64 bits, u32 probes, u32 word_bits);

/* The mean share of the bits that @keys keys set, and the mean error then, as fractions. */
u64 bloom_shape_fill(const struct bloom_shape *shape, u64 keys);
u64 bloom_shape_error(const struct bloom_shape *shape, u64 keys);

/* More bits than @capacity keys set under any but a one-in-a-billion seed. */
u64 bloom_shape_full_bits(const struct bloom_shape *shape, u64 capacity);

/* The number of keys that most likely set @fill, a fraction, of the bits. */
u64 bloom_shape_keys(const struct bloom_shape *shape, u64 fill);

#endif /* BLOOM_FILTER_SIZING_H */
