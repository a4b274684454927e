// SPDX-License-Identifier: GPL-2.0
/* The slow paths of tallies. Each CPU adds to the total once for every batch of increments. */
#include <linux/math64.h>
#include <linux/memcontrol.h>
#include <linux/sched/mm.h>

#include "tally.h"

#define MAX_TALLY_BATCH 256

int bloom_tally_init(struct bloom_tally *tally, struct bloom_resources *res, u64 slack)
{
	u64 batch = clamp_t(u64, div_u64(slack, num_possible_cpus()), 1, MAX_TALLY_BATCH);
	struct mem_cgroup *old_memcg = set_active_memcg(res->memcg);

	tally->ticks = alloc_percpu_gfp(unsigned int, BLOOM_GFP);
	set_active_memcg(old_memcg);
	tally->batch_mask = rounddown_pow_of_two(batch) - 1;
	atomic64_set(&tally->total, 0);
	return tally->ticks ? 0 : -ENOMEM;
}

u64 bloom_tally_sum(const struct bloom_tally *tally)
{
	u64 sum = bloom_tally_read(tally);
	int cpu;

	/*
	 * Read the total first, so that a batch that moves into it meanwhile is not counted twice.
	 */
	smp_rmb();
	for_each_possible_cpu(cpu)
		sum += READ_ONCE(*per_cpu_ptr(tally->ticks, cpu)) & tally->batch_mask;
	return sum;
}

void bloom_tally_set(struct bloom_tally *tally, u64 value)
{
	int cpu;

	for_each_possible_cpu(cpu)
		WRITE_ONCE(*per_cpu_ptr(tally->ticks, cpu), 0);
	atomic64_set(&tally->total, value);
}
