/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Reading the names in DNS messages (RFC 1035), and writing the NXDOMAIN that stands for a blocked
 * one. dns.c has queries, and dns_answer.c has answers. These calls keep no state, take no lock and
 * never sleep. A message may be malformed or cut short anywhere.
 */
#ifndef BLOOM_WIRE_DNS_H
#define BLOOM_WIRE_DNS_H

#include "bytes.h"

/* The header's size, and the offsets of its fields. */
#define BLOOM_DNS_HEADER	12
#define BLOOM_DNS_FLAGS		2
#define BLOOM_DNS_QUESTIONS	4
#define BLOOM_DNS_ANSWERS	6
#define BLOOM_DNS_AUTHORITIES	8
#define BLOOM_DNS_ADDITIONALS	10

#define BLOOM_DNS_QR		0x8000
#define BLOOM_DNS_OPCODE	0x7800

/* Every client takes an answer of this size over UDP. */
#define BLOOM_DNS_MAX_DATAGRAM	512
/* An NXDOMAIN is at most this much longer than the message that it is made from. */
#define BLOOM_DNS_MAX_GROWTH	40

/* Gets a name as text without a final dot. Returning false stops the reading, as an error does. */
typedef bool bloom_dns_visit(void *context, const u8 *name, u32 len);

/* Returns the two bytes at @at, which the caller has checked against the message's length. */
static inline u16 bloom_dns_number(const struct bloom_bytes *message, u32 at)
{
	u8 spare[2] __uninitialized;

	return get_unaligned_be16(bloom_bytes_peek(message, at, spare, 2));
}

/* Reads the name at *@at into the BLOOM_MAX_HOST bytes of @name and moves on. Fails with -1. */
int bloom_dns_read_name(const struct bloom_bytes *message, u32 *at, u8 *name);

/*
 * The first gives @found the questions of a query, and the second the targets of the CNAME records
 * of an answer. Each passes over messages of any other sort, such as zone transfers, and returns
 * false for a malformed one.
 */
bool bloom_dns_read_questions(const struct bloom_bytes *message, bloom_dns_visit *found,
			      void *context);
bool bloom_dns_read_targets(const struct bloom_bytes *message, bloom_dns_visit *found,
			    void *context);

/*
 * Writes the NXDOMAIN that answers a query, or takes the place of an answer. Returns the length, or
 * zero if the questions are malformed or it might not fit in @room.
 */
u32 bloom_dns_write_nxdomain(u8 *to, u32 room, const struct bloom_bytes *message);

/* The names that get an NXDOMAIN. */
struct bloom_dns_list {
	bool (*has)(void *context, const u8 *name, u32 len);
	void *context;
};

/*
 * Writes an NXDOMAIN, after its length, for each listed query in the payload of a TCP segment, as
 * far as they fit in @room. Returns their size, which is zero if no query starts the segment.
 */
u32 bloom_dns_answer_queries(u8 *to, u32 room, const struct bloom_bytes *segment,
			     const struct bloom_dns_list *list);

/*
 * Turns each answer with a listed alias in the payload of a TCP segment into an NXDOMAIN of the
 * same length, so that the stream goes on. Returns false if such an answer's length is unknown.
 */
bool bloom_dns_replace_answers(u8 *segment, u32 len, const struct bloom_dns_list *list);

#endif /* BLOOM_WIRE_DNS_H */
