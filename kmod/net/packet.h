/* SPDX-License-Identifier: GPL-2.0 */
/* Judging a packet, for rules and for xt_bloom. Callers hold the RCU read lock, as hooks do. */
#ifndef BLOOM_NET_PACKET_H
#define BLOOM_NET_PACKET_H

#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/netfilter.h>

#include "core/list.h"
#include "handle.h"

/* Holds a blocklist or a filter for bloom_put(). May sleep. */
struct bloom *bloom_packet_hold(struct net *net, const char *name, bool must_be_filter);

/* Returns the first of @matches, a mask of enum bloom_packet_match, that is listed; or zero. */
u32 bloom_packet_match(struct bloom *bloom, const struct sk_buff *skb, u8 family, u32 matches);

/* Adds the addresses in @matches to a filter. */
void bloom_packet_add(struct bloom *bloom, const struct sk_buff *skb, u8 family, u32 matches);

/* Whether the filters alone show that an IPv4 packet is clear, as nearly all are. */
static __always_inline bool bloom_packet_is_clear(struct bloom *bloom, const struct sk_buff *skb,
						  u32 matches)
{
	const struct iphdr *ip = ip_hdr(skb);
	const struct bloom_list *list;

	if (bloom->ops != &bloom_list_ops)
		return false;
	list = bloom_list_of(rcu_dereference(bloom->body));
	if ((matches & BLOOM_MATCH_SRC && bloom_list_may_block(list, ntohl(ip->saddr))) ||
	    (matches & BLOOM_MATCH_DST && bloom_list_may_block(list, ntohl(ip->daddr))))
		return false;
	bloom_cpu_add(bloom->stats->tests, 1 + (matches == BLOOM_MATCH_ALL));
	return true;
}

/* Room for an address as text. */
#define BLOOM_ADDRESS_SIZE 48

/* Writes the address that is @match as inet_ntop() would. Returns the length. */
size_t bloom_packet_address(char *text, const struct sk_buff *skb, u8 family, u32 match);

#endif /* BLOOM_NET_PACKET_H */
