// SPDX-License-Identifier: GPL-2.0
#include <linux/bloom.h>
#include <net/netfilter/nf_conntrack.h>
#include <net/tcp.h>

#include "objects/registry.h"
#include "scope.h"

#define TCP_FLAGS_AT 13

/* The ports of a packet that has none are BLOOM_NO_PORT. */
struct header {
	u32 source_port;
	u32 port;
	u8 protocol;
	bool is_later_fragment;
	bool is_syn;
};

static u32 checks_for(const struct bloom_rule_spec *spec)
{
	const struct bloom_scope *scope = &spec->scope;
	bool reads_names = spec->matches & BLOOM_MATCH_ALL_NAMES;
	u32 checks = 0;

	checks |= spec->interface[0] ? BLOOM_CHECK_INTERFACE : 0;
	checks |= bloom_clients_given(&scope->from) ? BLOOM_CHECK_FROM : 0;
	checks |= bloom_clients_given(&scope->not_from) ? BLOOM_CHECK_NOT_FROM : 0;
	checks |= scope->port_count ? BLOOM_CHECK_PORT : 0;
	checks |= scope->protocol ? BLOOM_CHECK_PROTOCOL : 0;
	checks |= spec->flags & BLOOM_RULE_NEW ? BLOOM_CHECK_NEW : 0;
	checks |= scope->mask ? BLOOM_CHECK_MARK : 0;
	if (!reads_names ||
	    !(checks & (BLOOM_CHECK_FROM | BLOOM_CHECK_NOT_FROM | BLOOM_CHECK_PORT)))
		return checks;

	checks |= BLOOM_CHECK_FRAGMENTS;
	checks |= spec->matches & BLOOM_MATCH_CNAME ? BLOOM_CHECK_ANSWERS : 0;
	checks |= spec->action == BLOOM_ACTION_MARK ? BLOOM_CHECK_REPLIES : 0;
	return checks;
}

static int init_clients(struct bloom_client_set *set, struct net *net,
			const struct bloom_clients *clients)
{
	bloom_networks_init(&set->networks, clients);
	set->list = clients->list[0] ? bloom_registry_pin(net, clients->list, NULL) : NULL;
	return PTR_ERR_OR_ZERO(set->list);
}

static void destroy_clients(struct bloom_client_set *set)
{
	if (set->list)
		bloom_put(set->list);
}

int bloom_scope_init(struct bloom_rule_scope *scope, struct net *net,
		     const struct bloom_rule_spec *spec)
{
	int err;

	scope->spec = spec->scope;
	scope->checks = checks_for(spec);
	bloom_scope_pause(scope, spec->paused_until);
	bloom_pattern_of_interface(&scope->interface, spec->interface);
	err = init_clients(&scope->from, net, &spec->scope.from);
	if (err)
		return err;
	err = init_clients(&scope->not_from, net, &spec->scope.not_from);
	if (err)
		destroy_clients(&scope->from);
	return err;
}

void bloom_scope_destroy(struct bloom_rule_scope *scope)
{
	destroy_clients(&scope->not_from);
	destroy_clients(&scope->from);
}

void bloom_scope_pause(struct bloom_rule_scope *scope, u32 until)
{
	WRITE_ONCE(scope->paused_until, until);
	WRITE_ONCE(scope->checks,
		   (scope->checks & ~BLOOM_CHECK_PAUSE) | (until ? BLOOM_CHECK_PAUSE : 0));
}

static __always_inline struct header read_header(const struct sk_buff *skb, u8 family)
{
	struct header header = { BLOOM_NO_PORT, BLOOM_NO_PORT };
	int offset = bloom_packet_transport(skb, family, &header.protocol);
	bool tcp = header.protocol == IPPROTO_TCP;
	u8 spare[TCP_FLAGS_AT + 1] __uninitialized;
	const u8 *bytes;

	header.is_later_fragment = offset < 0;
	if (offset < 0 || (!tcp && header.protocol != IPPROTO_UDP))
		return header;
	bytes = skb_header_pointer(skb, offset, tcp ? sizeof(spare) : sizeof(struct udphdr), spare);
	if (!bytes)
		return header;
	header.source_port = get_unaligned_be16(bytes);
	header.port = get_unaligned_be16(bytes + 2);
	header.is_syn = tcp && (bytes[TCP_FLAGS_AT] & (TCPHDR_SYN | TCPHDR_ACK)) == TCPHDR_SYN;
	return header;
}

