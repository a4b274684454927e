/* SPDX-License-Identifier: MIT */
/* Taking text apart without copying it. Words are compared without regard to case. */
#ifndef KBLOOM_ENTRY_SCAN_H
#define KBLOOM_ENTRY_SCAN_H

#include "shared/base/url.h"

/* A stretch of text, which need not end in a NUL. */
struct text {
	const char *at;
	const char *end;
};

/* The arguments of "%.*s" for a message, which shows no more than the start. */
#define SHOWN(text) min_t(int, text_len(text), 60), (text).at

#define WORDS(...) ((const char * const []){ __VA_ARGS__, nullptr })

static inline struct text text_of(const char *string)
{
	return (struct text){ string, string + strlen(string) };
}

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
	return text_len(text) == strlen(word) && skip(&text, word);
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
	u8 first = text_len(text) ? bloom_lower(*text.at) : 0;

	while (*words && (first != bloom_lower(**words) || !equals(text, *words)))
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

/* Whether @text has no characters but @chars. */
static inline bool only(struct text text, const char *chars)
{
	while (text.at < text.end && is_among(*text.at, chars))
		text.at++;
	return !text_len(text);
}

static inline bool has_any(struct text text, const char *chars)
{
	return find_any(text, chars) < text.end;
}

/* Whether @word is in @list, which has commas between its words. */
static inline bool is_listed(struct text word, const char *list)
{
	struct text rest = text_of(list), item;

	if (equals(word, list))
		return true;
	while (text_len(rest)) {
		item = trim(next_field(&rest, ","));
		if (text_len(item) == text_len(word) &&
		    !strncasecmp(item.at, word.at, text_len(word)))
			return true;
	}
	return false;
}

/* Takes a word off @text, in which blanks between double quotes do not end a word. */
static inline struct text next_quoted_word(struct text *text)
{
	bool quoted = false;
	const char *start;

	*text = trim(*text);
	for (start = text->at; text->at < text->end && (quoted || !is_blank(*text->at)); text->at++)
		quoted ^= *text->at == '"';
	return (struct text){ start, text->at };
}

/* Whether all of @text is a decimal number up to @max. */
static inline bool read_number(struct text text, u64 max, u64 *number)
{
	if (!text_len(text) || text_len(text) > 18)
		return false;
	for (*number = 0; text.at < text.end && bloom_is_digit(*text.at); text.at++)
		*number = 10 * *number + *text.at - '0';
	return !text_len(text) && *number <= max;
}

/* A mark starts a remark only after a blank: in example.com##.ad it is part of the rule. */
static inline struct text without_remark(struct text line)
{
	const char *at;

	for (at = find_any(line, " \t"); at + 1 < line.end; at++)
		if (is_blank(*at) && (at[1] == '#' || at[1] == ';'))
			return trim((struct text){ line.at, at });
	return line;
}

/* Whether @line, which is trimmed, is a comment or a spreadsheet's empty row. */
static inline bool is_comment(struct text line)
{
	return only(line, ",\t \"") || is_among(*line.at, "#!;") || starts_with(line, "// ");
}

#endif /* KBLOOM_ENTRY_SCAN_H */
