// SPDX-License-Identifier: GPL-2.0
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/ip6_checksum.h>
#include <net/tcp.h>
#include <net/udp.h>

#include "packet.h"
#include "reply.h"
#include "shared/wire/quic_packet.h"

#define HOP_LIMIT 64

/* Returns the offset of the header of @protocol, or a negative value. A fragment has none. */
static int whole_transport(const struct sk_buff *skb, u8 family, u8 protocol)
{
	unsigned int fragment_at = 0;
	int offset;
	u8 found;

	if (family == NFPROTO_IPV4 ? ip_is_fragment(ip_hdr(skb)) :
	    ipv6_find_hdr(skb, &fragment_at, NEXTHDR_FRAGMENT, NULL, NULL) >= 0)
		return -1;
	offset = bloom_packet_transport(skb, family, &found);
	return found == protocol ? offset : -1;
}

/* Sums the @len bytes at @header, whose own checksum is zero, with the packet's pseudo-header. */
static __sum16 checksum(const struct sk_buff *skb, u8 family, u8 protocol, const void *header,
			u32 len)
{
	__wsum sum = csum_partial(header, len, 0);

	if (family == NFPROTO_IPV4)
		return csum_tcpudp_magic(ip_hdr(skb)->saddr, ip_hdr(skb)->daddr, len, protocol,
					 sum);
	return csum_ipv6_magic(&ipv6_hdr(skb)->saddr, &ipv6_hdr(skb)->daddr, len, protocol, sum);
}

static void finish_udp(const struct sk_buff *skb, u8 family, struct udphdr *udp, u32 len)
{
	udp->len = htons(sizeof(*udp) + len);
	udp->check = 0;
	udp->check = checksum(skb, family, IPPROTO_UDP, udp, sizeof(*udp) + len) ?: CSUM_MANGLED_0;
}

/* Cuts the packet to @len bytes of @protocol, and returns those for writing, or NULL. */
static void *cut_for_writing(struct sk_buff *skb, u8 family, u8 protocol, u32 len)
{
	int offset = whole_transport(skb, family, protocol);

	/* A clone shares its bytes, for example with a capture. */
	if (offset < 0 || offset + len > skb->len || skb_unclone(skb, GFP_ATOMIC))
		return NULL;
	skb_gso_reset(skb);
	skb->ip_summed = CHECKSUM_NONE;
	if (pskb_trim(skb, offset + len) || skb_ensure_writable(skb, offset + len))
		return NULL;

	len = skb->len - skb_network_offset(skb);
	if (family == NFPROTO_IPV4) {
		ip_hdr(skb)->tot_len = htons(len);
		ip_send_check(ip_hdr(skb));
	} else {
		ipv6_hdr(skb)->payload_len = htons(len - sizeof(struct ipv6hdr));
	}
	return skb->data + offset;
}

static bool replace_with_reset(struct sk_buff *skb, u8 family)
{
	struct tcphdr *tcp = cut_for_writing(skb, family, IPPROTO_TCP, sizeof(*tcp));

	if (!tcp)
		return false;
	tcp_flag_word(tcp) = TCP_FLAG_RST | TCP_FLAG_ACK;
	tcp->doff = sizeof(*tcp) / 4;
	tcp->check = 0;
	tcp->check = checksum(skb, family, IPPROTO_TCP, tcp, sizeof(*tcp));
	return true;
}

void bloom_reset_server(struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct sk_buff *reset;

	if (whole_transport(skb, state->pf, IPPROTO_TCP) < 0)
		return;
	reset = pskb_copy(skb, GFP_ATOMIC);
	if (reset && replace_with_reset(reset, state->pf))
		NF_HOOK(state->pf, state->hook, state->net, state->sk, reset, state->in, state->out,
			state->okfn);
	else
		kfree_skb(reset);
}

bool bloom_replace_with_quic_close(struct sk_buff *skb, u8 family, const struct bloom_quic_ids *ids)
{
	struct udphdr *udp = cut_for_writing(skb, family, IPPROTO_UDP,
					     sizeof(*udp) + BLOOM_QUIC_MIN_DATAGRAM);

	if (!udp || !bloom_quic_write_close((u8 *)(udp + 1), ids, BLOOM_ROLE_CLIENT))
		return false;
	finish_udp(skb, family, udp, BLOOM_QUIC_MIN_DATAGRAM);
	return true;
}

