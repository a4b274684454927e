// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Parses HTTP/1 requests (RFC 9112). The reader's text collects the target and then the host, and
 * the two are reported as one URL. Bodies are skipped by their length, to find the next request.
 * Mistakes that servers commonly accept, such as bare line feeds and doubled blanks, are accepted.
 */
#include "reader.h"

#define MAX_METHOD	24
#define MAX_AUTHORITY	(3 * BLOOM_MAX_HOST + 8)
#define MAX_LENGTH	(1ULL << 56)	/* of a body; one more digit cannot overflow */
#define WEIGHT_A_STEP	4
#define SCHEME		"http://"
#define VERSION_PREFIX	"HTTP/1."

enum state {
	METHOD,
	TARGET,
	VERSION,
	VERSION_END,
	HEADER_NAME,
	HOST_VALUE,
	LENGTH_VALUE,
	SKIP_HEADER,
	BODY,
	CHUNK_SIZE,
	CHUNK_EXTENSION,
	CHUNK_END,
	TRAILER,
};

/* What follows the headers. */
enum framing { SIZED_BODY, CHUNKED_BODY, TUNNEL };

enum header { HOST, CONTENT_LENGTH, TRANSFER_ENCODING, HEADERS };

static const char headers[HEADERS][20] = { "host:", "content-length:", "transfer-encoding:" };

/* Escapes and slashes take longer to canonicalise, so each adds this much extra weight. */
static const u8 target_weights[256] = { ['%'] = 7, ['/'] = 7, ['\\'] = 7 };

bool bloom_http_starts(const u8 *data, u32 len, u16 port)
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

