// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reads QUIC's long headers and the frames of an Initial, and writes a CONNECTION_CLOSE. */
#include "quic_packet.h"

#define LONG_HEADER		0x80
#define FIXED_BIT		0x40
#define TWO_BYTE_VARINT		0x4000
#define CONNECTION_REFUSED	2
/*
 * The packet number of a close. It is above any that a new connection has used, so that the
 * receiver does not discard the packet as a duplicate.
 */
#define CLOSE_NUMBER		0x7fffffff

enum frame { PADDING, PING, ACK, ACK_ECN, CRYPTO = 6, CONNECTION_CLOSE = 0x1c };

/* Reading beyond the end gives zeroes, and sets @failed. */
struct cursor {
	struct bloom_bytes bytes;
	bool failed;
};

static __always_inline void skip(struct cursor *cursor, u64 len)
{
	cursor->failed |= len > cursor->bytes.len;
	bloom_bytes_skip(&cursor->bytes, cursor->failed ? cursor->bytes.len : len);
}

static __always_inline u64 take_number(struct cursor *cursor, unsigned int len)
{
	u8 spare[8] __uninitialized;
	const u8 *at = bloom_bytes_pull(&cursor->bytes, spare, len);
	u64 number = 0;

	cursor->failed |= !at;
	while (at && len--)
		number = number << 8 | *at++;
	return number;
}

static u64 take_varint(struct cursor *cursor)
{
	u64 first = take_number(cursor, 1);
	unsigned int more = (1 << (first >> 6)) - 1;

	return more ? (first & 63) << 8 * more | take_number(cursor, more) : first;
}

static void take_cid(struct cursor *cursor, struct bloom_cid *cid)
{
	*cid = (struct bloom_cid){ take_number(cursor, 1) };
	cursor->failed |= cid->len > min_t(u32, cursor->bytes.len, BLOOM_MAX_CID);
	if (!cursor->failed)
		bloom_bytes_copy(&cursor->bytes, 0, cid->bytes, cid->len);
	skip(cursor, cid->len);
}

/* Version 2 numbers the types one higher than version 1 (RFC 9369, 3.2). */
static u8 type_shift(u32 version)
{
	return version == BLOOM_QUIC_V2;
}

bool bloom_quic_read_header(struct bloom_quic_header *header, const struct bloom_bytes *bytes)
{
	struct cursor cursor = { *bytes };
	u8 first = take_number(&cursor, 1);
	u64 len;

	if (!(first & LONG_HEADER))
		return false;
	header->version = take_number(&cursor, 4);
	if (header->version != BLOOM_QUIC_V1 && header->version != BLOOM_QUIC_V2)
		return false;
	header->type = ((first >> 4) - type_shift(header->version)) & 3;
	take_cid(&cursor, &header->destination);
	take_cid(&cursor, &header->source);
	if (cursor.failed)
		return false;

	if (header->type == BLOOM_QUIC_INITIAL)
		skip(&cursor, take_varint(&cursor));
	len = take_varint(&cursor);
	header->number_at = bytes->len - cursor.bytes.len;
	skip(&cursor, len);
	header->len = cursor.failed || len < 4 + BLOOM_QUIC_TAG ? 0 : header->number_at + len;
	return true;
}

static void skip_ack(struct cursor *cursor, bool ecn)
{
	u64 numbers;

	take_varint(cursor);
	take_varint(cursor);
	for (numbers = 2 * take_varint(cursor) + 1 + 3 * ecn; numbers && !cursor->failed; numbers--)
		take_varint(cursor);
}

static void skip_padding(struct cursor *cursor)
{
	u32 len = 0;

	while (len < cursor->bytes.len && cursor->bytes.head[len] <= PING)
		len++;
	skip(cursor, len);
}

int bloom_quic_next_crypto(struct bloom_bytes *frames, struct bloom_bytes *data, u32 *offset)
{
	struct cursor cursor = { *frames };
	u64 type, start, len;

	do {
		skip_padding(&cursor);
		if (!cursor.bytes.len)
			return -cursor.failed;
		type = take_varint(&cursor);
		if (type == ACK || type == ACK_ECN)
			skip_ack(&cursor, type == ACK_ECN);
	} while (type <= ACK_ECN && !cursor.failed);
	if (type != CRYPTO)
		return type == CONNECTION_CLOSE ? 0 : -1;

	start = take_varint(&cursor);
	len = take_varint(&cursor);
	*data = bloom_bytes_at(cursor.bytes.head, len);
	*offset = start;
	skip(&cursor, len);
	*frames = cursor.bytes;
	return cursor.failed || start >> 30 ? -1 : 1;
}

static u8 *put_cid(u8 *to, const struct bloom_cid *cid)
{
	*to++ = cid->len;
	memcpy(to, cid->bytes, cid->len);
	return to + cid->len;
}

u32 bloom_quic_write_close(u8 *packet, const struct bloom_quic_ids *ids, enum bloom_role sender)
{
	/* The frame has an error code, the type of frame that caused it, and an empty reason. */
	static const u8 frame[] = { CONNECTION_CLOSE, CONNECTION_REFUSED, 0, 0 };
	struct bloom_quic_cipher *cipher = bloom_atomic_alloc(sizeof(*cipher));
	bool from_client = sender == BLOOM_ROLE_CLIENT;
	u32 number_at, len;
	u8 *to = packet;

	if (!cipher)
		return 0;
	/* The low bits say that the packet number has four bytes. */
	*to = LONG_HEADER | FIXED_BIT | type_shift(ids->version) << 4 | 3;
	put_unaligned_be32(ids->version, to + 1);
	to = put_cid(to + 5, from_client ? &ids->server : &ids->client);
	to = put_cid(to, from_client ? &ids->client : &ids->server);

	/* An empty token and two bytes of length come before the number. */
	number_at = to + 3 - packet;
	len = from_client ? BLOOM_QUIC_MIN_DATAGRAM :
			    number_at + 4 + sizeof(frame) + BLOOM_QUIC_TAG;
	memset(to, 0, packet + len - to);
	put_unaligned_be32((TWO_BYTE_VARINT | (len - number_at)) << 8, to);
	put_unaligned_be32(CLOSE_NUMBER, packet + number_at);
	memcpy(packet + number_at + 4, frame, sizeof(frame));

	bloom_quic_cipher_init(cipher, ids->version, &ids->original, sender);
	bloom_quic_seal(cipher, packet, number_at, len, CLOSE_NUMBER);
	bloom_atomic_free(cipher);
	return len;
}
