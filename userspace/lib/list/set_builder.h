/* SPDX-License-Identifier: MIT */
/*
 * A builder takes entries in any order, and makes a set of them. It belongs to one thread at a
 * time. Calls that return int give zero, or a negative error with a message.
 */
#ifndef KBLOOM_LIST_SET_BUILDER_H
#define KBLOOM_LIST_SET_BUILDER_H

#include "base/buffer.h"
#include "shadows.h"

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
 * @next_bytes: while sorting, a copy of its next eight bytes, which saves cache misses
 * @at: where it is in the builder's bytes; the byte before is its scope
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
 * struct kb_set_builder - collects the entries of one rank; starts zeroed
 * @ranges4: the IPv4 entries, as struct kb_range4
 * @ranges6: the IPv6 entries, as struct kb_range6
 * @keys: the names and URLs, as struct kb_key
 * @bytes: the text that @keys point to
 * @notes: strings, starting with the names of the sources
 * @sources: the number of sources
 * @tallied: whether to note how many entries each source gave, and the shadowed entries
 * @approximate: whether the set will keep only the Bloom filter of its names and URLs
 * @tallies: each source's number of entries, while several sources are being merged
 * @shadows: the entries that are dropped because others cover them
 */
struct kb_set_builder {
	struct kb_buffer ranges4;
	struct kb_buffer ranges6;
	struct kb_buffer keys;
	struct kb_buffer bytes;
	struct kb_buffer notes;
	u32 sources;
	bool tallied;
	bool approximate;
	struct kb_tally *tallies;
	struct kb_shadow_writer shadows;
};

/* Adds the source @name, whose tag is the number of those before it. */
int kb_set_builder_add_source(struct kb_set_builder *builder, const char *name);
int kb_set_builder_add_note(struct kb_set_builder *builder, const char *note);
int kb_set_builder_add(struct kb_set_builder *builder, const struct kb_entry *entry, u16 tag);
int kb_set_builder_add_ipv4(struct kb_set_builder *builder, const struct kb_ipv4_range *ranges,
			    size_t count, u16 tag);

/* Gives @list the set of @rank, if the builder had a source, and frees the builder. */
int kb_set_builder_finish(struct kb_set_builder *builder, struct bloom_list *list,
			  unsigned int rank, u64 error);
void kb_set_builder_free(struct kb_set_builder *builder);

/* sort.c: equal entries keep their sources' order. Each call returns false if memory runs out. */
bool kb_sort_ranges4(struct kb_buffer *ranges);
bool kb_sort_ranges6(struct kb_buffer *ranges);
bool kb_sort_keys(struct kb_key *keys, size_t count, const u8 *bytes);

#endif /* KBLOOM_LIST_SET_BUILDER_H */
