/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each namespace's rules. rule.c keeps them, under a mutex for each namespace, and hook.c applies
 * them to packets, under RCU.
 *
 * A rule that packets can see never changes, apart from its pause and its counters. A change makes
 * a new rule and puts it in the old one's place, so no packet is judged by a mixture of the two.
 */
#ifndef BLOOM_NET_RULE_H
#define BLOOM_NET_RULE_H

#include <linux/netfilter.h>
#include <linux/ratelimit.h>

#include "scope.h"

struct bloom_rule_stats {
	unsigned long packets;
	unsigned long matched;
};

/**
 * struct bloom_rule - one rule
 * @node: in its hook's chain
 * @matcher: what it looks for
 * @stats: its counters, which a rule that replaces it takes over
 * @scope: the packets that it looks at
 * @spec: what the user asked for, with its id and revision
 * @log_limit: for BLOOM_RULE_LOG
 * @order: in the list of all the namespace's rules
 * @ingress_node: in the list of attached ingress rules
 */
struct bloom_rule {
	struct list_head node;
	struct bloom_matcher *matcher;
	struct bloom_rule_stats __percpu *stats;
	struct bloom_rule_scope scope;
	struct bloom_rule_spec spec;
	struct ratelimit_state log_limit;
	struct list_head order;
	struct list_head ingress_node;
};

/**
 * struct bloom_chain - the rules of one hook, in the order in which they run
 * @rules: read under RCU
 * @rejecting: the namespace's number of rules that reject
 * @name_lists: the bits of all its rules in the masks of names
 * @counted_lists: those of the rules that only count
 * @starts_scoped: whether the first rule has a scope. It only picks the quicker of two right ways.
 */
struct bloom_chain {
	struct list_head rules;
	const unsigned int *rejecting;
	u64 name_lists;
	u64 counted_lists;
	bool starts_scoped;
};

/* hook.c: the netfilter hooks, whose @priv is the chain. */
nf_hookfn bloom_hook_ipv4, bloom_hook_ipv6, bloom_hook_ingress;

/* rule.c: all may sleep. docs/ioctl.md has their errors. */
int bloom_rules_init(void);
void bloom_rules_exit(void);

/* Fills in the id. Returns 1 for a new rule, and 0 if an equal one exists. */
int bloom_rule_add(struct net *net, struct bloom_rule_spec *spec);
int bloom_rule_remove(struct net *net, u64 id);

/* Replaces the rule whose id is in @spec. Its counters and its pause stay. */
int bloom_rule_set(struct net *net, const struct bloom_rule_spec *spec);
int bloom_rule_pause(struct net *net, u64 id, u32 until);

/* Describes the rule with the lowest id above that in @spec. */
int bloom_rule_next(struct net *net, struct bloom_rule_spec *spec);

#endif /* BLOOM_NET_RULE_H */
