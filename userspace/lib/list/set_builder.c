// SPDX-License-Identifier: MIT
/* Collects entries, drops repeats and ranges within others, and writes a set's tables. */
#include "base/error.h"
#include "set_builder.h"
#include "shared/blocklist/text.h"

/* Keys are read eight bytes at a time, so this many spare bytes follow the last one. */
#define SLACK 8

#define count_of(buffer, type) ((buffer).size / sizeof(type))

static int no_memory(void)
{
	return kb_fail(-ENOMEM, "out of memory for the list's entries");
}

static int too_many(void)
{
	return kb_fail(
		-E2BIG,
		"too large: a list holds 2^28 entries of each type, 4 GiB of names and URLs, and 65,536 files");
}

int kb_set_builder_add_note(struct kb_set_builder *builder, const char *note)
{
	char *to = kb_buffer_append(&builder->notes, strlen(note) + 1);

	if (!to)
		return no_memory();
	strcpy(to, note);
	return 0;
}

int kb_set_builder_add_source(struct kb_set_builder *builder, const char *name)
{
	return builder->sources++ < BLOOM_MAX_SOURCES ? kb_set_builder_add_note(builder, name) :
							too_many();
}

static int add_key(struct kb_set_builder *builder, const struct kb_entry *entry, u16 tag)
{
	const struct bloom_query *text = &entry->text;
	size_t len = text->host_len + text->path_len;
	struct kb_key *key = kb_buffer_append(&builder->keys, sizeof(*key));
	u8 *to = kb_buffer_append(&builder->bytes, 1 + len);

	if (!key || !to)
		return no_memory();
	*to++ = bloom_text_scope(entry->form);
	*key = (struct kb_key){ .at = to - builder->bytes.data, .len = len, .tag = tag };
	bloom_copy_reversed(to, text->host, text->host_len);
	if (text->path_len)
		memcpy(to + text->host_len, text->path, text->path_len);
	return builder->bytes.size > U32_MAX || count_of(builder->keys, *key) > BLOOM_MAX_ENTRIES ?
	       too_many() : 0;
}

int kb_set_builder_add_ipv4(struct kb_set_builder *builder, const struct kb_ipv4_range *ranges,
			    size_t count, u16 tag)
{
	struct kb_range4 *to = kb_buffer_append(&builder->ranges4, count * sizeof(*to));

	if (!to)
		return no_memory();
	for (const struct kb_ipv4_range *end = ranges + count; ranges < end; ranges++)
		*to++ = (struct kb_range4){ ranges->first, ranges->last, tag };
	return builder->ranges4.size > BLOOM_MAX_ENTRIES * sizeof(*to) ? too_many() : 0;
}

int kb_set_builder_add(struct kb_set_builder *builder, const struct kb_entry *entry, u16 tag)
{
	const struct kb_ipv4_range range4 = { entry->range.first.lo, entry->range.last.lo };
	struct kb_range6 *range6;

	if (entry->form != BLOOM_FORM_ADDRESS)
		return add_key(builder, entry, tag);
	if (bloom_addr_is_ipv4(entry->range.first))
		return kb_set_builder_add_ipv4(builder, &range4, 1, tag);
	range6 = kb_buffer_append(&builder->ranges6, sizeof(*range6));
	if (!range6)
		return no_memory();
	*range6 = (struct kb_range6){ entry->range, tag };
	return count_of(builder->ranges6, *range6) > BLOOM_MAX_ENTRIES ? too_many() : 0;
}

/**
 * struct kb_tally - a source's entries, counted as if it were the only source
 * @entries: how many there are
 * @table: the enum bloom_table of the last, plus one
 * @last: that entry; for a text, its number in both ends
 */
struct kb_tally {
	u64 entries;
	u32 table;
	struct bloom_range last;
};

/* Takes the source's entries in order, and counts those that fit() would append. */
static void tally(struct kb_tally *tally, enum bloom_table table, struct bloom_range range)
{
	bool is_first = tally->table != table + 1;

	if (!is_first && !bloom_addr_less(tally->last.last, range.last))
		return;
	tally->entries += is_first || !bloom_addr_equal(tally->last.first, range.first);
	tally->table = table + 1;
	tally->last = range;
}

enum fate { DROP, REPLACE, APPEND };

