// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The payload of a filter's image: one record, then each stage's record and bits.
 *
 * In memory, keys expire by a clock that never jumps. In an image they can only age by the time
 * of day, which may be set back, and nobody can tell whether it was wrong before or after that.
 * So an expiring filter keeps its own time of day, which never goes back, and its image records
 * both the system's time and the "setback" by which that is behind. When the image is loaded:
 *
 *	the system's time is			keys age by
 *	before the time of saving		nothing, and the setback grows
 *	later, by less than the setback		the difference, so they go on expiring
 *	later by more				the difference less the setback, which is undone
 */
#include "filter.h"
#include "shared/base/image.h"
#include "sizing.h"

struct filter_record {
	__le32 seed[BLOOM_SEED_WORDS];
	__le32 hash;
	__le32 stages;
	__le64 capacity;
	__le64 error;
	__le64 max_bytes;
	__le64 expire;
	__le64 saved_at;
};

struct stage_record {
	__le64 bits;
	__le32 probes;
	__le32 word_bits;
	__le64 used;
	__le64 life;
};

static u64 stage_payload(const struct bloom_params *params, const struct bloom_shape *shape)
{
	return params->kind == BLOOM_KIND_COUNTING ? bloom_counter_bytes(shape) :
						     bloom_shape_bytes(shape);
}

/* An expiring filter's times, in nanoseconds; all zero for the other kinds. */
struct image_times {
	u64 now;
	u64 saved_at;
	u64 setback;
};

static struct image_times times_of_saving(const struct bloom_filter *filter)
{
	struct image_times times = {};
	u64 own;

	if (!filter->params.expire)
		return times;
	times.now = bloom_clock();
	times.saved_at = bloom_clock_of_day();
	own = times.now + filter->day_offset;

	/* Recording a setback adds a whole stage to the image, so ignore one under a second. */
	if (own > times.saved_at + NSEC_PER_SEC)
		times.setback = min_t(u64, own - times.saved_at, S64_MAX);
	else
		times.saved_at = max_t(u64, times.saved_at, own);
	return times;
}

#define CHUNK_WORDS (BLOOM_CHUNK / sizeof(u64))

/* An image has each stage in one piece, so the words of an interleaved one go through a buffer. */
static int write_words(struct bloom_stream *stream, const struct bloom_stage *stage)
{
	u64 words = bloom_shape_words(&stage->shape), at, count, i, *buffer;
	int err = 0;

	if (stage->stride == 1)
		return bloom_stream_write_words(stream, stage->words, words);
	buffer = bloom_zalloc(BLOOM_CHUNK);
	if (!buffer)
		return -ENOMEM;
	for (at = 0; at < words && !err; at += count) {
		count = min_t(u64, words - at, CHUNK_WORDS);
		for (i = 0; i < count; i++)
			buffer[i] = bloom_word_read(bloom_stage_word(stage, at + i));
		err = bloom_stream_write_words(stream, buffer, count);
	}
	bloom_free(buffer);
	return err;
}

static int read_words(struct bloom_stream *stream, struct bloom_stage *stage)
{
	u64 words = bloom_shape_words(&stage->shape), at, count, i, *buffer;
	int err = 0;

	if (stage->stride == 1)
		return bloom_stream_read_words(stream, stage->words, words);
	buffer = bloom_zalloc(BLOOM_CHUNK);
	if (!buffer)
		return -ENOMEM;
	for (at = 0; at < words && !err; at += count) {
		count = min_t(u64, words - at, CHUNK_WORDS);
		err = bloom_stream_read_words(stream, buffer, count);
		for (i = 0; i < count; i++)
			*bloom_stage_word(stage, at + i) = buffer[i];
	}
	bloom_free(buffer);
	return err;
}

