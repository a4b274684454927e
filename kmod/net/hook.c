// SPDX-License-Identifier: GPL-2.0
/*
 * Applies a chain of rules to a packet. Nearly every packet matches nothing, so the work has three
 * stages, and a packet enters the next only if it must:
 *
 *	run_chain()	rules without a scope, whose Bloom filters clear the packet's addresses
 *	skip_scoped()	or else rules whose scope plainly leaves the packet out
 *	next_rule()	both of those in any order, and scopes that take more work
 *	judge()		exact lookups, names and actions
 */
#include <linux/if_vlan.h>
#include <net/netfilter/nf_log.h>
#include <net/udp.h>

#include "event.h"
#include "reject.h"
#include "reply.h"
#include "rule.h"

#define CREATE_TRACE_POINTS
#include "bloom_trace.h"

/* In place of a verdict: the packet goes on to the next rule. */
#define GO_ON NF_REPEAT

/* Frames with more tags than this, beside the one that the kernel has removed, are not read. */
#define MAX_VLAN_TAGS 8

static const char * const match_words[] = { BLOOM_MATCH_WORDS };

/* As with the kernel's own log rules, containers reach the host's log only if it lets them. */
static bool may_log(struct bloom_rule *rule, struct net *net)
{
	return rule->spec.flags & BLOOM_RULE_LOG &&
	       (net_eq(net, &init_net) || READ_ONCE(sysctl_nf_log_all_netns)) &&
	       __ratelimit(&rule->log_limit);
}

static noinline void report(struct bloom_rule *rule, u32 match, const char *name,
			    const struct sk_buff *skb, const struct nf_hook_state *state)
{
	char from[BLOOM_ADDRESS_SIZE], to[BLOOM_ADDRESS_SIZE], text[200 + BLOOM_NOTE_SIZE];
	bool log = may_log(rule, state->net);

	if (!log && !trace_bloom_match_enabled())
		return;
	bloom_packet_address(from, skb, state->pf, BLOOM_MATCH_SRC);
	bloom_packet_address(to, skb, state->pf, BLOOM_MATCH_DST);
	snprintf(text, sizeof(text), "list=%s match=%s src=%s dst=%s%s%s", rule->spec.list,
		 match_words[__ffs(match)], from, to, *name ? " name=" : "", name);
	trace_bloom_match(state->net->ns.inum, rule->spec.id, text);
	if (log)
		pr_info("bloom: rule=%llu %s\n", rule->spec.id, text);
}

/**
 * struct trial - one packet on its way through the rules of a hook
 * @chain: the rules
 * @skb: the packet
 * @state: the hook's
 * @dissected: whether @dissection has been filled in, which the first rule for names does
 * @dissection: the packet's names, for all the rules
 */
struct trial {
	const struct bloom_chain *chain;
	struct sk_buff *skb;
	const struct nf_hook_state *state;
	bool dissected;
	struct bloom_dissection dissection;
};

/* Returns the first rule from @rule on that may match the packet, or NULL. */
static __always_inline struct bloom_rule *next_rule_of(const struct bloom_chain *chain,
						       struct bloom_rule *rule,
						       const struct sk_buff *skb,
						       const struct nf_hook_state *state, u8 family)
{
	struct bloom_transport transport = {};

	list_for_each_entry_from_rcu(rule, &chain->rules, node) {
		if (!bloom_scope_admits(&rule->scope, READ_ONCE(rule->scope.checks), skb, state,
					family, &transport))
			continue;
		bloom_cpu_add(rule->stats->packets, 1);
		if (!bloom_packet_is_clear(rule->matcher, skb, family))
			return rule;
	}
	return NULL;
}

static noinline struct bloom_rule *next_rule(const struct bloom_chain *chain,
					     struct bloom_rule *rule, const struct sk_buff *skb,
					     const struct nf_hook_state *state)
{
	if (state->pf == NFPROTO_IPV4)
		return next_rule_of(chain, rule, skb, state, NFPROTO_IPV4);
	return next_rule_of(chain, rule, skb, state, NFPROTO_IPV6);
}

static u32 match_addresses(const struct trial *trial, const struct bloom_rule *rule)
{
	const struct bloom_matcher *matcher = rule->matcher;
	const struct nf_hook_state *state = trial->state;
	const struct sk_buff *skb = trial->skb;
	u32 match = bloom_packet_match_addresses(matcher, skb, state->pf);

	/* The empty stand-in for a damaged list would shut everyone out. */
	if (unlikely(rule->spec.flags & BLOOM_RULE_UNLESS))
		match = match || rcu_dereference(matcher->bloom->body)->damaged ? 0 :
										  matcher->matches;
	if (!match || (matcher->names && !bloom_scope_has_addresses(&rule->scope, skb, state->pf)))
		return 0;

	/* The reset or error with which one rule rejects a packet must get past the other rules. */
	if ((state->pf == NFPROTO_IPV6 && bloom_is_neighbour_discovery(skb, state)) ||
	    (READ_ONCE(*trial->chain->rejecting) && bloom_is_own_refusal(skb, state)))
		return 0;
	return match;
}

