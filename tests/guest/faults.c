// SPDX-License-Identifier: MIT
/* Each allocation and user copy of a request fails in turn. */
#include <sys/mman.h>

#include "start.h"

#define ENTRIES		"192.0.2.1 198.51.100.0/24 2001:db8::/32 bad.example a.example/b"
#define LONG_KEY	300

static char long_key[LONG_KEY + 1];
static u8 image[1 << 16];
static size_t injected;

static void prepare(test_context *test)
{
	const char *typed = "typed.example";

	if (!allow_faults())
		skip();
	fail_pages(false);
	mlockall(MCL_CURRENT);
	memset(long_key, 'k', LONG_KEY);
	start(test);
	CHECK_EQ(CREATE("counting", BLOOM_KIND_COUNTING, .capacity = 100), 0);
	CHECK_EQ(CREATE("growing", BLOOM_KIND_GROWING, .capacity = 1, .error = PERCENT / 1000), 0);
	CHECK(KEY(ADD, "f", "k") == 1 && KEY(ADD, "growing", "k") == 1);
	CHECK(KEY(ADD, "counting", long_key) == 1);
	CHECK(!load_list("list", ENTRIES) && !kbloom_edit("list", KBLOOM_BLOCK, &typed, 1));
}

/* Of every name, image, number of bans and rule. */
static u64 digest(test_context *test)
{
	static u8 saved[sizeof(image)];
	struct bloom_ioc_image save = { .data = (uintptr_t)saved };
	struct bloom_rule_spec rule = {};
	struct bloom_ban_stats stats;
	struct bloom_info info = {};
	u64 sum = 0;

	while (!call(BLOOM_IOC_NEXT, &info)) {
		memcpy(save.name, info.name, sizeof(save.name));
		save.size = sizeof(saved);
		CHECK_EQ(call(BLOOM_IOC_SAVE, &save), 0);
		sum = XXH64(saved, save.size, sum + info.id);
		if (!kbloom_ban_stats(info.name, &stats))
			sum += stats.bans;
	}
	while (!call(BLOOM_IOC_RULE_NEXT, &rule))
		sum = XXH64(&rule, sizeof(rule), sum);
	return sum;
}

static int call_failing(u32 nth, unsigned long request, void *arg, bool *came)
{
	int file = arm_fault(nth), ret = call(request, arg);

	*came = disarm_fault(file);
	injected += *came;
	return ret;
}

/*
 * A failure must leave all as it was. The kernel gets by without some allocations,
 * and after such a success @undo, unless it is NULL, lets the request be made again.
 */
static void sweep(test_context *test, unsigned long request, const void *arg, void (*undo)(void))
{
	u64 before = digest(test);
	bool came = true;
	u8 copy[sizeof(struct bloom_rule_spec)];
	u32 nth;
	int ret;

	for (nth = 1; came; nth++) {
		memcpy(copy, arg, _IOC_SIZE(request));
		ret = call_failing(nth, request, copy, &came);
		CHECK_MSG(ret >= 0 || (came && (ret == -ENOMEM || ret == -EFAULT)),
			  "request %lu, fault %u: %d", _IOC_NR(request), nth, ret);
		CHECK_MSG(ret >= 0 || digest(test) == before, "request %lu, fault %u: a change",
			  _IOC_NR(request), nth);
		if (ret >= 0 && undo)
			undo();
		if (ret >= 0)
			before = digest(test);
	}
	CHECK(nth > 2);
}

static void fail_each(test_context *test, unsigned long request, const void *arg,
		      void (*undo)(void))
{
	fail_pages(true);
	sweep(test, request, arg, undo);
	fail_pages(false);
	sweep(test, request, arg, undo);
}

