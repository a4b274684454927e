/* SPDX-License-Identifier: GPL-2.0 */
/* The names of each network namespace. All of this may sleep. */
#ifndef BLOOM_REGISTRY_H
#define BLOOM_REGISTRY_H

#include <net/net_namespace.h>

#include "handle.h"

int bloom_registry_init(void);
void bloom_registry_exit(void);

struct bloom_payer bloom_registry_payer(struct net *net);

/*
 * These return a reference for bloom_handle_put(), or an error pointer:
 * -EINVAL for a bad name, -ENOENT if there is none. With @ops, a body of
 * another type gives -EPROTOTYPE.
 */
struct bloom *bloom_registry_find(struct net *net, const char *name,
				  const struct bloom_body_ops *ops);
struct bloom *bloom_registry_next(struct net *net, u64 after_id);

/* For a caller within RCU, and so in any context. These take no reference. */
struct bloom *bloom_registry_lookup(struct net *net, const char *name,
				    const struct bloom_body_ops *ops);
struct bloom *bloom_registry_search(struct net *net, u64 id);

/* A cache for all namespaces, since a search takes longer than a test. */
#define BLOOM_SHORTCUTS 1024
extern struct bloom __rcu *bloom_shortcuts[BLOOM_SHORTCUTS];

static __always_inline struct bloom __rcu **bloom_shortcut(const struct net *net, u64 id)
{
	return &bloom_shortcuts[(net->hash_mix + id) % BLOOM_SHORTCUTS];
}

/* The handle of @id, or NULL. */
static __always_inline struct bloom *bloom_registry_peek(struct net *net, u64 id)
{
	struct bloom *bloom = bloom_dereference(*bloom_shortcut(net, id));

	if (likely(bloom && bloom->id == id && bloom->net == net))
		return bloom;
	return bloom_registry_search(net, id);
}

/* As bloom_registry_find(), for bloom_put(). Until then the name stays. */
struct bloom *bloom_registry_hold(struct net *net, const char *name,
				  const struct bloom_body_ops *ops);

/* Takes over the reference to @body. Creates the name, or replaces as @mode says. */
int bloom_registry_publish(struct net *net, const char *name, struct bloom_body *body,
			   enum bloom_load_mode mode);

/* Returns -EBUSY while the name is held. */
int bloom_registry_destroy(struct net *net, const char *name);

#endif /* BLOOM_REGISTRY_H */
