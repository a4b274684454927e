// SPDX-License-Identifier: GPL-2.0
#include <linux/icmp.h>
#include <linux/icmpv6.h>
#include <net/ip6_checksum.h>
#include <net/netfilter/nf_conntrack.h>
#include <net/tcp.h>
#include <net/udp.h>

#include "packet.h"
#include "reply.h"
#include "send.h"
#include "shared/wire/quic_packet.h"

/* The sizes of ICMP errors that every host takes (RFC 1812, 4.3.2.3; RFC 4443, 2.4). */
#define MAX_ERROR_IPV4	576
#define MAX_ERROR_IPV6	1280

/* Those RFCs also ask for a limit on the rate. This is the default of the kernel's own errors. */
static struct ratelimit_state error_limit =
	RATELIMIT_STATE_INIT_FLAGS(error_limit, HZ, 1000, RATELIMIT_MSG_ON_RELEASE);

/* Returns the packet from its IP header on, without a frame's padding. */
static struct bloom_bytes ip_packet(const struct sk_buff *skb, u8 family)
{
	u32 len = ntohs(family == NFPROTO_IPV4 ? ip_hdr(skb)->tot_len : ipv6_hdr(skb)->payload_len);
	struct bloom_bytes bytes = bloom_skb_bytes(skb);

	/* Offloading leaves a length of zero, which stands for all the bytes. */
	if (len)
		bloom_bytes_trim(&bytes,
				 len + (family == NFPROTO_IPV4 ? 0 : sizeof(struct ipv6hdr)));
	return bytes;
}

static bool is_fragment(const struct sk_buff *skb, u8 family)
{
	unsigned int offset = 0;

	if (family == NFPROTO_IPV4)
		return ip_is_fragment(ip_hdr(skb));
	return ipv6_ext_hdr(ipv6_hdr(skb)->nexthdr) &&
	       ipv6_find_hdr(skb, &offset, NEXTHDR_FRAGMENT, NULL, NULL) >= 0;
}

bool bloom_message_read(struct bloom_message *message, const struct sk_buff *skb, u8 family)
{
	int offset = bloom_packet_transport(skb, family, &message->protocol);
	bool tcp = message->protocol == IPPROTO_TCP;
	u32 at = offset - skb_network_offset(skb), len;

	if (offset < 0 || (!tcp && message->protocol != IPPROTO_UDP) || is_fragment(skb, family))
		return false;
	message->offset = offset;
	message->payload = ip_packet(skb, family);
	len = tcp ? sizeof(message->tcp) : sizeof(message->udp);
	if (at + len > message->payload.len)
		return false;
	if (tcp) {
		bloom_bytes_copy(&message->payload, at, (u8 *)&message->tcp, sizeof(message->tcp));
		len = 4 * message->tcp.doff;
		if (len < sizeof(message->tcp) || at + len > message->payload.len)
			return false;
	} else {
		bloom_bytes_copy(&message->payload, at, (u8 *)&message->udp, sizeof(message->udp));
	}
	bloom_bytes_skip(&message->payload, at + len);
	return true;
}

static u32 header_len(const struct bloom_message *message)
{
	return message->payload.offset - message->offset;
}

/* Adds the packet's pseudo-header to @sum, which is that of @len bytes of @protocol. */
static __sum16 checksum(const struct sk_buff *skb, u8 family, u8 protocol, __wsum sum, u32 len)
{
	if (family == NFPROTO_IPV4)
		return csum_tcpudp_magic(ip_hdr(skb)->saddr, ip_hdr(skb)->daddr, len, protocol,
					 sum);
	return csum_ipv6_magic(&ipv6_hdr(skb)->saddr, &ipv6_hdr(skb)->daddr, len, protocol, sum);
}

static bool has_right_checksum(const struct sk_buff *skb, u8 family,
			       const struct bloom_message *message)
{
	u32 len = header_len(message) + message->payload.len;

	if (skb_csum_unnecessary(skb) || (message->protocol == IPPROTO_UDP && !message->udp.check))
		return true;
	return !checksum(skb, family, message->protocol, skb_checksum(skb, message->offset, len, 0),
			 len);
}

/* Fills in the checksum, and UDP's length, of the @len bytes at @header. */
static void seal(const struct sk_buff *skb, u8 family, u8 protocol, void *header, u32 len)
{
	struct tcphdr *tcp = header;
	struct udphdr *udp = header;
	__sum16 *check = protocol == IPPROTO_TCP ? &tcp->check : &udp->check;

	if (protocol == IPPROTO_UDP)
		udp->len = htons(len);
	*check = 0;
	*check = checksum(skb, family, protocol, csum_partial(header, len, 0), len);
	if (protocol == IPPROTO_UDP && !*check)
		*check = CSUM_MANGLED_0;
}

/*
 * Tracking never sees the bytes that the module puts into a TCP stream. Unless it is told to be
 * liberal, it calls their acknowledgement invalid, and that packet then misses NAT.
 */
