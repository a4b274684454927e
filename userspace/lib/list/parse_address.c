// SPDX-License-Identifier: MIT
/* Lines that start with an address: addresses, networks, ranges and hosts files. */
#include "parser.h"

#define NET4(a, b, bits) {							\
	{ 0, 0xffff00000000ULL | (u32)(a) << 24 | (b) << 16 },			\
	{ 0, 0xffff00000000ULL | (u32)(a) << 24 | (b) << 16 | U32_MAX >> (bits) },	\
}

#define NET6(top, bits) \
	{ { (u64)(top) << 48, 0 }, { (u64)(top) << 48 | U64_MAX >> (bits), U64_MAX } }

/* In order. Published lists hold these, and would lock operators out. */
static const struct bloom_range private4[] = {
	NET4(0, 0, 8), NET4(10, 0, 8), NET4(100, 64, 10), NET4(127, 0, 8), NET4(169, 254, 16),
	NET4(172, 16, 12), NET4(192, 168, 16), NET4(224, 0, 3),
};

static const struct bloom_range private6[] = {
	{ { 0, 0 }, { 0, 1 } }, NET6(0xfc00, 7), NET6(0xfe80, 10), NET6(0xff00, 8),
};

static int emit(struct kb_parser *parser, struct bloom_addr first, struct bloom_addr last,
		bool exception)
{
	struct kb_entry entry;

	entry.form = BLOOM_FORM_ADDRESS;
	entry.exception = exception;
	entry.range = (struct bloom_range){ first, last };
	return parser->take(parser, &entry);
}

/* Both tables end at their family's last address, so the loop needs no bound. */
static int emit_public(struct kb_parser *parser, struct bloom_range range,
		       const struct bloom_range *private)
{
	int outcome = KBLOOM_LINE_TAKEN, err;

	while (bloom_addr_less(private->last, range.first))
		private++;
	for (; !bloom_addr_less(range.last, private->first); private++) {
		if (bloom_addr_less(range.first, private->first)) {
			err = emit(parser, range.first, kb_addr_step(private->first, -1), false);
			if (err)
				return err;
			outcome = KBLOOM_LINE_TRIMMED;
		}
		if (!bloom_addr_less(private->last, range.last))
			return outcome == KBLOOM_LINE_TAKEN ? KBLOOM_LINE_PRIVATE : outcome;
		range.first = kb_addr_step(private->last, 1);
		outcome = KBLOOM_LINE_TRIMMED;
	}
	return emit(parser, range.first, range.last, false) ?: outcome;
}

/* For each /8, whether it has private addresses. */
static bool partly_private[256];

static void __attribute__((__constructor__)) mark_private(void)
{
	const struct bloom_range *private;
	u32 top;

	for (private = private4; private < private4 + ARRAY_SIZE(private4); private++)
		for (top = (u32)private->first.lo >> 24; top <= (u32)private->last.lo >> 24; top++)
			partly_private[top] = true;
}

static noinline int take_any(struct kb_parser *parser, struct bloom_range range, bool exception)
{
	bool ipv4 = bloom_addr_is_ipv4(range.first);

	if (bloom_addr_less(range.last, range.first) || ipv4 != bloom_addr_is_ipv4(range.last))
		return KBLOOM_LINE_UNREADABLE;
	if (!parser->verbatim && (ipv4 ? (range.last.lo - range.first.lo) >> 29 :
					 (range.last.hi - range.first.hi) >> 61))
		return KBLOOM_LINE_TOO_WIDE;
	if (parser->verbatim || parser->keep_private || exception)
		return emit(parser, range.first, range.last, exception) ?: KBLOOM_LINE_TAKEN;
	return emit_public(parser, range, ipv4 ? private4 : private6);
}

/* Nearly all entries lie within one public /8, and need no further look. */
static __always_inline int take_range(struct kb_parser *parser, struct bloom_range range,
				      bool exception)
{
	if (bloom_addr_is_ipv4(range.first) && !range.last.hi && range.first.lo <= range.last.lo &&
	    !((range.first.lo ^ range.last.lo) >> 24) && !partly_private[(u32)range.first.lo >> 24])
		return emit(parser, range.first, range.last, exception);
	return take_any(parser, range, exception);
}

