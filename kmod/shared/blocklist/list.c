// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "list.h"
#include "shared/base/image.h"
#include "sources.h"

/* The start of a list's image; see docs/format.md. */
struct list_record {
	__le64 loaded;
	__le64 error;
	__le64 stamp;
	__le64 ranks;
};

#define for_each_rank(rank, ranks) \
	for (u32 left = (ranks); left && ((rank) = __ffs64(left), true); left &= left - 1)

struct bloom_list *bloom_list_alloc(struct bloom_charge *charge)
{
	struct bloom_list *list = bloom_zalloc(sizeof(*list));

	if (!list)
		return NULL;
	list->bans = bloom_bans_alloc(charge);
	if (!list->bans) {
		bloom_free(list);
		return NULL;
	}
	list->body.ops = &bloom_list_ops;
	bloom_resources_init(&list->body.res, charge);
	return list;
}

static void gather_sets(const struct bloom_list *list, u32 ranks, const struct bloom_set **to)
{
	unsigned int rank;

	for_each_rank(rank, list->ranks & ranks)
		*to++ = list->sets[rank];
	*to = NULL;
}

void bloom_list_attach(struct bloom_list *list, unsigned int rank, struct bloom_set *set)
{
	bloom_set_put(list->sets[rank]);
	list->sets[rank] = set;
	list->ranks = (list->ranks & ~(1U << rank)) | !!set << rank;
	gather_sets(list, BLOOM_BLOCKING_RANKS, list->blocking);
	gather_sets(list, ~BLOOM_BLOCKING_RANKS, list->allowing);
}

void bloom_list_share(struct bloom_list *list, const struct bloom_list *from, bool typed)
{
	unsigned int rank;

	for_each_rank(rank, typed ? BLOOM_TYPED_RANKS : BLOOM_ALL_RANKS & ~BLOOM_TYPED_RANKS) {
		if (from->sets[rank])
			bloom_resources_get(&from->sets[rank]->res);
		bloom_list_attach(list, rank, from->sets[rank]);
	}
	if (typed) {
		list->stamp = from->stamp;
	} else {
		list->loaded = from->loaded;
		list->error = from->error;
		list->body.damaged = from->body.damaged;
	}
}

/* A source keeps its hits through reloads. A set that both lists share has them already. */
static void inherit_hits(struct bloom_list *list, const struct bloom_list *old)
{
	unsigned int rank;

	for_each_rank(rank, list->ranks & old->ranks & BLOOM_BLOCKING_RANKS)
		if (list->sets[rank] != old->sets[rank])
			bloom_set_inherit_hits(list->sets[rank], old->sets[rank]);
}

static int list_inherit(struct bloom_body *body, struct bloom_body *old, enum bloom_load_mode mode,
			u64 stamp)
{
	struct bloom_list *list = bloom_list_of(body), *from = bloom_list_of(old);

	if (mode == BLOOM_LOAD_TYPED && from->stamp != stamp)
		return -EAGAIN;
	if (mode != BLOOM_LOAD_REPLACE)
		bloom_list_share(list, from, mode == BLOOM_LOAD_FEED);
	inherit_hits(list, from);
	bloom_bans_put(list->bans);
	bloom_resources_get(&from->bans->res);
	list->bans = from->bans;
	return 0;
}

static struct bloom_body *list_clone(struct bloom_body *body, struct bloom_charge *charge)
{
	struct bloom_list *list = bloom_list_alloc(charge);

	if (!list)
		return NULL;
	bloom_list_share(list, bloom_list_of(body), true);
	bloom_list_share(list, bloom_list_of(body), false);
	return &list->body;
}

/* Returns the first of @ranks whose set matches, or BLOOM_RANKS. */
static unsigned int first_match(const struct bloom_list *list, u32 ranks,
				const struct bloom_query *query, struct bloom_hit *hit)
{
	unsigned int rank;

	for_each_rank(rank, ranks & list->ranks)
		if (bloom_set_find(list->sets[rank], query, hit))
			return rank;
	return BLOOM_RANKS;
}

