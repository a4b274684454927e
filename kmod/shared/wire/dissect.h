/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The dissector finds the host names and URLs ("names" in this folder) that a client asks for in
 * DNS, HTTP, TLS and QUIC. The module runs it on live packets, and "scan" on captured ones.
 *
 *	IP header -> fragments -> TCP  -> flow -> reassembly -> reader -> dns, http, tls
 *	                       -> QUIC -> flow -> reassembly -> reader -> tls
 *	                       -> DNS over UDP
 *
 * Each name is looked up once, when it is read, for every rule at once. The answer is a mask with
 * a bit for each list that has the name. The connection remembers that mask and not the name, so
 * its retransmissions and later packets match without being parsed, on whatever hook they are seen.
 *
 * The dissector only watches. It never holds a packet back, and what it cannot read matches
 * nothing. It does not sleep, and may run on many CPUs at once, under the RCU read lock.
 */
#ifndef BLOOM_WIRE_DISSECT_H
#define BLOOM_WIRE_DISSECT_H

#include "bytes.h"
#include "shared/base/url.h"

#define BLOOM_DNS_PORT		53
#define BLOOM_MAX_CID		20
/* A request's target is cut to this length at most, at which web servers commonly refuse it. */
#define BLOOM_MAX_TARGET	8192

struct bloom_flows;

enum bloom_role { BLOOM_ROLE_UNKNOWN, BLOOM_ROLE_CLIENT, BLOOM_ROLE_SERVER };

/**
 * struct bloom_packet - an IP packet
 * @bytes: the whole packet at first; the dissector removes each header as it reads it
 * @now: the time in seconds
 * @datagram_size: zero, or the size of each UDP payload if offloading has joined several
 * @sender: the role of the sender, if connection tracking knows it
 * @ipv6: returns whether the packet is IPv6
 * @protocol: returns the IP protocol
 * @source_port: returns the source port
 * @port: returns the destination port
 * @source: returns the source address
 * @destination: returns the destination address
 */
struct bloom_packet {
	struct bloom_bytes bytes;
	u32 now;
	u32 datagram_size;
	enum bloom_role sender;
	bool ipv6;
	u8 protocol;
	u16 source_port;
	u16 port;
	struct bloom_addr source;
	struct bloom_addr destination;
};

/* A QUIC connection id. The bytes after @len are zero, so that two can be compared whole. */
struct bloom_cid {
	u8 len;
	u8 bytes[BLOOM_MAX_CID];
};

/**
 * struct bloom_quic_ids - what it takes to write an Initial packet of a connection
 * @version: of QUIC
 * @original: the client's first id for the server, from which the keys derive
 * @server: the id by which the client addresses the server now
 * @client: the client's own id
 */
struct bloom_quic_ids {
	u32 version;
	struct bloom_cid original;
	struct bloom_cid server;
	struct bloom_cid client;
};

/**
 * struct bloom_findings - what became of one packet; a mask has a bit for each list
 * @listed: the lists that have a name in this packet's message, or in an earlier message of its
 *	connection
 * @suspected: like @listed, for a message that follows a gap in the stream. It may yet prove to be
 *	part of a body; see reassembly.h.
 * @related: the lists that the packet's connection matched, when the packet itself cannot carry a
 *	request, as the server's cannot
 * @aliased: the lists that have the target of a CNAME record in this packet, a DNS answer
 * @protocol: the enum bloom_packet_match in which the name was found, if that is still known
 * @unreadable: the protocols of messages that could not be read
 * @cut: whether the packet is shorter than its headers say
 * @unremembered: whether state that the connection's next packet needs was lost for lack of memory
 * @can_close: whether the packet is a listed QUIC Initial whose connection ids are known, so that
 *	"reject" can close the connection
 * @server_waits: with @can_close, whether the server has received part of the ClientHello and must
 *	be told to close too
 */
struct bloom_findings {
	u64 listed;
	u64 suspected;
	u64 related;
	u64 aliased;
	u8 protocol;
	u8 unreadable;
	bool cut;
	bool unremembered;
	bool can_close;
	bool server_waits;
};

/**
 * struct bloom_name - a name or URL that a client has asked for
 * @protocol: its enum bloom_packet_match
 * @text: as it was sent
 * @len: of @text
 * @query: its canonical form
 */
struct bloom_name {
	u32 protocol;
	const u8 *text;
	size_t len;
	const struct bloom_query *query;
};

/**
 * struct bloom_dissector - the caller's side of dissecting one packet
 * @flows: the table of connections
 * @look_up: returns which of @lists have @name; called with a spinlock held
 * @tunnel: NULL, or is offered each IP payload first, and returns true if it has dealt with it
 * @protocols: the enum bloom_packet_match that any list is asked about
 * @budget: the steps of parsing that this packet may still cause; the dissector sets it
 * @wanted: the lists that this caller asks about. A name that leaves no flow behind, as in DNS over
 *	UDP, is looked up only in these.
 * @once: the lists that are to match once for each name, and not for later packets
 * @found: the result; starts zeroed
 * @quic: valid if @found.can_close is set
 */
struct bloom_dissector {
	struct bloom_flows *flows;
	u64 (*look_up)(struct bloom_dissector *dissector, const struct bloom_name *name, u64 lists);
	bool (*tunnel)(struct bloom_dissector *dissector, struct bloom_packet *packet);
	u32 protocols;
	s32 budget;
	u64 wanted;
	u64 once;
	struct bloom_findings found;
	struct bloom_quic_ids quic;
};

/* Reads @packet, looks up its names and fills in @dissector->found. */
void bloom_dissect(struct bloom_dissector *dissector, struct bloom_packet *packet);

/* The later stages, which ip.c calls. TCP gets the IP payload, and the others UDP's. */
void bloom_dissect_tcp(struct bloom_dissector *dissector, struct bloom_packet *packet);
void bloom_dissect_quic(struct bloom_dissector *dissector, const struct bloom_packet *packet);
void bloom_dissect_dns(struct bloom_dissector *dissector, const struct bloom_packet *packet);

/* Reads the DNS answers in the payload of a datagram or segment from port 53. */
void bloom_dissect_answers(struct bloom_dissector *dissector, const struct bloom_packet *packet);

#endif /* BLOOM_WIRE_DISSECT_H */
