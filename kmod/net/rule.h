/* SPDX-License-Identifier: GPL-2.0 */
/* Each namespace's rules. A netfilter hook is registered only while it has one. */
#ifndef BLOOM_NET_RULE_H
#define BLOOM_NET_RULE_H

#include <linux/netfilter.h>
#include <linux/ratelimit.h>

#include "objects/handle.h"

struct bloom_rule_stats {
	unsigned long packets;
	unsigned long matched;
};

/**
 * struct bloom_rule - one rule
 * @node: in its hook's chain
 * @matcher: what it looks for
 * @stats: its counters
 * @spec: what the user asked for, and its id
 * @log_limit: for BLOOM_RULE_LOG
 */
struct bloom_rule {
	struct list_head node;
	struct bloom_matcher *matcher;
	struct bloom_rule_stats __percpu *stats;
	struct bloom_rule_spec spec;
	struct ratelimit_state log_limit;
};

/**
 * struct bloom_chain - the rules of one hook, oldest first
 * @rules: read under RCU
 * @rejecting: the namespace's number of rules that reject
 * @name_lists: the bits of all its rules in the masks of names
 * @counted_lists: those of the rules that only count
 * @ops: the hook, for IPv4 and IPv6
 */
struct bloom_chain {
	struct list_head rules;
	const unsigned int *rejecting;
	u64 name_lists;
	u64 counted_lists;
	struct nf_hook_ops ops[2];
};

/* hook.c: @priv is the chain. */
unsigned int bloom_hook(void *priv, struct sk_buff *skb, const struct nf_hook_state *state);

/* rule.c: all may sleep. */
int bloom_rules_init(void);
void bloom_rules_exit(void);

/* Fills in the id. Returns 1 for a new rule, and 0 if an equal one exists. */
int bloom_rule_add(struct net *net, struct bloom_rule_spec *spec);
int bloom_rule_remove(struct net *net, u64 id);

/* Describes the rule with the lowest id above that in @spec. */
int bloom_rule_next(struct net *net, struct bloom_rule_spec *spec);

#endif /* BLOOM_NET_RULE_H */
