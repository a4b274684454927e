// SPDX-License-Identifier: GPL-2.0
/* The memory and the sums of per-CPU statistics. */
#include "budget.h"
#include "counters.h"

static u64 counter_bytes(u32 count)
{
	return (u64)count * sizeof(unsigned long) * num_possible_cpus();
}

int bloom_counters_init(struct bloom_counters *counters, struct bloom_resources *res, u32 count)
{
	if (!bloom_budget_take(res->charge.budget, counter_bytes(count), res->charge.credit))
		return -EDQUOT;
	counters->counts = __alloc_percpu_gfp(count * sizeof(unsigned long), sizeof(unsigned long),
					      BLOOM_GFP);
	if (!counters->counts) {
		bloom_budget_return(res->charge.budget, counter_bytes(count));
		return -ENOMEM;
	}
	res->bytes += counter_bytes(count);
	return 0;
}

void bloom_counters_destroy(struct bloom_counters *counters, struct bloom_resources *res, u32 count)
{
	free_percpu(counters->counts);
	res->bytes -= counter_bytes(count);
	bloom_budget_return(res->charge.budget, counter_bytes(count));
}

u64 bloom_counters_sum(struct bloom_counters counters, u32 index)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(counters.counts, cpu)[index]);
	return sum;
}
