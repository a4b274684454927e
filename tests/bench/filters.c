// SPDX-License-Identifier: GPL-2.0
/*
 * Times the kernel API beside its peers. Each word written to the parameter
 * "run" is one experiment, whose samples go to the kernel log.
 */
#include <linux/bloom.h>
#include <linux/bpf.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sort.h>
#include <linux/vmalloc.h>

#include "../model/random.h"
#include "bench.h"

#define SLICE		8192		/* keys made at a time, off the clock */
#define PASS_KEYS	1000000U	/* at least, in a timed pass */
#define ABSENT		(1U << 31)
#define BATCH		256
#define MOST_KEYS	10000000
#define DEFAULT_HASHES	5		/* of the BPF map */

enum task { TEST, ADD, TEST_BATCH, BUILD };

struct contest {
	struct bloom *bloom;
	struct bpf_map *map;
	u32 keys;
	u32 size;
	u32 hash;
	u8 *slice;
	u64 hits;
	u32 *costs;
};

static noinline void run_bpf(struct contest *c, enum task op, u32 count)
{
	const struct bpf_map_ops *ops = c->map->ops;
	u8 *key = c->slice, *end = key + count * c->size;
	struct bpf_map *map = c->map;
	u32 size = c->size, hits = 0;

	if (op == ADD || op == BUILD)
		for (; key < end; key += size)
			ops->map_push_elem(map, key, BPF_ANY);
	else
		for (; key < end; key += size)
			hits += !ops->map_peek_elem(map, key);
	c->hits += hits;
}

static noinline void run_bloom(struct contest *c, enum task op, u32 count)
{
	u8 *key = c->slice, *end = key + count * c->size;
	struct bloom_keys keys = { .key_size = c->size };
	struct bloom *bloom = c->bloom;
	u32 size = c->size, hits = 0;
	bool each[BATCH];
	struct bloom_results results = { .each = each };

	if (op == TEST)
		for (; key < end; key += size)
			hits += bloom_test(bloom, key, size);
	if (op == ADD)
		for (; key < end; key += size)
			bloom_add(bloom, key, size, 0);
	for (; key < end; key += keys.count * size, count -= keys.count) {
		keys.data = key;
		keys.data_size = end - key;
		keys.count = min_t(u32, count, BATCH);
		if (op == BUILD)
			bloom_add_batch(bloom, &keys, BLOOM_ADD_EXCLUSIVE, &results);
		else
			bloom_test_batch(bloom, &keys, &results);
		hits += results.ones;
	}
	c->hits += hits;
}

typedef void runner(struct contest *c, enum task op, u32 count);

static int compare_costs(const void *a, const void *b)
{
	return (*(const u32 *)a > *(const u32 *)b) - (*(const u32 *)a < *(const u32 *)b);
}

/*
 * Returns the picoseconds a key for @count keys from number @first. It takes the median slice,
 * which the host has not interrupted.
 */
static u64 sweep(struct contest *c, runner *run, enum task op, u32 first, u32 count)
{
	u32 slices = 0, done, n, i;
	u64 start;

	for (done = 0; done < count; done += n) {
		n = min_t(u32, count - done, SLICE);
		for (i = 0; i < n; i++)
			fill_key(c->slice + i * c->size, c->size, first + done + i);
		start = ktime_get_ns();
		run(c, op, n);
		c->costs[slices++] = div_u64((ktime_get_ns() - start) * 1000, n);
		cond_resched();
	}
	sort(c->costs, slices, sizeof(*c->costs), compare_costs, NULL);
	return c->costs[slices / 2];
}

/* Picoseconds a key. Our adds always start from an empty filter; the map's cost the same in any. */
static u64 timed(struct contest *c, runner *run, enum task op, u32 first)
{
	bool adding = op == ADD || op == BUILD;
	u32 count = adding && run == run_bloom ? c->keys : min(c->keys, PASS_KEYS), done;
	u64 spent = 0;

	for (done = 0; done < PASS_KEYS; done += count) {
		if (adding && run == run_bloom) {
			bloom_clear(c->bloom);
			/* Has the host map the new pages, which real kernels need not do. */
			sweep(c, run, TEST_BATCH, ABSENT, c->keys / 100);
		}
		spent += sweep(c, run, op, first ? first + done : 0, count) * count;
	}
	return div_u64(spent, done);
}

static u64 false_positives(struct contest *c, runner *run)
{
	c->hits = 0;
	sweep(c, run, TEST, ABSENT, PASS_KEYS);
	return c->hits;
}

/* Fills both, ours promising the rate that the map is measured to have. */
static int match_error(struct contest *c)
{
	struct bloom_params params = { .capacity = c->keys, .hash = c->hash };
	u64 ours, theirs;

	sweep(c, run_bpf, ADD, 0, c->keys);
	theirs = false_positives(c, run_bpf);
	params.error = theirs * (BLOOM_RATE_ONE / PASS_KEYS);
	for (;; params.error -= params.error / 50) {
		c->bloom = bloom_create(&params);
		if (IS_ERR(c->bloom))
			return PTR_ERR(c->bloom);
		sweep(c, run_bloom, ADD, 0, c->keys);
		ours = false_positives(c, run_bloom);
		if (ours <= theirs)
			break;
		bloom_put(c->bloom);
	}
	pr_info("sample\terror\t%s, %llu hashes, %u keys of %u B\t%llu\t%llu\tBPF map\tppm\n",
		c->hash ? "xxh64" : "jhash", c->map->map_extra, c->keys, c->size,
		ours * 1000000 / PASS_KEYS, theirs * 1000000 / PASS_KEYS);
	return 0;
}

