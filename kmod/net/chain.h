/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rules as packets see them. rule.c changes the chains, under a mutex for each namespace, and
 * hook.c and judge.c read them, under RCU.
 *
 * A rule that packets can see never changes, apart from its pause and its counters. A change makes
 * a new rule and puts it in the old one's place, so no packet is judged by a mixture of the two.
 */
#ifndef BLOOM_NET_CHAIN_H
#define BLOOM_NET_CHAIN_H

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

#endif /* BLOOM_NET_CHAIN_H */