/* Decides about a packet in which the dissector has found something for the rule's list. */
static noinline u32 match_findings(const struct trial *trial, const struct bloom_rule *rule)
{
	const struct bloom_findings *found = &trial->dissection.dissector.found;
	u32 protocols = rule->matcher->matches & BLOOM_MATCH_NAMES;
	const struct bloom_rule_scope *scope = &rule->scope;
	u8 family = trial->state->pf;
	u64 bit = rule->matcher->bit;

	if (found->aliased & bit && bloom_scope_has_answer(scope, trial->skb, family))
		return BLOOM_MATCH_CNAME;
	if ((found->listed | found->suspected) & bit) {
		if (!bloom_scope_has_request(scope, trial->skb, family))
			return 0;
	} else if (!(found->related & bit) || rule->spec.action != BLOOM_ACTION_MARK ||
		   !bloom_scope_has_connection(scope, trial->skb, family)) {
		/* Only a mark follows a connection in both directions. */
		return 0;
	}
	return found->protocol & protocols ? found->protocol : protocols;
}

static __always_inline u32 match_names(struct trial *trial, const struct bloom_rule *rule)
{
	struct bloom_dissector *dissector = &trial->dissection.dissector;
	const struct bloom_findings *found = &dissector->found;
	const struct bloom_matcher *matcher = rule->matcher;

	if (!trial->dissected) {
		dissector->wanted = READ_ONCE(trial->chain->name_lists);
		dissector->once = READ_ONCE(trial->chain->counted_lists);
		bloom_names_dissect(matcher->names, trial->skb, &trial->dissection);
		trial->dissected = true;
	}
	if (likely(!((found->listed | found->suspected | found->related | found->aliased) &
		     matcher->bit)))
		return 0;
	return match_findings(trial, rule);
}

/* Sends each datagram of an offloaded buffer through the hook, so that unlisted ones go on. */
static unsigned int judge_each_datagram(struct sk_buff *skb, const struct nf_hook_state *state)
{
	/* The ingress hook needs each datagram with its link-layer header. */
	u32 link = state->hook == NF_INET_INGRESS ? skb->data - skb_mac_header(skb) : 0;
	struct sk_buff *datagrams, *datagram, *next;

	__skb_push(skb, link);
	datagrams = skb_gso_segment(skb, 0);
	if (IS_ERR_OR_NULL(datagrams))
		return NF_DROP;
	consume_skb(skb);
	skb_list_walk_safe(datagrams, datagram, next) {
		skb_mark_not_on_list(datagram);
		skb_gso_reset(datagram);
		__skb_pull(datagram, link);
		bloom_resubmit(datagram, state);
	}
	return NF_STOLEN;
}

/* A sender on this host would take a drop for an error, and not wait for the answer. */
static unsigned int reject_query(struct trial *trial, const struct bloom_rule *rule)
{
	if (!bloom_reject_query(trial->skb, trial->state, rule->matcher->bloom))
		return NF_DROP;
	consume_skb(trial->skb);
	return NF_STOLEN;
}

/* The server has accepted the connection already, so it is told that the connection is over. */
static unsigned int block_request(struct trial *trial, const struct bloom_rule *rule, u32 match)
{
	const struct bloom_dissector *dissector = &trial->dissection.dissector;
	bool rejects = rule->spec.action == BLOOM_ACTION_REJECT;
	const struct nf_hook_state *state = trial->state;
	struct sk_buff *skb = trial->skb;

	/* A suspected message may still prove innocent, so its connection is left alone. */
	if (!(dissector->found.listed & rule->matcher->bit))
		return NF_DROP;
	if (rejects && match == BLOOM_MATCH_DNS)
		return reject_query(trial, rule);
	if (rejects && dissector->found.can_close) {
		bloom_reply_quic_close(skb, state, &dissector->quic);
		if (dissector->found.server_waits &&
		    bloom_replace_with_quic_close(skb, state->pf, &dissector->quic))
			return NF_ACCEPT;
	} else if (rejects) {
		bloom_reject(skb, state);
	}
	bloom_reset_receiver(skb, state);
	return NF_DROP;
}

static unsigned int block_answer(struct trial *trial, const struct bloom_rule *rule)
{
	if (rule->spec.action == BLOOM_ACTION_REJECT &&
	    bloom_reject_answer(trial->skb, trial->state, rule->matcher->bloom))
		return NF_ACCEPT;
	return NF_DROP;
}

