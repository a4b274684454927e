// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The server name in a ClientHello (RFC 8446, 4.1.2; RFC 6066, 3), and the records around it. */
#include "parsers.h"

#define RECORD_HEADER	5
#define HANDSHAKE	22
#define CLIENT_HELLO	1
#define MAX_HELLO	(1 << 17)

/* In the order of the message. A field is a number, or bytes to skip or to keep. */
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

bool bloom_tls_starts(const u8 *data, u32 len)
{
	return data[0] == HANDSHAKE && (len < 2 || data[1] == 3) &&
	       (len <= RECORD_HEADER || data[RECORD_HEADER] == CLIENT_HELLO);
}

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

/* The extension holds the length of a list, a type and the length of a name. */
static bool start_name(struct bloom_tls *tls)
{
	u16 len = tls->value;

	if (tls->named || tls->value >> 16 & 255 || len > BLOOM_MAX_HOST ||
	    len > tls->extension_left)
		return false;
	tls->named = true;
	tls->extension_left -= len;
	return expect(tls, NAME, len);
}

/* Moves on from a field that is whole. Returns false if the hello is malformed. */
static bool next_field(struct bloom_tls *tls)
{
	switch (tls->field) {
	case START:
		return expect(tls, TYPE, 1);
	case TYPE:
		tls->certain = tls->value == CLIENT_HELLO;
		return tls->certain && expect(tls, LENGTH, 3);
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
		if (tls->value >> 16 || tls->value < 5)
			return expect(tls, SKIP_EXTENSION, (u16)tls->value);
		tls->extension_left = tls->value - 5;
		return expect(tls, NAME_HEADER, 5);
	case NAME_HEADER:
		return start_name(tls);
	case NAME:
		return expect(tls, SKIP_EXTENSION, tls->extension_left);
	case EXTENSIONS_LENGTH:
	case SKIP_EXTENSION:
		return expect(tls, EXTENSION_HEADER, 4);
	default:
		return expect(tls, tls->field + 1, tls->value);
	}
}

/* A name that was read counts even if the rest makes no sense. A hello without one has "". */
static void end_hello(struct bloom_reader *reader, bool whole)
{
	const struct bloom_piece name = { reader->text, reader->text_len };

	if (reader->tls.named || whole)
		bloom_reader_name(reader, &name, 1);
	if (whole)
		bloom_reader_finish(reader, BLOOM_READER_DONE);
	else
		bloom_reader_give_up(reader, reader->tls.certain);
}

u32 bloom_tls_hello(struct bloom_reader *reader, const u8 *data, u32 len)
{
	struct bloom_tls *tls = &reader->tls;
	u32 step = min_t(u32, len, tls->need), i;

	reader->state = BLOOM_READER_BUSY;
	if (tls->field == NAME && !bloom_reader_append(reader, data, step))
		return step;
	for (i = 0; tls->field != NAME && !(SKIPPED >> tls->field & 1) && i < step; i++)
		tls->value = tls->value << 8 | data[i];
	tls->need -= step;
	tls->hello_left -= tls->field > LENGTH ? step : 0;

	while (!tls->need) {
		if (!tls->hello_left && may_end(tls)) {
			end_hello(reader, true);
			break;
		}
		if (!next_field(tls)) {
			end_hello(reader, false);
			break;
		}
	}
	return step;
}

u32 bloom_tls_records(struct bloom_reader *reader, const u8 *data, u32 len)
{
	struct bloom_tls *tls = &reader->tls;

	reader->state = BLOOM_READER_BUSY;
	if (tls->record_at == RECORD_HEADER) {
		len = bloom_tls_hello(reader, data, min_t(u32, len, tls->record_left));
		tls->record_left -= len;
	} else {
		if (tls->record_at < 2 && *data != (tls->record_at ? 3 : HANDSHAKE))
			end_hello(reader, false);
		tls->record_left = tls->record_left << 8 | *data;
		tls->record_at++;
		len = 1;
	}
	if (tls->record_at == RECORD_HEADER && !tls->record_left)
		tls->record_at = 0;
	return len;
}
