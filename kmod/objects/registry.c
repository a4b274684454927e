// SPDX-License-Identifier: GPL-2.0
/* Finds each network namespace's objects by name and by id, and creates and destroys them. */
#include <linux/rhashtable.h>
#include <linux/xarray.h>
#include <net/net_namespace.h>
#include <net/netns/generic.h>

#include "port/budget.h"
#include "registry.h"
#include "sysfs.h"

/**
 * struct registry - one namespace's handles
 * @mutex: held to change the tables, which readers search under RCU
 * @names: the handles by name
 * @ids: the handles by id, which is the order of their creation
 * @last_id: the highest id so far
 * @budget: the namespace's memory cap
 */
struct registry {
	struct mutex mutex;
	struct rhashtable names;
	struct xarray ids;
	unsigned long last_id;
	struct bloom_budget *budget;
};

/* A name that is looked up need not be valid, padded or even terminated. */
static u32 hash_name(const void *name, u32 size, u32 seed)
{
	return jhash(name, strnlen(name, BLOOM_NAME_SIZE), seed);
}

static int compare_name(struct rhashtable_compare_arg *arg, const void *handle)
{
	return strncmp(arg->key, ((const struct bloom *)handle)->name, BLOOM_NAME_SIZE);
}

static const struct rhashtable_params name_params = {
	.hashfn = hash_name,
	.obj_cmpfn = compare_name,
	.key_offset = offsetof(struct bloom, name),
	.key_len = BLOOM_NAME_SIZE,
	.head_offset = offsetof(struct bloom, node),
	.nelem_hint = 3,
	.automatic_shrinking = true,
};

static unsigned int registry_id __read_mostly;

struct bloom __rcu *bloom_id_cache[BLOOM_ID_CACHE_SIZE] __read_mostly;
static DEFINE_SPINLOCK(id_cache_lock);

/* Caches @bloom if its slot is free. The initial namespace's objects displace any other's. */
static void id_cache_add(struct bloom *bloom)
{
	struct bloom __rcu **slot = bloom_id_cache_slot(bloom->net, bloom->id);

	spin_lock(&id_cache_lock);
	if (!rcu_access_pointer(*slot) || net_eq(bloom->net, &init_net))
		rcu_assign_pointer(*slot, bloom);
	spin_unlock(&id_cache_lock);
}

static void id_cache_remove(struct bloom *bloom)
{
	struct bloom __rcu **slot = bloom_id_cache_slot(bloom->net, bloom->id);

	spin_lock(&id_cache_lock);
	if (rcu_access_pointer(*slot) == bloom)
		RCU_INIT_POINTER(*slot, NULL);
	spin_unlock(&id_cache_lock);
}

static struct registry *registry_of(struct net *net)
{
	return net_generic(net, registry_id);
}

struct bloom_charge bloom_registry_charge(struct net *net)
{
	return (struct bloom_charge){ .budget = registry_of(net)->budget };
}

struct bloom *bloom_registry_find_rcu(struct net *net, const char *name,
				    const struct bloom_body_ops *ops)
{
	struct bloom *bloom = rhashtable_lookup_fast(&registry_of(net)->names, name, name_params);

	if (unlikely(!bloom))
		return ERR_PTR(bloom_name_valid(name) ? -ENOENT : -EINVAL);
	return !ops || bloom->ops == ops ? bloom : ERR_PTR(-EPROTOTYPE);
}

struct bloom *bloom_registry_get(struct net *net, const char *name,
				  const struct bloom_body_ops *ops)
{
	struct bloom *bloom;

	rcu_read_lock();
	bloom = bloom_registry_find_rcu(net, name, ops);
	if (!IS_ERR(bloom) && !refcount_inc_not_zero(&bloom->refs))
		bloom = ERR_PTR(-ENOENT);
	rcu_read_unlock();
	return bloom;
}

struct bloom *bloom_registry_get_next(struct net *net, u64 after_id)
{
	struct registry *registry = registry_of(net);
	unsigned long id = min_t(u64, after_id, ULONG_MAX);
	struct bloom *bloom;

	mutex_lock(&registry->mutex);
	bloom = xa_find_after(&registry->ids, &id, ULONG_MAX, XA_PRESENT);
	if (bloom)
		refcount_inc(&bloom->refs);
	mutex_unlock(&registry->mutex);
	return bloom ?: ERR_PTR(-ENOENT);
}

struct bloom *bloom_registry_find_id_uncached(struct net *net, u64 id)
{
	return id <= ULONG_MAX ? xa_load(&registry_of(net)->ids, id) : NULL;
}

struct bloom *bloom_registry_pin(struct net *net, const char *name,
				  const struct bloom_body_ops *ops)
{
	struct registry *registry = registry_of(net);
	struct bloom *bloom;

	mutex_lock(&registry->mutex);
	bloom = bloom_registry_get(net, name, ops);
	if (!IS_ERR(bloom))
		atomic_inc(&bloom->users);
	mutex_unlock(&registry->mutex);
	return bloom;
}

