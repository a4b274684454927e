/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A reader takes a client's bytes in order and hands each message to the parser of its protocol.
 * A parser keeps only its place and the name that it is in the middle of, and reports a name as
 * soon as that is whole. The caller does all locking.
 *
 * To add a protocol, write its two functions and add a row to the table in reader.c.
 */
#ifndef BLOOM_WIRE_READER_H
#define BLOOM_WIRE_READER_H

#include "dissect.h"

/* Parsers skip at most this much at once, so that sequence numbers can still be compared. */
#define BLOOM_MAX_SKIP	(1U << 29)

enum bloom_reader_state {
	BLOOM_READING,		/* It knows what the next byte is part of. */
	BLOOM_SEARCHING,	/* It waits for a segment that starts a message. */
	BLOOM_FINISHED,		/* No more names can come. */
};

struct bloom_tls {
	u32 hello_left;
	u32 need;
	u32 value;
	u16 record_left;
	u8 record_at;
	u8 field;
};

struct bloom_http {
	u64 number;
	u64 body;
	u16 target_len;
	u16 weight;
	u8 state;
	u8 matched;
	u8 header;
	u8 framing;
};

struct bloom_dns {
	u16 len;
	u8 length_bytes;
};

/**
 * struct bloom_reader - reads one unbroken stretch of a connection; starts zeroed
 * @ahead: the reader of the next stretch, beyond a gap
 * @dissector: the caller, during a call
 * @listed: the lists that have a name which it has found
 * @since: the sequence number from which segments match those lists
 * @start: the sequence number of the stretch's first byte
 * @next: the sequence number of the byte that it waits for
 * @began: where the present message began
 * @state: enum bloom_reader_state
 * @protocol: the enum bloom_packet_match that the connection is known to speak, or zero
 * @parser: the enum bloom_packet_match of the present message, or zero between messages
 * @text_len: the length of @text
 * @text_room: the size of @text
 * @text: the part of a name that has come so far
 * @tls: the place in a ClientHello
 * @http: the place in a request
 * @dns: the place in a query
 */
struct bloom_reader {
	struct bloom_reader *ahead;
	struct bloom_dissector *dissector;
	u64 listed;
	u32 since;
	u32 start;
	u32 next;
	u32 began;
	u8 state;
	u8 protocol;
	u8 parser;
	u32 text_len;
	u32 text_room;
	u8 *text;
	union {
		struct bloom_tls tls;
		struct bloom_http http;
		struct bloom_dns dns;
	};
};

/* Returns the protocol of the message that @bytes seem to start, or zero. */
u32 bloom_sniff(const struct bloom_bytes *bytes, u16 port);

/* Takes some of the @len bytes at @reader->next, which were sent to @port, or gives up. */
void bloom_reader_feed(struct bloom_reader *reader, const u8 *data, u32 len, u16 port);

/* Frees the text, which the next message would otherwise use again. */
void bloom_reader_free_text(struct bloom_reader *reader);

/* What parsers call */

/* Returns room for @len bytes after the text. Without memory it gives up and returns NULL. */
u8 *bloom_reader_reserve(struct bloom_reader *reader, u32 len);
bool bloom_reader_append(struct bloom_reader *reader, const u8 *data, u32 len);

void bloom_reader_report(struct bloom_reader *reader, const u8 *text, size_t len,
			 const struct bloom_query *query);
void bloom_reader_end_message(struct bloom_reader *reader);

/* Starts searching. With @unreadable, the message is counted as one that could not be read. */
void bloom_reader_give_up(struct bloom_reader *reader, bool unreadable);

/*
 * The parsers. The first kind of function says whether @data, which may be cut short, starts a
 * message. The second gets the bytes at @reader->next and returns how many it took; that may be
 * more than it got, to skip a body.
 */
bool bloom_tls_starts(const u8 *data, u32 len, u16 port);
bool bloom_http_starts(const u8 *data, u32 len, u16 port);
bool bloom_dns_starts(const u8 *data, u32 len, u16 port);

u32 bloom_tls_records(struct bloom_reader *reader, const u8 *data, u32 len);
u32 bloom_tls_hello(struct bloom_reader *reader, const u8 *data, u32 len);
u32 bloom_http_read(struct bloom_reader *reader, const u8 *data, u32 len);
u32 bloom_dns_read(struct bloom_reader *reader, const u8 *data, u32 len);

#endif /* BLOOM_WIRE_READER_H */
