// SPDX-License-Identifier: MIT
/* Turning the text of a name or a URL into an entry, if it is valid and not too wide. */
#include <libpsl.h>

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

/* Whether @label is a number such as "7" or "0x7f", or the end of a range, such as "1-9". */
static bool is_number(const u8 *label, size_t len)
{
	bool hex = len > 1 && label[0] == '0' && label[1] == 'x';
	size_t i = 2 * hex;

	while (i < len && (bloom_hex_digit(label[i]) < (hex ? 16U : 10U) ||
			   (!hex && i && label[i] == '-')))
		i++;
	return i == len;
}

/* For each byte, itself in lower case, and whether a label may hold it. */
static u8 lower_case[256];
static bool in_label[256];

static void __attribute__((__constructor__)) fill_tables(void)
{
	for (unsigned int c = 0; c < 256; c++) {
		lower_case[c] = bloom_lower(c);
		in_label[c] = is_name_char(c);
	}
}

/*
 * Returns the number of labels in @name, or zero if it is not valid. A name that ends in a number
 * is taken for a damaged address.
 */
static int count_labels(const u8 *name, size_t len)
{
	const u8 *end = name + len, *at = name, *label;

	for (int labels = 1; len <= MAX_NAME; labels++, at++) {
		label = at;
		while (end - at >= 4 &&
		       in_label[at[0]] & in_label[at[1]] & in_label[at[2]] & in_label[at[3]])
			at += 4;
		while (at < end && in_label[*at])
			at++;
		if (at == label || at - label > MAX_LABEL)
			break;
		if (at == end)
			return is_number(label, at - label) ? 0 : labels;
		if (*at != '.')
			break;
	}
	return 0;
}

bool kb_is_public_suffix(struct text name)
{
	char lower[BLOOM_MAX_HOST + 1];
	size_t len = text_len(name), i;

	if (len > BLOOM_MAX_HOST)
		return false;
	for (i = 0; i < len; i++)
		lower[i] = bloom_lower(name.at[i]);
	lower[len] = '\0';
	return psl_is_public_suffix2(psl_builtin(), lower, PSL_TYPE_ICANN | PSL_TYPE_NO_STAR_RULE);
}

/*
 * Asking libpsl takes longer than all else that is done with a name. It can be skipped below a
 * generic top-level domain, since only those named here have suffixes of more than one label.
 */
static bool is_whole_suffix(struct text host)
{
	const char *dot = memrchr(host.at, '.', text_len(host));
	struct text top = { dot ? dot + 1 : host.at, host.end };

	if (!dot || text_len(top) <= 2 || starts_with(top, "xn--") || equals(top, "aero") ||
	    equals(top, "arpa") || equals(top, "int") || equals(top, "museum") ||
	    equals(top, "pro"))
		return kb_is_public_suffix(host);
	return false;
}

/* Returns KBLOOM_LINE_TAKEN if the name in parser->url may be listed in @form. */
static int judge_name(struct kb_parser *parser, enum bloom_form form)
{
	const struct bloom_query *query = &parser->url.query;
	int labels = count_labels(query->host, query->host_len);
	struct text host;

	if (!labels && kb_host_to_ascii(&parser->url))
		labels = count_labels(query->host, query->host_len);
	if (!labels)
		return KBLOOM_LINE_UNREADABLE;
	if (parser->verbatim)
		return KBLOOM_LINE_TAKEN;

	host = (struct text){ (char *)query->host, (char *)query->host + query->host_len };
	if (form != BLOOM_FORM_NAME && form != BLOOM_FORM_URL && query->path_len <= 1 &&
	    is_whole_suffix(host))
		return parser->keep_wide ? KBLOOM_LINE_TAKEN : KBLOOM_LINE_PUBLIC_SUFFIX;
	if (labels == 1 || equals(host, "localhost.localdomain"))
		return KBLOOM_LINE_LOCAL;
	return KBLOOM_LINE_TAKEN;
}

static int take_text(struct kb_parser *parser, enum bloom_form form, bool exception)
{
	int outcome = parser->url.query.has_addr ? KBLOOM_LINE_TAKEN : judge_name(parser, form);
	struct kb_entry entry;

	if (outcome != KBLOOM_LINE_TAKEN)
		return outcome;
	entry.form = form;
	entry.exception = exception;
	entry.text = parser->url.query;
	return parser->take(parser, &entry);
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

#pragma GCC unroll 4
	for (i = 0; i < len; i++)
		url->host[i] = lower_case[(u8)name.at[i]];
	url->query = (struct bloom_query){ .host = url->host, .host_len = len };
	return take_text(parser, form, exception);
}

int kb_parse_url(struct kb_parser *parser, struct text url, enum bloom_form form, bool exception)
{
	const struct bloom_query *query = &parser->url.query;
	size_t i;

	if (text_len(url) > sizeof(parser->scratch) ||
	    !bloom_parse_url(&parser->url, url.at, text_len(url), parser->scratch) ||
	    query->path_len > BLOOM_MAX_PATH)
		return KBLOOM_LINE_UNREADABLE;
	for (i = 0; form != BLOOM_FORM_URL && i < query->path_len; i++)
		parser->scratch[i] = bloom_lower(parser->scratch[i]);

	/* For a path that ends in a slash the two forms mean the same, and this one is faster. */
	if (form == BLOOM_FORM_URL_PREFIX && query->query_at == query->path_len &&
	    query->path[query->path_len - 1] == '/')
		form = BLOOM_FORM_ADBLOCK_URL;
	return take_text(parser, form, exception);
}
