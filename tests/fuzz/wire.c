// SPDX-License-Identifier: MIT
/* DNS, HTTP, TLS and QUIC. The first byte of the input chooses how the rest is cut and sent. */
#include <nettle/gcm.h>

#include "fuzz.h"
#include "model/hello.h"
#include "model/random.h"
#include "shared/wire/flow.h"
#include "shared/wire/quic_crypto.h"

#define START 0xffffff00U

/* Lists the names of odd length, and writes down each new one. */
struct witness {
	struct bloom_seeker seeker;
	struct bloom_reader reader;
	u64 seen[64];
	size_t count;
};

struct paged {
	struct bloom_segment segment;
	const u8 *data;
};

static bool see(struct bloom_seeker *seeker, u32 protocol, const u8 *text, size_t len,
		const struct bloom_query *query)
{
	struct witness *witness = container_of(seeker, struct witness, seeker);
	u64 hash = XXH64(query->host, query->host_len, XXH64(text, len, protocol));

	assert(query->host_len <= BLOOM_MAX_HOST);
	if (query->path_len)
		hash = XXH64(query->path, query->path_len, hash);
	if (!seeker->repeated && witness->count < ARRAY_SIZE(witness->seen))
		witness->seen[witness->count++] = hash;
	return len % 2;
}

static void copy(const struct bloom_segment *segment, u32 at, u8 *to, u32 len)
{
	assert(at + len <= segment->len);
	memcpy(to, container_of(segment, struct paged, segment)->data + at, len);
}

/* Goes the way of a packet, of which only the first @segment.head_len bytes are at hand. */
static void deliver(struct witness *witness, struct bloom_segment segment, const u8 *data)
{
	struct paged paged = { segment, data };
	struct bloom_flow_key key;

	paged.segment.head = exact_copy(data, segment.head_len);
	paged.segment.copy = copy;
	if (bloom_flow_concerns(&paged.segment, &key, &witness->seeker))
		bloom_flow_read(&witness->reader, &paged.segment, &witness->seeker);
	free((void *)paged.segment.head);
}

static void begin(struct witness *witness)
{
	*witness = (struct witness){ { see, BLOOM_MATCH_NAMES } };
	bloom_reader_reset(&witness->reader, START);
}

static void end(struct witness *witness)
{
	bloom_reader_reset(&witness->reader, 0);
	assert(!witness->reader.bytes);
}

static void send_in_order(struct witness *witness, const u8 *data, u32 size, u16 port, u32 step)
{
	u32 at, len;

	begin(witness);
	for (at = 0; at < size; at += len) {
		/* The first bytes tell the protocols of port 53 apart. */
		len = min_t(u32, size - at, at || port != BLOOM_DNS_PORT ? step : step + 10);
		deliver(witness, (struct bloom_segment){ true, false, port, START + at, len,
							 .head_len = len }, data + at);
	}
	end(witness);
}

static void send_in_disorder(const u8 *data, u32 size, u16 port, u64 state)
{
	struct bloom_segment segment = { true, .port = port };
	struct witness witness;
	u32 i, at, dice;

	begin(&witness);
	for (i = 0; i < 24; i++) {
		dice = random_below(&state, 32);
		at = dice % 4 ? random_below(&state, size) : 0;
		segment.len = random_below(&state, size - at + 1);
		segment.head_len = random_below(&state, segment.len + 1);
		segment.seq = START + at + (dice < 2 ? next_random(&state) : 0);
		segment.syn = dice == 2;
		witness.seeker.frugal = dice == 3;
		deliver(&witness, segment, data + at);
	}
	end(&witness);
}

/* Cutting a stream hides no name. It may show more, since a lost reader tries each segment. */
static void fuzz_stream(const u8 *data, size_t size, u16 port)
{
	struct witness whole, cut;

	send_in_order(&whole, data + 1, size - 1, port, size);
	send_in_order(&cut, data + 1, size - 1, port, 1 + *data % 64);
	assert(whole.count <= cut.count);
	assert(!memcmp(whole.seen, cut.seen, whole.count * sizeof(*cut.seen)));
	send_in_disorder(data + 1, size - 1, port, *data);
}

void fuzz_dns(const u8 *data, size_t size)
{
	u32 len = size - min_t(size_t, size, 3);
	struct witness witness;

	begin(&witness);
	deliver(&witness, (struct bloom_segment){ .port = BLOOM_DNS_PORT, .len = len,
						  .head_len = *data % (len + 1) },
		data + size - len);
	fuzz_stream(data, size, BLOOM_DNS_PORT);
}

void fuzz_http(const u8 *data, size_t size)
{
	fuzz_stream(data, size, 80);
}

void fuzz_tls(const u8 *data, size_t size)
{
	fuzz_stream(data, size, 443);
}

enum {
	QUIC_V2 = 1,
	OTHER_ID = 2,		/* in the header */
	OTHER_KEYS = 4,
	COALESCE = 8,		/* with the next packet */
	UNSEALED = 16,		/* the bytes are a packet, not its frames */
};

/* No fuzzer would find a valid tag, so Nettle protects the frames. Returns the packet's end. */
static u8 *seal(u8 *packet, u8 how, const u8 *frames, u32 len)
{
	u32 version = how & QUIC_V2 ? BLOOM_QUIC_V2 : BLOOM_QUIC_V1, number_len = 1 + (how >> 6), i;
	const u8 id[] = { !!(how & OTHER_ID) }, key_id[] = { !!(how & OTHER_KEYS) };
	struct bloom_quic_keys keys;
	struct gcm_aes128_ctx gcm;
	struct bloom_aes aes;
	u8 *to, *number, mask[16];

	to = put_number(packet, 0xc0 | (how & QUIC_V2) << 4 | (number_len - 1), 1);
	to = put_number(put_number(to, version, 4), 1 << 24 | *id << 16, 4);
	number = put_number(to, 0x4000 | (number_len + len + BLOOM_QUIC_TAG), 2);
	to = put_number(number, 0, number_len);

	bloom_quic_derive(&keys, version, key_id, sizeof(key_id));
	gcm_aes128_set_key(&gcm, keys.key);
	gcm_aes128_set_iv(&gcm, sizeof(keys.iv), keys.iv);
	gcm_aes128_update(&gcm, to - packet, packet);
	gcm_aes128_encrypt(&gcm, len, to, frames);
	gcm_aes128_digest(&gcm, BLOOM_QUIC_TAG, to + len);

	bloom_aes_init(&aes, keys.hp);
	bloom_aes_encrypt(&aes, mask, number + 4);
	*packet ^= *mask & 15;
	for (i = 0; i < number_len; i++)
		number[i] ^= mask[1 + i];
	return to + len + BLOOM_QUIC_TAG;
}

/* The input is packets: a byte that says how to send each, a byte of length, and the bytes. */
void fuzz_quic(const u8 *data, size_t size)
{
	u8 datagram[2048] = {}, *to = datagram;
	struct witness witness;
	u32 len, count;

	begin(&witness);
	for (count = 0; size >= 2 && count < 12; count++, data += 2 + len, size -= 2 + len) {
		len = min_t(size_t, data[1], size - 2);
		to = *data & UNSEALED ? mempcpy(to, data + 2, len) : seal(to, *data, data + 2, len);
		if (*data & COALESCE && to < datagram + 1200)
			continue;
		deliver(&witness, (struct bloom_segment){ .port = 443, .head_len = len,
			.len = max_t(u32, to - datagram, 1200) }, datagram);
		to = memset(datagram, 0, sizeof(datagram));
	}
	end(&witness);
}
