// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The names in one TCP connection, however its bytes are cut and ordered. */
#include "check.h"
#include "witness.h"

#define GOOD	"GET / HTTP/1.1\nHost: good\n\n"
#define LISTED	"GET / HTTP/1.1\nHost: bad1\n\n"
#define REQUEST	(sizeof(GOOD) - 1)

static struct witness witness;

#define CHECK_SEEN(names) CHECK_MSG(!strcmp(witness.seen, names), "saw %s", witness.seen)

static void begin(test_context *test, u16 port)
{
	CHECK(witness_start(&witness, 1 << 20));
	connect_to(&witness, port);
}

/*
 * Cuts @stream in two at every place, and sends the parts in both orders. The match must come as
 * soon as all bytes up to @name_end have been sent, and not before.
 */
static void cut_everywhere(test_context *test, const void *stream, u32 len, u32 name_end, u16 port,
			   const char *names)
{
	u32 cut, from[2], to[2], i, first;

	begin(test, port);
	for (i = 2; i < 2 * len; i++) {
		cut = i / 2;
		from[i % 2] = 0;
		to[i % 2] = cut;
		from[!(i % 2)] = cut;
		to[!(i % 2)] = len;
		first = from[0] || to[0] < name_end;
		witness.headers.ipv6 = i % 3 == 0;
		connect_to(&witness, port);
		CHECK_EQ(!send_part(&witness, stream, from[0], to[0]), first);
		CHECK_MSG(send_part(&witness, stream, from[1], to[1]), "cut at %u", cut);
		/* A retransmission of the part that matched matches again, however it is cut. */
		CHECK(send_part(&witness, stream, from[first], from[first] + 1));
		CHECK(send_part(&witness, stream, to[first] - 1, len));
		CHECK(send_part(&witness, stream, 0, len));
		CHECK_SEEN(names);
		/* Beyond a gap, a later record that starts with a 1 looks like a broken hello. */
		CHECK(!witness.unreadable ||
		      (from[0] && bloom_tls_starts(stream + cut, len - cut, 0)));
		CHECK(!witness.unremembered);
	}
	witness_stop(&witness);
}

/* A name beyond a gap is seen before those in the gap, so only the set of them is compared. */
static void shuffle_pieces(test_context *test, const void *stream, u32 len, u16 port,
			   const char * const *names, const char *never)
{
	u32 round, from, step;
	u64 state = len;

	begin(test, port);
	for (round = 0; round < SCALED(10, 300); round++) {
		connect_to(&witness, port);
		for (step = 0; step < 100; step++) {
			from = random_below(&state, len);
			send_part(&witness, stream, from,
				  min_t(u32, len, from + 1 + random_below(&state, 20)));
		}
		for (from = 0; from < len; from += 7)
			send_part(&witness, stream, from, min_t(u32, len, from + 7));
		for (step = 0; names[step]; step++)
			CHECK_MSG(strstr(witness.seen, names[step]), "round %u saw %s", round,
				  witness.seen);
		CHECK_MSG(!strstr(witness.seen, never), "round %u saw %s", round, witness.seen);
		CHECK_EQ(inspect(&witness).bytes, 96 * inspect(&witness).flows);
	}
	witness_stop(&witness);
}

TEST(a_hello_cut_anywhere_gives_its_name)
{
	static const char * const names[] = { "bad.example ", NULL };
	static const u32 record_sizes[] = { 16384, 101, 1 };
	static u8 hello[4096];
	u32 i, len;

	for (i = 0; i < ARRAY_SIZE(record_sizes); i++) {
		len = make_hello(hello, "bad.example", i < 2 ? SCALED(100, 1700) : 9,
				 record_sizes[i]);
		/* Five bytes follow the name, each perhaps in a record of its own. */
		cut_everywhere(test, hello, len, len - (i < 2 ? 5 : 30), 8443, *names);
		shuffle_pieces(test, hello, len, 443, names, " b");
	}
}

TEST(a_request_or_query_cut_anywhere_gives_its_name)
{
	static const char request[] =
		"GET /a/../%62?c HTTP/1.1\r\nX: y\r\nhOST:  bad.example:80 \r\n\r\n";
	static const char query[] =
		"\0\44id\1\0\0\2\0\0\0\0\0\0\3bad\4test\0\0\1\0\1\3a.b\300\20\0\1\0\1";

	cut_everywhere(test, request, strlen(request), strlen(request) - 4, 80, "bad.example/b?c ");
	cut_everywhere(test, query, sizeof(query) - 1, sizeof(query) - 1, 53, "bad.test a?b.test ");
}