/*
 * Decides what becomes of the range @next, which follows @kept in sorted order, and trims it so
 * that the two do not overlap. A range within another is dropped, so a verdict names the widest.
 * Neighbours are not joined, so that a verdict names an entry that some source really has.
 */
static __always_inline enum fate fit(struct bloom_range kept, struct bloom_range *next)
{
	if (!bloom_addr_less(kept.last, next->last))
		return DROP;
	if (bloom_addr_equal(kept.first, next->first))
		return REPLACE;
	if (!bloom_addr_less(kept.last, next->first))
		next->first = kb_addr_step(kept.last, 1);
	return APPEND;
}

/* As fit(), for ranges that overlap; what the table will lack is noted as a shadowed entry. */
static noinline enum fate fit_overlap(struct kb_set_builder *builder, enum bloom_table table,
				      struct bloom_range kept, u32 kept_tag,
				      struct bloom_range *next, u32 tag)
{
	struct bloom_range whole = *next;
	enum fate fate = fit(kept, next);

	if (!builder->tallied || (tag == kept_tag && !memcmp(&kept, &whole, sizeof(kept))))
		return fate;
	if (fate == APPEND)
		whole.last = kept.last;
	kb_shadow_write(&builder->shadows, table, fate == REPLACE ? kept : whole,
			fate == REPLACE ? kept_tag : tag);
	return fate;
}

static struct bloom_range widen(const struct kb_range4 *range)
{
	return (struct bloom_range){ { 0, range->first }, { 0, range->last } };
}

/* Adds @next, which overlaps the last range kept, and returns the last range kept after that. */
static noinline struct kb_range4 *fit_range4(struct kb_set_builder *builder, struct kb_range4 *kept,
					     const struct kb_range4 *next)
{
	struct bloom_range range = widen(next);
	enum fate fate =
		fit_overlap(builder, BLOOM_RANGES4, widen(kept), kept->tag, &range, next->tag);

	kept += fate == APPEND;
	if (fate != DROP)
		*kept = (struct kb_range4){ range.first.lo, range.last.lo, next->tag };
	return kept;
}

static int tidy_ranges4(struct kb_set_builder *builder, u32 *counts)
{
	struct kb_range4 *ranges, *end, *kept, *next;
	u32 wide = 0;

	if (!builder->ranges4.size)
		return 0;
	if (!kb_sort_ranges4(&builder->ranges4))
		return no_memory();
	ranges = (void *)builder->ranges4.data;
	end = ranges + count_of(builder->ranges4, *ranges);
	for (next = ranges; builder->tallies && next < end; next++)
		tally(&builder->tallies[next->tag], BLOOM_RANGES4, widen(next));

	/* The last range kept may still be replaced, so each is counted when the next one comes. */
	for (kept = ranges, next = ranges + 1; next < end; next++) {
		const struct kb_range4 *before = kept;

		if (likely(next->first > kept->last))
			*++kept = *next;
		else
			kept = fit_range4(builder, kept, next);
		wide += kept != before && before->first != before->last;
	}
	wide += kept->first != kept->last;
	counts[BLOOM_RANGES4] = wide;
	counts[BLOOM_SINGLES] = kept + 1 - ranges - wide;
	return 0;
}

static u32 tidy_ranges6(struct kb_set_builder *builder)
{
	struct kb_range6 *ranges = (void *)builder->ranges6.data;
	size_t count = count_of(builder->ranges6, *ranges), kept = 0, i;
	enum fate fate;

	for (i = 0; i < count; i++) {
		if (builder->tallies)
			tally(&builder->tallies[ranges[i].tag], BLOOM_RANGES6, ranges[i].range);
		fate = APPEND;
		if (kept && !bloom_addr_less(ranges[kept - 1].range.last, ranges[i].range.first))
			fate = fit_overlap(builder, BLOOM_RANGES6, ranges[kept - 1].range,
					   ranges[kept - 1].tag, &ranges[i].range, ranges[i].tag);
		kept += fate == APPEND;
		if (fate != DROP)
			ranges[kept - 1] = ranges[i];
	}
	return kept;
}

