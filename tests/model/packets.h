/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Makes IP packets, DNS queries and QUIC Initials for tests and benchmarks. */
#ifndef BLOOM_TESTS_PACKETS_H
#define BLOOM_TESTS_PACKETS_H

#include "hello.h"
#include "shared/wire/quic_packet.h"

enum { WITH_FIN = 1, WITH_SYN = 2, WITH_RST = 4, WITH_ACK = 16 };

/* An IPv6 address is 2001:db8:N:N::2, with the 32 bits of the number as its N:N. */
struct headers {
	u32 source;
	u32 destination;
	u16 source_port;
	u16 port;
	bool ipv6;
	bool udp;
	u8 flags;
	u32 seq;
	u32 ack;
};

static inline struct headers reversed(struct headers headers)
{
	return (struct headers){ headers.destination, headers.source, headers.port,
				 headers.source_port, headers.ipv6, headers.udp, WITH_ACK };
}

static inline void seal_ipv4(u8 *ip)
{
	u32 sum = 0, i;

	put_number(ip + 10, 0, 2);
	for (i = 0; i < 4U * (*ip & 15); i += 2)
		sum += get_unaligned_be16(ip + i);
	sum = (u16)sum + (sum >> 16);
	put_number(ip + 10, ~(sum + (sum >> 16)), 2);
}

/* Writes an IP header for a payload of @len bytes, and returns where that payload goes. */
static inline u8 *put_ip_header(u8 *ip, const struct headers *headers, u8 protocol, u32 len)
{
	u8 *to;

	memset(ip, 0, headers->ipv6 ? 40 : 20);
	if (headers->ipv6) {
		to = put_number(put_number(ip, 6 << 28, 4), len << 16 | protocol << 8 | 64, 4);
		to = put_number(put_number(to, 0x20010db8, 4), headers->source, 4);
		to = put_number(put_number(to + 7, 2, 1), 0x20010db8, 4);
		return put_number(put_number(to, headers->destination, 4) + 7, 2, 1);
	}
	to = put_number(put_number(ip, 0x4500 << 16 | (20 + len), 4) + 4, 64 << 8 | protocol, 2);
	to = put_number(put_number(to + 2, headers->source, 4), headers->destination, 4);
	seal_ipv4(ip);
	return to;
}

/* Returns the packet's length. The checksum of TCP or UDP is left at zero. */
static inline u32 make_packet(u8 *ip, const struct headers *headers, const void *data, u32 len)
{
	u32 header_len = headers->udp ? 8 : 20;
	u8 *to = put_ip_header(ip, headers, headers->udp ? IPPROTO_UDP : IPPROTO_TCP,
			       header_len + len);

	to = put_number(put_number(to, headers->source_port, 2), headers->port, 2);
	if (headers->udp) {
		to = put_number(to, (header_len + len) << 16, 4);
	} else {
		to = put_number(put_number(to, headers->seq, 4), headers->ack, 4);
		to = put_number(put_number(to, 0x5000ffff | headers->flags << 16, 4), 0, 4);
	}
	if (len)
		memcpy(to, data, len);
	return to + len - ip;
}

/* Makes the fragment with bytes @from to @to of the payload of @whole. Returns its length. */
static inline u32 make_fragment(u8 *ip, const struct headers *headers, const u8 *whole,
				u32 whole_len, u32 from, u32 to)
{
	u8 protocol = headers->udp ? IPPROTO_UDP : IPPROTO_TCP, *at;
	u32 ip_len = headers->ipv6 ? 40 : 20;
	bool more = ip_len + to < whole_len;

	if (headers->ipv6) {
		at = put_ip_header(ip, headers, IPPROTO_FRAGMENT, 8 + to - from);
		at = put_number(put_number(at, protocol << 24 | from | more, 4), headers->seq, 4);
	} else {
		at = put_ip_header(ip, headers, protocol, to - from);
		put_number(ip + 4, headers->seq << 16 | more << 13 | from / 8, 4);
		seal_ipv4(ip);
	}
	memcpy(at, whole + ip_len + from, to - from);
	return at + to - from - ip;
}

static inline u32 make_query(u8 *query, const char *name)
{
	u8 *to = put_number(put_number(put_number(query, 0x0100, 4), 1 << 16, 4), 0, 4);
	u8 *label = to++;

	for (*label = 0; *name; name++) {
		if (*name == '.')
			label = to;
		*to++ = *name == '.' ? 0 : *name;
		*label += *name != '.';
	}
	return put_number(to, 0x00010001, 5) - query;
}

static inline u8 *put_crypto_frame(u8 *to, const u8 *stream, u32 from, u32 end)
{
	to = put_number(put_number(to, 6, 1), 0x40004000 | from << 16 | (end - from), 4);
	memcpy(to, stream + from, end - from);
	return to + end - from;
}

/* Pads @frames to an Initial of @size bytes, which carries the low byte or four of @number. */
static inline u32 make_initial(u8 *packet, u32 size, const struct bloom_quic_ids *ids, u32 number,
			       u32 number_len, const u8 *frames, u32 len)
{
	static struct bloom_quic_cipher cipher;
	u8 *to = memset(packet, 0, size);
	u32 number_at;

	to = put_number(to, 0xc0 | (ids->version == BLOOM_QUIC_V2) << 4 | (number_len - 1), 1);
	to = put_number(to, ids->version, 4);
	to = (u8 *)memcpy(to, &ids->server, 1 + ids->server.len) + 1 + ids->server.len;
	to = (u8 *)memcpy(to, &ids->client, 1 + ids->client.len) + 1 + ids->client.len;
	number_at = to + 3 - packet;
	to = put_number(put_number(to, 0x4000 | (size - number_at), 3), number, number_len);
	memcpy(to, frames, len);
	bloom_quic_cipher_init(&cipher, ids->version, &ids->original, BLOOM_ROLE_CLIENT);
	bloom_quic_seal(&cipher, packet, number_at, size, number);
	return size;
}

/* The ids of a connection whose server has not answered yet. */
static inline struct bloom_quic_ids make_ids(u32 version, u32 id, u8 client_len)
{
	struct bloom_quic_ids ids = { version, { 8 }, .client = { client_len } };

	put_number(ids.original.bytes, id, 4);
	put_number(ids.client.bytes, id, client_len);
	ids.server = ids.original;
	return ids;
}

#endif /* BLOOM_TESTS_PACKETS_H */