#define FAIL_EACH(undo, request, type, ...) \
	fail_each(test, BLOOM_IOC_##request, &(struct type){ __VA_ARGS__ }, undo)

static void create_new(void)
{
	CREATE("new");
}

static void destroy_new(void)
{
	CALL(DESTROY, bloom_ioc_name, "new");
}

static void remove_rule(void)
{
	struct bloom_rule_spec rule = {};

	call(BLOOM_IOC_RULE_NEXT, &rule);
	call(BLOOM_IOC_RULE_REMOVE, &rule);
}

/* A change that fails leaves the old rule, with its hooks; one that succeeds is the new rule. */
static void change_rule_with_faults(test_context *test)
{
	struct bloom_rule_spec rule = {};

	CHECK_EQ(call(BLOOM_IOC_RULE_NEXT, &rule), 0);
	rule.revision = 0;
	rule.paused_until = BLOOM_PAUSE_FOREVER;
	fail_each(test, BLOOM_IOC_RULE_PAUSE, &rule, NULL);
	rule.hook = BLOOM_HOOK_FORWARD;
	rule.flags = BLOOM_RULE_NEW;
	CHECK(!kbloom_rule_parse(&rule, "from", "@f") &&
	      !kbloom_rule_parse(&rule, "not-from", "@list"));
	fail_each(test, BLOOM_IOC_RULE_SET, &rule, NULL);
	rule.hook = BLOOM_HOOK_PREROUTING;
	rule.flags = 0;
	rule.matches = BLOOM_MATCH_ALL_NAMES;
	rule.action = BLOOM_ACTION_REJECT;
	fail_each(test, BLOOM_IOC_RULE_SET, &rule, NULL);
}

static void add_long_key(void)
{
	KEY(ADD, "counting", long_key);
}

static void shrink_growing(void)
{
	CALL(CLEAR, bloom_ioc_name, "growing");
	KEY(ADD, "growing", "k");
}

TEST(reading_and_changing_keys)
{
	uintptr_t key = (uintptr_t)long_key;
	struct bloom_span span = { 0, LONG_KEY };
	bool result;

	prepare(test);
	FAIL_EACH(NULL, INFO, bloom_info, "f");
	FAIL_EACH(NULL, NEXT, bloom_info);
	FAIL_EACH(NULL, DAMAGED, bloom_ioc_name, "f");
	FAIL_EACH(NULL, INSPECTION, bloom_inspection);
	FAIL_EACH(NULL, EVENT_STATS, bloom_event_stats);
	FAIL_EACH(NULL, SOURCE_NEXT, bloom_ioc_source, "list");
	FAIL_EACH(NULL, TEST, bloom_ioc_key, "f", key, LONG_KEY);
	FAIL_EACH(NULL, TEST_BATCH, bloom_ioc_batch, "f", key, LONG_KEY, (uintptr_t)&span,
		  (uintptr_t)&result, 1);
	FAIL_EACH(NULL, CHECK, bloom_ioc_check, "list", key, 100);
	FAIL_EACH(NULL, ADD, bloom_ioc_key, "f", key, LONG_KEY);
	FAIL_EACH(shrink_growing, ADD, bloom_ioc_key, "growing", key, LONG_KEY);
	FAIL_EACH(add_long_key, REMOVE, bloom_ioc_key, "counting", key, LONG_KEY);
}

TEST(making_and_replacing)
{
	prepare(test);
	FAIL_EACH(destroy_new, CREATE, bloom_ioc_create, "new",
		  { BLOOM_KIND_COUNTING, .capacity = 1000 });
	FAIL_EACH(NULL, CLEAR, bloom_ioc_name, "f");
	FAIL_EACH(NULL, SWAP, bloom_ioc_swap, "f", "counting");
	create_new();
	FAIL_EACH(create_new, DESTROY, bloom_ioc_name, "new");
	FAIL_EACH(remove_rule, RULE_ADD, bloom_rule_spec, "list", .matches = 63,
		  .action = BLOOM_ACTION_REJECT);
	CHECK_EQ(CALL(RULE_ADD, bloom_rule_spec, "list", .matches = 1), 1);
	FAIL_EACH(NULL, RULE_NEXT, bloom_rule_spec);
	change_rule_with_faults(test);
}

static struct bloom_ioc_image image_of(test_context *test, const char *name, u32 mode)
{
	struct bloom_ioc_image arg = { .data = (uintptr_t)image, sizeof(image), mode };

	strcpy(arg.name, name);
	fail_each(test, BLOOM_IOC_SAVE, &arg, NULL);
	CHECK_EQ(call(BLOOM_IOC_SAVE, &arg), 0);
	return arg;
}

TEST(saving_and_loading)
{
	struct bloom_ioc_image arg;

	prepare(test);
	CHECK_EQ(KEY(ADD, "growing", "second stage"), 1);
	arg = image_of(test, "growing", 0);
	fail_each(test, BLOOM_IOC_LOAD, &arg, NULL);
	arg = image_of(test, "counting", 0);
	arg.mode = BLOOM_LOAD_UNION;
	fail_each(test, BLOOM_IOC_LOAD, &arg, NULL);

	arg = image_of(test, "list", BLOOM_LOAD_TYPED);
	arg.stamp = get_unaligned_le64(image + 40);
	fail_each(test, BLOOM_IOC_LOAD, &arg, NULL);
	arg = image_of(test, "list", 0);
	arg.mode = BLOOM_LOAD_FEED;
	fail_each(test, BLOOM_IOC_LOAD, &arg, NULL);
}

static const char ban_comments[2][BLOOM_COMMENT_ALIGN] = { "", "comment" };
static struct bloom_ban bans[200];

static int call_with_bans(unsigned long request, u32 count)
{
	return call(request, &(struct bloom_ioc_bans){ "list", (uintptr_t)bans,
						       (uintptr_t)ban_comments, count,
						       sizeof(ban_comments) });
}

/* This leaves a small table with a comment in it, so that the next batch needs a rebuild. */
static void keep_one_ban(void)
{
	CALL(UNBAN, bloom_ioc_bans, "list", .flags = BLOOM_UNBAN_ALL);
	call_with_bans(BLOOM_IOC_BAN, 1);
}

static void ban_all(void)
{
	call_with_bans(BLOOM_IOC_BAN, ARRAY_SIZE(bans));
}

TEST(banning_and_unbanning)
{
	static struct bloom_ban listed[2 * ARRAY_SIZE(bans)];

	prepare(test);
	for (u32 i = 0; i < ARRAY_SIZE(bans); i++)
		bans[i] = (struct bloom_ban){ { 0x20, [15] = i }, 128, 10000, BLOOM_COMMENT_ALIGN };
	FAIL_EACH(keep_one_ban, BAN, bloom_ioc_bans, "list", (uintptr_t)bans,
		  (uintptr_t)ban_comments, ARRAY_SIZE(bans), sizeof(ban_comments));
	ban_all();
	FAIL_EACH(ban_all, UNBAN, bloom_ioc_bans, "list", (uintptr_t)bans,
		  .count = ARRAY_SIZE(bans) - 1);
	FAIL_EACH(NULL, BAN_STATS, bloom_ban_stats, "list");
	FAIL_EACH(NULL, BAN_LIST, bloom_ioc_bans, "list", (uintptr_t)listed, (uintptr_t)image,
		  ARRAY_SIZE(listed), sizeof(image));
	CHECK_EQ(load_list("other", "192.0.2.2"), 0);
	FAIL_EACH(NULL, SWAP, bloom_ioc_swap, "list", "other");
}

/* A batch is not atomic. If its answer cannot be given either, all its keys were taken. */
TEST(a_batch_says_how_far_it_got)
{
	static u32 keys[2000];
	static bool results[ARRAY_SIZE(keys)];
	struct bloom_ioc_batch batch;
	bool came = true;
	u32 nth, done;
	int ret;

	prepare(test);
	fill_key(keys, sizeof(keys), 1);
	for (nth = 1; came; nth++) {
		CHECK_EQ(CALL(CLEAR, bloom_ioc_name, "f"), 0);
		batch = (struct bloom_ioc_batch){ "f", (uintptr_t)keys, sizeof(keys), 0,
						  (uintptr_t)results, ARRAY_SIZE(keys), 4 };
		ret = call_failing(nth, BLOOM_IOC_ADD_BATCH, &batch, &came);
		done = batch.done;
		CHECK(ret ? came : done == ARRAY_SIZE(keys));
		strcpy(batch.name, "f");
		CHECK_EQ(call(BLOOM_IOC_TEST_BATCH, &batch), 0);
		CHECK(!memchr(results, 0, done));
		CHECK(batch.ones == done || (ret == -EFAULT && batch.ones == ARRAY_SIZE(keys)));
	}
}

/* Repeats a segment that a fault has kept from the hook. Returns whether the rule dropped it. */
static bool is_dropped(int sock, u16 port, const u8 *hello, u32 from, u32 to)
{
	int err = send_segment(sock, port, hello, from, to);

	return (err && err != -EPERM ? send_segment(sock, port, hello, from, to) : err) == -EPERM;
}

/* The hello comes in three parts and out of order, so that the rule needs memory for it. */
TEST(want_of_memory_never_drops_an_unlisted_hello)
{
	u32 nth, len, file, port = 40000;
	bool came, dropped;
	u8 hello[200];
	int sock;

	prepare(test);
	CHECK_EQ(CALL(RULE_ADD, bloom_rule_spec, "list", .hook = BLOOM_HOOK_OUTPUT,
		      .matches = BLOOM_MATCH_TLS), 1);
	sock = socket(AF_INET, SOCK_RAW, IPPROTO_TCP);
	for (int listed = 0; listed < 2; listed++) {
		len = make_hello(hello, listed ? "bad.example" : "good.example", 0, 1000);
		for (nth = 1, came = true; came; nth++, port++) {
			file = arm_fault(nth);
			CHECK(!is_dropped(sock, port, hello, 0, len - 10));
			CHECK(!is_dropped(sock, port, hello, len - 9, len));
			dropped = is_dropped(sock, port, hello, len - 10, len - 9);
			came = disarm_fault(file);
			injected += came;
			CHECK_MSG(listed ? dropped || came : !dropped, "fault %u", nth);
			CHECK(!dropped || is_dropped(sock, port, hello, len - 10, len - 9));
		}
	}
	close(sock);
	printf("# %zu faults were injected\n", injected);
}

TEST(each_match_is_an_event_or_is_counted_as_missed)
{
	static const char query[] = "id\1\0\0\1\0\0\0\0\0\0\3bad\7example\0\0\1\0\1";
	struct bloom_rule_spec rule = {};
	const struct kbloom_event *event;
	struct bloom_event_stats stats;
	struct kbloom_watch *watch;
	u64 events = 0, missed = 0;
	int sock, file, err;
	bool came = true;

	prepare(test);
	CHECK_EQ(CALL(RULE_ADD, bloom_rule_spec, "list", .hook = BLOOM_HOOK_OUTPUT,
		      .matches = BLOOM_MATCH_DNS), 1);
	for (u32 nth = 1; came; nth++) {
		file = arm_fault(nth);
		err = kbloom_watch_new(&watch, NULL);
		came = disarm_fault(file);
		CHECK(!err || came);
		kbloom_watch_free(watch);
		CHECK(!call(BLOOM_IOC_EVENT_STATS, &stats) && !stats.watchers);
	}

	CHECK_EQ(kbloom_watch_new(&watch, NULL), 0);
	sock = socket(AF_INET, SOCK_DGRAM, 0);
	came = true;
	for (u32 nth = 1; came; nth++) {
		file = arm_fault(nth);
		CHECK(send_to(sock, 1, 53, query, sizeof(query)) < 0);
		came = disarm_fault(file);
	}
	close(sock);
	while (kbloom_watch_next(watch, true, &event) > 0) {
		missed += event->missed;
		events += !event->missed;
	}
	kbloom_watch_free(watch);
	CHECK_EQ(call(BLOOM_IOC_RULE_NEXT, &rule), 0);
	CHECK(events && missed && events + missed == rule.matched);
}

SUITE("faults",
	CASE(each_match_is_an_event_or_is_counted_as_missed),
	CASE(reading_and_changing_keys),
	CASE(making_and_replacing),
	CASE(saving_and_loading),
	CASE(banning_and_unbanning),
	CASE(a_batch_says_how_far_it_got),
	CASE(want_of_memory_never_drops_an_unlisted_hello));
