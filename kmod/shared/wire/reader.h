/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A reader finds the names in what a client sends on one TCP or QUIC connection.
 *
 * Bytes that come in order go straight through a parser that keeps only its
 * place and the name; only those that come early are stored. A name is tied to
 * the segment that completed its message. That segment, and any retransmission
 * that overlaps it, gives the name again: so every rule sees it, and if a rule
 * drops it the server is left with a hole that is never filled.
 */
#ifndef BLOOM_WIRE_READER_H
#define BLOOM_WIRE_READER_H

#include "shared/base/url.h"

#define BLOOM_DNS_PORT		53
#define BLOOM_MAX_TARGET	16384	/* of a request; the rest is ignored */
#define BLOOM_MAX_CID		20

/**
 * struct bloom_segment - a TCP segment or UDP datagram
 * @tcp: which of the two
 * @syn: whether it opens a connection
 * @port: its destination
 * @seq: the sequence number of its first byte of data
 * @len: bytes of data
 * @head: the first of them
 * @head_len: how many are there
 * @copy: fetches others
 */
struct bloom_segment {
	bool tcp;
	bool syn;
	u16 port;
	u32 seq;
	u32 len;
	const u8 *head;
	u32 head_len;
	void (*copy)(const struct bloom_segment *segment, u32 at, u8 *to, u32 len);
};

static inline void bloom_segment_copy(const struct bloom_segment *segment, u32 at, u8 *to, u32 len)
{
	if (at + len <= segment->head_len)
		memcpy(to, segment->head + at, len);
	else
		segment->copy(segment, at, to, len);
}

/* The @len bytes at @at, where they lie or in @buffer. */
static inline const u8 *bloom_segment_peek(const struct bloom_segment *segment, u32 at, u8 *buffer,
					   u32 len)
{
	if (at + len <= segment->head_len)
		return segment->head + at;
	segment->copy(segment, at, buffer, len);
	return buffer;
}

/**
 * struct bloom_seeker - who wants the names, and what became of one packet
 * @see: gets each name as it was sent and as a query, and says whether it is listed
 * @protocols: the enum bloom_packet_match that are wanted
 * @frugal: whether the sender has used up its memory, so that early bytes are not stored
 * @repeated: tells @see whether the name has been shown before
 * @listed: returns the protocol of a listed name
 * @unreadable: returns the protocol of what could not be read
 * @refused: returns whether bytes that may hide a name could not be remembered
 */
struct bloom_seeker {
	bool (*see)(struct bloom_seeker *seeker, u32 protocol, const u8 *text, size_t len,
		    const struct bloom_query *query);
	u32 protocols;
	bool frugal;
	bool repeated;
	u32 listed;
	u32 unreadable;
	bool refused;
};

enum bloom_reader_state {
	BLOOM_READER_IDLE,	/* between messages, or before the first */
	BLOOM_READER_BUSY,	/* within one */
	BLOOM_READER_DONE,	/* only retransmissions matter */
	BLOOM_READER_LOST,	/* in no protocol of ours, until a segment starts one */
};

struct bloom_tls {
	u32 hello_left;
	u32 need;
	u32 value;
	u16 record_left;
	u8 record_at;
	u8 field;
	u16 extension_left;
	bool named;
	bool certain;
};

struct bloom_http {
	u64 number;
	u64 body;
	u16 target_len;
	u8 state;
	u8 header;
	u8 matched;
	u8 candidates;
	bool connect;
	bool chunked;
	bool has_host;
};

struct bloom_dns {
	u16 left;
	u8 length_bytes;
};

struct bloom_quic {
	u8 cid[BLOOM_MAX_CID];
	u8 cid_len;
	u32 version;
};

/**
 * struct bloom_reader - one connection; starts zeroed
 * @state: enum bloom_reader_state
 * @protocol: its enum bloom_packet_match, once it is known
 * @exposed: whether part of a listed message has passed, which only the reader remembers
 * @jammed: whether it got no memory, and so must refuse all that follows
 * @messages: how many it has completed
 * @start: sequence number of the first byte
 * @next: and of the next that it waits for
 * @from: start of the segment being read
 * @to: its end
 * @began: where the present message did
 * @named_to: end of the last segment that completed a message
 * @bytes: memory that it holds
 * @early: segments beyond @next, in order
 * @names: the latest names, and some that were listed; newest first
 * @text: the name being read
 * @text_len: its length
 * @text_room: the size of @text
 * @seeker: during a call, the caller
 * @quic: the connection id and version from which the keys derive
 */
struct bloom_reader {
	u8 state;
	u8 protocol;
	bool exposed;
	bool jammed;
	u32 messages;
	u32 start;
	u32 next;
	u32 from;
	u32 to;
	u32 began;
	u32 named_to;
	u32 bytes;
	struct bloom_early *early;
	struct bloom_name *names;
	u8 *text;
	u32 text_len;
	u32 text_room;
	struct bloom_seeker *seeker;
	struct bloom_quic quic;
	union {
		struct bloom_tls tls;
		struct bloom_http http;
		struct bloom_dns dns;
	};
};

/* reader.c */

/* The protocol that @segment seems to start, as enum bloom_packet_match, or zero. */
u32 bloom_sniff(const struct bloom_segment *segment);

void bloom_reader_tcp(struct bloom_reader *reader, const struct bloom_segment *segment,
		      struct bloom_seeker *seeker);

/* Frees all, and waits for a connection's first byte at @start. */
void bloom_reader_reset(struct bloom_reader *reader, u32 start);

/* Whether forgetting the reader could let the rest of a message pass unseen. */
static inline bool bloom_reader_partial(const struct bloom_reader *reader)
{
	return reader->state == BLOOM_READER_BUSY || reader->early;
}

/* quic.c */

/* Whether @segment starts with a client's Initial. @id tells its connection from others. */
bool bloom_quic_sniff(const struct bloom_segment *segment, u64 *id);
void bloom_reader_quic(struct bloom_reader *reader, const struct bloom_segment *segment,
		       struct bloom_seeker *seeker);

/* dns.c: a datagram needs no reader. */
void bloom_read_dns(const struct bloom_segment *segment, struct bloom_seeker *seeker);

#endif /* BLOOM_WIRE_READER_H */