/* A dead generation needs no count of keys, so that field of its record holds the setback. */
static int save_stage(const struct bloom_filter *filter, const struct bloom_stage *stage,
		      bool live, const struct image_times *times, struct bloom_stream *stream)
{
	u64 deadline = live ? bloom_time_read(&stage->deadline) : 0;
	u64 life = min_t(u64, deadline > times->now ? deadline - times->now : 0,
			 bloom_expiring_lifetime(&filter->params));
	u64 used = filter->params.expire && !life ? times->setback : bloom_tally_sum(&stage->used);
	struct stage_record record = {
		.bits = cpu_to_le64(stage->shape.bits),
		.probes = cpu_to_le32(stage->shape.probes),
		.word_bits = cpu_to_le32(stage->shape.word_bits),
		.used = cpu_to_le64(filter->counters ? 0 : used),
		.life = cpu_to_le64(life),
	};
	int err = bloom_stream_write(stream, &record, sizeof(record));

	if (err)
		return err;
	if (filter->counters)
		return bloom_stream_write(stream, filter->counters,
					  bloom_counter_bytes(&stage->shape));
	return write_words(stream, stage);
}

/* Adds a dead stage to @live if none is alive to give the shape, or to carry a setback. */
static unsigned int stages_to_save(unsigned int live, const struct image_times *times)
{
	unsigned int first_dead = ~live & (live + 1) & ((1U << BLOOM_GENERATIONS) - 1);

	return !live || times->setback ? live | first_dead : live;
}

int bloom_filter_save(struct bloom_body *body, struct bloom_stream *stream)
{
	const struct bloom_filter *filter = bloom_filter_of(body);
	const struct bloom_params *params = &filter->params;
	const struct image_times times = times_of_saving(filter);
	unsigned int live = bloom_filter_live(filter), saved = stages_to_save(live, &times);
	u64 payload = sizeof(struct filter_record);
	unsigned int rest, i;
	struct filter_record record = {
		.hash = cpu_to_le32(params->hash),
		.stages = cpu_to_le32(hweight64((u64)saved)),
		.capacity = cpu_to_le64(params->capacity),
		.error = cpu_to_le64(params->error),
		.max_bytes = cpu_to_le64(params->max_bytes),
		.expire = cpu_to_le64(params->expire),
		.saved_at = cpu_to_le64(times.saved_at),
	};
	int err;

	for (i = 0; i < BLOOM_SEED_WORDS; i++)
		record.seed[i] = cpu_to_le32(filter->hasher.seed[i]);
	for (rest = saved; rest; rest &= rest - 1)
		payload += sizeof(struct stage_record) +
			   stage_payload(params, &filter->stages[__ffs64(rest)].shape);

	err = bloom_stream_begin(stream, params->kind, payload);
	if (!err)
		err = bloom_stream_write(stream, &record, sizeof(record));
	for (rest = saved; rest && !err; rest &= rest - 1) {
		i = __ffs64(rest);
		err = save_stage(filter, &filter->stages[i], live >> i & 1, &times, stream);
	}
	return err;
}

/* Checks that the stage's bits are in the image before anyone allocates them. */
static int read_shape(struct bloom_stream *stream, const struct bloom_params *params,
		      struct stage_record *record, struct bloom_shape *shape)
{
	int err = bloom_stream_read(stream, record, sizeof(*record));

	if (err)
		return err;
	if (bloom_shape_init(shape, le64_to_cpu(record->bits), le32_to_cpu(record->probes),
			     le32_to_cpu(record->word_bits)) ||
	    !shape->word_bits != !params->capacity ||
	    stage_payload(params, shape) > bloom_stream_left(stream) ||
	    le64_to_cpu(record->used) > S64_MAX ||
	    le64_to_cpu(record->life) > bloom_expiring_lifetime(params))
		return -EBADMSG;
	return 0;
}

static int read_bits(struct bloom_stream *stream, struct bloom_filter *filter, unsigned int nr,
		     const struct stage_record *record)
{
	struct bloom_stage *stage = &filter->stages[nr];
	int err;

	if (filter->counters) {
		err = bloom_stream_read(stream, filter->counters,
					bloom_counter_bytes(&stage->shape));
		if (!err)
			bloom_counting_absorb(filter, NULL);
		return err;
	}

	err = read_words(stream, stage);
	bloom_tally_set(&stage->used, le64_to_cpu(record->used));
	stage->deadline = le64_to_cpu(record->life);
	filter->newest = nr;
	return err;
}

