/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Events tell "bloomctl watch" of each match; <uapi/linux/bloom_netlink.h> has the protocol.
 * Packets call this from a netfilter hook, under RCU, and only while bloom_is_watched().
 */
#ifndef BLOOM_NET_EVENT_H
#define BLOOM_NET_EVENT_H

#include <linux/skbuff.h>

#include "objects/handle.h"
#include "shared/wire/dissect.h"

/**
 * struct bloom_sighting - a listed name, kept from its lookup until the rules have acted
 * @next: another listed name in the same packet
 * @lists: the bits of the lists that have it
 * @query: its canonical form
 * @len: the length of @text, which is the name as the packet has it
 * @text: those bytes, followed by the host and the path of @query
 */
struct bloom_sighting {
	struct bloom_sighting *next;
	u64 lists;
	struct bloom_query query;
	size_t len;
	u8 text[];
};

/**
 * struct bloom_event - one match
 * @spec: the rule
 * @bloom: its list or filter
 * @match: the enum bloom_packet_match that matched
 * @name: for a match of a name, that name; NULL if there was no memory to keep it
 * @skb: the packet
 * @family: its NFPROTO_IPV4 or NFPROTO_IPV6
 */
struct bloom_event {
	const struct bloom_rule_spec *spec;
	struct bloom *bloom;
	u32 match;
	const struct bloom_sighting *name;
	const struct sk_buff *skb;
	u8 family;
};

/* The sockets that take events now, in all namespaces, and those that only count them. */
extern atomic_t bloom_watchers;

static __always_inline bool bloom_is_watched(void)
{
	return unlikely(atomic_read(&bloom_watchers));
}

/* Adds a copy of @name to the chain at @first, unless nobody in @net would read its event. */
void bloom_sighting_add(struct bloom_sighting **first, struct net *net,
			const struct bloom_name *name, u64 lists);
const struct bloom_sighting *bloom_sighting_find(const struct bloom_sighting *first, u64 list);

static inline void bloom_sightings_free(struct bloom_sighting *first)
{
	struct bloom_sighting *next;

	for (; unlikely(first); first = next) {
		next = first->next;
		kfree(first);
	}
}

void bloom_event_send(struct net *net, const struct bloom_event *event);

/* These may sleep. */
int bloom_events_init(void);
void bloom_events_exit(void);
void bloom_events_describe(struct net *net, struct bloom_event_stats *stats);

/* event_message.c: returns the netlink message of @event, or NULL without memory. */
struct genl_family;
struct sk_buff *bloom_event_message(const struct genl_family *family,
				    const struct bloom_event *event);

#endif /* BLOOM_NET_EVENT_H */
