// SPDX-License-Identifier: GPL-2.0
/* What rules do to each packet. */
#include <net/netfilter/nf_log.h>
#include <net/udp.h>

#include "event.h"
#include "packet.h"
#include "reject.h"
#include "reply.h"
#include "rule.h"

#define CREATE_TRACE_POINTS
#include "bloom_trace.h"

/* In place of a verdict: the packet goes on to the next rule. */
#define GO_ON NF_REPEAT

static const char * const match_words[] = { BLOOM_MATCH_WORDS };

static bool is_named(const struct net_device *device, const char *name)
{
	return device && !strncmp(device->name, name, IFNAMSIZ);
}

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

/* Returns the next rule after @rule that may match the packet, or NULL. */
static __always_inline struct bloom_rule *next_rule(const struct bloom_chain *chain,
						    struct bloom_rule *rule,
						    const struct sk_buff *skb,
						    const struct nf_hook_state *state)
{
	list_for_each_entry_continue_rcu(rule, &chain->rules, node) {
		if (unlikely(rule->spec.interface[0]) &&
		    !is_named(state->in, rule->spec.interface) &&
		    !is_named(state->out, rule->spec.interface))
			continue;
		bloom_cpu_add(rule->stats->packets, 1);
		if (unlikely(state->pf != NFPROTO_IPV4 ||
			     !bloom_packet_is_clear(rule->matcher, skb)))
			return rule;
	}
	return NULL;
}

static u32 match_addresses(const struct trial *trial, const struct bloom_rule *rule)
{
	const struct nf_hook_state *state = trial->state;
	u32 match = bloom_packet_match_addresses(rule->matcher, trial->skb, state->pf);

	/* One rule must not swallow another's refusal. */
	if (!match || bloom_is_neighbour_discovery(trial->skb, state) ||
	    (READ_ONCE(*trial->chain->rejecting) && bloom_is_own_refusal(trial->skb, state)))
		return 0;
	return match;
}

/* Only a mark follows a connection in both directions. Nothing that a server sends is dropped. */
static __always_inline u32 match_names(struct trial *trial, const struct bloom_rule *rule)
{
	struct bloom_dissector *dissector = &trial->dissection.dissector;
	const struct bloom_matcher *matcher = rule->matcher;
	u32 protocols = matcher->matches & BLOOM_MATCH_NAMES;
	u64 lists;

	if (!trial->dissected) {
		dissector->wanted = READ_ONCE(trial->chain->name_lists);
		dissector->once = READ_ONCE(trial->chain->counted_lists);
		bloom_names_dissect(matcher->names, trial->skb, &trial->dissection);
		trial->dissected = true;
	}
	lists = dissector->found.listed | dissector->found.suspected;
	if (rule->spec.action == BLOOM_ACTION_MARK)
		lists |= dissector->found.related;
	if (likely(!(lists & matcher->bit)))
		return 0;
	return dissector->found.protocol & protocols ?: protocols;
}

/* Sends each datagram of an offloaded buffer through the hook, so that unlisted ones go on. */
static unsigned int judge_each_datagram(struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct sk_buff *datagrams = skb_gso_segment(skb, 0), *datagram, *next;

	if (IS_ERR_OR_NULL(datagrams))
		return NF_DROP;
	consume_skb(skb);
	skb_list_walk_safe(datagrams, datagram, next) {
		skb_mark_not_on_list(datagram);
		skb_gso_reset(datagram);
		NF_HOOK(state->pf, state->hook, state->net, state->sk, datagram, state->in,
			state->out, state->okfn);
	}
	return NF_STOLEN;
}

/* The server has taken the connection already, so it gets an ending in place of the packet. */
static unsigned int block_name(struct trial *trial, const struct bloom_rule *rule)
{
	const struct bloom_dissector *dissector = &trial->dissection.dissector;
	bool rejects = rule->spec.action == BLOOM_ACTION_REJECT;
	const struct nf_hook_state *state = trial->state;
	struct sk_buff *skb = trial->skb;

	/* A suspected message may still prove innocent, so its connection is left alone. */
	if (!(dissector->found.listed & rule->matcher->bit))
		return NF_DROP;
	if (rejects && dissector->found.can_close) {
		bloom_reply_quic_close(skb, state, &dissector->quic);
		if (dissector->found.server_waits &&
		    bloom_replace_with_quic_close(skb, state->pf, &dissector->quic))
			return NF_ACCEPT;
	} else if (rejects) {
		bloom_reject(skb, state);
	}
	bloom_reset_server(skb, state);
	return NF_DROP;
}

/* The later packets of a listed connection match too, but only the one with the name is an event.
 */
static noinline void send_event(const struct trial *trial, const struct bloom_rule *rule, u32 match)
{
	const struct bloom_matcher *matcher = rule->matcher;
	struct bloom_event event = { .spec = &rule->spec, .bloom = matcher->bloom, .match = match,
				     .skb = trial->skb, .family = trial->state->pf };

	if (match & BLOOM_MATCH_NAMES) {
		if (!(trial->dissection.named & matcher->bit))
			return;
		event.name = bloom_sighting_find(trial->dissection.sightings, matcher->bit);
	}
	bloom_event_send(trial->state->net, &event);
}

/* Returns the packet's verdict, or GO_ON. */
static noinline unsigned int act(struct trial *trial, struct bloom_rule *rule, u32 match)
{
	bool by_name = match & BLOOM_MATCH_NAMES;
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
	if (by_name)
		return block_name(trial, rule);
	if (action == BLOOM_ACTION_REJECT)
		bloom_reject(skb, trial->state);
	return NF_DROP;
}

/* Takes the packet through @rule and those after it. */
static noinline unsigned int judge(const struct bloom_chain *chain, struct bloom_rule *rule,
				   struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct trial trial __uninitialized;
	unsigned int verdict = GO_ON;
	u32 match;

	trial.chain = chain;
	trial.skb = skb;
	trial.state = state;
	trial.dissected = false;
	for (; rule; rule = next_rule(chain, rule, skb, state)) {
		match = 0;
		if (rule->matcher->matches & BLOOM_MATCH_ADDRESSES)
			match = match_addresses(&trial, rule);
		if (!match && rule->matcher->names)
			match = match_names(&trial, rule);
		verdict = match ? act(&trial, rule, match) : GO_ON;
		if (verdict != GO_ON)
			break;
	}
	if (trial.dissected)
		bloom_sightings_free(trial.dissection.sightings);
	return verdict == GO_ON ? NF_ACCEPT : verdict;
}

unsigned int bloom_hook(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct bloom_chain *chain = priv;
	struct bloom_rule *rule;

	rule = next_rule(chain, list_entry(&chain->rules, struct bloom_rule, node), skb, state);
	return likely(!rule) ? NF_ACCEPT : judge(chain, rule, skb, state);
}
