/* SPDX-License-Identifier: MIT */
/*
 * Entries whose rank depends on lines that are still to come: a rule that $badfilter may
 * cancel, and the entries of a format in which the narrowest match decides.
 */
#ifndef KBLOOM_LIST_PENDING_H
#define KBLOOM_LIST_PENDING_H

#include "base/buffer.h"
#include "entry/parser.h"

/**
 * struct kb_pending - such entries; starts zeroed
 * @records: the entries, in order of arrival
 * @cancelled: the u64 hashes of cancelled rules
 * @nested: whether any exception could have a narrower block within it
 */
struct kb_pending {
	struct kb_buffer records;
	struct kb_buffer cancelled;
	bool nested;
};

/* Keeps @entry with the file, precedence and rule that @parser has now. */
int kb_pending_add(struct kb_pending *pending, const struct kb_parser *parser,
		   const struct kb_entry *entry);
int kb_pending_cancel(struct kb_pending *pending, u64 rule);

typedef int kb_place_fn(void *context, const struct kb_entry *entry, u32 file, u32 rank);

/* Calls @place for each entry that stands, with its file and rank. */
int kb_pending_resolve(struct kb_pending *pending, kb_place_fn *place, void *context);
void kb_pending_free(struct kb_pending *pending);

#endif /* KBLOOM_LIST_PENDING_H */
