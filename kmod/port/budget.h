/* SPDX-License-Identifier: GPL-2.0 */
/* The cap on a namespace's memory. Bodies can outlive their namespace, and so does this. */
#ifndef BLOOM_PORT_BUDGET_H
#define BLOOM_PORT_BUDGET_H

#include <linux/types.h>

struct bloom_budget;

void bloom_budget_set_defaults(void);

struct bloom_budget *bloom_budget_create(bool initial_namespace);
void bloom_budget_get(struct bloom_budget *budget);
void bloom_budget_put(struct bloom_budget *budget);

/* Returns false, taking nothing, if that would pass a cap by more than @credit. */
bool bloom_budget_take(struct bloom_budget *budget, u64 bytes, u64 credit);
void bloom_budget_return(struct bloom_budget *budget, u64 bytes);

#endif /* BLOOM_PORT_BUDGET_H */