/* The later packets of a listed connection match too, but only that with the name is an event. */
static noinline void send_event(const struct trial *trial, const struct bloom_rule *rule, u32 match)
{
	const struct bloom_matcher *matcher = rule->matcher;
	struct bloom_event event = { .spec = &rule->spec, .bloom = matcher->bloom, .match = match,
				     .skb = trial->skb, .family = trial->state->pf };

	if (match & BLOOM_MATCH_ALL_NAMES) {
		if (!(trial->dissection.named & matcher->bit))
			return;
		event.name = bloom_sighting_find(trial->dissection.sightings, matcher->bit);
	}
	bloom_event_send(trial->state->net, &event);
}

/* Returns the packet's verdict, or GO_ON. */
static noinline unsigned int act(struct trial *trial, struct bloom_rule *rule, u32 match)
{
	bool by_name = match & BLOOM_MATCH_ALL_NAMES;
	u32 action = rule->spec.action;
	bool blocks = action == BLOOM_ACTION_DROP || action == BLOOM_ACTION_REJECT;
	struct sk_buff *skb = trial->skb;

	if (by_name && blocks && bloom_has_joined_datagrams(skb))
		return judge_each_datagram(skb, trial->state);

	bloom_cpu_add(rule->stats->matched, 1);
	if (bloom_is_watched())
		send_event(trial, rule, match);
	if (rule->spec.flags & BLOOM_RULE_LOG || trace_bloom_match_enabled())
		report(rule, match, by_name && trial->dissection.noted & rule->matcher->bit ?
				    trial->dissection.note : "", skb, trial->state);

	if (action == BLOOM_ACTION_MARK)
		skb->mark = (skb->mark & ~rule->spec.mask) | rule->spec.mark;
	if (!blocks)
		return GO_ON;
	if (match == BLOOM_MATCH_CNAME)
		return block_answer(trial, rule);
	if (by_name)
		return block_request(trial, rule, match);
	if (action == BLOOM_ACTION_REJECT)
		bloom_reject(skb, trial->state);
	return NF_DROP;
}

/* Takes the packet through @rule, which has counted it already, and through those after it. */
static noinline unsigned int judge(const struct bloom_chain *chain, struct sk_buff *skb,
				   const struct nf_hook_state *state, struct bloom_rule *rule)
{
	struct trial trial __uninitialized;
	unsigned int verdict;
	u32 match;

	trial.chain = chain;
	trial.skb = skb;
	trial.state = state;
	trial.dissected = false;
	do {
		match = 0;
		if (rule->matcher->matches & BLOOM_MATCH_ADDRESSES)
			match = match_addresses(&trial, rule);
		if (!match && rule->matcher->names)
			match = match_names(&trial, rule);
		verdict = match ? act(&trial, rule, match) : GO_ON;
		if (verdict != GO_ON)
			break;
		rule = list_entry_rcu(rule->node.next, struct bloom_rule, node);
	} while (&rule->node != &chain->rules && (rule = next_rule(chain, rule, skb, state)));
	if (trial.dissected)
		bloom_sightings_free(trial.dissection.sightings);
	return verdict == GO_ON ? NF_ACCEPT : verdict;
}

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
		return judge(chain, skb, state, rule);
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

/* A short cut past judge() for the commonest rule, since a flood is made of listed packets. */
static __always_inline unsigned int confirm(const struct bloom_chain *chain, struct sk_buff *skb,
					    const struct nf_hook_state *state,
					    struct bloom_rule *rule, u8 family)
{
	u32 match = rule->matcher->prefiltered;
	struct bloom *bloom = rule->matcher->bloom;
	enum bloom_confirmation result;

	if ((match != BLOOM_MATCH_SRC && match != BLOOM_MATCH_DST) ||
	    !only_drops(chain, skb, rule, family))
		return judge(chain, skb, state, rule);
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

static noinline unsigned int run_scoped(const struct bloom_chain *chain, struct sk_buff *skb,
					const struct nf_hook_state *state, struct bloom_rule *rule)
{
	rule = next_rule(chain, rule, skb, state);
	return likely(!rule) ? NF_ACCEPT : judge(chain, skb, state, rule);
}

/* This loop calls nothing that it returns from, so it needs few registers saved. */
static __always_inline unsigned int run_chain(const struct bloom_chain *chain, struct sk_buff *skb,
					      const struct nf_hook_state *state, u8 family)
{
	struct bloom_rule *rule;

	list_for_each_entry_rcu(rule, &chain->rules, node) {
		if (unlikely(READ_ONCE(rule->scope.checks)))
			return run_scoped(chain, skb, state, rule);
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
			return run_scoped(chain, skb, state, rule);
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

	ip_state.hook = NF_INET_INGRESS;
	ip_state.pf = find_ip_header(skb);
	if (ip_state.pf != NFPROTO_UNSPEC)
		verdict = run_scoped(chain, skb, &ip_state,
				     list_entry_rcu(chain->rules.next, struct bloom_rule, node));
	if (verdict == NF_ACCEPT)
		skb_reset_network_header(skb);
	return verdict;
}
