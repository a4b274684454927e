/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Decides whether a packet is in a rule's scope. The tests are for netfilter hooks: they need the
 * RCU read lock, and never sleep. Only the pause of a scope changes once packets can see it.
 *
 * A scope names a connection's clients and the port of its server. Those are the source address and
 * the destination port of a request, and the other way round for a packet that goes back: a DNS
 * answer, or any packet of a connection whose name has earned it a mark.
 */
#ifndef BLOOM_NET_SCOPE_H
#define BLOOM_NET_SCOPE_H

#include <linux/timekeeping.h>

#include "packet.h"
#include "shared/wire/selector.h"

/* The tests that a scope needs. */
enum bloom_check {
	BLOOM_CHECK_INTERFACE = BIT(0),
	BLOOM_CHECK_FROM = BIT(1),
	BLOOM_CHECK_NOT_FROM = BIT(2),
	BLOOM_CHECK_PORT = BIT(3),
	BLOOM_CHECK_PROTOCOL = BIT(4),
	BLOOM_CHECK_NEW = BIT(5),
	BLOOM_CHECK_MARK = BIT(6),
	BLOOM_CHECK_PAUSE = BIT(7),
	/* Some packets are in scope although their source or destination port is not. */
	BLOOM_CHECK_ANSWERS = BIT(8),	/* those from port 53, if they are when turned round */
	BLOOM_CHECK_REPLIES = BIT(9),	/* all that are when turned round */
	BLOOM_CHECK_FRAGMENTS = BIT(10),	/* later fragments, which have a name but no port */
};

#define BLOOM_CHECK_EXCEPTIONS	(BLOOM_CHECK_ANSWERS | BLOOM_CHECK_REPLIES | BLOOM_CHECK_FRAGMENTS)
#define BLOOM_CHECK_TRANSPORT	(BLOOM_CHECK_PORT | BLOOM_CHECK_PROTOCOL | BLOOM_CHECK_NEW | \
				 BLOOM_CHECK_EXCEPTIONS)

/* The clients of --from or --not-from. @list is NULL if there are only networks. */
struct bloom_client_set {
	struct bloom *list;
	struct bloom_networks networks;
};

/**
 * struct bloom_rule_scope - a rule's scope, ready for packets
 * @checks: a mask of enum bloom_check, which is zero if every packet is in scope
 * @paused_until: as in struct bloom_rule_spec
 * @interface: matches the names of its interfaces
 * @spec: what the user asked for
 * @from: the clients
 * @not_from: the exempt clients
 */
struct bloom_rule_scope {
	u32 checks;
	u32 paused_until;
	struct bloom_pattern interface;
	struct bloom_scope spec;
	struct bloom_client_set from;
	struct bloom_client_set not_from;
};

/**
 * struct bloom_transport - what scopes need from a packet's transport header; starts zeroed
 * @port: the destination port, or BLOOM_NO_PORT
 * @traits: the bits of BLOOM_CHECK_EXCEPTIONS that apply to the packet, and BLOOM_CHECK_NEW if it
 *	is a TCP SYN; never zero once the header has been read
 * @protocol: the IP protocol
 */
struct bloom_transport {
	u32 port;
	u16 traits;
	u8 protocol;
};

/* These may sleep. @spec is valid. The first holds the lists of clients, or returns an error. */
int bloom_scope_init(struct bloom_rule_scope *scope, struct net *net,
		     const struct bloom_rule_spec *spec);
void bloom_scope_destroy(struct bloom_rule_scope *scope);

/* The caller keeps other writers away. */
void bloom_scope_pause(struct bloom_rule_scope *scope, u32 until);

static inline bool bloom_scope_is_paused(const struct bloom_rule_scope *scope)
{
	u32 until = READ_ONCE(scope->paused_until);

	return until == BLOOM_PAUSE_FOREVER || (u64)ktime_get_real_seconds() < until;
}

/*
 * These tell, for a packet that bloom_scope_admits(), what of it is in scope: its addresses, a name
 * that it asks for, the names in it as a DNS answer, and its connection in either direction.
 */
