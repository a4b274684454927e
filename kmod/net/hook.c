// SPDX-License-Identifier: GPL-2.0
/*
 * The netfilter hooks. Nearly every packet matches nothing, or a rule that only drops, so short
 * cuts decide those with few instructions and leave the rest to judge.c:
 *
 *	run_chain()	passes rules without a scope, whose Bloom filters clear the addresses
 *	skip_scoped()	passes rules whose scope plainly leaves the packet out
 *	confirm()	drops a listed address
 */
#include <linux/if_vlan.h>

#include "bloom_trace.h"
#include "event.h"
#include "judge.h"

/* Frames with more tags than this, beside the one that the kernel has removed, are not read. */
#define MAX_VLAN_TAGS 8

/* Whether all that @rule does with a listed packet is to drop and count it, without exceptions. */
static __always_inline bool only_drops(const struct bloom_chain *chain, const struct sk_buff *skb,
				       const struct bloom_rule *rule, u8 family)
{
	if (rule->spec.action != BLOOM_ACTION_DROP || rule->spec.flags ||
	    READ_ONCE(*chain->rejecting) || trace_bloom_match_enabled())
		return false;
	/* Any other IPv6 packet may be part of neighbour discovery. */
	return family == NFPROTO_IPV4 || ipv6_hdr(skb)->nexthdr == IPPROTO_TCP ||
	       ipv6_hdr(skb)->nexthdr == IPPROTO_UDP;
}

static noinline unsigned int drop_with_event(const struct sk_buff *skb,
					     const struct nf_hook_state *state,
					     const struct bloom_rule *rule)
{
	const struct bloom_event event = { .spec = &rule->spec, .bloom = rule->matcher->bloom,
					   .match = rule->matcher->prefiltered, .skb = skb,
					   .family = state->pf };

	bloom_event_send(state->net, &event);
	return NF_DROP;
}

/* Ends the short cut below, once the list's verdict is known. */
static __always_inline unsigned int conclude(const struct bloom_chain *chain, struct sk_buff *skb,
					     const struct nf_hook_state *state,
					     struct bloom_rule *rule, bool blocked)
{
	struct bloom *bloom = rule->matcher->bloom;

	if (blocked) {
		bloom_handle_count(bloom, 1, 1);
		bloom_cpu_add(rule->stats->matched, 1);
		return bloom_is_watched() ? drop_with_event(skb, state, rule) : NF_DROP;
	}
	if (READ_ONCE(rule->node.next) != &chain->rules)
		return bloom_judge(chain, skb, state, rule);
	bloom_cpu_add(bloom->stats->tests, 1);
	return NF_ACCEPT;
}

/* This is for banned addresses above all, and for those that pass the bans' filter by chance. */
static noinline unsigned int confirm_fully(const struct bloom_chain *chain, struct sk_buff *skb,
					   const struct nf_hook_state *state,
					   struct bloom_rule *rule)
{
	const struct bloom_matcher *matcher = rule->matcher;
	const struct bloom_list *list = bloom_list_of(rcu_dereference(matcher->bloom->body));
	struct bloom_query query = { .has_addr = true };

	query.addr = bloom_packet_addr(skb, state->pf, matcher->prefiltered);
	if (state->pf == NFPROTO_IPV4)
		query.addr = BLOOM_IPV4(query.addr.lo);
	return conclude(chain, skb, state, rule, bloom_list_blocks(list, &query));
}

/* A short cut past bloom_judge() for the commonest rule, since floods are listed packets. */
static __always_inline unsigned int confirm(const struct bloom_chain *chain, struct sk_buff *skb,
					    const struct nf_hook_state *state,
					    struct bloom_rule *rule, u8 family)
{
	u32 match = rule->matcher->prefiltered;
	struct bloom *bloom = rule->matcher->bloom;
	enum bloom_confirmation result;

	if ((match != BLOOM_MATCH_SRC && match != BLOOM_MATCH_DST) ||
	    !only_drops(chain, skb, rule, family))
		return bloom_judge(chain, skb, state, rule);
	result = bloom_list_confirm(bloom_list_of(rcu_dereference(bloom->body)),
				    bloom_packet_addr(skb, family, match), family == NFPROTO_IPV4);
	if (result == BLOOM_UNCONFIRMED)
		return confirm_fully(chain, skb, state, rule);
	return conclude(chain, skb, state, rule, result == BLOOM_CONFIRMED_BLOCKED);
}

static noinline unsigned int confirm_ipv4(const struct bloom_chain *chain, struct sk_buff *skb,
					  const struct nf_hook_state *state,
					  struct bloom_rule *rule)
{
	return confirm(chain, skb, state, rule, NFPROTO_IPV4);
}

