/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A reader takes a client's bytes in order and hands each message to the parser of its protocol. A
 * parser keeps only its position and the unfinished name, and reports a name as soon as that is
 * complete. Readers run during a visit to their flow (flow.h), so under its lock, and never sleep.
 *
 * Each protocol has two functions here. docs/contributing.md lists the steps for adding one.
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
	u32 hello_left;		/* bytes left in the ClientHello */
	u32 need;		/* bytes left in the current field */
	u32 value;		/* the field's last four bytes so far */
	u16 record_left;	/* bytes left in the current record */
	u8 record_at;		/* bytes read of the record's header */
	u8 field;		/* enum field, in tls.c */
};

struct bloom_http {
	u64 number;	/* the length being read, or the method's last eight bytes */
	u64 body;	/* bytes left in the body or chunk */
	u16 target_len;	/* how much of the reader's text is the target */
	u16 weight;	/* the target's cost so far; see read_target() */
	u8 state;	/* enum state, in http.c */
	u8 matched;	/* bytes read of the current token */
	u8 header;	/* enum header: the one that this line may be */
	u8 framing;	/* enum framing */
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
 * @since: segments from this sequence number on count as matches of those lists
 * @start: the sequence number of the stretch's first byte
 * @next: the sequence number of the byte that it waits for
 * @began: the sequence number at which the current message began
 * @state: enum bloom_reader_state
 * @protocol: the enum bloom_packet_match that the connection is known to speak, or zero
 * @parser: the enum bloom_packet_match of the current message, or zero between messages
 * @text_len: the length of @text
 * @text_room: the size of @text
 * @text: the part of a name that has come so far
 * @tls: the parser's position in a ClientHello
 * @http: the parser's position in a request
 * @dns: the parser's position in a query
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

/*
 * Parses some of @data, the stream's bytes from @reader->next on, and advances @reader->next past
 * them. @port is the server's. If they cannot be read, the reader starts searching.
 */
void bloom_reader_feed(struct bloom_reader *reader, const u8 *data, u32 len, u16 port);

/* Frees the buffer for names, which is otherwise kept for the next message. */
void bloom_reader_free_text(struct bloom_reader *reader);

/* The functions below are for parsers. */

/* Returns room for @len bytes after the text. Without memory it gives up and returns NULL. */
u8 *bloom_reader_reserve(struct bloom_reader *reader, u32 len);
bool bloom_reader_append(struct bloom_reader *reader, const u8 *data, u32 len);

/* Looks up a complete name, and adds the lists that have it to @reader->listed. */
void bloom_reader_report(struct bloom_reader *reader, const u8 *text, size_t len,
			 const struct bloom_query *query);
void bloom_reader_end_message(struct bloom_reader *reader);

/* Abandons the message and searches for the next. With @unreadable, the failure is counted. */
void bloom_reader_give_up(struct bloom_reader *reader, bool unreadable);

/*
 * Each parser has two functions. The _starts() one says whether @data, which may be cut short,
 * starts a message. The other gets the bytes at @reader->next and returns how many it consumed; to
 * skip a body, that may be more than @len.
 */
bool bloom_tls_starts(const u8 *data, u32 len, u16 port);
bool bloom_http_starts(const u8 *data, u32 len, u16 port);
bool bloom_dns_starts(const u8 *data, u32 len, u16 port);

u32 bloom_tls_records(struct bloom_reader *reader, const u8 *data, u32 len);
u32 bloom_tls_hello(struct bloom_reader *reader, const u8 *data, u32 len);
u32 bloom_http_read(struct bloom_reader *reader, const u8 *data, u32 len);
u32 bloom_dns_read(struct bloom_reader *reader, const u8 *data, u32 len);

#endif /* BLOOM_WIRE_READER_H */
