// SPDX-License-Identifier: MIT
/*
 * The format "plain": an address, a host name or a URL on each line. Lines of the formats in
 * entry/lines.h may be mixed in.
 */
#include "columns.h"

struct text kb_refang(struct text text, char to[static KB_DEFANGED_SIZE])
{
	struct text host = text;
	char *at = to;

	if (!has_any(text, "[(") || text_len(text) > KB_DEFANGED_SIZE)
		return text;
	/* In a URL that was not defanged, brackets around an IPv6 host or in the path must stay. */
	if (skip(&host, "http://") || skip(&host, "https://"))
		skip(&host, "[");
	if (!starts_with(text, "hxxp") && !has_any(next_field(&host, "/?"), "[("))
		return text;

	while (text_len(text)) {
		if (skip(&text, "[.]") || skip(&text, "(.)") || skip(&text, "[dot]"))
			*at++ = '.';
		else if (skip(&text, "[:]"))
			*at++ = ':';
		else if (skip(&text, "[://]"))
			at = mempcpy(at, "://", 3);
		else
			*at++ = *text.at++;
	}
	return (struct text){ to, at };
}

/* Whether @line is an adblock pattern that matches anywhere in a URL, which no entry can do. */
static bool is_pattern(const struct kb_parser *parser, struct text line, bool has_path)
{
	if (is_cosmetic(line) || *line.at == '/' ||
	    (parser->adblock && is_among(*line.at, "-._&?=")))
		return true;
	return (parser->adblock || !has_path) && has_any(line, "^*$|");
}

/* A top-level domain alone can only be meant to cover the names below it. */
static int parse_bare_name(struct kb_parser *parser, struct text name, bool exception)
{
	int outcome = kb_parse_name(parser, name, kb_bare_form(parser), exception);

	if (outcome == KBLOOM_LINE_LOCAL && kb_is_public_suffix(name))
		return kb_parse_name(parser, name, BLOOM_FORM_DOMAIN, exception);
	return outcome;
}

static int parse_name_or_url(struct kb_parser *parser, struct text entry, bool exception)
{
	const char *path = find_any(entry, "/?");
	bool has_scheme = path > entry.at && find_any(entry, "#") > path &&
			  starts_with((struct text){ path - 1, entry.end }, "://");
	bool is_domain = path == entry.end &&
			 (skip(&entry, "*.") || (!parser->adblock && skip(&entry, ".")));

	if (!text_len(entry))
		return KBLOOM_LINE_UNREADABLE;
	if (!has_scheme && is_pattern(parser, entry, path < entry.end))
		return KBLOOM_LINE_UNSUPPORTED;
	if (is_domain)
		return kb_parse_name(parser, entry, BLOOM_FORM_DOMAIN, exception);
	if (path == entry.end)
		return parse_bare_name(parser, entry, exception);

	/* What comes before the path must be a host, and not the columns of a table. */
	if (find_any(entry, " \t,;") < path)
		return KBLOOM_LINE_UNREADABLE;
	return kb_parse_url(parser, entry, BLOOM_FORM_URL, exception);
}

int kb_parse_cell(struct kb_parser *parser, struct text cell)
{
	char mended[KB_DEFANGED_SIZE];
	struct bloom_range range;
	int ret;

	cell = kb_refang(trim(cell), mended);
	if (!text_len(cell))
		return KBLOOM_LINE_UNREADABLE;
	ret = kb_read_range(cell, &range) ? kb_parse_address(parser, cell, false) : KB_OTHER_FORMAT;
	return ret != KB_OTHER_FORMAT ? ret : parse_name_or_url(parser, cell, false);
}

bool kb_starts_with_date(struct text text)
{
	const char *shape;

	for (shape = "0000-00-00"; *shape; shape++, text.at++)
		if (!text_len(text) ||
		    (*shape == '0' ? !bloom_is_digit(*text.at) : *text.at != '-'))
			return false;
	return !text_len(text) || is_among(*text.at, " \t,;T");
}

struct text kb_take_url(struct text *line)
{
	struct text url = next_field(line, "\t"), rest = url;

