// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Names on the wire, however the bytes are cut and ordered. */
#include "check.h"
#include "hello.h"
#include "shared/wire/flow.h"

#define START 0xffffff00U	/* so that sequence numbers wrap */

/* Lists every name that starts with "bad", and writes down each new one. */
struct witness {
	struct bloom_seeker seeker;
	struct bloom_reader reader;
	const u8 *stream;
	u16 port;
	char seen[400];
};

struct paged {
	struct bloom_segment segment;
	const u8 *data;
};

static bool see(struct bloom_seeker *seeker, u32 protocol, const u8 *text, size_t len,
		const struct bloom_query *query)
{
	char *seen = container_of(seeker, struct witness, seeker)->seen;

	if (!seeker->repeated)
		snprintf(seen + strlen(seen), 400 - strlen(seen), "%.*s%.*s ", (int)query->host_len,
			 query->host, (int)query->path_len,
			 query->path_len ? (char *)query->path : "");
	return query->host_len > 3 && !memcmp(query->host, "bad", 3);
}

static void copy(const struct bloom_segment *segment, u32 at, u8 *to, u32 len)
{
	memcpy(to, container_of(segment, struct paged, segment)->data + at, len);
}

static void connect_to(struct witness *witness, const void *stream, u16 port)
{
	bloom_reader_reset(&witness->reader, START);
	witness->stream = stream;
	witness->port = port;
	witness->seen[0] = '\0';
	witness->seeker = (struct bloom_seeker){ see, BLOOM_MATCH_NAMES };
}

/* Sends a part of the stream, of which only some is at hand. Returns whether it is listed. */
static bool send_part(struct witness *witness, u32 from, u32 to)
{
	struct paged paged = {
		{ true, false, witness->port, START + from, to - from, witness->stream + from,
		  scatter(from + to) % (to - from + 1), copy },
		witness->stream + from,
	};

	witness->seeker.listed = 0;
	bloom_reader_tcp(&witness->reader, &paged.segment, &witness->seeker);
	return witness->seeker.listed;
}

/* Whichever part comes last is listed, again when it is sent again, and the other never. */
static void cut_everywhere(test_context *test, const void *stream, u32 len, u16 port,
			   const char *names)
{
	static struct witness witness;
	u32 cut, from[2], to[2], i;

	for (i = 2; i < 2 * len; i++) {
		cut = i / 2;
		from[i % 2] = 0;
		to[i % 2] = cut;
		from[!(i % 2)] = cut;
		to[!(i % 2)] = len;
		connect_to(&witness, stream, port);
		CHECK(!send_part(&witness, from[0], to[0]));
		CHECK_MSG(send_part(&witness, from[1], to[1]), "cut at %u", cut);
		CHECK(!send_part(&witness, from[0], to[0]));
		CHECK(send_part(&witness, to[1] - 1, to[1]) && witness.reader.exposed);
		CHECK_MSG(!strcmp(witness.seen, names), "cut at %u: %s", cut, witness.seen);
		CHECK(!witness.seeker.unreadable && !witness.seeker.refused);
	}
	bloom_reader_reset(&witness.reader, 0);
	CHECK_EQ(witness.reader.bytes, 0);
}

static void shuffle_pieces(test_context *test, const void *stream, u32 len, u16 port,
			   const char *names)
{
	static struct witness witness;
	u32 round, from, step;
	u64 state = len;

	for (round = 0; round < SCALED(10, 300); round++) {
		connect_to(&witness, stream, port);
		for (step = 0; step < 100; step++) {
			from = random_below(&state, len);
			send_part(&witness, from,
				  min_t(u32, len, from + 1 + random_below(&state, 30)));
		}
		for (from = 0; from < len; from += 7)
			send_part(&witness, from, min_t(u32, len, from + 7));
		CHECK_MSG(!strcmp(witness.seen, names), "%s", witness.seen);
		CHECK(!witness.seeker.unreadable && !bloom_reader_partial(&witness.reader));
	}
	bloom_reader_reset(&witness.reader, 0);
}

TEST(a_hello_cut_anywhere_gives_its_name)
{
	static const u32 record_sizes[] = { 16384, 100, 1 };
	static u8 hello[4096];
	u32 i, len;

	for (i = 0; i < ARRAY_SIZE(record_sizes); i++) {
		len = make_hello(hello, "bad.example", i < 2 ? SCALED(100, 1700) : 9,
				 record_sizes[i]);
		cut_everywhere(test, hello, len, 8443, "bad.example ");
		shuffle_pieces(test, hello, len, 53, "bad.example ");
	}
}

TEST(a_request_or_query_cut_anywhere_gives_its_name)
{
	static const char request[] =
		"GET /a/../%62?c HTTP/1.1\r\nX: y\r\nhOST:  bad.example:80 \r\n\r\n";
	static const char query[] =
		"\0\44id\1\0\0\2\0\0\0\0\0\0\3bad\4test\0\0\1\0\1\3a.b\300\20\0\1\0\1";

	cut_everywhere(test, request, sizeof(request) - 1, 80, "bad.example/b?c ");
	cut_everywhere(test, query, sizeof(query) - 1, 53, "bad.test a?b.test ");
}

