/* SPDX-License-Identifier: GPL-2.0 */
/* The names of each network namespace. All of this may sleep. */
#ifndef BLOOM_OBJECTS_REGISTRY_H
#define BLOOM_OBJECTS_REGISTRY_H

#include <net/net_namespace.h>

#include "handle.h"

int bloom_registry_init(void);
void bloom_registry_exit(void);

struct bloom_charge bloom_registry_charge(struct net *net);

/*
 * These return a reference for bloom_handle_put(), or an error pointer:
 * -EINVAL for a bad name, -ENOENT if there is none. With @ops, a body of
 * another type gives -EPROTOTYPE.
 */
struct bloom *bloom_registry_get(struct net *net, const char *name,
				  const struct bloom_body_ops *ops);
struct bloom *bloom_registry_get_next(struct net *net, u64 after_id);

/* For a caller within RCU, and so in any context. These take no reference. */
struct bloom *bloom_registry_find_rcu(struct net *net, const char *name,
				    const struct bloom_body_ops *ops);
struct bloom *bloom_registry_find_id_uncached(struct net *net, u64 id);

/* A cache for all namespaces, since a search takes longer than a test. */
#define BLOOM_ID_CACHE_SIZE 1024
extern struct bloom __rcu *bloom_id_cache[BLOOM_ID_CACHE_SIZE];

static __always_inline struct bloom __rcu **bloom_id_cache_slot(const struct net *net, u64 id)
{
	return &bloom_id_cache[(net->hash_mix + id) % BLOOM_ID_CACHE_SIZE];
}

/* The handle of @id, or NULL. */
static __always_inline struct bloom *bloom_registry_find_id_rcu(struct net *net, u64 id)
{
	struct bloom *bloom = bloom_dereference(*bloom_id_cache_slot(net, id));

	if (likely(bloom && bloom->id == id && bloom->net == net))
		return bloom;
	return bloom_registry_find_id_uncached(net, id);
}

/* As bloom_registry_get(), for bloom_put(). Until then the name stays. */
struct bloom *bloom_registry_pin(struct net *net, const char *name,
				  const struct bloom_body_ops *ops);

/* Takes over the reference to @body. Creates the name, or replaces as @mode says. */
int bloom_registry_publish(struct net *net, const char *name, struct bloom_body *body,
			   enum bloom_load_mode mode);

/* Returns -EBUSY while the name is held. */
int bloom_registry_destroy(struct net *net, const char *name);

#endif /* BLOOM_OBJECTS_REGISTRY_H */