/* A reply comes from the request's destination, which therefore must be a single host. */
static bool is_unicast(const struct sk_buff *skb, u8 family)
{
	if (skb->pkt_type == PACKET_BROADCAST || skb->pkt_type == PACKET_MULTICAST)
		return false;
	if (family == NFPROTO_IPV4)
		return !(skb_rtable(skb)->rt_flags & (RTCF_BROADCAST | RTCF_MULTICAST));
	return ipv6_addr_type(&ipv6_hdr(skb)->saddr) & ipv6_addr_type(&ipv6_hdr(skb)->daddr) &
	       IPV6_ADDR_UNICAST;
}

/* The lengths and IPv4's checksum are filled in when the reply is sent. */
static void put_ip_header(struct sk_buff *reply, const struct sk_buff *request, u8 family)
{
	skb_reset_network_header(reply);
	if (family == NFPROTO_IPV4) {
		*(struct iphdr *)skb_put(reply, sizeof(struct iphdr)) = (struct iphdr){
			.version = 4,
			.ihl = sizeof(struct iphdr) / 4,
			.frag_off = htons(IP_DF),
			.ttl = HOP_LIMIT,
			.protocol = IPPROTO_UDP,
			.saddr = ip_hdr(request)->daddr,
			.daddr = ip_hdr(request)->saddr,
		};
	} else {
		*(struct ipv6hdr *)skb_put(reply, sizeof(struct ipv6hdr)) = (struct ipv6hdr){
			.version = 6,
			.nexthdr = IPPROTO_UDP,
			.hop_limit = HOP_LIMIT,
			.saddr = ipv6_hdr(request)->daddr,
			.daddr = ipv6_hdr(request)->saddr,
		};
	}
	reply->protocol = htons(family == NFPROTO_IPV4 ? ETH_P_IP : ETH_P_IPV6);
	skb_set_transport_header(reply, reply->len);
}

/* The reply belongs to the request's tracked connection, so that NAT is undone for it. */
static void send_reply(struct sk_buff *reply, struct sk_buff *request,
		       const struct nf_hook_state *state)
{
	bool ipv4 = state->pf == NFPROTO_IPV4;
	struct net *net = state->net;

	skb_dst_set_noref(reply, skb_dst(request));
	reply->mark = ipv4 ? IP4_REPLY_MARK(net, request->mark) : 0;
#if IS_ENABLED(CONFIG_IPV6)
	if (!ipv4)
		reply->mark = IP6_REPLY_MARK(net, request->mark);
#endif
	if (ipv4 ? ip_route_me_harder(net, state->sk, reply, RTN_UNSPEC) :
		   nf_ip6_route_me_harder(net, state->sk, reply)) {
		kfree_skb(reply);
		return;
	}
	nf_ct_attach(reply, request);
	if (ipv4)
		ip_local_out(net, NULL, reply);
	else
		ip6_local_out(net, NULL, reply);
}

static void reply_udp(struct sk_buff *request, const struct nf_hook_state *state, const u8 *payload,
		      u32 len)
{
	int offset = whole_transport(request, state->pf, IPPROTO_UDP);
	struct udphdr asked, *udp;
	struct sk_buff *reply;

	if (offset < 0 || skb_copy_bits(request, offset, &asked, sizeof(asked)) ||
	    !skb_dst(request) || !is_unicast(request, state->pf))
		return;
	reply = alloc_skb(LL_MAX_HEADER + sizeof(struct ipv6hdr) + sizeof(*udp) + len, GFP_ATOMIC);
	if (!reply)
		return;
	skb_reserve(reply, LL_MAX_HEADER);
	put_ip_header(reply, request, state->pf);
	udp = skb_put(reply, sizeof(*udp));
	udp->source = asked.dest;
	udp->dest = asked.source;
	skb_put_data(reply, payload, len);
	finish_udp(reply, state->pf, udp, len);
	send_reply(reply, request, state);
}

void bloom_reply_quic_close(struct sk_buff *skb, const struct nf_hook_state *state,
			    const struct bloom_quic_ids *ids)
{
	u8 close[BLOOM_QUIC_CLOSE_SIZE];
	u32 len = bloom_quic_write_close(close, ids, BLOOM_ROLE_SERVER);

	if (len)
		reply_udp(skb, state, close, len);
}
