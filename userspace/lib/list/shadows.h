/* SPDX-License-Identifier: MIT */
/*
 * A shadowed entry is one that a set's tables leave out, because another entry there covers it: a
 * network within a wider one, or the same entry from a later source. Verdicts do not need them, but
 * "blocklist check --all" does, so they are kept at the end of the set's notes (docs/format.md).
 */
#ifndef KBLOOM_LIST_SHADOWS_H
#define KBLOOM_LIST_SHADOWS_H

#include "base/buffer.h"
#include "entry/entry.h"

/**
 * struct kb_shadow - a shadowed entry
 * @range: its addresses; for a name or URL, both ends are the number of its twin in the table
 * @tag: its source
 * @reach: once read back, the highest end of this shadow and of all before it
 */
struct kb_shadow {
	struct bloom_range range;
	u32 tag;
	struct bloom_addr reach;
};

/**
 * struct kb_shadow_writer - encodes the shadowed entries of one set; starts zeroed
 * @bytes: the records
 * @last: the entry before; each record stores only how its start differs from that one's
 * @last_table: its table
 * @failed: whether memory ran out
 */
struct kb_shadow_writer {
	struct kb_buffer bytes;
	struct kb_shadow last;
	enum bloom_table last_table;
	bool failed;
};

/* The entries of one @table come in the order of their starts. IPv4 ones are 32-bit numbers. */
void kb_shadow_write(struct kb_shadow_writer *writer, enum bloom_table table,
		     struct bloom_range range, u32 tag);

/* Appends the shadows to @notes, and frees the writer. Returns false without memory. */
bool kb_shadows_finish(struct kb_shadow_writer *writer, struct kb_buffer *notes);

/* Fills @shadows, which has a buffer of struct kb_shadow for each table, from the notes of @set. */
[[nodiscard]] int kb_shadows_read(const struct bloom_set *set, bool typed,
				  struct kb_buffer shadows[BLOOM_TABLES]);

/*
 * Steps back through the @shadows that hold @point. @after is NULL to start with, and then the last
 * result. Returns NULL when there are no more.
 */
const struct kb_shadow *kb_shadow_find(const struct kb_buffer *shadows, struct bloom_addr point,
				       const struct kb_shadow *after);

#endif /* KBLOOM_LIST_SHADOWS_H */
