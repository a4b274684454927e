/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The full way through a chain, for the packets that the short cuts in hook.c cannot decide. Both
 * calls are for a netfilter hook, under RCU, and return its verdict.
 */
#ifndef BLOOM_NET_JUDGE_H
#define BLOOM_NET_JUDGE_H

#include "chain.h"

/* Takes the packet through @rule and the rules after it. */
unsigned int bloom_judge_from(const struct bloom_chain *chain, struct sk_buff *skb,
			      const struct nf_hook_state *state, struct bloom_rule *rule);

/* The same, for a packet that is in the scope of @rule and that it has counted already. */
unsigned int bloom_judge(const struct bloom_chain *chain, struct sk_buff *skb,
			 const struct nf_hook_state *state, struct bloom_rule *rule);

#endif /* BLOOM_NET_JUDGE_H */