static const char *hash_note(const struct contest *contest)
{
	if (contest->hash == BLOOM_HASH_XXH64)
		return " (xxh64)";
	return contest->map->map_extra == DEFAULT_HASHES ? "" : " (tuned map)";
}

static int against_bpf(struct contest *c)
{
	static const struct {
		const char *name;
		enum task op;
		u32 first;
	} cases[] = {
		{ "test present", TEST, 0 },
		{ "test absent", TEST, ABSENT },
		{ "add", ADD, 0 },
		{ "batch test present", TEST_BATCH, 0 },
		{ "batch test absent", TEST_BATCH, ABSENT },
		{ "bulk build", BUILD, 0 },
	};
	int err = match_error(c), rounds = BENCH_ROUNDS - 2 * (c->keys > PASS_KEYS), i, round;
	char title[80];
	u64 ours;

	if (err)
		return err;
	for (i = 0; i < ARRAY_SIZE(cases) && (!*hash_note(c) || cases[i].op <= ADD); i++) {
		snprintf(title, sizeof(title), "%s%s, %u keys of %u B", cases[i].name,
			 hash_note(c), c->keys, c->size);
		for (round = 0; round < rounds; round++) {
			ours = timed(c, run_bloom, cases[i].op, cases[i].first);
			bench_report("kernel", title, ours,
				     timed(c, run_bpf, cases[i].op, cases[i].first), "BPF map");
		}
	}
	bloom_put(c->bloom);
	return 0;
}

/* An expiring filter gets every fifth key in each generation. The first die in 3 seconds. */
static struct bloom *filled(struct contest *c, u32 kind)
{
	struct bloom_params params = {
		.kind = kind,
		.capacity = kind == BLOOM_KIND_GROWING ? c->keys / 1000 : c->keys,
		.expire = kind == BLOOM_KIND_EXPIRING ? 12 : 0,
	};
	unsigned long opened = jiffies;
	u32 fifth;

	c->bloom = bloom_create(&params);
	for (fifth = 0; fifth < 5 && !IS_ERR(c->bloom); fifth++) {
		while (params.expire && fifth && time_before(jiffies, opened + 3 * HZ + 2))
			msleep(20);
		opened = jiffies;
		for (u32 id = fifth; id < c->keys; id += 5) {
			fill_key(c->slice, c->size, id);
			bloom_add(c->bloom, c->slice, c->size, BLOOM_ADD_MAY_SLEEP);
		}
	}
	return c->bloom;
}

static int against_fixed(struct contest *c, u32 kind)
{
	static const char * const names[] = { "fixed", "counting", "grown 1000x", "expiring" };
	struct bloom *fixed = filled(c, BLOOM_KIND_FIXED), *other = filled(c, kind);
	char title[64];
	u32 i, first;
	u64 ours;

	if (IS_ERR(fixed) || IS_ERR(other))
		return -ENOMEM;
	for (i = 0; i < 2 * BENCH_ROUNDS; i++) {
		first = i % 2 ? ABSENT : 0;
		snprintf(title, sizeof(title), "%s, test %s, %u keys of %u B", names[kind],
			 first ? "absent" : "present", c->keys, c->size);
		c->bloom = other;
		c->hits = 0;
		ours = timed(c, run_bloom, TEST, first);
		if (!first && c->hits < PASS_KEYS)
			break;
		c->bloom = fixed;
		bench_report("kinds", title, ours, timed(c, run_bloom, TEST, first),
			     "fixed filter");
	}
	bloom_put(other);
	bloom_put(fixed);
	return 0;
}

static int run_experiment(const char *text, const struct kernel_param *param)
{
	static u32 costs[MOST_KEYS / SLICE + 1];
	struct contest c = { .slice = vmalloc(SLICE * 64), .costs = costs };
	int err = -EINVAL;
	u32 number;

	if (!c.slice)
		return -ENOMEM;
	if (sscanf(text, "bpf %u %u", &number, &c.keys) == 2 && c.keys <= MOST_KEYS) {
		c.map = bpf_map_get(number);
		err = PTR_ERR_OR_ZERO(c.map);
		if (!err) {
			c.size = c.map->value_size;
			err = c.size <= 64 ? against_bpf(&c) : -EINVAL;
			c.hash = BLOOM_HASH_XXH64;
			if (!err && c.size == 64 && c.map->map_extra == DEFAULT_HASHES)
				err = against_bpf(&c);
			bpf_map_put(c.map);
		}
	} else if (sscanf(text, "kind %u %u", &number, &c.keys) == 2 &&
		   number <= BLOOM_KIND_EXPIRING && c.keys <= MOST_KEYS) {
		c.size = 16;
		err = against_fixed(&c, number);
	}
	vfree(c.slice);
	return err;
}

static const struct kernel_param_ops run_ops = { .set = run_experiment };
module_param_cb(run, &run_ops, NULL, 0200);

MODULE_DESCRIPTION("Benchmarks of the Bloom filter API");
MODULE_LICENSE("GPL");
MODULE_IMPORT_NS(BPF_INTERNAL);
