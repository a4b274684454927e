// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A fixed filter is one stage. Until it is full, its single calls take the inline paths of
 * filter.h and do not come through this table.
 */
#include "filter.h"

static int fixed_add(struct bloom_filter *filter, u64 hash, unsigned int flags)
{
	return bloom_filter_add_to(&filter->stages[0], hash, flags);
}

const struct bloom_kind_ops bloom_fixed_kind = {
	.first_stages = 1,
	.most_stages = 1,
	.merges = 1 << BLOOM_UNION | 1 << BLOOM_INTERSECT,
	.add = fixed_add,
};
