/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An array of per-CPU statistics, charged to a body's budget. Any context may raise a counter or
 * read its sum, which may lag behind other CPUs. Only bloom_counters_init() may sleep.
 */
#ifndef BLOOM_PORT_COUNTERS_H
#define BLOOM_PORT_COUNTERS_H

#include "compat.h"
#include "resources.h"

struct bloom_counters {
	unsigned long __percpu *counts;
};

/* Returns 0, -EDQUOT or -ENOMEM. */
int bloom_counters_init(struct bloom_counters *counters, struct bloom_resources *res, u32 count);

/* This also takes a zeroed structure, with a @count of zero. */
void bloom_counters_destroy(struct bloom_counters *counters, struct bloom_resources *res,
			    u32 count);

u64 bloom_counters_sum(struct bloom_counters counters, u32 index);

#define bloom_counters_add(counters, index, change) bloom_cpu_add((counters).counts[index], change)

#endif /* BLOOM_PORT_COUNTERS_H */
