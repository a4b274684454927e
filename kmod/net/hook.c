// SPDX-License-Identifier: GPL-2.0
/* What rules do to each packet. */
#include <net/netfilter/nf_log.h>

#include "packet.h"
#include "reject.h"
#include "rule.h"

#define CREATE_TRACE_POINTS
#include "bloom_trace.h"

static const char * const match_names[] = { BLOOM_MATCH_WORDS };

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
		 match_names[__ffs(match)], from, to, *name ? " name=" : "", name);
	trace_bloom_match(state->net->ns.inum, rule->spec.id, text);
	if (log)
		pr_info("bloom: rule=%llu %s\n", rule->spec.id, text);
}

static noinline unsigned int judge(const struct bloom_chain *chain, struct bloom_rule *rule,
				   struct sk_buff *skb, const struct nf_hook_state *state)
{
	bool reports = rule->spec.flags & BLOOM_RULE_LOG || trace_bloom_match_enabled();
	char name[BLOOM_NOTE_SIZE] __uninitialized;
	u32 match;

	*name = '\0';
	match = bloom_packet_match(rule->matcher, skb, state->pf, reports ? name : NULL);
	/* Its sender will try again. A mark is there for some later rule to drop by. */
	if (unlikely(match == BLOOM_MATCH_REFUSED))
		return rule->spec.action == BLOOM_ACTION_COUNT ? NF_ACCEPT : NF_DROP;

	/* One rule must not swallow another's refusal. */
	if (!match || bloom_is_neighbour_discovery(skb, state) ||
	    (READ_ONCE(*chain->rejecting) && bloom_is_own_refusal(skb, state)))
		return NF_ACCEPT;

	bloom_cpu_add(rule->stats->matched, 1);
	if (reports)
		report(rule, match, name, skb, state);

	switch (rule->spec.action) {
	case BLOOM_ACTION_COUNT:
		return NF_ACCEPT;
	case BLOOM_ACTION_MARK:
		skb->mark = (skb->mark & ~rule->spec.mask) | rule->spec.mark;
		return NF_ACCEPT;
	case BLOOM_ACTION_REJECT:
		bloom_reject(skb, state);
		break;
	}
	if (match & BLOOM_MATCH_NAMES)
		bloom_reset_server(skb, state);
	return NF_DROP;
}

unsigned int bloom_hook(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	const struct bloom_chain *chain = priv;
	struct bloom_rule *rule;

	list_for_each_entry_rcu(rule, &chain->rules, node) {
		if (unlikely(rule->spec.interface[0]) &&
		    !is_named(state->in, rule->spec.interface) &&
		    !is_named(state->out, rule->spec.interface))
			continue;
		bloom_cpu_add(rule->stats->packets, 1);
		if (likely(state->pf == NFPROTO_IPV4 && bloom_packet_is_clear(rule->matcher, skb)))
			continue;
		if (judge(chain, rule, skb, state) == NF_DROP)
			return NF_DROP;
	}
	return NF_ACCEPT;
}
