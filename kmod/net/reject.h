/* SPDX-License-Identifier: GPL-2.0 */
/* Answering a packet with a TCP reset or an ICMP error. */
#ifndef BLOOM_NET_REJECT_H
#define BLOOM_NET_REJECT_H

#include <linux/netfilter.h>

/* Loads and holds the kernel's modules for it. Returns 0 or -ENOPKG. May sleep. */
int bloom_reject_get(void);
void bloom_reject_put(void);

void bloom_reject(struct sk_buff *skb, const struct nf_hook_state *state);

/* Whether this host made the packet, and it is such an answer. */
bool bloom_is_own_refusal(const struct sk_buff *skb, const struct nf_hook_state *state);

/* Whether it is IPv6's counterpart of ARP, without which no answer reaches a neighbour. */
bool bloom_is_neighbour_discovery(const struct sk_buff *skb, const struct nf_hook_state *state);

#endif /* BLOOM_NET_REJECT_H */
