// SPDX-License-Identifier: MIT
/* The Tor Project's exit lists: "ExitAddress 192.0.2.7 DATE TIME" among facts about each relay. */
#include "format.h"

static bool is_fact(struct text line)
{
	return is_one_of(next_word(&line),
			 WORDS("ExitNode", "Published", "LastStatus", "Downloaded", "@type"));
}

static bool is_exit(struct text line)
{
	return equals(next_word(&line), "ExitAddress");
}

static int parse_line(void *parser, struct text line)
{
	struct bloom_range range;

	if (is_comment(trim(line)) || is_fact(line))
		return KBLOOM_LINE_BLANK;
	if (!equals(next_word(&line), "ExitAddress") || !kb_read_range(next_word(&line), &range))
		return KBLOOM_LINE_UNREADABLE;
	return kb_take_range(parser, range, false);
}

static bool recognise(const struct kb_reader *reader)
{
	return kb_sample_count(reader, is_exit);
}

static int read_exits(struct kb_reader *reader)
{
	return kb_read_lines(reader, parse_line, reader->parser);
}

const struct kb_format kb_tor = { "tor", recognise, read_exits };
