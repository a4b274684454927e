// SPDX-License-Identifier: GPL-2.0
/* The kernel's helpers are looked up when a rule needs them, so insmod needs no other module. */
#include <linux/icmp.h>
#include <linux/icmpv6.h>
#include <linux/kmod.h>
#include <linux/module.h>
#include <net/ipv6.h>
#include <net/ndisc.h>
#include <net/netfilter/ipv4/nf_reject.h>
#include <net/netfilter/ipv6/nf_reject.h>
#include <net/tcp.h>

#include "packet.h"
#include "reject.h"
#include "reply.h"

#define HAS_IPV6 IS_ENABLED(CONFIG_IPV6)

/* These are valid while any rule rejects. Each such rule stores the same values in them. */
static typeof(nf_send_reset) *send_reset4;
static typeof(nf_send_unreach) *send_unreach4;
static typeof(nf_send_reset6) *send_reset6;
static typeof(nf_send_unreach6) *send_unreach6;

int bloom_reject_get(void)
{
	typeof(nf_send_reset) *reset4 = symbol_request(nf_send_reset);
	typeof(nf_send_reset6) *reset6 = HAS_IPV6 && reset4 ? symbol_request(nf_send_reset6) : NULL;

	if (!reset4)
		return -ENOPKG;
	if (HAS_IPV6 && !reset6) {
		symbol_put(nf_send_reset);
		return -ENOPKG;
	}
	WRITE_ONCE(send_reset4, reset4);
	WRITE_ONCE(send_reset6, reset6);
	WRITE_ONCE(send_unreach4, symbol_get(nf_send_unreach));
	WRITE_ONCE(send_unreach6, HAS_IPV6 ? symbol_get(nf_send_unreach6) : NULL);
	return 0;
}

void bloom_reject_put(void)
{
	if (HAS_IPV6) {
		symbol_put(nf_send_unreach6);
		symbol_put(nf_send_reset6);
	}
	symbol_put(nf_send_unreach);
	symbol_put(nf_send_reset);
}

/* Returns byte @at of the transport header, or a negative value unless its protocol is @wanted. */
static int transport_byte(const struct sk_buff *skb, u8 family, u8 wanted, int at)
{
	u8 protocol, byte;
	int offset = bloom_packet_transport(skb, family, &protocol);

	if (offset < 0 || protocol != wanted || skb_copy_bits(skb, offset + at, &byte, 1))
		return -1;
	return byte;
}

static int tcp_flags(const struct sk_buff *skb, u8 family)
{
	return transport_byte(skb, family, IPPROTO_TCP, 13);
}

static int icmp_type(const struct sk_buff *skb, u8 family)
{
	return transport_byte(skb, family, family == NFPROTO_IPV4 ? IPPROTO_ICMP : IPPROTO_ICMPV6,
			      0);
}

void bloom_reject(struct sk_buff *skb, const struct nf_hook_state *state)
{
	bool unrouted = state->hook == NF_INET_INGRESS || state->hook == NF_INET_PRE_ROUTING;
	bool tcp = tcp_flags(skb, state->pf) >= 0;

	/* The kernel's helpers need a route, so on the early hooks the module answers itself. */
	if (unrouted && tcp)
		bloom_reply_reset(skb, state);
	else if (unrouted)
		bloom_reply_prohibited(skb, state);
	else if (state->pf == NFPROTO_IPV4 && tcp)
		bloom_send_reset(READ_ONCE(send_reset4), state->net, state->sk, skb, state->hook);
	else if (state->pf == NFPROTO_IPV4)
		READ_ONCE(send_unreach4)(skb, ICMP_PKT_FILTERED, state->hook);
	else if (tcp)
		bloom_send_reset(READ_ONCE(send_reset6), state->net, state->sk, skb, state->hook);
	else
		READ_ONCE(send_unreach6)(state->net, skb, ICMPV6_ADM_PROHIBITED, state->hook);
}

bool bloom_is_own_refusal(const struct sk_buff *skb, const struct nf_hook_state *state)
{
	int flags;

	if (state->in && !(state->in->flags & IFF_LOOPBACK))
		return false;
	flags = tcp_flags(skb, state->pf);
	if (flags >= 0)
		return flags & TCPHDR_RST;
	return icmp_type(skb, state->pf) ==
	       (state->pf == NFPROTO_IPV4 ? ICMP_DEST_UNREACH : ICMPV6_DEST_UNREACH);
}

bool bloom_is_neighbour_discovery(const struct sk_buff *skb, const struct nf_hook_state *state)
{
	int type;

	/* Only a sender on the link can leave the hop limit at its maximum. */
	if (state->pf != NFPROTO_IPV6 || state->hook == NF_INET_FORWARD ||
	    ipv6_hdr(skb)->hop_limit != 255)
		return false;
	type = icmp_type(skb, state->pf);
	return type == NDISC_NEIGHBOUR_SOLICITATION || type == NDISC_NEIGHBOUR_ADVERTISEMENT;
}
