/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A set's table of names and URLs. A key is the host, backwards, and then the path. Keys are
 * sorted, and a record holds only what its key does not share with the key before it:
 *
 *	api.example.com      0 shared, then "moc.elpmaxe.ipa"
 *	www.example.com     12 shared, then "www"
 *
 * This saves more memory than the filter costs. Records come in runs of BLOOM_TEXT_RUN. The first
 * of each run holds its whole key, so that a binary search can start there.
 *
 * These calls only read the set. They work in any context and take no lock.
 */
#ifndef BLOOM_BLOCKLIST_TEXT_H
#define BLOOM_BLOCKLIST_TEXT_H

#include "set.h"

/**
 * struct bloom_text - one record
 * @shared: how many bytes at the start of its key are those of the key before
 * @scope: the entry's form, as bloom_text_scope() numbers it
 * @rest: the other bytes of its key
 * @rest_len: the length of @rest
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

/* Names and URLs each have three forms, which a record numbers from 1 to 3. */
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
 * struct bloom_text_cursor - reads the entries in order, and checks each
 * @at: offset of the next record
 * @entry: the number of the next record
 * @form: the form of the entry just read
 * @url: that entry's host, forwards, and its path
 * @same_host: whether the entry before had the same form and host
 * @len: the length of @key
 * @key: that entry's key, as the table sorts it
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

/* Writes @text as a record, and returns the record's size. */
size_t bloom_text_write(u8 *to, const struct bloom_text *text);

#endif /* BLOOM_BLOCKLIST_TEXT_H */
