// SPDX-License-Identifier: MIT
/* The network rules of Adblock Plus, uBlock Origin and AdGuard that name a host or a URL. */
#include "format.h"

enum option : unsigned int {
	ALL = 1 << 0,
	DOCUMENT = 1 << 1,
	POPUP = 1 << 2,
	IMPORTANT = 1 << 3,
	BADFILTER = 1 << 4,
	NARROWING = 1 << 5,	/* any other option; it depends on what only a browser knows */
};

static enum option option_of(struct text word)
{
	if (equals(word, "all"))
		return ALL;
	if (equals(word, "doc") || equals(word, "document"))
		return DOCUMENT;
	if (equals(word, "popup"))
		return POPUP;
	if (equals(word, "important"))
		return IMPORTANT;
	return equals(word, "badfilter") ? BADFILTER : NARROWING;
}

/* Cuts the options off @rule. A dollar sign before the final caret belongs to the path. */
static unsigned int take_options(struct text *rule)
{
	const char *dollar = memrchr(rule->at, '$', text_len(*rule));
	unsigned int options = 0;
	struct text words;

	if (!dollar || rule->end[-1] == '^')
		return 0;
	words = (struct text){ dollar + 1, rule->end };
	rule->end = dollar;
	do {
		options |= option_of(trim(next_field(&words, ",")));
	} while (text_len(words));
	return options;
}

static int parse_url(struct kb_parser *parser, struct text url, bool closed, bool exception)
{
	struct text stem = url;

	/* Canonicalising removes a final "/." or "/..", which would make the prefix match more. */
	if (!closed && !has_any(url, "?") && (cut_suffix(&stem, "/.") || cut_suffix(&stem, "/..")))
		return KBLOOM_LINE_UNSUPPORTED;
	return kb_parse_url(parser, url, closed ? BLOOM_FORM_ADBLOCK_URL : BLOOM_FORM_URL_PREFIX,
			    exception);
}

static int parse_pattern(struct kb_parser *parser, struct text pattern, bool exception)
{
	enum bloom_form form = BLOOM_FORM_NAME;
	struct bloom_range range;
	const char *path, *port;
	bool closed, starred;

	/* A pattern must be anchored at the start of the host, by "|", "||" or "://". */
	if (!skip(&pattern, "|") && !skip(&pattern, "://"))
		return KBLOOM_LINE_UNSUPPORTED;
	if (skip(&pattern, "|"))
		form = skip(&pattern, "*.") ? BLOOM_FORM_SUBDOMAINS : BLOOM_FORM_DOMAIN;
	starred = cut_suffix(&pattern, "*");
	closed = cut_suffix(&pattern, "|");
	closed |= cut_suffix(&pattern, "^");
	if (!text_len(pattern) || has_any(pattern, "*^|#"))
		return KBLOOM_LINE_UNSUPPORTED;

	path = find_any(pattern, "/?");
	port = *pattern.at == '[' ? find_any(pattern, "]") : pattern.at;
	if (find_any((struct text){ port, pattern.end }, ":") < path)
		return KBLOOM_LINE_UNSUPPORTED;
	if (path < pattern.end)
		return form == BLOOM_FORM_DOMAIN ? parse_url(parser, pattern, closed, exception) :
						   KBLOOM_LINE_UNSUPPORTED;
	if (!closed && (starred || is_among(pattern.end[-1], ".-_")))
		return KBLOOM_LINE_UNSUPPORTED;
	if (*pattern.at == '[' && kb_read_range(pattern, &range))
		return kb_take_range(parser, range, exception);
	return kb_parse_name(parser, pattern, form, exception);
}

int kb_parse_adblock(struct kb_parser *parser, struct text line, bool exception)
{
	unsigned int options = take_options(&line);
	u64 rule = XXH64(line.at, text_len(line), options & ~BADFILTER) | 1;

	parser->adblock = !parser->verbatim;
	exception |= skip(&line, "@@");
	if (options & BADFILTER)
		return options & NARROWING || parser->verbatim ? KBLOOM_LINE_UNSUPPORTED :
								 parser->cancel(parser, rule);
	if (options & NARROWING)
		return kb_end_rule(parser, KBLOOM_LINE_UNSUPPORTED, exception);
	if ((options & (ALL | DOCUMENT | POPUP)) == POPUP)
		return KBLOOM_LINE_UNSUPPORTED;

	kb_begin_rule(parser, options & IMPORTANT ? KB_IMPORTANT : KB_ORDINARY, rule);
	return kb_end_rule(parser, parse_pattern(parser, line, exception), exception);
}

bool kb_is_adblock_title(struct text line)
{
	return starts_with(line, "[Adblock") || starts_with(line, "[uBlock") ||
	       starts_with(line, "[AdGuard");
}

static bool is_rule(struct text line)
{
	return starts_with(line, "||") || starts_with(line, "@@") ||
	       is_cosmetic(next_word(&line));
}

static bool recognise(const struct kb_reader *reader)
{
	return kb_sample_count(reader, kb_is_adblock_title) || kb_sample_mostly(reader, is_rule);
}

static int read_adblock(struct kb_reader *reader)
{
	reader->parser->adblock = true;
	return kb_read_plain(reader);
}

const struct kb_format kb_adblock = { "adblock", recognise, read_adblock };