static noinline unsigned int confirm_ipv6(const struct bloom_chain *chain, struct sk_buff *skb,
					  const struct nf_hook_state *state,
					  struct bloom_rule *rule)
{
	return confirm(chain, skb, state, rule, NFPROTO_IPV6);
}

/* This loop calls nothing that it returns from, so it needs few registers saved. */
static __always_inline unsigned int run_chain(const struct bloom_chain *chain, struct sk_buff *skb,
					      const struct nf_hook_state *state, u8 family)
{
	struct bloom_rule *rule;

	list_for_each_entry_rcu(rule, &chain->rules, node) {
		if (unlikely(READ_ONCE(rule->scope.checks)))
			return bloom_judge_from(chain, skb, state, rule);
		bloom_cpu_add(rule->stats->packets, 1);
		if (unlikely(!bloom_packet_is_clear(rule->matcher, skb, family)))
			return family == NFPROTO_IPV4 ? confirm_ipv4(chain, skb, state, rule) :
							confirm_ipv6(chain, skb, state, rule);
	}
	return NF_ACCEPT;
}

static noinline unsigned int run_ipv4(const struct bloom_chain *chain, struct sk_buff *skb,
				      const struct nf_hook_state *state)
{
	return run_chain(chain, skb, state, NFPROTO_IPV4);
}

static noinline unsigned int run_ipv6(const struct bloom_chain *chain, struct sk_buff *skb,
				      const struct nf_hook_state *state)
{
	return run_chain(chain, skb, state, NFPROTO_IPV6);
}

/* This loop is apart from that of run_chain() because it needs no registers saved at all. */
static __always_inline unsigned int skip_scoped(const struct bloom_chain *chain,
						struct sk_buff *skb,
						const struct nf_hook_state *state, u8 family)
{
	struct bloom_rule *rule;

	list_for_each_entry_rcu(rule, &chain->rules, node)
		if (!bloom_scope_plainly_excludes(&rule->scope, skb, state, family))
			return bloom_judge_from(chain, skb, state, rule);
	return NF_ACCEPT;
}

unsigned int bloom_hook_ipv4(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	const struct bloom_chain *chain = priv;

	if (!READ_ONCE(chain->starts_scoped))
		return run_ipv4(chain, skb, state);
	return skip_scoped(chain, skb, state, NFPROTO_IPV4);
}

unsigned int bloom_hook_ipv6(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	const struct bloom_chain *chain = priv;

	if (!READ_ONCE(chain->starts_scoped))
		return run_ipv6(chain, skb, state);
	return skip_scoped(chain, skb, state, NFPROTO_IPV6);
}

/*
 * Finds the IP header of a frame, which nobody has checked yet, and makes it the network header.
 * Returns the family, or NFPROTO_UNSPEC for a frame that has no such header.
 */
static u8 find_ip_header(struct sk_buff *skb)
{
	__be16 type = skb->protocol;
	const struct iphdr *ip;
	u32 at = 0;

	for (; eth_type_vlan(type); at += VLAN_HLEN) {
		if (at == MAX_VLAN_TAGS * VLAN_HLEN || !pskb_may_pull(skb, at + VLAN_HLEN))
			return NFPROTO_UNSPEC;
		type = ((struct vlan_hdr *)(skb->data + at))->h_vlan_encapsulated_proto;
	}
	if ((type != htons(ETH_P_IP) && type != htons(ETH_P_IPV6)) ||
	    !pskb_may_pull(skb, at + (type == htons(ETH_P_IP) ? sizeof(struct iphdr) :
								 sizeof(struct ipv6hdr))))
		return NFPROTO_UNSPEC;

	skb_set_network_header(skb, at);
	ip = ip_hdr(skb);
	if (type == htons(ETH_P_IPV6))
		return ip->version == 6 ? NFPROTO_IPV6 : NFPROTO_UNSPEC;
	return ip->version == 4 && ip->ihl >= 5 && pskb_may_pull(skb, at + 4 * ip->ihl) ?
	       NFPROTO_IPV4 : NFPROTO_UNSPEC;
}

/* Every ingress rule has a scope, since it names an interface. */
unsigned int bloom_hook_ingress(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct nf_hook_state ip_state = *state;
	const struct bloom_chain *chain = priv;
	unsigned int verdict = NF_ACCEPT;
	struct bloom_rule *first;

	ip_state.hook = NF_INET_INGRESS;
	ip_state.pf = find_ip_header(skb);
	first = list_entry_rcu(chain->rules.next, struct bloom_rule, node);
	if (ip_state.pf != NFPROTO_UNSPEC)
		verdict = bloom_judge_from(chain, skb, &ip_state, first);
	if (verdict == NF_ACCEPT)
		skb_reset_network_header(skb);
	return verdict;
}
