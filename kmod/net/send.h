/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The IP and link layers of a reply, whose transport header and payload reply.c writes. The calling
 * context is that of reply.h.
 */
#ifndef BLOOM_NET_SEND_H
#define BLOOM_NET_SEND_H

#include <linux/netfilter.h>

/*
 * Returns a reply to @request with its IP header, and @len unwritten bytes of @protocol at its
 * transport header. Returns NULL if there is no memory, or if the request must get no reply.
 */
struct sk_buff *bloom_reply_alloc(const struct sk_buff *request, const struct nf_hook_state *state,
				  u8 protocol, u32 len);

/* Takes over @reply. Returns false if it has no route, or one that shows a forged source. */
bool bloom_reply_send(struct sk_buff *reply, const struct sk_buff *request,
		      const struct nf_hook_state *state);

#endif /* BLOOM_NET_SEND_H */
