// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * DNS answers: reading their CNAME records, and writing an NXDOMAIN (RFC 1035, 4.1; RFC 2308).
 *
 * Answers are read without any state, so a retransmission is judged as the first packet was. Over
 * TCP, a segment is read if a message starts it, and as far as it goes: a server puts the CNAME
 * records at the front of its answer.
 */
#include "dissect.h"
#include "dns.h"

#define LENGTH		2	/* the bytes before each message in a TCP stream */
#define QUESTION	4	/* the bytes after a question's name */
#define RECORD		10	/* the bytes between a record's name and its data */
#define POINTER		0xc0

#define TYPE_CNAME	5
#define TYPE_NULL	10
#define TYPE_OPT	41
#define TYPE_IXFR	251
#define TYPE_AXFR	252

#define FLAG_AA		0x0400
#define FLAG_RD		0x0100
#define FLAG_RA		0x0080
#define FLAG_CD		0x0010
#define RCODE_NXDOMAIN	3

/* The bit "DNSSEC OK" in an OPT record, and the offset of its byte after the record's name. */
#define OPT_DO		0x80
#define OPT_DO_AT	6

/* The parsing budget counts steps. A name costs these, and one for every few of its bytes. */
#define STEPS_A_NAME	32
#define BYTES_A_STEP	4

/* Caches keep the NXDOMAIN for this many seconds, so that an "allow" or a pause is soon felt. */
#define NEGATIVE_TTL	10

/* The question's own name owns this record, which puts it within any zone that was asked. */
static const u8 soa_record[] = {
	POINTER, BLOOM_DNS_HEADER, 0, 6, 0, 1,	/* the name; SOA; IN */
	0, 0, 0, NEGATIVE_TTL, 0, 22,		/* the TTL; the data's length */
	0, 0, 0, 0, 0, 1,			/* no server; no mailbox; the serial number */
	0, 0, 14, 16, 0, 0, 14, 16,		/* refresh and retry after an hour */
	0, 0, 14, 16, 0, 0, 0, NEGATIVE_TTL,	/* expire; the TTL of negative answers */
};

/* EDNS (RFC 6891) with the extended error "Blocked" (RFC 8914, 4.16). */
static const u8 opt_record[] = {
	0, 0, TYPE_OPT, 1232 >> 8, 1232 & 0xff,	/* the root; OPT; the largest datagram */
	0, 0, 0, 0, 0, 6,			/* version and flags; the data's length */
	0, 15, 0, 2, 0, 15,			/* an extended error; its length; Blocked */
};

/* The start of a record that means nothing, and whose data is the rest of a replaced answer. */
static const u8 filler_record[] = {
	0, 0, TYPE_NULL, 0, 1,			/* the root; NULL; IN */
	0, 0, 0, 0, 0, 0,			/* the TTL; the data's length */
};

/* An OPT record is written only in place of the message's own, which has a name and its fields. */
static_assert(sizeof(soa_record) + sizeof(opt_record) - (1 + RECORD) == BLOOM_DNS_MAX_GROWTH,
	      "dns.h promises this");

/* Where a record's fields and data start. */
struct record {
	u32 fields;
	u32 data;
	u16 type;
};

/* Moves *@at past a name and the @fixed bytes after it, and returns whether they are all there. */
static bool skip_name(const struct bloom_bytes *message, u32 *at, u32 fixed)
{
	u8 spare, size;

	do {
		if (*at >= message->len)
			return false;
		size = *bloom_bytes_peek(message, *at, &spare, 1);
		if (size > 63 && size < POINTER)
			return false;
		*at += size >= POINTER ? 2 : 1 + size;
	} while (size && size < POINTER);
	*at += fixed;
	return *at <= message->len;
}

/* Returns where the records start, or zero. The message has a whole header. */
static u32 skip_questions(const struct bloom_bytes *message)
{
	u32 at = BLOOM_DNS_HEADER, count = bloom_dns_number(message, BLOOM_DNS_QUESTIONS);

	while (count--)
		if (!skip_name(message, &at, QUESTION))
			return 0;
	return at;
}

/* Moves *@at past a record. Its data may be cut short, in which case the next call fails. */
static bool next_record(const struct bloom_bytes *message, u32 *at, struct record *record)
{
	if (!skip_name(message, at, RECORD))
		return false;
	record->data = *at;
	record->fields = *at - RECORD;
	record->type = bloom_dns_number(message, record->fields);
	*at += bloom_dns_number(message, record->data - 2);
	return true;
}

