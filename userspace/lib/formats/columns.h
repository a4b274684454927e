/* SPDX-License-Identifier: MIT */
/*
 * Which columns of a table, or members of a JSON record, make the entry. Both the heading and
 * the contents must point to a column, and to no other that would give different verdicts.
 */
#ifndef KBLOOM_FORMATS_COLUMNS_H
#define KBLOOM_FORMATS_COLUMNS_H

#include "format.h"

constexpr size_t KB_MAX_COLUMNS = 128;

/* What a cell holds. Those from KB_CELL_NAME on are entries. */
enum kb_cell : u8 {
	KB_CELL_EMPTY,
	KB_CELL_NUMBER,		/* or a date */
	KB_CELL_TEXT,
	KB_CELL_SUBPATH,	/* text that could be a path without its first slash */
	KB_CELL_PATH,
	KB_CELL_NAME,
	KB_CELL_URL,
	KB_CELL_ADDRESS,
	KB_CELL_NETWORK,	/* or a range */
	KB_CELL_KINDS
};

/* What the words of a heading say. */
enum kb_heading : u16 {
	KB_SAYS_ENTRY = 1 << 0,
	KB_SAYS_START = 1 << 1,
	KB_SAYS_END = 1 << 2,
	KB_SAYS_PATH = 1 << 3,
	KB_SAYS_LENGTH = 1 << 4,	/* of a prefix, or a mask */
	KB_SAYS_HOSTNAME = 1 << 5,	/* which after an address is only its reverse name */
	KB_SAYS_FAMILY = 1 << 6,	/* IPv4 or IPv6 */
	KB_SAYS_ASN = 1 << 7,
	KB_SAYS_OTHER = 1 << 8,		/* a reference, a reporter, or what is allowed */
	KB_SAYS_FILE = 1 << 9,
	KB_SAYS_ALLOWED = 1 << 10,	/* these two are true or false */
	KB_SAYS_BLOCKED = 1 << 11,
	KB_SAYS_WITHDRAWN = 1 << 12,	/* true, or the date on which it was */
	KB_SAYS_TYPE = 1 << 13,
};

/* @heading is of enum kb_heading. */
struct kb_column {
	u16 heading;
	enum kb_cell kind;
};

enum kb_shape : u8 {
	KB_NO_ENTRY,
	KB_AMBIGUOUS,
	KB_EACH,		/* of the columns is an entry */
	KB_START_AND_END,
	KB_ADDRESS_AND_LENGTH,
	KB_HOST_AND_PATH,
};

/* How a row gives entries: from @count @columns, in the order that @shape names them. */
struct kb_plan {
	enum kb_shape shape;
	u8 count;
	u8 columns[KB_MAX_COLUMNS];
};

enum kb_cell kb_cell_kind(struct text cell);
u16 kb_heading_says(struct text heading);

/* The outcome of a row that @cell, under @heading, rules out; otherwise KBLOOM_LINE_TAKEN. */
enum kbloom_line kb_cell_rules_out(u16 heading, struct text cell);

/* What @heading says once the user has named its column, or has named others. */
static inline u16 kb_heading_as_named(u16 heading, bool named)
{
	return named ? (heading | KB_SAYS_ENTRY) & ~KB_SAYS_OTHER : heading | KB_SAYS_OTHER;
}

static inline bool kb_is_entry(enum kb_cell kind)
{
	return kind >= KB_CELL_NAME;
}

static inline bool kb_is_telling(u16 heading)
{
	return heading & KB_SAYS_ENTRY && !(heading & KB_SAYS_OTHER);
}

/* With @named, the user has picked the columns that have KB_SAYS_ENTRY. */
void kb_make_plan(struct kb_plan *plan, const struct kb_column *columns, size_t count, bool named);

/* Returns the outcome of the row that has @cells. */
int kb_take_row(struct kb_parser *parser, const struct kb_plan *plan, const struct text *cells);

#endif /* KBLOOM_FORMATS_COLUMNS_H */
