/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's side of a body: its memory, locks, worker and references. */
#ifndef BLOOM_PORT_RESOURCES_H
#define BLOOM_PORT_RESOURCES_H

#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

/* Charged to the cgroup, and failing rather than waking the OOM killer. */
#define BLOOM_GFP (GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

/**
 * struct bloom_charge - who pays for a body, besides the caller's cgroup
 * @budget: the namespace's budget
 * @credit: bytes by which it may be overdrawn, because as many are about to be freed
 */
struct bloom_charge {
	struct bloom_budget *budget;
	u64 credit;
};

/**
 * struct bloom_resources - the kernel's side of a body
 * @lock: for short changes from any context
 * @mutex: for long ones; taken before @lock
 * @refs: the handle that shows the body, and callers that sleep; of a set, its lists
 * @charge: pays for @bytes
 * @bytes: taken from the budget; changes under @mutex once the body is shared
 * @memcg: the creator's cgroup, which also pays for growth
 * @work: calls @maintain
 * @maintain: the body's slow work, which may sleep; see bloom_resources_set_work()
 * @failed_at: jiffies when that last failed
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

/* Zeroed memory, or an error pointer: -EDQUOT over the budget, -ENOMEM or -EINTR. */
void *bloom_resources_alloc(struct bloom_resources *res, u64 size);
void bloom_resources_free(struct bloom_resources *res, void *memory, u64 size);

/* The first names the body's slow work. The second, from any context, has a worker do it. */
#define bloom_resources_set_work(res, function) ((res)->maintain = (function))
void bloom_resources_schedule_work(struct bloom_resources *res);

#define bloom_resources_get(res)		refcount_inc(&(res)->refs)
#define bloom_resources_put(res)		refcount_dec_and_test(&(res)->refs)
#define bloom_resources_cancel_work(res)		cancel_work_sync(&(res)->work)
#define bloom_resources_mutex_lock(res)		mutex_lock(&(res)->mutex)
#define bloom_resources_mutex_unlock(res)		mutex_unlock(&(res)->mutex)
#define bloom_resources_spin_unlock(res, irqs)	raw_spin_unlock_irqrestore(&(res)->lock, irqs)

#define bloom_resources_spin_lock(res) ({				\
	unsigned long __irqs;					\
								\
	raw_spin_lock_irqsave(&(res)->lock, __irqs);		\
	__irqs;							\
})

#endif /* BLOOM_PORT_RESOURCES_H */