bool bloom_scope_has_addresses(const struct bloom_rule_scope *scope, const struct sk_buff *skb,
			       u8 family);
bool bloom_scope_has_request(const struct bloom_rule_scope *scope, const struct sk_buff *skb,
			     u8 family);
bool bloom_scope_has_answer(const struct bloom_rule_scope *scope, const struct sk_buff *skb,
			    u8 family);
bool bloom_scope_has_connection(const struct bloom_rule_scope *scope, const struct sk_buff *skb,
				u8 family);

/* What bloom_scope_admits() does not do inline. */
struct bloom_transport bloom_read_transport(const struct sk_buff *skb, u8 family);
bool bloom_scope_makes_exception(const struct bloom_rule_scope *scope, const struct sk_buff *skb,
				 u8 family, u32 exceptions);
bool bloom_is_tracked_as_new(const struct sk_buff *skb);

/*
 * Whether the address that is @match belongs to @set. A list that only stands in for a damaged one
 * cannot tell, and gives @if_damaged.
 */
static __always_inline bool bloom_client_set_has(const struct bloom_client_set *set,
						 const struct sk_buff *skb, u8 family, u32 match,
						 bool if_damaged)
{
	const void *address;

	if (family == NFPROTO_IPV4)
		address = match == BLOOM_MATCH_SRC ? &ip_hdr(skb)->saddr : &ip_hdr(skb)->daddr;
	else
		address = match == BLOOM_MATCH_SRC ? &ipv6_hdr(skb)->saddr : &ipv6_hdr(skb)->daddr;
	if (bloom_networks_have(&set->networks, family != NFPROTO_IPV4, address))
		return true;
	if (likely(!set->list))
		return false;
	return (if_damaged && rcu_dereference(set->list->body)->damaged) ||
	       bloom_packet_address_listed(set->list, skb, family, match);
}

/* Whether the address that is @match is a client in scope. Where that is unknown, it is not. */
static __always_inline bool bloom_scope_has_client(const struct bloom_rule_scope *scope, u32 checks,
						   const struct sk_buff *skb, u8 family, u32 match)
{
	if (checks & BLOOM_CHECK_NOT_FROM &&
	    bloom_client_set_has(&scope->not_from, skb, family, match, true))
		return false;
	return !(checks & BLOOM_CHECK_FROM) ||
	       bloom_client_set_has(&scope->from, skb, family, match, false);
}

static __always_inline bool bloom_scope_has_device(const struct bloom_rule_scope *scope,
						   const struct net_device *device)
{
	return device && bloom_pattern_matches(&scope->interface, device->name);
}

/* TCP goes by its flags, so that a connection which is older than the tracking is not new. */
static __always_inline bool bloom_is_first_packet(const struct sk_buff *skb,
						  const struct bloom_transport *transport)
{
	if (transport->protocol == IPPROTO_TCP)
		return transport->traits & BLOOM_CHECK_NEW;
	return bloom_is_tracked_as_new(skb);
}

/*
 * Whether the rule must look at the packet. @checks is the scope's, read once by the caller.
 * @transport is filled in for the first rule that needs it, and kept for the others.
 */
static __always_inline bool bloom_scope_admits(const struct bloom_rule_scope *scope, u32 checks,
					       const struct sk_buff *skb,
					       const struct nf_hook_state *state, u8 family,
					       struct bloom_transport *transport)
{
	if (checks & BLOOM_CHECK_INTERFACE && !bloom_scope_has_device(scope, state->in) &&
	    !bloom_scope_has_device(scope, state->out))
		return false;
	if (checks & (BLOOM_CHECK_TRANSPORT | BLOOM_CHECK_MARK | BLOOM_CHECK_PAUSE)) {
		if ((skb->mark & scope->spec.mask) != scope->spec.mark ||
		    (checks & BLOOM_CHECK_PAUSE && bloom_scope_is_paused(scope)))
			return false;
		if (!transport->traits && checks & BLOOM_CHECK_TRANSPORT)
			*transport = bloom_read_transport(skb, family);
		if (checks & BLOOM_CHECK_PROTOCOL && transport->protocol != scope->spec.protocol)
			return false;
		if (checks & BLOOM_CHECK_PORT &&
		    !bloom_scope_has_port(&scope->spec, transport->port))
			goto outside;
		if (checks & BLOOM_CHECK_NEW && !bloom_is_first_packet(skb, transport))
			return false;
	}
	if (bloom_scope_has_client(scope, checks, skb, family, BLOOM_MATCH_SRC))
		return true;
outside:
	checks &= transport->traits & BLOOM_CHECK_EXCEPTIONS;
	return unlikely(checks) && bloom_scope_makes_exception(scope, skb, family, checks);
}