TEST(later_requests_are_found_after_bodies_and_tunnels)
{
	static const char requests[] =
		"MKCOL /1 HTTP/1.1\nHost: a\n\n"
		"POST /2 HTTP/1.1\r\nHost: a\r\nContent-Length: 25\r\n\r\nGET / HTTP/1.1\nHost: no\n\n"
		"PUT http://b/3 HTTP/1.1\r\nHost: no\r\nTransfer-Encoding: chunked\r\n\r\n"
		"a;x=1\r\nGET / HTTP\r\n0\r\nHost: no\r\n\r\n\r\n"
		"GET /4 HTTP/1.0\r\n\r\n"
		"GET  /5  HTTP/1.1\r\nHost: c\r\nHost: d\r\nHostile: no\r\n\r\n"
		"CONNECT e:443 HTTP/1.1\r\n\r\n";
	static u8 stream[1024];
	u32 len = sizeof(requests) - 1;

	memcpy(stream, requests, len);
	len += make_hello(stream + len, "f", 0, 1000);
	shuffle_pieces(test, stream, len, 3128, "a/1 a/2 b/3 c/5 d/5 e f ");
}

TEST(a_dropped_request_stays_listed_behind_later_ones)
{
	static const char requests[] =
		"GET / HTTP/1.1\nHost: bad1\n\nGET / HTTP/1.1\nHost: good\n\n";
	static struct witness witness;

	connect_to(&witness, requests, 80);
	CHECK(!send_part(&witness, 0, 20) && send_part(&witness, 20, 27));
	CHECK(!send_part(&witness, 27, 54));
	CHECK(send_part(&witness, 20, 54) && send_part(&witness, 26, 27));
	bloom_reader_reset(&witness.reader, 0);
}

TEST(other_protocols_pass_and_broken_ones_are_counted)
{
	static const struct {
		const char *stream;
		u32 unreadable;
	} cases[] = {
		{ "SSH-2.0-OpenSSH_9.2\r\n" },
		{ "EHLO bad.example\r\n" },
		{ "GET key\r\n" },
		{ "\26\3\3\1\1\2server's hello" },
		{ "\26\3\1\1\1\1\377\377\377", BLOOM_MATCH_TLS },
		{ "GET http://[x/ HTTP/1.1\n\n", BLOOM_MATCH_HTTP },
	};
	static struct witness witness;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		connect_to(&witness, cases[i].stream, 25);
		CHECK(!send_part(&witness, 0, strlen(cases[i].stream)));
		CHECK_MSG(witness.seeker.unreadable == cases[i].unreadable && !witness.seen[0] &&
			  !bloom_reader_partial(&witness.reader), "case %u", i);
	}
	bloom_reader_reset(&witness.reader, 0);
}

TEST(early_bytes_are_refused_beyond_a_bound)
{
	static struct witness witness;
	static u8 stream[1000];
	u32 at;

	connect_to(&witness, stream, 443);
	for (at = 2; !witness.seeker.refused; at += 2) {
		CHECK(at < sizeof(stream));
		send_part(&witness, at, at + 1);
	}
	CHECK(at > 200);

	connect_to(&witness, stream, 443);
	witness.seeker.frugal = true;
	send_part(&witness, 1, 2);
	CHECK(witness.seeker.refused && !witness.reader.bytes);
}

TEST(a_name_beyond_its_bound_is_unreadable)
{
	static struct witness witness;
	static char name[BLOOM_MAX_HOST + 2];
	static u8 stream[600];
	u32 at;

	memset(name, 'a', BLOOM_MAX_HOST + 1);
	connect_to(&witness, stream, 443);
	send_part(&witness, 0, make_hello(stream, name, 0, 1000));
	CHECK(witness.seeker.unreadable == BLOOM_MATCH_TLS && !witness.seen[0]);

	memset(stream, 0, sizeof(stream));
	put_number(stream, 400, 2);
	stream[7] = 1;
	for (at = 14; at < 14 + 5 * 64; at += 64)
		stream[at] = 63;
	connect_to(&witness, stream, 53);
	send_part(&witness, 0, 402);
	CHECK(witness.seeker.unreadable == BLOOM_MATCH_DNS && !witness.seen[0]);
	bloom_reader_reset(&witness.reader, 0);
}

/* The sanitizers judge. */
TEST(damaged_messages_are_safe)
{
	static const char request[] =
		"PUT /x HTTP/1.1\nHost: bad.a\nTransfer-Encoding: c\n\n1\nx\n0\n\n";
	static const char query[] =
		"\0\36id\1\0\0\2\0\0\0\0\0\0\3bad\0\0\1\0\1\1a\300\14\0\1\0\1\0";
	static struct witness witness;
	u32 round, len, named = 0, i;
	static u8 stream[400];
	u64 state = 1;

	for (round = 0; round < SCALED(3000, 300000); round++) {
		len = round % 3 == 1 ? sizeof(request) - 1 : sizeof(query) - 1;
		if (round % 3)
			memcpy(stream, round % 3 == 1 ? request : query, len);
		else
			len = make_hello(stream, "bad.a", 3, 40);
		for (i = 0; i < 3; i++)
			stream[random_below(&state, len)] = next_random(&state) >> 56 >> i * 3;
		connect_to(&witness, stream, round % 3 == 2 ? 53 : 80);
		send_part(&witness, 0, len);
		named += !!witness.seen[0];
	}
	bloom_reader_reset(&witness.reader, 0);
	CHECK(named > round / 10 && !witness.reader.bytes);
}

SUITE("readers",
	CASE(a_hello_cut_anywhere_gives_its_name),
	CASE(a_request_or_query_cut_anywhere_gives_its_name),
	CASE(later_requests_are_found_after_bodies_and_tunnels),
	CASE(a_dropped_request_stays_listed_behind_later_ones),
	CASE(other_protocols_pass_and_broken_ones_are_counted),
	CASE(early_bytes_are_refused_beyond_a_bound),
	CASE(a_name_beyond_its_bound_is_unreadable),
	CASE(damaged_messages_are_safe));
