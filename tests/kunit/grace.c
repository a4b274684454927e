// SPDX-License-Identifier: GPL-2.0
/* Whatever frees something that readers see must wait for them. */
#include <linux/bloom.h>
#include <linux/delay.h>
#include <linux/workqueue.h>

#include "../model/check.h"
#include "net/chain.h"
#include "net/rule.h"

struct change {
	struct work_struct work;
	int (*make)(struct change *change);
	struct bloom *bloom;
	struct bloom_rule_spec rule;
	bool begun;
	bool done;
	int err;
};

static void make_change(struct work_struct *work)
{
	struct change *change = container_of(work, struct change, work);

	WRITE_ONCE(change->begun, true);
	change->err = change->make(change);
	WRITE_ONCE(change->done, true);
}

static void check_waits(test_context *test, struct change *change, int (*make)(struct change *))
{
	bool early;

	change->make = make;
	change->begun = false;
	change->done = false;
	rcu_read_lock();
	queue_work(system_dfl_wq, &change->work);
	while (!READ_ONCE(change->begun))
		cpu_relax();
	mdelay(200);
	early = READ_ONCE(change->done);
	rcu_read_unlock();
	flush_work(&change->work);
	CHECK_MSG(!early && !change->err, "%ps: %d", make, change->err);
}

static int clear(struct change *change)
{
	return bloom_clear(change->bloom);
}

static int exchange(struct change *change)
{
	return bloom_handle_swap(change->bloom, change->bloom);
}

static int remove_rule(struct change *change)
{
	return bloom_rule_remove(&init_net, change->rule.id);
}

static int set_rule(struct change *change)
{
	return bloom_rule_set(&init_net, &change->rule);
}

static int destroy(struct change *change)
{
	return bloom_registry_destroy(&init_net, change->rule.list);
}

TEST(changes_wait_for_readers)
{
	static struct change change = { .rule = { "read", .matches = BLOOM_MATCH_SRC } };
	struct bloom_filter *filter = make_filter(test, (struct bloom_params){ .capacity = 1 }, 1);

	INIT_WORK(&change.work, make_change);
	CHECK_EQ(bloom_registry_publish(&init_net, "read", &filter->body, BLOOM_LOAD_CREATE), 0);
	CHECK_EQ(bloom_rule_add(&init_net, &change.rule), 1);
	change.bloom = bloom_get(&init_net, "read");
	check_waits(test, &change, clear);
	check_waits(test, &change, exchange);
	check_waits(test, &change, set_rule);
	check_waits(test, &change, remove_rule);
	bloom_put(change.bloom);
	check_waits(test, &change, destroy);
}

SUITE("grace",
	CASE(changes_wait_for_readers));
