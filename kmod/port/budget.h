/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A budget counts one network namespace's memory against its cap. It is reference-counted, because
 * a body that another module holds can outlive its namespace.
 *
 * Call these in process context; they share one spinlock. Only bloom_budget_create() may sleep.
 */
#ifndef BLOOM_PORT_BUDGET_H
#define BLOOM_PORT_BUDGET_H

#include <linux/types.h>

struct bloom_budget;

/* Derives the caps that were not given as parameters from the size of RAM. */
void bloom_budget_set_defaults(void);

struct bloom_budget *bloom_budget_create(bool initial_namespace);
void bloom_budget_get(struct bloom_budget *budget);
void bloom_budget_put(struct bloom_budget *budget);

/*
 * Charges @bytes. Returns false, and charges nothing, if that exceeds a cap by more than @credit.
 */
bool bloom_budget_take(struct bloom_budget *budget, u64 bytes, u64 credit);
void bloom_budget_return(struct bloom_budget *budget, u64 bytes);

#endif /* BLOOM_PORT_BUDGET_H */
