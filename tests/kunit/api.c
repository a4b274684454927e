// SPDX-License-Identifier: GPL-2.0
/* The exported API: names, contexts, and several CPUs at once. */
#include <linux/bloom.h>
#include <linux/delay.h>
#include <linux/kthread.h>

#include "../model/check.h"

#define RACE_KEYS	30000
#define WRITERS		2

/* A thread that adds keys and says how far it has got. */
struct writer {
	struct task_struct *task;
	struct bloom *bloom;
	u32 first;
	u32 step;
	u32 added;
	int err;
};

static struct bloom *create(test_context *test, struct bloom_params params)
{
	struct bloom *bloom = bloom_create(&params);

	CHECK(!IS_ERR(bloom));
	return bloom;
}

static bool has(struct bloom *bloom, u32 id)
{
	return bloom_test(bloom, &id, sizeof(id));
}

static int add(struct bloom *bloom, u32 id, unsigned int flags)
{
	return bloom_add(bloom, &id, sizeof(id), flags);
}

static struct bloom_info info_of(test_context *test, struct bloom *bloom)
{
	struct bloom_info info;

	CHECK_EQ(bloom_describe(bloom, &info), 0);
	return info;
}

TEST(jhash_is_the_kernels_own)
{
	u8 key[64];
	u32 len, start;

	fill_key(key, sizeof(key), 1);
	for (len = 1; len <= sizeof(key); len++) {
		start = JHASH_INITVAL + len + 7;
		CHECK_EQ(bloom_lookup3(key, len, start, start, start, 0) >> 32, jhash(key, len, 7));
	}
}

static int publish(test_context *test, const char *name, u32 id)
{
	struct bloom_filter *filter = make_filter(test, (struct bloom_params){}, id);

	bloom_filter_add(filter, &id, sizeof(id), 0);
	return bloom_registry_publish(&init_net, name, &filter->body, BLOOM_LOAD_REPLACE);
}

TEST(a_held_name_follows_reloads_and_stays)
{
	struct bloom *bloom;

	CHECK_EQ(PTR_ERR(bloom_get(&init_net, "held")), -ENOENT);
	CHECK_EQ(PTR_ERR(bloom_get(&init_net, "a/b")), -EINVAL);
	CHECK_EQ(publish(test, "held", 1), 0);
	bloom = bloom_get(&init_net, "held");
	CHECK(!IS_ERR(bloom) && has(bloom, 1));
	CHECK_EQ(publish(test, "held", 2), 0);
	CHECK(has(bloom, 2) && !has(bloom, 1));
	CHECK_EQ(info_of(test, bloom).tests, 3);
	CHECK_EQ(info_of(test, bloom).hits, 2);
	CHECK_EQ(bloom_clear(bloom), 0);
	CHECK(!has(bloom, 2));

	CHECK_EQ(bloom_registry_destroy(&init_net, "held"), -EBUSY);
	bloom_put(bloom);
	CHECK_EQ(bloom_registry_destroy(&init_net, "held"), 0);
}

TEST(a_forced_add_is_kept_and_counted)
{
	struct bloom *bloom = create(test, (struct bloom_params){ .capacity = 10 });
	u32 id = 0;

	CHECK_EQ(bloom_add(bloom, "", 0, 0), -EINVAL);
	while (add(bloom, id, 0) >= 0)
		CHECK(id++ < 1000);
	CHECK_EQ(info_of(test, bloom).overfull, 0);
	CHECK_EQ(add(bloom, id, BLOOM_ADD_FORCE), 1);
	CHECK(has(bloom, id));
	CHECK_EQ(info_of(test, bloom).overfull, 1);
	bloom_put(bloom);
}