/* A zone's records are nobody's way to a host. The questions end at @at. */
static bool is_zone_transfer(const struct bloom_bytes *message, u32 at)
{
	/* Only the first message of a transfer need repeat the question. */
	u16 type = at == BLOOM_DNS_HEADER ? TYPE_AXFR : bloom_dns_number(message, at - QUESTION);

	return type == TYPE_AXFR || type == TYPE_IXFR;
}

bool bloom_dns_read_targets(const struct bloom_bytes *message, bloom_dns_visit *found,
			    void *context)
{
	u8 name[BLOOM_MAX_HOST] __uninitialized;
	struct record record;
	u32 at, count;
	int len;

	if (message->len < BLOOM_DNS_HEADER)
		return false;
	if ((bloom_dns_number(message, BLOOM_DNS_FLAGS) & (BLOOM_DNS_QR | BLOOM_DNS_OPCODE)) !=
	    BLOOM_DNS_QR)
		return true;
	at = skip_questions(message);
	if (!at)
		return false;
	if (is_zone_transfer(message, at))
		return true;

	for (count = bloom_dns_number(message, BLOOM_DNS_ANSWERS); count; count--) {
		if (!next_record(message, &at, &record))
			return false;
		if (record.type != TYPE_CNAME)
			continue;
		len = bloom_dns_read_name(message, &record.data, name);
		if (len < 0 || !found(context, name, len))
			return false;
	}
	return true;
}

/*
 * Some programs send a message's length in a segment of its own. The next segment then has the
 * number of questions, which is one, where it would otherwise have flags that are never one.
 */
static bool lacks_length(const struct bloom_bytes *segment)
{
	return segment->len >= BLOOM_DNS_HEADER &&
	       bloom_dns_number(segment, BLOOM_DNS_QUESTIONS) == 1;
}

/* Takes the next message, or what there is of it, from the front of a segment. */
static bool pull_message(struct bloom_bytes *segment, struct bloom_bytes *message)
{
	u32 len;

	if (segment->len < LENGTH + BLOOM_DNS_HEADER ||
	    bloom_dns_number(segment, LENGTH + BLOOM_DNS_QUESTIONS) != 1)
		return false;
	len = bloom_dns_number(segment, 0);
	bloom_bytes_skip(segment, LENGTH);
	*message = *segment;
	bloom_bytes_trim(message, len);
	bloom_bytes_skip(segment, message->len);
	return len >= BLOOM_DNS_HEADER;
}

static bool look_up_target(void *context, const u8 *text, u32 len)
{
	const struct bloom_query query = { .host = text, .host_len = len };
	const struct bloom_name name = { BLOOM_MATCH_CNAME, text, len, &query };
	struct bloom_dissector *dissector = context;

	dissector->found.aliased |= dissector->look_up(dissector, &name, dissector->wanted);
	dissector->budget -= STEPS_A_NAME + len / BYTES_A_STEP;
	return dissector->budget >= 0;
}

void bloom_dissect_answers(struct bloom_dissector *dissector, const struct bloom_packet *packet)
{
	struct bloom_bytes rest = packet->bytes, message;
	bool readable = true;

	if (packet->protocol == IPPROTO_UDP || lacks_length(&rest))
		readable = bloom_dns_read_targets(&rest, look_up_target, dissector);
	else
		while (readable && pull_message(&rest, &message))
			readable = bloom_dns_read_targets(&message, look_up_target, dissector);
	if (!readable)
		dissector->found.unreadable |= BLOOM_MATCH_CNAME;
}

/**
 * struct layout - where the parts of a message are
 * @records: where the questions end, or zero if there are none or they are malformed
 * @end: where the last record ends, or zero if that is beyond the bytes that are there
 * @has_edns: whether there is an OPT record
 * @dnssec_ok: its bit OPT_DO
 */
struct layout {
	u32 records;
	u32 end;
	bool has_edns;
	u8 dnssec_ok;
};

static struct layout find_layout(const struct bloom_bytes *message)
{
	u32 at = message->len < BLOOM_DNS_HEADER ? 0 : skip_questions(message), count;
	struct layout layout = {};
	struct record record;
	u8 spare;

	if (at <= BLOOM_DNS_HEADER)
		return layout;
	layout.records = at;
	count = bloom_dns_number(message, BLOOM_DNS_ANSWERS) +
		bloom_dns_number(message, BLOOM_DNS_AUTHORITIES) +
		bloom_dns_number(message, BLOOM_DNS_ADDITIONALS);
	for (; count && next_record(message, &at, &record); count--) {
		if (record.type != TYPE_OPT)
			continue;
		layout.has_edns = true;
		layout.dnssec_ok =
			*bloom_bytes_peek(message, record.fields + OPT_DO_AT, &spare, 1) & OPT_DO;
	}
	layout.end = !count && at <= message->len ? at : 0;
	return layout;
}

