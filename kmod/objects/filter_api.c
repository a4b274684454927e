// SPDX-License-Identifier: GPL-2.0
/* The filter calls of <linux/bloom.h>. */
#include <linux/bloom.h>
#include <linux/export.h>

#include "lookup.h"
#include "registry.h"
#include "shared/filter/batch.h"

static __always_inline struct bloom_filter *filter_rcu(struct bloom *bloom)
{
	return bloom_filter_of(rcu_dereference(bloom->body));
}

struct bloom *bloom_get(struct net *net, const char *name)
{
	return bloom_registry_pin(net, name, &bloom_filter_ops);
}
EXPORT_SYMBOL_GPL(bloom_get);

static struct bloom *private_handle(struct bloom_filter *filter)
{
	struct bloom *bloom;

	if (IS_ERR(filter))
		return ERR_CAST(filter);
	bloom = bloom_handle_create(&filter->body);
	if (!IS_ERR(bloom))
		atomic_set(&bloom->users, 1);
	return bloom;
}

struct bloom *bloom_create(const struct bloom_params *params)
{
	struct bloom_charge charge = bloom_registry_charge(&init_net);
	struct bloom_params preferred = *params;

	preferred.hash = bloom_hash_preferred(params);
	return private_handle(bloom_filter_create(&preferred, NULL, &charge));
}
EXPORT_SYMBOL_GPL(bloom_create);

static struct bloom_filter *empty_twin(struct bloom *model, struct bloom_charge charge)
{
	struct bloom_body *body = bloom_body_get(model);
	struct bloom_filter *twin = bloom_filter_create_like(bloom_filter_of(body), &charge);

	bloom_body_put(body);
	return twin;
}

struct bloom *bloom_create_like(struct bloom *model)
{
	return private_handle(empty_twin(model, (struct bloom_charge){ .budget = model->budget }));
}
EXPORT_SYMBOL_GPL(bloom_create_like);

void bloom_put(struct bloom *bloom)
{
	if (!bloom)
		return;
	atomic_dec(&bloom->users);
	bloom_handle_put(bloom);
}
EXPORT_SYMBOL_GPL(bloom_put);

bool bloom_test(struct bloom *bloom, const void *key, size_t len)
{
	bool hit;

	rcu_read_lock();
	hit = bloom_lookup_key(bloom, key, len);
	rcu_read_unlock();
	return hit;
}
EXPORT_SYMBOL_GPL(bloom_test);

static noinline int add_sleeping(struct bloom *bloom, const void *key, size_t len,
				 unsigned int flags)
{
	struct bloom_body *body = bloom_body_get(bloom);
	struct bloom_filter *filter = bloom_filter_of(body);
	int ret = bloom_filter_add_hash(filter, bloom_hash(&filter->hasher, key, len), flags);

	bloom_body_put(body);
	return ret;
}

int bloom_add(struct bloom *bloom, const void *key, size_t len, unsigned int flags)
{
	int ret;

	if (unlikely(!bloom_key_len_valid(len)))
		return -EINVAL;

	if (unlikely(flags & BLOOM_ADD_MAY_SLEEP)) {
		ret = add_sleeping(bloom, key, len, flags);
	} else {
		rcu_read_lock();
		ret = bloom_filter_add(filter_rcu(bloom), key, len, flags);
		rcu_read_unlock();
	}
	if (likely(ret != BLOOM_ADDED_OVERFULL))
		return ret;
	bloom_cpu_add(bloom->stats->overfull, 1);
	return 1;
}
EXPORT_SYMBOL_GPL(bloom_add);

int bloom_remove(struct bloom *bloom, const void *key, size_t len)
{
	struct bloom_filter *filter;
	int err;

	if (!bloom_key_len_valid(len))
		return -EINVAL;
	rcu_read_lock();
	filter = filter_rcu(bloom);
	err = bloom_filter_remove_hash(filter, bloom_hash(&filter->hasher, key, len));
	rcu_read_unlock();
	return err;
}
EXPORT_SYMBOL_GPL(bloom_remove);

int bloom_test_batch(struct bloom *bloom, const struct bloom_keys *keys,
		     struct bloom_results *results)
{
	if (!bloom_batch_begin(keys, results))
		return -EINVAL;
	rcu_read_lock();
	bloom_batch_test(filter_rcu(bloom), keys, results);
	rcu_read_unlock();
	bloom_handle_count(bloom, results->done, results->ones);
	return 0;
}
EXPORT_SYMBOL_GPL(bloom_test_batch);

int bloom_add_batch(struct bloom *bloom, const struct bloom_keys *keys, unsigned int flags,
		    struct bloom_results *results)
{
	struct bloom_body *body;
	size_t overfull = 0;
	int err;

	if (!bloom_batch_begin(keys, results))
		return -EINVAL;

	if (flags & BLOOM_ADD_MAY_SLEEP) {
		body = bloom_body_get(bloom);
		err = bloom_batch_add(bloom_filter_of(body), keys, flags, results, &overfull);
		bloom_body_put(body);
	} else {
		rcu_read_lock();
		err = bloom_batch_add(filter_rcu(bloom), keys, flags, results, &overfull);
		rcu_read_unlock();
	}
	bloom_cpu_add(bloom->stats->overfull, overfull);
	return err;
}
EXPORT_SYMBOL_GPL(bloom_add_batch);

int bloom_remove_batch(struct bloom *bloom, const struct bloom_keys *keys,
		       struct bloom_results *results)
{
	int err;

	if (!bloom_batch_begin(keys, results))
		return -EINVAL;
	rcu_read_lock();
	err = bloom_batch_remove(filter_rcu(bloom), keys, results);
	rcu_read_unlock();
	return err;
}
EXPORT_SYMBOL_GPL(bloom_remove_batch);

int bloom_clear(struct bloom *bloom)
{
	struct bloom_filter *empty = empty_twin(bloom, bloom_handle_charge(bloom));

	if (IS_ERR(empty))
		return PTR_ERR(empty);
	return bloom_handle_replace(bloom, &empty->body, BLOOM_LOAD_REPLACE, 0);
}
EXPORT_SYMBOL_GPL(bloom_clear);

void bloom_swap(struct bloom *a, struct bloom *b)
{
	WARN_ON_ONCE(bloom_handle_swap(a, b));
}
EXPORT_SYMBOL_GPL(bloom_swap);

int bloom_merge(struct bloom *into, struct bloom *from, enum bloom_merge_op op)
{
	struct bloom_body *target = bloom_body_get(into), *source = bloom_body_get(from);
	int err = bloom_filter_merge(bloom_filter_of(target), bloom_filter_of(source), op);

	bloom_body_put(source);
	bloom_body_put(target);
	return err;
}
EXPORT_SYMBOL_GPL(bloom_merge);

int bloom_describe(struct bloom *bloom, struct bloom_info *info)
{
	return bloom_handle_describe(bloom, info, true);
}
EXPORT_SYMBOL_GPL(bloom_describe);