TEST(later_requests_are_found_after_bodies_and_tunnels)
{
	static const char requests[] =
		"MKCOL /1 HTTP/1.1\nHost: a\n\n"
		"POST /2 HTTP/1.1\r\nHost: a\r\nContent-Length: 25\r\n\r\nGET / HTTP/1.1\nHost: no\n\n"
		"\r\nPUT http://b/3 HTTP/1.1\r\nHost: no\r\nTransfer-Encoding: chunked\r\n\r\n"
		"a;x=1\r\nGET / HTTP\r\n0\r\nHost: no\r\n\r\n"
		"GET /4 HTTP/1.0\r\n\r\n"
		"GET  /5  HTTP/1.1\r\nHostile: no\r\nHost: c\r\nHost: no\r\n\r\n"
		"CONNECT e:443 HTTP/1.1\r\n\r\n";
	static const char * const names[] = { "a/1 ", "a/2 ", "b/3 ", "c/5 ", "e ", "f ", NULL };
	static u8 stream[1024];
	u32 len = sizeof(requests) - 1;

	memcpy(stream, requests, len);
	len += make_hello(stream + len, "f", 0, 1000);
	begin(test, 3128);
	send_part(&witness, stream, 0, len);
	CHECK_SEEN("a/1 a/2 b/3 c/5 e f ");
	/* A piece of the body may be suspected for a while, but the other hosts never count. */
	shuffle_pieces(test, stream, len, 3128, names, "no/5");
}

TEST(only_a_listed_message_and_what_follows_it_match)
{
	struct headers answer;

	begin(test, 80);
	CHECK(!send_text(&witness, 0, GOOD) && send_text(&witness, REQUEST, LISTED) == BAD);
	CHECK(!send_text(&witness, 0, GOOD) && send_text(&witness, 2 * REQUEST, GOOD) == BAD);
	CHECK(send_text(&witness, 3 * REQUEST, "GET / HTTP/1.1\nHost: odd1\n\n") == (BAD | ODD));
	CHECK(send_at(&witness, 4 * REQUEST, NULL, 0, WITH_ACK) == (BAD | ODD));

	answer = reversed(witness.headers);
	CHECK(!witness_send(&witness, answer, "x", 1));
	CHECK(witness.dissector.found.related == (BAD | ODD));
	CHECK(!send_at(&witness, 4 * REQUEST, NULL, 0, WITH_RST));
	CHECK(send_text(&witness, REQUEST, "GET"));

	bloom_flows_sweep(witness.dissector.flows, 0, ODD);
	CHECK(send_text(&witness, REQUEST, "GET") == BAD);
	connect_to(&witness, 80);
	CHECK(!send_text(&witness, 0, GOOD GOOD));

	/* A counting rule matches once, and ports that are reused without a SYN start afresh. */
	witness.dissector.once = BAD;
	CHECK(send_text(&witness, 2 * REQUEST, LISTED) && !send_text(&witness, 3 * REQUEST, GOOD));
	witness.dissector.once = 0;
	CHECK(send_text(&witness, 4 * REQUEST, LISTED) && !send_text(&witness, 1 << 28, GOOD));
	witness_stop(&witness);
}

TEST(reading_resumes_beyond_a_gap)
{
	static const u32 gaps[] = { 1, 5000, 1 << 20, 1 << 30 };
	u32 i;

	begin(test, 80);
	for (i = 0; i < 2 * ARRAY_SIZE(gaps); i++) {
		connect_to(&witness, 80);
		CHECK(!send_text(&witness, 0, i % 2 ? GOOD : "GET /unfinished"));
		CHECK(!send_text(&witness, 100 + gaps[i / 2], "GET / HTTP/1.1\nHo"));
		CHECK(send_text(&witness, 117 + gaps[i / 2], "st: bad1\n\n"));
		/*
		 * The retransmission shows that the gap will not be filled, so the name is
		 * confirmed.
		 */
		CHECK(send_text(&witness, 117 + gaps[i / 2], "st: bad1\n\n"));
		CHECK(witness.dissector.found.listed == BAD);
	}

	/* A request in the gap is read when it comes, and passes if it is innocent. */
	connect_to(&witness, 80);
	CHECK(send_text(&witness, REQUEST, LISTED) && !send_text(&witness, 0, GOOD));
	CHECK(send_text(&witness, REQUEST, LISTED) && witness.dissector.found.listed);
	connect_to(&witness, 80);
	CHECK(!send_text(&witness, 1 << 20, GOOD) && send_text(&witness, 0, LISTED));

	/* With more gaps than readers, the oldest gap is given up and counted as unreadable. */
	connect_to(&witness, 80);
	for (i = 1; i < 40; i += 2)
		CHECK(!send_text(&witness, i * REQUEST, GOOD));
	CHECK(send_text(&witness, 41 * REQUEST, LISTED) && witness.unreadable == BLOOM_MATCH_HTTP);
	witness_stop(&witness);
}

