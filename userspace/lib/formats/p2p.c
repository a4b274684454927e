// SPDX-License-Identifier: MIT
/* PeerGuardian's lists: "LABEL:FIRST-LAST", where the label may hold any character. */
#include "format.h"

static bool read_line(struct text line, struct bloom_range *range)
{
	const char *colon = bloom_is_digit(line.end[-1]) ? memrchr(line.at, ':', text_len(line)) :
							   nullptr;

	if (!colon || is_among(*line.at, "|@") || holds(line, " # ") || holds(line, "://"))
		return false;
	line = trim((struct text){ colon + 1, line.end });
	return has_any(line, "-") && kb_read_range(line, range);
}

int kb_parse_p2p(struct kb_parser *parser, struct text line)
{
	struct bloom_range range;

	return read_line(line, &range) ? kb_take_range(parser, range, false) : KB_OTHER_FORMAT;
}

static bool is_labelled_range(struct text line)
{
	struct bloom_range range;

	return read_line(line, &range);
}

static bool recognise(const struct kb_reader *reader)
{
	return kb_sample_mostly(reader, is_labelled_range);
}

const struct kb_format kb_p2p = { "p2p", recognise, kb_read_plain };
