/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Between a reader and the parsers of its protocols. A parser gets the bytes at
 * reader->next, at least one, and returns how many it took. It may take more, to
 * skip what has yet to come.
 */
#ifndef BLOOM_WIRE_PARSERS_H
#define BLOOM_WIRE_PARSERS_H

#include "reader.h"

u32 bloom_tls_records(struct bloom_reader *reader, const u8 *data, u32 len);
u32 bloom_tls_hello(struct bloom_reader *reader, const u8 *data, u32 len);
u32 bloom_http_read(struct bloom_reader *reader, const u8 *data, u32 len);
u32 bloom_dns_read(struct bloom_reader *reader, const u8 *data, u32 len);

/* Whether @data, perhaps cut short, starts such a message. */
bool bloom_tls_starts(const u8 *data, u32 len);
bool bloom_http_starts(const u8 *data, u32 len);

/* Reads bytes at any place in the stream, and shows the seeker the names that they give. */
void bloom_reader_take(struct bloom_reader *reader, const struct bloom_segment *segment);

/* Adds to the text. Returns false, having given up, without memory. */
bool bloom_reader_append(struct bloom_reader *reader, const u8 *data, u32 len);

/* Remembers a name, or for HTTP the URL that the @count pieces spell. */
struct bloom_piece {
	const void *data;
	size_t len;
};

void bloom_reader_name(struct bloom_reader *reader, const struct bloom_piece *pieces, int count);

/* The message is whole, and what comes next is @state. */
void bloom_reader_finish(struct bloom_reader *reader, enum bloom_reader_state state);

/* Stops reading, and with @unreadable counts that. */
void bloom_reader_give_up(struct bloom_reader *reader, bool unreadable);

#endif /* BLOOM_WIRE_PARSERS_H */
