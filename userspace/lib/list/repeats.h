/* SPDX-License-Identifier: MIT */
/*
 * Keeps a source that repeats itself from taking memory for each repeat. Looking up every
 * entry would slow down ordinary lists, so only a random sample is looked up until repeats
 * prove common. The repeats that get by are dropped when the entries are sorted.
 */
#ifndef KBLOOM_LIST_REPEATS_H
#define KBLOOM_LIST_REPEATS_H

#include "entry/entry.h"

/**
 * struct kb_repeats - the entries seen in one source; starts zeroed
 * @skip: entries to let by before the next lookup
 * @common: whether repeats have proved common
 * @found: repeats found
 * @slots: a hash table of the entries' 128-bit hashes
 * @size: its number of slots
 * @used: how many of the slots hold a hash
 */
struct kb_repeats {
	u32 skip;
	bool common;
	u64 found;
	struct kb_digest *slots;
	size_t size;
	size_t used;
};

bool kb_repeats_look_up(struct kb_repeats *repeats, const struct kb_entry *entry, u64 salt);

/* Frees the table, and leaves @repeats ready for another source. */
void kb_repeats_reset(struct kb_repeats *repeats);

/* True only if @entry came before with the same @salt. */
static inline bool kb_is_repeat(struct kb_repeats *repeats, const struct kb_entry *entry, u64 salt)
{
	if (unlikely(!repeats->skip))
		return kb_repeats_look_up(repeats, entry, salt);
	repeats->skip--;
	return false;
}

/* Passes over up to @count entries that need no lookup, and returns how many those are. */
static inline size_t kb_repeats_skip(struct kb_repeats *repeats, size_t count)
{
	count = min_t(size_t, count, repeats->skip);
	repeats->skip -= count;
	return count;
}

#endif /* KBLOOM_LIST_REPEATS_H */