int kb_take_range(struct kb_parser *parser, struct bloom_range range, bool exception)
{
	return take_range(parser, range, exception);
}

static bool ipv6_char(char c)
{
	return bloom_is_digit(c) || (u8)(bloom_lower(c) - 'a') < 6 || c == ':' || c == '.';
}

enum spelling { NO_ADDRESS, WITH_DOTS, WITH_COLONS };

/* Moves past the address at the start of @text, if there is one. */
static __always_inline enum spelling read_addr(struct text *text, struct bloom_addr *addr)
{
	const char *end = bloom_parse_ipv4(text->at, text->end, addr);
	enum spelling spelling = end ? WITH_DOTS : WITH_COLONS;

	if (!end) {
		for (end = text->at; end < text->end && ipv6_char(*end); end++)
			;
		if (!bloom_parse_addr(text->at, end - text->at, addr))
			return NO_ADDRESS;
	}
	text->at = end;
	return spelling;
}

static bool at_separator(struct text rest)
{
	return !text_len(rest) || is_blank(*rest.at) || is_among(*rest.at, "#;,");
}

static bool is_sink(struct bloom_addr addr)
{
	if (bloom_addr_is_ipv4(addr))
		return !(u32)addr.lo || (u32)addr.lo >> 24 == 127;
	return !addr.hi && addr.lo <= 1;
}

bool kb_is_sink(struct text word)
{
	struct bloom_addr addr = {};

	return read_addr(&word, &addr) && !text_len(word) && is_sink(addr);
}

static bool is_boilerplate(struct text name)
{
	return starts_with(name, "ip6-") || equals(name, "localhost") ||
	       equals(name, "broadcasthost") || kb_is_sink(name);
}

static int parse_hosts(struct kb_parser *parser, struct text names)
{
	enum bloom_form form = parser->subdomains ? BLOOM_FORM_DOMAIN : BLOOM_FORM_NAME;
	int outcome = KBLOOM_LINE_BLANK;
	struct text name;

	for (name = next_word(&names); text_len(name); name = next_word(&names))
		outcome = kb_combine(outcome, is_boilerplate(name) ? KBLOOM_LINE_LOCAL :
					      kb_parse_name(parser, name, form, false));
	return outcome;
}

/*
 * What follows an address may be a count, a date or a remark. A second address
 * may be a mask or the end of a range, and a name may be meant to resolve to it.
 */
static noinline int parse_columns(struct kb_parser *parser, struct bloom_range range,
				  struct text rest, bool exception)
{
	bool single = bloom_addr_equal(range.first, range.last), hosts = is_blank(*rest.at);
	struct bloom_addr second;
	struct text word;

	rest.at += *rest.at == ',';
	rest = trim((struct text){ rest.at, find_any(rest, "#;") });
	if (!single || !text_len(rest))
		return kb_take_range(parser, range, exception);
	if (hosts && is_sink(range.first))
		return parse_hosts(parser, rest);

	word = next_field(&rest, " \t,");
	if (is_boilerplate(word))
		return KBLOOM_LINE_LOCAL;
	if (text_len(word) && bloom_parse_addr(word.at, text_len(word), &second))
		return KBLOOM_LINE_UNREADABLE;
	if (hosts && find_any(word, ".") < word.end && (u8)(bloom_lower(word.end[-1]) - 'a') < 26 &&
	    find_any(word, ":") == word.end)
		return KBLOOM_LINE_UNSUPPORTED;
	return kb_take_range(parser, range, exception);
}

