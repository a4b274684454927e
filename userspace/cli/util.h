/* SPDX-License-Identifier: MIT */
/* The C library's headers that every command needs, and the kernel's short types and macros. */
#ifndef BLOOMCTL_UTIL_H
#define BLOOMCTL_UTIL_H

#include <errno.h>
#include <linux/types.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef unsigned long long u64;

#define U32_MAX			UINT32_MAX

#define __printf(text, first)	__attribute__((__format__(printf, text, first)))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define DIV_ROUND_UP(n, d)	howmany(n, d)
#define min_t(type, a, b)	({ type x_ = (a), y_ = (b); MIN(x_, y_); })
#define max_t(type, a, b)	({ type p_ = (a), q_ = (b); MAX(p_, q_); })

#define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))

#endif /* BLOOMCTL_UTIL_H */
