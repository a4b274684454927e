/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The table of flows. A flow is 96 bytes that say which end of a connection is the client, where
 * its next message starts and which lists have its names. Only while a message is unfinished does a
 * flow also have a "partial", which holds the readers and their bytes.
 *
 * The memory of a flow is charged to its client: an IPv4 address, or an IPv6 /64. A client that has
 * too much makes room by evicting its own oldest state, and never another's. When that is not
 * enough, each packet is still read by itself, but nothing is kept for the next.
 *
 * Flows are found under the RCU read lock. They are changed during a "visit", from
 * bloom_flow_open() to bloom_flow_close(), which holds the spinlock of the client's account with
 * bottom halves off. Visits do not nest. Only the functions that say so may sleep.
 */
#ifndef BLOOM_WIRE_FLOW_H
#define BLOOM_WIRE_FLOW_H

#include "reassembly.h"

enum bloom_flow_kind {
	BLOOM_FLOW_TCP,
	BLOOM_FLOW_QUIC,	/* one connection, known by the id that its client chose */
	BLOOM_FLOW_QUIC_PATH,	/* the addresses and ports of a listed QUIC connection */
	BLOOM_FLOW_FRAGMENTS,	/* one datagram, with its id in place of the ports */
};

/* A key's tag holds the flow's kind, its address family and, above those, an id. */
#define BLOOM_TAG_KIND		3U
#define BLOOM_TAG_IPV6		4U
#define BLOOM_TAG_ID_SHIFT	3

/**
 * struct bloom_flow_key - what tells one flow from another
 * @addr: the addresses of its two ends
 * @port: their ports
 * @tag: from bloom_flow_tag()
 */
struct bloom_flow_key {
	struct bloom_addr addr[2];
	u16 port[2];
	u32 tag;
};

enum bloom_flow_flag {
	BLOOM_FLOW_CLIENT = 1,		/* This bit is the client's index in the key's arrays. */
	BLOOM_FLOW_ESTABLISHED = 2,	/* The connection is in use, and may idle for long. */
	BLOOM_FLOW_CLIENT_FIN = 4,
	BLOOM_FLOW_SERVER_FIN = 8,
};

/**
 * struct bloom_flow - a connection
 * @chain: the next in its bucket
 * @key: never changes
 * @listed: as in struct bloom_reassembly; may be read without the lock
 * @partial: NULL, or all of its state while a message is unfinished
 * @start: as in its first reader
 * @next: as in its first reader
 * @since: as in struct bloom_reassembly
 * @used: the low bits of the time of its last packet, in seconds; may be written without the lock
 * @flags: enum bloom_flow_flag; may be read without the lock
 * @progress: its first reader's state and protocol; see bloom_flow_state()
 * @age: links it into its account's flows, oldest first
 * @rcu: for freeing it
 */
struct bloom_flow {
	struct bloom_flow __rcu *chain;
	struct bloom_flow_key key;
	u64 listed;
	struct bloom_partial *partial;
	u32 start;
	u32 next;
	u32 since;
	u16 used;
	u8 flags;
	u8 progress;
	union {
		struct list_head age;
		struct rcu_head rcu;
	};
};

/**
 * struct bloom_partial - a flow's state within a message
 * @age: links it into its account's partials, least recently used first
 * @flow: its owner
 * @bytes: the memory that is charged to the account for it
 * @datagram_len: for fragments, the datagram's length once the last has come
 * @reassembly: the readers and their bytes
 * @next_number: for QUIC, the packet number after the highest one seen
 * @original: for QUIC, the connection id from which the keys derive
 */
struct bloom_partial {
	struct list_head age;
	struct bloom_flow *flow;
	u32 bytes;
	u32 datagram_len;
	struct bloom_reassembly reassembly;
	u64 next_number;
	struct bloom_cid original;
};

