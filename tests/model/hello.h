/* SPDX-License-Identifier: GPL-2.0 OR MIT */
#ifndef BLOOM_TESTS_HELLO_H
#define BLOOM_TESTS_HELLO_H

#include "port.h"

static inline u8 *put_number(u8 *to, u32 number, int bytes)
{
	while (bytes--)
		*to++ = (u64)number >> 8 * bytes;
	return to;
}

/* A hello whose name follows @padding bytes, in records of @record_size. Returns its length. */
static inline u32 make_hello(u8 *hello, const char *name, u32 padding, u32 record_size)
{
	u32 name_len = strlen(name), extensions = 4 + padding + 9 + name_len + 5;
	u32 len = 4 + 43 + extensions, records = DIV_ROUND_UP(len, record_size), at, size;
	u8 *message = hello + 5 * records, *to = message;

	memset(message, 0, len);
	to = put_number(to, 1 << 24 | (len - 4), 4);
	to = put_number(to, 0x0303, 2) + 32 + 1;
	to = put_number(to, 2 << 16 | 0x1301, 4);
	to = put_number(to, 1 << 24 | extensions, 4);
	to = put_number(to, 21 << 16 | padding, 4) + padding;
	to = put_number(to, name_len + 5, 4);
	to = put_number(to, name_len + 3, 2);
	to = put_number(to, name_len, 3);
	memcpy(to, name, name_len);
	put_number(to + name_len, 23 << 16 | 1, 4);

	for (at = 0, to = hello; at < len; at += size, to += size) {
		size = min_t(u32, len - at, record_size);
		to = put_number(put_number(to, 0x160301, 3), size, 2);
		memmove(to, message + at, size);
	}
	return to - hello;
}

#endif /* BLOOM_TESTS_HELLO_H */
