/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The action "reject": answering a packet with a TCP reset, an ICMP error or, in dns_reject.c, as a
 * resolver would. The calls that take a packet are for netfilter hooks, and never sleep.
 */
#ifndef BLOOM_NET_REJECT_H
#define BLOOM_NET_REJECT_H

#include <linux/netfilter.h>

struct bloom;

/* Loads and holds the kernel's modules for rejecting. Returns 0 or -ENOPKG. May sleep. */
int bloom_reject_get(void);
void bloom_reject_put(void);

void bloom_reject(struct sk_buff *skb, const struct nf_hook_state *state);

/*
 * Answers the queries in @skb that @list has with NXDOMAIN, or falls back on a TCP reset. Returns
 * whether an answer was sent. The caller frees @skb.
 */
bool bloom_reject_query(struct sk_buff *skb, const struct nf_hook_state *state, struct bloom *list);

/*
 * Turns the answers in @skb that lead to a name in @list into NXDOMAIN. The caller accepts the
 * packet, or drops it if this returns false.
 */
bool bloom_reject_answer(struct sk_buff *skb, const struct nf_hook_state *state,
			 struct bloom *list);

/* Whether the packet is a TCP reset or an "unreachable" error that this host has made. */
bool bloom_is_own_refusal(const struct sk_buff *skb, const struct nf_hook_state *state);

/* Whether it is IPv6's counterpart of ARP, without which no answer reaches a neighbour. */
bool bloom_is_neighbour_discovery(const struct sk_buff *skb, const struct nf_hook_state *state);

#endif /* BLOOM_NET_REJECT_H */
