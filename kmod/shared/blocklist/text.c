// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Writing, reading and searching the records that text.h describes. */
#include "text.h"

/* Numbers are LEB128, of three bytes at most. */
static u8 *write_number(u8 *to, u32 number)
{
	for (; number >= 128; number >>= 7)
		*to++ = number | 128;
	*to = number;
	return to + 1;
}

static const u8 *read_number(const u8 *at, const u8 *end, u32 *number)
{
	unsigned int shift;

	for (*number = 0, shift = 0; at && at < end && shift < 21; shift += 7) {
		*number |= (*at & 127) << shift;
		if (*at++ < 128)
			return at;
	}
	return NULL;
}

size_t bloom_text_write(u8 *to, const struct bloom_text *text)
{
	u8 *rest = write_number(write_number(to, text->shared), text->rest_len << 2 | text->scope);

	memmove(rest, text->rest, text->rest_len);
	return rest + text->rest_len - to;
}

/* Reads the record at *@at and moves on. Returns false if no whole one is there. */
static __always_inline bool read_text(const struct bloom_set *set, u32 *at, struct bloom_text *text)
{
	const u8 *table = set->parts[BLOOM_TEXTS].data, *end = table + set->parts[BLOOM_TEXTS].size;
	const u8 *record = table + *at;
	u32 number;

	/* In nearly every record, each of the two numbers has one byte. */
	if (likely(end - record >= 2 && (record[0] | record[1]) < 128)) {
		text->shared = record[0];
		number = record[1];
		text->rest = record + 2;
	} else {
		text->rest = read_number(read_number(record, end, &text->shared), end, &number);
	}
	text->scope = number & 3;
	text->rest_len = number >> 2;
	if (!text->rest || text->rest_len > (size_t)(end - text->rest))
		return false;
	*at = text->rest + text->rest_len - table;
	return true;
}

static bool in_order(const struct bloom_text_cursor *cursor, const struct bloom_text *text)
{
	u32 old_len = cursor->len - text->shared;
	int order = memcmp(text->rest, cursor->key + text->shared,
			   min_t(u32, old_len, text->rest_len));

	if (order || text->rest_len != old_len)
		return order ? order > 0 : text->rest_len > old_len;
	return text->scope > bloom_text_scope(cursor->form);
}

static int split_key(struct bloom_text_cursor *cursor, const struct bloom_text *text)
{
	const u8 *path = memchr(cursor->key, '/', cursor->len), *end = cursor->key + cursor->len;
	struct bloom_query *query = &cursor->url.query;
	enum bloom_form form = text->scope;

	query->host = cursor->url.host;
	query->path = path ?: end;
	query->host_len = query->path - cursor->key;
	query->path_len = end - query->path;
	query->query_at = path ? ((const u8 *)memchr(path, '?', end - path) ?: end) - path : 0;
	if (!text->scope || query->host_len - 1 >= BLOOM_MAX_HOST)
		return -EBADMSG;

	bloom_copy_reversed(cursor->url.host, cursor->key, query->host_len);
	if (path && text->scope == 2)
		form = BLOOM_FORM_URL_PREFIX;
	else if (path)
		form = text->scope == 1 ? BLOOM_FORM_URL : BLOOM_FORM_ADBLOCK_URL;
	cursor->same_host = form == cursor->form && text->shared > query->host_len;
	cursor->form = form;
	return 1;
}

int bloom_text_next(const struct bloom_set *set, struct bloom_text_cursor *cursor)
{
	struct bloom_text text;

	if (cursor->entry == set->counts[BLOOM_TEXTS])
		return cursor->at == set->parts[BLOOM_TEXTS].size ? 0 : -EBADMSG;
	if (cursor->at == set->parts[BLOOM_TEXTS].size || !read_text(set, &cursor->at, &text) ||
	    text.shared > (cursor->entry % BLOOM_TEXT_RUN ? cursor->len : 0) ||
	    text.shared + text.rest_len > BLOOM_MAX_TEXT || !in_order(cursor, &text))
		return -EBADMSG;

	memcpy(cursor->key + text.shared, text.rest, text.rest_len);
	cursor->len = text.shared + text.rest_len;
	cursor->entry++;
	return split_key(cursor, &text);
}

/* Returns byte @at of the key that is searched for, which is the part of @query that @hit gives. */
static u8 wanted_byte(const struct bloom_query *query, const struct bloom_hit *hit, u32 at)
{
	if (at < hit->host_len)
		return bloom_lower(query->host[query->host_len - 1 - at]);
	at -= hit->host_len;
	return hit->form == BLOOM_FORM_URL ? query->path[at] : bloom_lower(query->path[at]);
}

/*
 * Returns how far a record's key is seen to equal the query's host by comparing whole words, up to
 * @end at most. It stops at a capital letter too.
 */
static __always_inline u32 skip_equal_words(const struct bloom_text *text,
					    const struct bloom_query *query, u32 end)
{
	u64 differs;
	u32 at;

	for (at = text->shared; at + 8 <= end; at += 8) {
		differs = get_unaligned_le64(text->rest + (at - text->shared)) ^
			  get_unaligned_be64(query->host + query->host_len - 8 - at);
		if (differs)
			return at + __ffs64(differs) / 8;
	}
	return at;
}

/*
 * Compares a record's key, whose shared bytes are known to match, with the key that is searched
 * for. Sets *@matched to the number of bytes that are equal.
 */
static __always_inline int compare(const struct bloom_text *text, const struct bloom_query *query,
				   const struct bloom_hit *hit, u32 *matched)
{
	u32 len = text->shared + text->rest_len, wanted = hit->host_len + hit->path_len, at;
	int order = 0;

	at = skip_equal_words(text, query, min_t(u32, len, hit->host_len));
	for (; at < len && at < wanted; at++) {
		order = text->rest[at - text->shared] - wanted_byte(query, hit, at);
		if (order)
			break;
	}
	*matched = at;
	return order ?: (int)(len - wanted);
}

bool bloom_text_search(const struct bloom_set *set, const struct bloom_query *query,
		       struct bloom_hit *hit)
{
	u32 run = 0, count = DIV_ROUND_UP(set->counts[BLOOM_TEXTS], BLOOM_TEXT_RUN), at, matched;
	struct bloom_text text;
	int order;

	for (; count > 1; count -= count / 2) {
		at = set->runs[run + count / 2];
		if (read_text(set, &at, &text) && compare(&text, query, hit, &matched) < 0)
			run += count / 2;
	}

	matched = 0;
	at = set->runs[run];
	for (hit->entry = run * BLOOM_TEXT_RUN; read_text(set, &at, &text); hit->entry++) {
		/* This key shares the byte that made the key before it too small, so skip it. */
		if (text.shared > matched)
			continue;
		order = compare(&text, query, hit, &matched);
		if (order > 0)
			break;
		if (!order && text.scope == bloom_text_scope(hit->form))
			return true;
	}
	return false;
}
