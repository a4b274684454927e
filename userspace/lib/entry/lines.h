/* SPDX-License-Identifier: MIT */
/*
 * The formats whose lines say by themselves what they are, and so may be mixed in a plain
 * file or typed. Each call returns an enum kbloom_line, KB_OTHER_FORMAT for a line that is
 * not its own, or a negative error. With @exception, the line's entries allow.
 */
#ifndef KBLOOM_ENTRY_LINES_H
#define KBLOOM_ENTRY_LINES_H

#include "parser.h"

/* plain.c. The first takes a line of any of these formats, and the second one entry alone. */
int kb_parse_line(struct kb_parser *parser, struct text line);
int kb_parse_cell(struct kb_parser *parser, struct text cell);

/*
 * ipv4_lines.c: takes whole lines off @text for as long as each is a plain IPv4 entry, whose
 * outcome would be KBLOOM_LINE_TAKEN. Returns their number, or a negative error.
 */
long kb_take_ipv4_lines(struct kb_parser *parser, struct text *text);

/* Takes a URL off @line. Paths hold blanks and commas too, so only a tab or a date ends it. */
struct text kb_take_url(struct text *line);

/* Whether @text starts with a column such as 2026-01-02. */
bool kb_starts_with_date(struct text text);

constexpr size_t KB_DEFANGED_SIZE = 2048;

/* Reports write "a[.]example" so that nobody follows it. Returns @text, or it mended in @to. */
struct text kb_refang(struct text text, char to[static KB_DEFANGED_SIZE]);

/* hosts.c: the names after an address, and whether one is in every machine's own file. */
int kb_parse_hosts(struct kb_parser *parser, struct text names);
bool kb_is_boilerplate(struct text name);

/* adblock.c */
int kb_parse_adblock(struct kb_parser *parser, struct text line, bool exception);
bool kb_is_adblock_title(struct text line);

/* p2p.c, dnsmasq.c, unbound.c and rpz.c; @line is trimmed and not empty. */
int kb_parse_p2p(struct kb_parser *parser, struct text line);
int kb_parse_dnsmasq(struct kb_parser *parser, struct text line);
int kb_parse_unbound(struct kb_parser *parser, struct text line);
int kb_parse_record(struct kb_parser *parser, struct text line, bool indented, bool exception);

#endif /* KBLOOM_ENTRY_LINES_H */
