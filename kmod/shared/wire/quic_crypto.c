// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * HKDF and AES-GCM for QUIC's Initial packets. They are built here on SHA-256 and the AES block
 * cipher, because the kernel's crypto API may sleep to set a key.
 */
#include "aesni.h"
#include "quic_crypto.h"

#define HASH_LEN	32
#define HASH_BLOCK	64
#define BLOCK		16

/* HMAC-SHA256 (RFC 2104), for a @key and @data of at most HASH_LEN bytes each. */
static void hmac(u8 *mac, const u8 *key, size_t key_len, const u8 *data, size_t len)
{
	u8 buffer[HASH_BLOCK + HASH_LEN] = {};
	size_t i;

	memcpy(buffer, key, key_len);
	for (i = 0; i < HASH_BLOCK; i++)
		buffer[i] ^= 0x36;
	memcpy(buffer + HASH_BLOCK, data, len);
	bloom_sha256(buffer, HASH_BLOCK + len, mac);

	for (i = 0; i < HASH_BLOCK; i++)
		buffer[i] ^= 0x36 ^ 0x5c;
	memcpy(buffer + HASH_BLOCK, mac, HASH_LEN);
	bloom_sha256(buffer, sizeof(buffer), mac);
}

/* HKDF-Expand-Label, of one block and with no context. */
static void expand(u8 *to, size_t len, const u8 *secret, const char *prefix, const char *label)
{
	u8 info[HASH_LEN] = { 0, len }, mac[HASH_LEN];
	int n = snprintf((char *)info + 3, sizeof(info) - 3, "tls13 %s %s", prefix, label);

	info[2] = n;
	info[n + 4] = 1;
	hmac(mac, secret, HASH_LEN, info, n + 5);
	memcpy(to, mac, len);
}

static void derive_keys(struct bloom_quic_cipher *cipher, u32 version, const struct bloom_cid *cid,
			enum bloom_role sender)
{
	static const u8 salts[2][20] = {
		{ 0x38, 0x76, 0x2c, 0xf7, 0xf5, 0x59, 0x34, 0xb3, 0x4d, 0x17,
		  0x9a, 0xe6, 0xa4, 0xc8, 0x0c, 0xad, 0xcc, 0xbb, 0x7f, 0x0a },
		{ 0x0d, 0xed, 0xe3, 0xde, 0xf7, 0x00, 0xa6, 0xdb, 0x81, 0x93,
		  0x81, 0xbe, 0x6e, 0x26, 0x9d, 0xcb, 0xf9, 0xbd, 0x2e, 0xd9 },
	};
	const char *prefix = version == BLOOM_QUIC_V2 ? "quicv2" : "quic";
	u8 secret[HASH_LEN];

	hmac(secret, salts[version == BLOOM_QUIC_V2], sizeof(*salts), cid->bytes, cid->len);
	expand(secret, sizeof(secret), secret, sender == BLOOM_ROLE_CLIENT ? "client" : "server",
	       "in");
	expand(cipher->keys[BLOOM_QUIC_PAYLOAD_KEY], BLOCK, secret, prefix, "key");
	expand(cipher->iv, sizeof(cipher->iv), secret, prefix, "iv");
	expand(cipher->keys[BLOOM_QUIC_HEADER_KEY], BLOCK, secret, prefix, "hp");
}

/* Multiplies @element by x^@bits, for 1 to 4 bits. GCM's bit order makes that a right shift. */
static __always_inline void times_x(u64 *element, unsigned int bits)
{
	u64 carry = element[1] << (64 - bits);

	element[1] = element[1] >> bits | element[0] << (64 - bits);
	element[0] = element[0] >> bits ^ carry ^ carry >> 1 ^ carry >> 2 ^ carry >> 7;
}

