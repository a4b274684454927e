/* SPDX-License-Identifier: MIT */
/*
 * The line forms of published lists. Each line is judged by itself. A rule that
 * cannot be honoured in full is skipped, never cut down to something wider.
 */
#ifndef KBLOOM_LIST_PARSER_H
#define KBLOOM_LIST_PARSER_H

#include "entry.h"

/**
 * struct kb_parser - the state of one file
 * @take: receives each entry
 * @subdomains: whether a bare name covers all below it
 * @keep_private: whether private addresses are left in
 * @verbatim: whether entries are also taken however wide they are
 * @adblock: whether the file has shown itself to be an adblock list
 * @in_parentheses: whether a zone file's record goes on
 * @origin: a zone file's $ORIGIN, without the final dot
 * @hint: after KBLOOM_LINE_AS_URL, the network that may have been meant
 * @url: the host being read
 * @scratch: its path
 */
struct kb_parser {
	int (*take)(struct kb_parser *parser, const struct kb_entry *entry);
	bool subdomains;
	bool keep_private;
	bool verbatim;
	bool adblock;
	bool in_parentheses;
	char origin[BLOOM_MAX_HOST + 1];
	char hint[64];
	struct bloom_url url;
	u8 scratch[KBLOOM_ENTRY_SIZE];
};

/* A stretch of a line. */
struct text {
	const char *at;
	const char *end;
};

/* All of these return an enum kbloom_line, or the error of @take. */

/* parser.c */
int kb_parse_line(struct kb_parser *parser, struct text line);
int kb_parse_name(struct kb_parser *parser, struct text name, enum bloom_form form, bool exception);
int kb_parse_url(struct kb_parser *parser, struct text url, enum bloom_form form, bool exception);

/* For a line with several entries: the outcome of all so far, given that of the next. */
int kb_combine(int so_far, int next);

/* These return KB_OTHER_FORM for a line that is not theirs. */
#define KB_OTHER_FORM KBLOOM_LINE_OUTCOMES

/* parse_address.c */
int kb_parse_address(struct kb_parser *parser, struct text line, bool exception);
int kb_parse_p2p(struct kb_parser *parser, struct text line);
int kb_take_range(struct kb_parser *parser, struct bloom_range range, bool exception);

/* Whether @word is where resolvers send a blocked name. */
bool kb_is_sink(struct text word);

/* parse_rules.c */
int kb_parse_adblock(struct kb_parser *parser, struct text line, bool exception);
int kb_parse_resolver(struct kb_parser *parser, struct text line, bool exception);

static inline size_t text_len(struct text text)
{
	return text.end - text.at;
}

static inline bool is_blank(char c)
{
	return (u8)c <= ' ';
}

static inline bool is_among(char c, const char *chars)
{
	return c && strchr(chars, c);
}

static inline struct text trim(struct text text)
{
	while (text.at < text.end && is_blank(*text.at))
		text.at++;
	while (text.at < text.end && is_blank(text.end[-1]))
		text.end--;
	return text;
}

/* Moves past @prefix, in any case, if it is there. */
static inline bool skip(struct text *text, const char *prefix)
{
	size_t len = strlen(prefix), i;

	if (text_len(*text) < len)
		return false;
	for (i = 0; i < len; i++)
		if (bloom_lower(text->at[i]) != bloom_lower(prefix[i]))
			return false;
	text->at += len;
	return true;
}

static inline bool starts_with(struct text text, const char *prefix)
{
	return skip(&text, prefix);
}

static inline bool equals(struct text text, const char *word)
{
	return skip(&text, word) && !text_len(text);
}

static inline bool cut_suffix(struct text *text, const char *suffix)
{
	size_t len = strlen(suffix);
	bool there = text_len(*text) >= len &&
		     equals((struct text){ text->end - len, text->end }, suffix);

	text->end -= there ? len : 0;
	return there;
}

/* Whether @text is one of @words, which end with NULL. */
static inline bool is_one_of(struct text text, const char * const *words)
{
	while (*words && !equals(text, *words))
		words++;
	return *words;
}

/* The first of @chars in @text, or its end. */
static inline const char *find_any(struct text text, const char *chars)
{
	const char *found;

	for (; *chars; chars++) {
		found = memchr(text.at, *chars, text_len(text));
		text.end = found ?: text.end;
	}
	return text.end;
}

static inline bool holds(struct text text, const char *part)
{
	return memmem(text.at, text_len(text), part, strlen(part));
}

/* Takes the text up to the first of @separators off @text, and that separator. */
static inline struct text next_field(struct text *text, const char *separators)
{
	struct text field = { text->at, find_any(*text, separators) };

	text->at = field.end + (field.end < text->end);
	return field;
}

static inline struct text next_word(struct text *text)
{
	*text = trim(*text);
	return next_field(text, " \t");
}

static inline struct text unquote(struct text text)
{
	if (text_len(text) > 1 && *text.at == '"' && text.end[-1] == '"')
		return (struct text){ text.at + 1, text.end - 1 };
	return text;
}

/* Whether @line is an adblock rule that hides parts of a page. */
static inline bool is_cosmetic(struct text line)
{
	next_field(&line, "#");
	while (line.at < line.end && is_among(*line.at, "@?$%"))
		line.at++;
	return starts_with(line, "#");
}

#endif /* KBLOOM_LIST_PARSER_H */