/* The worker cannot keep up with this, so some keys overfill a stage. */
TEST(atomic_adds_outrun_growth_and_lose_nothing)
{
	struct bloom_params params = { .kind = BLOOM_KIND_GROWING, .capacity = 8 };
	struct bloom *bloom = create(test, params);
	int refused = 0;
	u32 id;

	for (id = 0; id < 2000; id++) {
		if (id % 200 == 0)
			msleep(20);
		local_bh_disable();
		refused += add(bloom, id, 0) < 0;
		local_bh_enable();
	}
	CHECK_EQ(refused, 0);
	for (id = 0; id < 2000; id++)
		CHECK(has(bloom, id));
	CHECK(info_of(test, bloom).stages >= 3);
	bloom_put(bloom);
}

static void use_in_interrupt(void *data)
{
	struct writer *writer = data;
	u32 ids[64], i;
	struct bloom_keys keys = { ids, sizeof(ids), NULL, sizeof(*ids), ARRAY_SIZE(ids) };
	struct bloom_results results = {};

	for (i = 0; i < ARRAY_SIZE(ids); i++)
		ids[i] = i;
	writer->err = bloom_add_batch(writer->bloom, &keys, 0, &results);
	if (!writer->err)
		writer->err = bloom_test_batch(writer->bloom, &keys, &results);
	writer->added = results.ones;
	bloom_remove_batch(writer->bloom, &keys, &results);
}

static struct bloom_params race_params(u32 kind)
{
	return (struct bloom_params){
		.kind = kind,
		.capacity = kind == BLOOM_KIND_GROWING ? 1000 : WRITERS * RACE_KEYS,
		.error = kind == BLOOM_KIND_FIXED ? PERCENT : PERCENT / 100,
		.expire = kind == BLOOM_KIND_EXPIRING ? 1000 : 0,
	};
}

TEST(every_kind_works_in_an_interrupt)
{
	struct writer writer = {};
	u32 kind;

	for (kind = 0; kind <= BLOOM_KIND_EXPIRING; kind++) {
		writer.bloom = create(test, race_params(kind));
		CHECK_EQ(smp_call_function_single(!raw_smp_processor_id(), use_in_interrupt,
						  &writer, true),
			 0);
		CHECK_EQ(writer.err, 0);
		CHECK_EQ(writer.added, 64);
		CHECK_EQ(has(writer.bloom, 5), kind != BLOOM_KIND_COUNTING);
		bloom_put(writer.bloom);
	}
}

static int write_keys(void *data)
{
	struct writer *writer = data;
	int ret;
	u32 i;

	for (i = 0; i < RACE_KEYS; i++) {
		ret = add(writer->bloom, writer->first + i * writer->step, 0);
		writer->err = min(writer->err, ret);
		smp_store_release(&writer->added, i + 1);	/* for progress() */
		if (i % 1000 == 0)
			usleep_range(500, 1000);
	}
	while (!kthread_should_stop())
		msleep(20);
	return 0;
}

static u32 progress(struct writer *writer)
{
	return smp_load_acquire(&writer->added);	/* from write_keys() */
}

/* The writers are in memory that outlives a failed check. */
static struct writer *start_writers(test_context *test, struct bloom *bloom, bool same_keys)
{
	struct writer *writers = kcalloc(WRITERS, sizeof(*writers), GFP_KERNEL);
	int i;

	CHECK(writers && num_online_cpus() >= WRITERS);
	for (i = 0; i < WRITERS; i++) {
		writers[i].bloom = bloom;
		writers[i].first = same_keys ? 0 : i;
		writers[i].step = same_keys ? 1 : WRITERS;
		writers[i].task = kthread_create(write_keys, &writers[i], "bloom-test/%d", i);
		CHECK(!IS_ERR(writers[i].task));
		kthread_bind(writers[i].task, i);
		wake_up_process(writers[i].task);
	}
	return writers;
}

static void finish_writers(test_context *test, struct writer *writers)
{
	u32 i;

	for (i = 0; i < WRITERS; i++) {
		while (progress(&writers[i]) < RACE_KEYS)
			msleep(20);
		kthread_stop(writers[i].task);
		CHECK_EQ(writers[i].err, 0);
	}
	kfree(writers);
}