static void excuse_from_window(const struct sk_buff *skb)
{
#if IS_ENABLED(CONFIG_NF_CONNTRACK)
	enum ip_conntrack_info info;
	struct nf_conn *ct = nf_ct_get(skb, &info);

	if (!ct || nf_ct_protonum(ct) != IPPROTO_TCP)
		return;
	spin_lock_bh(&ct->lock);
	ct->proto.tcp.seen[IP_CT_DIR_ORIGINAL].flags |= IP_CT_TCP_FLAG_BE_LIBERAL;
	ct->proto.tcp.seen[IP_CT_DIR_REPLY].flags |= IP_CT_TCP_FLAG_BE_LIBERAL;
	spin_unlock_bh(&ct->lock);
#endif
}

/* Writes the header of a reply with data and a FIN, or else of a reset (RFC 9293, 3.10.7.1). */
static void write_tcp_reply(struct tcphdr *tcp, const struct bloom_message *message, bool has_data)
{
	const struct tcphdr *asked = &message->tcp;

	*tcp = (struct tcphdr){
		.source = asked->dest,
		.dest = asked->source,
		.seq = asked->ack ? asked->ack_seq : 0,
		.doff = sizeof(*tcp) / 4,
		.rst = !has_data,
		.psh = has_data,
		.fin = has_data,
		.ack = has_data || !asked->ack,
		.window = has_data ? htons(1024) : 0,
	};
	if (tcp->ack)
		tcp->ack_seq = htonl(ntohl(asked->seq) + asked->syn + asked->fin +
				     message->payload.len);
}

bool bloom_reply(struct sk_buff *skb, const struct nf_hook_state *state,
		 const struct bloom_message *message, const u8 *payload, u32 len)
{
	bool tcp = message->protocol == IPPROTO_TCP;
	u32 size = tcp ? sizeof(struct tcphdr) : sizeof(struct udphdr);
	struct sk_buff *reply;
	void *header;

	if (!(tcp ? message->tcp.source : message->udp.source) ||
	    !has_right_checksum(skb, state->pf, message))
		return false;
	reply = bloom_reply_alloc(skb, state, message->protocol, size + len);
	if (!reply)
		return false;

	header = skb_transport_header(reply);
	if (tcp)
		write_tcp_reply(header, message, len);
	else
		*(struct udphdr *)header = (struct udphdr){ .source = message->udp.dest,
							    .dest = message->udp.source };
	if (len)
		memcpy(header + size, payload, len);
	if (len && tcp)
		excuse_from_window(skb);
	seal(reply, state->pf, message->protocol, header, size + len);
	return bloom_reply_send(reply, skb, state);
}

void bloom_reply_reset(struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct bloom_message message;

	if (bloom_message_read(&message, skb, state->pf) && message.protocol == IPPROTO_TCP &&
	    !message.tcp.rst)
		bloom_reply(skb, state, &message, NULL, 0);
}

/* A later fragment gets no error, and of ICMP's own messages only an echo request does. */
static bool may_get_error(const struct sk_buff *skb, u8 family)
{
	bool ipv4 = family == NFPROTO_IPV4;
	u8 protocol, type;
	int offset = bloom_packet_transport(skb, family, &protocol);

	if (offset < 0)
		return false;
	if (protocol != (ipv4 ? IPPROTO_ICMP : IPPROTO_ICMPV6))
		return true;
	return !skb_copy_bits(skb, offset, &type, 1) &&
	       type == (ipv4 ? ICMP_ECHO : ICMPV6_ECHO_REQUEST);
}

/* This error has the same layout in ICMP and ICMPv6. */
void bloom_reply_prohibited(struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct bloom_bytes quoted = ip_packet(skb, state->pf);
	bool ipv4 = state->pf == NFPROTO_IPV4;
	struct sk_buff *reply;
	struct icmphdr *icmp;
	__wsum sum;
	u32 len;

	if (!may_get_error(skb, state->pf) || !__ratelimit(&error_limit))
		return;
	len = min_t(u32, sizeof(*icmp) + quoted.len,
		    ipv4 ? MAX_ERROR_IPV4 - sizeof(struct iphdr) :
			   MAX_ERROR_IPV6 - sizeof(struct ipv6hdr));
	reply = bloom_reply_alloc(skb, state, ipv4 ? IPPROTO_ICMP : IPPROTO_ICMPV6, len);
	if (!reply)
		return;

	icmp = icmp_hdr(reply);
	*icmp = (struct icmphdr){
		.type = ipv4 ? ICMP_DEST_UNREACH : ICMPV6_DEST_UNREACH,
		.code = ipv4 ? ICMP_PKT_FILTERED : ICMPV6_ADM_PROHIBITED,
	};
	bloom_bytes_copy(&quoted, 0, skb_transport_header(reply) + sizeof(*icmp),
			 len - sizeof(*icmp));
	sum = csum_partial(icmp, len, 0);
	icmp->checksum =
		ipv4 ? csum_fold(sum) : checksum(reply, state->pf, IPPROTO_ICMPV6, sum, len);
	bloom_reply_send(reply, skb, state);
}

