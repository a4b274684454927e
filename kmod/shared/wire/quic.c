// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The CRYPTO frames of a client's Initial packets (RFC 9000, 17.2.2 and 19). */
#include "core/hash.h"
#include "parsers.h"
#include "quic_crypto.h"

/* Servers ignore an Initial in a smaller datagram. */
#define MIN_DATAGRAM	1200
#define MAX_IDS		(7 + 2 * BLOOM_MAX_CID)
#define MAX_PACKETS	8	/* in a datagram */

enum frame { PADDING, PING, ACK, ACK_ECN, CRYPTO = 6, CONNECTION_CLOSE = 0x1c };

/* Reading beyond the end gives zeroes, and sets @failed. */
struct cursor {
	const u8 *at;
	const u8 *end;
	bool failed;
};

struct header {
	struct bloom_quic keys_from;
	const u8 *source;
	u8 source_len;
	bool initial;
};

struct workspace {
	struct bloom_quic_cipher cipher;
	struct bloom_quic_keys keys;
	u8 bytes[];
};

static const u8 *take(struct cursor *cursor, u64 len)
{
	const u8 *start = cursor->at;

	cursor->failed |= len > (u64)(cursor->end - start);
	cursor->at = cursor->failed ? cursor->end : start + len;
	return start;
}

static u64 take_number(struct cursor *cursor, unsigned int bytes)
{
	const u8 *at = take(cursor, bytes);
	u64 number = 0;

	while (!cursor->failed && bytes--)
		number = number << 8 | *at++;
	return number;
}

static u64 take_varint(struct cursor *cursor)
{
	u64 first = take_number(cursor, 1);
	unsigned int more = (1 << (first >> 6)) - 1;

	return (first & 63) << 8 * more | take_number(cursor, more);
}

/* Reads a long header up to its connection ids. */
static bool read_header(struct cursor *cursor, struct header *header)
{
	struct bloom_quic *keys_from = &header->keys_from;
	u8 first = take_number(cursor, 1);
	const u8 *cid;

	*keys_from = (struct bloom_quic){ .version = take_number(cursor, 4) };
	if (!(first & 0x80) ||
	    (keys_from->version != BLOOM_QUIC_V1 && keys_from->version != BLOOM_QUIC_V2))
		return false;
	header->initial = (first >> 4 & 3) == (keys_from->version == BLOOM_QUIC_V2);
	keys_from->cid_len = take_number(cursor, 1);
	cid = take(cursor, keys_from->cid_len);
	header->source_len = take_number(cursor, 1);
	header->source = take(cursor, header->source_len);
	if (cursor->failed || keys_from->cid_len > BLOOM_MAX_CID ||
	    header->source_len > BLOOM_MAX_CID)
		return false;
	memcpy(keys_from->cid, cid, keys_from->cid_len);
	return true;
}

bool bloom_quic_sniff(const struct bloom_segment *segment, u64 *id)
{
	static const u32 seed[BLOOM_SEED_WORDS];
	u8 buffer[MAX_IDS] __uninitialized;
	struct cursor cursor = {};
	struct header header;

	if (segment->len < MIN_DATAGRAM || !(*bloom_segment_peek(segment, 0, buffer, 1) & 0x80))
		return false;
	cursor.at = bloom_segment_peek(segment, 0, buffer, MAX_IDS);
	cursor.end = cursor.at + MAX_IDS;
	if (!read_header(&cursor, &header) || !header.initial)
		return false;
	/* The client's own id stays, while the server may change the other. */
	*id = bloom_jhash(seed, header.source, header.source_len);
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

static bool read_frames(struct bloom_reader *reader, struct cursor cursor)
{
	struct bloom_segment data = {};
	u64 type, offset, len;

	while (cursor.at < cursor.end) {
		type = *cursor.at == PADDING ? *cursor.at++ : take_varint(&cursor);
		if (type == ACK || type == ACK_ECN)
			skip_ack(&cursor, type == ACK_ECN);
		if (type <= ACK_ECN)
			continue;
		if (type != CRYPTO)
			return type == CONNECTION_CLOSE;

		offset = take_varint(&cursor);
		len = take_varint(&cursor);
		data.head = take(&cursor, len);
		if (cursor.failed || offset >> 30)
			return false;
		data.seq = offset;
		data.len = len;
		data.head_len = len;
		if (len)
			bloom_reader_take(reader, &data);
	}
	return !cursor.failed;
}

/* One packet of a datagram. Opening it changes it, so each attempt starts from a new copy. */
struct packet {
	const struct bloom_segment *datagram;
	struct header header;
	u32 at;
	u32 number_at;
	u32 len;
};

static u32 try_keys(struct workspace *work, const struct packet *packet,
		    const struct bloom_quic *keys_from)
{
	bloom_segment_copy(packet->datagram, packet->at, work->bytes + packet->at, packet->len);
	bloom_quic_derive(&work->keys, packet->header.keys_from.version, keys_from->cid,
			  keys_from->cid_len);
	return bloom_quic_open(&work->cipher, &work->keys, work->bytes + packet->at,
			       packet->number_at, packet->len);
}

/*
 * The keys come from the first id that the client chose for the server. A packet
 * with keys of its own starts again: after a Retry, or as a new connection.
 */
static u32 open_packet(struct bloom_reader *reader, struct workspace *work,
		       const struct packet *packet)
{
	u32 frames = reader->protocol ? try_keys(work, packet, &reader->quic) : 0;

	if (frames)
		return frames;
	frames = try_keys(work, packet, &packet->header.keys_from);
	if (frames) {
		bloom_reader_reset(reader, 0);
		reader->protocol = BLOOM_MATCH_QUIC;
		reader->quic = packet->header.keys_from;
	}
	return frames;
}

static bool find_packet(const struct workspace *work, struct packet *packet)
{
	const u8 *start = work->bytes + packet->at;
	struct cursor cursor = { start, work->bytes + packet->datagram->len };
	u64 len;

	if (!read_header(&cursor, &packet->header))
		return false;
	if (packet->header.initial)
		take(&cursor, take_varint(&cursor));
	len = take_varint(&cursor);
	packet->number_at = take(&cursor, len) - start;
	packet->len = cursor.at - start;
	return !cursor.failed && len >= 4 + BLOOM_QUIC_TAG;
}

/* A first Initial that does not open is not counted, since a server's looks just like that. */
static bool read_packets(struct bloom_reader *reader, struct workspace *work,
			 const struct bloom_segment *datagram)
{
	struct packet packet = { datagram };
	bool readable = true;
	u32 frames, count;
	const u8 *start;

	for (count = 0; count < MAX_PACKETS && find_packet(work, &packet); count++) {
		start = work->bytes + packet.at;
		frames = packet.header.initial ? open_packet(reader, work, &packet) : 0;
		packet.at += packet.len;
		if (frames)
			readable &= read_frames(reader, (struct cursor){
				start + frames, start + packet.len - BLOOM_QUIC_TAG });
		else if (packet.header.initial && reader->protocol)
			readable = false;
	}
	return readable && count;
}

void bloom_reader_quic(struct bloom_reader *reader, const struct bloom_segment *segment,
		       struct bloom_seeker *seeker)
{
	struct workspace *work = bloom_atomic_alloc(sizeof(*work) + segment->len);

	if (!work) {
		seeker->refused = true;
		return;
	}
	reader->seeker = seeker;
	bloom_segment_copy(segment, 0, work->bytes, segment->len);
	if (!read_packets(reader, work, segment))
		seeker->unreadable |= BLOOM_MATCH_QUIC;
	bloom_atomic_free(work);
}
