// SPDX-License-Identifier: MIT
/* DNS, HTTP, TLS and QUIC. The first byte of the input chooses how the rest is cut and sent. */
#include <nettle/gcm.h>

#include "fuzz.h"
#include "model/witness.h"
#include "shared/wire/dns.h"

constexpr size_t MEMORY = 1 << 16;

static struct witness witness;
static u64 seen[64];
static size_t seen_count;

/* Stands for a list that has every name of odd length, and records each name that is looked up. */
static u64 look_up(struct bloom_dissector *dissector, const struct bloom_name *name, u64 lists)
{
	const struct bloom_query *query = name->query;
	u64 hash =
		XXH64(query->host, query->host_len, XXH64(name->text, name->len, name->protocol));

	assert(query->host_len <= BLOOM_MAX_HOST);
	if (query->path_len)
		hash = XXH64(query->path, query->path_len, hash);
	if (seen_count < ARRAY_SIZE(seen))
		seen[seen_count++] = hash;
	return name->len % 2;
}

static void begin(size_t memory)
{
	assert(witness_start(&witness, memory));
	witness.dissector.look_up = look_up;
	seen_count = 0;
}

/* Whatever was sent, the table's accounts return to zero once its flows have expired. */
static void end(void)
{
	bloom_flows_sweep(witness.dissector.flows, witness.now + 10000, 0);
	assert(!inspect(&witness).bytes && !inspect(&witness).flows);
	witness_stop(&witness);
}

/* The packet has nothing after it, so that the sanitizer sees any read beyond its end. */
static u64 deliver(struct headers headers, const u8 *data, u32 len)
{
	u32 size = make_packet(witness.packet, &headers, data, len);
	u8 *copy = exact_copy(witness.packet, size);
	u64 lists = witness_packet(&witness, copy, size);

	free(copy);
	return lists;
}

static u64 deliver_at(u32 at, const u8 *data, u32 len, u8 flags)
{
	witness.headers.seq = START + at;
	witness.headers.flags = flags;
	return deliver(witness.headers, data, len);
}

static void send_in_order(const u8 *data, u32 size, u16 port, u32 step)
{
	begin(MEMORY * 16);
	connect_to(&witness, port);
	for (u32 at = 0, len; at < size; at += len) {
		/* The first bytes tell the protocols of port 53 apart. */
		len = min_t(u32, size - at, at || port != BLOOM_DNS_PORT ? step : step + 14);
		deliver_at(at, data + at, len, WITH_ACK);
	}
	end();
}

/* Sends a stream's segments out of order. One that matched as listed must match when sent again. */
static void send_in_disorder(const u8 *data, u32 size, u16 port, u64 state)
{
	u32 at, len, dice, shift = 0;

	begin(MEMORY);
	connect_to(&witness, port);
	for (int i = 0; i < 24; i++) {
		dice = random_below(&state, 32);
		at = dice % 4 ? random_below(&state, size) : 0;
		len = random_below(&state, size - at + 1);
		shift += dice == 1 ? next_random(&state) : dice == 4 ? size : dice == 8 ? -size : 0;
		deliver_at(shift + at, data + at, len, WITH_ACK);
		if (witness.dissector.found.listed && !witness.unremembered)
			assert(deliver_at(shift + at, data + at, len, WITH_ACK));
	}
	bloom_flows_sweep(witness.dissector.flows, 0, 1);
	end();
}

/* Cutting a stream hides no name. It may show more, since a searching reader tries each segment. */
static void fuzz_stream(const u8 *data, size_t size, u16 port)
{
	u64 whole[ARRAY_SIZE(seen)];
	size_t count;

	send_in_order(data + 1, size - 1, port, size);
	memcpy(whole, seen, sizeof(whole));
	count = seen_count;
	send_in_order(data + 1, size - 1, port, 1 + *data % 64);
	assert(count <= seen_count && !memcmp(whole, seen, count * sizeof(*seen)));
	send_in_disorder(data + 1, size - 1, port, *data);
}

void fuzz_dns(const u8 *data, size_t size)
{
	u32 len = size - min_t(size_t, size, 3);

	begin(MEMORY);
	deliver((struct headers){ .port = BLOOM_DNS_PORT, .udp = true }, data + size - len, len);
	end();
	fuzz_stream(data, size, BLOOM_DNS_PORT);
}

