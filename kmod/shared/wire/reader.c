// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Picks the parser for each message of a stream, and gives the parsers their common services. */
#include "reader.h"

#define SNIFF_BYTES	14
#define LEAST_ROOM	256

/* A lookup takes this many steps from the budget, plus one for every BYTES_A_STEP of the host. */
#define STEPS_A_NAME	32
#define BYTES_A_STEP	4

/* The protocols that are read from a stream. QUIC's stream is a bare ClientHello. */
static const struct parser {
	u32 protocol;
	bool (*starts)(const u8 *data, u32 len, u16 port);
	u32 (*read)(struct bloom_reader *reader, const u8 *data, u32 len);
} parsers[] = {
	{ BLOOM_MATCH_TLS, bloom_tls_starts, bloom_tls_records },
	{ BLOOM_MATCH_HTTP, bloom_http_starts, bloom_http_read },
	{ BLOOM_MATCH_DNS, bloom_dns_starts, bloom_dns_read },
	{ BLOOM_MATCH_QUIC, NULL, bloom_tls_hello },
};

/* The loops over the table are unrolled, so that its calls are direct and need no retpoline. */
static u32 sniff(const u8 *data, u32 len, u16 port)
{
	u32 i;

#pragma GCC unroll 8
	for (i = 0; i < ARRAY_SIZE(parsers); i++)
		if (parsers[i].starts && parsers[i].starts(data, len, port))
			return parsers[i].protocol;
	return 0;
}

u32 bloom_sniff(const struct bloom_bytes *bytes, u16 port)
{
	u32 len = min_t(u32, bytes->len, SNIFF_BYTES);
	u8 spare[SNIFF_BYTES] __uninitialized;

	return len ? sniff(bloom_bytes_peek(bytes, 0, spare, len), len, port) : 0;
}

/*
 * Picks the parser for a new message. Its first bytes may be too few to recognise, or be a rare
 * HTTP method, so the port decides when no parser recognises them.
 */
static void begin_message(struct bloom_reader *reader, const u8 *data, u32 len, u16 port)
{
	if (reader->protocol & (BLOOM_MATCH_DNS | BLOOM_MATCH_QUIC))
		reader->parser = reader->protocol;
	else
		reader->parser = sniff(data, len, port);
	if (!reader->parser)
		reader->parser = port == BLOOM_DNS_PORT ? BLOOM_MATCH_DNS : BLOOM_MATCH_HTTP;
	reader->began = reader->next;
	memset(&reader->http, 0, sizeof(*reader) - offsetof(struct bloom_reader, http));
}

void bloom_reader_feed(struct bloom_reader *reader, const u8 *data, u32 len, u16 port)
{
	u32 taken = 0, i;

	if (!reader->parser)
		begin_message(reader, data, len, port);
	if (unlikely(reader->dissector->budget < 0)) {
		bloom_reader_give_up(reader, true);
		return;
	}
#pragma GCC unroll 8
	for (i = 0; i < ARRAY_SIZE(parsers); i++) {
		if (reader->parser == parsers[i].protocol) {
			taken = parsers[i].read(reader, data, len);
			break;
		}
	}
	if (reader->state != BLOOM_SEARCHING)
		reader->next += taken;
	reader->dissector->budget--;
}

void bloom_reader_free_text(struct bloom_reader *reader)
{
	bloom_atomic_free(reader->text);
	reader->text = NULL;
	reader->text_len = 0;
	reader->text_room = 0;
}

u8 *bloom_reader_reserve(struct bloom_reader *reader, u32 len)
{
	u32 room = reader->text_room ?: LEAST_ROOM;
	u8 *text;

	while (room < reader->text_len + len)
		room *= 2;
	if (room != reader->text_room) {
		text = bloom_atomic_alloc(room);
		if (!text) {
			bloom_reader_give_up(reader, true);
			return NULL;
		}
		if (reader->text_len)
			memcpy(text, reader->text, reader->text_len);
		bloom_atomic_free(reader->text);
		reader->text = text;
		reader->text_room = room;
	}
	return reader->text + reader->text_len;
}

bool bloom_reader_append(struct bloom_reader *reader, const u8 *data, u32 len)
{
	u8 *to = bloom_reader_reserve(reader, len);

	if (!to)
		return false;
	memcpy(to, data, len);
	reader->text_len += len;
	return true;
}

void bloom_reader_report(struct bloom_reader *reader, const u8 *text, size_t len,
			 const struct bloom_query *query)
{
	const struct bloom_name name = { reader->parser, text, len, query };
	struct bloom_dissector *dissector = reader->dissector;
	u64 lists = dissector->look_up(dissector, &name, U64_MAX);

	dissector->budget -= STEPS_A_NAME + query->host_len / BYTES_A_STEP;
	reader->protocol = reader->parser;
	if (!lists)
		return;
	if (!reader->listed)
		reader->since = reader->began;
	reader->listed |= lists;
	dissector->found.protocol = reader->parser;
}

void bloom_reader_end_message(struct bloom_reader *reader)
{
	reader->parser = 0;
	reader->text_len = 0;
}

/* @next goes back to the message's start, because a retransmission from there may be readable. */
void bloom_reader_give_up(struct bloom_reader *reader, bool unreadable)
{
	if (unreadable)
		reader->dissector->found.unreadable |= reader->parser;
	reader->state = BLOOM_SEARCHING;
	reader->next = reader->began;
	bloom_reader_end_message(reader);
}
