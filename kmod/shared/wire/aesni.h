/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The two inner loops of AES-128-GCM in x86's own instructions. The kernel's accelerated GCM cannot
 * serve, because it may sleep to take a key, and each QUIC connection has keys of its own.
 *
 * They may be called only if bloom_has_aesni(), between bloom_simd_begin() and bloom_simd_end().
 */
#ifndef BLOOM_WIRE_AESNI_H
#define BLOOM_WIRE_AESNI_H

#include "port.h"

/* XORs @blocks blocks of @data with the key stream that starts at the block @counter. */
void bloom_aesni_ctr(const u8 *key, const u8 *counter, u8 *data, u32 blocks);

/* Hashes @blocks blocks of @data into @sum. It and @key are big-endian numbers, high half first. */
void bloom_aesni_ghash(const u64 *key, u64 *sum, const u8 *data, u32 blocks);

#endif /* BLOOM_WIRE_AESNI_H */
