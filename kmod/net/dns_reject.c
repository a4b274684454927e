// SPDX-License-Identifier: GPL-2.0
/*
 * Rejecting DNS as a resolver would, with NXDOMAIN. Over TCP the NXDOMAIN differs in length from
 * what the server sent or would send, so the connection ends there: the client gets a FIN with it,
 * and the server a reset.
 */
#include "packet.h"
#include "reject.h"
#include "reply.h"
#include "shared/wire/dns.h"

/* With its headers, a segment of this size fits through any IPv6 path. */
#define MAX_SEGMENT 1180

static bool is_listed(void *list, const u8 *name, u32 len)
{
	return bloom_names_recheck(list, &(struct bloom_query){ .host = name, .host_len = len });
}

/* Writes up to BLOOM_DNS_MAX_NXDOMAIN bytes. *@innocent is as in struct bloom_dns_segment. */
static u32 write_nxdomains(u8 *to, const struct bloom_message *message, struct bloom *list,
			   bool answers, u32 *innocent)
{
	struct bloom_dns_segment segment = { message->payload, answers, is_listed, list };
	u32 len;

	*innocent = 0;
	if (message->protocol == IPPROTO_UDP)
		return bloom_dns_write_nxdomain(to, &message->payload);
	if (message->tcp.syn || !message->tcp.ack)
		return 0;
	len = bloom_dns_write_nxdomains(to, BLOOM_DNS_MAX_NXDOMAIN, &segment);
	*innocent = segment.innocent;
	return len;
}

bool bloom_reject_query(struct sk_buff *skb, const struct nf_hook_state *state, struct bloom *list)
{
	u8 answer[BLOOM_DNS_MAX_NXDOMAIN] __uninitialized;
	struct bloom_message message __uninitialized;
	u32 len, innocent;
	bool sent = false;

	if (!bloom_message_read(&message, skb, state->pf))
		return false;
	/* A reset for the client's acknowledgement could make it discard the answer unread. */
	if (message.protocol == IPPROTO_TCP && !message.payload.len && !message.tcp.fin)
		return false;

	len = write_nxdomains(answer, &message, list, false, &innocent);
	if (len)
		sent = bloom_reply(skb, state, &message, answer, len);
	else
		bloom_reject(skb, state);
	if (message.protocol == IPPROTO_TCP)
		bloom_reset_receiver(skb, state);
	return sent;
}

bool bloom_reject_answer(struct sk_buff *skb, const struct nf_hook_state *state, struct bloom *list)
{
	u8 answer[BLOOM_DNS_MAX_NXDOMAIN] __uninitialized;
	struct bloom_message message __uninitialized;
	u32 len, innocent;

	if (!bloom_message_read(&message, skb, state->pf))
		return false;
	len = write_nxdomains(answer, &message, list, true, &innocent);
	if (message.protocol == IPPROTO_TCP)
		bloom_reply_reset(skb, state);
	if (len && innocent + len <= MAX_SEGMENT)
		return bloom_rewrite(skb, state->pf, &message, innocent, answer, len);
	bloom_reset_receiver(skb, state);
	return false;
}
