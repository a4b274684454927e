// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A growing filter is a chain of stages, each with four times the capacity and
 * three quarters of the error of the one before. New keys go to the newest.
 *
 * An add that may sleep allocates the next stage when it needs it. One that may
 * not has a worker do so from half full, and overfills the newest stage if the
 * worker is late.
 */
#include "filter.h"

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

int bloom_growing_maintain(struct bloom_filter *filter)
{
	int err = 0;

	bloom_resources_mutex_lock(&filter->body.res);
	if (wants_spare(filter, READ_ONCE(filter->newest)))
		err = append_spare(filter);
	bloom_resources_mutex_unlock(&filter->body.res);
	return err;
}

/* Moves on from the stage @full if the next is there. */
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

int bloom_growing_add(struct bloom_filter *filter, u64 hash, unsigned int flags)
{
	unsigned int newest;
	int err;

	if (bloom_filter_test_stages(filter, hash))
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
		err = bloom_growing_maintain(filter);
		if (err && !(flags & BLOOM_ADD_FORCE))
			return err;
		if (err)
			break;
	}

	/* Also if a racing add has filled the stage: a filter that can grow refuses nothing. */
	return bloom_filter_add_to(&filter->stages[newest], hash, flags | BLOOM_ADD_FORCE);
}