static u32 shared_bytes(const u8 *bytes, const struct kb_key *a, const struct kb_key *b)
{
	u32 len = min_t(u32, a->len, b->len), shared;
	u64 differ;

	for (shared = 0; shared < len; shared += 8) {
		differ = get_unaligned_le64(bytes + a->at + shared) ^
			 get_unaligned_le64(bytes + b->at + shared);
		if (differ)
			return min_t(u32, len, shared + __ffs64(differ) / 8);
	}
	return len;
}

/* Writes one record for each scope among the @count equal keys. Their tags go to @tags. */
static bool encode_equal(struct kb_set_builder *builder, const struct kb_key *keys,
			 size_t count, u32 shared, struct kb_buffer *table, struct kb_buffer *tags)
{
	const u8 *bytes = builder->bytes.data;
	struct bloom_range number;
	struct bloom_text text;
	u16 *tag;
	size_t i;
	u8 *to;

	for (text.scope = 1; text.scope <= 3; text.scope++) {
		for (i = 0; i < count && bytes[keys[i].at - 1] != text.scope; i++)
			;
		if (i == count)
			continue;
		text.shared = count_of(*tags, *tag) % BLOOM_TEXT_RUN ? shared : 0;
		text.rest = bytes + keys->at + text.shared;
		text.rest_len = keys->len - text.shared;
		to = kb_buffer_append(table, BLOOM_TEXT_HEAD + text.rest_len);
		tag = kb_buffer_append(tags, sizeof(*tag));
		if (!to || !tag)
			return false;
		table->size = to - table->data + bloom_text_write(to, &text);
		*tag = keys[i].tag;
		shared = keys->len;

		number.first = (struct bloom_addr){ 0, count_of(*tags, *tag) - 1 };
		number.last = number.first;
		for (; builder->tallies && i < count; i++) {
			if (bytes[keys[i].at - 1] != text.scope)
				continue;
			tally(&builder->tallies[keys[i].tag], BLOOM_TEXTS, number);
			if (keys[i].tag != *tag && !builder->approximate)
				kb_shadow_write(&builder->shadows, BLOOM_TEXTS, number,
						keys[i].tag);
		}
	}
	return true;
}

/* Leaves the table in the builder's bytes, and its entries' tags in place of the keys. */
static int encode_keys(struct kb_set_builder *builder)
{
	struct kb_key *keys = (void *)builder->keys.data;
	size_t count = count_of(builder->keys, *keys), first, end;
	struct kb_buffer table = {}, tags = {};
	u32 shared = 0, next_shared = 0;
	bool ok;

	ok = kb_buffer_append(&builder->bytes, SLACK) &&
	     kb_sort_keys(keys, count, builder->bytes.data);
	for (first = 0; ok && first < count; first = end, shared = next_shared) {
		if (first + 16 < count)
			__builtin_prefetch(builder->bytes.data + keys[first + 16].at);
		for (end = first + 1; end < count; end++) {
			next_shared = shared_bytes(builder->bytes.data, &keys[first], &keys[end]);
			if (next_shared < keys[end].len)
				break;
		}
		ok = encode_equal(builder, keys + first, end - first, shared, &table, &tags);
	}
	kb_buffer_free(&builder->bytes);
	kb_buffer_free(&builder->keys);
	builder->bytes = table;
	builder->keys = tags;
	return ok ? 0 : no_memory();
}

/* Appends to a table's tags, of @width bytes each. */
static __always_inline u8 *put_tag(u8 *to, unsigned int width, u16 tag)
{
	if (width == 2)
		put_unaligned_le16(tag, to);
	else if (width)
		*to = tag;
	return width ? to + width : to;
}

static __always_inline void fill_ipv4(struct bloom_set *set, const struct kb_range4 *range,
				      unsigned int width)
{
	u8 *singles = set->parts[BLOOM_SINGLES].data, *ranges = set->parts[BLOOM_RANGES4].data;
	u8 *single_tags = set->parts[BLOOM_TAGS(BLOOM_SINGLES)].data;
	u8 *range_tags = set->parts[BLOOM_TAGS(BLOOM_RANGES4)].data;
	size_t left = set->counts[BLOOM_SINGLES] + set->counts[BLOOM_RANGES4];

	for (; left; left--, range++) {
		if (range->first == range->last) {
			put_unaligned_le32(range->first, singles);
			singles += 4;
			single_tags = put_tag(single_tags, width, range->tag);
		} else {
			put_unaligned_le64(range->first | (u64)range->last << 32, ranges);
			ranges += 8;
			range_tags = put_tag(range_tags, width, range->tag);
		}
	}
}

