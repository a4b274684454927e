/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* IPv4 and IPv6 addresses as one 128-bit number. These functions keep no state and never sleep. */
#ifndef BLOOM_BASE_ADDRESS_H
#define BLOOM_BASE_ADDRESS_H

#include "port.h"

/* The halves are in host byte order. An IPv4 address is mapped to ::ffff:a.b.c.d. */
struct bloom_addr {
	u64 hi;
	u64 lo;
};

struct bloom_range {
	struct bloom_addr first;
	struct bloom_addr last;
};

#define BLOOM_IPV4(number) ((struct bloom_addr){ 0, 0xffff00000000ULL | (number) })

static inline bool bloom_addr_is_ipv4(struct bloom_addr addr)
{
	return !addr.hi && addr.lo >> 32 == 0xffff;
}

static inline bool bloom_addr_less(struct bloom_addr a, struct bloom_addr b)
{
	return a.hi < b.hi || (a.hi == b.hi && a.lo < b.lo);
}

static inline bool bloom_addr_equal(struct bloom_addr a, struct bloom_addr b)
{
	return a.hi == b.hi && a.lo == b.lo;
}

/* The network of @bits bits, counted as for IPv6, that holds @addr. */
static inline struct bloom_range bloom_network(struct bloom_addr addr, unsigned int bits)
{
	u64 hi = bits < 64 ? U64_MAX >> bits : 0;
	u64 lo = bits <= 64 ? U64_MAX : bits < 128 ? U64_MAX >> (bits - 64) : 0;

	return (struct bloom_range){ { addr.hi & ~hi, addr.lo & ~lo },
				     { addr.hi | hi, addr.lo | lo } };
}

/* These two convert from and to sixteen bytes in network byte order. */
static inline struct bloom_addr bloom_addr_get(const u8 *bytes)
{
	return (struct bloom_addr){ get_unaligned_be64(bytes), get_unaligned_be64(bytes + 8) };
}

static inline void bloom_addr_put(struct bloom_addr addr, u8 *bytes)
{
	put_unaligned_be64(addr.hi, bytes);
	put_unaligned_be64(addr.lo, bytes + 8);
}

static inline bool bloom_is_digit(u8 c)
{
	return (u8)(c - '0') < 10;
}

/*
 * Reads a dotted IPv4 address. Leading zeroes do not make a number octal, because lists pad with
 * them: 010 is ten. Returns where the address ends, or NULL.
 */
static inline const char *bloom_parse_ipv4(const char *at, const char *end, struct bloom_addr *addr)
{
	u32 number = 0, part, i;

#pragma GCC unroll 4
	for (i = 0; i < 4; i++) {
		if (end - at < (i ? 2 : 1) || (i && *at++ != '.'))
			return NULL;
		part = *at++ - '0';
		if (part > 9)
			return NULL;
		if (at < end && bloom_is_digit(*at)) {
			part = 10 * part + *at++ - '0';
			if (at < end && bloom_is_digit(*at))
				part = 10 * part + *at++ - '0';
		}
		if (part > 255)
			return NULL;
		number = number << 8 | part;
	}
	if (at < end && bloom_is_digit(*at))
		return NULL;
	*addr = BLOOM_IPV4(number);
	return at;
}

/* Whether all of @text is an address of either family. */
static inline bool bloom_parse_addr(const char *text, size_t len, struct bloom_addr *addr)
{
	u8 bytes[16];

	if (bloom_parse_ipv4(text, text + len, addr) == text + len)
		return true;
	if (len > 45 || !memchr(text, ':', len) || !bloom_parse_ipv6(text, len, bytes))
		return false;
	*addr = bloom_addr_get(bytes);
	return true;
}

#endif /* BLOOM_BASE_ADDRESS_H */