TEST(a_request_in_a_body_is_not_one)
{
	static const char post[] = "POST / HTTP/1.1\nHost: good\nContent-Length: 27\n\n";
	static const char huge[] = "PUT / HTTP/1.1\nHost: good\nContent-Length: 5000000000\n\n";
	u32 len = strlen(post);
	u64 at;

	begin(test, 80);
	CHECK(!send_text(&witness, 0, post) && !send_text(&witness, len, LISTED));
	CHECK(!send_text(&witness, len, LISTED) && send_text(&witness, len + REQUEST, LISTED));

	/* A body that overtakes its headers is only suspected, until they come. */
	connect_to(&witness, 80);
	CHECK(send_text(&witness, len, LISTED) && !witness.dissector.found.listed);
	CHECK(!send_text(&witness, 0, post) && !send_text(&witness, len, LISTED));

	/* A suspicion does not fall on a new connection that reuses the ports with no SYN seen. */
	connect_to(&witness, 80);
	CHECK(send_text(&witness, len, LISTED) && !send_text(&witness, 1U << 30, GOOD));

	connect_to(&witness, 80);
	CHECK(!send_text(&witness, 0, huge));
	for (at = 0; at < 5000000000ULL; at += BLOOM_MAX_SKIP / 2)
		CHECK(!send_text(&witness, strlen(huge) + at, LISTED));
	CHECK(send_text(&witness, (u32)(strlen(huge) + 5000000000ULL), LISTED));
	witness_stop(&witness);
}

TEST(only_a_client_is_read)
{
	static const struct {
		u16 source_port, port;
		enum bloom_role tracked;
		bool read;
	} old[] = {
		{ 40000, 7000, BLOOM_ROLE_UNKNOWN, true }, { 7000, 40000 },
		{ 2000, 8080, BLOOM_ROLE_UNKNOWN, true }, { 8080, 2000 }, { 40000, 50000 },
		{ 80, 40000, BLOOM_ROLE_CLIENT, true }, { 40000, 80, BLOOM_ROLE_SERVER },
	};
	struct headers answer;
	u32 i;

	/* The handshake outranks the ports, even on a hook that sees only the server's half. */
	for (i = 0; i < 2; i++) {
		CHECK(witness_start(&witness, 1 << 20));
		witness.headers.source_port = 80;
		witness.headers.port = 40000;
		if (i)
			connect_to(&witness, 40000);
		answer = reversed(witness.headers);
		answer.flags |= WITH_SYN;
		answer.ack = START;
		witness_send(&witness, answer, NULL, 0);
		answer.flags = WITH_ACK;
		CHECK(!witness_send(&witness, answer, LISTED, REQUEST));
		witness.now = 7000;
		CHECK(!witness_send(&witness, answer, LISTED, REQUEST) && !witness.seen[0]);
		CHECK(send_text(&witness, 0, LISTED));
	}
	for (i = 0; i < ARRAY_SIZE(old); i++) {
		CHECK(witness_start(&witness, 1 << 20));
		witness.headers.source_port = old[i].source_port;
		witness.headers.port = old[i].port;
		witness.tracked = old[i].tracked;
		CHECK(!send_text(&witness, 0, "the end of something"));
		CHECK_MSG(!!send_text(&witness, 20, LISTED) == old[i].read, "case %u", i);
	}
	witness_stop(&witness);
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
		{ "GET http://bad.example/ HTTP/1.1\" 200\n" },
		{ "\26\3\3\1\1\2server's hello" },
		{ "\26\3\1\1\1\1\377\377\377", BLOOM_MATCH_TLS },
		{ "GET http://[x/ HTTP/1.1\n\n", BLOOM_MATCH_HTTP },
	};
	static u8 hello[200];
	u32 len = make_hello(hello, "bad.example", 0, 1000), i;

	begin(test, 25);
	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		connect_to(&witness, 25);
		CHECK(!send_text(&witness, 0, cases[i].stream));
		CHECK_MSG(witness.unreadable == cases[i].unreadable && !witness.seen[0] &&
			  inspect(&witness).bytes == 96, "case %u", i);
	}

	/* A hello may follow padding or a preamble, but an upload is not searched to its end. */
	connect_to(&witness, 25);
	CHECK(!send_at(&witness, 0, "\0", 2, WITH_ACK) && send_part(&witness, hello, 0, len));
	connect_to(&witness, 25);
	CHECK(!send_text(&witness, 0, "STARTTLS\r\n") &&
	      send_at(&witness, 10, hello, len, WITH_ACK));
	connect_to(&witness, 25);
	CHECK(!send_text(&witness, 0, "a file\n") && !send_text(&witness, 3000, LISTED));
	witness_stop(&witness);
}

