// SPDX-License-Identifier: MIT
/* Lines that start with an address: addresses, networks and ranges. */
#include "lines.h"

#define NET4(a, b, bits) {							\
	{ 0, 0xffff00000000ULL | (u32)(a) << 24 | (b) << 16 },			\
	{ 0, 0xffff00000000ULL | (u32)(a) << 24 | (b) << 16 | U32_MAX >> (bits) },	\
}

#define NET6(top, bits) \
	{ { (u64)(top) << 48, 0 }, { (u64)(top) << 48 | U64_MAX >> (bits), U64_MAX } }

/* Private addresses, sorted. Published lists include them, which would lock operators out. */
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

/*
 * Hands on the parts of @range that are not in the table @private. Each table ends at its family's
 * last address, so the loops need no other bound.
 */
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
	err = emit(parser, range.first, range.last, false);
	return err ? err : outcome;
}

bool kb_partly_private[256];

static void __attribute__((__constructor__)) mark_private(void)
{
	const struct bloom_range *private;
	u32 top;

	for (private = private4; private < private4 + ARRAY_SIZE(private4); private++)
		for (top = (u32)private->first.lo >> 24; top <= (u32)private->last.lo >> 24; top++)
			kb_partly_private[top] = true;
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
		return emit(parser, range.first, range.last, exception);
	return emit_public(parser, range, ipv4 ? private4 : private6);
}

/* Nearly all entries lie within one public /8, and can skip the checks of take_any(). */
static __always_inline int take_range(struct kb_parser *parser, struct bloom_range range,
				      bool exception)
{
	if (bloom_addr_is_ipv4(range.first) && !range.last.hi && range.first.lo <= range.last.lo &&
	    !((range.first.lo ^ range.last.lo) >> 24) &&
	    !kb_partly_private[(u32)range.first.lo >> 24])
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
	const char *end = bloom_parse_ipv4(text->at, text->end, addr), *start;
	bool bracketed;

	if (end) {
		text->at = end;
		return WITH_DOTS;
	}
	bracketed = starts_with(*text, "[");
	start = text->at + bracketed;
	for (end = start; end < text->end && ipv6_char(*end); end++)
		;
	if (end == start || !bloom_parse_addr(start, end - start, addr))
		return NO_ADDRESS;
	/* With a slash after its brackets, an address is the host of a URL. */
	if (bracketed && (!starts_with((struct text){ end, text->end }, "]") ||
			  starts_with((struct text){ end, text->end }, "]/")))
		return NO_ADDRESS;
	text->at = end + bracketed;
	return WITH_COLONS;
}

static bool at_separator(struct text rest)
{
	return !text_len(rest) || is_blank(*rest.at) || is_among(*rest.at, "#;,");
}

/* Whether @addr is a null or loopback address, to which hosts files send blocked names. */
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

bool kb_says_allow(struct text word)
{
	return is_one_of(word, WORDS("allow", "allowed", "allowlist", "whitelist", "whitelisted",
				     "permit", "accept", "pass", "nomatch", "benign", "except",
				     "exception", "unblock", "dunno", "noop"));
}

/* Takes the next word off the rest of a line, where commas separate words as blanks do. */
static struct text next_column(struct text *rest)
{
	const char *start;

	while (text_len(*rest) && (is_blank(*rest->at) || *rest->at == ','))
		rest->at++;
	for (start = rest->at; text_len(*rest) && !is_blank(*rest->at) && *rest->at != ',';)
		rest->at++;
	return unquote((struct text){ start, rest->at });
}

static bool is_single(struct bloom_range range)
{
	return bloom_addr_equal(range.first, range.last);
}

/*
 * Reads a line with several addresses or networks. Exactly two bare addresses are refused, since
 * they may also be the ends of a range, or a network and its mask.
 */
static int parse_several(struct kb_parser *parser, struct bloom_range first, struct text rest,
			 bool exception)
{
	bool singles = is_single(first);
	struct text scan = rest, word;
	struct bloom_range range;
	size_t count = 1;
	int outcome;

	for (word = next_column(&scan); text_len(word); word = next_column(&scan), count++) {
		if (!kb_read_range(word, &range))
			return KBLOOM_LINE_UNREADABLE;
		singles &= !has_any(word, "/-");
	}
	if (singles && count == 2)
		return KBLOOM_LINE_UNREADABLE;

	outcome = kb_take_range(parser, first, exception);
	for (word = next_column(&rest); outcome >= 0 && text_len(word); word = next_column(&rest))
		outcome = kb_combine(outcome, kb_parse_address(parser, word, exception));
	return outcome;
}

/* Whether @word, right after an address and a blank, makes the line one of a hosts file. */
static bool is_host_name(struct text word)
{
	return has_any(word, ".") && (u8)(bloom_lower(word.end[-1]) - 'a') < 26 &&
	       !has_any(word, ":");
}

/*
 * Whether the value after an entry says that it is allowed. Postfix writes OK or permit_*, nginx
 * the value 0, and eMule an access level above 127.
 */
static bool value_allows(struct bloom_range range, struct text rest)
{
	struct text scan = rest, word = next_word(&scan);
	u64 level;

	rest = trim(rest);
	if (starts_with(rest, "0;") || equals(word, "OK") || starts_with(word, "permit_"))
		return true;
	if (is_single(range) || !skip(&rest, ", "))
		return false;
	word = next_column(&rest);
	return starts_with(rest, " ,") && read_number(word, 255, &level) && level > 127;
}

