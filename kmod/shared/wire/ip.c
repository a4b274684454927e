// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The dissector's first stage: reads the IP and UDP headers, and passes the payload to tcp.c,
 * quic.c or dns.c (RFC 791, RFC 8200, RFC 768).
 */
#include "fragment.h"

#define IPV4_HEADER	20
#define IPV6_HEADER	40
#define UDP_HEADER	8
#define EXTENSION	8	/* the least size of an IPv6 extension header */

/*
 * Each packet has a budget for the parsing that it may cause, because one small packet can fill a
 * gap and so release many kilobytes that were stored before it. The unit is one step of a parser.
 * No real client's messages come near the budget.
 */
#define LEAST_BUDGET	3000
#define BUDGET_A_BYTE	2

/*
 * Cuts @bytes to @len, the length in the IP header, which removes the link layer's padding.
 * Segmentation offload may leave that length zero, which means all the bytes. Returns false if the
 * packet is shorter than @len.
 */
static __always_inline bool trim_to_length(struct bloom_bytes *bytes, u32 len)
{
	if (unlikely(len > bytes->len))
		return false;
	if (unlikely(len != bytes->len) && len)
		bloom_bytes_trim(bytes, len);
	return true;
}

static __always_inline bool pull_ipv4(struct bloom_packet *packet, struct bloom_fragment *fragment)
{
	u8 spare[IPV4_HEADER] __uninitialized;
	struct bloom_bytes *bytes = &packet->bytes;
	const u8 *ip = bloom_bytes_peek(bytes, 0, spare, IPV4_HEADER);
	u32 header_len = 4 * (*ip & 15);

	if (!trim_to_length(bytes, get_unaligned_be16(ip + 2)) || header_len < IPV4_HEADER ||
	    header_len > bytes->len)
		return false;
	fragment->id = get_unaligned_be16(ip + 4);
	fragment->offset = 8 * (get_unaligned_be16(ip + 6) & 0x1fff);
	fragment->more = ip[6] & 0x20;
	packet->protocol = ip[9];
	packet->source = BLOOM_IPV4(get_unaligned_be32(ip + 12));
	packet->destination = BLOOM_IPV4(get_unaligned_be32(ip + 16));
	bloom_bytes_skip(bytes, header_len);
	return true;
}

static bool is_extension(u8 protocol)
{
	return protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_ROUTING ||
	       protocol == IPPROTO_DSTOPTS || protocol == IPPROTO_AH ||
	       protocol == IPPROTO_FRAGMENT;
}

static bool is_fragment(const struct bloom_fragment *fragment)
{
	return fragment->offset || fragment->more;
}

/*
 * Removes IPv6 extension headers. It stops after a fragment header, because the headers that follow
 * may be split between fragments.
 */
static bool pull_extensions(struct bloom_packet *packet, struct bloom_fragment *fragment)
{
	u8 spare[EXTENSION] __uninitialized;
	const u8 *header;
	u32 rest;

	while (is_extension(packet->protocol) && !is_fragment(fragment)) {
		header = bloom_bytes_pull(&packet->bytes, spare, EXTENSION);
		if (!header)
			return false;
		rest = header[1] * (packet->protocol == IPPROTO_AH ? 4 : 8);
		if (packet->protocol == IPPROTO_FRAGMENT) {
			fragment->id = get_unaligned_be32(header + 4);
			fragment->offset = get_unaligned_be16(header + 2) & ~7;
			fragment->more = header[3] & 1;
			rest = 0;
		}
		if (rest > packet->bytes.len)
			return false;
		packet->protocol = header[0];
		bloom_bytes_skip(&packet->bytes, rest);
	}
	return true;
}

static bool pull_ipv6(struct bloom_packet *packet, struct bloom_fragment *fragment)
{
	u8 spare[IPV6_HEADER] __uninitialized;
	const u8 *ip = bloom_bytes_pull(&packet->bytes, spare, IPV6_HEADER);

	if (!ip || !trim_to_length(&packet->bytes, get_unaligned_be16(ip + 4)))
		return false;
	packet->protocol = ip[6];
	packet->source = bloom_addr_get(ip + 8);
	packet->destination = bloom_addr_get(ip + 24);
	return pull_extensions(packet, fragment);
}