TEST(a_name_beyond_its_bound_is_unreadable)
{
	static char name[BLOOM_MAX_HOST + 2];
	static u8 stream[BLOOM_MAX_TARGET + 100];
	u32 at;

	memset(name, 'a', BLOOM_MAX_HOST + 1);
	begin(test, 443);
	send_part(&witness, stream, 0, make_hello(stream, name, 0, 1000));
	CHECK(witness.unreadable == BLOOM_MATCH_TLS && !witness.seen[0]);

	memset(stream, 0, sizeof(stream));
	put_number(stream, 400, 2);
	stream[7] = 1;
	for (at = 14; at < 14 + 5 * 64; at += 64)
		stream[at] = 63;
	connect_to(&witness, 53);
	send_part(&witness, stream, 0, 402);
	CHECK(witness.unreadable == BLOOM_MATCH_DNS && !witness.seen[0]);

	/* A long target is cut, and its host is read even if its first segment comes last. */
	memset(stream, 'a', sizeof(stream));
	memcpy(stream, "GET /", 5);
	memcpy(stream + sizeof(stream) - (REQUEST - 5), &LISTED[5], REQUEST - 5);
	connect_to(&witness, 80);
	CHECK(!send_part(&witness, stream, 1000, sizeof(stream)));
	CHECK(send_part(&witness, stream, 0, 1000) && witness.unreadable == BLOOM_MATCH_HTTP);
	witness_stop(&witness);
}

/* Damaged messages have no expected result: the test fails if a sanitizer objects. */
TEST(damaged_messages_are_safe)
{
	static const char request[] =
		"PUT /x HTTP/1.1\nHost: bad.a\nTransfer-Encoding: c\n\n1\nx\n0\n\n";
	static const char query[] =
		"\0\36id\1\0\0\2\0\0\0\0\0\0\3bad\0\0\1\0\1\1a\300\14\0\1\0\1\0";
	u32 round, len, named = 0, i;
	static u8 stream[400];
	u64 state = 1;

	begin(test, 80);
	for (round = 0; round < SCALED(1000, 100000); round++) {
		len = round % 3 == 1 ? sizeof(request) - 1 : sizeof(query) - 1;
		if (round % 3)
			memcpy(stream, round % 3 == 1 ? request : query, len);
		else
			len = make_hello(stream, "bad.a", 3, 40);
		for (i = 0; i < 3; i++)
			stream[random_below(&state, len)] = next_random(&state) >> 56 >> i * 3;
		connect_to(&witness, round % 3 == 2 ? 53 : 80);
		send_part(&witness, stream, 0, len);
		named += !!witness.seen[0];
	}
	witness_stop(&witness);
	CHECK(named > round / 10);
}

SUITE("readers",
	CASE(a_hello_cut_anywhere_gives_its_name),
	CASE(a_request_or_query_cut_anywhere_gives_its_name),
	CASE(later_requests_are_found_after_bodies_and_tunnels),
	CASE(only_a_listed_message_and_what_follows_it_match),
	CASE(reading_resumes_beyond_a_gap),
	CASE(a_request_in_a_body_is_not_one),
	CASE(only_a_client_is_read),
	CASE(other_protocols_pass_and_broken_ones_are_counted),
	CASE(a_name_beyond_its_bound_is_unreadable),
	CASE(damaged_messages_are_safe));