static bool has_odd_length(void *context, const u8 *name, u32 len)
{
	return len % 2;
}

static bool is_never_called(void *context, const u8 *name, u32 len)
{
	abort();
}

/* An NXDOMAIN is a readable answer without an alias, which no rule would answer in turn. */
static void check_nxdomain(const u8 *data, u32 len)
{
	struct bloom_bytes written = bloom_bytes_at(data, len);

	assert((data[BLOOM_DNS_FLAGS + 1] & 15) == 3);
	assert(bloom_dns_read_targets(&written, is_never_called, nullptr));
	assert(bloom_dns_read_questions(&written, is_never_called, nullptr));
}

/* Whether the dissector finds a listed alias in this payload from port 53. */
static bool aliased(const u8 *data, u32 len, bool udp)
{
	bool found;

	begin(MEMORY);
	witness.dissector.protocols = BLOOM_MATCH_CNAME;
	assert(!deliver((struct headers){ .source_port = BLOOM_DNS_PORT, .udp = udp }, data, len));
	found = witness.dissector.found.aliased;
	end();
	return found;
}

/* The input is a datagram or a segment from port 53. Its first byte sets the room for NXDOMAINs. */
void fuzz_answer(const u8 *data, size_t size)
{
	struct bloom_bytes bytes = bloom_bytes_at(data + 1, size - 1);
	const struct bloom_dns_list list = { has_odd_length };
	u8 *copy = exact_copy(data + 1, size - 1);
	u32 room = 3 * *data, len, at;
	u8 *to = malloc(room);

	aliased(data + 1, size - 1, true);
	len = bloom_dns_write_nxdomain(to, room, &bytes);
	assert(len <= bytes.len + BLOOM_DNS_MAX_GROWTH);
	if (len)
		check_nxdomain(to, len);

	len = bloom_dns_answer_queries(to, room, &bytes, &list);
	for (at = 0; at < len; at += 2 + get_unaligned_be16(to + at))
		check_nxdomain(to + at + 2, get_unaligned_be16(to + at));
	assert(at == len);

	/* A segment that a rule would catch is changed, and then has no listed alias left. */
	if (aliased(copy, bytes.len, false) && bloom_dns_replace_answers(copy, bytes.len, &list))
		assert(!aliased(copy, bytes.len, false));
	free(copy);
	free(to);
}

void fuzz_http(const u8 *data, size_t size)
{
	fuzz_stream(data, size, 80);
}

void fuzz_tls(const u8 *data, size_t size)
{
	fuzz_stream(data, size, 443);
}

/*
 * Connections in a table that is far too small. Each three bytes are a segment: who sends it, its
 * flags and place, and its text and time. Only a client that has sent a listed name may match.
 */
void fuzz_flows(const u8 *data, size_t size)
{
	static const char *const texts[] = {
		"", "GET / HTTP/1.1\nHost: bad\n\n", "GET / HTTP/1.1\nHost: good\n", "GET /",
	};
	static const u16 ports[] = { 40000, 80, 8080, 50000, 53, 999, 7000, 40000 };
	static const u8 flags[] = {
		WITH_ACK, WITH_ACK, WITH_ACK, WITH_SYN, WITH_SYN | WITH_ACK, WITH_FIN, WITH_RST, 0,
	};
	bool guilty[4] = {};

	assert(witness_start(&witness, 3000));
	for (; size >= 3; size -= 3, data += 3) {
		struct headers headers = { data[0] % 4, data[0] / 4 % 2, ports[data[0] / 8 % 8],
					   ports[data[2] / 4 % 8], data[0] >> 7 };
		const char *text = texts[data[2] % 4];

		headers.flags = flags[data[1] % 8];
		headers.seq = data[1] / 8 % 4 * 26 << data[1] / 32 * 3;
		guilty[headers.source] |= text == texts[1];
		assert(!deliver(headers, (const u8 *)text, strlen(text)) || guilty[headers.source]);
		assert(inspect(&witness).bytes <= 3000);
		witness.now += data[2] >= 240 ? 40 : 0;
		if (data[2] % 64 == 63)
			bloom_flows_sweep(witness.dissector.flows, witness.now, data[0] % 2);
	}
	end();
}

