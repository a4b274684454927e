// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Making and freeing filters, and sending each operation to its kind. */
#include "filter.h"
#include "shared/base/image.h"
#include "sizing.h"

static const char *complete_textbook(const struct bloom_params *params)
{
	if (!params->bits || !params->hashes)
		return "a textbook filter needs both bits and hashes";
	if (params->capacity || params->error)
		return "bits and hashes take the place of capacity and error";
	if (params->kind == BLOOM_KIND_GROWING)
		return "a textbook filter cannot grow";
	if (params->bits > BLOOM_MAX_BITS)
		return "bits must be at most 2^37";
	if (params->hashes > BLOOM_MAX_HASHES)
		return "hashes must be at most 64";
	return NULL;
}

static const char *complete_sized(struct bloom_params *params)
{
	if (!params->capacity) {
		if (params->kind != BLOOM_KIND_FIXED && params->kind != BLOOM_KIND_GROWING)
			return "a counting or expiring filter needs a capacity";
		params->kind = BLOOM_KIND_GROWING;
		params->capacity = BLOOM_DEFAULT_CAPACITY;
	}
	if (!params->error)
		params->error = BLOOM_DEFAULT_ERROR;
	if (params->error < BLOOM_MIN_ERROR || params->error > BLOOM_MAX_ERROR)
		return "the error must be between 1e-12 and 0.5";
	return NULL;
}

const char *bloom_params_complete(struct bloom_params *params)
{
	const char *fault;

	if (params->kind > BLOOM_KIND_EXPIRING)
		return "unknown kind of filter";
	if (params->hash > BLOOM_HASH_XXH64)
		return "unknown hash";
	if ((params->kind == BLOOM_KIND_EXPIRING) != !!params->expire)
		return "an expiring filter, and no other, needs a time to expire";
	if (params->expire > BLOOM_MAX_EXPIRE)
		return "the time to expire must be at most ten years";

	fault = params->bits || params->hashes ? complete_textbook(params) : complete_sized(params);
	if (fault)
		return fault;

	if (params->kind != BLOOM_KIND_GROWING)
		return params->max_bytes ? "only a growing filter takes a byte cap" : NULL;
	if (!params->max_bytes)
		params->max_bytes = BLOOM_DEFAULT_MAX_BYTES;
	return NULL;
}

static u64 stage_capacity(const struct bloom_params *params, unsigned int nr)
{
	unsigned int shift = params->kind == BLOOM_KIND_GROWING ? BLOOM_GROWTH_SHIFT * nr : 0;

	if (params->capacity > BLOOM_MAX_CAPACITY >> shift)
		return BLOOM_MAX_CAPACITY + 1;
	return params->capacity << shift;
}

int bloom_params_shape(const struct bloom_params *params, unsigned int nr,
		       struct bloom_shape *shape)
{
	u64 error = bloom_frac_from_rate(params->error);

	if (params->bits)
		return bloom_shape_init(shape, params->bits, params->hashes, 0);

	/* 1/4 + 3/16 + 9/64 + ... of the error stays below the whole. */
	if (params->kind == BLOOM_KIND_GROWING)
		error = bloom_frac_mul(error / 4, bloom_frac_pow(BLOOM_ONE / 4 * 3, nr));

	/*
	 * Within capacity the live generations hold two windows' worth of keys
	 * at most, and when they refuse keys, five: 2/3 and 5/3 of the error.
	 */
	if (params->kind == BLOOM_KIND_EXPIRING)
		error = div64_u64(error, 3);

	return bloom_shape_for(shape, stage_capacity(params, nr), error);
}

unsigned int bloom_params_stages(const struct bloom_params *params)
{
	return params->kind == BLOOM_KIND_EXPIRING ? BLOOM_GENERATIONS : 1;
}

int bloom_filter_append_stage(struct bloom_filter *filter, const struct bloom_shape *shape)
{
	unsigned int nr = filter->nr_stages;
	int err;

	err = bloom_stage_init(&filter->stages[nr], &filter->body.res, shape,
			       stage_capacity(&filter->params, nr));
	if (!err)
		smp_store_release(&filter->nr_stages, nr + 1);	/* for bloom_growing_add() */
	return err;
}

static int add_counters(struct bloom_filter *filter)
{
	struct bloom_stage *stage = &filter->stages[0];
	u8 *counters = bloom_resources_alloc(&filter->body.res, bloom_counter_bytes(&stage->shape));

	if (IS_ERR(counters))
		return PTR_ERR(counters);
	filter->counters = counters;
	if (filter->params.capacity)
		stage->limit = bloom_shape_full_bits(&stage->shape, filter->params.capacity);
	return 0;
}

static int filter_maintain(struct bloom_resources *res)
{
	struct bloom_filter *filter = container_of(res, struct bloom_filter, body.res);

	if (filter->params.kind == BLOOM_KIND_GROWING)
		return bloom_growing_maintain(filter);
	bloom_expiring_maintain(filter, bloom_clock());
	return 0;
}

struct bloom_filter *bloom_filter_alloc(const struct bloom_params *params, const u32 *seed,
					const struct bloom_shape *shape,
					struct bloom_charge *charge)
{
	struct bloom_filter *filter;
	int err = 0;

