// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Making and freeing filters, and sending each operation to its kind. */
#include "filter.h"
#include "shared/base/image.h"
#include "sizing.h"

static const struct bloom_kind_ops * const bloom_kinds[] = {
	[BLOOM_KIND_FIXED] = &bloom_fixed_kind,
	[BLOOM_KIND_COUNTING] = &bloom_counting_kind,
	[BLOOM_KIND_GROWING] = &bloom_growing_kind,
	[BLOOM_KIND_EXPIRING] = &bloom_expiring_kind,
};

const struct bloom_kind_ops *bloom_kind_of(const struct bloom_params *params)
{
	return params->kind < ARRAY_SIZE(bloom_kinds) ? bloom_kinds[params->kind] : NULL;
}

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

	if (!bloom_kind_of(params))
		return "unknown kind of filter";
	if (params->hash > BLOOM_HASH_JHASH_INTEGER)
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
	unsigned int shift = bloom_kind_of(params)->growth_shift * nr;

	if (params->capacity > BLOOM_MAX_CAPACITY >> shift)
		return BLOOM_MAX_CAPACITY + 1;
	return params->capacity << shift;
}

int bloom_params_shape(const struct bloom_params *params, unsigned int nr,
		       struct bloom_shape *shape)
{
	const struct bloom_kind_ops *kind = bloom_kind_of(params);
	u64 error = bloom_frac_from_rate(params->error);

	if (params->bits)
		return bloom_shape_init(shape, params->bits, params->hashes, 0);
	if (kind->stage_error)
		error = kind->stage_error(error, nr);
	return bloom_shape_for(shape, stage_capacity(params, nr), error);
}

unsigned int bloom_params_stages(const struct bloom_params *params)
{
	return bloom_kind_of(params)->first_stages;
}

int bloom_filter_append_stage(struct bloom_filter *filter, const struct bloom_shape *shape)
{
	unsigned int nr = filter->nr_stages, count = filter->kind->first_stages;
	int err;

	err = bloom_stages_init(&filter->stages[nr], count, &filter->body.res, shape,
				stage_capacity(&filter->params, nr));
	if (!err)
		smp_store_release(&filter->nr_stages, nr + count);	/* for growing.c */
	return err;
}

static int filter_maintain(struct bloom_resources *res)
{
	struct bloom_filter *filter = container_of(res, struct bloom_filter, body.res);

	return filter->kind->maintain(filter);
}

static int init_filter(struct bloom_filter *filter, const u32 *seed,
		       const struct bloom_shape *shape)
{
	const struct bloom_kind_ops *kind = bloom_kind_of(&filter->params);
	int err;

	filter->kind = kind;
	filter->max_stages = kind->most_stages;
	err = bloom_hasher_init(&filter->hasher, filter->params.hash, seed);
	if (err)
		return err;

	filter->plain = !kind->test && shape->probes == 1 && shape->word_bits;
	if (filter->plain)
		filter->inline_test_len = filter->hasher.integer_len;
	if (bloom_filter_adds_plainly(filter))
		filter->inline_add_len = filter->inline_test_len;

	err = bloom_filter_append_stage(filter, shape);
	if (err)
		return err;
	return kind->init ? kind->init(filter) : 0;
}

struct bloom_filter *bloom_filter_alloc(const struct bloom_params *params, const u32 *seed,
					const struct bloom_shape *shape,
					struct bloom_charge *charge)
{
	struct bloom_filter *filter;
	int err;

	if (params->max_bytes && bloom_shape_bytes(shape) > params->max_bytes)
		return ERR_PTR(-E2BIG);

	filter = bloom_zalloc(sizeof(*filter));
	if (!filter)
		return ERR_PTR(-ENOMEM);
	filter->body.ops = &bloom_filter_ops;
	bloom_resources_init(&filter->body.res, charge);
	bloom_resources_set_work(&filter->body.res, filter_maintain);
	filter->params = *params;
	err = init_filter(filter, seed, shape);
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
	for (i = 0; i < filter->nr_stages; i += filter->stages[i].stride)
		bloom_stage_destroy(&filter->stages[i], res);
	bloom_resources_destroy(res);
	bloom_free(filter);
}

static noinline bool test_by_hash(const struct bloom_filter *filter, const void *key, size_t len)
{
	return bloom_filter_test_hash(filter, bloom_hash(&filter->hasher, key, len));
}

bool bloom_filter_test_any(const struct bloom_filter *filter, const void *key, size_t len)
{
	if (unlikely(!filter->plain || !bloom_hasher_has_jhash(&filter->hasher)))
		return test_by_hash(filter, key, len);
	return bloom_spot_test(
		filter->stages[0].words,
		bloom_filter_spot(filter, bloom_jhash(filter->hasher.seed, key, len)));
}

int bloom_filter_add_to(struct bloom_stage *stage, u64 hash, unsigned int flags)
{
	bool full = bloom_stage_full(stage);
	int added;

	if (full && !(flags & BLOOM_ADD_FORCE))
		return bloom_stage_test_strided(stage, hash, stage->stride) ? 0 : -ENOSPC;
	added = bloom_stage_add_strided(stage, hash, flags & BLOOM_ADD_EXCLUSIVE, stage->stride);
	return added && full ? BLOOM_ADDED_OVERFULL : added;
}

int bloom_filter_add_any(struct bloom_filter *filter, const void *key, size_t len,
			 unsigned int flags)
{
	u64 hash = bloom_hash(&filter->hasher, key, len);

	if (likely(bloom_filter_adds_plainly(filter) && !bloom_stage_full(&filter->stages[0])))
		return bloom_stage_add_spot(&filter->stages[0], bloom_filter_spot(filter, hash),
					    flags & BLOOM_ADD_EXCLUSIVE);
	return bloom_filter_add_hash(filter, hash, flags);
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
