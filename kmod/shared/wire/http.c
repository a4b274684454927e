// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * HTTP/1 requests (RFC 9112). The reader's text is the target and then the host.
 * Bodies are skipped by their length, to find the next request. What servers
 * commonly let pass, such as bare line feeds and doubled blanks, passes here.
 */
#include "parsers.h"

#define MAX_METHOD	24
#define MAX_AUTHORITY	(3 * BLOOM_MAX_HOST + 8)
#define MAX_SKIP	(1U << 30)	/* sequence numbers tell no longer distance */

enum state {
	METHOD,
	TARGET,
	VERSION,
	HEADER_NAME,
	HEADER_VALUE,
	SKIP_HEADER,
	CHUNK_SIZE,
	CHUNK_EXTENSION,
	CHUNK_END,
	TRAILER,
};

enum header { HOST, CONTENT_LENGTH, TRANSFER_ENCODING, HEADERS };

static const char * const headers[HEADERS] = { "host:", "content-length:", "transfer-encoding:" };

bool bloom_http_starts(const u8 *data, u32 len)
{
	static const char methods[][10] = {
		"GET ", "POST ", "HEAD ", "PUT ", "CONNECT ", "DELETE ", "OPTIONS ", "PATCH ",
		"TRACE ", "PROPFIND ",
	};
	u32 method, i;

	if ((u8)(*data - 'C') > 'T' - 'C')
		return false;
	for (method = 0; method < ARRAY_SIZE(methods); method++) {
		for (i = 0; i < len && methods[method][i] && methods[method][i] == data[i]; i++)
			;
		if (i == len || !methods[method][i])
			return true;
	}
	return false;
}