/* XORs @blocks blocks of @data with the key stream that starts at the block @first. */
static void apply_key_stream(const struct bloom_quic_cipher *cipher, enum bloom_quic_key key,
			     const u8 *first, u8 *data, u32 blocks)
{
	u8 counter[BLOCK], pad[BLOCK];
	u32 i;

	if (BLOOM_X86_64 && cipher->accelerated && bloom_simd_begin()) {
		bloom_aesni_ctr(cipher->keys[key], first, data, blocks);
		bloom_simd_end();
		return;
	}
	memcpy(counter, first, BLOCK);
	for (; blocks; blocks--, data += BLOCK) {
		bloom_aes_encrypt(&cipher->aes[key], pad, counter);
		for (i = 0; i < BLOCK; i += 8)
			put_unaligned_le64(get_unaligned_le64(data + i) ^
					   get_unaligned_le64(pad + i), data + i);
		put_unaligned_be32(get_unaligned_be32(counter + 12) + 1, counter + 12);
	}
}

/* Without acceleration, GHASH needs the hash key times each polynomial of four bits. */
static void make_multiples(struct bloom_quic_cipher *cipher)
{
	u64 power[2] = { cipher->hash_key[0], cipher->hash_key[1] };
	unsigned int bit, i;

	memset(cipher->multiples, 0, sizeof(cipher->multiples));
	for (bit = 8; bit; bit /= 2, times_x(power, 1)) {
		for (i = bit; i < 16; i = (i + 1) | bit) {
			cipher->multiples[i][0] ^= power[0];
			cipher->multiples[i][1] ^= power[1];
		}
	}
}

static bool can_accelerate(void)
{
	if (!bloom_has_aesni() || !bloom_simd_begin())
		return false;
	bloom_simd_end();
	return true;
}

void bloom_quic_cipher_init(struct bloom_quic_cipher *cipher, u32 version,
			    const struct bloom_cid *cid, enum bloom_role sender)
{
	static const u8 zeroes[BLOCK];
	u8 hash_key[BLOCK] = {};
	unsigned int key;

	derive_keys(cipher, version, cid, sender);
	cipher->accelerated = can_accelerate();
	for (key = 0; key < BLOOM_QUIC_KEYS && !cipher->accelerated; key++)
		bloom_aes_init(&cipher->aes[key], cipher->keys[key]);
	apply_key_stream(cipher, BLOOM_QUIC_PAYLOAD_KEY, zeroes, hash_key, 1);
	cipher->hash_key[0] = get_unaligned_be64(hash_key);
	cipher->hash_key[1] = get_unaligned_be64(hash_key + 8);
	if (!cipher->accelerated)
		make_multiples(cipher);
}

static void ghash_block(const struct bloom_quic_cipher *cipher, u64 *sum, const u8 *block)
{
	u64 product[2] = {}, bits;
	int half, i;

	for (half = 1; half >= 0; half--) {
		bits = sum[half] ^ get_unaligned_be64(block + 8 * half);
		for (i = 0; i < 16; i++, bits >>= 4) {
			times_x(product, 4);
			product[0] ^= cipher->multiples[bits & 15][0];
			product[1] ^= cipher->multiples[bits & 15][1];
		}
	}
	memcpy(sum, product, sizeof(product));
}

static void ghash_blocks(const struct bloom_quic_cipher *cipher, u64 *sum, const u8 *data,
			 u32 blocks)
{
	if (BLOOM_X86_64 && cipher->accelerated && bloom_simd_begin()) {
		bloom_aesni_ghash(cipher->hash_key, sum, data, blocks);
		bloom_simd_end();
		return;
	}
	for (; blocks; blocks--, data += BLOCK)
		ghash_block(cipher, sum, data);
}

/* Adds @len bytes to the GHASH @sum, and pads the last block with zeroes. */
static void ghash(const struct bloom_quic_cipher *cipher, u64 *sum, const u8 *data, u32 len)
{
	u8 last[BLOCK] = {};

	ghash_blocks(cipher, sum, data, len / BLOCK);
	memcpy(last, data + len - len % BLOCK, len % BLOCK);
	ghash_blocks(cipher, sum, last, len % BLOCK > 0);
}

