/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The packets that end a listed connection, where the kernel has no helper to make them. They are
 * made from within a netfilter hook. Those for the server go on from that hook as if the client had
 * sent them, so that they meet the same NAT and firewall.
 */
#ifndef BLOOM_NET_REPLY_H
#define BLOOM_NET_REPLY_H

#include <linux/netfilter.h>

struct bloom_quic_ids;

/* Answers a client's Initial as a server that refuses the connection would. */
void bloom_reply_quic_close(struct sk_buff *skb, const struct nf_hook_state *state,
			    const struct bloom_quic_ids *ids);

/*
 * Turns a client's Initial into one that gives the connection up. A copy would not do, since the
 * rule would match it too. The caller accepts the packet, or drops it if this fails.
 */
bool bloom_replace_with_quic_close(struct sk_buff *skb, u8 family,
				   const struct bloom_quic_ids *ids);

/* If @skb is a TCP segment, which the caller drops, sends a reset with its sequence number. */
void bloom_reset_server(struct sk_buff *skb, const struct nf_hook_state *state);

#endif /* BLOOM_NET_REPLY_H */
