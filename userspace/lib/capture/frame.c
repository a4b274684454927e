// SPDX-License-Identifier: MIT
#include <linux/if_ether.h>
#include <pcap/dlt.h>

#include "frame.h"

/* Each header names the next by an Ethernet type. These stand for what has no such type. */
enum {
	TYPE_IP = 0x10000,	/* of either version */
	TYPE_NONE,
	TYPE_CUT,
	TYPE_UNKNOWN,
};

constexpr u32 TYPE_PPP = 0x880b;
constexpr size_t MAX_HEADER = 20;

/* The size of a link's header, and where it has an Ethernet type, or -1 if IP follows. */
static const struct link {
	int type, size, type_at;
} links[] = {
	{ DLT_EN10MB, 14, 12 }, { DLT_LINUX_SLL, 16, 14 }, { DLT_LINUX_SLL2, 20, 0 },
	{ DLT_NULL, 4, -1 }, { DLT_LOOP, 4, -1 }, { DLT_RAW, 0, -1 }, { DLT_IPV4, 0, -1 },
	{ DLT_IPV6, 0, -1 },
};

static const struct link *find_link(int type)
{
	for (size_t i = 0; i < ARRAY_SIZE(links); i++)
		if (links[i].type == type)
			return &links[i];
	return nullptr;
}

bool kb_knows_link(int link)
{
	return find_link(link);
}

/* Removes a header of @len bytes. Returns the type at @type_at in it, or TYPE_CUT. */
static u32 pull_type(struct bloom_bytes *bytes, u32 len, u32 type_at)
{
	u8 spare[MAX_HEADER];
	const u8 *header = bloom_bytes_pull(bytes, spare, len);

	return header ? get_unaligned_be16(header + type_at) : TYPE_CUT;
}

/* Removes a header of @len bytes, and returns @type for what comes next, or TYPE_CUT. */
static u32 skip_header(struct bloom_bytes *bytes, u32 len, u32 type)
{
	if (len > bytes->len)
		return TYPE_CUT;
	bloom_bytes_skip(bytes, len);
	return type;
}

/* Returns zero beyond the end. */
static u8 byte_at(const struct bloom_bytes *bytes, u32 at)
{
	u8 spare;

	return at < bytes->len ? *bloom_bytes_peek(bytes, at, &spare, 1) : 0;
}

/* The address and control bytes may be left out, and so may a protocol's first byte (RFC 1661). */
static u32 pull_ppp(struct bloom_bytes *bytes)
{
	u32 at = byte_at(bytes, 0) == 0xff ? 2 : 0, protocol = byte_at(bytes, at++);

	if (protocol % 2 == 0)
		protocol = protocol << 8 | byte_at(bytes, at++);
	if (protocol == 0x21 || protocol == 0x57)
		return skip_header(bytes, at, TYPE_IP);
	if (protocol == 0x281)
		return skip_header(bytes, at, ETH_P_MPLS_UC);
	/* The protocols from 0x8000 on control the link. */
	return protocol >= 0x8000 ? TYPE_NONE : TYPE_UNKNOWN;
}

/* Nothing names what follows the last label, but a pseudowire's control word starts with zero. */
static u32 pull_mpls(struct bloom_bytes *bytes)
{
	if (!(byte_at(bytes, 2) & 1))
		return skip_header(bytes, 4, ETH_P_MPLS_UC);
	return byte_at(bytes, 4) >> 4 ? skip_header(bytes, 4, TYPE_IP) :
					skip_header(bytes, 8, ETH_P_TEB);
}

static u32 pull_header(struct bloom_bytes *bytes, u32 type)
{
	switch (type) {
	case ETH_P_IP:
	case ETH_P_IPV6:
		return TYPE_IP;
	case ETH_P_TEB:
		return pull_type(bytes, ETH_HLEN, 12);
	case ETH_P_8021Q:
	case ETH_P_8021AD:
	case ETH_P_QINQ1:
		return pull_type(bytes, 4, 2);
	case ETH_P_PPP_SES:
		return skip_header(bytes, 6, TYPE_PPP);
	case TYPE_PPP:
		return pull_ppp(bytes);
	case ETH_P_MPLS_UC:
	case ETH_P_MPLS_MC:
		return pull_mpls(bytes);
	case ETH_P_ARP:
	case ETH_P_RARP:
	case ETH_P_PPP_DISC:
	case ETH_P_PAUSE:
	case ETH_P_SLOW:
	case ETH_P_PAE:
	case ETH_P_LLDP:
	case ETH_P_1588:
	case ETH_P_LOOPBACK:
		return TYPE_NONE;
	}
	if (type >= ETH_P_802_3_MIN)
		return TYPE_UNKNOWN;
	/* The type is a length, and only a SNAP header without a vendor has an Ethernet type. */
	if (byte_at(bytes, 0) == 0xaa &&
	    !(byte_at(bytes, 3) | byte_at(bytes, 4) | byte_at(bytes, 5)))
		return pull_type(bytes, 8, 6);
	return TYPE_NONE;
}

static enum kb_payload unwrap(struct bloom_bytes *bytes, u32 type)
{
	while (type < TYPE_IP)
		type = pull_header(bytes, type);
	if (type == TYPE_IP && byte_at(bytes, 0) >> 4 != 4 && byte_at(bytes, 0) >> 4 != 6)
		type = bytes->len ? TYPE_UNKNOWN : TYPE_CUT;
	return type - TYPE_IP;
}

enum kb_payload kb_unwrap_frame(struct bloom_bytes *frame, int type)
{
	const struct link *link = find_link(type);

	return unwrap(frame, link->type_at < 0 ? skip_header(frame, link->size, TYPE_IP) :
						 pull_type(frame, link->size, link->type_at));
}

/* A checksum, a key, a sequence number and PPTP's acknowledgement have four bytes each. */
static u32 pull_gre(struct bloom_bytes *bytes)
{
	u32 options = hweight64(byte_at(bytes, 0) & 0xb0) + (byte_at(bytes, 1) >> 7);
	bool numbered = byte_at(bytes, 0) & 0x10;
	u32 type = pull_type(bytes, 4 + 4 * options, 2);

	/* A switch mirrors a port in ERSPAN, whose first kind has no header and no number. */
	if (type == ETH_P_ERSPAN)
		return skip_header(bytes, numbered ? 8 : 0, ETH_P_TEB);
	return type == TYPE_PPP && !numbered ? TYPE_NONE : type;
}

/* VXLAN has its own port, and Linux's older one. A flag says that the network's id is there. */
static u32 pull_vxlan(struct bloom_bytes *bytes)
{
	u16 port = byte_at(bytes, 2) << 8 | byte_at(bytes, 3);
	bool is_vxlan = (port == 4789 || port == 8472) && (byte_at(bytes, 8) & 0x7e) == 0x08;

	return is_vxlan ? skip_header(bytes, 8 + 8, ETH_P_TEB) : TYPE_NONE;
}

enum kb_payload kb_unwrap_tunnel(struct bloom_bytes *payload, u8 protocol)
{
	switch (protocol) {
	case IPPROTO_IPIP:
	case IPPROTO_IPV6:
		return unwrap(payload, TYPE_IP);
	case IPPROTO_MPLS:
		return unwrap(payload, ETH_P_MPLS_UC);
	case IPPROTO_GRE:
		return unwrap(payload, pull_gre(payload));
	case IPPROTO_UDP:
		return unwrap(payload, pull_vxlan(payload));
	case IPPROTO_ESP:
	case IPPROTO_COMP:
		return KB_PAYLOAD_UNKNOWN;
	default:
		return KB_PAYLOAD_NONE;
	}
}