/**
 * struct bloom_visit - access to one flow, which need not exist yet
 * @dissector: the caller
 * @key: of the flow
 * @account: of its client, which is locked
 * @flow: NULL if it does not exist
 * @partial: its state, to read and change; zeroed if it does not exist
 * @flags: its flags, to read and change
 * @now: the time in seconds
 * @local: what @partial points to between messages, so that most packets allocate nothing
 */
struct bloom_visit {
	struct bloom_dissector *dissector;
	const struct bloom_flow_key *key;
	struct bloom_account *account;
	struct bloom_flow *flow;
	struct bloom_partial *partial;
	u8 flags;
	u32 now;
	struct bloom_partial local;
};

/* These may sleep. @limit caps the flows' memory; the table itself takes bloom_flows_size(). */
size_t bloom_flows_size(size_t limit);
struct bloom_flows *bloom_flows_create(size_t limit);
void bloom_flows_destroy(struct bloom_flows *flows);

/* Frees expired flows, and clears the bits @lists in those that remain. May sleep. */
void bloom_flows_sweep(struct bloom_flows *flows, u32 now, u64 lists);

/* Fills in the fields @flows, @bytes and @forgotten of @inspection. */
void bloom_flows_describe(const struct bloom_flows *flows, struct bloom_inspection *inspection);

/* Whether any BLOOM_FLOW_QUIC_PATH exists. If none does, QUIC's short headers need no lookup. */
bool bloom_flows_have_paths(const struct bloom_flows *flows);

/* A seeded hash of a QUIC connection id. */
u32 bloom_flows_hash_cid(const struct bloom_flows *flows, const struct bloom_cid *cid);

struct bloom_flow *bloom_flow_find(const struct bloom_flows *flows,
				   const struct bloom_flow_key *key);

/* Starts a visit. @client is the client's index in @key, which must outlive the visit. */
void bloom_flow_open(struct bloom_visit *visit, struct bloom_dissector *dissector,
		     const struct bloom_flow_key *key, unsigned int client, u32 now);

/* Starts the visited flow anew, with a reader that waits for the byte at @start. */
void bloom_flow_restart(struct bloom_visit *visit, u32 start);

/* Ends a visit. With @keep, saves the flow as far as there is room; otherwise removes it. */
void bloom_flow_close(struct bloom_visit *visit, bool keep);

static inline u32 bloom_flow_tag(enum bloom_flow_kind kind, const struct bloom_packet *packet,
				 u32 id)
{
	return kind | (packet->ipv6 ? BLOOM_TAG_IPV6 : 0) | id << BLOOM_TAG_ID_SHIFT;
}

/* Fills in @key from @packet, with the packet's source at the index @sender. */
static __always_inline void bloom_flow_key_from(struct bloom_flow_key *key,
						const struct bloom_packet *packet,
						unsigned int sender, u32 tag)
{
	key->addr[sender] = packet->source;
	key->addr[!sender] = packet->destination;
	key->port[sender] = packet->source_port;
	key->port[!sender] = packet->port;
	key->tag = tag;
}

/* Returns the sender's index in the key, chosen so that both directions get the same key. */
static __always_inline unsigned int bloom_flow_sender(const struct bloom_packet *packet)
{
	if (likely(packet->source_port != packet->port))
		return packet->source_port < packet->port;
	return bloom_addr_less(packet->source, packet->destination);
}

/*
 * Returns the first reader's state. @progress holds it in its low two bits, which the
 * BLOOM_MATCH_NAMES bits of the protocol leave free.
 */
static inline enum bloom_reader_state bloom_flow_state(const struct bloom_flow *flow)
{
	return READ_ONCE(flow->progress) & ~BLOOM_MATCH_NAMES;
}

/* Marks @flow as used now. It writes at most once a second, to keep the cache line shared. */
static inline void bloom_flow_touch(struct bloom_flow *flow, u32 now)
{
	if (READ_ONCE(flow->used) != (u16)now)
		WRITE_ONCE(flow->used, now);
}

#endif /* BLOOM_WIRE_FLOW_H */
