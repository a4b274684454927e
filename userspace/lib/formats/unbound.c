// SPDX-License-Identifier: MIT
/* unbound.conf(5): local-zone and local-data. */
#include "format.h"

static struct text take_name(struct text *text)
{
	struct text name = unquote(next_word(text));

	cut_suffix(&name, ".");
	return name;
}

/*
 * Returns the id of the rule for the redirect zone @name. Such a zone blocks, unless later
 * local-data gives it a real address, which cancels the rule by this id.
 */
static u64 redirect_rule(const struct kb_parser *parser, struct text name)
{
	u64 rule = parser->file;

	for (; name.at < name.end; name.at++)
		rule = XXH64(&(u8){ bloom_lower(*name.at) }, 1, rule);
	return rule | 1;
}

static int parse_zone(struct kb_parser *parser, struct text rest)
{
	struct text name = take_name(&rest), type = unquote(trim(rest));
	bool redirects = is_one_of(type, WORDS("redirect", "inform_redirect"));
	bool allows = is_one_of(type, WORDS("transparent", "always_transparent", "typetransparent",
					    "inform"));

	if (!redirects && !allows &&
	    !is_one_of(type, WORDS("always_nxdomain", "always_null", "always_refuse", "always_deny",
				   "always_nodata", "refuse", "deny", "inform_deny", "static")))
		return KBLOOM_LINE_UNSUPPORTED;
	kb_begin_rule(parser, KB_CLOSEST, redirects ? redirect_rule(parser, name) : 0);
	return kb_end_rule(parser, kb_parse_name(parser, name, BLOOM_FORM_DOMAIN, allows), allows);
}

/* Reads the value of local-data: "NAME [TTL] [IN] TYPE DATA". */
static int parse_data(struct kb_parser *parser, struct text record)
{
	struct text name, type;
	int ret;

	record = trim(record);
	if (skip(&record, "'"))
		cut_suffix(&record, "'");
	record = unquote(record);
	name = take_name(&record);
	do {
		type = next_word(&record);
	} while (text_len(type) && (bloom_is_digit(*type.at) || equals(type, "IN")));

	if (!is_one_of(type, WORDS("A", "AAAA", "CNAME")))
		return KBLOOM_LINE_UNSUPPORTED;
	if (kb_is_sink(trim(record))) {
		kb_begin_rule(parser, KB_CLOSEST, 0);
		ret = kb_parse_name(parser, name, BLOOM_FORM_NAME, false);
		return kb_end_rule(parser, ret, false);
	}
	if (parser->verbatim)
		return KBLOOM_LINE_UNSUPPORTED;

	ret = parser->cancel(parser, redirect_rule(parser, name));
	if (ret)
		return ret;
	kb_begin_rule(parser, KB_REDIRECT, 0);
	ret = kb_end_rule(parser, kb_parse_name(parser, name, BLOOM_FORM_NAME, true), false);
	return ret < 0 ? ret : KBLOOM_LINE_UNSUPPORTED;
}

int kb_parse_unbound(struct kb_parser *parser, struct text line)
{
	if (equals(line, "server:"))
		return KBLOOM_LINE_BLANK;
	if (skip(&line, "local-zone:"))
		return parse_zone(parser, line);
	return skip(&line, "local-data:") ? parse_data(parser, line) : KB_OTHER_FORMAT;
}

static bool is_clause(struct text line)
{
	return starts_with(line, "local-zone:") || starts_with(line, "local-data:") ||
	       equals(line, "server:");
}

static bool recognise(const struct kb_reader *reader)
{
	return kb_sample_mostly(reader, is_clause);
}

const struct kb_format kb_unbound = { "unbound", recognise, kb_read_plain };
