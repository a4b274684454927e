// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The table of flows under load, and the connections and datagrams that are not TCP. */
#include "check.h"
#include "witness.h"

#define MEMORY		(1 << 20)
#define VICTIM		0xc0000201
#define HELLO_PADDING	1500

static struct witness witness;
static u8 hello[2000], datagram[1500];
static u32 hello_len;

static void begin(test_context *test, size_t memory)
{
	CHECK(witness_start(&witness, memory));
	witness.headers.port = 443;
	hello_len = make_hello(hello, "bad.example", HELLO_PADDING, 16384);
}

/* Sends one half of a listed hello. The name is in the second. */
static u64 send_half(u32 source, u32 connection, bool second)
{
	witness.headers.source = source;
	witness.headers.destination = connection >> 14;
	witness.headers.source_port = 32768 + connection % (1 << 14);
	return send_part(&witness, hello, second ? 1000 : 0, second ? hello_len : 1000);
}

TEST(a_flood_displaces_only_its_own_state)
{
	u32 count = SCALED(12000, 50000), sources, i;

	for (sources = 1; sources <= count; sources *= 100) {
		begin(test, MEMORY);
		witness.headers.ipv6 = sources == 100;
		/* Of so many victims, some must share an account with a source of the flood. */
		for (i = 0; i < 1000; i++)
			CHECK(!send_half(VICTIM + i, 0, false));
		for (i = 0; i < count; i++)
			CHECK(!send_half(i % sources, i, false));
		CHECK(inspect(&witness).bytes <= MEMORY);
		CHECK(inspect(&witness).forgotten || witness.unremembered);
		for (i = 0; i < 1000; i++)
			CHECK_MSG(send_half(VICTIM + i, 0, true), "%u sources, victim %u", sources,
				  i);

		/* A few flooding sources keep their newest flows, and leave room for newcomers. */
		CHECK(sources > 100 || send_half((count - 1) % sources, count - 1, true));
		CHECK(sources > 100 || (!send_half(VICTIM - 1, 0, false) &&
					send_half(VICTIM - 1, 0, true)));
		/* A hello in one segment needs no memory at all. */
		witness.headers.source = VICTIM - 2;
		CHECK(send_part(&witness, hello, 0, hello_len));
	}
	witness_stop(&witness);
}

TEST(connections_fit_the_default_memory_and_end_with_their_fins)
{
	u32 count = SCALED(5000, 200000), i;
	struct headers fin;

	begin(test, (24 << 20) / (200000 / count));
	for (i = 0; i < 2 * count; i++) {
		witness.headers.destination = i % count >> 14;
		witness.headers.source_port = 32768 + i % count % (1 << 14);
		if (i < count) {
			send_at(&witness, -1, NULL, 0, WITH_SYN);
			send_text(&witness, 0, "GET / HTTP/1.1\nHost: good\n\n");
			continue;
		}
		CHECK_EQ(inspect(&witness).bytes, 96 * (2 * count - i));
		fin = reversed(witness.headers);
		fin.flags = i % 2 ? WITH_RST : WITH_FIN;
		send_at(&witness, 27, NULL, 0, WITH_FIN);
		witness_send(&witness, fin, NULL, 0);
		i += i == count + 100 ? count : 0;
	}
	/* A connection that ends within a possible request frees its partial too. */
	witness.headers.source++;
	connect_to(&witness, 7000);
	send_at(&witness, 0, "PING", 4, WITH_FIN);
	CHECK_EQ(inspect(&witness).bytes, 96 * inspect(&witness).flows);
	CHECK(!witness.unremembered && !inspect(&witness).forgotten);
	witness_stop(&witness);
}

TEST(idle_state_expires)
{
	begin(test, MEMORY);
	send_at(&witness, -1, NULL, 0, WITH_SYN);
	send_half(1, 0, false);
	CHECK(!send_half(2, 0, false) && send_half(2, 0, true));
	bloom_flows_sweep(witness.dissector.flows, 60, 0);
	CHECK(inspect(&witness).flows == 3 && inspect(&witness).bytes > 3 * 96);
	bloom_flows_sweep(witness.dissector.flows, 61, 0);
	CHECK(inspect(&witness).flows == 2 && inspect(&witness).bytes == 2 * 96);

	/* The blocked client's last retransmission keeps it blocked for as long again. */
	witness.now = 180;
	CHECK(send_half(2, 0, true));
	bloom_flows_sweep(witness.dissector.flows, 360, 0);
	CHECK_EQ(inspect(&witness).flows, 2);
	bloom_flows_sweep(witness.dissector.flows, 361, 0);
	CHECK_EQ(inspect(&witness).flows, 1);
	bloom_flows_sweep(witness.dissector.flows, 8000, 0);
	CHECK_EQ(inspect(&witness).bytes, 0);
	witness_stop(&witness);
}

