// SPDX-License-Identifier: MIT
#include <netinet/in.h>
#include <pcap/dlt.h>

#include "capture.h"

#define MAX_DATAGRAM 65536

/* What is left of a packet, and what its headers have said so far. */
struct packet {
	const u8 *at;
	size_t len;
	u8 protocol;
	u32 id;
	u32 offset;
	bool more;
};

struct datagram {
	struct bloom_addr source, destination;
	u32 id;
	u8 protocol;
	size_t len;
	bool have[MAX_DATAGRAM / 8];
	u8 data[MAX_DATAGRAM];
};

/* The size of a link's header, and where it has an Ethernet type, or -1. */
static const struct link {
	int type, size, type_at;
} links[] = {
	{ DLT_EN10MB, 14, 12 }, { DLT_LINUX_SLL, 16, 14 }, { DLT_LINUX_SLL2, 20, 0 },
	{ DLT_NULL, 4, -1 }, { DLT_LOOP, 4, -1 }, { DLT_RAW, 0, -1 }, { DLT_IPV4, 0, -1 },
	{ DLT_IPV6, 0, -1 },
};

static const struct link *find_link(int type)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(links); i++)
		if (links[i].type == type)
			return &links[i];
	return NULL;
}

bool capture_knows_link(int link)
{
	return find_link(link);
}

/* Returns the next @len bytes and moves on, or NULL. */
static const u8 *pull(struct packet *packet, size_t len)
{
	if (len > packet->len)
		return NULL;
	packet->at += len;
	packet->len -= len;
	return packet->at - len;
}

static bool pull_link(const struct link *link, struct packet *packet)
{
	const u8 *header = pull(packet, link->size);
	u16 type;

	if (!header || link->type_at < 0)
		return header;
	type = get_unaligned_be16(header + link->type_at);
	while ((type == 0x8100 || type == 0x88a8) && (header = pull(packet, 4)))
		type = get_unaligned_be16(header + 2);
	return type == 0x0800 || type == 0x86dd;
}

/* Drops a frame's padding. Offloading leaves a length of zero. */
static bool limit(struct capture *capture, struct packet *packet, size_t len)
{
	if (len > packet->len) {
		capture->cut++;
		return false;
	}
	packet->len = len ?: packet->len;
	return true;
}

static bool pull_ipv4(struct capture *capture, struct packet *packet, struct bloom_flow_key *key)
{
	const u8 *ip = packet->at;

	if (packet->len < 20 || (*ip & 15) < 5 ||
	    !limit(capture, packet, get_unaligned_be16(ip + 2)))
		return false;
	packet->id = get_unaligned_be16(ip + 4);
	packet->more = ip[6] & 0x20;
	packet->offset = 8 * (get_unaligned_be16(ip + 6) & 0x1fff);
	packet->protocol = ip[9];
	key->source = BLOOM_IPV4(get_unaligned_be32(ip + 12));
	key->destination = BLOOM_IPV4(get_unaligned_be32(ip + 16));
	return pull(packet, 4 * (*ip & 15));
}

/* Stops after a fragment's header. */
static bool pull_extensions(struct packet *packet)
{
	const u8 *header;
	u8 type;

	for (;;) {
		type = packet->protocol;
		if (type != IPPROTO_HOPOPTS && type != IPPROTO_ROUTING && type != IPPROTO_DSTOPTS &&
		    type != IPPROTO_AH && type != IPPROTO_FRAGMENT)
			return true;
		header = pull(packet, 8);
		if (!header)
			return false;
		packet->protocol = header[0];
		if (type != IPPROTO_FRAGMENT) {
			if (!pull(packet, header[1] * (type == IPPROTO_AH ? 4 : 8)))
				return false;
			continue;
		}
		packet->offset = get_unaligned_be16(header + 2) & ~7;
		packet->more = header[3] & 1;
		packet->id = get_unaligned_be32(header + 4);
		if (packet->offset || packet->more)
			return true;
	}
}

static bool pull_ipv6(struct capture *capture, struct packet *packet, struct bloom_flow_key *key)
{
	const u8 *ip = pull(packet, 40);

	if (!ip || !limit(capture, packet, get_unaligned_be16(ip + 4)))
		return false;
	packet->protocol = ip[6];
	key->source = bloom_addr_get(ip + 8);
	key->destination = bloom_addr_get(ip + 24);
	return pull_extensions(packet);
}

static struct datagram *find_datagram(struct capture *capture, const struct packet *packet,
				      const struct bloom_flow_key *key)
{
	struct datagram **slot, *datagram;

	for (slot = capture->fragments; slot < capture->fragments + CAPTURE_DATAGRAMS; slot++)
		if (*slot && (*slot)->id == packet->id && (*slot)->protocol == packet->protocol &&
		    bloom_addr_equal((*slot)->source, key->source) &&
		    bloom_addr_equal((*slot)->destination, key->destination))
			return *slot;

	slot = &capture->fragments[capture->oldest++ % CAPTURE_DATAGRAMS];
	datagram = *slot ?: malloc(sizeof(*datagram));
	if (datagram) {
		memset(datagram, 0, offsetof(struct datagram, data));
		datagram->source = key->source;
		datagram->destination = key->destination;
		datagram->id = packet->id;
		datagram->protocol = packet->protocol;
	}
	*slot = datagram;
	return datagram;
}

/* Returns whether @packet is now the whole datagram. */
static bool reassemble(struct capture *capture, struct packet *packet,
		       const struct bloom_flow_key *key)
{
	size_t end = packet->offset + packet->len;
	struct datagram *datagram = end <= MAX_DATAGRAM ? find_datagram(capture, packet, key) :
							  NULL;

	if (!datagram)
		return false;
	memcpy(datagram->data + packet->offset, packet->at, packet->len);
	memset(datagram->have + packet->offset / 8, true, (packet->len + 7 * !packet->more) / 8);
	if (!packet->more)
		datagram->len = end;
	if (!datagram->len || memchr(datagram->have, false, DIV_ROUND_UP(datagram->len, 8)))
		return false;

	*packet = (struct packet){ datagram->data, datagram->len, datagram->protocol };
	datagram->len = 0;
	memset(datagram->have, false, sizeof(datagram->have));
	return pull_extensions(packet);
}

bool capture_decode(struct capture *capture, const u8 *frame, size_t len,
		    struct bloom_segment *segment, struct bloom_flow_key *key)
{
	struct packet packet = { frame, len };

	if (!pull_link(find_link(capture->link), &packet) || !packet.len ||
	    !(*packet.at >> 4 == 4 ? pull_ipv4(capture, &packet, key) :
	      *packet.at >> 4 == 6 && pull_ipv6(capture, &packet, key)) ||
	    ((packet.offset || packet.more) && !reassemble(capture, &packet, key)))
		return false;

	*segment = (struct bloom_segment){ .tcp = packet.protocol == IPPROTO_TCP };
	if ((!segment->tcp && packet.protocol != IPPROTO_UDP) ||
	    packet.len < (segment->tcp ? BLOOM_TCP_HEADER : BLOOM_UDP_HEADER))
		return false;
	len = bloom_read_transport(packet.at, segment, key);
	if (!len || !pull(&packet, len))
		return false;
	segment->head = packet.at;
	segment->head_len = packet.len;
	segment->len = packet.len;
	return true;
}

void capture_free(struct capture *capture)
{
	size_t i;

	for (i = 0; i < CAPTURE_DATAGRAMS; i++)
		free(capture->fragments[i]);
}