enum {
	QUIC_V2 = 1,
	OTHER_ID = 2,		/* in the header */
	OTHER_KEYS = 4,
	COALESCE = 8,		/* with the next packet */
	UNSEALED = 16,		/* the bytes are a packet, not its frames */
	FROM_SERVER = 32,
};

/*
 * Encrypts @frames with Nettle, since no fuzzer would find a valid tag. Returns the packet's end.
 */
static u8 *seal(u8 *packet, u8 how, const u8 *frames, u32 len)
{
	u32 version = how & QUIC_V2 ? BLOOM_QUIC_V2 : BLOOM_QUIC_V1, number_len = 1 + (how >> 6), i;
	const struct bloom_cid key_id = { 1, { !!(how & OTHER_KEYS) } };
	struct bloom_quic_cipher cipher;
	struct gcm_aes128_ctx gcm;
	struct bloom_aes aes;
	u8 *to, *number, mask[16];

	to = put_number(packet, 0xc0 | (how & QUIC_V2) << 4 | (number_len - 1), 1);
	to = put_number(put_number(to, version, 4), 1 << 24 | !!(how & OTHER_ID) << 16, 4);
	number = put_number(to, 0x4000 | (number_len + len + BLOOM_QUIC_TAG), 2);
	to = put_number(number, 0, number_len);

	bloom_quic_cipher_init(&cipher, version, &key_id, BLOOM_ROLE_CLIENT);
	gcm_aes128_set_key(&gcm, cipher.keys[BLOOM_QUIC_PAYLOAD_KEY]);
	gcm_aes128_set_iv(&gcm, sizeof(cipher.iv), cipher.iv);
	gcm_aes128_update(&gcm, to - packet, packet);
	gcm_aes128_encrypt(&gcm, len, to, frames);
	gcm_aes128_digest(&gcm, BLOOM_QUIC_TAG, to + len);

	bloom_aes_init(&aes, cipher.keys[BLOOM_QUIC_HEADER_KEY]);
	bloom_aes_encrypt(&aes, mask, number + 4);
	*packet ^= *mask & 15;
	for (i = 0; i < number_len; i++)
		number[i] ^= mask[1 + i];
	return to + len + BLOOM_QUIC_TAG;
}

/* The packet that would close the connection is a well-formed Initial. */
static void check_close(enum bloom_role sender, u32 most)
{
	u8 *packet = malloc(most);
	u32 len = bloom_quic_write_close(packet, &witness.dissector.quic, sender);
	struct bloom_bytes bytes = bloom_bytes_at(packet, len);
	struct bloom_quic_header header;

	assert(bloom_quic_read_header(&header, &bytes) && header.len == bytes.len);
	free(packet);
}

/* The input is packets: a byte that says how to send each, a byte of length, and the bytes. */
void fuzz_quic(const u8 *data, size_t size)
{
	u8 datagram[2048] = {}, *to = datagram;
	enum bloom_simd level = bloom_simd_level;
	u32 len, count;

	begin(MEMORY);
	witness.headers.udp = true;
	/* Inputs of even size take the code for CPUs without AES instructions. */
	bloom_simd_level = size % 2 ? level : BLOOM_SIMD_NONE;
	for (count = 0; size >= 2 && count < 12; count++, data += 2 + len, size -= 2 + len) {
		len = min_t(size_t, data[1], size - 2);
		to = *data & UNSEALED ? mempcpy(to, data + 2, len) : seal(to, *data, data + 2, len);
		if (*data & COALESCE && to < datagram + 1200)
			continue;
		deliver(*data & FROM_SERVER ? reversed(witness.headers) : witness.headers, datagram,
			max_t(u32, to - datagram, 1200));
		if (witness.dissector.found.can_close) {
			check_close(BLOOM_ROLE_SERVER, BLOOM_QUIC_CLOSE_SIZE);
			check_close(BLOOM_ROLE_CLIENT, BLOOM_QUIC_MIN_DATAGRAM);
		}
		to = memset(datagram, 0, sizeof(datagram));
	}
	bloom_simd_level = level;
	end();
}
