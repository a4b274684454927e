/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The packets that the module makes itself: replies to a packet's sender, and rewritten packets for
 * its receiver. All calls are for a netfilter hook, and never sleep. On the ingress hook, @state
 * has the packet's IP family and NF_INET_INGRESS.
 *
 * A reply is routed, and belongs to the packet's tracked connection so that NAT is undone for it.
 * On the ingress hook it goes straight back out of the device. None is sent unless both addresses
 * could be single hosts and the packet's checksum is right. A packet in fragments gets no reply but
 * an ICMP error, and is never rewritten.
 */
#ifndef BLOOM_NET_REPLY_H
#define BLOOM_NET_REPLY_H

#include <linux/netfilter.h>
#include <linux/tcp.h>
#include <linux/udp.h>

#include "shared/wire/bytes.h"

struct bloom_quic_ids;

/**
 * struct bloom_message - a whole TCP segment or UDP datagram
 * @protocol: IPPROTO_TCP or IPPROTO_UDP
 * @offset: where in the socket buffer its header starts
 * @tcp: a copy of that header, without options
 * @udp: the same for UDP
 * @payload: what follows the header, without a frame's padding
 */
struct bloom_message {
	u8 protocol;
	u32 offset;
	union {
		struct tcphdr tcp;
		struct udphdr udp;
	};
	struct bloom_bytes payload;
};

/* Returns false for other protocols, for fragments and for packets that are cut short. */
bool bloom_message_read(struct bloom_message *message, const struct sk_buff *skb, u8 family);

/* Replies to @message, which is in @skb. Over TCP the reply also closes the connection. */
bool bloom_reply(struct sk_buff *skb, const struct nf_hook_state *state,
		 const struct bloom_message *message, const u8 *payload, u32 len);

void bloom_reply_reset(struct sk_buff *skb, const struct nf_hook_state *state);

/* Sends the ICMP error "administratively prohibited". */
void bloom_reply_prohibited(struct sk_buff *skb, const struct nf_hook_state *state);

/* Answers a client's Initial as a server that refuses the connection would. */
void bloom_reply_quic_close(struct sk_buff *skb, const struct nf_hook_state *state,
			    const struct bloom_quic_ids *ids);

/*
 * The first replaces the payload of @message, which is in @skb, and the second lets @edit change it
 * in place. The caller accepts the packet, or drops it if they or @edit fail. The payload's view in
 * @message is stale afterwards.
 */
bool bloom_replace_datagram(struct sk_buff *skb, u8 family, const struct bloom_message *message,
			    const u8 *payload, u32 len);
bool bloom_edit_payload(struct sk_buff *skb, u8 family, const struct bloom_message *message,
			bool (*edit)(u8 *payload, u32 len, void *context), void *context);

/*
 * Turns a client's Initial into one that gives the connection up. A copy would not do, since the
 * rule would match it too. The caller accepts the packet, or drops it if this fails.
 */
bool bloom_replace_with_quic_close(struct sk_buff *skb, u8 family,
				   const struct bloom_quic_ids *ids);

/* If @skb is a TCP segment, which the caller drops, its receiver gets a reset in its place. */
void bloom_reset_receiver(struct sk_buff *skb, const struct nf_hook_state *state);

/* Sends @skb through the hook from its start, so it meets the same NAT and firewall, and frees it.
 */
void bloom_resubmit(struct sk_buff *skb, const struct nf_hook_state *state);

#endif /* BLOOM_NET_REPLY_H */
