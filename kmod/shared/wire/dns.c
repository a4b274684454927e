// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The questions of a DNS query (RFC 1035, 4.1 and 4.2.2). */
#include "dns.h"
#include "reader.h"

#define KEPT		1024	/* bytes of a query, which hold three questions at least */
#define MAX_QUESTIONS	8
#define POINTER		0xc0
/* A name has at most 127 labels, and compression may put a pointer before each. */
#define MAX_POINTERS	128

int bloom_dns_read_name(const struct bloom_bytes *message, u32 *at, u8 *name)
{
	u32 end = message->len, from = *at, pointers = 0, len = 0, i;
	u8 spare[64] __uninitialized, size;
	const u8 *data;

	while (from < end) {
		size = *bloom_bytes_peek(message, from, spare, 1);
		if (!pointers)
			*at = from + 1 + (size >= POINTER);
		if (!size)
			return len - !!len;
		if (size >= POINTER && from + 2 <= end && pointers++ < MAX_POINTERS) {
			from = bloom_dns_number(message, from) & 0x3fff;
			continue;
		}
		if (size > 63 || from + 1 + size > end || len + size >= BLOOM_MAX_HOST)
			break;
		data = bloom_bytes_peek(message, from + 1, spare, size);
		/* A dot within a label would be taken for a boundary, so it is replaced. */
		for (i = 0; i < size; i++)
			name[len++] = data[i] == '.' ? '?' : data[i];
		name[len++] = '.';
		from += 1 + size;
	}
	return -1;
}

/* Responses, updates and notifications have the QR bit or an opcode. */
static bool is_query(const u8 *header)
{
	return !(get_unaligned_be16(header + BLOOM_DNS_FLAGS) & (BLOOM_DNS_QR | BLOOM_DNS_OPCODE));
}

static __always_inline bool read_questions(const struct bloom_bytes *whole, bloom_dns_visit *found,
					   void *context)
{
	u8 name[BLOOM_MAX_HOST] __uninitialized, spare[BLOOM_DNS_HEADER] __uninitialized;
	struct bloom_bytes message = *whole;
	u32 at = BLOOM_DNS_HEADER, count, i;
	const u8 *header;
	int len;

	if (message.len < BLOOM_DNS_HEADER)
		return false;
	bloom_bytes_trim(&message, KEPT);
	header = bloom_bytes_peek(&message, 0, spare, BLOOM_DNS_HEADER);
	if (!is_query(header))
		return true;

	count = get_unaligned_be16(header + BLOOM_DNS_QUESTIONS);
	for (i = 0; i < count && i < MAX_QUESTIONS; i++, at += 4) {
		len = bloom_dns_read_name(&message, &at, name);
		if (len < 0)
			return false;
		if (!found(context, name, len))
			return false;
	}
	return i == count;
}

bool bloom_dns_read_questions(const struct bloom_bytes *message, bloom_dns_visit *found,
			      void *context)
{
	return read_questions(message, found, context);
}

static bool look_up_question(void *context, const u8 *text, u32 len)
{
	const struct bloom_query query = { .host = text, .host_len = len };
	const struct bloom_name name = { BLOOM_MATCH_DNS, text, len, &query };
	struct bloom_dissector *dissector = context;

	dissector->found.listed |= dissector->look_up(dissector, &name, dissector->wanted);
	dissector->found.protocol = BLOOM_MATCH_DNS;
	return true;
}

void bloom_dissect_dns(struct bloom_dissector *dissector, const struct bloom_packet *packet)
{
	if (!read_questions(&packet->bytes, look_up_question, dissector))
		dissector->found.unreadable |= BLOOM_MATCH_DNS;
}

/* After its two bytes of length, a usual query has one question and no answer or authority. */
bool bloom_dns_starts(const u8 *data, u32 len, u16 port)
{
	if (port != BLOOM_DNS_PORT)
		return false;
	/* Some clients send the length by itself. */
	if (len < 2 + BLOOM_DNS_HEADER)
		return len >= 2 && get_unaligned_be16(data) - BLOOM_DNS_HEADER - 1U < KEPT;
	return is_query(data + 2) && get_unaligned_be32(data + 6) == 1 << 16 &&
	       !get_unaligned_be16(data + 10);
}

static bool report_question(void *reader, const u8 *text, u32 len)
{
	const struct bloom_query query = { .host = text, .host_len = len };

	bloom_reader_report(reader, text, len, &query);
	return true;
}

u32 bloom_dns_read(struct bloom_reader *reader, const u8 *data, u32 len)
{
	struct bloom_dns *dns = &reader->dns;
	u32 kept = min_t(u32, dns->len, KEPT), had = reader->text_len;
	struct bloom_bytes message;

	if (dns->length_bytes < 2) {
		dns->len = dns->len << 8 | *data;
		if (++dns->length_bytes == 2 && dns->len < BLOOM_DNS_HEADER)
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
	if (bloom_dns_read_questions(&message, report_question, reader))
		bloom_reader_end_message(reader);
	else
		bloom_reader_give_up(reader, true);
	return dns->len - had;
}
