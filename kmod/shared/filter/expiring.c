// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * An expiring filter is a ring of generations of one shape. With a time to
 * expire of T, a generation takes adds for T/4 and dies T after that, so five
 * are alive at most. The sixth is wiped ahead of time, which lets any context
 * open the next generation.
 *
 * A test compares the deadlines with the clock, so expiry waits for no timer.
 *
 * The generations share one array, in which the six words of one index lie side by side. A key has
 * the same bits in every generation, so a test reads about three neighbouring cache lines.
 */
#include "filter.h"

/*
 * Each generation gets a third of the error. Within its capacity the filter holds at most the keys
 * of two times to expire, which gives 2/3 of the error. Five full generations give 5/3.
 */
static u64 expiring_stage_error(u64 error, unsigned int nr)
{
	return div64_u64(error, 3);
}

static unsigned int expiring_live(const struct bloom_filter *filter)
{
	u64 now = bloom_clock_coarse();
	unsigned int i, live = 0;

	for (i = 0; i < BLOOM_GENERATIONS; i++)
		live |= (now < bloom_time_read(&filter->stages[i].deadline)) << i;
	return live;
}

static __always_inline struct bloom_spot first_spot(const struct bloom_filter *filter, u64 hash)
{
	return bloom_stage_spot(&filter->stages[0], hash, 0, BLOOM_GENERATIONS);
}

/* The generations, dead or alive, that have the bits of @spot, as a bit mask. */
static __always_inline unsigned int candidates(const struct bloom_filter *filter,
					       struct bloom_spot spot)
{
	const u64 *first = filter->stages[0].words + spot.word[0];
	const u64 *second = filter->stages[0].words + spot.word[1];
	u64 others[] = { ~spot.mask[0], ~spot.mask[1] };
	unsigned int found = 0;
	int i;

#pragma GCC unroll 6
	for (i = BLOOM_GENERATIONS - 1; i >= 0; i--)
		found += found + (((bloom_word_read(first + i) | others[0]) &
				   (bloom_word_read(second + i) | others[1])) == U64_MAX);
	return found;
}

/* This reads the bits again after the deadline, since the generation may just have been reused. */
static __always_inline bool any_alive(const struct bloom_filter *filter, unsigned int found,
				      struct bloom_spot spot, u64 hash, u64 now)
{
	const struct bloom_stage *stage;

	for (; found; found &= found - 1) {
		stage = &filter->stages[__ffs64(found)];
		if (now < bloom_time_read(&stage->deadline) &&
		    bloom_spot_test(stage->words, spot) &&
		    (stage->shape.probes == 1 || bloom_stage_test_rest(stage, hash)))
			return true;
	}
	return false;
}

bool bloom_expiring_test(const struct bloom_filter *filter, u64 hash, u64 now)
{
	struct bloom_spot spot = first_spot(filter, hash);

	return any_alive(filter, candidates(filter, spot), spot, hash, now);
}

/* Nearly every absent key is answered without reading the clock. */
static bool expiring_test(const struct bloom_filter *filter, u64 hash)
{
	struct bloom_spot spot = first_spot(filter, hash);
	unsigned int found = candidates(filter, spot);

	return found && any_alive(filter, found, spot, hash, bloom_clock_coarse());
}

/* Wipes the generations that have died, which makes them ready for reuse. */
static void wipe_dead(struct bloom_filter *filter, u64 now)
{
	struct bloom_resources *res = &filter->body.res;
	struct bloom_stage *stage;
	unsigned long irqs;
	unsigned int i;
	bool dead;

	bloom_resources_mutex_lock(res);
	for (i = 0; i < BLOOM_GENERATIONS; i++) {
		stage = &filter->stages[i];

		/* Leave the newest alone: open_generation() may extend its deadline. */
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
		/* If the worker has wiped none, extend the newest rather than lose the key. */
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
			wipe_dead(filter, now);
		stage = open_generation(filter, now);
		bloom_resources_schedule_work(&filter->body.res);
	}
	ret = bloom_filter_add_to(stage, hash, flags);
	return ret > 0 && seen ? 0 : ret;
}

static int expiring_add(struct bloom_filter *filter, u64 hash, unsigned int flags)
{
	return bloom_expiring_add(filter, hash, flags, bloom_clock());
}

static int expiring_maintain(struct bloom_filter *filter)
{
	wipe_dead(filter, bloom_clock());
	return 0;
}

static int expiring_init(struct bloom_filter *filter)
{
	filter->day_offset = bloom_clock_of_day() - bloom_clock();
	return 0;
}

const struct bloom_kind_ops bloom_expiring_kind = {
	.first_stages = BLOOM_GENERATIONS,
	.most_stages = BLOOM_GENERATIONS,
	.stage_error = expiring_stage_error,
	.init = expiring_init,
	.live = expiring_live,
	.test = expiring_test,
	.add = expiring_add,
	.maintain = expiring_maintain,
};