void bloom_reply_quic_close(struct sk_buff *skb, const struct nf_hook_state *state,
			    const struct bloom_quic_ids *ids)
{
	u8 close[BLOOM_QUIC_CLOSE_SIZE];
	u32 len = bloom_quic_write_close(close, ids, BLOOM_ROLE_SERVER);
	struct bloom_message message;

	if (len && bloom_message_read(&message, skb, state->pf))
		bloom_reply(skb, state, &message, close, len);
}

/* Gives the packet @len bytes from its transport header on. Returns those for writing, or NULL. */
static void *resize(struct sk_buff *skb, u8 family, const struct bloom_message *message, u32 len)
{
	u32 size = message->offset + len, kept = min(size, skb->len);

	/* A clone shares its bytes, for example with a capture. */
	if (skb_shared(skb) || skb_unclone(skb, GFP_ATOMIC))
		return NULL;
	skb_gso_reset(skb);
	skb->ip_summed = CHECKSUM_NONE;
	if (pskb_trim(skb, kept) || skb_linearize(skb))
		return NULL;
	if (size - kept > skb_tailroom(skb) && pskb_expand_head(skb, 0, size - kept, GFP_ATOMIC))
		return NULL;
	skb_put(skb, size - kept);

	size -= skb_network_offset(skb);
	if (family == NFPROTO_IPV4) {
		ip_hdr(skb)->tot_len = htons(size);
		ip_send_check(ip_hdr(skb));
	} else {
		ipv6_hdr(skb)->payload_len = htons(size - sizeof(struct ipv6hdr));
	}
	return skb->data + message->offset;
}

bool bloom_replace_datagram(struct sk_buff *skb, u8 family, const struct bloom_message *message,
			    const u8 *payload, u32 len)
{
	struct udphdr *udp;

	/* The new checksum would hide that the packet is damaged. */
	if (!has_right_checksum(skb, family, message))
		return false;
	udp = resize(skb, family, message, sizeof(*udp) + len);
	if (!udp)
		return false;
	memcpy(udp + 1, payload, len);
	seal(skb, family, IPPROTO_UDP, udp, sizeof(*udp) + len);
	return true;
}

bool bloom_edit_payload(struct sk_buff *skb, u8 family, const struct bloom_message *message,
			bool (*edit)(u8 *payload, u32 len, void *context), void *context)
{
	u32 len = header_len(message) + message->payload.len;

	if (!has_right_checksum(skb, family, message) || skb_shared(skb) ||
	    skb_ensure_writable(skb, message->offset + len) ||
	    !edit(skb->data + message->payload.offset, message->payload.len, context))
		return false;
	/* A checksum that is left to the device does not cover the payload yet. */
	if (skb->ip_summed != CHECKSUM_PARTIAL)
		seal(skb, family, message->protocol, skb->data + message->offset, len);
	return true;
}

bool bloom_replace_with_quic_close(struct sk_buff *skb, u8 family, const struct bloom_quic_ids *ids)
{
	u32 len = sizeof(struct udphdr) + BLOOM_QUIC_MIN_DATAGRAM;
	struct bloom_message message;
	struct udphdr *udp;

	if (!bloom_message_read(&message, skb, family) ||
	    message.payload.len < BLOOM_QUIC_MIN_DATAGRAM)
		return false;
	udp = resize(skb, family, &message, len);
	if (!udp || !bloom_quic_write_close((u8 *)(udp + 1), ids, BLOOM_ROLE_CLIENT))
		return false;
	seal(skb, family, IPPROTO_UDP, udp, len);
	return true;
}

void bloom_reset_receiver(struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct bloom_message message;
	struct sk_buff *reset;
	struct tcphdr *tcp;

	if (!bloom_message_read(&message, skb, state->pf) || message.protocol != IPPROTO_TCP)
		return;
	reset = skb_clone(skb, GFP_ATOMIC);
	tcp = reset ? resize(reset, state->pf, &message, sizeof(*tcp)) : NULL;
	if (!tcp) {
		kfree_skb(reset);
		return;
	}
	tcp_flag_word(tcp) = TCP_FLAG_RST | TCP_FLAG_ACK;
	tcp->doff = sizeof(*tcp) / 4;
	seal(reset, state->pf, IPPROTO_TCP, tcp, sizeof(*tcp));
	bloom_resubmit(reset, state);
}

/* The ingress hook has no function that goes on with a packet, so its device receives it anew. */
void bloom_resubmit(struct sk_buff *skb, const struct nf_hook_state *state)
{
	if (state->hook == NF_INET_INGRESS)
		netif_rx(skb);
	else
		NF_HOOK(state->pf, state->hook, state->net, state->sk, skb, state->in, state->out,
			state->okfn);
}