struct bloom_transport bloom_read_transport(const struct sk_buff *skb, u8 family)
{
	struct header header = read_header(skb, family);
	u16 traits = BLOOM_CHECK_REPLIES;

	if (header.is_syn)
		traits |= BLOOM_CHECK_NEW;
	if (header.is_later_fragment)
		traits |= BLOOM_CHECK_FRAGMENTS | BLOOM_CHECK_ANSWERS;
	if (header.source_port == BLOOM_DNS_PORT)
		traits |= BLOOM_CHECK_ANSWERS;
	return (struct bloom_transport){ header.port, traits, header.protocol };
}

bool bloom_is_tracked_as_new(const struct sk_buff *skb)
{
#if IS_ENABLED(CONFIG_NF_CONNTRACK)
	enum ip_conntrack_info info;

	return nf_ct_get(skb, &info) && info == IP_CT_NEW;
#else
	return false;
#endif
}

/*
 * Whether the packet is in scope if its client is the address @client. A name can be read only from
 * all the fragments of a datagram, so for names a later fragment passes for having the right port.
 */
static bool has_ends(const struct bloom_rule_scope *scope, const struct sk_buff *skb, u8 family,
		     u32 client, bool for_names)
{
	u32 checks = READ_ONCE(scope->checks);
	struct header header;

	if (checks & BLOOM_CHECK_PORT) {
		header = read_header(skb, family);
		if (!(for_names && header.is_later_fragment) &&
		    !bloom_scope_has_port(&scope->spec, client == BLOOM_MATCH_SRC ?
							header.port : header.source_port))
			return false;
	}
	return bloom_scope_has_client(scope, checks, skb, family, client);
}

/* Without exceptions, the packet was admitted as a request, or has no ends that could differ. */
static bool makes_exceptions(const struct bloom_rule_scope *scope)
{
	return READ_ONCE(scope->checks) & BLOOM_CHECK_EXCEPTIONS;
}

bool bloom_scope_has_addresses(const struct bloom_rule_scope *scope, const struct sk_buff *skb,
			       u8 family)
{
	return !makes_exceptions(scope) || has_ends(scope, skb, family, BLOOM_MATCH_SRC, false);
}

bool bloom_scope_has_request(const struct bloom_rule_scope *scope, const struct sk_buff *skb,
			     u8 family)
{
	return !makes_exceptions(scope) || has_ends(scope, skb, family, BLOOM_MATCH_SRC, true);
}

bool bloom_scope_has_answer(const struct bloom_rule_scope *scope, const struct sk_buff *skb,
			    u8 family)
{
	return !makes_exceptions(scope) || has_ends(scope, skb, family, BLOOM_MATCH_DST, true);
}

/* Which end is the client is not always known, so neither end may be exempt. */
bool bloom_scope_has_connection(const struct bloom_rule_scope *scope, const struct sk_buff *skb,
				u8 family)
{
	u32 exempt = READ_ONCE(scope->checks) & BLOOM_CHECK_NOT_FROM;

	return (bloom_scope_has_request(scope, skb, family) ||
		bloom_scope_has_answer(scope, skb, family)) &&
	       bloom_scope_has_client(scope, exempt, skb, family, BLOOM_MATCH_SRC) &&
	       bloom_scope_has_client(scope, exempt, skb, family, BLOOM_MATCH_DST);
}

bool bloom_scope_makes_exception(const struct bloom_rule_scope *scope, const struct sk_buff *skb,
				 u8 family, u32 exceptions)
{
	if (exceptions & BLOOM_CHECK_FRAGMENTS && bloom_scope_has_request(scope, skb, family))
		return true;
	if (exceptions & BLOOM_CHECK_ANSWERS && bloom_scope_has_answer(scope, skb, family))
		return true;
	return exceptions & BLOOM_CHECK_REPLIES && bloom_scope_has_connection(scope, skb, family);
}
