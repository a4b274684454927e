/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A namespace's matching of names, which exists while a rule or an iptables match asks for it. It
 * owns the table of flows, and gives each list that is in use a bit in the dissector's masks. The
 * calls for packets need the RCU read lock and never sleep; the others take their own mutexes.
 */
#ifndef BLOOM_NET_NAMES_H
#define BLOOM_NET_NAMES_H

#include <linux/skbuff.h>

#include "shared/wire/dissect.h"

#define BLOOM_NOTE_SIZE 128

struct bloom;
struct bloom_names;
struct net;

/**
 * struct bloom_name_list - a list in which names are looked up
 * @bloom: the blocklist or filter
 * @protocols: the enum bloom_packet_match whose names are looked up
 * @counter: for a rule that only counts, a number that stands for its hook; else zero
 *
 * The dissector reports its results as 64-bit masks, with one bit for each distinct such structure.
 * A counting rule clears its bit in the flow so as to count each name once, and @counter keeps
 * that bit apart from those of rules that need it to stay set.
 */
struct bloom_name_list {
	struct bloom *bloom;
	u32 protocols;
	u32 counter;
};

/**
 * struct bloom_dissection - the names in one packet
 * @dissector: see dissect.h; the caller sets its @wanted and @once, and reads its @found
 * @names: the namespace's lists
 * @noted: the lists that have the name in @note
 * @note: the first listed name that this packet completed, as printable text
 * @named: while "bloomctl watch" runs, the lists that have a name which this packet completed
 * @sightings: and copies of those names, which the caller frees
 */
struct bloom_dissection {
	struct bloom_dissector dissector;
	struct bloom_names *names;
	u64 noted;
	u64 named;
	struct bloom_sighting *sightings;
	char note[BLOOM_NOTE_SIZE];
};

/*
 * These may sleep. The first gives the list's @bit, or returns an error pointer: -EDQUOT, -ENOMEM,
 * or -EMLINK if there are too many lists. The caller holds the list until the second has returned.
 */
struct bloom_names *bloom_names_get(struct net *net, const struct bloom_name_list *list, u64 *bit);
void bloom_names_put(struct bloom_names *names, u64 bit);
void bloom_names_describe(struct net *net, struct bloom_inspection *inspection);

/* Whether offloading has put several UDP datagrams in one buffer. */
static inline bool bloom_has_joined_datagrams(const struct sk_buff *skb)
{
	return skb_is_gso(skb) && skb_shinfo(skb)->gso_type & SKB_GSO_UDP_L4;
}

void bloom_copy_from_skb(const void *skb, u32 offset, u8 *to, u32 len);

/* Returns a view of @skb from its IP header on. */
static __always_inline struct bloom_bytes bloom_skb_bytes(const struct sk_buff *skb)
{
	u32 offset = skb_network_offset(skb);

	return (struct bloom_bytes){
		.head = skb_network_header(skb),
		.head_len = skb_headlen(skb) - offset,
		.len = skb->len - offset,
		.offset = offset,
		.buffer = skb,
		.copy = bloom_copy_from_skb,
	};
}

/* Looks up a name that the dissector has seen, without counting it in a blocklist's hits again. */
bool bloom_names_recheck(struct bloom *bloom, const struct bloom_query *query);

/* Finds the names in @skb, and looks them up in the namespace's lists. */
void bloom_names_dissect(struct bloom_names *names, const struct sk_buff *skb,
			 struct bloom_dissection *dissection);

#endif /* BLOOM_NET_NAMES_H */