static bool blank(u8 c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

/* Until its version has come, a first request may be some other protocol's. */
static u32 malformed(struct bloom_reader *reader)
{
	bloom_reader_give_up(reader, reader->http.state > VERSION);
	return 1;
}

static void enter(struct bloom_http *http, enum state state)
{
	http->state = state;
	http->matched = 0;
	http->number = 0;
	http->candidates = (1 << HEADERS) - 1;
}

static u32 read_method(struct bloom_reader *reader, u8 c)
{
	struct bloom_http *http = &reader->http;

	if (!http->matched && (c == '\r' || c == '\n'))
		return 1;
	if (http->matched && c == ' ') {
		http->connect &= http->matched == 7;
		enter(http, TARGET);
		return 1;
	}
	if (((u8)(c - 'A') >= 26 && c != '-' && c != '_') || http->matched == MAX_METHOD)
		return malformed(reader);
	reader->state = BLOOM_READER_BUSY;
	http->connect = (!http->matched || http->connect) && http->matched < 7 &&
			c == "CONNECT"[http->matched];
	http->matched++;
	return 1;
}

static u32 read_target(struct bloom_reader *reader, const u8 *data, u32 len)
{
	u32 n = 0, room = BLOOM_MAX_TARGET - reader->text_len;

	while (n < len && data[n] > ' ')
		n++;
	if (n) {
		reader->http.number += n;
		bloom_reader_append(reader, data, min_t(u32, n, room));
		return n;
	}
	if (*data != ' ')
		return malformed(reader);
	if (reader->http.number > BLOOM_MAX_TARGET)
		reader->seeker->unreadable |= BLOOM_MATCH_HTTP;
	reader->http.target_len = reader->text_len;
	if (reader->text_len)
		enter(&reader->http, VERSION);
	return 1;
}

static u32 read_version(struct bloom_reader *reader, u8 c)
{
	struct bloom_http *http = &reader->http;

	if (!http->matched && c == ' ')
		return 1;
	if (c != "HTTP/1."[http->matched])
		return malformed(reader);
	if (++http->matched == 7)
		enter(http, SKIP_HEADER);
	return 1;
}

static void give_url(struct bloom_reader *reader)
{
	const struct bloom_http *http = &reader->http;
	const struct bloom_piece pieces[] = {
		{ "http://", 7 },
		{ reader->text + http->target_len, reader->text_len - http->target_len },
		{ reader->text, http->target_len },
	};

	if (*reader->text != '/' && *reader->text != '*')
		bloom_reader_name(reader, pieces + 2, 1);
	else if (pieces[1].len)
		bloom_reader_name(reader, pieces, *reader->text == '/' ? 3 : 2);
}

static u32 skip(struct bloom_reader *reader, u64 bytes)
{
	if (bytes < MAX_SKIP)
		return 1 + bytes;
	bloom_reader_give_up(reader, false);
	return 1;
}

static u32 end_headers(struct bloom_reader *reader)
{
	struct bloom_http request = reader->http;

	give_url(reader);
	bloom_reader_finish(reader, BLOOM_READER_IDLE);
	reader->http = (struct bloom_http){ .state = request.chunked ? CHUNK_SIZE : METHOD };
	/* What goes through a tunnel is a connection like any other. */
	if (request.connect) {
		reader->protocol = 0;
		reader->http.state = METHOD;
		return 1;
	}
	return request.chunked ? 1 : skip(reader, request.body);
}

static void start_value(struct bloom_reader *reader, enum header header)
{
	struct bloom_http *http = &reader->http;

	/* Servers differ in which of two they believe. */
	if (header == HOST && http->has_host) {
		give_url(reader);
		reader->text_len = http->target_len;
	}
	http->has_host |= header == HOST;
	http->chunked |= header == TRANSFER_ENCODING;
	http->header = header;
	enter(http, header == TRANSFER_ENCODING ? SKIP_HEADER : HEADER_VALUE);
}

static u32 read_header_name(struct bloom_reader *reader, u8 c)
{
	struct bloom_http *http = &reader->http;
	enum header header;

	if (c == '\n' && !http->matched)
		return end_headers(reader);
	if (blank(c))
		return 1;
	for (header = 0; header < HEADERS; header++) {
		if (!(http->candidates >> header & 1))
			continue;
		if (bloom_lower(c) != headers[header][http->matched]) {
			http->candidates &= ~(1 << header);
		} else if (c == ':') {
			start_value(reader, header);
			return 1;
		}
	}
	http->matched++;
	if (!http->candidates)
		enter(http, c == '\n' ? HEADER_NAME : SKIP_HEADER);
	return 1;
}

static u32 read_header_value(struct bloom_reader *reader, const u8 *data, u32 len)
{
	struct bloom_http *http = &reader->http;
	u32 n = 0;

	if (*data == '\n') {
		http->body = http->header == CONTENT_LENGTH ? http->number : http->body;
		enter(http, HEADER_NAME);
	} else if (http->header == CONTENT_LENGTH && (u8)(*data - '0') < 10) {
		http->number = min_t(u64, http->number * 10 + *data - '0', MAX_SKIP);
	} else if (http->header == HOST) {
		while (n < len && data[n] > ' ')
			n++;
		if (reader->text_len + n > (u32)http->target_len + MAX_AUTHORITY)
			return malformed(reader);
		bloom_reader_append(reader, data, n);
	}
	return n ?: 1;
}

static u32 read_chunk_size(struct bloom_reader *reader, u8 c)
{
	struct bloom_http *http = &reader->http;
	u32 digit = bloom_hex_digit(c);
	u64 size = http->number;

	if (c == '\n') {
		enter(http, size ? CHUNK_END : TRAILER);
		return skip(reader, size);
	}
	if (digit < 16 && http->state == CHUNK_SIZE)
		http->number = min_t(u64, size * 16 + digit, MAX_SKIP);
	else
		http->state = CHUNK_EXTENSION;
	return 1;
}

static u32 read_trailer(struct bloom_http *http, u8 c)
{
	if (c == '\n')
		enter(http, http->matched ? TRAILER : METHOD);
	else if (c != '\r')
		http->matched = 1;
	return 1;
}

static u32 skip_line(struct bloom_http *http, const u8 *data, u32 len, enum state then)
{
	const u8 *end = memchr(data, '\n', len);

	if (!end)
		return len;
	enter(http, then);
	return end + 1 - data;
}

u32 bloom_http_read(struct bloom_reader *reader, const u8 *data, u32 len)
{
	switch (reader->http.state) {
	case METHOD:
		return read_method(reader, *data);
	case TARGET:
		return read_target(reader, data, len);
	case VERSION:
		return read_version(reader, *data);
	case HEADER_NAME:
		return read_header_name(reader, *data);
	case HEADER_VALUE:
		return read_header_value(reader, data, len);
	case SKIP_HEADER:
		return skip_line(&reader->http, data, len, HEADER_NAME);
	case CHUNK_END:
		return skip_line(&reader->http, data, len, CHUNK_SIZE);
	case TRAILER:
		return read_trailer(&reader->http, *data);
	default:
		return read_chunk_size(reader, *data);
	}
}
