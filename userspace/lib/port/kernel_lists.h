/* SPDX-License-Identifier: MIT */
/*
 * The kernel's linked lists, locks and RCU, as far as the shared table of flows uses them. Here one
 * thread has a table to itself, so there is nothing to lock and nobody to wait for.
 */
#ifndef KBLOOM_PORT_KERNEL_LISTS_H
#define KBLOOM_PORT_KERNEL_LISTS_H

#include "kernel_idioms.h"

struct list_head {
	struct list_head *next, *prev;
};

#define INIT_LIST_HEAD(list)			((list)->next = (list)->prev = (list))
#define list_empty(list)			((list)->next == (list))
#define list_first_entry(list, type, member)	container_of((list)->next, type, member)

static inline void list_add_tail(struct list_head *entry, struct list_head *list)
{
	*entry = (struct list_head){ list, list->prev };
	list->prev->next = entry;
	list->prev = entry;
}

static inline void list_del(struct list_head *entry)
{
	entry->prev->next = entry->next;
	entry->next->prev = entry->prev;
}

static inline void list_move_tail(struct list_head *entry, struct list_head *list)
{
	list_del(entry);
	list_add_tail(entry, list);
}

typedef bool spinlock_t;

#define __acquires(lock)
#define __releases(lock)
#define spin_lock_init(lock)		((void)(lock))
#define spin_lock(lock)			((void)(lock))
#define spin_unlock(lock)		((void)(lock))
#define spin_lock_bh(lock)		((void)(lock))
#define spin_unlock_bh(lock)		((void)(lock))
#define lockdep_assert_held(lock)	((void)(lock))

typedef long atomic_long_t;

#define atomic_long_read(count)		(*(count))
#define atomic_long_add(change, count)	(*(count) += (change))

struct rcu_head {
	void *unused;
};

#define __rcu
#define rcu_read_lock()				((void)0)
#define rcu_read_unlock()			((void)0)
#define rcu_access_pointer(p)			(p)
#define rcu_dereference(p)			(p)
#define rcu_dereference_protected(p, held)	(p)
#define rcu_assign_pointer(p, value)		((p) = (value))
#define RCU_INIT_POINTER(p, value)		((p) = (value))
#define kfree_rcu(p, member)			free(p)

#endif /* KBLOOM_PORT_KERNEL_LISTS_H */