/*
 * Whether the bytes after the fixed IP header, at @skb->data, are the packet's ports if it has any,
 * and can be read in place.
 */
static __always_inline bool bloom_has_plain_ports(const struct sk_buff *skb, u8 family)
{
	const struct ipv6hdr *ipv6 = (const void *)skb->data;
	const struct iphdr *ip = (const void *)skb->data;

	if (family == NFPROTO_IPV4)
		return skb->data[0] == 0x45 && !(ip->frag_off & htons(IP_OFFSET)) &&
		       skb_headlen(skb) >= sizeof(*ip) + 2 * sizeof(__be16);
	return (ipv6->nexthdr == IPPROTO_UDP || ipv6->nexthdr == IPPROTO_TCP) &&
	       skb_headlen(skb) >= sizeof(*ipv6) + 2 * sizeof(__be16);
}

/*
 * Whether it takes no call to see that the packet is out of scope, as it does for nearly all that
 * are. If not, the caller goes on to bloom_scope_admits(). This is not for the ingress hook, since
 * the IP header must be at @skb->data.
 */
static __always_inline bool bloom_scope_plainly_excludes(const struct bloom_rule_scope *scope,
							 const struct sk_buff *skb,
							 const struct nf_hook_state *state,
							 u8 family)
{
	bool ipv6 = family != NFPROTO_IPV4;
	u32 source = ipv6 ? offsetof(struct ipv6hdr, saddr) : offsetof(struct iphdr, saddr);
	u32 protocol = ipv6 ? offsetof(struct ipv6hdr, nexthdr) : offsetof(struct iphdr, protocol);
	u32 ports = ipv6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr);
	u32 checks = READ_ONCE(scope->checks);

	if (checks & BLOOM_CHECK_INTERFACE && !bloom_scope_has_device(scope, state->in) &&
	    !bloom_scope_has_device(scope, state->out))
		return true;
	if (checks & BLOOM_CHECK_NOT_FROM &&
	    bloom_networks_have(&scope->not_from.networks, ipv6, skb->data + source))
		goto no_request;
	if (checks & BLOOM_CHECK_FROM && !scope->from.list &&
	    !bloom_networks_have(&scope->from.networks, ipv6, skb->data + source))
		goto no_request;
	if (checks & BLOOM_CHECK_PROTOCOL && skb->data[protocol] != scope->spec.protocol &&
	    (!ipv6 || skb->data[protocol] == IPPROTO_UDP || skb->data[protocol] == IPPROTO_TCP))
		return true;
	if (checks & BLOOM_CHECK_PORT && bloom_has_plain_ports(skb, family) &&
	    !bloom_scope_has_port(&scope->spec, get_unaligned_be16(skb->data + ports + 2)))
		goto no_request;
	return (skb->mark & scope->spec.mask) != scope->spec.mark ||
	       READ_ONCE(scope->paused_until) == BLOOM_PAUSE_FOREVER;

no_request:
	if (likely(!(checks & (BLOOM_CHECK_ANSWERS | BLOOM_CHECK_REPLIES))))
		return true;
	return !(checks & BLOOM_CHECK_REPLIES) && bloom_has_plain_ports(skb, family) &&
	       get_unaligned_be16(skb->data + ports) != BLOOM_DNS_PORT;
}

#endif /* BLOOM_NET_SCOPE_H */