	for (next_field(&rest, " ,;"); text_len(rest); next_field(&rest, " ,;")) {
		if (kb_starts_with_date(rest)) {
			line->at = rest.at;
			return trim((struct text){ url.at, rest.at - 1 });
		}
	}
	return trim(url);
}

/*
 * Takes the entry off @line, without its quotes and without a rank such as the 1 in "1,a.example".
 */
static struct text take_cell(const struct kb_parser *parser, struct text *line)
{
	struct text rest = *line, first = trim(next_field(&rest, ",;\t"));

	if (text_len(rest) && only(unquote(first), "0123456789"))
		*line = trim(rest);
	if (skip(line, "\""))
		return trim(next_field(line, "\""));
	if (has_any(*line, "/?")) {
		first = parser->verbatim ? next_field(line, "\t") : kb_take_url(line);
		/* What follows the tab or the date only describes the URL. */
		line->at = line->end;
		return first;
	}
	if (has_any(*line, "#^$|"))
		return next_field(line, "");
	return next_field(line, " \t,;");
}

/*
 * Whether @columns, which follow an entry, can be ignored. Numbers, dates and empty cells can;
 * after an address, labels can too. A word such as "allow" cannot.
 */
static bool can_ignore(struct text columns, bool after_address)
{
	struct text cell;
	enum kb_cell kind;

	while (text_len(columns)) {
		cell = unquote(next_field(&columns, " \t,;"));
		kind = kb_cell_kind(cell);
		if (kind > (after_address ? KB_CELL_SUBPATH : KB_CELL_NUMBER) ||
		    kb_says_allow(cell))
			return false;
	}
	return true;
}

static int parse_entry(struct kb_parser *parser, struct text line, bool exception)
{
	struct text rest = line, cell = take_cell(parser, &rest);
	int ret = KB_OTHER_FORMAT;
	struct bloom_range range;

	if (!text_len(cell) || (text_len(rest) && parser->verbatim) ||
	    !can_ignore(rest, kb_read_range(cell, &range)))
		return KBLOOM_LINE_UNREADABLE;
	if (cell.at != line.at)
		ret = kb_parse_address(parser, cell, exception);
	return ret != KB_OTHER_FORMAT ? ret : parse_name_or_url(parser, cell, exception);
}

/*
 * Reads the special comments of "blocklist dump". A dump's entries were checked when they were
 * first loaded, so they are now taken exactly as written.
 */
static void read_dump_comment(struct kb_parser *parser, struct text line)
{
	u64 rank;

	if (parser->at_start && equals(line, KB_DUMP_HEADER)) {
		parser->verbatim = true;
		parser->subdomains = false;
	} else if (parser->verbatim && skip(&line, KB_DUMP_RANK) &&
		   read_number(line, BLOOM_RANK_BLOCK, &rank) && rank > BLOOM_RANK_ALLOW_FILE + 1) {
		parser->rank = rank;
	}
}

/* Whether @line is a heading such as "[allowlist]", or Privoxy's "{-block}". */
static bool starts_allowing(struct text line)
{
	if (skip(&line, "{"))
		return holds(line, "-block");
	return skip(&line, "[") && cut_suffix(&line, "]") && kb_says_allow(trim(line));
}

/* In the lists of pf and rbldnsd, "!" and an entry make an exception. */
static bool is_negated(struct text line)
{
	struct bloom_range range;

	if (!skip(&line, "!") || !text_len(line) || is_blank(*line.at))
		return false;
	line = without_remark(line);
	return kb_read_range(line, &range) || kb_cell_kind(line) == KB_CELL_NAME;
}

static int parse_comment(struct kb_parser *parser, struct text line)
{
	if (kb_is_adblock_title(line)) {
		parser->adblock = true;
		return KBLOOM_LINE_BLANK;
	}
	if (starts_with(line, "<!doctype") || starts_with(line, "<html") ||
	    starts_with(line, "<head") || starts_with(line, "<body") || starts_with(line, "<?xml"))
		return KBLOOM_LINE_WEB_PAGE;
	if (!parser->allows && starts_allowing(line))
		return kb_fail(
			-EINVAL,
			"the entries after \"%.*s\" are not to be blocked; move them to a file for --allow",
			SHOWN(line));
	if (!is_comment(line))
		return KB_OTHER_FORMAT;
	read_dump_comment(parser, line);
	return !parser->adblock && is_negated(line) ? KBLOOM_LINE_LOST_EXCEPTION :
						      KBLOOM_LINE_BLANK;
}