/* Returns the time by which the keys age, and sets the filter's own time of day. */
static u64 resume_time(struct bloom_filter *filter, const struct image_times *times)
{
	u64 day = bloom_clock_of_day(), age = day > times->saved_at ? day - times->saved_at : 0;

	if (age >= times->setback)
		age -= times->setback;
	filter->day_offset = times->saved_at + times->setback + age - times->now;
	return age;
}

/* Until this runs, each generation's deadline is the life that the image gave it. */
static void resume_generations(struct bloom_filter *filter, unsigned int count, u64 saved_at)
{
	struct image_times times = { .now = bloom_clock(), .saved_at = saved_at };
	struct bloom_stage *stage;
	unsigned int nr;
	u64 age;

	for (nr = 0; nr < count; nr++)
		if (!filter->stages[nr].deadline)
			times.setback = bloom_tally_sum(&filter->stages[nr].used);
	age = resume_time(filter, &times);

	filter->newest = 0;
	for (nr = 0; nr < count; nr++) {
		stage = &filter->stages[nr];
		stage->deadline = stage->deadline > age ? times.now + stage->deadline - age : 0;
		if (!stage->deadline)
			bloom_stage_wipe(stage);
		if (stage->deadline >= filter->stages[filter->newest].deadline)
			filter->newest = nr;
	}
}

static int read_stages(struct bloom_stream *stream, struct bloom_filter *filter,
		       unsigned int count, struct stage_record *record)
{
	struct bloom_shape shape;
	unsigned int nr = 0;
	int err;

	for (;;) {
		err = read_bits(stream, filter, nr, record);
		if (err || ++nr == count)
			return err;
		err = read_shape(stream, &filter->params, record, &shape);
		if (!err && nr == filter->nr_stages)
			err = bloom_filter_append_stage(filter, &shape);
		if (err)
			return err;
		if (!bloom_shape_equal(&shape, &filter->stages[nr].shape))
			return -EBADMSG;
	}
}

static bool params_valid(const struct bloom_params *params, u32 stages)
{
	struct bloom_params complete = *params;

	return !bloom_params_complete(&complete) && !memcmp(&complete, params, sizeof(complete)) &&
	       params->capacity <= BLOOM_MAX_CAPACITY && stages &&
	       stages <= bloom_kind_of(params)->most_stages;
}

struct bloom_body *bloom_filter_load(struct bloom_stream *stream, u32 kind,
				     struct bloom_charge *charge)
{
	struct bloom_params params = { .kind = kind };
	struct filter_record record;
	struct bloom_filter *filter;
	struct stage_record first;
	struct bloom_shape shape;
	u32 seed[BLOOM_SEED_WORDS], i;
	int err;

	err = bloom_stream_read(stream, &record, sizeof(record));
	if (err)
		return ERR_PTR(err);
	params.hash = le32_to_cpu(record.hash);
	params.capacity = le64_to_cpu(record.capacity);
	params.error = le64_to_cpu(record.error);
	params.max_bytes = le64_to_cpu(record.max_bytes);
	params.expire = min_t(u64, le64_to_cpu(record.expire), U32_MAX);
	for (i = 0; i < BLOOM_SEED_WORDS; i++)
		seed[i] = le32_to_cpu(record.seed[i]);

	err = read_shape(stream, &params, &first, &shape);
	if (err)
		return ERR_PTR(err);
	if (!shape.word_bits) {
		params.bits = shape.bits;
		params.hashes = shape.probes;
	}
	if (!params_valid(&params, le32_to_cpu(record.stages)))
		return ERR_PTR(-EBADMSG);

	filter = bloom_filter_alloc(&params, seed, &shape, charge);
	if (IS_ERR(filter))
		return ERR_CAST(filter);
	err = read_stages(stream, filter, le32_to_cpu(record.stages), &first);
	if (err) {
		bloom_filter_free(filter);
		return ERR_PTR(err);
	}
	if (params.expire)
		resume_generations(filter, le32_to_cpu(record.stages),
				   le64_to_cpu(record.saved_at));
	return &filter->body;
}
