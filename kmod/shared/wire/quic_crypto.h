/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The protection of a client's Initial packets (RFC 9001, 5; RFC 9369, 3.3). It is no secret. */
#ifndef BLOOM_WIRE_QUIC_CRYPTO_H
#define BLOOM_WIRE_QUIC_CRYPTO_H

#include "port.h"

#define BLOOM_QUIC_V1	1
#define BLOOM_QUIC_V2	0x6b3343cf
#define BLOOM_QUIC_TAG	16

struct bloom_quic_keys {
	u8 key[16];
	u8 iv[12];
	u8 hp[16];
};

/* Too large for the stack. */
struct bloom_quic_cipher {
	struct bloom_aes aes;
	u64 multiples[16][2];
};

void bloom_quic_derive(struct bloom_quic_keys *keys, u32 version, const u8 *cid, size_t cid_len);

/*
 * Decrypts in place a packet of @len bytes whose number starts at @number_at, at
 * least 20 bytes before the end. Returns where its frames start, or zero if it is
 * not authentic.
 */
u32 bloom_quic_open(struct bloom_quic_cipher *cipher, const struct bloom_quic_keys *keys,
		    u8 *packet, u32 number_at, u32 len);

#endif /* BLOOM_WIRE_QUIC_CRYPTO_H */
