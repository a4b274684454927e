// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The names, sizes and hit counts of a set's sources. */
#include "sources.h"

/* Returns the offset of the first note after the names, or a negative errno value. */
static s64 index_names(struct bloom_set *set)
{
	const struct bloom_part *notes = &set->parts[BLOOM_NOTES];
	u32 at = 0, tag;

	for (tag = 0; tag < set->sources; tag++) {
		if (at == notes->size)
			return -EBADMSG;
		set->source_table[tag].name_at = at;
		at += strnlen((char *)notes->data + at, BLOOM_SOURCE_SIZE - 1);
		if (notes->data[at++])
			return -EBADMSG;
	}
	return at;
}

/* Returns whether the notes from @at on give each source's number of entries, in decimal. */
static bool read_entry_counts(struct bloom_set *set, u32 at)
{
	const struct bloom_part *notes = &set->parts[BLOOM_NOTES];
	u32 tag, entries;

	for (tag = 0; tag < set->sources; tag++) {
		if (at == notes->size)
			return false;
		for (entries = 0; notes->data[at] >= '0' && notes->data[at] <= '9'; at++)
			entries = 10 * entries + notes->data[at] - '0';
		if (notes->data[at++])
			return false;
		set->source_table[tag].entries = entries;
	}
	return true;
}

/* Without those notes, an entry counts only for the source whose tag it has. */
static int count_tags(struct bloom_set *set)
{
	u32 table, entry, tag;

	for (tag = 0; tag < set->sources; tag++)
		set->source_table[tag].entries = 0;
	for (table = 0; table < BLOOM_TABLES; table++) {
		for (entry = 0; entry < set->counts[table]; entry++) {
			if (bloom_set_interrupted(entry))
				return -EINTR;
			tag = bloom_set_tag(set, table, entry);
			if (tag < set->sources)
				set->source_table[tag].entries++;
		}
	}
	return 0;
}

int bloom_set_index_sources(struct bloom_set *set)
{
	const struct bloom_part *notes = &set->parts[BLOOM_NOTES];
	u32 counted = min_t(u32, set->sources, BLOOM_COUNTED_SOURCES);
	struct bloom_source *table;
	s64 after_names;
	int err;

	if (!set->sources || notes->size < set->sources || notes->data[notes->size - 1])
		return -EBADMSG;
	table = bloom_set_array(set, set->sources * sizeof(*table));
	if (IS_ERR(table))
		return PTR_ERR(table);
	set->source_table = table;

	after_names = index_names(set);
	if (after_names < 0)
		return after_names;
	err = bloom_counters_init(&set->hits, &set->res, counted);
	if (err)
		return err;
	set->counted_sources = counted;
	return read_entry_counts(set, after_names) ? 0 : count_tags(set);
}

void bloom_set_free_sources(struct bloom_set *set)
{
	bloom_counters_destroy(&set->hits, &set->res, set->counted_sources);
	bloom_set_free_array(set, set->source_table, set->sources * sizeof(*set->source_table));
}

const char *bloom_set_source_name(const struct bloom_set *set, u32 tag)
{
	if (tag >= set->sources)
		return "";
	return (char *)set->parts[BLOOM_NOTES].data + set->source_table[tag].name_at;
}

u64 bloom_set_source_hits(const struct bloom_set *set, u32 tag)
{
	return tag < set->counted_sources ? bloom_counters_sum(set->hits, tag) : 0;
}

void bloom_set_inherit_hits(struct bloom_set *set, const struct bloom_set *old)
{
	u32 tag, old_tag, tried;
	const char *name;

	/* Sources mostly keep their order, so each search goes on from where the last one ended. */
	for (tag = 0, old_tag = 0; tag < set->counted_sources; tag++) {
		name = bloom_set_source_name(set, tag);
		for (tried = 0; tried < old->counted_sources; tried++) {
			if (!strcmp(name, bloom_set_source_name(old, old_tag))) {
				bloom_counters_add(set->hits, tag,
						   bloom_set_source_hits(old, old_tag));
				tried = old->counted_sources;
			}
			old_tag = (old_tag + 1) % old->counted_sources;
		}
		if (bloom_yield())
			return;
	}
}
