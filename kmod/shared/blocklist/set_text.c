// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Looking up names and URLs in a set, and building the filter for that.
 *
 * A host is hashed label by label from the right, and a path piece by piece from the left, so one
 * pass gives the hash of every suffix and prefix that could be an entry. The hosts of URLs are in
 * the filter too, so that a path is hashed only after its host has been found.
 */
#include "shared/filter/sizing.h"
#include "text.h"

/* The error rate of a filter whose hits the table confirms. */
#define EXACT_ERROR	(BLOOM_ONE / 300)
/* ORed with four letters, this makes them lower case. */
#define ANY_CASE	0x20202020
#define FORM(name)	(1U << BLOOM_FORM_##name)
#define ADBLOCK_FORMS	(FORM(ADBLOCK_URL) | FORM(URL_PREFIX))
#define URL_FORMS	(FORM(URL) | ADBLOCK_FORMS)

/* Extends the hash of the labels and pieces so far by one more. */
static __always_inline u64 chain(const struct bloom_set *set, u64 hash, const u8 *piece,
				 size_t len, u32 fold)
{
	return bloom_probe_hash(hash, 1) ^ bloom_jhash_folded(set->seed, piece, len, fold);
}

static u64 with_form(u64 hash, enum bloom_form form)
{
	return hash + form * BLOOM_REMIX;
}

static u32 path_fold(enum bloom_form form)
{
	return form == BLOOM_FORM_URL ? 0 : ANY_CASE;
}

/* Returns the start of the label that ends at @end. It looks for a dot in eight bytes at once. */
static __always_inline size_t label_start(const u8 *host, size_t end)
{
	const u64 low = 0x7f7f7f7f7f7f7f7fULL;
	u64 word, dots;

	for (; end; end -= min_t(size_t, end, 8)) {
		word = end >= 8 ? get_unaligned_le64(host + end - 8) :
				  bloom_load_short(host, end) << (64 - 8 * end);
		word ^= 0x2e2e2e2e2e2e2e2eULL;
		dots = ~(((word & low) + low) | word | low);
		if (dots)
			return end - 8 + fls64(dots) / 8;
	}
	return 0;
}

/*
 * Returns the end of the path's piece that starts at @at. Pieces end where an entry could: after
 * each slash, before the query string, and at the end. An entry of the prefix form can end
 * anywhere, so for that form each byte is a piece.
 */
static size_t piece_end(const struct bloom_query *query, size_t at, enum bloom_form form)
{
	if (form == BLOOM_FORM_URL_PREFIX)
		return at + 1;
	if (at >= query->query_at)
		return query->path_len;
	while (at < query->query_at && query->path[at++] != '/')
		;
	return at;
}

static noinline bool confirm(const struct bloom_set *set, const struct bloom_query *query,
			     struct bloom_hit *hit)
{
	hit->table = BLOOM_TEXTS;
	hit->entry = 0;
	return (set->approximate || bloom_text_search(set, query, hit)) && !hit->skip--;
}

static noinline bool find_path(const struct bloom_set *set, const struct bloom_query *query,
			       u64 hash, struct bloom_hit *hit)
{
	size_t at = 0, end;
	u32 piece;

	for (piece = 0; piece < set->summary.pieces && at < query->path_len; piece++, at = end) {
		end = piece_end(query, at, hit->form);
		if (end > BLOOM_MAX_TEXT)
			break;
		hash = chain(set, hash, query->path + at, end - at, path_fold(hit->form));
		hit->path_len = end;
		if (bloom_stage_test(&set->text_filter, hash) && confirm(set, query, hit))
			return true;
	}
	return false;
}

/* Returns the forms in which an entry for the host's suffix from @start would match the query. */
static __always_inline u32 forms_for(const struct bloom_query *query, size_t start)
{
	u32 forms = FORM(DOMAIN) | (start ? FORM(SUBDOMAINS) : FORM(NAME));

	if (!query->path_len)
		return forms;
	if (!start || (start == 4 && !memcmp(query->host, "www.", 4)))
		forms |= FORM(URL);
	return forms | ADBLOCK_FORMS;
}

bool bloom_set_find_nth_text(const struct bloom_set *set, const struct bloom_query *query, u32 nth,
			     struct bloom_hit *hit)
{
	size_t start, end = query->host_len;
	u32 label, forms, form;
	u64 hash = 0;

	hit->skip = nth;
	for (label = 0; label < set->summary.labels; label++, end = start - 1) {
		start = label_start(query->host, end);
		hash = chain(set, hash, query->host + start, end - start, ANY_CASE);
		for (forms = set->summary.forms[label] & forms_for(query, start); forms;
		     forms &= forms - 1) {
			form = __ffs64(forms);
			if (likely(!bloom_stage_test(&set->text_filter,
						     with_form(hash, form))))
				continue;
			hit->form = form;
			hit->host_len = query->host_len - start;
			hit->path_len = 0;
			if (1U << form & URL_FORMS ?
				    find_path(set, query, with_form(hash, form), hit) :
				    confirm(set, query, hit))
				return true;
		}
		if (!start)
			break;
	}
	return false;
}

