/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Which packets get a reader. The module and "scan" each keep them in a table of their own. */
#ifndef BLOOM_WIRE_FLOW_H
#define BLOOM_WIRE_FLOW_H

#include "reader.h"

/* One direction of a connection. @connection is zero for TCP, and odd for QUIC. */
struct bloom_flow_key {
	struct bloom_addr source;
	struct bloom_addr destination;
	u16 source_port;
	u16 port;
	u32 connection;
};

#define BLOOM_TCP_HEADER 20
#define BLOOM_UDP_HEADER 8

/* Reads a TCP or UDP header into @segment and @key. Returns its length, or zero if that is bad. */
static inline u32 bloom_read_transport(const u8 *header, struct bloom_segment *segment,
				       struct bloom_flow_key *key)
{
	key->source_port = get_unaligned_be16(header);
	key->port = get_unaligned_be16(header + 2);
	key->connection = 0;
	segment->port = key->port;
	if (!segment->tcp)
		return BLOOM_UDP_HEADER;
	/* SYN without ACK. */
	segment->syn = (header[13] & 0x12) == 0x02;
	segment->seq = get_unaligned_be32(header + 4) + (header[13] >> 1 & 1);
	return header[12] >> 4 < 5 ? 0 : 4 * (header[12] >> 4);
}

/* Reads what needs no reader. Returns whether @segment needs that of @key, which it completes. */
static inline bool bloom_flow_concerns(const struct bloom_segment *segment,
				       struct bloom_flow_key *key, struct bloom_seeker *seeker)
{
	bool dns = seeker->protocols & BLOOM_MATCH_DNS && segment->port == BLOOM_DNS_PORT;
	u64 id;

	if (segment->tcp)
		return (segment->len || segment->syn) &&
		       (dns || seeker->protocols & (BLOOM_MATCH_HTTP | BLOOM_MATCH_TLS));
	if (dns)
		bloom_read_dns(segment, seeker);
	if (!(seeker->protocols & BLOOM_MATCH_QUIC) || !bloom_quic_sniff(segment, &id))
		return false;
	key->connection = id | 1;
	return true;
}

/* Whether such a segment is worth a new reader, which starts at segment->seq. */
static inline bool bloom_flow_opens(const struct bloom_segment *segment)
{
	return !segment->tcp || segment->syn || bloom_sniff(segment);
}

static inline void bloom_flow_read(struct bloom_reader *reader, const struct bloom_segment *segment,
				   struct bloom_seeker *seeker)
{
	if (segment->tcp)
		bloom_reader_tcp(reader, segment, seeker);
	else
		bloom_reader_quic(reader, segment, seeker);
}

#endif /* BLOOM_WIRE_FLOW_H */
