/* SPDX-License-Identifier: MIT */
/* One entry of a blocklist, and its text. */
#ifndef KBLOOM_ENTRY_H
#define KBLOOM_ENTRY_H

#include "kbloom.h"
#include "shared/blocklist/list.h"

/* The first line of a dump, and the start of each line that gives a rank. */
#define KB_DUMP_HEADER	"! bloom dump 1"
#define KB_DUMP_RANK	"! bloom rank "

/**
 * struct kb_entry - an entry
 * @form: what it covers
 * @exception: whether its line says that it allows
 * @range: for BLOOM_FORM_ADDRESS
 * @text: host and path, for the others
 */
struct kb_entry {
	enum bloom_form form;
	bool exception;
	struct bloom_range range;
	struct bloom_query text;
};

/* Writes the line that reads back as @entry into @to, of KBLOOM_ENTRY_SIZE bytes. */
void kb_entry_text(const struct kb_entry *entry, char *to);

/* Writes @query so that it parses to itself; @to has three bytes for each of its, and 16. */
void kb_query_text(const struct bloom_query *query, char *to);

/* Turns a host into punycode. Returns false, leaving it, if it is ASCII or has none. */
bool kb_host_to_ascii(struct bloom_url *url);

/* The network of @bits bits, counted as for IPv6, that holds @addr. */
struct bloom_range kb_network(struct bloom_addr addr, unsigned int bits);

static inline struct bloom_addr kb_addr_step(struct bloom_addr addr, int step)
{
	addr.lo += step;
	addr.hi += addr.lo == (step > 0 ? 0 : U64_MAX) ? step : 0;
	return addr;
}

/* Calls @visit for each entry of @set until it returns other than zero. */
int kb_set_each(const struct bloom_set *set, int (*visit)(void *context, struct kb_entry *entry),
		void *context);

#endif /* KBLOOM_ENTRY_H */
