// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * An expiring filter is a ring of generations of one shape. With a time to
 * expire of T, a generation takes adds for T/4 and dies T after that, so five
 * are alive at most. The sixth is wiped ahead of time, which lets any context
 * open the next generation.
 *
 * A test compares each deadline with the clock, so expiry waits for no timer.
 */
#include "filter.h"

unsigned int bloom_expiring_live(const struct bloom_filter *filter, u64 now)
{
	unsigned int i, live = 0;

	for (i = 0; i < BLOOM_GENERATIONS; i++)
		live |= (now < bloom_time_read(&filter->stages[i].deadline)) << i;
	return live;
}

bool bloom_expiring_test(const struct bloom_filter *filter, u64 hash, u64 now)
{
	const struct bloom_stage *stage = filter->stages;
	struct bloom_spot spot = bloom_spot(&stage->shape, hash, 0);

	for (; stage < filter->stages + BLOOM_GENERATIONS; stage++)
		if (now < bloom_time_read(&stage->deadline) &&
		    bloom_spot_test(stage->words, spot) &&
		    (stage->shape.probes == 1 || bloom_stage_test_rest(stage, hash)))
			return true;
	return false;
}

void bloom_expiring_maintain(struct bloom_filter *filter, u64 now)
{
	struct bloom_resources *res = &filter->body.res;
	struct bloom_stage *stage;
	unsigned long irqs;
	unsigned int i;
	bool dead;

	bloom_resources_mutex_lock(res);
	for (i = 0; i < BLOOM_GENERATIONS; i++) {
		stage = &filter->stages[i];

		/* Only the newest can come back to life, in open_generation(). */
		irqs = bloom_resources_spin_lock(res);
		dead = i != filter->newest && stage->deadline && stage->deadline <= now;
		bloom_resources_spin_unlock(res, irqs);
		if (!dead)
			continue;

		bloom_stage_wipe(stage);
		irqs = bloom_resources_spin_lock(res);
		bloom_time_write(&stage->deadline, 0);
		bloom_resources_spin_unlock(res, irqs);
	}
	bloom_resources_mutex_unlock(res);
}

/* The newest generation, if it would keep a key added at @now for long enough. */
static struct bloom_stage *current_generation(struct bloom_filter *filter, u64 now)
{
	/* Pairs with the release in open_generation(). */
	struct bloom_stage *stage = &filter->stages[smp_load_acquire(&filter->newest)];

	if (now + (u64)filter->params.expire * NSEC_PER_SEC < bloom_time_read(&stage->deadline))
		return stage;
	return NULL;
}

static struct bloom_stage *open_generation(struct bloom_filter *filter, u64 now)
{
	unsigned long irqs = bloom_resources_spin_lock(&filter->body.res);
	struct bloom_stage *stage = current_generation(filter, now);
	unsigned int i, next = filter->newest;

	if (!stage) {
		/* If the worker is a whole window late, keys live longer rather than not at all. */
		for (i = 0; i < BLOOM_GENERATIONS; i++)
			if (!filter->stages[i].deadline)
				next = i;
		stage = &filter->stages[next];
		bloom_time_write(&stage->deadline, now + bloom_expiring_lifetime(&filter->params));
		smp_store_release(&filter->newest, next);	/* after its wipe and deadline */
	}
	bloom_resources_spin_unlock(&filter->body.res, irqs);
	return stage;
}

int bloom_expiring_add(struct bloom_filter *filter, u64 hash, unsigned int flags, u64 now)
{
	bool seen = bloom_expiring_test(filter, hash, now);
	struct bloom_stage *stage = current_generation(filter, now);
	int ret;

	if (unlikely(!stage)) {
		if (flags & BLOOM_ADD_MAY_SLEEP)
			bloom_expiring_maintain(filter, now);
		stage = open_generation(filter, now);
		bloom_resources_schedule_work(&filter->body.res);
	}
	ret = bloom_filter_add_to(stage, hash, flags);
	return ret > 0 && seen ? 0 : ret;
}
