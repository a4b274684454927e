/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A handle is what users hold: it keeps its name and statistics while the body
 * behind it is replaced. Readers reach the body under RCU; callers that sleep
 * take a reference to it instead.
 */
#ifndef BLOOM_OBJECTS_HANDLE_H
#define BLOOM_OBJECTS_HANDLE_H

#include <linux/rcupdate.h>
#include <linux/rhashtable-types.h>

#include "shared/base/body.h"

/* XDP and TC programs are readers by running with bottom halves off. */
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
 * @node: in the namespace's table of names
 * @name: padded with zeroes; empty if the handle is private
 * @destroyed: whether the name has left the registry
 * @refs: references, the registry's and those of @users included
 * @users: holders that keep the name from being destroyed
 * @budget: pays for the handle and for new bodies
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

/* All of these may sleep. */

/* Takes over the reference to @body, even when it returns an error pointer. */
struct bloom *bloom_handle_create(struct bloom_body *body);
void bloom_handle_put(struct bloom *bloom);

/* In place of the last put, when no RCU reader can find the name any more. */
void bloom_handle_free(struct bloom *bloom);

struct bloom_body *bloom_body_get(struct bloom *bloom);
void bloom_body_put(struct bloom_body *body);

/* Who pays for a body that is to replace the present one. */
struct bloom_charge bloom_handle_charge(struct bloom *bloom);

/*
 * Takes over the reference to @body; @mode and @stamp are as for
 * bloom_body_inherit(). Both return -EPROTOTYPE for different types.
 */
int bloom_handle_replace(struct bloom *bloom, struct bloom_body *body, enum bloom_load_mode mode,
			 u64 stamp);
int bloom_handle_swap(struct bloom *a, struct bloom *b);

int bloom_handle_describe(struct bloom *bloom, struct bloom_info *info, bool survey);

#endif /* BLOOM_OBJECTS_HANDLE_H */
