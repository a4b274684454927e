/* SPDX-License-Identifier: MIT */
/* The kernel's types and helper macros, as far as the shared code uses them. None has state. */
#ifndef KBLOOM_PORT_KERNEL_IDIOMS_H
#define KBLOOM_PORT_KERNEL_IDIOMS_H

#include <endian.h>
#include <errno.h>
#include <linux/types.h>
#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef unsigned long long u64;
typedef __s16 s16;
typedef __s32 s32;
typedef long long s64;

#define U16_MAX		UINT16_MAX
#define U32_MAX		UINT32_MAX
#define U64_MAX		(~0ULL)
#define S64_MAX		(U64_MAX >> 1)
#define NSEC_PER_SEC	1000000000L

#define noinline		__attribute__((__noinline__))
#define __printf(text, first)	__attribute__((__format__(printf, text, first)))
#define __aligned(n)		__attribute__((__aligned__(n)))
#define __noreturn		__attribute__((__noreturn__))
#define __uninitialized		__attribute__((__uninitialized__))

#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define min_t(type, a, b)	({ type x_ = (a), y_ = (b); x_ < y_ ? x_ : y_; })
#define max_t(type, a, b)	({ type p_ = (a), q_ = (b); p_ > q_ ? p_ : q_; })

#define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))

#define ERR_PTR(err)		((void *)(long)(err))
#define PTR_ERR(ptr)		((int)(long)(ptr))
#define ERR_CAST(ptr)		((void *)(ptr))
#define IS_ERR(ptr)		((unsigned long)(ptr) > -4096UL)

#define cpu_to_le16		htole16
#define cpu_to_le32		htole32
#define cpu_to_le64		htole64
#define le16_to_cpu		le16toh
#define le32_to_cpu		le32toh
#define le64_to_cpu		le64toh

#define load_as(type, from)	({ type value_; memcpy(&value_, from, sizeof(type)); value_; })
#define store_as(type, x, to)	({ type stored_ = (x); memcpy(to, &stored_, sizeof(type)); })

#define get_unaligned_le16(from)	le16toh(load_as(u16, from))
#define get_unaligned_le32(from)	le32toh(load_as(u32, from))
#define get_unaligned_le64(from)	((u64)le64toh(load_as(u64, from)))
#define get_unaligned_be16(from)	be16toh(load_as(u16, from))
#define get_unaligned_be32(from)	be32toh(load_as(u32, from))
#define get_unaligned_be64(from)	((u64)be64toh(load_as(u64, from)))
#define put_unaligned_le16(x, to)	store_as(u16, htole16(x), to)
#define put_unaligned_le32(x, to)	store_as(u32, htole32(x), to)
#define put_unaligned_le64(x, to)	store_as(u64, htole64(x), to)
#define put_unaligned_be16(x, to)	store_as(u16, htobe16(x), to)
#define put_unaligned_be32(x, to)	store_as(u32, htobe32(x), to)
#define put_unaligned_be64(x, to)	store_as(u64, htobe64(x), to)

#define hweight64(x)		((unsigned int)__builtin_popcountll(x))
#define __ffs64(x)		((unsigned int)__builtin_ctzll(x))
#define fls64(x)		((x) ? 64 - __builtin_clzll(x) : 0)
#define div64_u64(a, b)		((u64)(a) / (u64)(b))
#define rol32(x, n)		((x) << (n) | (x) >> (32 - (n)))

/* Rounds down like the kernel's, so that both size a filter alike. */
static inline u32 int_sqrt64(u64 x)
{
	u32 root = 0, bit;

	for (bit = 1U << 31; bit; bit /= 2)
		if ((u64)(root | bit) * (root | bit) <= x)
			root |= bit;
	return root;
}

/* The rounds of Bob Jenkins's lookup3, under the names of <linux/jhash.h>. */
#define lookup3_mix_step(x, y, z, n)	((x) -= (z), (x) ^= rol32(z, n), (z) += (y))
#define lookup3_final_step(x, y, n)	((x) ^= (y), (x) -= rol32(y, n))

#define __jhash_mix(a, b, c)							\
	(lookup3_mix_step(a, b, c, 4), lookup3_mix_step(b, c, a, 6),		\
	 lookup3_mix_step(c, a, b, 8), lookup3_mix_step(a, b, c, 16),		\
	 lookup3_mix_step(b, c, a, 19), lookup3_mix_step(c, a, b, 4))

#define __jhash_final(a, b, c)							\
	(lookup3_final_step(c, b, 14), lookup3_final_step(a, c, 11),		\
	 lookup3_final_step(b, a, 25), lookup3_final_step(c, b, 16),		\
	 lookup3_final_step(a, c, 4), lookup3_final_step(b, a, 14),		\
	 lookup3_final_step(c, b, 24))

#endif /* KBLOOM_PORT_KERNEL_IDIOMS_H */
