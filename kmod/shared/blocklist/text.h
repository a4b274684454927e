/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The table of names and URLs. A key is the host, backwards, and then the path.
 * Keys are sorted, and each gives only what it does not share with the last:
 *
 *	api.example.com      0 shared, then "moc.elpmaxe.ipa"
 *	www.example.com     12 shared, then "www"
 *
 * which saves more than the filter costs. The first of each run shares nothing,
 * so that a binary search can start there.
 */
#ifndef BLOOM_BLOCKLIST_TEXT_H
#define BLOOM_BLOCKLIST_TEXT_H

#include "set.h"

/**
 * struct bloom_text - one record
 * @shared: bytes that its key has in common with the last
 * @scope: of a name, its enum bloom_form; of a URL, 1 to 3 for its three forms
 * @rest: the other bytes
 * @rest_len: how many
 */
struct bloom_text {
	u32 shared;
	u32 scope;
	const u8 *rest;
	u32 rest_len;
};

/* Copies a host into a key, or out of one. The two must not overlap. */
static inline void bloom_copy_reversed(u8 *to, const u8 *from, size_t len)
{
	size_t i;

	if (len < 8) {
		for (i = 0; i < len; i++)
			to[i] = from[len - 1 - i];
		return;
	}
	for (i = 0; i < len - 8; i += 8)
		put_unaligned_le64(get_unaligned_be64(from + len - 8 - i), to + i);
	put_unaligned_le64(get_unaligned_be64(from), to + len - 8);
}

/* The most bytes that a record has besides its key's. */
#define BLOOM_TEXT_HEAD 6

static inline u32 bloom_text_scope(enum bloom_form form)
{
	switch (form) {
	case BLOOM_FORM_URL:
		return 1;
	case BLOOM_FORM_URL_PREFIX:
		return 2;
	case BLOOM_FORM_ADBLOCK_URL:
		return 3;
	default:
		return form;
	}
}

/**
 * struct bloom_text_cursor - reads the entries in order, trusting nothing
 * @at: offset of the next record
 * @entry: its number
 * @form: of the entry just read
 * @url: its host, forwards, and its path
 * @same_host: whether the entry before had the same form and host
 * @len: of @key
 * @key: as in the table
 */
struct bloom_text_cursor {
	u32 at;
	u32 entry;
	enum bloom_form form;
	struct bloom_url url;
	bool same_host;
	u32 len;
	u8 key[BLOOM_MAX_TEXT];
};

/* Starts from a zeroed @cursor. Returns 1, 0 after the last entry, or -EBADMSG. */
int bloom_text_next(const struct bloom_set *set, struct bloom_text_cursor *cursor);

/* Looks for the entry that @hit describes as a part of @query, and fills in its number. */
bool bloom_text_search(const struct bloom_set *set, const struct bloom_query *query,
		       struct bloom_hit *hit);

/* Returns the record's size. */
size_t bloom_text_write(u8 *to, const struct bloom_text *text);

#endif /* BLOOM_BLOCKLIST_TEXT_H */
