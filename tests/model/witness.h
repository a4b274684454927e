/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A witness runs the dissector as a rule would, and writes down every name. Names that start with
 * "bad" are in the list BAD, and those that start with "odd" in ODD.
 */
#ifndef BLOOM_TESTS_WITNESS_H
#define BLOOM_TESTS_WITNESS_H

#include "packets.h"
#include "random.h"
#include "shared/wire/flow.h"

#define BAD	1ULL
#define ODD	(1ULL << 63)
/* The first sequence number of each connection is near the top, so that the numbers wrap. */
#define START	0xffffff00U

struct witness {
	struct bloom_dissector dissector;
	struct headers headers;
	enum bloom_role tracked;
	u32 now;
	u32 unreadable;
	bool unremembered;
	char seen[400];
	u8 packet[24000];
};

static inline u64 witness_look_up(struct bloom_dissector *dissector, const struct bloom_name *name,
				  u64 lists)
{
	struct witness *witness = container_of(dissector, struct witness, dissector);
	const struct bloom_query *query = name->query;
	size_t used = strlen(witness->seen);

	snprintf(witness->seen + used, sizeof(witness->seen) - used, "%.*s%.*s ",
		 (int)query->host_len, query->host_len ? (char *)query->host : "",
		 (int)query->path_len, query->path_len ? (char *)query->path : "");
	if (query->host_len < 3)
		return 0;
	return lists &
	       (!memcmp(query->host, "bad", 3) ? BAD : !memcmp(query->host, "odd", 3) * ODD);
}

static inline void witness_stop(struct witness *witness)
{
	if (witness->dissector.flows)
		bloom_flows_destroy(witness->dissector.flows);
	witness->dissector.flows = NULL;
}

static inline bool witness_start(struct witness *witness, size_t memory)
{
	witness_stop(witness);
	memset(witness, 0, offsetof(struct witness, packet));
	witness->dissector.flows = bloom_flows_create(memory);
	witness->dissector.look_up = witness_look_up;
	witness->dissector.protocols = BLOOM_MATCH_NAMES;
	witness->dissector.wanted = U64_MAX;
	witness->headers = (struct headers){ 0xc6336402, 0xcb007102, 40000, 80 };
	return witness->dissector.flows;
}

static inline void witness_copy(const void *buffer, u32 offset, u8 *to, u32 len)
{
	memcpy(to, (const u8 *)buffer + offset, len);
}

/*
 * Dissects a packet of which only a part is contiguous, as in a socket buffer. Returns the lists
 * for which a rule would drop it.
 */
static inline u64 witness_packet(struct witness *witness, const u8 *ip, u32 len)
{
	struct bloom_findings *found = &witness->dissector.found;
	struct bloom_packet packet = {
		{ ip, scatter(len) % (len + 1), len, 0, ip, witness_copy },
		.now = witness->now,
		.sender = witness->tracked,
	};

	*found = (struct bloom_findings){};
	rcu_read_lock();
	bloom_dissect(&witness->dissector, &packet);
	rcu_read_unlock();
	witness->unreadable |= found->unreadable;
	witness->unremembered |= found->unremembered;
	return found->listed | found->suspected;
}

static inline u64 witness_send(struct witness *witness, struct headers headers, const void *data,
			       u32 len)
{
	return witness_packet(witness, witness->packet,
			      make_packet(witness->packet, &headers, data, len));
}

/* Sends @len bytes as the client's, @at bytes after its first. */
static inline u64 send_at(struct witness *witness, u32 at, const void *data, u32 len, u8 flags)
{
	witness->headers.seq = START + at;
	witness->headers.flags = flags;
	return witness_send(witness, witness->headers, data, len);
}

static inline u64 send_part(struct witness *witness, const void *stream, u32 from, u32 to)
{
	return send_at(witness, from, (const u8 *)stream + from, to - from, WITH_ACK);
}

static inline u64 send_text(struct witness *witness, u32 at, const char *text)
{
	return send_at(witness, at, text, strlen(text), WITH_ACK);
}

/* Resets the client's connection and opens a new one, to @port. */
static inline void connect_to(struct witness *witness, u16 port)
{
	send_at(witness, 0, NULL, 0, WITH_RST);
	witness->headers.port = port;
	witness->seen[0] = '\0';
	witness->unreadable = 0;
	send_at(witness, -1, NULL, 0, WITH_SYN);
}

static inline struct bloom_inspection inspect(const struct witness *witness)
{
	struct bloom_inspection inspection = {};

	bloom_flows_describe(witness->dissector.flows, &inspection);
	return inspection;
}

#endif /* BLOOM_TESTS_WITNESS_H */
