/* SPDX-License-Identifier: MIT */
/*
 * One entry of a blocklist, as parsers hand it to builders, and its conversion back to text.
 * These calls keep no state, so any thread may use them.
 */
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
 * @range: its addresses, if @form is BLOOM_FORM_ADDRESS
 * @text: its host and path, in the other forms
 */
struct kb_entry {
	enum bloom_form form;
	bool exception;
	struct bloom_range range;
	struct bloom_query text;
};

struct kb_ipv4_range {
	u32 first;
	u32 last;
};

/* Writes the line that reads back as @entry into @to, of KBLOOM_ENTRY_SIZE bytes. */
void kb_entry_text(const struct kb_entry *entry, char *to);

/* Writes text that parses as @query. @to needs three bytes for each of the query's, and 16 more. */
void kb_query_text(const struct bloom_query *query, char *to);

/* Turns a host into punycode. Returns false, with no change, if it is ASCII or is not valid. */
bool kb_host_to_ascii(struct bloom_url *url);

/* Returns the address after @addr if @step is 1, and the one before it if @step is -1. */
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
