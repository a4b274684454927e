// SPDX-License-Identifier: GPL-2.0
/* Takes a packet through rules in full: scopes, exact lookups, names and actions. */
#include <net/netfilter/nf_log.h>
#include <net/udp.h>

#include "event.h"
#include "judge.h"
#include "reject.h"
#include "reply.h"

#define CREATE_TRACE_POINTS
#include "bloom_trace.h"

/* In place of a verdict: the packet goes on to the next rule. */
#define GO_ON NF_REPEAT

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

unsigned int bloom_judge(const struct bloom_chain *chain, struct sk_buff *skb,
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

unsigned int bloom_judge_from(const struct bloom_chain *chain, struct sk_buff *skb,
			      const struct nf_hook_state *state, struct bloom_rule *rule)
{
	rule = next_rule(chain, rule, skb, state);
	return likely(!rule) ? NF_ACCEPT : bloom_judge(chain, skb, state, rule);
}
