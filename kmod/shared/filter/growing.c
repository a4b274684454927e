// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A growing filter is a chain of stages, each with four times the capacity and
 * three quarters of the error of the one before. New keys go to the newest.
 *
 * An add that may sleep allocates the next stage when it needs it. An add that may not sleep asks
 * a worker to allocate it once the newest stage is half full, and overfills the newest stage if
 * the worker is late. A stage that is allocated but not yet in use is called the spare.
 */
#include "filter.h"

/* The stages get 1/4, 3/16, 9/64 ... of the error, which adds up to less than the whole. */
static u64 growing_stage_error(u64 error, unsigned int nr)
{
	return bloom_frac_mul(error / 4, bloom_frac_pow(BLOOM_ONE / 4 * 3, nr));
}

static unsigned int growing_live(const struct bloom_filter *filter)
{
	/* Pairs with the release in advance(). */
	return (2U << smp_load_acquire(&filter->newest)) - 1;
}

static bool growing_test(const struct bloom_filter *filter, u64 hash)
{
	/* Start with the newest stage, which has most keys. Pairs with the release in advance(). */
	const struct bloom_stage *stage = &filter->stages[smp_load_acquire(&filter->newest)];
	const struct bloom_stage *older;

	for (older = filter->stages; older < stage; older++)
		bloom_prefetch(older->words, older->shape.lines, hash, 0);
	while (!bloom_stage_test(stage, hash))
		if (stage-- == filter->stages)
			return false;
	return true;
}

static bool wants_spare(const struct bloom_filter *filter, unsigned int newest)
{
	const struct bloom_stage *stage = &filter->stages[newest];

	return bloom_tally_read(&stage->used) >= stage->limit / 2 &&
	       READ_ONCE(filter->nr_stages) == newest + 1 &&
	       newest + 1 < READ_ONCE(filter->max_stages);
}

static int append_spare(struct bloom_filter *filter)
{
	struct bloom_shape shape;
	unsigned int i;
	u64 bytes = 0;

	for (i = 0; i < filter->nr_stages; i++)
		bytes += bloom_shape_bytes(&filter->stages[i].shape);

	if (bloom_params_shape(&filter->params, filter->nr_stages, &shape) ||
	    bytes + bloom_shape_bytes(&shape) > filter->params.max_bytes) {
		WRITE_ONCE(filter->max_stages, filter->nr_stages);
		return 0;
	}
	return bloom_filter_append_stage(filter, &shape);
}

static int growing_maintain(struct bloom_filter *filter)
{
	int err = 0;

	bloom_resources_mutex_lock(&filter->body.res);
	if (wants_spare(filter, READ_ONCE(filter->newest)))
		err = append_spare(filter);
	bloom_resources_mutex_unlock(&filter->body.res);
	return err;
}

/* Makes the stage after @full the newest. Returns false if that stage is not allocated yet. */
static bool advance(struct bloom_filter *filter, unsigned int full)
{
	unsigned long irqs;

	/* Pairs with the release in bloom_filter_append_stage(). */
	if (smp_load_acquire(&filter->nr_stages) == full + 1)
		return false;

	irqs = bloom_resources_spin_lock(&filter->body.res);
	if (filter->newest == full)
		smp_store_release(&filter->newest, full + 1);	/* shows readers the stage */
	bloom_resources_spin_unlock(&filter->body.res, irqs);
	return true;
}

static int growing_add(struct bloom_filter *filter, u64 hash, unsigned int flags)
{
	unsigned int newest;
	int err;

	if (growing_test(filter, hash))
		return 0;

	for (;;) {
		/* Pairs with the release in advance(). */
		newest = smp_load_acquire(&filter->newest);
		if (!(flags & BLOOM_ADD_MAY_SLEEP) && wants_spare(filter, newest))
			bloom_resources_schedule_work(&filter->body.res);
		if (!bloom_stage_full(&filter->stages[newest]))
			break;
		if (advance(filter, newest))
			continue;
		if (newest + 1 >= READ_ONCE(filter->max_stages))
			return bloom_filter_add_to(&filter->stages[newest], hash, flags);
		if (!(flags & BLOOM_ADD_MAY_SLEEP))
			break;
		err = growing_maintain(filter);
		if (err && !(flags & BLOOM_ADD_FORCE))
			return err;
		if (err)
			break;
	}

	/* A racing add may have filled the stage, but a filter that can grow must not refuse. */
	return bloom_filter_add_to(&filter->stages[newest], hash, flags | BLOOM_ADD_FORCE);
}

const struct bloom_kind_ops bloom_growing_kind = {
	.first_stages = 1,
	.most_stages = BLOOM_MAX_STAGES,
	.growth_shift = 2,
	.stage_error = growing_stage_error,
	.live = growing_live,
	.test = growing_test,
	.add = growing_add,
	.maintain = growing_maintain,
};
