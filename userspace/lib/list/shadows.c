// SPDX-License-Identifier: MIT
/* Writing, reading and searching the records of shadowed entries. */
#include "entry/parser.h"
#include "shadows.h"

static const char heading[] = "shadowed";

/* The numbers of a record. Each half of an address is subtracted by itself, and may wrap. */
enum field { KIND, START_HI, START_LO, SIZE_HI, SIZE_LO, FIELDS };

constexpr size_t LONGEST_NUMBER = 10;

void kb_shadow_write(struct kb_shadow_writer *writer, enum bloom_table table,
		     struct bloom_range range, u32 tag)
{
	const u64 fields[FIELDS] = {
		[KIND] = (u64)tag * BLOOM_TABLES + table,
		[START_HI] = range.first.hi - writer->last.range.first.hi,
		[START_LO] = range.first.lo - writer->last.range.first.lo,
		[SIZE_HI] = range.last.hi - range.first.hi,
		[SIZE_LO] = range.last.lo - range.first.lo,
	};
	u8 *to;

	/* A source that repeats an entry over and over gives one record. */
	if (writer->bytes.size && table == writer->last_table && tag == writer->last.tag &&
	    !memcmp(&range, &writer->last.range, sizeof(range)))
		return;
	to = kb_buffer_append(&writer->bytes, FIELDS * LONGEST_NUMBER);
	if (!to) {
		writer->failed = true;
		return;
	}
	for (int i = 0; i < FIELDS; i++) {
		u64 number = fields[i];

		for (; number >= 128; number >>= 7)
			*to++ = number | 128;
		*to++ = number;
	}
	writer->bytes.size = to - writer->bytes.data;
	writer->last = (struct kb_shadow){ range, tag };
	writer->last_table = table;
}

bool kb_shadows_finish(struct kb_shadow_writer *writer, struct kb_buffer *notes)
{
	/* Notes end with a NUL. */
	bool ok = !writer->failed &&
		  (!writer->bytes.size ||
		   (!kb_buffer_push(notes, heading, sizeof(heading)) &&
		    !kb_buffer_push(notes, writer->bytes.data, writer->bytes.size) &&
		    !kb_buffer_push(notes, "", 1)));

	kb_buffer_free(&writer->bytes);
	return ok;
}

/* A damaged record gives wrong numbers, but nothing is read from @end on. */
static const u8 *read_leb128(const u8 *at, const u8 *end, u64 *number)
{
	*number = 0;
	for (unsigned int shift = 0; at < end && shift < 64; shift += 7) {
		*number |= (u64)(*at & 127) << shift;
		if (*at++ < 128)
			break;
	}
	return at;
}

static int read_records(const u8 *at, const u8 *end, struct kb_buffer *shadows)
{
	struct kb_shadow shadow = {};
	struct bloom_range *range = &shadow.range;
	u64 fields[FIELDS];
	int err = 0;

	while (!err && at < end) {
		for (int i = 0; i < FIELDS; i++)
			at = read_leb128(at, end, &fields[i]);
		range->first.hi += fields[START_HI];
		range->first.lo += fields[START_LO];
		range->last.hi = range->first.hi + fields[SIZE_HI];
		range->last.lo = range->first.lo + fields[SIZE_LO];
		shadow.tag = fields[KIND] / BLOOM_TABLES;
		err = kb_buffer_push(&shadows[fields[KIND] % BLOOM_TABLES], &shadow,
				     sizeof(shadow));
	}
	return err;
}

/* A typed set has no records, since its notes have every entry as a line. */
static int read_typed(const char *note, const char *end, struct kb_buffer *shadows)
{
	struct kb_shadow shadow = {};
	enum bloom_table table;
	int err = 0;

	for (; !err && note < end; note += strlen(note) + 1) {
		if (!kb_read_range((struct text){ note, note + strlen(note) }, &shadow.range))
			continue;
		table = bloom_addr_is_ipv4(shadow.range.first) ? BLOOM_RANGES4 : BLOOM_RANGES6;
		if (table == BLOOM_RANGES4) {
			shadow.range.first.lo &= U32_MAX;
			shadow.range.last.lo &= U32_MAX;
		}
		err = kb_buffer_push(&shadows[table], &shadow, sizeof(shadow));
	}
	return err;
}

/* Searches go backwards, and so meet narrow entries before wide ones, and sources in order. */
static int compare_shadows(const void *a, const void *b)
{
	const struct kb_shadow *x = a, *y = b;

	if (!bloom_addr_equal(x->range.first, y->range.first))
		return bloom_addr_less(x->range.first, y->range.first) ? -1 : 1;
	if (!bloom_addr_equal(x->range.last, y->range.last))
		return bloom_addr_less(x->range.last, y->range.last) ? 1 : -1;
	return (x->tag < y->tag) - (x->tag > y->tag);
}

static void index_shadows(struct kb_buffer *shadows)
{
	struct kb_shadow *all = (void *)shadows->data, *shadow;
	struct bloom_addr reach = {};
	size_t kept = 0;

	if (shadows->size)
		qsort(all, shadows->size / sizeof(*all), sizeof(*all), compare_shadows);
	kb_for_each(shadow, *shadows) {
		if (bloom_addr_less(reach, shadow->range.last))
			reach = shadow->range.last;
		shadow->reach = reach;
		/* A source may have repeated an entry. */
		if (!kept || compare_shadows(&all[kept - 1], shadow))
			all[kept++] = *shadow;
	}
	shadows->size = kept * sizeof(*all);
}

int kb_shadows_read(const struct bloom_set *set, bool typed, struct kb_buffer shadows[BLOOM_TABLES])
{
	const char *note = (char *)set->parts[BLOOM_NOTES].data;
	const char *end = note + set->parts[BLOOM_NOTES].size;
	int err = 0;

	/* The sources' names come first and then, but for a typed set, their numbers of entries. */
	for (u32 i = 0; i < (typed ? 1 : 2) * set->sources && note < end; i++)
		note += strlen(note) + 1;
	if (typed)
		err = read_typed(note, end, shadows);
	else if (note < end && !strcmp(note, heading))
		err = read_records((u8 *)note + sizeof(heading), (u8 *)end - 1, shadows);
	for (int table = 0; table < BLOOM_TABLES; table++)
		index_shadows(&shadows[table]);
	return err;
}

const struct kb_shadow *kb_shadow_find(const struct kb_buffer *shadows, struct bloom_addr point,
				       const struct kb_shadow *after)
{
	const struct kb_shadow *all = (void *)shadows->data;
	size_t low = 0, high = shadows->size / sizeof(*all), middle;

	if (after)
		low = high = after - all;
	while (low < high) {
		middle = low + (high - low) / 2;
		if (bloom_addr_less(point, all[middle].range.first))
			high = middle;
		else
			low = middle + 1;
	}
	while (low-- && !bloom_addr_less(all[low].reach, point))
		if (!bloom_addr_less(all[low].range.last, point))
			return &all[low];
	return nullptr;
}
