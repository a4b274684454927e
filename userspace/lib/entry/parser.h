/* SPDX-License-Identifier: MIT */
/*
 * From the text of one address, name or URL to entries; the readers in formats/ find that text.
 * What cannot be honoured in full is skipped, and never cut down to something wider.
 *
 * A parser belongs to one thread at a time. Calls that return int give an enum kbloom_line, or a
 * negative error with a message.
 */
#ifndef KBLOOM_ENTRY_PARSER_H
#define KBLOOM_ENTRY_PARSER_H

#include "entry.h"
#include "scan.h"

/* Returned for a line that is written in some other format. */
constexpr int KB_OTHER_FORMAT = KBLOOM_LINE_OUTCOMES;

/* How an entry fares against others that match too. */
enum kb_precedence : u8 {
	KB_ORDINARY,	/* An exception beats a block. */
	KB_IMPORTANT,	/* The same, above all ordinary entries. */
	KB_CLOSEST,	/* Among its own file's entries, the narrowest decides. */
	KB_REDIRECT,	/* Likewise, for an exception that counts only within a block. */
};

/**
 * struct kb_zone - the state of a zone file; its names lack the final dot
 * @is_zone: whether the whole file is one
 * @in_parentheses: whether a record goes on in the next line
 * @has_soa: whether its SOA record has been read
 * @named: whether @apex is known
 * @apex: the zone's own name, with which every owner ends
 * @origin: what relative names end with
 * @owner: of the last record
 */
struct kb_zone {
	bool is_zone;
	bool in_parentheses;
	bool has_soa;
	bool named;
	char apex[BLOOM_MAX_HOST + 1];
	char origin[BLOOM_MAX_HOST + 1];
	char owner[BLOOM_MAX_HOST + 1];
};

/**
 * struct kb_parser - the state of one file
 * @take: receives each entry
 * @take_ipv4: receives many IPv4 entries that block, as @take would one by one; may be NULL
 * @cancel: withdraws the entries of a rule, wherever they stand; NULL if it cannot
 * @file: the file's number
 * @rank: the rank of the file's blocking entries; a dump's own lines change it
 * @at_start: whether the file's first line is being read
 * @allows: whether it is a file of allows
 * @subdomains: whether a bare name covers all below it
 * @keep_private: whether private addresses are left in
 * @keep_wide: whether whole public suffixes are left in
 * @verbatim: whether entries are taken however wide they are
 * @adblock: whether the file has shown itself to be an adblock list
 * @precedence: of the entry being taken
 * @rule: the hash by which $badfilter could cancel that entry, or zero
 * @zone: for the records of a zone file
 * @hint: after KBLOOM_LINE_AS_URL, the network that may have been meant
 * @url: the host being read
 * @scratch: room for the path of @url
 */
struct kb_parser {
	int (*take)(struct kb_parser *parser, const struct kb_entry *entry);
	int (*take_ipv4)(struct kb_parser *parser, const struct kb_ipv4_range *ranges,
			 size_t count);
	int (*cancel)(struct kb_parser *parser, u64 rule);
	u32 file;
	u32 rank;
	bool at_start;
	bool allows;
	bool subdomains;
	bool keep_private;
	bool keep_wide;
	bool verbatim;
	bool adblock;
	enum kb_precedence precedence;
	u64 rule;
	struct kb_zone zone;
	char hint[64];
	struct bloom_url url;
	u8 scratch[KBLOOM_ENTRY_SIZE];
};

/* Sets what the entries that follow have in common, until kb_end_rule(). */
static inline void kb_begin_rule(struct kb_parser *parser, enum kb_precedence precedence, u64 rule)
{
	parser->precedence = precedence;
	parser->rule = rule;
}

/* Returns the rule's @outcome, or KBLOOM_LINE_LOST_EXCEPTION if it is a skipped @exception. */
static inline int kb_end_rule(struct kb_parser *parser, int outcome, bool exception)
{
	kb_begin_rule(parser, KB_ORDINARY, 0);
	return exception && outcome > KBLOOM_LINE_LOCAL ? KBLOOM_LINE_LOST_EXCEPTION : outcome;
}

static inline enum bloom_form kb_bare_form(const struct kb_parser *parser)
{
	return parser->subdomains ? BLOOM_FORM_DOMAIN : BLOOM_FORM_NAME;
}

/* parse_name.c */
int kb_parse_name(struct kb_parser *parser, struct text name, enum bloom_form form, bool exception);
int kb_parse_url(struct kb_parser *parser, struct text url, enum bloom_form form, bool exception);

/* For a line with several entries: the outcome of all so far, given that of the next. */
int kb_combine(int so_far, int next);

/* Whether @name, in any case, is a suffix that ICANN's part of the Public Suffix List has. */
bool kb_is_public_suffix(struct text name);

static inline bool is_name_char(u8 c)
{
	return (u8)(c - 'a') < 26 || bloom_is_digit(c) || c == '-' || c == '_';
}

/* parse_address.c */

/* For each /8 of IPv4, whether it has private addresses. */
extern bool kb_partly_private[256];

/* A line that starts with an address, a network or a range. */
int kb_parse_address(struct kb_parser *parser, struct text line, bool exception);
int kb_take_range(struct kb_parser *parser, struct bloom_range range, bool exception);

/* Whether all of @text is an address, a network or a range. Host bits are cleared. */
bool kb_read_range(struct text text, struct bloom_range *range);

/* Whether @word is where resolvers send a blocked name. */
bool kb_is_sink(struct text word);

/* Whether @word, next to an entry, says that the entry is not to be blocked. */
bool kb_says_allow(struct text word);

#endif /* KBLOOM_ENTRY_PARSER_H */
