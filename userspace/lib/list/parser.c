// SPDX-License-Identifier: MIT
/* Telling the line forms apart, and the plain ones: names and URLs. */
#include "parser.h"

#define MAX_NAME	253
#define MAX_LABEL	63

int kb_combine(int so_far, int next)
{
	if (so_far < 0 || next < 0)
		return min_t(int, so_far, next);
	if (so_far == KBLOOM_LINE_BLANK || so_far == next)
		return next;
	if (so_far <= KBLOOM_LINE_AS_URL || next <= KBLOOM_LINE_AS_URL)
		return KBLOOM_LINE_IN_PART;
	return max_t(int, so_far, next);
}

static bool name_char(u8 c)
{
	return (u8)(c - 'a') < 26 || bloom_is_digit(c) || c == '-' || c == '_';
}

/* In decimal, or in hexadecimal as a URL's host may be. */
static bool is_number(const u8 *label, size_t len)
{
	bool hex = len > 1 && label[0] == '0' && label[1] == 'x';
	size_t i = 2 * hex;

	while (i < len && bloom_hex_digit(label[i]) < (hex ? 16U : 10U))
		i++;
	return i == len;
}

/* Returns the number of labels, or zero. What ends in a number is a damaged address. */
static int count_labels(const u8 *name, size_t len)
{
	size_t start = 0, i;
	int labels = 1;

	for (i = 0; i < len; i++) {
		if (name[i] == '.' && i > start) {
			start = i + 1;
			labels++;
		} else if (!name_char(name[i]) || i - start == MAX_LABEL) {
			return 0;
		}
	}
	return len <= MAX_NAME && !is_number(name + start, len - start) ? labels : 0;
}

static int take_text(struct kb_parser *parser, enum bloom_form form, bool exception)
{
	const struct bloom_query *query = &parser->url.query;
	struct kb_entry entry = { .form = form, .exception = exception };
	int labels;

	if (!query->has_addr) {
		labels = count_labels(query->host, query->host_len);
		if (!labels && kb_host_to_ascii(&parser->url))
			labels = count_labels(query->host, query->host_len);
		if (!labels)
			return KBLOOM_LINE_UNREADABLE;
		if (!parser->verbatim &&
		    (labels == 1 || equals((struct text){ (char *)query->host,
							  (char *)query->host + query->host_len },
					   "localhost.localdomain")))
			return KBLOOM_LINE_LOCAL;
	}
	entry.text = *query;
	return parser->take(parser, &entry) ?: KBLOOM_LINE_TAKEN;
}

int kb_parse_name(struct kb_parser *parser, struct text name, enum bloom_form form, bool exception)
{
	struct bloom_url *url = &parser->url;
	struct bloom_addr addr;
	size_t len, i;

	cut_suffix(&name, ".");
	len = text_len(name);
	if (!len || len > BLOOM_MAX_HOST)
		return KBLOOM_LINE_UNREADABLE;
	if (form != BLOOM_FORM_SUBDOMAINS && bloom_is_digit(name.end[-1]) &&
	    bloom_parse_addr(name.at, len, &addr))
		return kb_take_range(parser, (struct bloom_range){ addr, addr }, exception);

	for (i = 0; i < len; i++)
		url->host[i] = bloom_lower(name.at[i]);
	url->query = (struct bloom_query){ .host = url->host, .host_len = len };
	return take_text(parser, form, exception);
}

int kb_parse_url(struct kb_parser *parser, struct text url, enum bloom_form form, bool exception)
{
	size_t i;

	if (text_len(url) > sizeof(parser->scratch) ||
	    !bloom_parse_url(&parser->url, url.at, text_len(url), parser->scratch) ||
	    parser->url.query.path_len > BLOOM_MAX_PATH)
		return KBLOOM_LINE_UNREADABLE;
	for (i = 0; form == BLOOM_FORM_ADBLOCK_URL && i < parser->url.query.path_len; i++)
		parser->scratch[i] = bloom_lower(parser->scratch[i]);
	return take_text(parser, form, exception);
}

/* A mark starts a comment only after a blank: in example.com##.ad it is part of the rule. */
static struct text without_comment(struct text line)
{
	const char *at;

	for (at = find_any(line, " \t"); at + 1 < line.end; at++)
		if (is_blank(*at) && (at[1] == '#' || at[1] == ';'))
			return trim((struct text){ line.at, at });
	return line;
}

static bool only(struct text text, const char *chars)
{
	while (text.at < text.end && is_among(*text.at, chars))
		text.at++;
	return !text_len(text);
}

