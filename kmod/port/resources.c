// SPDX-License-Identifier: GPL-2.0
/* Allocates and accounts for a body's memory, and runs its background work. */
#include <linux/memcontrol.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "budget.h"
#include "compat.h"
#include "resources.h"

static void maintain(struct work_struct *work)
{
	struct bloom_resources *res = container_of(work, struct bloom_resources, work);

	if (res->maintain(res))
		WRITE_ONCE(res->failed_at, jiffies);
}

void bloom_resources_schedule_work(struct bloom_resources *res)
{
	/* After a failure, wait a second: otherwise every packet would retry the allocation. */
	if (!work_pending(&res->work) && jiffies - READ_ONCE(res->failed_at) >= HZ)
		queue_work(system_dfl_wq, &res->work);
}

void bloom_resources_init(struct bloom_resources *res, struct bloom_charge *charge)
{
	raw_spin_lock_init(&res->lock);
	mutex_init(&res->mutex);
	refcount_set(&res->refs, 1);
	INIT_WORK(&res->work, maintain);
	res->failed_at = jiffies - HZ;
	res->charge = *charge;
	bloom_budget_get(charge->budget);
	res->memcg = get_mem_cgroup_from_mm(current->mm);
}

void bloom_resources_destroy(struct bloom_resources *res)
{
	mem_cgroup_put(res->memcg);
	bloom_budget_put(res->charge.budget);
	mutex_destroy(&res->mutex);
}

/* Whether to use huge pages, which save TLB misses: only if rounding up wastes under a tenth. */
static bool suits_huge_pages(u64 size)
{
	return IS_ENABLED(CONFIG_HAVE_ARCH_HUGE_VMALLOC) &&
	       10 * (round_up(size, PMD_SIZE) - size) < size;
}

static u64 footprint(u64 size)
{
	if (size <= PAGE_SIZE)
		return kmalloc_size_roundup(size);
	return round_up(size, suits_huge_pages(size) ? PMD_SIZE : PAGE_SIZE);
}

static void *allocate(u64 size)
{
	if (size <= PAGE_SIZE)
		return kzalloc(size, BLOOM_GFP);
	if (size > SIZE_MAX / 2)
		return NULL;
	if (suits_huge_pages(size))
		return vmalloc_huge(size, BLOOM_GFP | __GFP_ZERO);
	return __vmalloc(size, BLOOM_GFP | __GFP_ZERO);
}

void *bloom_resources_alloc(struct bloom_resources *res, u64 size)
{
	struct mem_cgroup *old_memcg;
	u64 bytes = footprint(size);
	void *memory;

	if (!bloom_budget_take(res->charge.budget, bytes, res->charge.credit))
		return ERR_PTR(-EDQUOT);

	old_memcg = set_active_memcg(res->memcg);
	memory = allocate(size);
	set_active_memcg(old_memcg);
	if (!memory || fatal_signal_pending(current)) {
		kvfree(memory);
		bloom_budget_return(res->charge.budget, bytes);
		return ERR_PTR(memory ? -EINTR : -ENOMEM);
	}
	res->bytes += bytes;
	return memory;
}

void bloom_resources_free(struct bloom_resources *res, void *memory, u64 size)
{
	kvfree(memory);
	res->bytes -= footprint(size);
	bloom_budget_return(res->charge.budget, footprint(size));
}
