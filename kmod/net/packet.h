/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A matcher looks a packet's addresses and names up in one list, for a rule or for xt_bloom. The
 * calls that take a packet need the RCU read lock, which netfilter hooks hold, and never sleep. The
 * packet's IP header must be in its linear part.
 */
#ifndef BLOOM_NET_PACKET_H
#define BLOOM_NET_PACKET_H

#include <linux/netfilter.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "names.h"
#include "objects/handle.h"
#include "shared/blocklist/fast_path.h"

/**
 * struct bloom_matcher - what a rule looks for
 * @bloom: its blocklist or filter
 * @matches: a mask of enum bloom_packet_match
 * @prefiltered: @matches if bloom_packet_is_clear() can decide about all of them, and else zero
 * @names: the namespace's matching of names, if it looks for any
 * @bit: what stands for it in the masks of @names, or zero
 */
struct bloom_matcher {
	struct bloom *bloom;
	u32 matches;
	u32 prefiltered;
	struct bloom_names *names;
	u64 bit;
};

/*
 * These may sleep. With @adds, the name must be a filter's and @matches addresses. @counter is as
 * in struct bloom_name_list.
 */
struct bloom_matcher *bloom_matcher_create(struct net *net, const char *name, u32 matches,
					   bool adds, u32 counter);
void bloom_matcher_free(struct bloom_matcher *matcher);

/* Whether @bloom has the packet's source or destination address, as @match says. */
bool bloom_packet_address_listed(struct bloom *bloom, const struct sk_buff *skb, u8 family,
				 u32 match);

/* Returns the enum bloom_packet_match of an address that is listed, or zero. */
u32 bloom_packet_match_addresses(const struct bloom_matcher *matcher, const struct sk_buff *skb,
				 u8 family);

/* Whether the packet has a listed address, or belongs to a connection with a listed name. */
bool bloom_packet_matches(const struct bloom_matcher *matcher, const struct sk_buff *skb,
			  u8 family);

/* Adds the packet's addresses to the filter. */
void bloom_packet_add(const struct bloom_matcher *matcher, const struct sk_buff *skb, u8 family);

/* Returns the offset of the transport header, or a negative value if the packet has none. */
static inline int bloom_packet_transport(const struct sk_buff *skb, u8 family, u8 *protocol)
{
	int offset = skb_network_offset(skb);
	__be16 fragment;

	if (family == NFPROTO_IPV4) {
		*protocol = ip_hdr(skb)->protocol;
		return ip_hdr(skb)->frag_off & htons(IP_OFFSET) ? -1 :
								  offset + 4 * ip_hdr(skb)->ihl;
	}
	*protocol = ipv6_hdr(skb)->nexthdr;
	offset = ipv6_skip_exthdr(skb, offset + sizeof(struct ipv6hdr), protocol, &fragment);
	return fragment & htons(IP6_OFFSET) ? -1 : offset;
}

/* The packet's source or destination address, as @match says. IPv4 is left unmapped. */
static __always_inline struct bloom_addr bloom_packet_addr(const struct sk_buff *skb, u8 family,
							   u32 match)
{
	bool source = match == BLOOM_MATCH_SRC;

	if (family == NFPROTO_IPV4)
		return (struct bloom_addr){ 0, ntohl(source ? ip_hdr(skb)->saddr :
							      ip_hdr(skb)->daddr) };
	return bloom_addr_get(source ? ipv6_hdr(skb)->saddr.s6_addr : ipv6_hdr(skb)->daddr.s6_addr);
}

static __always_inline bool bloom_packet_may_be_blocked(const struct bloom_list *list,
							const struct sk_buff *skb, u8 family,
							u32 match)
{
	return bloom_list_may_block(list, bloom_packet_addr(skb, family, match),
				    family == NFPROTO_IPV4);
}

/*
 * Whether the list's Bloom filters alone show that the packet does not match, as they do for nearly
 * all. If not, the caller goes on to the exact lookup. @family should be a constant.
 */
static __always_inline bool bloom_packet_is_clear(const struct bloom_matcher *matcher,
						  const struct sk_buff *skb, u8 family)
{
	struct bloom *bloom = matcher->bloom;
	u32 matches = matcher->prefiltered;
	const struct bloom_list *list;

	if (!matches)
		return false;
	list = bloom_list_of(rcu_dereference(bloom->body));
	if ((matches & BLOOM_MATCH_SRC &&
	     bloom_packet_may_be_blocked(list, skb, family, BLOOM_MATCH_SRC)) ||
	    (matches & BLOOM_MATCH_DST &&
	     bloom_packet_may_be_blocked(list, skb, family, BLOOM_MATCH_DST)))
		return false;
	bloom_cpu_add(bloom->stats->tests, 1 + (matches == BLOOM_MATCH_ADDRESSES));
	return true;
}

/* Room for an address as text. */
#define BLOOM_ADDRESS_SIZE 48

/* Writes the address that is @match as inet_ntop() would. Returns the length. */
size_t bloom_packet_address(char *text, const struct sk_buff *skb, u8 family, u32 match);

#endif /* BLOOM_NET_PACKET_H */