/* Makes an NXDOMAIN of the header and the questions that are at @to. Returns its length. */
static u32 finish_nxdomain(u8 *to, const struct layout *layout, bool with_soa)
{
	u16 flags = get_unaligned_be16(to + BLOOM_DNS_FLAGS) & (FLAG_RD | FLAG_CD);
	u32 len = layout->records;

	/* A stub resolver wants RA, and a recursive one takes only an authority's word, with AA. */
	put_unaligned_be16(flags | BLOOM_DNS_QR | FLAG_AA | FLAG_RA | RCODE_NXDOMAIN,
			   to + BLOOM_DNS_FLAGS);
	put_unaligned_be16(0, to + BLOOM_DNS_ANSWERS);
	put_unaligned_be16(with_soa, to + BLOOM_DNS_AUTHORITIES);
	put_unaligned_be16(layout->has_edns, to + BLOOM_DNS_ADDITIONALS);
	if (with_soa) {
		memcpy(to + len, soa_record, sizeof(soa_record));
		len += sizeof(soa_record);
	}
	if (!layout->has_edns)
		return len;

	memcpy(to + len, opt_record, sizeof(opt_record));
	to[len + 1 + OPT_DO_AT] = layout->dnssec_ok;
	return len + sizeof(opt_record);
}

u32 bloom_dns_write_nxdomain(u8 *to, u32 room, const struct bloom_bytes *message)
{
	struct layout layout = find_layout(message);

	if (!layout.records || layout.records + sizeof(soa_record) + sizeof(opt_record) > room)
		return 0;
	bloom_bytes_copy(message, 0, to, layout.records);
	return finish_nxdomain(to, &layout, true);
}

struct search {
	const struct bloom_dns_list *list;
	bool listed;
};

static bool go_on_unless_listed(void *context, const u8 *name, u32 len)
{
	struct search *search = context;

	search->listed = search->list->has(search->list->context, name, len);
	return !search->listed;
}

/* Returns the bytes written, which are none unless @query is listed and @room is enough. */
static u32 answer_query(u8 *to, u32 room, const struct bloom_bytes *query,
			const struct bloom_dns_list *list)
{
	struct search search = { list };
	u32 len;

	bloom_dns_read_questions(query, go_on_unless_listed, &search);
	if (!search.listed || room < LENGTH)
		return 0;
	len = bloom_dns_write_nxdomain(to + LENGTH, room - LENGTH, query);
	put_unaligned_be16(len, to);
	return len ? LENGTH + len : 0;
}

u32 bloom_dns_answer_queries(u8 *to, u32 room, const struct bloom_bytes *segment,
			     const struct bloom_dns_list *list)
{
	struct bloom_bytes rest = *segment, query;
	u32 size = 0;

	if (lacks_length(&rest))
		return answer_query(to, room, &rest, list);
	while (pull_message(&rest, &query))
		size += answer_query(to + size, room - size, &query, list);
	return size;
}

/*
 * The answer at @data has @size bytes, or zero if only its records tell, of which @present are
 * there. An NXDOMAIN that would be longer goes without its SOA record, and then without EDNS. The
 * filler always fits, since it is no longer than the start of the listed CNAME record.
 */
static bool replace_answer(u8 *data, u32 present, u32 size, const struct bloom_dns_list *list)
{
	struct bloom_bytes answer = bloom_bytes_at(data, present);
	struct search search = { list };
	struct layout layout;
	u32 room, len;

	bloom_dns_read_targets(&answer, go_on_unless_listed, &search);
	if (!search.listed)
		return true;
	layout = find_layout(&answer);
	size = size ? size : layout.end;
	if (!size)
		return false;

	room = min_t(u32, size, present) - layout.records - sizeof(filler_record);
	layout.has_edns &= room >= sizeof(opt_record);
	room -= layout.has_edns ? sizeof(opt_record) : 0;
	len = finish_nxdomain(data, &layout, room >= sizeof(soa_record));

	memcpy(data + len, filler_record, sizeof(filler_record));
	len += sizeof(filler_record);
	put_unaligned_be16(size - len, data + len - 2);
	put_unaligned_be16(layout.has_edns + 1, data + BLOOM_DNS_ADDITIONALS);
	return true;
}

bool bloom_dns_replace_answers(u8 *segment, u32 len, const struct bloom_dns_list *list)
{
	struct bloom_bytes rest = bloom_bytes_at(segment, len), answer;
	u8 *data;

	if (lacks_length(&rest))
		return replace_answer(segment, len, 0, list);
	while (pull_message(&rest, &answer)) {
		data = segment + answer.offset;
		replace_answer(data, answer.len, get_unaligned_be16(data - LENGTH), list);
	}
	return true;
}