/* A semicolon starts a remark, but in "a;b" with two addresses it more likely separates columns. */
static bool has_address_as_remark(struct text rest)
{
	struct bloom_range range;

	rest = trim(rest);
	return skip(&rest, ";") && kb_read_range(trim(next_field(&rest, ";")), &range);
}

/* Counts, dates and labels may follow an entry. Anything that changes its meaning may not. */
static noinline int parse_columns(struct kb_parser *parser, struct bloom_range range,
				  struct text all, bool exception)
{
	struct text rest = { all.at, find_any(all, "#;") }, scan = rest, word = next_column(&scan);
	struct bloom_range other;

	if (!text_len(word))
		return has_address_as_remark(all) ? KBLOOM_LINE_UNREADABLE :
						    kb_take_range(parser, range, exception);
	if (is_single(range) && is_blank(*all.at) && is_sink(range.first))
		return kb_parse_hosts(parser, rest);
	if (is_single(range) && kb_is_boilerplate(word))
		return KBLOOM_LINE_LOCAL;
	if (is_single(range) && is_blank(*all.at) && is_host_name(word))
		return KBLOOM_LINE_UNSUPPORTED;
	if (value_allows(range, all))
		return KBLOOM_LINE_LOST_EXCEPTION;

	for (; text_len(word) && !equals(word, "//"); word = next_column(&scan)) {
		if (kb_read_range(word, &other))
			return parse_several(parser, range, rest, exception);
		if (kb_says_allow(word))
			return KBLOOM_LINE_LOST_EXCEPTION;
		if (parser->verbatim || *word.at == '/')
			return KBLOOM_LINE_UNREADABLE;
	}
	return kb_take_range(parser, range, exception);
}

/* Reads a prefix length or an IPv4 mask as a number of IPv6 bits. */
static bool read_prefix(struct text *rest, bool dotted, unsigned int *bits)
{
	const char *start = rest->at;
	struct bloom_addr mask;

	if (dotted && text_len(*rest) > 2 && read_addr(rest, &mask)) {
		*bits = 96 + hweight64((u32)mask.lo);
		return bloom_addr_equal(bloom_network(mask, *bits).first, mask) &&
		       at_separator(*rest);
	}
	for (*bits = 0; rest->at < rest->end && bloom_is_digit(*rest->at) && *bits < 1000;
	     rest->at++)
		*bits = 10 * *bits + *rest->at - '0';
	*bits += dotted ? 96 : 0;
	return rest->at > start && *bits <= 128 && at_separator(*rest);
}

/*
 * A network with host bits set, such as 203.0.113.77/8, is a URL on that host or a line that was
 * cut short. Taking it as a URL blocks far less than taking it as a network would.
 */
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
	return skip(&rest, "-") && only(next_word(&rest), "0123456789.:,");
}

bool kb_read_range(struct text text, struct bloom_range *range)
{
	enum spelling spelling = read_addr(&text, &range->first);
	unsigned int bits;

	if (!spelling)
		return false;
	range->last = range->first;
	if (!skip(&text, "/"))
		return !text_len(text) || (read_range_end(&text, &range->last) && !text_len(text));
	if (!read_prefix(&text, spelling == WITH_DOTS, &bits))
		return false;
	*range = bloom_network(range->first, bits);
	return !text_len(text);
}

/* The commonest column is a short count, as in "192.0.2.1<TAB>7". */
static bool is_count(struct text rest)
{
	if (*rest.at != '\t')
		return false;
	for (rest.at++; text_len(rest) && bloom_is_digit(*rest.at);)
		rest.at++;
	return !text_len(rest);
}

int kb_parse_address(struct kb_parser *parser, struct text line, bool exception)
{
	struct text rest = line;
	struct bloom_range range;
	struct bloom_addr addr;
	enum spelling spelling = read_addr(&rest, &addr);
	unsigned int bits;

	if (!spelling)
		return KB_OTHER_FORMAT;
	range = (struct bloom_range){ addr, addr };
	if (!text_len(rest) || (is_count(rest) && !parser->verbatim))
		return take_range(parser, range, exception);

	if (*rest.at == '%' && !bloom_addr_is_ipv4(addr))
		return KBLOOM_LINE_LOCAL;
	if (*rest.at == '/') {
		rest.at++;
		if (!read_prefix(&rest, spelling == WITH_DOTS, &bits))
			return KB_OTHER_FORMAT;
		range = bloom_network(addr, bits);
		if (!bloom_addr_equal(range.first, addr) &&
		    bits < (bloom_addr_is_ipv4(addr) ? 120U : 64U))
			return take_as_url(parser, (struct text){ line.at, rest.at }, range,
					   exception);
	} else if (!read_range_end(&rest, &range.last)) {
		if (is_sink(addr) && is_blank(*rest.at) && !is_broken_range(rest))
			return parse_columns(parser, range, rest, exception);
		/* An address in a zone file is an owner, whose record says what to do. */
		if (!at_separator(rest) || holds(rest, "CNAME") || holds(rest, "cname"))
			return KB_OTHER_FORMAT;
		if (is_broken_range(rest))
			return KBLOOM_LINE_UNREADABLE;
	}
	if (!text_len(rest))
		return take_range(parser, range, exception);
	if (*rest.at == '#' && is_cosmetic(rest))
		return KBLOOM_LINE_UNSUPPORTED;
	return parse_columns(parser, range, rest, exception);
}