/* Notes the entry in the summary. Returns its number of filter keys, or zero if it is invalid. */
static int summarise(struct bloom_set *set, const struct bloom_text_cursor *cursor)
{
	const struct bloom_query *entry = &cursor->url.query;
	struct bloom_text_summary *summary = &set->summary;
	u32 labels = 1, pieces = 0;
	size_t at;

	for (at = entry->host_len; (at = label_start(entry->host, at)); at--)
		labels++;
	for (at = 0; at < entry->path_len; at = piece_end(entry, at, cursor->form))
		pieces++;
	if (labels > BLOOM_MAX_LABELS)
		return 0;

	summary->forms[labels - 1] |= 1U << cursor->form;
	summary->labels = max_t(u32, summary->labels, labels);
	summary->pieces = max_t(u32, summary->pieces, pieces);
	set->urls += pieces > 0;
	set->names += !pieces;
	return 1 + (pieces && !cursor->same_host);
}

static void add_entry(struct bloom_set *set, const struct bloom_text_cursor *cursor)
{
	const struct bloom_query *entry = &cursor->url.query;
	struct bloom_stage *filter = &set->text_filter;
	size_t start, end = entry->host_len;
	u64 hash = 0;

	do {
		start = label_start(entry->host, end);
		hash = chain(set, hash, entry->host + start, end - start, ANY_CASE);
		end = start - 1;
	} while (start);
	hash = with_form(hash, cursor->form);
	bloom_stage_add(filter, hash, true);

	for (; start < entry->path_len; start = end) {
		end = piece_end(entry, start, cursor->form);
		hash = chain(set, hash, entry->path + start, end - start, path_fold(cursor->form));
	}
	if (entry->path_len)
		bloom_stage_add(filter, hash, true);
}

/* Returns the most filter tests that one query can make. They share the error rate between them. */
static u64 most_probes(const struct bloom_text_summary *summary)
{
	u64 probes = 0, urls = 0;
	u32 label, forms, all = 0;

	for (label = 0; label < summary->labels; label++) {
		forms = summary->forms[label];
		all |= forms;
		probes += hweight64((u64)forms & (FORM(DOMAIN) | FORM(SUBDOMAINS)));
		urls += hweight64((u64)forms & ADBLOCK_FORMS);
	}
	urls += all & FORM(URL) ? 2 : 0;
	return probes + !!(all & FORM(NAME)) + urls * summary->pieces;
}

static int survey_entries(struct bloom_set *set, struct bloom_text_cursor *cursor, u64 *keys)
{
	u32 at = 0;
	int ret;

	for (; (ret = bloom_text_next(set, cursor)) > 0; at = cursor->at) {
		if (bloom_set_interrupted(cursor->entry))
			return -EINTR;
		if (cursor->entry % BLOOM_TEXT_RUN == 1)
			set->runs[cursor->entry / BLOOM_TEXT_RUN] = at;
		ret = summarise(set, cursor);
		if (!ret)
			return -EBADMSG;
		*keys += ret;
	}
	return ret;
}

static int index_entries(struct bloom_set *set, struct bloom_text_cursor *cursor, u64 error)
{
	struct bloom_shape shape;
	u64 keys = 0;
	int err = survey_entries(set, cursor, &keys);

	if (err)
		return err;
	error = error ? div64_u64(bloom_frac_from_rate(error), most_probes(&set->summary)) :
			EXACT_ERROR;
	err = bloom_shape_for(&shape, keys, error);
	if (!err)
		err = bloom_set_alloc_text_filter(set, &shape);

	memset(cursor, 0, offsetof(struct bloom_text_cursor, key));
	while (!err && bloom_text_next(set, cursor) > 0) {
		add_entry(set, cursor);
		if (bloom_set_interrupted(cursor->entry))
			err = -EINTR;
	}
	return err;
}

int bloom_set_index_texts(struct bloom_set *set, u64 error)
{
	struct bloom_text_cursor *cursor;
	u32 *runs;
	int err;

	/* A record has two bytes at least, so a forged count cannot make the index large. */
	if (set->counts[BLOOM_TEXTS] > set->parts[BLOOM_TEXTS].size / 2)
		return -EBADMSG;
	if (!set->counts[BLOOM_TEXTS])
		return set->parts[BLOOM_TEXTS].size ? -EBADMSG : 0;

	runs = bloom_set_array(set, bloom_set_run_bytes(set));
	if (IS_ERR(runs))
		return PTR_ERR(runs);
	set->runs = runs;
	cursor = bloom_zalloc(sizeof(*cursor));
	if (!cursor)
		return -ENOMEM;
	err = index_entries(set, cursor, error);
	bloom_free(cursor);
	return err;
}
