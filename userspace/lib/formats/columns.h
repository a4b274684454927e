/* SPDX-License-Identifier: MIT */
/*
 * Chooses which columns of a table, or members of a JSON record, make the entry. A column is chosen
 * only if both its heading and its contents fit, and no other column that would give different
 * verdicts fits too. Otherwise the source is refused, and the user must name the columns. These
 * functions keep no state.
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

/* What the words of a heading say that its column holds. */
enum kb_heading : u16 {
	KB_SAYS_ENTRY = 1 << 0,
	KB_SAYS_START = 1 << 1,
	KB_SAYS_END = 1 << 2,
	KB_SAYS_PATH = 1 << 3,
	KB_SAYS_LENGTH = 1 << 4,	/* of a prefix, or a mask */
	KB_SAYS_HOSTNAME = 1 << 5,	/* after a column of addresses, their reverse DNS */
	KB_SAYS_FAMILY = 1 << 6,	/* IPv4 or IPv6 */
	KB_SAYS_ASN = 1 << 7,
	KB_SAYS_OTHER = 1 << 8,		/* a reference, a reporter, or what is allowed */
	KB_SAYS_FILE = 1 << 9,
	KB_SAYS_ALLOWED = 1 << 10,	/* a flag: if true, the row is not to be blocked */
	KB_SAYS_BLOCKED = 1 << 11,	/* a flag: if false, the row is not to be blocked */
	KB_SAYS_WITHDRAWN = 1 << 12,	/* a flag, or the date on which the row was withdrawn */
	KB_SAYS_TYPE = 1 << 13,
};

/* A column: its heading as a mask of enum kb_heading, and what most of its cells hold. */
struct kb_column {
	u16 heading;
	enum kb_cell kind;
};

/* How the chosen columns make entries. The first two values mean that none could be chosen. */
enum kb_shape : u8 {
	KB_NO_ENTRY,
	KB_AMBIGUOUS,
	KB_EACH,		/* each of the columns holds a whole entry */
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

/*
 * If @cell, under @heading, says that its row must not be blocked (as "deleted: true" does),
 * returns the outcome for that row. Otherwise returns KBLOOM_LINE_TAKEN.
 */
enum kbloom_line kb_cell_rules_out(u16 heading, struct text cell);

/* Adjusts @heading to the user's choice of columns; @named is whether this one was chosen. */
static inline u16 kb_heading_as_named(u16 heading, bool named)
{
	return named ? (heading | KB_SAYS_ENTRY) & ~KB_SAYS_OTHER : heading | KB_SAYS_OTHER;
}

static inline bool kb_is_entry(enum kb_cell kind)
{
	return kind >= KB_CELL_NAME;
}

/* Whether @heading says that its column holds entries to block, as "ip" or "url" does. */
static inline bool kb_is_telling(u16 heading)
{
	return heading & KB_SAYS_ENTRY && !(heading & KB_SAYS_OTHER);
}

/* Chooses among @columns. With @named, the user has chosen those that have KB_SAYS_ENTRY. */
void kb_make_plan(struct kb_plan *plan, const struct kb_column *columns, size_t count, bool named);

/* Takes the entries of one row, by @plan. Returns the row's outcome. */
int kb_take_row(struct kb_parser *parser, const struct kb_plan *plan, const struct text *cells);

#endif /* KBLOOM_FORMATS_COLUMNS_H */