bool bloom_list_blocks(const struct bloom_list *list, const struct bloom_query *query)
{
	struct bloom_hit hit __uninitialized, allow __uninitialized;
	unsigned int rank = first_match(list, BLOOM_BLOCKING_RANKS, query, &hit);
	bool banned = rank >= BLOOM_RANK_BAN && query->has_addr &&
		      bloom_bans_cover(list->bans, query->addr);

	if (banned)
		rank = BLOOM_RANK_BAN;
	/* The sets that allow are searched only once a set that blocks has matched. */
	if (rank == BLOOM_RANKS ||
	    first_match(list, bloom_ranks_above(rank) & ~BLOOM_BLOCKING_RANKS, query, &allow) <
		    rank)
		return false;
	if (banned)
		bloom_bans_count_hit(list->bans);
	else
		bloom_set_count_hit(list->sets[rank], &hit);
	return true;
}

void bloom_list_describe_hit(const struct bloom_list *list, unsigned int rank,
			     const struct bloom_hit *hit, struct bloom_match *match)
{
	struct bloom_range range;

	match->verdict = bloom_rank_blocks(rank) ? BLOOM_BLOCKED : BLOOM_ALLOWED;
	match->form = hit->form;
	snprintf(match->source, sizeof(match->source), "%s",
		 bloom_set_source(list->sets[rank], hit->table, hit->entry));
	if (hit->form == BLOOM_FORM_ADDRESS) {
		range = bloom_set_range(list->sets[rank], hit->table, hit->entry);
		bloom_addr_put(range.first, match->first);
		bloom_addr_put(range.last, match->last);
	} else {
		match->host_len = hit->host_len;
		match->path_len = hit->path_len;
	}
}

void bloom_list_explain(const struct bloom_list *list, const struct bloom_query *query, bool count,
			struct bloom_match *match)
{
	struct bloom_hit hit = {};
	unsigned int rank = first_match(list, BLOOM_ALL_RANKS, query, &hit);
	int ban_len = -1;

	if (rank >= BLOOM_RANK_BAN && query->has_addr)
		ban_len = bloom_bans_find(list->bans, query->addr);
	if (ban_len >= 0) {
		bloom_ban_describe(query->addr, ban_len, match);
		if (count)
			bloom_bans_count_hit(list->bans);
	} else if (rank < BLOOM_RANKS) {
		bloom_list_describe_hit(list, rank, &hit, match);
		if (count && match->verdict == BLOOM_BLOCKED)
			bloom_set_count_hit(list->sets[rank], &hit);
	}
}

/*
 * The cursor counts the sources of the last rank first, since that has all the feeds in order. The
 * bans follow the sets.
 */
bool bloom_list_next_source(const struct bloom_list *list, struct bloom_ioc_source *part)
{
	u32 done = part->cursor / BLOOM_MAX_SOURCES, tag = part->cursor % BLOOM_MAX_SOURCES;
	const struct bloom_set *set;
	unsigned int rank;

	for (; done < BLOOM_RANKS; done++, tag = 0) {
		rank = BLOOM_RANKS - 1 - done;
		set = list->sets[rank];
		if (!set || tag >= set->sources)
			continue;
		part->cursor = done * BLOOM_MAX_SOURCES + tag + 1;
		part->verdict = bloom_rank_blocks(rank) ? BLOOM_BLOCKED : BLOOM_ALLOWED;
		part->entries = set->source_table[tag].entries;
		part->hits = bloom_set_source_hits(set, tag);
		part->loaded = BLOOM_TYPED_RANKS >> rank & 1 ? 0 : list->loaded;
		snprintf(part->source, sizeof(part->source), "%s", bloom_set_source_name(set, tag));
		return true;
	}
	if (done > BLOOM_RANKS || !bloom_bans_describe_source(list->bans, part))
		return false;
	part->cursor = (BLOOM_RANKS + 1) * BLOOM_MAX_SOURCES;
	return true;
}

static void list_free(struct bloom_body *body)
{
	struct bloom_list *list = bloom_list_of(body);
	unsigned int rank;

	for_each_rank(rank, list->ranks)
		bloom_set_put(list->sets[rank]);
	bloom_bans_put(list->bans);
	bloom_resources_destroy(&body->res);
	bloom_free(list);
}

