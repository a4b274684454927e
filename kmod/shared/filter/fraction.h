/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Probabilities without floating point: a fraction is a u64 in units of 2^-62. */
#ifndef BLOOM_FILTER_FRACTION_H
#define BLOOM_FILTER_FRACTION_H

#include "port.h"

#define BLOOM_FRAC_BITS	62
#define BLOOM_ONE	(1ULL << BLOOM_FRAC_BITS)

/* The upper half of the 128-bit product. */
static inline u64 bloom_mul_high(u64 a, u64 b)
{
#ifdef __x86_64__
	u64 high;

	/* With a 128-bit variable, GCC would realign the kernel's stack in each caller. */
	asm("mulq %2" : "+a" (a), "=d" (high) : "rm" (b) : "cc");
	return high;
#elif defined(__SIZEOF_INT128__)
	return (__uint128_t)a * b >> 64;
#else
	u64 low = (u64)(u32)a * (u32)b >> 32;
	u64 mid = (a >> 32) * (u32)b + low;

	return (a >> 32) * (b >> 32) + (mid >> 32) + (((u32)a * (b >> 32) + (u32)mid) >> 32);
#endif
}

/* @a * @b >> @shift, modulo 2^64, for a @shift of 1 to 63. */
static inline u64 bloom_mul_shift(u64 a, u64 b, unsigned int shift)
{
	return bloom_mul_high(a, b) << (64 - shift) | a * b >> shift;
}

static inline u64 bloom_frac_mul(u64 a, u64 b)
{
	return bloom_mul_shift(a, b, BLOOM_FRAC_BITS);
}

static inline u64 bloom_frac_pow(u64 base, u64 exponent)
{
	u64 power = BLOOM_ONE;

	for (; exponent; exponent /= 2, base = bloom_frac_mul(base, base))
		if (exponent & 1)
			power = bloom_frac_mul(power, base);
	return power;
}

/* @part / @whole, for @part <= @whole < 2^63. */
static inline u64 bloom_frac(u64 part, u64 whole)
{
	u64 quotient = 0;
	int bit;

	for (bit = BLOOM_FRAC_BITS; bit >= 0; bit--, part *= 2) {
		if (part >= whole) {
			part -= whole;
			quotient |= 1ULL << bit;
		}
	}
	return quotient;
}

static inline u64 bloom_frac_from_rate(u64 rate)
{
	return bloom_frac(rate, BLOOM_RATE_ONE);
}

static inline u64 bloom_frac_to_rate(u64 fraction)
{
	return bloom_frac_mul(fraction, BLOOM_RATE_ONE);
}

#endif /* BLOOM_FILTER_FRACTION_H */
