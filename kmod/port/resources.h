/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a body (shared/base/body.h) needs from the kernel: accounted memory, locks, a reference
 * count and a work item. The library's struct bloom_resources has only the count.
 *
 * The spinlock, bloom_resources_get() and bloom_resources_schedule_work() work in any context. The
 * rest needs process context.
 */
#ifndef BLOOM_PORT_RESOURCES_H
#define BLOOM_PORT_RESOURCES_H

#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

/* Allocations are charged to the cgroup, and fail rather than wake the OOM killer. */
#define BLOOM_GFP (GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

/**
 * struct bloom_charge - where a body's memory is charged, besides the caller's cgroup
 * @budget: the namespace's budget
 * @credit: bytes by which the budget may be exceeded, because the body that this one replaces will
 *	free as many
 */
struct bloom_charge {
	struct bloom_budget *budget;
	u64 credit;
};

/**
 * struct bloom_resources - a body's memory, locks and references
 * @lock: guards short changes, from any context
 * @mutex: guards long changes; taken before @lock
 * @refs: held by the body's handle and by callers that sleep; for a blocklist's set, by the lists
 *	that share it
 * @charge: where @bytes are charged
 * @bytes: taken from the budget; changes under @mutex once the body is shared
 * @memcg: the creator's cgroup, which is also charged when the body grows
 * @work: calls @maintain
 * @maintain: the body's background work, such as adding a stage; it may sleep
 * @failed_at: the jiffies at which @maintain last failed
 */
struct bloom_resources {
	raw_spinlock_t lock;
	struct mutex mutex;
	refcount_t refs;
	struct bloom_charge charge;
	u64 bytes;
	struct mem_cgroup *memcg;
	struct work_struct work;
	int (*maintain)(struct bloom_resources *res);
	unsigned long failed_at;
};

void bloom_resources_init(struct bloom_resources *res, struct bloom_charge *charge);
void bloom_resources_destroy(struct bloom_resources *res);

/* Returns zeroed memory, or an error pointer: -EDQUOT over the budget, -ENOMEM or -EINTR. */
void *bloom_resources_alloc(struct bloom_resources *res, u64 size);
void bloom_resources_free(struct bloom_resources *res, void *memory, u64 size);

/* Sets the body's background work. Scheduling it has a workqueue run it soon. */
#define bloom_resources_set_work(res, function) ((res)->maintain = (function))
void bloom_resources_schedule_work(struct bloom_resources *res);

#define bloom_resources_get(res)		refcount_inc(&(res)->refs)
#define bloom_resources_put(res)		refcount_dec_and_test(&(res)->refs)
#define bloom_resources_cancel_work(res)	cancel_work_sync(&(res)->work)
#define bloom_resources_mutex_lock(res)		mutex_lock(&(res)->mutex)
#define bloom_resources_mutex_unlock(res)	mutex_unlock(&(res)->mutex)
#define bloom_resources_spin_unlock(res, irqs)	raw_spin_unlock_irqrestore(&(res)->lock, irqs)

#define bloom_resources_spin_lock(res) ({			\
	unsigned long __irqs;					\
								\
	raw_spin_lock_irqsave(&(res)->lock, __irqs);		\
	__irqs;							\
})

#endif /* BLOOM_PORT_RESOURCES_H */
