// SPDX-License-Identifier: MIT
/*
 * The address registries' delegation statistics: "registry|country|type|start|value|date|status".
 * The value is a number of addresses in IPv4, and a prefix length in IPv6.
 */
#include "format.h"

enum field { REGISTRY, COUNTRY, TYPE, START, VALUE, DATE, STATUS, FIELDS };

static void split(struct text line, struct text fields[static FIELDS])
{
	for (int i = 0; i < FIELDS; i++)
		fields[i] = trim(next_field(&line, "|"));
}

static bool is_record(struct text line)
{
	struct text fields[FIELDS];

	split(line, fields);
	return is_one_of(fields[TYPE], WORDS("asn", "ipv4", "ipv6")) && text_len(fields[DATE]) +
	       text_len(fields[STATUS]) && text_len(fields[COUNTRY]) <= 2;
}

static int parse_line(void *context, struct text line)
{
	const struct kb_reader *reader = context;
	const char *countries = reader->source->keys;
	struct text fields[FIELDS];
	struct bloom_range range;
	u64 value;

	if (is_comment(trim(line)))
		return KBLOOM_LINE_BLANK;
	split(line, fields);
	/* The header starts with its version, and has the serial number in place of a type. */
	if (!is_record(line))
		return only(fields[REGISTRY], "0123456789.") && text_len(fields[STATUS]) ?
		       KBLOOM_LINE_BLANK : KBLOOM_LINE_UNREADABLE;
	if (equals(fields[TYPE], "asn") || equals(fields[DATE], "summary") ||
	    (countries && !is_listed(fields[COUNTRY], countries)))
		return KBLOOM_LINE_BLANK;
	if (!is_one_of(fields[STATUS], WORDS("allocated", "assigned")))
		return KBLOOM_LINE_UNSUPPORTED;
	if (!kb_read_range(fields[START], &range) ||
	    !read_number(fields[VALUE], bloom_addr_is_ipv4(range.first) ? U32_MAX : 128, &value) ||
	    !value)
		return KBLOOM_LINE_UNREADABLE;

	if (bloom_addr_is_ipv4(range.first))
		range.last.lo += value - 1;
	else
		range = bloom_network(range.first, value);
	return kb_take_range(reader->parser, range, false);
}

static bool recognise(const struct kb_reader *reader)
{
	return kb_sample_mostly(reader, is_record);
}

static int read_statistics(struct kb_reader *reader)
{
	return kb_read_lines(reader, parse_line, reader);
}

const struct kb_format kb_rir = { "rir", recognise, read_statistics };