static __always_inline void dissect_datagram(struct bloom_dissector *dissector,
					     const struct bloom_packet *packet)
{
	if (packet->port == BLOOM_DNS_PORT && dissector->protocols & BLOOM_MATCH_DNS)
		bloom_dissect_dns(dissector, packet);
	if (packet->source_port == BLOOM_DNS_PORT && dissector->protocols & BLOOM_MATCH_CNAME)
		bloom_dissect_answers(dissector, packet);
	if (dissector->protocols & BLOOM_MATCH_QUIC && packet->bytes.len)
		bloom_dissect_quic(dissector, packet);
}

/* Offloading (GRO or GSO) has joined several UDP datagrams, which are read one by one. */
static noinline void dissect_joined_datagrams(struct bloom_dissector *dissector,
					      struct bloom_packet *packet)
{
	struct bloom_bytes rest = packet->bytes;

	while (rest.len) {
		packet->bytes = rest;
		bloom_bytes_trim(&packet->bytes, packet->datagram_size);
		bloom_bytes_skip(&rest, packet->bytes.len);
		dissect_datagram(dissector, packet);
	}
}

static void dissect_udp(struct bloom_dissector *dissector, struct bloom_packet *packet)
{
	u8 spare[UDP_HEADER] __uninitialized;
	const u8 *udp = bloom_bytes_pull(&packet->bytes, spare, UDP_HEADER);

	if (!udp) {
		dissector->found.cut = true;
		return;
	}
	packet->source_port = get_unaligned_be16(udp);
	packet->port = get_unaligned_be16(udp + 2);
	if (unlikely(packet->datagram_size))
		dissect_joined_datagrams(dissector, packet);
	else
		dissect_datagram(dissector, packet);
}

static __always_inline void dissect_payload(struct bloom_dissector *dissector,
					    struct bloom_packet *packet)
{
	if (unlikely(dissector->tunnel) && dissector->tunnel(dissector, packet))
		return;
	if (packet->protocol == IPPROTO_TCP)
		bloom_dissect_tcp(dissector, packet);
	else if (packet->protocol == IPPROTO_UDP)
		dissect_udp(dissector, packet);
}

/*
 * Stores a fragment. If it completes its datagram, the datagram is dissected, and this fragment
 * gets the findings: dropping it is enough to keep the datagram from its receiver.
 */
static noinline void dissect_fragment(struct bloom_dissector *dissector,
				      const struct bloom_packet *packet,
				      const struct bloom_fragment *fragment)
{
	struct bloom_packet whole = *packet;
	struct bloom_fragment nested = {};
	struct bloom_window *datagram;

	if (packet->protocol != IPPROTO_TCP && packet->protocol != IPPROTO_UDP &&
	    !(packet->ipv6 && is_extension(packet->protocol)) && !dissector->tunnel)
		return;
	datagram = bloom_fragment_add(dissector, packet, fragment, &whole.bytes);
	if (!datagram)
		return;

	/* The datagram is reassembled only once, so look its names up in every rule's lists. */
	dissector->wanted = U64_MAX;
	if (!whole.ipv6 || (pull_extensions(&whole, &nested) && !is_fragment(&nested)))
		dissect_payload(dissector, &whole);
	bloom_fragment_finish(dissector, packet, fragment, datagram);
}

void bloom_dissect(struct bloom_dissector *dissector, struct bloom_packet *packet)
{
	struct bloom_fragment fragment = {};
	u8 spare;

	if (unlikely(packet->bytes.len < IPV4_HEADER))
		goto cut;
	dissector->budget = max_t(u32, LEAST_BUDGET, BUDGET_A_BYTE * packet->bytes.len);
	packet->ipv6 = *bloom_bytes_peek(&packet->bytes, 0, &spare, 1) >> 4 == 6;
	if (!(packet->ipv6 ? pull_ipv6(packet, &fragment) : pull_ipv4(packet, &fragment)))
		goto cut;
	if (unlikely(is_fragment(&fragment)))
		dissect_fragment(dissector, packet, &fragment);
	else
		dissect_payload(dissector, packet);
	return;

cut:
	dissector->found.cut = true;
}