static void describe_set(const struct bloom_set *set, bool typed, struct bloom_info *info)
{
	u64 addresses = (u64)set->counts[BLOOM_SINGLES] + set->counts[BLOOM_RANGES4] +
			set->counts[BLOOM_RANGES6];

	info->bytes += set->bytes;
	info->bits += bloom_set_filter_bits(set);
	if (typed) {
		info->typed += addresses + set->names + set->urls;
		return;
	}
	info->addresses += addresses;
	info->names += set->names;
	info->urls += set->urls;
}

static void list_describe(struct bloom_body *body, struct bloom_info *info)
{
	const struct bloom_list *list = bloom_list_of(body);
	unsigned int rank;

	info->kind = BLOOM_KIND_BLOCKLIST;
	info->loaded = list->loaded;
	info->error = list->error;
	info->bytes = bloom_bans_bytes(list->bans);
	for_each_rank(rank, list->ranks)
		describe_set(list->sets[rank], BLOOM_TYPED_RANKS >> rank & 1, info);
}

static int list_survey(struct bloom_body *body, struct bloom_info *info)
{
	info->keys = info->addresses + info->names + info->urls + info->typed;
	info->predicted_error = info->error;
	return 0;
}

static int list_save(struct bloom_body *body, struct bloom_stream *stream)
{
	const struct bloom_list *list = bloom_list_of(body);
	const struct list_record record = {
		.loaded = cpu_to_le64(list->loaded),
		.error = cpu_to_le64(list->error),
		.stamp = cpu_to_le64(list->stamp),
		.ranks = cpu_to_le64(list->ranks),
	};
	u64 payload = sizeof(record);
	unsigned int rank;
	int err;

	for_each_rank(rank, list->ranks)
		payload += bloom_set_image_size(list->sets[rank]);
	err = bloom_stream_begin(stream, BLOOM_KIND_BLOCKLIST, payload);
	if (err)
		return err;
	err = bloom_stream_write(stream, &record, sizeof(record));
	if (err)
		return err;
	for_each_rank(rank, list->ranks) {
		err = bloom_set_save(list->sets[rank], stream);
		if (err)
			return err;
	}
	return 0;
}

static int load_sets(struct bloom_list *list, u32 ranks, struct bloom_stream *stream,
		     struct bloom_charge *charge)
{
	struct bloom_set *set;
	unsigned int rank;

	for_each_rank(rank, ranks) {
		set = bloom_set_load(stream, charge);
		if (IS_ERR(set))
			return PTR_ERR(set);
		bloom_list_attach(list, rank, set);
		if (set->approximate && (rank != BLOOM_RANK_BLOCK || !list->error))
			return -EBADMSG;
	}
	return 0;
}

static struct bloom_body *list_load(struct bloom_stream *stream, u32 kind,
				    struct bloom_charge *charge)
{
	struct list_record record;
	struct bloom_list *list;
	int err = bloom_stream_read(stream, &record, sizeof(record));

	if (err)
		return ERR_PTR(err);
	if (le64_to_cpu(record.ranks) > BLOOM_ALL_RANKS ||
	    le64_to_cpu(record.error) > BLOOM_MAX_ERROR)
		return ERR_PTR(-EBADMSG);
	list = bloom_list_alloc(charge);
	if (!list)
		return ERR_PTR(-ENOMEM);
	list->loaded = le64_to_cpu(record.loaded);
	list->error = le64_to_cpu(record.error);
	list->stamp = le64_to_cpu(record.stamp);

	err = load_sets(list, le64_to_cpu(record.ranks), stream, charge);
	if (!err)
		return &list->body;
	list_free(&list->body);
	return ERR_PTR(err);
}

const struct bloom_body_ops bloom_list_ops = {
	.free = list_free,
	.describe = list_describe,
	.survey = list_survey,
	.save = list_save,
	.load = list_load,
	.inherit = list_inherit,
	.clone = list_clone,
};
