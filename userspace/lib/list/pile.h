/* SPDX-License-Identifier: MIT */
/* A pile takes entries in any order, and makes a set of them. */
#ifndef KBLOOM_LIST_PILE_H
#define KBLOOM_LIST_PILE_H

#include "buffer.h"
#include "entry.h"

struct kb_range4 {
	u32 first;
	u32 last;
	u32 tag;
};

struct kb_range6 {
	struct bloom_range range;
	u32 tag;
};

/**
 * struct kb_key - a name or URL
 * @next_bytes: while sorting, eight bytes of it, which saves cache misses
 * @at: where it is in the pile's bytes; the byte before is its scope
 * @len: its length
 * @tag: its source
 */
struct kb_key {
	u64 next_bytes;
	u32 at;
	u16 len;
	u16 tag;
};

/**
 * struct kb_pile - entries of one rank; starts zeroed
 * @ranges4: struct kb_range4
 * @ranges6: struct kb_range6
 * @keys: struct kb_key
 * @bytes: of the keys
 * @notes: strings, starting with the names of the sources
 * @sources: how many of those there are
 * @tallied: whether to note how many entries each source gave
 * @tallies: for counting them, while several sources are being merged
 */
struct kb_pile {
	struct kb_buffer ranges4;
	struct kb_buffer ranges6;
	struct kb_buffer keys;
	struct kb_buffer bytes;
	struct kb_buffer notes;
	u32 sources;
	bool tallied;
	struct kb_tally *tallies;
};

/* Adds the source @name, whose tag is the number of those before it. */
int kb_pile_source(struct kb_pile *pile, const char *name);
int kb_pile_note(struct kb_pile *pile, const char *note);
int kb_pile_add(struct kb_pile *pile, const struct kb_entry *entry, u16 tag);

/* Gives @list the set of @rank, if the pile had a source, and frees the pile. */
int kb_pile_finish(struct kb_pile *pile, struct bloom_list *list, unsigned int rank, u64 error);
void kb_pile_free(struct kb_pile *pile);

/* sort.c: equal entries keep their sources' order. All return false without memory. */
bool kb_sort_ranges4(struct kb_buffer *ranges);
bool kb_sort_ranges6(struct kb_buffer *ranges);
bool kb_sort_keys(struct kb_key *keys, size_t count, const u8 *bytes);

#endif /* KBLOOM_LIST_PILE_H */