static void make_tag(const struct bloom_quic_cipher *cipher, u8 *tag, const u8 *nonce,
		     const u8 *packet, u32 header_len, u32 end)
{
	u8 lengths[BLOCK];
	u64 sum[2] = {};

	put_unaligned_be64(8ULL * header_len, lengths);
	put_unaligned_be64(8ULL * (end - header_len), lengths + 8);
	ghash(cipher, sum, packet, header_len);
	ghash(cipher, sum, packet + header_len, end - header_len);
	ghash_blocks(cipher, sum, lengths, 1);
	put_unaligned_be64(sum[0], tag);
	put_unaligned_be64(sum[1], tag + 8);
	apply_key_stream(cipher, BLOOM_QUIC_PAYLOAD_KEY, nonce, tag, 1);
}

/* Encrypts or decrypts whole blocks, so it may overwrite the tag that follows the payload. */
static void crypt_payload(const struct bloom_quic_cipher *cipher, const u8 *nonce, u8 *data,
			  u32 len)
{
	u8 counter[BLOCK];

	memcpy(counter, nonce, BLOCK);
	counter[BLOCK - 1]++;
	apply_key_stream(cipher, BLOOM_QUIC_PAYLOAD_KEY, counter, data, DIV_ROUND_UP(len, BLOCK));
}

/* The mask for a packet's header is made from a sample of its encrypted payload. */
static void make_mask(const struct bloom_quic_cipher *cipher, u8 *mask, const u8 *number)
{
	memset(mask, 0, BLOCK);
	apply_key_stream(cipher, BLOOM_QUIC_HEADER_KEY, number + 4, mask, 1);
}

/* Makes GCM's first counter block. */
static void make_nonce(const struct bloom_quic_cipher *cipher, u8 *nonce, u64 number)
{
	memcpy(nonce, cipher->iv, 4);
	put_unaligned_be64(get_unaligned_be64(cipher->iv + 4) ^ number, nonce + 4);
	put_unaligned_be32(1, nonce + 12);
}

static u32 number_len(const u8 *packet)
{
	return (*packet & 3) + 1;
}

/* Returns the number nearest to @expected whose low @bits are @low (RFC 9000, A.3). */
static u64 expand_number(u64 expected, u64 low, unsigned int bits)
{
	u64 range = 1ULL << bits, number = (expected & -range) | low;

	if (number + range / 2 <= expected)
		return number + range;
	if (number > expected + range / 2 && number >= range)
		return number - range;
	return number;
}

u32 bloom_quic_open(const struct bloom_quic_cipher *cipher, u8 *packet, u32 number_at, u32 len,
		    u64 *next_number)
{
	u32 end = len - BLOOM_QUIC_TAG, header_len, i;
	u8 mask[BLOCK], nonce[BLOCK], tag[BLOCK];
	u64 number = 0;

	make_mask(cipher, mask, packet + number_at);
	*packet ^= *mask & 15;
	header_len = number_at + number_len(packet);
	for (i = 0; i < number_len(packet); i++) {
		packet[number_at + i] ^= mask[1 + i];
		number = number << 8 | packet[number_at + i];
	}
	number = expand_number(*next_number, number, 8 * number_len(packet));

	make_nonce(cipher, nonce, number);
	make_tag(cipher, tag, nonce, packet, header_len, end);
	if (memcmp(tag, packet + end, BLOOM_QUIC_TAG))
		return 0;
	crypt_payload(cipher, nonce, packet + header_len, end - header_len);
	*next_number = max_t(u64, *next_number, number + 1);
	return header_len;
}

void bloom_quic_seal(const struct bloom_quic_cipher *cipher, u8 *packet, u32 number_at, u32 len,
		     u64 number)
{
	u32 end = len - BLOOM_QUIC_TAG, header_len = number_at + number_len(packet), i;
	u8 mask[BLOCK], nonce[BLOCK];

	make_nonce(cipher, nonce, number);
	crypt_payload(cipher, nonce, packet + header_len, end - header_len);
	make_tag(cipher, packet + end, nonce, packet, header_len, end);

	make_mask(cipher, mask, packet + number_at);
	for (i = 0; i < number_len(packet); i++)
		packet[number_at + i] ^= mask[1 + i];
	*packet ^= *mask & 15;
}
