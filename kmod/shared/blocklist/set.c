// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Allocating, saving and loading a set, and finding the source of an entry. */
#include "set.h"
#include "shared/base/image.h"
#include "shared/filter/sizing.h"

/* The head of a set in an image. The parts follow it. */
struct set_record {
	__le32 counts[BLOOM_TABLES];
	__le64 text_bytes;
	__le64 note_bytes;
	__le32 sources;
	__le32 approximate;
};

/* An approximate set has no text table. Its image ends with this, and then the filter's bits. */
struct text_filter_record {
	__le32 seed[BLOOM_SEED_WORDS];
	__le64 bits;
	__le32 probes;
	__le32 word_bits;
	__le32 names;
	__le32 urls;
	__le32 labels;
	__le32 pieces;
	u8 forms[BLOOM_MAX_LABELS];
};

/* Fills in the size of each part and returns their sum, or U64_MAX if a limit is exceeded. */
static u64 part_sizes(u64 *sizes, const u32 *counts, u64 text_bytes, u32 sources, u64 note_bytes)
{
	u64 total = 0;
	int i;

	sizes[BLOOM_SINGLES] = 4ULL * counts[BLOOM_SINGLES];
	sizes[BLOOM_RANGES4] = 8ULL * counts[BLOOM_RANGES4];
	sizes[BLOOM_RANGES6] = 32ULL * counts[BLOOM_RANGES6];
	sizes[BLOOM_TEXTS] = text_bytes;
	sizes[BLOOM_NOTES] = note_bytes;
	for (i = 0; i < BLOOM_TABLES; i++) {
		if (counts[i] > BLOOM_MAX_ENTRIES)
			return U64_MAX;
		sizes[BLOOM_TAGS(i)] = (u64)bloom_tag_bytes(sources) * counts[i];
	}
	for (i = 0; i < BLOOM_PARTS; i++)
		total += sizes[i];
	return (text_bytes | note_bytes) > U32_MAX || sources > BLOOM_MAX_SOURCES ? U64_MAX : total;
}

void *bloom_set_array(struct bloom_set *set, u64 size)
{
	void *array = bloom_resources_alloc(&set->res, size);

	if (!IS_ERR(array))
		set->bytes += size;
	return array;
}

void bloom_set_free_array(struct bloom_set *set, void *array, u64 size)
{
	if (!array)
		return;
	bloom_resources_free(&set->res, array, size);
	set->bytes -= size;
}

int bloom_set_alloc_text_filter(struct bloom_set *set, const struct bloom_shape *shape)
{
	set->bytes += bloom_shape_bytes(shape);
	return bloom_stage_init(&set->text_filter, &set->res, shape, 0);
}

u64 bloom_set_filter_bits(const struct bloom_set *set)
{
	u64 bits = set->text_filter.shape.bits;
	int table;

	for (table = 0; table < BLOOM_ADDRESS_TABLES; table++)
		bits += set->filters[table].bits;
	return bits;
}

struct bloom_set *bloom_set_alloc(const u32 counts[BLOOM_TABLES], u64 text_bytes, u32 sources,
				  u64 note_bytes, struct bloom_charge *charge)
{
	u64 sizes[BLOOM_PARTS];
	struct bloom_set *set;
	void *data;
	int i;

	if (part_sizes(sizes, counts, text_bytes, sources, note_bytes) == U64_MAX)
		return ERR_PTR(-E2BIG);
	set = bloom_zalloc(sizeof(*set));
	if (!set)
		return ERR_PTR(-ENOMEM);
	bloom_resources_init(&set->res, charge);
	memcpy(set->counts, counts, sizeof(set->counts));
	set->sources = sources;

	for (i = 0; i < BLOOM_PARTS; i++) {
		data = sizes[i] ? bloom_set_array(set, sizes[i]) : NULL;
		if (IS_ERR(data)) {
			bloom_set_put(set);
			return data;
		}
		set->parts[i] = (struct bloom_part){ data, sizes[i] };
	}
	return set;
}

static void free_part(struct bloom_set *set, int part)
{
	bloom_set_free_array(set, set->parts[part].data, set->parts[part].size);
	set->parts[part] = (struct bloom_part){};
}

static void free_texts(struct bloom_set *set)
{
	free_part(set, BLOOM_TEXTS);
	free_part(set, BLOOM_TAGS(BLOOM_TEXTS));
	bloom_set_free_array(set, set->runs, bloom_set_run_bytes(set));
	set->runs = NULL;
	set->counts[BLOOM_TEXTS] = 0;
}

void bloom_set_put(struct bloom_set *set)
{
	int i;

	if (!set || !bloom_resources_put(&set->res))
		return;
	free_texts(set);
	bloom_set_free_addresses(set);
	for (i = 0; i < BLOOM_PARTS; i++)
		free_part(set, i);
	if (set->text_filter.words)
		bloom_stage_destroy(&set->text_filter, &set->res);
	bloom_set_free_sources(set);
	bloom_resources_destroy(&set->res);
	bloom_free(set);
}

int bloom_set_index(struct bloom_set *set, u64 error)
{
	int err = set->approximate ? 0 : bloom_random(set->seed, sizeof(set->seed));

	if (!err)
		err = bloom_set_index_sources(set);
	if (!err)
		err = bloom_set_index_addresses(set);
	if (!err)
		err = bloom_set_index_texts(set, error);
	if (!err && error && set->counts[BLOOM_TEXTS]) {
		free_texts(set);
		set->approximate = true;
	}
	return err;
}

