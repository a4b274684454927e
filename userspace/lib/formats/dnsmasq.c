// SPDX-License-Identifier: MIT
/* dnsmasq.conf: "address=/a.example/b.example/TARGET", and the same with server= and local=. */
#include "format.h"

static bool take_option(struct text *line, bool *is_address)
{
	*is_address = skip(line, "address=/");
	return *is_address || skip(line, "local=/") || skip(line, "server=/");
}

static int parse_domain(struct kb_parser *parser, struct text name, bool exception)
{
	enum bloom_form form = skip(&name, "*.") ? BLOOM_FORM_SUBDOMAINS : BLOOM_FORM_DOMAIN;

	skip(&name, ".");
	if (has_any(name, "*#"))
		return KBLOOM_LINE_UNSUPPORTED;
	return kb_parse_name(parser, name, form, exception);
}

int kb_parse_dnsmasq(struct kb_parser *parser, struct text line)
{
	bool is_address, blocks, allows;
	int outcome = KBLOOM_LINE_BLANK;
	struct text target;
	const char *slash;

	if (!take_option(&line, &is_address))
		return KB_OTHER_FORMAT;
	slash = memrchr(line.at, '/', text_len(line));
	if (!slash)
		return KBLOOM_LINE_UNREADABLE;
	target = (struct text){ slash + 1, line.end };
	line.end = slash;

	/*
	 * The target "#" blocks in address= (the null address), and allows in server= (as usual).
	 */
	blocks = !text_len(target) || (is_address && (equals(target, "#") || kb_is_sink(target)));
	allows = !is_address && equals(target, "#");
	if (!blocks && !allows && parser->verbatim)
		return KBLOOM_LINE_UNSUPPORTED;

	kb_begin_rule(parser, blocks || allows ? KB_CLOSEST : KB_REDIRECT, 0);
	do {
		outcome = kb_combine(outcome,
				     parse_domain(parser, next_field(&line, "/"), !blocks));
	} while (outcome >= 0 && text_len(line));
	outcome = kb_end_rule(parser, outcome, allows);
	return blocks || allows || outcome < 0 ? outcome : KBLOOM_LINE_UNSUPPORTED;
}

static bool is_option(struct text line)
{
	bool is_address;

	return take_option(&line, &is_address);
}

static bool recognise(const struct kb_reader *reader)
{
	return kb_sample_mostly(reader, is_option);
}

const struct kb_format kb_dnsmasq = { "dnsmasq", recognise, kb_read_plain };
