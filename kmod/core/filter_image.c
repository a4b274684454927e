// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The payload of a filter's image: one record, then each stage's record and bits. */
#include "filter.h"
#include "image.h"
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

static int save_stage(const struct bloom_filter *filter, const struct bloom_stage *stage,
		      u64 now, struct bloom_stream *stream)
{
	u64 deadline = bloom_time_read(&stage->deadline);
	u64 life = min_t(u64, deadline > now ? deadline - now : 0,
			 bloom_expiring_lifetime(&filter->params));
	struct stage_record record = {
		.bits = cpu_to_le64(stage->shape.bits),
		.probes = cpu_to_le32(stage->shape.probes),
		.word_bits = cpu_to_le32(stage->shape.word_bits),
		.used = cpu_to_le64(filter->counters ? 0 : bloom_tally_sum(&stage->used)),
		.life = cpu_to_le64(life),
	};
	int err = bloom_stream_write(stream, &record, sizeof(record));

	if (err)
		return err;
	if (filter->counters)
		return bloom_stream_write(stream, filter->counters,
					  bloom_counter_bytes(&stage->shape));
	return bloom_stream_write_words(stream, stage->words, bloom_shape_words(&stage->shape));
}

/* A filter's time of day never runs backwards, or correcting the clock would age its keys. */
static u64 time_of_day(const struct bloom_filter *filter)
{
	return filter->params.expire ? max_t(u64, bloom_clock_of_day(), filter->saved_at) : 0;
}

int bloom_filter_save(struct bloom_body *body, struct bloom_stream *stream)
{
	const struct bloom_filter *filter = bloom_filter_of(body);
	const struct bloom_params *params = &filter->params;
	u64 now = bloom_clock(), payload = sizeof(struct filter_record);
	/* An image has at least one stage, which gives the shape. */
	unsigned int live = bloom_filter_live(filter) ?: 1, rest, i;
	struct filter_record record = {
		.hash = cpu_to_le32(params->hash),
		.stages = cpu_to_le32(hweight64((u64)live)),
		.capacity = cpu_to_le64(params->capacity),
		.error = cpu_to_le64(params->error),
		.max_bytes = cpu_to_le64(params->max_bytes),
		.expire = cpu_to_le64(params->expire),
		.saved_at = cpu_to_le64(time_of_day(filter)),
	};
	int err;

	for (i = 0; i < BLOOM_SEED_WORDS; i++)
		record.seed[i] = cpu_to_le32(filter->hasher.seed[i]);
	for (rest = live; rest; rest &= rest - 1)
		payload += sizeof(struct stage_record) +
			   stage_payload(params, &filter->stages[__ffs64(rest)].shape);

	err = bloom_stream_begin(stream, params->kind, payload);
	if (!err)
		err = bloom_stream_write(stream, &record, sizeof(record));
	for (rest = live; rest && !err; rest &= rest - 1)
		err = save_stage(filter, &filter->stages[__ffs64(rest)], now, stream);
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
		     const struct stage_record *record, u64 age)
{
	struct bloom_stage *stage = &filter->stages[nr];
	u64 life = le64_to_cpu(record->life);
	int err;

	if (filter->counters) {
		err = bloom_stream_read(stream, filter->counters,
					bloom_counter_bytes(&stage->shape));
		if (!err)
			bloom_counting_absorb(filter, NULL);
		return err;
	}

	err = bloom_stream_read_words(stream, stage->words, bloom_shape_words(&stage->shape));
	bloom_tally_set(&stage->used, le64_to_cpu(record->used));
	if (filter->params.expire && life <= age)
		bloom_stage_wipe(stage);
	else if (filter->params.expire)
		stage->deadline = bloom_clock() + life - age;
	if (stage->deadline >= filter->stages[filter->newest].deadline)
		filter->newest = nr;
	return err;
}

static int read_stages(struct bloom_stream *stream, struct bloom_filter *filter,
		       unsigned int count, struct stage_record *record)
{
	u64 saved_at = filter->saved_at, age;
	struct bloom_shape shape;
	unsigned int nr = 0;
	int err;

	filter->saved_at = time_of_day(filter);
	age = filter->saved_at - saved_at;
	for (;;) {
		err = read_bits(stream, filter, nr, record, age);
		if (err || ++nr == count)
			return err;
		err = read_shape(stream, &filter->params, record, &shape);
		if (!err && filter->params.kind == BLOOM_KIND_GROWING)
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
	       stages <= (params->kind == BLOOM_KIND_GROWING ? BLOOM_MAX_STAGES :
							       bloom_params_stages(params));
}

struct bloom_body *bloom_filter_load(struct bloom_stream *stream, u32 kind,
				     struct bloom_payer *payer)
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

	filter = bloom_filter_alloc(&params, seed, &shape, payer);
	if (IS_ERR(filter))
		return ERR_CAST(filter);
	filter->saved_at = le64_to_cpu(record.saved_at);
	err = read_stages(stream, filter, le32_to_cpu(record.stages), &first);
	if (err) {
		bloom_filter_free(filter);
		return ERR_PTR(err);
	}
	return &filter->body;
}
