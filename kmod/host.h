/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's side of a body: its memory, locks, worker and references. */
#ifndef BLOOM_HOST_H
#define BLOOM_HOST_H

#include <linux/mutex.h>
#include <linux/refcount.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

/* Charged to the cgroup, and failing rather than waking the OOM killer. */
#define BLOOM_GFP (GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

/**
 * struct bloom_payer - who pays for a body, besides the caller's cgroup
 * @budget: the namespace's budget
 * @credit: bytes by which it may be overdrawn, because as many are about to be freed
 */
struct bloom_payer {
	struct bloom_budget *budget;
	u64 credit;
};

/**
 * struct bloom_host - the kernel's side of a body
 * @lock: for short changes from any context
 * @mutex: for long ones; taken before @lock
 * @refs: the handle that shows the body, and callers that sleep; of a set, its lists
 * @payer: pays for @bytes
 * @bytes: taken from the budget; changes under @mutex once the body is shared
 * @memcg: the creator's cgroup, which also pays for growth
 * @work: runs the body's maintain operation
 * @failed_at: jiffies when that last failed
 */
struct bloom_host {
	raw_spinlock_t lock;
	struct mutex mutex;
	refcount_t refs;
	struct bloom_payer payer;
	u64 bytes;
	struct mem_cgroup *memcg;
	struct work_struct work;
	unsigned long failed_at;
};

void bloom_host_init(struct bloom_host *host, struct bloom_payer *payer);
void bloom_host_destroy(struct bloom_host *host);

/* Zeroed memory, or an error pointer: -EDQUOT over the budget, -ENOMEM or -EINTR. */
void *bloom_host_alloc(struct bloom_host *host, u64 size);
void bloom_host_free(struct bloom_host *host, void *memory, u64 size);

/* Has the worker call the body's maintain operation. Any context. */
void bloom_host_kick(struct bloom_host *host);

#define bloom_host_get(host)		refcount_inc(&(host)->refs)
#define bloom_host_put(host)		refcount_dec_and_test(&(host)->refs)
#define bloom_host_stop(host)		cancel_work_sync(&(host)->work)
#define bloom_host_enter(host)		mutex_lock(&(host)->mutex)
#define bloom_host_leave(host)		mutex_unlock(&(host)->mutex)
#define bloom_host_unlock(host, irqs)	raw_spin_unlock_irqrestore(&(host)->lock, irqs)

#define bloom_host_lock(host) ({				\
	unsigned long __irqs;					\
								\
	raw_spin_lock_irqsave(&(host)->lock, __irqs);		\
	__irqs;							\
})

#endif /* BLOOM_HOST_H */
