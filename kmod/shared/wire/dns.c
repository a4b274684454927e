// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The questions of a DNS query (RFC 1035, 4.1 and 4.2.2). */
#include "reader.h"

#define HEADER		12
#define KEPT		1024	/* bytes of a message, which hold three questions at least */
#define MAX_QUESTIONS	8
#define POINTER		0xc0
#define MAX_POINTERS	8	/* in one name */

/* Reads the name at *@at into @name and moves on. Returns its length, or -1. */
static int read_name(const struct bloom_bytes *message, u32 *at, u8 *name)
{
	u32 end = min_t(u32, message->len, KEPT), from = *at, pointers = 0, len = 0, i;
	u8 spare[64] __uninitialized, size;
	const u8 *data;

	while (from + 2 <= end) {
		data = bloom_bytes_peek(message, from, spare, 2);
		size = *data;
		if (!pointers)
			*at = from + 1 + (size >= POINTER);
		if (!size)
			return len - !!len;
		if (size >= POINTER && pointers++ < MAX_POINTERS) {
			from = get_unaligned_be16(data) & 0x3fff;
			continue;
		}
		if (size > 63 || from + 1 + size > end || len + size >= BLOOM_MAX_HOST)
			break;
		data = bloom_bytes_peek(message, from + 1, spare, size);
		/* A dot within a label is no boundary. */
		for (i = 0; i < size; i++)
			name[len++] = data[i] == '.' ? '?' : data[i];
		name[len++] = '.';
		from += 1 + size;
	}
	return -1;
}

/* Responses, updates and notices have one of these bits set. */
static bool is_query(const u8 *header)
{
	return !(header[2] & 0xf8);
}

/* Calls @found for each name. Returns false if the message is malformed. */
static __always_inline bool read_questions(const struct bloom_bytes *message,
					   void (*found)(void *context, const u8 *name, u32 len),
					   void *context)
{
	u8 name[BLOOM_MAX_HOST] __uninitialized, spare[HEADER] __uninitialized;
	u32 at = HEADER, count, i;
	const u8 *header;
	int len;

	if (message->len < HEADER)
		return false;
	header = bloom_bytes_peek(message, 0, spare, HEADER);
	if (!is_query(header))
		return true;

	count = get_unaligned_be16(header + 4);
	for (i = 0; i < count && i < MAX_QUESTIONS; i++, at += 4) {
		len = read_name(message, &at, name);
		if (len < 0)
			return false;
		found(context, name, len);
	}
	return i == count;
}

static void look_up_question(void *context, const u8 *text, u32 len)
{
	const struct bloom_query query = { .host = text, .host_len = len };
	const struct bloom_name name = { BLOOM_MATCH_DNS, text, len, &query };
	struct bloom_dissector *dissector = context;

	dissector->found.listed |= dissector->look_up(dissector, &name, dissector->wanted);
	dissector->found.protocol = BLOOM_MATCH_DNS;
}

void bloom_dissect_dns(struct bloom_dissector *dissector, const struct bloom_packet *packet)
{
	if (!read_questions(&packet->bytes, look_up_question, dissector))
		dissector->found.unreadable |= BLOOM_MATCH_DNS;
}

/* After two bytes of length, a usual query has one question, and no answer or authority. */
bool bloom_dns_starts(const u8 *data, u32 len, u16 port)
{
	if (port != BLOOM_DNS_PORT)
		return false;
	/* Some clients send the length by itself. */
	if (len < 2 + HEADER)
		return len >= 2 && get_unaligned_be16(data) - HEADER - 1U < KEPT;
	return is_query(data + 2) && get_unaligned_be32(data + 6) == 1 << 16 &&
	       !get_unaligned_be16(data + 10);
}

static void report_question(void *reader, const u8 *text, u32 len)
{
	const struct bloom_query query = { .host = text, .host_len = len };

	bloom_reader_report(reader, text, len, &query);
}

u32 bloom_dns_read(struct bloom_reader *reader, const u8 *data, u32 len)
{
	struct bloom_dns *dns = &reader->dns;
	u32 kept = min_t(u32, dns->len, KEPT), had = reader->text_len;
	struct bloom_bytes message;

	if (dns->length_bytes < 2) {
		dns->len = dns->len << 8 | *data;
		if (++dns->length_bytes == 2 && dns->len < HEADER)
			bloom_reader_give_up(reader, dns->len);
		return 1;
	}

	if (had || len < kept) {
		len = min_t(u32, len, kept - had);
		if (!bloom_reader_append(reader, data, len) || reader->text_len < kept)
			return len;
		data = reader->text;
	}
	message = bloom_bytes_at(data, kept);
	if (read_questions(&message, report_question, reader))
		bloom_reader_end_message(reader);
	else
		bloom_reader_give_up(reader, true);
	return dns->len - had;
}
