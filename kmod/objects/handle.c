// SPDX-License-Identifier: GPL-2.0
/* Creates and frees handles, and replaces their bodies under RCU. */
#include <linux/sizes.h>

#include "handle.h"
#include "port/budget.h"

/* Held to change any handle's body. */
static DEFINE_MUTEX(body_mutex);

/* What each handle is charged: roughly the size of itself, its counters and its sysfs files. */
static u64 overhead(void)
{
	return SZ_8K + num_possible_cpus() * 128;
}

struct bloom *bloom_handle_create(struct bloom_body *body)
{
	struct bloom_budget *budget = body->res.charge.budget;
	struct bloom *bloom;
	int err = -EDQUOT;

	if (!bloom_budget_take(budget, overhead(), 0))
		goto put_body;
	err = -ENOMEM;
	bloom = kzalloc(sizeof(*bloom), BLOOM_GFP);
	if (!bloom)
		goto refund;
	bloom->stats = alloc_percpu_gfp(struct bloom_stats, BLOOM_GFP);
	if (!bloom->stats)
		goto free_handle;

	refcount_set(&bloom->refs, 1);
	bloom_budget_get(budget);
	bloom->budget = budget;
	bloom->ops = body->ops;
	body->res.charge.credit = 0;
	RCU_INIT_POINTER(bloom->body, body);
	return bloom;

free_handle:
	kfree(bloom);
refund:
	bloom_budget_return(budget, overhead());
put_body:
	bloom_body_put(body);
	return ERR_PTR(err);
}

void bloom_handle_free(struct bloom *bloom)
{
	bloom_body_put(rcu_dereference_protected(bloom->body, true));
	bloom_budget_return(bloom->budget, overhead());
	bloom_budget_put(bloom->budget);
	free_percpu(bloom->stats);
	kfree(bloom);
}

void bloom_handle_put(struct bloom *bloom)
{
	might_sleep();
	if (!refcount_dec_and_test(&bloom->refs))
		return;
	if (bloom->name[0])
		synchronize_rcu();
	bloom_handle_free(bloom);
}

struct bloom_body *bloom_body_get(struct bloom *bloom)
{
	struct bloom_body *body;

	rcu_read_lock();
	body = rcu_dereference(bloom->body);
	bloom_resources_get(&body->res);
	rcu_read_unlock();
	return body;
}

void bloom_body_put(struct bloom_body *body)
{
	might_sleep();
	if (bloom_resources_put(&body->res))
		body->ops->free(body);
}

struct bloom_charge bloom_handle_charge(struct bloom *bloom)
{
	struct bloom_charge charge = { .budget = bloom->budget };

	rcu_read_lock();
	/* The body may grow meanwhile, which is harmless: the credit is then only too small. */
	charge.credit = data_race(rcu_dereference(bloom->body)->res.bytes);
	rcu_read_unlock();
	return charge;
}

static struct bloom_body *body_locked(struct bloom *bloom)
{
	return rcu_dereference_protected(bloom->body, lockdep_is_held(&body_mutex));
}

static struct bloom_body *exchange(struct bloom *bloom, struct bloom_body *body)
{
	return rcu_replace_pointer(bloom->body, body, lockdep_is_held(&body_mutex));
}

int bloom_handle_replace(struct bloom *bloom, struct bloom_body *body, enum bloom_load_mode mode,
			 u64 stamp)
{
	int err;

	body->res.charge.credit = 0;
	mutex_lock(&body_mutex);
	err = bloom_body_inherit(body, body_locked(bloom), mode, stamp);
	if (!err)
		body = exchange(bloom, body);
	mutex_unlock(&body_mutex);

	if (!err)
		synchronize_rcu();
	bloom_body_put(body);
	return err;
}

/* Returns a new body for @to with the contents of @from, or NULL. */
static struct bloom_body *clone_for(struct bloom *to, struct bloom *from)
{
	struct bloom_charge charge = { .budget = to->budget };
	struct bloom_body *body = to->ops->clone(body_locked(from), &charge);

	if (body)
		bloom_body_inherit(body, body_locked(to), BLOOM_LOAD_REPLACE, 0);
	return body;
}

/* A list's bans stay with its name, so each name gets a clone of the other's body. */
static int swap_clones(struct bloom *a, struct bloom *b)
{
	struct bloom_body *for_a, *for_b;
	bool cloned;

	mutex_lock(&body_mutex);
	for_a = clone_for(a, b);
	for_b = clone_for(b, a);
	cloned = for_a && for_b;
	if (cloned) {
		for_a = exchange(a, for_a);
		for_b = exchange(b, for_b);
	}
	mutex_unlock(&body_mutex);

	synchronize_rcu();
	if (for_a)
		bloom_body_put(for_a);
	if (for_b)
		bloom_body_put(for_b);
	return cloned ? 0 : -ENOMEM;
}

int bloom_handle_swap(struct bloom *a, struct bloom *b)
{
	if (a->ops != b->ops)
		return -EPROTOTYPE;
	if (a->ops->clone)
		return swap_clones(a, b);

	mutex_lock(&body_mutex);
	exchange(b, exchange(a, body_locked(b)));
	mutex_unlock(&body_mutex);

	/*
	 * Wait for readers that found a body through its old handle. After that, its new handle may
	 * be destroyed and free it.
	 */
	synchronize_rcu();
	return 0;
}

int bloom_handle_describe(struct bloom *bloom, struct bloom_info *info, bool survey)
{
	struct bloom_body *body = bloom_body_get(bloom);
	const struct bloom_stats *stats;
	int cpu, err;

	memset(info, 0, sizeof(*info));
	memcpy(info->name, bloom->name, sizeof(info->name));
	info->id = bloom->id;
	for_each_possible_cpu(cpu) {
		stats = per_cpu_ptr(bloom->stats, cpu);
		info->hits += READ_ONCE(stats->hits);
		info->tests += READ_ONCE(stats->tests);
		info->overfull += READ_ONCE(stats->overfull);
	}
	err = bloom_body_describe(body, info, survey);
	bloom_body_put(body);
	return err;
}
