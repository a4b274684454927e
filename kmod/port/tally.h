/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A tally is a per-CPU counter with an approximate total, for the number of keys in a filter.
 * Unlike a percpu_counter on 6.1, it may be raised from interrupts. Its total is never too high, so
 * a filter never refuses a key before it is full.
 *
 * Only bloom_tally_init() may sleep. The rest works in any context, and takes no lock.
 */
#ifndef BLOOM_PORT_TALLY_H
#define BLOOM_PORT_TALLY_H

#include <linux/atomic.h>

#include "compat.h"
#include "resources.h"

struct bloom_tally {
	atomic64_t total;
	unsigned int __percpu *ticks;
	unsigned int batch_mask;
};

/* bloom_tally_read() will be at most @slack too low; bloom_tally_sum() adds the rest. */
int bloom_tally_init(struct bloom_tally *tally, struct bloom_resources *res, u64 slack);
u64 bloom_tally_sum(const struct bloom_tally *tally);
void bloom_tally_set(struct bloom_tally *tally, u64 value);

#define bloom_tally_destroy(tally)	free_percpu((tally)->ticks)
#define bloom_tally_read(tally)		((u64)atomic64_read(&(tally)->total))
#define bloom_tally_add(tally, change)	atomic64_add(change, &(tally)->total)

static __always_inline void bloom_tally_inc(struct bloom_tally *tally)
{
	if (unlikely(!(bloom_cpu_inc_return(*tally->ticks) & tally->batch_mask)))
		atomic64_add(tally->batch_mask + 1, &tally->total);
}

#endif /* BLOOM_PORT_TALLY_H */
