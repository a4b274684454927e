// SPDX-License-Identifier: GPL-2.0
/* The netlink message of one event. */
#include <net/genetlink.h>
#include <uapi/linux/bloom_netlink.h>

#include "event.h"
#include "packet.h"

/* This is room for all the attributes but the name, the host and the path. */
#define FIXED_SIZE (256 + BLOOM_NAME_SIZE + BLOOM_SOURCE_SIZE)

static bool put_rule(struct sk_buff *message, const struct bloom_event *event)
{
	return !nla_put_u64_64bit(message, BLOOM_A_TIME, ktime_get_real_ns(), BLOOM_A_PAD) &&
	       !nla_put_u64_64bit(message, BLOOM_A_RULE, event->spec->id, BLOOM_A_PAD) &&
	       !nla_put_string(message, BLOOM_A_LIST, event->spec->list) &&
	       !nla_put_u32(message, BLOOM_A_ACTION, event->spec->action) &&
	       !nla_put_u32(message, BLOOM_A_MATCH, event->match);
}

static bool put_addresses(struct sk_buff *message, const struct sk_buff *skb, u8 family)
{
	if (family == NFPROTO_IPV4)
		return !nla_put_in_addr(message, BLOOM_A_SRC, ip_hdr(skb)->saddr) &&
		       !nla_put_in_addr(message, BLOOM_A_DST, ip_hdr(skb)->daddr);
	return !nla_put_in6_addr(message, BLOOM_A_SRC, &ipv6_hdr(skb)->saddr) &&
	       !nla_put_in6_addr(message, BLOOM_A_DST, &ipv6_hdr(skb)->daddr);
}

static bool has_ports(u8 protocol)
{
	return protocol == IPPROTO_TCP || protocol == IPPROTO_UDP || protocol == IPPROTO_UDPLITE ||
	       protocol == IPPROTO_SCTP;
}

static bool put_transport(struct sk_buff *message, const struct sk_buff *skb, u8 family)
{
	__be16 ports[2];
	u8 protocol;
	int offset = bloom_packet_transport(skb, family, &protocol);

	if (nla_put_u8(message, BLOOM_A_PROTOCOL, protocol))
		return false;
	if (offset < 0 || !has_ports(protocol) || skb_copy_bits(skb, offset, ports, sizeof(ports)))
		return true;
	return !nla_put_be16(message, BLOOM_A_SRC_PORT, ports[0]) &&
	       !nla_put_be16(message, BLOOM_A_DST_PORT, ports[1]);
}

static struct bloom_query query_of(const struct bloom_event *event)
{
	const struct ipv6hdr *ipv6 = ipv6_hdr(event->skb);
	const struct iphdr *ipv4 = ip_hdr(event->skb);
	struct bloom_query query = { .has_addr = true };
	bool src = event->match == BLOOM_MATCH_SRC;

	if (event->name)
		return event->name->query;
	if (event->family == NFPROTO_IPV4)
		query.addr = BLOOM_IPV4(ntohl(src ? ipv4->saddr : ipv4->daddr));
	else
		query.addr = bloom_addr_get(src ? ipv6->saddr.s6_addr : ipv6->daddr.s6_addr);
	return query;
}

/* The entry's host is the end of the query's, which is in whatever case the client chose. */
static bool put_host(struct sk_buff *message, const struct bloom_query *query, u32 len)
{
	struct nlattr *attribute = nla_reserve(message, BLOOM_A_ENTRY_HOST, len);
	const u8 *host = query->host + query->host_len - len;
	u32 i;

	for (i = 0; attribute && i < len; i++)
		((u8 *)nla_data(attribute))[i] = bloom_lower(host[i]);
	return attribute;
}

/* The lookup is made again, so that packets pay for finding the entry only while it is wanted. */
static bool put_entry(struct sk_buff *message, const struct bloom_event *event)
{
	const struct bloom_query query = query_of(event);
	struct bloom_match match = {};

	if (event->bloom->ops == &bloom_list_ops)
		bloom_list_explain(bloom_list_of(rcu_dereference(event->bloom->body)), &query,
				   false, &match);
	if (match.verdict == BLOOM_CLEAR)
		return true;
	if (nla_put_u32(message, BLOOM_A_ENTRY_FORM, match.form) ||
	    nla_put_string(message, BLOOM_A_ENTRY_SOURCE, match.source))
		return false;
	if (match.form == BLOOM_FORM_ADDRESS)
		return !nla_put(message, BLOOM_A_ENTRY_FIRST, sizeof(match.first), match.first) &&
		       !nla_put(message, BLOOM_A_ENTRY_LAST, sizeof(match.last), match.last);
	return put_host(message, &query, match.host_len) &&
	       !nla_put(message, BLOOM_A_ENTRY_PATH, match.path_len, query.path);
}

struct sk_buff *bloom_event_message(const struct genl_family *family,
				    const struct bloom_event *event)
{
	const struct bloom_sighting *name = event->name;
	size_t size = FIXED_SIZE;
	struct sk_buff *message;
	void *header;

	if (name)
		size += name->len + name->query.host_len + name->query.path_len;
	message = genlmsg_new(size, GFP_ATOMIC | __GFP_NOWARN);
	if (!message)
		return NULL;
	header = genlmsg_put(message, 0, 0, family, 0, BLOOM_CMD_EVENT);
	if (!header || !put_rule(message, event) ||
	    !put_addresses(message, event->skb, event->family) ||
	    !put_transport(message, event->skb, event->family) ||
	    (name && nla_put(message, BLOOM_A_NAME, name->len, name->text)) ||
	    !put_entry(message, event)) {
		nlmsg_free(message);
		return NULL;
	}
	genlmsg_end(message, header);
	return message;
}
