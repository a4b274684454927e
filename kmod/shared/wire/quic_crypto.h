/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The protection of Initial packets (RFC 9001, 5; RFC 9369, 3.3). Their keys are no secret, so
 * nothing here needs to take constant time. These functions do not sleep, and take no lock.
 */
#ifndef BLOOM_WIRE_QUIC_CRYPTO_H
#define BLOOM_WIRE_QUIC_CRYPTO_H

#include "dissect.h"

#define BLOOM_QUIC_V1	1
#define BLOOM_QUIC_V2	0x6b3343cf
#define BLOOM_QUIC_TAG	16

enum bloom_quic_key { BLOOM_QUIC_PAYLOAD_KEY, BLOOM_QUIC_HEADER_KEY, BLOOM_QUIC_KEYS };

/**
 * struct bloom_quic_cipher - the keys of one sender; too large for the stack
 * @keys: for AES
 * @iv: what each nonce is made from
 * @hash_key: for GHASH
 * @accelerated: whether AES-NI is used. That depends on the calling context, so a cipher must be
 *	used in the context that initialised it.
 * @aes: the expanded @keys, unless @accelerated
 * @multiples: a multiplication table for @hash_key, unless @accelerated
 */
struct bloom_quic_cipher {
	u8 keys[BLOOM_QUIC_KEYS][16];
	u8 iv[12];
	u64 hash_key[2];
	bool accelerated;
	struct bloom_aes aes[BLOOM_QUIC_KEYS];
	u64 multiples[16][2];
};

/* Derives the keys for what @sender sends from @cid, the client's first id for the server. */
void bloom_quic_cipher_init(struct bloom_quic_cipher *cipher, u32 version,
			    const struct bloom_cid *cid, enum bloom_role sender);

/*
 * Decrypts in place a packet of @len bytes whose number starts at @number_at, at least 20 bytes
 * before the end. The packet has only the low bits of its number, and @next_number, the number
 * after the highest so far, gives the rest. Returns where the frames start and updates
 * @next_number, or returns zero if the packet is not authentic.
 */
u32 bloom_quic_open(const struct bloom_quic_cipher *cipher, u8 *packet, u32 number_at, u32 len,
		    u64 *next_number);

/* Encrypts such a packet in place. Its last BLOOM_QUIC_TAG bytes are room for the tag. */
void bloom_quic_seal(const struct bloom_quic_cipher *cipher, u8 *packet, u32 number_at, u32 len,
		     u64 number);

#endif /* BLOOM_WIRE_QUIC_CRYPTO_H */