/* Reads a prefix length or an IPv4 mask as a number of IPv6 bits. */
static bool read_prefix(struct text *rest, bool dotted, unsigned int *bits)
{
	const char *start = rest->at;
	struct bloom_addr mask;

	if (dotted && text_len(*rest) > 2 && read_addr(rest, &mask)) {
		*bits = 96 + hweight64((u32)mask.lo);
		return bloom_addr_equal(kb_network(mask, *bits).first, mask) && at_separator(*rest);
	}
	for (*bits = 0; rest->at < rest->end && bloom_is_digit(*rest->at) && *bits < 1000;
	     rest->at++)
		*bits = 10 * *bits + *rest->at - '0';
	*bits += dotted ? 96 : 0;
	return rest->at > start && *bits <= 128 && at_separator(*rest);
}

/* 203.0.113.77/8 is a path on that host, or a download that was cut short. */
static int take_as_url(struct kb_parser *parser, struct text url, struct bloom_range network,
		       bool exception)
{
	struct kb_entry meant = { .form = BLOOM_FORM_ADDRESS, .range = network };
	const char *slash = find_any(url, "/");
	char bracketed[64];
	int ret;

	kb_entry_text(&meant, parser->hint);
	if (find_any(url, ":") < slash) {
		snprintf(bracketed, sizeof(bracketed), "[%.*s]%.*s", (int)(slash - url.at), url.at,
			 (int)(url.end - slash), slash);
		url = (struct text){ bracketed, bracketed + strlen(bracketed) };
	}
	ret = kb_parse_url(parser, url, BLOOM_FORM_URL, exception);
	return ret == KBLOOM_LINE_TAKEN ? KBLOOM_LINE_AS_URL : ret;
}

static bool read_range_end(struct text *rest, struct bloom_addr *last)
{
	struct text after = trim(*rest);

	if (!skip(&after, "-"))
		return false;
	after = trim(after);
	if (!read_addr(&after, last) || !at_separator(after))
		return false;
	*rest = after;
	return true;
}

static bool is_broken_range(struct text rest)
{
	rest = trim(rest);
	return skip(&rest, "-") && (!text_len(rest) || bloom_is_digit(*trim(rest).at));
}

int kb_parse_address(struct kb_parser *parser, struct text line, bool exception)
{
	struct text rest = line;
	struct bloom_range range;
	struct bloom_addr addr;
	enum spelling spelling = read_addr(&rest, &addr);
	unsigned int bits;

	if (!spelling)
		return KB_OTHER_FORM;
	range = (struct bloom_range){ addr, addr };
	if (!text_len(rest))
		return take_range(parser, range, exception);

	if (*rest.at == '%' && !bloom_addr_is_ipv4(addr))
		return KBLOOM_LINE_LOCAL;
	if (*rest.at == '/') {
		rest.at++;
		if (!read_prefix(&rest, spelling == WITH_DOTS, &bits))
			return KB_OTHER_FORM;
		range = kb_network(addr, bits);
		if (!bloom_addr_equal(range.first, addr) &&
		    bits < (bloom_addr_is_ipv4(addr) ? 120U : 64U))
			return take_as_url(parser, (struct text){ line.at, rest.at }, range,
					   exception);
	} else if (!read_range_end(&rest, &range.last)) {
		/* An address in a zone file is an owner, whose record says what to do. */
		if (!at_separator(rest) || holds(rest, "CNAME") || holds(rest, "cname"))
			return KB_OTHER_FORM;
		if (is_broken_range(rest))
			return KBLOOM_LINE_UNREADABLE;
	}
	if (!text_len(rest))
		return take_range(parser, range, exception);
	if (*rest.at == '#' && is_cosmetic(rest))
		return KBLOOM_LINE_UNSUPPORTED;
	return parse_columns(parser, range, rest, exception);
}

int kb_parse_p2p(struct kb_parser *parser, struct text line)
{
	const char *colon = bloom_is_digit(line.end[-1]) ? memrchr(line.at, ':', text_len(line)) :
							   NULL;
	struct bloom_range range;
	struct text rest;

	if (!colon || holds(line, " # ") || holds(line, "://"))
		return KB_OTHER_FORM;
	rest = trim((struct text){ colon + 1, line.end });
	if (!read_addr(&rest, &range.first) || !read_range_end(&rest, &range.last) ||
	    text_len(rest))
		return KB_OTHER_FORM;
	return kb_take_range(parser, range, false);
}
