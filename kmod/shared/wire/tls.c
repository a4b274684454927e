// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Finds the server name in a ClientHello (RFC 8446, 4.1.2; RFC 6066, 3), in TLS records or bare. */
#include "reader.h"

#define RECORD_HEADER	5
#define HANDSHAKE	22
#define CLIENT_HELLO	1
#define MAX_HELLO	(1 << 17)
#define STEPS_A_FIELD	2	/* of the dissector's budget */

/* The fields of a ClientHello, in order. Each is a number, or bytes to skip or to keep. */
enum field {
	START,
	TYPE,
	LENGTH,
	SKIP_RANDOM,
	SESSION_LENGTH,
	SKIP_SESSION,
	SUITES_LENGTH,
	SKIP_SUITES,
	COMPRESSION_LENGTH,
	SKIP_COMPRESSION,
	EXTENSIONS_LENGTH,
	EXTENSION_HEADER,
	NAME_HEADER,
	NAME,
	SKIP_EXTENSION,
};

#define SKIPPED (1 << SKIP_RANDOM | 1 << SKIP_SESSION | 1 << SKIP_SUITES | \
		 1 << SKIP_COMPRESSION | 1 << SKIP_EXTENSION)

bool bloom_tls_starts(const u8 *data, u32 len, u16 port)
{
	return data[0] == HANDSHAKE && (len < 2 || data[1] == 3) &&
	       (len <= RECORD_HEADER || data[RECORD_HEADER] == CLIENT_HELLO);
}

/* Starts @field, which has @need bytes. Returns false if it would overrun the ClientHello. */
static bool expect(struct bloom_tls *tls, enum field field, u32 need)
{
	tls->field = field;
	tls->need = need;
	tls->value = 0;
	return field <= LENGTH || need <= tls->hello_left;
}

/* A hello may end where its extensions would start, and after any of them. */
static bool may_end(const struct bloom_tls *tls)
{
	return tls->field == SKIP_COMPRESSION || tls->field == EXTENSIONS_LENGTH ||
	       tls->field == SKIP_EXTENSION;
}

/* Moves on from a field that is whole. Returns false if the hello is malformed. */
static bool next_field(struct bloom_tls *tls)
{
	switch (tls->field) {
	case START:
		return expect(tls, TYPE, 1);
	case TYPE:
		return tls->value == CLIENT_HELLO && expect(tls, LENGTH, 3);
	case LENGTH:
		tls->hello_left = tls->value;
		return tls->value <= MAX_HELLO && expect(tls, SKIP_RANDOM, 2 + 32);
	case SKIP_RANDOM:
	case SKIP_SUITES:
		return expect(tls, tls->field + 1, 1);
	case SKIP_SESSION:
	case SKIP_COMPRESSION:
		return expect(tls, tls->field + 1, 2);
	case EXTENSION_HEADER:
		/* The value is a type and a length, of 16 bits each. server_name is type 0. */
		if (tls->value >> 16 || tls->value < 5)
			return expect(tls, SKIP_EXTENSION, (u16)tls->value);
		return expect(tls, NAME_HEADER, 5);
	case NAME_HEADER:
		/* The header ends with the name's type, which must be zero, and its length. */
		return (tls->value & 0xffffff) <= BLOOM_MAX_HOST &&
		       expect(tls, NAME, (u16)tls->value);
	case EXTENSIONS_LENGTH:
	case SKIP_EXTENSION:
		return expect(tls, EXTENSION_HEADER, 4);
	default:
		return expect(tls, tls->field + 1, tls->value);
	}
}

/* Reports the name, or "" if the hello has none. A connection has only one, so reading ends. */
static void finish(struct bloom_reader *reader, const u8 *name, u32 len)
{
	const struct bloom_query query = bloom_name_query((const char *)name, len);

	bloom_reader_report(reader, name, len, &query);
	bloom_reader_end_message(reader);
	reader->state = BLOOM_FINISHED;
}

/*
 * Gives up on the message. It counts as unreadable TLS only after the type ClientHello, since until
 * then it may be another protocol.
 */
static void malformed(struct bloom_reader *reader)
{
	bloom_reader_give_up(reader, reader->tls.field > TYPE);
}

static void read_name(struct bloom_reader *reader, const u8 *data, u32 len)
{
	if (!reader->tls.need && !reader->text_len)
		finish(reader, data, len);
	else if (bloom_reader_append(reader, data, len) && !reader->tls.need)
		finish(reader, reader->text, reader->text_len);
}

/* Consumes the bytes of @data that belong to the current field, and returns how many. */
static __always_inline u32 read_field(struct bloom_reader *reader, const u8 *data, u32 len)
{
	struct bloom_tls *tls = &reader->tls;
	u32 step = min_t(u32, len, tls->need), i;

	tls->need -= step;
	if (tls->field == NAME) {
		read_name(reader, data, step);
		return step;
	}
	for (i = 0; !(SKIPPED >> tls->field & 1) && i < step; i++)
		tls->value = tls->value << 8 | data[i];
	tls->hello_left -= tls->field > LENGTH ? step : 0;

	while (!tls->need && reader->parser) {
		if (tls->field == NAME || (!tls->hello_left && may_end(tls)))
			finish(reader, data, 0);
		else if (!next_field(tls))
			malformed(reader);
	}
	return step;
}

u32 bloom_tls_hello(struct bloom_reader *reader, const u8 *data, u32 len)
{
	u32 taken = 0;

	for (; taken < len && reader->parser; reader->dissector->budget -= STEPS_A_FIELD)
		taken += read_field(reader, data + taken, len - taken);
	return taken;
}

u32 bloom_tls_records(struct bloom_reader *reader, const u8 *data, u32 len)
{
	struct bloom_tls *tls = &reader->tls;
	u32 taken = 0, step;

	for (; taken < len && tls->record_at < RECORD_HEADER; taken++, tls->record_at++) {
		if (tls->record_at < 2 && data[taken] != (tls->record_at ? 3 : HANDSHAKE)) {
			malformed(reader);
			return taken;
		}
		tls->record_left = tls->record_left << 8 | data[taken];
	}
	if (tls->record_at < RECORD_HEADER)
		return taken;

	step = bloom_tls_hello(reader, data + taken, min_t(u32, len - taken, tls->record_left));
	tls->record_left -= step;
	if (!tls->record_left)
		tls->record_at = 0;
	return taken + step;
}