	if (params->max_bytes && bloom_shape_bytes(shape) > params->max_bytes)
		return ERR_PTR(-E2BIG);

	filter = bloom_zalloc(sizeof(*filter));
	if (!filter)
		return ERR_PTR(-ENOMEM);
	filter->body.ops = &bloom_filter_ops;
	bloom_resources_init(&filter->body.res, charge);
	bloom_resources_set_work(&filter->body.res, filter_maintain);
	filter->params = *params;
	filter->staged = params->kind == BLOOM_KIND_GROWING || params->kind == BLOOM_KIND_EXPIRING;
	filter->plain = !filter->staged && shape->probes == 1 && shape->word_bits &&
			params->hash == BLOOM_HASH_JHASH;
	filter->max_stages = BLOOM_MAX_STAGES;
	if (params->expire)
		filter->day_offset = bloom_clock_of_day() - bloom_clock();
	filter->hasher.type = params->hash;
	if (seed)
		memcpy(filter->hasher.seed, seed, sizeof(filter->hasher.seed));
	else
		err = bloom_random(filter->hasher.seed, sizeof(filter->hasher.seed));

	while (!err && filter->nr_stages < bloom_params_stages(params))
		err = bloom_filter_append_stage(filter, shape);
	if (!err && params->kind == BLOOM_KIND_COUNTING)
		err = add_counters(filter);
	if (err) {
		bloom_filter_free(filter);
		return ERR_PTR(err);
	}
	return filter;
}

struct bloom_filter *bloom_filter_create(const struct bloom_params *params, const u32 *seed,
					 struct bloom_charge *charge)
{
	struct bloom_params complete = *params;
	struct bloom_shape shape;
	int err;

	if (bloom_params_complete(&complete))
		return ERR_PTR(-EINVAL);
	err = bloom_params_shape(&complete, 0, &shape);
	return err ? ERR_PTR(err) : bloom_filter_alloc(&complete, seed, &shape, charge);
}

void bloom_filter_free(struct bloom_filter *filter)
{
	struct bloom_resources *res = &filter->body.res;
	unsigned int i;

	bloom_resources_cancel_work(res);
	if (filter->counters)
		bloom_resources_free(res, filter->counters,
				bloom_counter_bytes(&filter->stages[0].shape));
	for (i = 0; i < filter->nr_stages; i++)
		bloom_stage_destroy(&filter->stages[i], res);
	bloom_resources_destroy(res);
	bloom_free(filter);
}

unsigned int bloom_filter_live(const struct bloom_filter *filter)
{
	if (filter->params.kind == BLOOM_KIND_EXPIRING)
		return bloom_expiring_live(filter, bloom_clock_coarse());
	/* Pairs with the release in growing.c. */
	return (2U << smp_load_acquire(&filter->newest)) - 1;
}

bool bloom_filter_test_stages(const struct bloom_filter *filter, u64 hash)
{
	const struct bloom_stage *stage, *older;

	if (filter->params.kind == BLOOM_KIND_EXPIRING)
		return bloom_expiring_test(filter, hash, bloom_clock_coarse());

	/* The newest stage has the most keys. Pairs with the release in growing.c. */
	stage = &filter->stages[smp_load_acquire(&filter->newest)];
	for (older = filter->stages; older < stage; older++)
		bloom_prefetch(older->words, older->shape.lines, hash, 0);
	while (!bloom_stage_test(stage, hash))
		if (stage-- == filter->stages)
			return false;
	return true;
}

bool bloom_filter_test_any(const struct bloom_filter *filter, const void *key, size_t len)
{
	u64 hash = bloom_hash(&filter->hasher, key, len);

	if (filter->staged)
		return bloom_filter_test_stages(filter, hash);
	return bloom_stage_test(&filter->stages[0], hash);
}

int bloom_filter_add_to(struct bloom_stage *stage, u64 hash, unsigned int flags)
{
	bool full = bloom_stage_full(stage);
	int added;

	if (full && !(flags & BLOOM_ADD_FORCE))
		return bloom_stage_test(stage, hash) ? 0 : -ENOSPC;
	added = bloom_stage_add(stage, hash, flags & BLOOM_ADD_EXCLUSIVE);
	return added && full ? BLOOM_ADDED_OVERFULL : added;
}

int bloom_filter_add_hash(struct bloom_filter *filter, u64 hash, unsigned int flags)
{
	switch (filter->params.kind) {
	case BLOOM_KIND_COUNTING:
		return bloom_counting_add(filter, hash, flags);
	case BLOOM_KIND_GROWING:
		return bloom_growing_add(filter, hash, flags);
	case BLOOM_KIND_EXPIRING:
		return bloom_expiring_add(filter, hash, flags, bloom_clock());
	default:
		return bloom_filter_add_to(&filter->stages[0], hash, flags);
	}
}

static void filter_free(struct bloom_body *body)
{
	bloom_filter_free(bloom_filter_of(body));
}

const struct bloom_body_ops bloom_filter_ops = {
	.free = filter_free,
	.describe = bloom_filter_describe,
	.survey = bloom_filter_survey,
	.save = bloom_filter_save,
	.load = bloom_filter_load,
};