u64 bloom_set_image_size(const struct bloom_set *set)
{
	u64 size = sizeof(struct set_record);
	int i;

	for (i = 0; i < BLOOM_PARTS; i++)
		size += set->parts[i].size;
	if (set->approximate)
		size += sizeof(struct text_filter_record) +
			bloom_shape_bytes(&set->text_filter.shape);
	return size;
}

static int save_text_filter(const struct bloom_set *set, struct bloom_stream *stream)
{
	const struct bloom_stage *filter = &set->text_filter;
	struct text_filter_record record = {
		.bits = cpu_to_le64(filter->shape.bits),
		.probes = cpu_to_le32(filter->shape.probes),
		.word_bits = cpu_to_le32(filter->shape.word_bits),
		.names = cpu_to_le32(set->names),
		.urls = cpu_to_le32(set->urls),
		.labels = cpu_to_le32(set->summary.labels),
		.pieces = cpu_to_le32(set->summary.pieces),
	};
	int err, i;

	for (i = 0; i < BLOOM_SEED_WORDS; i++)
		record.seed[i] = cpu_to_le32(set->seed[i]);
	memcpy(record.forms, set->summary.forms, sizeof(record.forms));
	err = bloom_stream_write(stream, &record, sizeof(record));
	if (err)
		return err;
	return bloom_stream_write_words(stream, filter->words, bloom_shape_words(&filter->shape));
}

int bloom_set_save(const struct bloom_set *set, struct bloom_stream *stream)
{
	struct set_record record = {
		.text_bytes = cpu_to_le64(set->parts[BLOOM_TEXTS].size),
		.note_bytes = cpu_to_le64(set->parts[BLOOM_NOTES].size),
		.sources = cpu_to_le32(set->sources),
		.approximate = cpu_to_le32(set->approximate),
	};
	int err, i;

	for (i = 0; i < BLOOM_TABLES; i++)
		record.counts[i] = cpu_to_le32(set->counts[i]);
	err = bloom_stream_write(stream, &record, sizeof(record));
	for (i = 0; !err && i < BLOOM_PARTS; i++)
		err = bloom_stream_write(stream, set->parts[i].data, set->parts[i].size);
	if (err)
		return err;
	return set->approximate ? save_text_filter(set, stream) : 0;
}

static int load_text_filter(struct bloom_set *set, struct bloom_stream *stream)
{
	struct text_filter_record record;
	struct bloom_shape shape;
	int err = bloom_stream_read(stream, &record, sizeof(record)), i;

	if (err)
		return err;
	if (bloom_shape_init(&shape, le64_to_cpu(record.bits), le32_to_cpu(record.probes),
			     le32_to_cpu(record.word_bits)) ||
	    bloom_shape_bytes(&shape) > bloom_stream_left(stream) ||
	    le32_to_cpu(record.labels) > BLOOM_MAX_LABELS || set->counts[BLOOM_TEXTS])
		return -EBADMSG;

	for (i = 0; i < BLOOM_SEED_WORDS; i++)
		set->seed[i] = le32_to_cpu(record.seed[i]);
	set->approximate = true;
	set->names = le32_to_cpu(record.names);
	set->urls = le32_to_cpu(record.urls);
	set->summary.labels = le32_to_cpu(record.labels);
	set->summary.pieces = le32_to_cpu(record.pieces);
	memcpy(set->summary.forms, record.forms, sizeof(record.forms));
	err = bloom_set_alloc_text_filter(set, &shape);
	if (err)
		return err;
	return bloom_stream_read_words(stream, set->text_filter.words, bloom_shape_words(&shape));
}

struct bloom_set *bloom_set_load(struct bloom_stream *stream, struct bloom_charge *charge)
{
	u64 sizes[BLOOM_PARTS], text_bytes, note_bytes;
	u32 counts[BLOOM_TABLES], sources;
	struct set_record record;
	struct bloom_set *set;
	int err = bloom_stream_read(stream, &record, sizeof(record)), i;

	if (err)
		return ERR_PTR(err);
	for (i = 0; i < BLOOM_TABLES; i++)
		counts[i] = le32_to_cpu(record.counts[i]);
	text_bytes = le64_to_cpu(record.text_bytes);
	note_bytes = le64_to_cpu(record.note_bytes);
	sources = le32_to_cpu(record.sources);
	if (part_sizes(sizes, counts, text_bytes, sources, note_bytes) >
		    bloom_stream_left(stream) ||
	    le32_to_cpu(record.approximate) > 1)
		return ERR_PTR(-EBADMSG);

	set = bloom_set_alloc(counts, text_bytes, sources, note_bytes, charge);
	if (IS_ERR(set))
		return set;
	for (i = 0; !err && i < BLOOM_PARTS; i++)
		err = bloom_stream_read(stream, set->parts[i].data, set->parts[i].size);
	if (!err && record.approximate)
		err = load_text_filter(set, stream);
	if (!err)
		err = bloom_set_index(set, 0);
	if (!err)
		return set;
	bloom_set_put(set);
	return ERR_PTR(err);
}