static void fill_tables(struct bloom_set *set, const struct kb_set_builder *builder)
{
	const struct kb_range6 *range6 = (void *)builder->ranges6.data;
	u8 *to, *tags = set->parts[BLOOM_TAGS(BLOOM_RANGES6)].data;
	unsigned int width = bloom_tag_bytes(set->sources);
	size_t i;

	/* A list from one source has no tags, and gets a loop that does not test for them. */
	if (width)
		fill_ipv4(set, (void *)builder->ranges4.data, width);
	else
		fill_ipv4(set, (void *)builder->ranges4.data, 0);
	for (i = 0; i < set->counts[BLOOM_RANGES6]; i++) {
		to = set->parts[BLOOM_RANGES6].data + 32 * i;
		bloom_addr_put(range6[i].range.first, to);
		bloom_addr_put(range6[i].range.last, to + 16);
		tags = put_tag(tags, width, range6[i].tag);
	}
	tags = set->parts[BLOOM_TAGS(BLOOM_TEXTS)].data;
	for (i = 0; i < set->counts[BLOOM_TEXTS]; i++)
		tags = put_tag(tags, width, ((u16 *)builder->keys.data)[i]);
	if (i)
		memcpy(set->parts[BLOOM_TEXTS].data, builder->bytes.data, builder->bytes.size);
	memcpy(set->parts[BLOOM_NOTES].data, builder->notes.data, builder->notes.size);
}

/* Sorts the entries and drops the needless ones. @counts returns the size of each table. */
static int tidy(struct kb_set_builder *builder, u32 *counts)
{
	int err;

	if (builder->tallied && builder->sources > 1) {
		builder->tallies = calloc(builder->sources, sizeof(*builder->tallies));
		if (!builder->tallies)
			return no_memory();
	}
	err = tidy_ranges4(builder, counts);
	if (err)
		return err;
	err = encode_keys(builder);
	if (err)
		return err;
	if (!kb_sort_ranges6(&builder->ranges6))
		return no_memory();
	counts[BLOOM_RANGES6] = tidy_ranges6(builder);
	counts[BLOOM_TEXTS] = count_of(builder->keys, u16);
	return 0;
}

static int note_tallies(struct kb_set_builder *builder, const u32 *counts)
{
	u64 all = 0;
	char note[24];
	int err = 0;
	u32 i;

	for (i = 0; i < BLOOM_TABLES; i++)
		all += counts[i];
	for (i = 0; !err && builder->tallied && i < builder->sources; i++) {
		sprintf(note, "%llu", builder->tallies ? builder->tallies[i].entries : all);
		err = kb_set_builder_add_note(builder, note);
	}
	return err;
}

int kb_set_builder_finish(struct kb_set_builder *builder, struct bloom_list *list,
			  unsigned int rank, u64 error)
{
	u32 counts[BLOOM_TABLES] = {};
	struct bloom_set *set;
	int err;

	if (!builder->sources)
		return 0;
	builder->approximate = error;
	err = tidy(builder, counts);
	if (err)
		return err;
	err = note_tallies(builder, counts);
	if (err)
		return err;
	if (!kb_shadows_finish(&builder->shadows, &builder->notes))
		return no_memory();

	set = bloom_set_alloc(counts, builder->bytes.size, builder->sources, builder->notes.size,
			      NULL);
	if (IS_ERR(set))
		return PTR_ERR(set) == -E2BIG ? too_many() : no_memory();
	fill_tables(set, builder);
	kb_set_builder_free(builder);
	bloom_list_attach(list, rank, set);
	return kb_explain(bloom_set_index(set, error), NULL);
}

void kb_set_builder_free(struct kb_set_builder *builder)
{
	kb_buffer_free(&builder->ranges4);
	kb_buffer_free(&builder->ranges6);
	kb_buffer_free(&builder->keys);
	kb_buffer_free(&builder->bytes);
	kb_buffer_free(&builder->notes);
	kb_buffer_free(&builder->shadows.bytes);
	free(builder->tallies);
	builder->tallies = nullptr;
	builder->sources = 0;
}