static void check_copy(test_context *test, struct bloom *bloom, struct writer *writer)
{
	struct bloom_body *body = bloom_body_get(bloom);
	u32 before = progress(writer), id;
	struct test_image image;

	save_image(test, body, &image);
	bloom_body_put(body);
	body = load_image(&image);
	bloom_free(image.data);
	CHECK(!IS_ERR(body));
	for (id = writer->first; before--; id += writer->step)
		CHECK(bloom_filter_test(bloom_filter_of(body), &id, sizeof(id)));
	bloom_body_put(body);
}

TEST(testers_and_copies_see_every_finished_add)
{
	struct writer *writers, *writer;
	struct bloom *bloom;
	u32 kind, round, seen, id;

	for (kind = 0; kind <= BLOOM_KIND_EXPIRING; kind++) {
		bloom = create(test, race_params(kind));
		writers = start_writers(test, bloom, false);
		for (round = 0, seen = 0; seen < RACE_KEYS; round++) {
			writer = &writers[round % WRITERS];
			seen = progress(writer);
			CHECK(!seen || has(bloom, writer->first + (seen - 1) * writer->step));
			if (round % 1001 == 1000)
				check_copy(test, bloom, writer);
			cond_resched();
		}
		finish_writers(test, writers);
		for (id = 0; id < WRITERS * RACE_KEYS; id++)
			CHECK(has(bloom, id));
		bloom_put(bloom);
	}
}

TEST(racing_adds_of_one_key_count_it_once)
{
	struct bloom_params params = { .capacity = RACE_KEYS, .error = PERCENT / 10000 };
	struct bloom *bloom = create(test, params);
	struct bloom_body *body = bloom_body_get(bloom);

	finish_writers(test, start_writers(test, bloom, true));
	CHECK(bloom_tally_sum(&bloom_filter_of(body)->stages[0].used) <= RACE_KEYS);
	bloom_body_put(body);
	bloom_put(bloom);
}

static int read_one_key(void *data)
{
	struct writer *reader = data;

	while (!kthread_should_stop()) {
		reader->err += !has(reader->bloom, 42);
		WRITE_ONCE(reader->added, reader->added + 1);
		cond_resched();
	}
	return 0;
}

TEST(a_reader_misses_nothing_during_swaps)
{
	static struct writer reader;
	struct bloom *next;
	u32 i;

	reader.bloom = create(test, race_params(0));
	CHECK_EQ(add(reader.bloom, 42, 0), 1);
	reader.task = kthread_run(read_one_key, &reader, "bloom-test");
	CHECK(!IS_ERR(reader.task));
	for (i = 0; i < 40; i++) {
		next = create(test, race_params(i % 4));
		CHECK_EQ(add(next, 42, BLOOM_ADD_EXCLUSIVE), 1);
		bloom_swap(reader.bloom, next);
		bloom_put(next);
	}
	kthread_stop(reader.task);
	CHECK(reader.added > 1000);
	CHECK_EQ(reader.err, 0);
	bloom_put(reader.bloom);
}

TEST(private_filters_merge)
{
	struct bloom *all = create(test, race_params(0)), *part = bloom_create_like(all);
	struct bloom *stranger = create(test, race_params(0));

	CHECK(!IS_ERR(part));
	CHECK_EQ(add(part, 1, 0), 1);
	CHECK_EQ(bloom_merge(stranger, part, BLOOM_UNION), -EXDEV);
	CHECK_EQ(bloom_merge(all, part, BLOOM_UNION), 0);
	CHECK(has(all, 1) && !has(stranger, 1));
	bloom_put(stranger);
	bloom_put(part);
	bloom_put(all);
}

SUITE("api",
	CASE(jhash_is_the_kernels_own),
	CASE(a_held_name_follows_reloads_and_stays),
	CASE(a_forced_add_is_kept_and_counted),
	CASE(atomic_adds_outrun_growth_and_lose_nothing),
	CASE(every_kind_works_in_an_interrupt),
	CASE(testers_and_copies_see_every_finished_add),
	CASE(racing_adds_of_one_key_count_it_once),
	CASE(a_reader_misses_nothing_during_swaps),
	CASE(private_filters_merge));
