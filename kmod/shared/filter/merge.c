// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Union and intersection, in place, beside concurrent adds and tests. */
#include "filter.h"
#include "sizing.h"

static bool alike(const struct bloom_filter *a, const struct bloom_filter *b)
{
	return a->params.kind == b->params.kind &&
	       !memcmp(&a->hasher, &b->hasher, sizeof(a->hasher)) &&
	       bloom_shape_equal(&a->stages[0].shape, &b->stages[0].shape);
}

static bool mergeable(const struct bloom_filter *filter, enum bloom_merge_op op)
{
	return op <= BLOOM_INTERSECT && filter->kind->merges & 1 << op;
}

static int check_room(const struct bloom_filter *into, const struct bloom_filter *from)
{
	const struct bloom_stage *stages[] = { &into->stages[0], &from->stages[0] };
	const struct bloom_shape *shape = &into->stages[0].shape;
	struct bloom_survey survey;
	int err;

	if (!into->params.capacity)
		return 0;
	err = bloom_survey(&survey, stages, ARRAY_SIZE(stages), true);
	if (err)
		return err;

	/*
	 * Within capacity there is always room. A filter that took adds until it
	 * refused can be fuller, and may be merged if the promise still holds.
	 */
	if (bloom_frac_mul(survey.fill, shape->bits) >
	    bloom_shape_full_bits(shape, into->params.capacity) &&
	    bloom_frac_to_rate(survey.error) > into->params.error)
		return -ENOSPC;
	return 0;
}

static void merge_bits(struct bloom_stage *into, const struct bloom_stage *from,
		       enum bloom_merge_op op)
{
	u64 words = bloom_shape_words(&into->shape), ones = 0, ours, theirs, i, keys;
	u64 used = bloom_tally_sum(&into->used);

	for (i = 0; i < words; i++) {
		ours = bloom_word_read(&into->words[i]);
		theirs = bloom_word_read(&from->words[i]);
		if (op == BLOOM_UNION && theirs & ~ours)
			bloom_word_or(&into->words[i], theirs);
		else if (op == BLOOM_INTERSECT && ours & ~theirs)
			bloom_word_and(&into->words[i], theirs);
		ones += hweight64(op == BLOOM_UNION ? ours | theirs : ours & theirs);
		if (i % (BLOOM_CHUNK / sizeof(u64)) == 0)
			bloom_yield();
	}

	/* Estimate the number of keys on the low side, so that the whole capacity still fits. */
	keys = bloom_shape_keys(&into->shape,
				bloom_frac(min_t(u64, ones, into->shape.bits), into->shape.bits));
	keys -= min_t(u64, keys, 3 * int_sqrt64(keys) + 2);
	if (op == BLOOM_UNION ? keys > used : keys < used)
		bloom_tally_add(&into->used, keys - used);
}

int bloom_filter_merge(struct bloom_filter *into, struct bloom_filter *from,
		       enum bloom_merge_op op)
{
	int err = 0;

	if (!mergeable(into, op) || !mergeable(from, op))
		return -EOPNOTSUPP;
	if (!alike(into, from))
		return -EXDEV;

	bloom_resources_mutex_lock(&into->body.res);
	if (op == BLOOM_UNION)
		err = check_room(into, from);
	if (!err && into->counters)
		bloom_counting_absorb(into, from->counters);
	else if (!err)
		merge_bits(&into->stages[0], &from->stages[0], op);
	bloom_resources_mutex_unlock(&into->body.res);
	return err;
}
