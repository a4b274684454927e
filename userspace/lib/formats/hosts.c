// SPDX-License-Identifier: MIT
/* hosts(5): an address, and the names that are to resolve to it. */
#include "format.h"

bool kb_is_boilerplate(struct text name)
{
	return (starts_with(name, "ip6-") && !has_any(name, ".")) || equals(name, "localhost") ||
	       equals(name, "broadcasthost") || kb_is_sink(name);
}

int kb_parse_hosts(struct kb_parser *parser, struct text names)
{
	int outcome = KBLOOM_LINE_BLANK;
	struct text name;

	for (name = next_word(&names); outcome >= 0 && text_len(name); name = next_word(&names))
		outcome = kb_combine(outcome, kb_is_boilerplate(name) ? KBLOOM_LINE_LOCAL :
				     kb_parse_name(parser, name, kb_bare_form(parser), false));
	return outcome;
}

static bool sends_nowhere(struct text line)
{
	return kb_is_sink(next_word(&line)) && text_len(line) && !starts_with(line, "- ") &&
	       !starts_with(line, "0.255.255.255");
}

static bool recognise(const struct kb_reader *reader)
{
	return kb_sample_mostly(reader, sends_nowhere);
}

static int parse_any_address(void *parser, struct text line)
{
	struct text names = { line.at, find_any(line, "#") }, address = next_word(&names);
	struct bloom_range range;

	if (kb_read_range(address, &range) && text_len(trim(names)))
		return kb_parse_hosts(parser, names);
	return kb_parse_line(parser, line);
}

/*
 * Normally a line blocks only if its address is a known sinkhole, such as 0.0.0.0. With --format
 * hosts, the user says that every address in the file is one.
 */
static int read_hosts(struct kb_reader *reader)
{
	if (reader->source->format)
		return kb_read_lines(reader, parse_any_address, reader->parser);
	return kb_read_plain(reader);
}

const struct kb_format kb_hosts = { "hosts", recognise, read_hosts };