/* An adblock list's patterns match anywhere in a URL, which no entry can. */
static bool is_pattern(const struct kb_parser *parser, struct text line, bool has_path)
{
	if (is_cosmetic(line) || *line.at == '/' ||
	    (parser->adblock && is_among(*line.at, "-._&?=")))
		return true;
	return (parser->adblock || !has_path) && find_any(line, "^*$|") < line.end;
}

static int parse_plain_url(struct kb_parser *parser, struct text line, bool exception)
{
	struct text url = next_field(&line, "\t");

	if (find_any(url, " ") < find_any(url, "/?"))
		return KBLOOM_LINE_UNREADABLE;
	return kb_parse_url(parser, url, BLOOM_FORM_URL, exception);
}

static int parse_plain(struct kb_parser *parser, struct text line, bool exception)
{
	enum bloom_form form = parser->subdomains ? BLOOM_FORM_DOMAIN : BLOOM_FORM_NAME;
	const char *path = find_any(line, "/?");
	struct text name;

	if (path > line.at && starts_with((struct text){ path - 1, line.end }, "://") &&
	    find_any(line, "#") > path)
		return parse_plain_url(parser, line, exception);
	if (path == line.end && (skip(&line, "*.") || (!parser->adblock && skip(&line, "."))))
		form = BLOOM_FORM_DOMAIN;
	if (!text_len(line))
		return KBLOOM_LINE_UNREADABLE;
	if (is_pattern(parser, line, path < line.end))
		return KBLOOM_LINE_UNSUPPORTED;
	if (path < line.end)
		return parse_plain_url(parser, line, exception);

	/* A count or empty columns may follow. */
	name = next_field(&line, " \t,;");
	if (!only(line, "0123456789 \t,;"))
		return KBLOOM_LINE_UNREADABLE;
	return kb_parse_name(parser, name, form, exception);
}

/* Takes the entry out of its quotes, or out of the column after its rank. */
static struct text table_cell(struct text line)
{
	struct text rest = line, first;

	if (*line.at != '"' && !bloom_is_digit(*line.at))
		return line;
	first = trim(next_field(&rest, ",;\t"));
	if (text_len(rest) && only(unquote(first), "0123456789")) {
		line = trim(rest);
		rest = line;
		first = trim(next_field(&rest, ",;\t"));
		if (find_any(first, "/") == first.end)
			return unquote(first);
	}
	if (skip(&line, "\""))
		return trim(next_field(&line, "\""));
	return line;
}

static int parse_entry(struct kb_parser *parser, struct text line, bool exception)
{
	struct text cell;
	int ret;

	line = without_comment(line);
	if (*line.at == '|' || starts_with(line, "@@"))
		return kb_parse_adblock(parser, line, exception);
	ret = kb_parse_resolver(parser, line, exception);
	if (ret != KB_OTHER_FORM)
		return ret;

	cell = table_cell(line);
	if (!text_len(cell))
		return KBLOOM_LINE_UNREADABLE;
	ret = cell.at == line.at ? KB_OTHER_FORM : kb_parse_address(parser, cell, exception);
	return ret != KB_OTHER_FORM ? ret : parse_plain(parser, cell, exception);
}

static int parse_remark(struct kb_parser *parser, struct text line)
{
	if (starts_with(line, "[Adblock") || starts_with(line, "[uBlock") ||
	    starts_with(line, "[AdGuard")) {
		parser->adblock = true;
		return KBLOOM_LINE_BLANK;
	}
	if (starts_with(line, "<!doctype") || starts_with(line, "<html") ||
	    starts_with(line, "<head") || starts_with(line, "<body") || starts_with(line, "<?xml"))
		return KBLOOM_LINE_WEB_PAGE;
	if (is_among(*line.at, "#!;") || starts_with(line, "// ") || only(line, ",\t "))
		return KBLOOM_LINE_BLANK;
	return KB_OTHER_FORM;
}

int kb_parse_line(struct kb_parser *parser, struct text line)
{
	bool exception;
	int ret;

	/* Files that were joined have a byte order mark in the middle. */
	if (text_len(line) && (u8)*line.at == 0xef)
		skip(&line, "\xef\xbb\xbf");
	line = trim(line);
	exception = parser->verbatim && skip(&line, "@@");
	if (!text_len(line))
		return KBLOOM_LINE_BLANK;

	ret = kb_parse_address(parser, line, exception);
	if (ret == KB_OTHER_FORM && !name_char(*line.at))
		ret = parse_remark(parser, line);
	if (ret == KB_OTHER_FORM && !exception)
		ret = kb_parse_p2p(parser, line);
	return ret != KB_OTHER_FORM ? ret : parse_entry(parser, line, exception);
}
