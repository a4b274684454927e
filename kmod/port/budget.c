// SPDX-License-Identifier: GPL-2.0
/*
 * Counts each namespace's memory against the caps in the module's parameters. The initial namespace
 * has a cap to itself, so that containers cannot starve its firewall.
 */
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/refcount.h>
#include <linux/slab.h>
#include <linux/spinlock.h>

#include "budget.h"

static unsigned long long host_bytes;
module_param(host_bytes, ullong, 0644);
MODULE_PARM_DESC(host_bytes, "Memory cap of the initial network namespace (default: RAM / 4)");

static unsigned long long namespace_bytes;
module_param(namespace_bytes, ullong, 0644);
MODULE_PARM_DESC(namespace_bytes, "Memory cap of each other namespace (default: RAM / 8)");

static unsigned long long shared_bytes;
module_param(shared_bytes, ullong, 0644);
MODULE_PARM_DESC(shared_bytes, "Memory cap of all other namespaces together (default: RAM / 4)");

struct bloom_budget {
	refcount_t refs;
	bool initial;
	u64 used;
};

/* Guards shared_used and each budget's used. */
static DEFINE_SPINLOCK(budget_lock);
static u64 shared_used;

void bloom_budget_set_defaults(void)
{
	u64 ram = (u64)totalram_pages() << PAGE_SHIFT;

	host_bytes = host_bytes ?: ram / 4;
	namespace_bytes = namespace_bytes ?: ram / 8;
	shared_bytes = shared_bytes ?: ram / 4;
}

struct bloom_budget *bloom_budget_create(bool initial_namespace)
{
	struct bloom_budget *budget = kzalloc(sizeof(*budget), GFP_KERNEL_ACCOUNT);

	if (budget) {
		refcount_set(&budget->refs, 1);
		budget->initial = initial_namespace;
	}
	return budget;
}

void bloom_budget_get(struct bloom_budget *budget)
{
	refcount_inc(&budget->refs);
}

void bloom_budget_put(struct bloom_budget *budget)
{
	if (!refcount_dec_and_test(&budget->refs))
		return;
	WARN_ON_ONCE(budget->used);
	kfree(budget);
}

static bool within(u64 wanted, u64 credit, const unsigned long long *cap)
{
	return wanted - min(wanted, credit) <= READ_ONCE(*cap);
}

static void account(struct bloom_budget *budget, s64 change)
{
	lockdep_assert_held(&budget_lock);
	budget->used += change;
	if (!budget->initial)
		shared_used += change;
}

bool bloom_budget_take(struct bloom_budget *budget, u64 bytes, u64 credit)
{
	bool fits;

	spin_lock(&budget_lock);
	if (budget->initial)
		fits = within(budget->used + bytes, credit, &host_bytes);
	else
		fits = within(budget->used + bytes, credit, &namespace_bytes) &&
		       within(shared_used + bytes, credit, &shared_bytes);
	if (fits)
		account(budget, bytes);
	spin_unlock(&budget_lock);
	return fits;
}

void bloom_budget_return(struct bloom_budget *budget, u64 bytes)
{
	spin_lock(&budget_lock);
	account(budget, -bytes);
	spin_unlock(&budget_lock);
}