static bool is_blank(u8 c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

/* Returns how many bytes come before the first blank or control character. */
static u32 word_len(const u8 *data, u32 len)
{
	u32 n = 0;

	while (n < len && data[n] > ' ')
		n++;
	return n;
}

/*
 * Gives up on the message. It counts as unreadable HTTP only after a whole request line, since
 * until then it may be another protocol.
 */
static u32 malformed(struct bloom_reader *reader)
{
	bloom_reader_give_up(reader, reader->http.state > VERSION_END);
	return 1;
}

static void enter(struct bloom_http *http, enum state state)
{
	http->state = state;
	http->matched = 0;
	http->number = 0;
	http->header = 0;
}

static u32 read_method(struct bloom_reader *reader, const u8 *data, u32 len)
{
	struct bloom_http *http = &reader->http;
	u32 n;

	/* Some clients end a body with an empty line. */
	if (!http->matched && (*data == '\r' || *data == '\n')) {
		bloom_reader_end_message(reader);
		return 1;
	}
	for (n = 0; n < len && (data[n] != ' ' || !http->matched); n++) {
		if (((u8)(data[n] - 'A') >= 26 && data[n] != '-' && data[n] != '_') ||
		    http->matched++ == MAX_METHOD)
			return malformed(reader);
		http->number = http->number << 8 | data[n];
	}
	if (n == len)
		return n;
	if (http->number == get_unaligned_be64("\0CONNECT"))
		http->framing = TUNNEL;
	enter(http, TARGET);
	return n + 1;
}

/*
 * Collects the request target. Its weight estimates the cost of canonicalising it: one for each
 * byte, plus target_weights[]. The rest of a target that reaches BLOOM_MAX_TARGET is skipped.
 */
static u32 read_target(struct bloom_reader *reader, const u8 *data, u32 len)
{
	u32 weight = reader->http.weight, n;

	for (n = 0; n < len && data[n] > ' ' && weight < BLOOM_MAX_TARGET; n++)
		weight += target_weights[data[n]] + 1;
	reader->http.weight = weight;
	if (n) {
		bloom_reader_append(reader, data, n);
		return n;
	}
	if (*data > ' ') {
		reader->dissector->found.unreadable |= BLOOM_MATCH_HTTP;
		return word_len(data, len);
	}
	if (*data != ' ')
		return malformed(reader);
	reader->http.target_len = reader->text_len;
	if (reader->text_len)
		enter(&reader->http, VERSION);
	return 1;
}

static u32 read_version(struct bloom_reader *reader, const u8 *data, u32 len)
{
	struct bloom_http *http = &reader->http;
	u32 n;

	for (n = 0; n < len && http->matched < strlen(VERSION_PREFIX); n++) {
		if (data[n] == VERSION_PREFIX[http->matched])
			http->matched++;
		else if (http->matched || data[n] != ' ')
			return malformed(reader);
	}
	if (n == len)
		return n;
	if (!bloom_is_digit(data[n]))
		return malformed(reader);
	enter(http, VERSION_END);
	return n + 1;
}

/* Canonicalises @url, using the @len bytes at @scratch, and looks it up. */
static void report_url(struct bloom_reader *reader, const u8 *url, u32 len, u8 *scratch)
{
	struct bloom_url parsed __uninitialized;

	reader->dissector->budget -= reader->http.weight / WEIGHT_A_STEP;
	if (reader->dissector->budget >= 0 &&
	    bloom_parse_query(&parsed, (const char *)url, len, scratch))
		bloom_reader_report(reader, url, len, &parsed.query);
	else
		reader->dissector->found.unreadable |= BLOOM_MATCH_HTTP;
	reader->text_len = 0;
}

/*
 * Reads the end of the request line. A request to a proxy has the host in its target, so it is
 * reported now, and its Host header is ignored.
 */
static u32 read_version_end(struct bloom_reader *reader, u8 c)
{
	u8 *scratch;

	if (is_blank(c))
		return 1;
	if (c != '\n')
		return malformed(reader);
	reader->protocol = BLOOM_MATCH_HTTP;
	enter(&reader->http, HEADER_NAME);
	if (*reader->text == '/' || *reader->text == '*')
		return 1;
	scratch = bloom_reader_reserve(reader, reader->text_len);
	if (scratch)
		report_url(reader, reader->text, reader->text_len, scratch);
	return 1;
}

/*
 * Reports the URL of the Host header and the target. Only the first Host header counts, since
 * servers must refuse a request with two.
 */
static void report_host_and_target(struct bloom_reader *reader)
{
	u32 host_len = reader->text_len - reader->http.target_len;
	u32 path_len = *reader->text == '/' ? reader->http.target_len : 0;
	u32 len = strlen(SCHEME) + host_len + path_len;
	u8 *url = bloom_reader_reserve(reader, 2 * len);

	if (!url)
		return;
	memcpy(url, SCHEME, strlen(SCHEME));
	memcpy(url + strlen(SCHEME), reader->text + reader->http.target_len, host_len);
	memcpy(url + len - path_len, reader->text, path_len);
	report_url(reader, url, len, url + len);
}

static u32 read_host(struct bloom_reader *reader, const u8 *data, u32 len)
{
	u32 n = word_len(data, len), host_len = reader->text_len - reader->http.target_len;

	if (host_len + n > MAX_AUTHORITY)
		return malformed(reader);
	if (n) {
		bloom_reader_append(reader, data, n);
		return n;
	}
	if (host_len)
		report_host_and_target(reader);
	if (host_len || *data == '\n')
		enter(&reader->http, *data == '\n' ? HEADER_NAME : SKIP_HEADER);
	return 1;
}

static u32 read_length(struct bloom_http *http, u8 c)
{
	if (c == '\n') {
		http->body = http->number;
		enter(http, HEADER_NAME);
	} else if (bloom_is_digit(c)) {
		http->number = min_t(u64, http->number * 10 + c - '0', MAX_LENGTH);
	}
	return 1;
}

/* Skips the body or chunk, at most BLOOM_MAX_SKIP bytes at a time. Returns how many. */
static u32 skip_body(struct bloom_reader *reader)
{
	struct bloom_http *http = &reader->http;
	u32 step = min_t(u64, http->body, BLOOM_MAX_SKIP);

	http->body -= step;
	if (http->body)
		enter(http, BODY);
	else if (http->framing == CHUNKED_BODY)
		enter(http, CHUNK_END);
	else
		bloom_reader_end_message(reader);
	return step;
}

static u32 end_headers(struct bloom_reader *reader)
{
	struct bloom_http *http = &reader->http;

	reader->text_len = 0;
	if (http->framing == SIZED_BODY)
		return 1 + skip_body(reader);
	enter(http, CHUNK_SIZE);
	/* After CONNECT the stream may carry any protocol, so it is recognised anew. */
	if (http->framing == TUNNEL) {
		reader->protocol = 0;
		bloom_reader_end_message(reader);
	}
	return 1;
}

static void start_value(struct bloom_reader *reader, enum header header)
{
	struct bloom_http *http = &reader->http;

	if (header == TRANSFER_ENCODING && http->framing != TUNNEL)
		http->framing = CHUNKED_BODY;
	if (header == HOST && reader->text_len)
		enter(http, HOST_VALUE);
	else
		enter(http, header == CONTENT_LENGTH ? LENGTH_VALUE : SKIP_HEADER);
}

/* The headers that matter start with different letters, so the first letter picks the candidate. */
static u32 read_header_name(struct bloom_reader *reader, const u8 *data, u32 len)
{
	struct bloom_http *http = &reader->http;
	u32 n = 0;

	if (!http->matched && *data == '\n')
		return end_headers(reader);
	if (!http->matched && is_blank(*data))
		return 1;
	for (; !http->matched && http->header < HEADERS - 1; http->header++)
		if (bloom_lower(*data) == *headers[http->header])
			break;

	for (; n < len && bloom_lower(data[n]) == headers[http->header][http->matched]; n++) {
		if (data[n] == ':') {
			start_value(reader, http->header);
			return n + 1;
		}
		http->matched++;
	}
	reader->dissector->budget -= n / WEIGHT_A_STEP;
	if (n < len)
		enter(http, SKIP_HEADER);
	return n;
}

static u32 read_chunk_size(struct bloom_reader *reader, u8 c)
{
	struct bloom_http *http = &reader->http;
	u32 digit = bloom_hex_digit(c);

	if (c == '\n') {
		http->body = http->number;
		enter(http, TRAILER);
		return http->body ? 1 + skip_body(reader) : 1;
	}
	if (digit < 16 && http->state == CHUNK_SIZE)
		http->number = min_t(u64, http->number * 16 + digit, MAX_LENGTH);
	else
		http->state = CHUNK_EXTENSION;
	return 1;
}

static u32 read_trailer(struct bloom_reader *reader, u8 c)
{
	if (c == '\n' && !reader->http.matched)
		bloom_reader_end_message(reader);
	else if (c != '\r')
		reader->http.matched = c != '\n';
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

static __always_inline u32 take_step(struct bloom_reader *reader, const u8 *data, u32 len)
{
	switch (reader->http.state) {
	case METHOD:
		return read_method(reader, data, len);
	case TARGET:
		return read_target(reader, data, len);
	case VERSION:
		return read_version(reader, data, len);
	case VERSION_END:
		return read_version_end(reader, *data);
	case HEADER_NAME:
		return read_header_name(reader, data, len);
	case HOST_VALUE:
		return read_host(reader, data, len);
	case LENGTH_VALUE:
		return read_length(&reader->http, *data);
	case SKIP_HEADER:
		return skip_line(&reader->http, data, len, HEADER_NAME);
	case BODY:
		return skip_body(reader);
	case CHUNK_END:
		return skip_line(&reader->http, data, len, CHUNK_SIZE);
	case TRAILER:
		return read_trailer(reader, *data);
	default:
		return read_chunk_size(reader, *data);
	}
}

u32 bloom_http_read(struct bloom_reader *reader, const u8 *data, u32 len)
{
	u32 taken = 0;

	for (; taken < len && reader->parser; reader->dissector->budget--)
		taken += take_step(reader, data + taken, len - taken);
	return taken;
}