/* Registers @bloom. The hash table comes last: once readers can find it, nothing may fail. */
static int link_handle(struct registry *registry, struct bloom *bloom)
{
	int err;

	lockdep_assert_held(&registry->mutex);
	bloom->id = ++registry->last_id;
	err = xa_reserve(&registry->ids, bloom->id, BLOOM_GFP);
	if (err)
		return err;
	err = bloom_sysfs_add(bloom);
	if (err)
		goto release_id;
	err = rhashtable_insert_fast(&registry->names, &bloom->node, name_params);
	if (err)
		goto remove_sysfs;
	xa_store(&registry->ids, bloom->id, bloom, GFP_NOWAIT);
	id_cache_add(bloom);
	return 0;

remove_sysfs:
	bloom_sysfs_remove(bloom);
release_id:
	xa_release(&registry->ids, bloom->id);
	return err;
}

static void unlink_handle(struct registry *registry, struct bloom *bloom)
{
	WRITE_ONCE(bloom->destroyed, true);
	id_cache_remove(bloom);
	rhashtable_remove_fast(&registry->names, &bloom->node, name_params);
	bloom_sysfs_remove(bloom);
}

static int create_object(struct net *net, const char *name, struct bloom_body *body)
{
	struct bloom *bloom = bloom_handle_create(body);
	int err;

	if (IS_ERR(bloom))
		return PTR_ERR(bloom);
	strscpy(bloom->name, name, sizeof(bloom->name));
	bloom->net = net;
	err = link_handle(registry_of(net), bloom);
	if (err)
		bloom_handle_put(bloom);
	return err;
}

int bloom_registry_publish(struct net *net, const char *name, struct bloom_body *body,
			   enum bloom_load_mode mode)
{
	struct registry *registry = registry_of(net);
	struct bloom *bloom;
	int err;

	mutex_lock(&registry->mutex);
	bloom = bloom_registry_find_rcu(net, name, NULL);
	if (bloom == ERR_PTR(-ENOENT)) {
		err = create_object(net, name, body);
	} else if (!IS_ERR(bloom) && mode != BLOOM_LOAD_CREATE) {
		err = bloom_handle_replace(bloom, body, mode, 0);
	} else {
		err = IS_ERR(bloom) ? PTR_ERR(bloom) : -EEXIST;
		bloom_body_put(body);
	}
	mutex_unlock(&registry->mutex);
	return err;
}

int bloom_registry_destroy(struct net *net, const char *name)
{
	struct registry *registry = registry_of(net);
	struct bloom *bloom;
	int err;

	mutex_lock(&registry->mutex);
	bloom = bloom_registry_find_rcu(net, name, NULL);
	err = PTR_ERR_OR_ZERO(bloom);
	if (!err && atomic_read(&bloom->users))
		err = -EBUSY;
	if (!err) {
		xa_erase(&registry->ids, bloom->id);
		unlink_handle(registry, bloom);
	}
	mutex_unlock(&registry->mutex);
	if (!err)
		bloom_handle_put(bloom);
	return err;
}

static int __net_init registry_net_init(struct net *net)
{
	struct registry *registry = registry_of(net);
	int err;

	registry->budget = bloom_budget_create(net_eq(net, &init_net));
	if (!registry->budget)
		return -ENOMEM;
	mutex_init(&registry->mutex);
	xa_init_flags(&registry->ids, XA_FLAGS_ACCOUNT);
	err = rhashtable_init(&registry->names, &name_params);
	if (err)
		bloom_budget_put(registry->budget);
	return err;
}

/* The network stack waits for an RCU grace period between this and registry_net_exit(). */
static void __net_exit registry_net_pre_exit(struct net *net)
{
	struct registry *registry = registry_of(net);
	struct bloom *bloom;
	unsigned long id;

	xa_for_each(&registry->ids, id, bloom) {
		unlink_handle(registry, bloom);
		cond_resched();
	}
}

static void __net_exit registry_net_exit(struct net *net)
{
	struct registry *registry = registry_of(net);
	struct bloom *bloom;
	unsigned long id;

	/*
	 * Free without bloom_handle_put(), whose grace period for each object would hold up the
	 * teardown of every other namespace.
	 */
	xa_for_each(&registry->ids, id, bloom) {
		if (refcount_dec_and_test(&bloom->refs))
			bloom_handle_free(bloom);
		cond_resched();
	}
	xa_destroy(&registry->ids);
	rhashtable_destroy(&registry->names);
	bloom_budget_put(registry->budget);
	mutex_destroy(&registry->mutex);
}

static struct pernet_operations registry_net_ops = {
	.init = registry_net_init,
	.pre_exit = registry_net_pre_exit,
	.exit = registry_net_exit,
	.id = &registry_id,
	.size = sizeof(struct registry),
};

int bloom_registry_init(void)
{
	return register_pernet_subsys(&registry_net_ops);
}

void bloom_registry_exit(void)
{
	unregister_pernet_subsys(&registry_net_ops);
}