static noinline int parse_other(struct kb_parser *parser, struct text line, bool indented,
				bool exception)
{
	char mended[KB_DEFANGED_SIZE];
	int ret = KB_OTHER_FORMAT;

	if (!is_name_char(*line.at) && *line.at != '|')
		ret = parse_comment(parser, line);
	if (ret == KB_OTHER_FORMAT && !exception)
		ret = kb_parse_p2p(parser, line);
	if (ret != KB_OTHER_FORMAT)
		return ret;

	line = without_remark(line);
	if (*line.at == '|' || starts_with(line, "@@") || (parser->adblock && *line.at == ':'))
		return kb_parse_adblock(parser, line, exception);
	ret = kb_parse_dnsmasq(parser, line);
	if (ret == KB_OTHER_FORMAT)
		ret = kb_parse_unbound(parser, line);
	if (ret == KB_OTHER_FORMAT)
		ret = kb_parse_record(parser, line, indented, exception);
	if (ret != KB_OTHER_FORMAT)
		return ret;

	line = kb_refang(line, mended);
	if (line.at == mended)
		ret = kb_parse_address(parser, line, exception);
	return ret != KB_OTHER_FORMAT ? ret : parse_entry(parser, line, exception);
}

/*
 * Returns the end of the lower-case host name at the start of @line: the fast path for most lines.
 */
static const char *skip_name(struct text line)
{
	if ((u8)(*line.at - 'a') >= 26)
		return line.at;
	while (line.at < line.end && (is_name_char(*line.at) || *line.at == '.'))
		line.at++;
	return line.at;
}

/* Whether @line, whose name or scheme ends at @at, is a URL with no mark of another format. */
static bool is_bare_url(struct text line, const char *at)
{
	if (at == line.at || (*at != '/' && !starts_with((struct text){ at, line.end }, "://")))
		return false;
	while (at < line.end && (is_name_char(bloom_lower(*at)) || *at == '/' || *at == '.' ||
				 is_among(*at, ":?=&%")))
		at++;
	return at == line.end;
}

static noinline int parse_any(struct kb_parser *parser, struct text line)
{
	const char *start, *name_end;
	bool exception;
	int ret;

	/* Files that were concatenated may have a byte order mark at the start of any line. */
	if (text_len(line) && (u8)*line.at == 0xef)
		skip(&line, "\xef\xbb\xbf");
	start = line.at;
	line = trim(line);
	exception = parser->verbatim && skip(&line, "@@");
	if (!text_len(line))
		return KBLOOM_LINE_BLANK;
	name_end = skip_name(line);
	if (name_end == line.end)
		return parse_bare_name(parser, line, exception);
	if (is_bare_url(line, name_end))
		return kb_parse_url(parser, line, BLOOM_FORM_URL, exception);

	ret = kb_parse_address(parser, line, exception);
	if (ret != KB_OTHER_FORMAT)
		return ret;
	if (starts_with(line, "*.") && text_len(line) > 2 &&
	    skip_name((struct text){ line.at + 2, line.end }) == line.end)
		return kb_parse_name(parser, (struct text){ line.at + 2, line.end },
				     BLOOM_FORM_DOMAIN, exception);
	return parse_other(parser, line, is_blank(*start), exception);
}

int kb_parse_line(struct kb_parser *parser, struct text line)
{
	int ret = KB_OTHER_FORMAT;

	/*
	 * A line that starts and ends with a digit needs no trimming, and is nearly always an
	 * address.
	 */
	if (text_len(line) && bloom_is_digit(*line.at) && bloom_is_digit(line.end[-1]))
		ret = kb_parse_address(parser, line, false);
	return ret != KB_OTHER_FORMAT ? ret : parse_any(parser, line);
}

static bool recognise(const struct kb_reader *reader)
{
	return true;
}

const struct kb_format kb_plain = { "plain", recognise, kb_read_plain };
