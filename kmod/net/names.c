// SPDX-License-Identifier: GPL-2.0
/* From a socket buffer to the readers, and from their names to a list. */
#include <linux/bloom.h>
#include <linux/udp.h>

#include "flows.h"
#include "packet.h"

struct skb_segment {
	struct bloom_segment segment;
	const struct sk_buff *skb;
	int offset;
};

struct list_seeker {
	struct bloom_seeker seeker;
	struct bloom *bloom;
	char *note;
};

static void copy_data(const struct bloom_segment *segment, u32 at, u8 *to, u32 len)
{
	const struct skb_segment *part = container_of(segment, struct skb_segment, segment);

	if (WARN_ON_ONCE(skb_copy_bits(part->skb, part->offset + at, to, len)))
		memset(to, 0, len);
}

/* A filter's key is the host in lower case. */
static noinline bool in_filter(struct bloom *filter, const struct bloom_query *query)
{
	u8 key[BLOOM_MAX_HOST] __uninitialized;
	size_t i;

	for (i = 0; i < query->host_len; i++)
		key[i] = bloom_lower(query->host[i]);
	return i && bloom_test(filter, key, i);
}

static bool see(struct bloom_seeker *seeker, u32 protocol, const u8 *text, size_t len,
		const struct bloom_query *query)
{
	struct list_seeker *ours = container_of(seeker, struct list_seeker, seeker);
	bool listed;

	if (ours->bloom->ops == &bloom_list_ops) {
		listed =
			bloom_list_blocks(bloom_list_of(rcu_dereference(ours->bloom->body)), query);
		bloom_handle_count(ours->bloom, 1, listed);
	} else {
		listed = in_filter(ours->bloom, query);
	}
	if (listed && ours->note)
		bloom_printable(ours->note, BLOOM_NOTE_SIZE, text, len);
	return listed;
}

static __always_inline void aim(struct skb_segment *part, int offset, u32 len)
{
	int linear = skb_headlen(part->skb) - offset;

	part->offset = offset;
	part->segment.len = len;
	part->segment.head = part->skb->data + offset;
	part->segment.head_len = clamp_t(int, linear, 0, len);
}

static __always_inline void read_addresses(const struct sk_buff *skb, u8 family,
					   struct bloom_flow_key *key)
{
	if (family == NFPROTO_IPV4) {
		key->source = BLOOM_IPV4(ntohl(ip_hdr(skb)->saddr));
		key->destination = BLOOM_IPV4(ntohl(ip_hdr(skb)->daddr));
	} else {
		key->source = bloom_addr_get(ipv6_hdr(skb)->saddr.s6_addr);
		key->destination = bloom_addr_get(ipv6_hdr(skb)->daddr.s6_addr);
	}
}

u32 bloom_packet_names(const struct bloom_matcher *matcher, const struct sk_buff *skb, u8 family,
		       char *note)
{
	struct list_seeker ours = { { see, matcher->matches }, matcher->bloom, note };
	struct skb_segment part = { { .copy = copy_data }, skb };
	u8 protocol, buffer[BLOOM_TCP_HEADER] __uninitialized;
	int offset = bloom_packet_transport(skb, family, &protocol);
	struct bloom_flow_key key __uninitialized;
	const u8 *header;
	u32 len, step;

	if (offset < 0 || (protocol != IPPROTO_TCP && protocol != IPPROTO_UDP))
		return 0;
	part.segment.tcp = protocol == IPPROTO_TCP;
	header = skb_header_pointer(skb, offset,
				    part.segment.tcp ? BLOOM_TCP_HEADER : BLOOM_UDP_HEADER, buffer);
	len = header ? bloom_read_transport(header, &part.segment, &key) : 0;
	if (!len || offset + len > skb->len)
		return 0;
	offset += len;
	read_addresses(skb, family, &key);

	/* One buffer may carry several datagrams. */
	step = skb->len;
	if (!part.segment.tcp && skb_is_gso(skb) && skb_shinfo(skb)->gso_type & SKB_GSO_UDP_L4)
		step = skb_shinfo(skb)->gso_size;
	do {
		aim(&part, offset, min(step, skb->len - offset));
		bloom_flows_read(matcher->flows, &part.segment, &key, &ours.seeker);
		offset += step;
	} while (offset < skb->len);
	return ours.seeker.listed ?: ours.seeker.refused ? BLOOM_MATCH_REFUSED : 0;
}
