// SPDX-License-Identifier: MIT
/* The sets in what "nft list" prints, and in scripts: "elements =", "add element" and "define". */
#include "format.h"

/**
 * struct nftables - a file being read
 * @sets: the sets that have given entries
 * @name: the set that was named last
 * @foreign: whether its type is other than an address
 * @expecting: whether the next brace opens its elements
 * @inside: whether that brace is open
 */
struct nftables {
	struct kb_sets sets;
	char name[BLOOM_SOURCE_SIZE];
	bool foreign;
	bool expecting;
	bool inside;
};

/* Takes the text up to the first of @marks that is not in quotes, and leaves that mark. */
static struct text take_until(struct text *line, const char *marks)
{
	const char *start = line->at;
	bool quoted = false;

	for (; text_len(*line) && (quoted || !is_among(*line->at, marks)); line->at++)
		quoted ^= *line->at == '"';
	return trim((struct text){ start, line->at });
}

static int parse_element(struct nftables *nft, struct text element)
{
	struct text rest = element, word;
	struct bloom_range range;

	if (nft->foreign)
		return KBLOOM_LINE_UNSUPPORTED;
	/* The key ends where the element's options begin. */
	do {
		word = next_quoted_word(&rest);
		if (is_one_of(word, WORDS(".", ":")))
			return KBLOOM_LINE_UNSUPPORTED;
	} while (text_len(word) &&
		 !is_one_of(word, WORDS("timeout", "expires", "comment", "counter")));
	element.end = word.at;
	if (holds(rest, " : ") || !kb_read_range(trim(element), &range))
		return KBLOOM_LINE_UNREADABLE;
	return kb_take_member(&nft->sets, text_of(nft->name), range, false);
}

static void name_set(struct nftables *nft, struct text name)
{
	snprintf(nft->name, sizeof(nft->name), "%.*s", (int)text_len(name), name.at);
	nft->foreign = false;
}

static struct text last_word(struct text text)
{
	struct text word = next_word(&text);

	while (text_len(text))
		word = next_word(&text);
	return word;
}

/*
 * Notes the set that a statement declares or fills. Returns KBLOOM_LINE_BLANK, unless the statement
 * has addresses outside any set, as a rule may, or deletes elements.
 */
static int parse_statement(struct nftables *nft, struct text statement)
{
	struct text word = next_word(&statement);
	struct bloom_range range;

	if (equals(word, "delete") && starts_with(statement, "element"))
		return KBLOOM_LINE_LOST_EXCEPTION;
	if (is_one_of(word, WORDS("add", "create")))
		word = next_word(&statement);
	nft->expecting = is_one_of(word, WORDS("elements", "elements=", "element", "define",
					       "redefine"));
	if (is_one_of(word, WORDS("set", "map", "element")))
		name_set(nft, last_word(statement));
	else if (is_one_of(word, WORDS("define", "redefine")))
		name_set(nft, next_word(&statement));
	else if (equals(word, "type"))
		nft->foreign = !is_one_of(trim(statement), WORDS("ipv4_addr", "ipv6_addr"));

	for (; text_len(word); word = next_quoted_word(&statement))
		if (kb_read_range(next_field(&word, ","), &range))
			return KBLOOM_LINE_UNSUPPORTED;
	return KBLOOM_LINE_BLANK;
}

static int parse_line(void *context, struct text line)
{
	struct nftables *nft = context;
	struct text part;
	int ret;

	while (text_len(line) && *line.at != '#') {
		part = take_until(&line, nft->inside ? ",}#" : "{};#");
		if (text_len(part)) {
			ret = nft->inside ? parse_element(nft, part) : parse_statement(nft, part);
			ret = ret == KBLOOM_LINE_BLANK ? 0 : kb_count(nft->sets.reader, ret, part);
			if (ret)
				return ret;
		}
		if (skip(&line, "{"))
			nft->inside = nft->expecting;
		else if (skip(&line, "}"))
			nft->inside = false;
		else if (!skip(&line, ","))
			skip(&line, ";");
		nft->expecting &= !nft->inside;
	}
	return KB_COUNTED;
}

static bool opens_block(struct text line)
{
	struct text word = next_word(&line);

	if (equals(word, "add"))
		word = next_word(&line);
	return is_one_of(word, WORDS("table", "set", "element", "elements", "define")) &&
	       has_any(line, "{");
}

static bool recognise(const struct kb_reader *reader)
{
	return kb_sample_count(reader, opens_block);
}

static int read_nftables(struct kb_reader *reader)
{
	struct nftables nft = { .sets.reader = reader };
	int err = kb_read_lines(reader, parse_line, &nft);

	reader->report->unit = "values";
	if (!err && nft.inside)
		return kb_fail(-EINVAL, "the file ends within a set's elements; is it cut short?");
	return err;
}

const struct kb_format kb_nftables = { "nftables", recognise, read_nftables };
