// SPDX-License-Identifier: GPL-2.0
/*
 * Rejecting DNS as a resolver would, with NXDOMAIN. The answer to a query over TCP puts bytes into
 * the stream that the server never sent, so the connection ends there: the client gets a FIN with
 * it, and the server a reset.
 */
#include "packet.h"
#include "reject.h"
#include "reply.h"
#include "shared/wire/dns.h"

/* The C library asks for A and AAAA in one segment. This holds both answers for any name. */
#define MAX_ANSWERS 680

static bool is_listed(void *list, const u8 *name, u32 len)
{
	return bloom_names_recheck(list, &(struct bloom_query){ .host = name, .host_len = len });
}

/* Writes up to MAX_ANSWERS bytes. */
static u32 write_nxdomains(u8 *to, const struct bloom_message *message, struct bloom *list)
{
	if (message->protocol == IPPROTO_UDP)
		return bloom_dns_write_nxdomain(to, BLOOM_DNS_MAX_DATAGRAM, &message->payload);
	if (message->tcp.syn || !message->tcp.ack)
		return 0;
	return bloom_dns_answer_queries(to, MAX_ANSWERS, &message->payload,
					&(struct bloom_dns_list){ is_listed, list });
}

bool bloom_reject_query(struct sk_buff *skb, const struct nf_hook_state *state, struct bloom *list)
{
	u8 answer[MAX_ANSWERS] __uninitialized;
	struct bloom_message message __uninitialized;
	bool sent = false;
	u32 len;

	if (!bloom_message_read(&message, skb, state->pf))
		return false;
	/* A reset for the client's acknowledgement could make it discard the answer unread. */
	if (message.protocol == IPPROTO_TCP && !message.payload.len && !message.tcp.fin)
		return false;

	len = write_nxdomains(answer, &message, list);
	if (len)
		sent = bloom_reply(skb, state, &message, answer, len);
	else
		bloom_reject(skb, state);
	if (message.protocol == IPPROTO_TCP)
		bloom_reset_receiver(skb, state);
	return sent;
}

static bool replace_answers(u8 *payload, u32 len, void *list)
{
	return bloom_dns_replace_answers(payload, len, &(struct bloom_dns_list){ is_listed, list });
}

bool bloom_reject_answer(struct sk_buff *skb, const struct nf_hook_state *state, struct bloom *list)
{
	u8 answer[MAX_ANSWERS] __uninitialized;
	struct bloom_message message __uninitialized;
	u32 len;

	if (!bloom_message_read(&message, skb, state->pf))
		return false;
	if (message.protocol == IPPROTO_UDP) {
		len = write_nxdomains(answer, &message, list);
		return len && bloom_replace_datagram(skb, state->pf, &message, answer, len);
	}
	if (bloom_edit_payload(skb, state->pf, &message, replace_answers, list))
		return true;
	bloom_reply_reset(skb, state);
	bloom_reset_receiver(skb, state);
	return false;
}
