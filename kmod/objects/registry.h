/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The registry holds each network namespace's objects (filters and blocklists), by name and by id.
 *
 * The _rcu functions work in any context, under the RCU read lock, and take no reference. The
 * others may sleep; those that change the registry take the namespace's mutex.
 */
#ifndef BLOOM_OBJECTS_REGISTRY_H
#define BLOOM_OBJECTS_REGISTRY_H

#include <net/net_namespace.h>

#include "handle.h"

int bloom_registry_init(void);
void bloom_registry_exit(void);

/* Returns the charge for a new object in @net. */
struct bloom_charge bloom_registry_charge(struct net *net);

/*
 * Returns a reference for bloom_handle_put(), or an error pointer: -EINVAL for a bad name, -ENOENT
 * if no object has it, or -EPROTOTYPE if @ops is given and the object is of another type.
 */
struct bloom *bloom_registry_get(struct net *net, const char *name,
				 const struct bloom_body_ops *ops);

/* The same for the object with the lowest id above @after_id. */
struct bloom *bloom_registry_get_next(struct net *net, u64 after_id);

/* As bloom_registry_get(), but the handle is valid only until the RCU read lock is dropped. */
struct bloom *bloom_registry_find_rcu(struct net *net, const char *name,
				      const struct bloom_body_ops *ops);

/* The slow path of bloom_registry_find_id_rcu(). */
struct bloom *bloom_registry_find_id_uncached(struct net *net, u64 id);

/*
 * A direct-mapped cache of ids, for all namespaces. BPF programs find their object by id for each
 * packet, and the registry's own search would take longer than the lookup that follows.
 */
#define BLOOM_ID_CACHE_SIZE 1024
extern struct bloom __rcu *bloom_id_cache[BLOOM_ID_CACHE_SIZE];

static __always_inline struct bloom __rcu **bloom_id_cache_slot(const struct net *net, u64 id)
{
	return &bloom_id_cache[(net->hash_mix + id) % BLOOM_ID_CACHE_SIZE];
}

/* Returns the handle with @id if it is in the cache, and else NULL. */
static __always_inline struct bloom *bloom_registry_find_id_cached(struct net *net, u64 id)
{
	struct bloom *bloom = bloom_dereference(*bloom_id_cache_slot(net, id));

	return likely(bloom && bloom->id == id && bloom->net == net) ? bloom : NULL;
}

/* Returns the handle with @id, or NULL. */
static __always_inline struct bloom *bloom_registry_find_id_rcu(struct net *net, u64 id)
{
	return bloom_registry_find_id_cached(net, id) ?: bloom_registry_find_id_uncached(net, id);
}

/* As bloom_registry_get(), but the object also cannot be destroyed until bloom_put(). */
struct bloom *bloom_registry_pin(struct net *net, const char *name,
				 const struct bloom_body_ops *ops);

/*
 * Creates the object @name with @body, or replaces its contents as @mode says. Takes over the
 * reference to @body, even if it fails.
 */
int bloom_registry_publish(struct net *net, const char *name, struct bloom_body *body,
			   enum bloom_load_mode mode);

/* Returns -EBUSY while the object is pinned. */
int bloom_registry_destroy(struct net *net, const char *name);

#endif /* BLOOM_OBJECTS_REGISTRY_H */