TEST(the_fragment_that_completes_a_listed_datagram_matches)
{
	static u8 whole[16100], fragment[1100];
	u32 round, len, size, count, order[100], i, j;
	struct headers *headers = &witness.headers;
	u64 state = 1;

	begin(test, MEMORY);
	for (round = 0; round < SCALED(40, 2000); round++) {
		*headers = (struct headers){ 1, 2, 40000 + round, round % 2 ? 53 : 443,
					     round / 2 % 2, round % 2, WITH_ACK, round };
		memset(witness.packet, 0, 16000);
		if (headers->udp)
			make_query(witness.packet, round % 3 ? "bad.example" : "good.example");
		else
			make_hello(witness.packet, round % 3 ? "bad.example" : "good", 1500, 16384);
		size = 8 * (25 + random_below(&state, 100));
		len = make_packet(whole, headers, witness.packet, round % 10 ? 2000 : 16000);
		len = min_t(u32, len - (headers->ipv6 ? 40 : 20), 16000);
		count = DIV_ROUND_UP(min_t(u32, len, BLOOM_WINDOW), size);
		for (i = 0; i < count; i++) {
			j = random_below(&state, i + 1);
			order[i] = i == j ? i : order[j];
			order[j] = i;
		}
		/* The last fragment comes twice. */
		for (i = 0; i <= count; i++) {
			j = order[min_t(u32, i, count - 1)] * size;
			j = make_fragment(fragment, headers, whole, len + (headers->ipv6 ? 40 : 20),
					  j, min_t(u32, j + size, len));
			CHECK_MSG(!!witness_packet(&witness, fragment, j) ==
				  (i >= count - 1 && round % 3), "round %u, fragment %u", round, i);
		}
		witness.now += 2;
	}
	witness_stop(&witness);
}

/* Sends bytes @from to @to of a hello as two CRYPTO frames, the later one first. */
static u64 send_initial(const struct bloom_quic_ids *ids, u32 number, u32 number_len, u32 from,
			u32 to)
{
	static u8 frames[1200];
	u8 *end = put_crypto_frame(frames, hello + 5, (from + to) / 2, to);

	end = put_crypto_frame(put_number(end, 0x0100, 2), hello + 5, from, (from + to) / 2);
	witness.headers.udp = true;
	return witness_send(&witness, witness.headers, datagram,
			    make_initial(datagram, 1200, ids, number, number_len, frames,
					 end - frames));
}

TEST(quic_uses_the_full_number_and_stays_blocked)
{
	struct bloom_findings *found = &witness.dissector.found;
	struct bloom_quic_ids ids;
	u32 round, first;

	begin(test, MEMORY);
	for (round = 0; round < 8; round++) {
		ids = make_ids(round % 2 ? BLOOM_QUIC_V2 : BLOOM_QUIC_V1, round, round / 2 % 2 * 3);
		first = 0x1234ff + round / 4;
		hello_len = make_hello(hello, "bad.example", HELLO_PADDING, 16384) - 5;
		CHECK(!send_initial(&ids, first, 4, 0, 1000));
		/* After the server's answer, a client uses the server's id and a shorter number. */
		ids.server.bytes[7] = 1;
		CHECK(send_initial(&ids, round < 4 ? first + 1 : first - 1, 1, 1000, hello_len));
		CHECK(found->can_close && found->server_waits);
		CHECK(!memcmp(&witness.dissector.quic.original, &ids.original,
			      sizeof(ids.original)));
		CHECK(send_initial(&ids, first + 300, 1, 1500, 1510));
		ids.server = ids.original;
		CHECK(send_initial(&ids, first + 2, 1, 0, 10) && found->can_close);

		/* Another connection on the same ports is judged by its own name. */
		ids = make_ids(ids.version, 100 + round, ids.client.len);
		hello_len = make_hello(hello, "good", 0, 16384) - 5;
		CHECK(!send_initial(&ids, 0, 1, 0, hello_len) && !witness.unreadable);
	}
	witness_stop(&witness);
}

TEST(a_listed_quic_connection_that_is_let_through_is_followed)
{
	static const u8 handshake[40] = { 0xe0, 0, 0, 0, 1, 1, 9, 1, 7, 30 };
	static const u8 answer[40] = { 0xe0, 0, 0, 0, 1, 1, 7, 1, 9, 30 };
	struct bloom_findings *found = &witness.dissector.found;
	struct bloom_quic_ids ids = make_ids(BLOOM_QUIC_V1, 7, 1);

	begin(test, MEMORY);
	CHECK(send_initial(&ids, 0, 1, 0, make_hello(hello, "bad.example", 0, 16384) - 5));
	CHECK(found->can_close && !found->server_waits);
	CHECK(!witness_send(&witness, witness.headers, "@short", 6) && !found->related);
	CHECK(!witness_send(&witness, reversed(witness.headers), answer, 40) && found->related);
	CHECK(!witness_send(&witness, witness.headers, handshake, 40) && found->related);
	CHECK(!witness_send(&witness, witness.headers, "@short", 6) && found->related);
	CHECK(!witness_send(&witness, reversed(witness.headers), "@short", 6) && found->related);

	ids = make_ids(BLOOM_QUIC_V1, 8, 1);
	CHECK(!send_initial(&ids, 0, 1, 0, make_hello(hello, "good", 0, 16384) - 5));
	CHECK(!witness_send(&witness, witness.headers, "@short", 6) && !found->related);
	witness_stop(&witness);
}

SUITE("flows",
	CASE(a_flood_displaces_only_its_own_state),
	CASE(connections_fit_the_default_memory_and_end_with_their_fins),
	CASE(idle_state_expires),
	CASE(the_fragment_that_completes_a_listed_datagram_matches),
	CASE(quic_uses_the_full_number_and_stays_blocked),
	CASE(a_listed_quic_connection_that_is_let_through_is_followed));
