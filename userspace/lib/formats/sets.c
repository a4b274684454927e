// SPDX-License-Identifier: MIT
/* Chooses among the named sets of an ipset, nftables or RouterOS file. */
#include "format.h"

int kb_take_member(struct kb_sets *sets, struct text name, struct bloom_range range, bool exception)
{
	const char *keys = sets->reader->source->keys;
	char *first = sets->names[!bloom_addr_is_ipv4(range.first)];
	struct kb_parser *parser = sets->reader->parser;

	if (keys && !is_listed(name, keys))
		return KBLOOM_LINE_BLANK;
	if (!*first)
		snprintf(first, sizeof(*sets->names), "%.*s", (int)text_len(name), name.at);
	if (!keys && !equals(name, first))
		return kb_fail(
			-EINVAL,
			"this %s file has the sets %.60s and %.*s; say which to load with --key NAME[,NAME]",
			sets->reader->report->format, first, SHOWN(name));

	kb_begin_rule(parser, KB_CLOSEST, 0);
	return kb_end_rule(parser, kb_take_range(parser, range, exception), exception);
}
