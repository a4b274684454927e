/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A handle is the module's side of one object: a filter or a blocklist. It keeps the object's name
 * and counters while the contents, its "body", are replaced. Rules and other modules hold handles,
 * so they follow a reload without being told.
 *
 * Readers reach the body under RCU, in any context. Callers that sleep take a reference with
 * bloom_body_get() instead. One global mutex serialises the replacing of bodies.
 */
#ifndef BLOOM_OBJECTS_HANDLE_H
#define BLOOM_OBJECTS_HANDLE_H

#include <linux/rcupdate.h>
#include <linux/rhashtable-types.h>

#include "shared/base/body.h"

/* Like rcu_dereference(), but also for XDP and TC programs, which only turn bottom halves off. */
#define bloom_dereference(pointer) rcu_dereference_check(pointer, rcu_read_lock_bh_held())

struct bloom_stats {
	unsigned long tests;
	unsigned long hits;
	unsigned long overfull;
};

/**
 * struct bloom - a handle
 * @body: the contents, always with the operations @ops
 * @stats: counts since the handle was made
 * @ops: the type of @body
 * @id: never used again in its namespace
 * @net: its namespace while it is registered
 * @node: links it into the registry's hash table
 * @name: padded with zeroes; empty if the handle is private
 * @destroyed: whether it has left the registry
 * @refs: references, the registry's and those of @users included
 * @users: the rules and modules that have pinned it; it cannot be destroyed meanwhile
 * @budget: is charged for the handle and for its new bodies
 * @device: its directory in sysfs
 */
struct bloom {
	struct bloom_body __rcu *body;
	struct bloom_stats __percpu *stats;
	const struct bloom_body_ops *ops;
	unsigned long id;
	struct net *net;
	struct rhash_head node;
	char name[BLOOM_NAME_SIZE];
	bool destroyed;
	refcount_t refs ____cacheline_aligned_in_smp;
	atomic_t users;
	struct bloom_budget *budget;
	struct device *device;
};

static __always_inline void bloom_handle_count(struct bloom *bloom, size_t tests, size_t hits)
{
	struct bloom_stats __percpu *stats = bloom->stats;

	bloom_cpu_add(stats->tests, tests);
	bloom_cpu_add(stats->hits, hits);
}

static inline bool bloom_handle_damaged(struct bloom *bloom)
{
	bool damaged;

	rcu_read_lock();
	damaged = rcu_dereference(bloom->body)->damaged;
	rcu_read_unlock();
	return damaged;
}

/* The functions below may sleep. */

/*
 * Makes a private handle. Takes over the reference to @body, even if it returns an error pointer.
 */
struct bloom *bloom_handle_create(struct bloom_body *body);
void bloom_handle_put(struct bloom *bloom);

/*
 * Frees a handle whose last reference is gone, without waiting for an RCU grace period. The caller
 * must know that no reader can still find it.
 */
void bloom_handle_free(struct bloom *bloom);

struct bloom_body *bloom_body_get(struct bloom *bloom);
void bloom_body_put(struct bloom_body *body);

/* Returns the charge for a body that is to replace the current one, whose size is its credit. */
struct bloom_charge bloom_handle_charge(struct bloom *bloom);

/*
 * Replaces the body, and waits for the old one's readers. Takes over the reference to @body. @mode,
 * @stamp and the errors are those of bloom_body_inherit().
 */
int bloom_handle_replace(struct bloom *bloom, struct bloom_body *body, enum bloom_load_mode mode,
			 u64 stamp);

/* Exchanges the bodies. Returns -EPROTOTYPE if one is a filter and the other a blocklist. */
int bloom_handle_swap(struct bloom *a, struct bloom *b);

/* Fills in @info. With @survey, also the fields that take a pass over the contents. */
int bloom_handle_describe(struct bloom *bloom, struct bloom_info *info, bool survey);

#endif /* BLOOM_OBJECTS_HANDLE_H */
