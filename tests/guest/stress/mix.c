// SPDX-License-Identifier: MIT
/*
 * The filters "a" and "b" always hold ANCHOR, and the lists "bad" and "other" always
 * block BLOCKED, whatever is loaded, swapped or merged. One rule drops what "bad" has.
 */
#include <glob.h>

#include "stress.h"

#define ANCHOR		"anchor"
#define BLOCKED		"127.0.0.66 bad.example"
#define BATCH		70
#define EXPIRE		4

static const char * const kinds[] = { "fixed", "counting", "growing", "expiring" };
static const char * const filters[] = { "a", "b" };
static const char * const lists[] = { "bad", "other" };
static struct kbloom *model;
static u64 dropping_id;

#define ONE_OF(names) ((names)[random_below(state, ARRAY_SIZE(names))])

static void store_anchored(const char *name, enum bloom_load_mode mode, u64 *state)
{
	struct kbloom *filter;

	EXPECT(!kbloom_new_like(&filter, model) && kbloom_add(filter, ANCHOR, strlen(ANCHOR)) == 1);
	kbloom_add(filter, &(u32){ random_below(state, 100) }, sizeof(u32));
	EXPECT(!kbloom_store(filter, name, mode));
	kbloom_close(filter);
}

static void store_list(const char *name, u64 *state)
{
	char entries[4096], *to = stpcpy(entries, BLOCKED);
	u32 count;

	for (count = random_below(state, 100); count; count--)
		to += sprintf(to, count % 2 ? " n%u.example" : " 10.0.%u.0/24",
			      random_below(state, 256));
	EXPECT(!load_list(name, entries));
}

static struct bloom_rule_spec dropping(void)
{
	return (struct bloom_rule_spec){
		"bad", .hook = BLOOM_HOOK_OUTPUT, .matches = BLOOM_MATCH_DST | BLOOM_MATCH_NAMES
	};
}

void prepare_mix(void)
{
	struct bloom_rule_spec rule = dropping();
	u64 state = 1;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		EXPECT(!kbloom_create(kinds[i], &(struct bloom_params){
			i, .capacity = i == BLOOM_KIND_GROWING ? 10 : 30000,
			.expire = i == BLOOM_KIND_EXPIRING ? EXPIRE : 0 }));
	EXPECT(!kbloom_new(&model, &(struct bloom_params){ .capacity = 10000 }));
	for (i = 0; i < 2; i++) {
		store_anchored(filters[i], BLOOM_LOAD_CREATE, &state);
		store_list(lists[i], &state);
	}
	EXPECT(kbloom_rule_add(&rule) == 1);
	dropping_id = rule.id;
}

/* What was added is found, in the kernel and in a copy, whoever else adds and removes. */
void use_keys(u64 *state)
{
	const char *name = ONE_OF(kinds);
	u64 keys[BATCH], expiry = bloom_clock() + EXPIRE * NSEC_PER_SEC;
	struct kbloom_batch batch = { keys, sizeof(keys), NULL, sizeof(*keys), BATCH };
	struct kbloom *filter, *copy = NULL;
	int err;

	fill_key(keys, sizeof(keys), next_random(state));
	EXPECT(!kbloom_open(&filter, name, KBLOOM_WRITE));
	err = kbloom_add_batch(filter, &batch);
	EXPECT(!err || err == -ENOSPC);
	batch.count = batch.done;
	if (!random_below(state, 8))
		EXPECT(!kbloom_snapshot(&copy, filter));
	EXPECT(!kbloom_test_batch(copy ?: filter, &batch));
	EXPECT(batch.ones == batch.count ||
	       (name == kinds[BLOOM_KIND_EXPIRING] && bloom_clock() > expiry));
	if (name == kinds[BLOOM_KIND_COUNTING])
		EXPECT(!kbloom_remove_batch(filter, &batch));
	kbloom_close(copy);
	kbloom_close(filter);
}

void reload(u64 *state)
{
	static const enum bloom_load_mode modes[] = {
		BLOOM_LOAD_REPLACE, BLOOM_LOAD_REPLACE, BLOOM_LOAD_UNION, BLOOM_LOAD_INTERSECT
	};
	const char *typed = random_below(state, 2) ? "typed.example" : "192.0.2.0/24";

	store_anchored(ONE_OF(filters), ONE_OF(modes), state);
	store_list(ONE_OF(lists), state);
	if (random_below(state, 2))
		EXPECT(!kbloom_swap("a", "b") && !kbloom_swap("bad", "other"));
	else
		EXPECT(!kbloom_edit(ONE_OF(lists), random_below(state, 2), &typed, 1));
}

/* A long batch stays within its read-side critical section for a while. */
void read_anchors(u64 *state)
{
	static const char url[] = "http://www.bad.example/x";
	struct bloom_span spans[1024];
	struct kbloom_batch batch = { ANCHOR, strlen(ANCHOR), spans, 0, ARRAY_SIZE(spans) };
	struct kbloom *filter, *list;
	size_t i;

	for (i = 0; i < batch.count; i++)
		spans[i] = (struct bloom_span){ 0, strlen(ANCHOR) };
	EXPECT(!kbloom_open(&filter, ONE_OF(filters), KBLOOM_READ));
	EXPECT(!kbloom_open(&list, ONE_OF(lists), KBLOOM_READ));
	for (i = 0; i < 10; i++) {
		EXPECT(!kbloom_test_batch(filter, &batch) && batch.ones == batch.count);
		EXPECT(kbloom_test(filter, ANCHOR, strlen(ANCHOR)) == 1);
		EXPECT(kbloom_check(list, url, strlen(url), NULL) == BLOOM_BLOCKED);
	}
	kbloom_close(list);
	kbloom_close(filter);
}

/* Every form of the first rule drops the same packets, so none may get by while it changes. */
static void change_dropping_rule(u64 *state)
{
	struct bloom_rule_spec rule;

	EXPECT(!kbloom_rule_get(dropping_id, &rule));
	EXPECT(!kbloom_rule_parse(&rule, "from", random_below(state, 2) ? "127.0.0.0/8" : NULL));
	EXPECT(!kbloom_rule_parse(&rule, "port", random_below(state, 2) ? "9,53,443" : NULL));
	EXPECT(!kbloom_rule_parse(&rule, "interface", random_below(state, 2) ? "l*" : NULL));
	rule.revision = 0;
	EXPECT(!kbloom_rule_set(&rule));
}

void change_rules(u64 *state)
{
	struct bloom_rule_spec rule = {
		.hook = random_below(state, 4),
		.matches = 1 + random_below(state, 127),
		.action = random_below(state, 3),
		.flags = BLOOM_RULE_LOG,
	};

	strcpy(rule.list, ONE_OF(lists));
	EXPECT(kbloom_rule_add(&rule) == 1);
	change_dropping_rule(state);
	EXPECT(!kbloom_rule_pause(rule.id, random_below(state, 2) ? BLOOM_PAUSE_FOREVER : 0));
	usleep(random_below(state, 100000));
	rule.hook = random_below(state, 4);
	EXPECT(!kbloom_rule_set(&rule) && !kbloom_rule_pause(rule.id, 0));
	EXPECT(kbloom_destroy(rule.list) == -EBUSY && !kbloom_rule_remove(rule.id));
}

void send_packets(u64 *state)
{
	static const char bad[] = "id\1\0\0\1\0\0\0\0\0\0\3bad\7example\0\0\1\0\1";
	static const char good[] = "id\1\0\0\1\0\0\0\0\0\0\4good\7example\0\0\1\0\1";
	static u32 connections;
	int udp = socket(AF_INET, SOCK_DGRAM, 0), tcp = socket(AF_INET, SOCK_RAW, IPPROTO_TCP);
	u32 port = 20000 + __atomic_add_fetch(&connections, 1, __ATOMIC_RELAXED) % 40000;
	u8 hello[2000];
	u32 len = make_hello(hello, "bad.example", 1000, 500), cut = 9 + random_below(state, 1000);

	EXPECT(send_to(udp, 66, 9, "x", 1) == -EPERM);
	EXPECT(send_to(udp, 1, 53, bad, sizeof(bad)) == -EPERM);
	EXPECT(!send_to(udp, 1, 53, good, sizeof(good)));
	EXPECT(send_segment(tcp, port, hello, 0, cut) || send_segment(tcp, port, hello, cut, len));
	close(tcp);
	close(udp);
}

/* The namespace ends with its filters, rules and flows still in it. */
void visit_namespace(u64 *state)
{
	struct bloom_rule_spec rule = dropping();
	int err;

	EXPECT(enter_namespace());
	store_list("bad", state);
	/* Namespaces may be dying more slowly than they are made. */
	err = kbloom_rule_add(&rule);
	EXPECT(err == 1 || err == -EDQUOT);
	if (err == 1)
		send_packets(state);
	usleep(200000);
}

/* Parts of hellos with a byte wrong, and datagrams that start like QUIC. */
void send_noise(u64 *state)
{
	int udp = socket(AF_INET, SOCK_DGRAM, 0), tcp = socket(AF_INET, SOCK_RAW, IPPROTO_TCP);
	u8 data[2000] = {};
	u32 len = make_hello(data, "n1.example", 1200, 700), from, i;

	data[random_below(state, len)] = next_random(state);
	for (i = 0; i < 8; i++) {
		from = i % 2 * random_below(state, len);
		send_segment(tcp, 1 + random_below(state, 50), data, from,
			     from + random_below(state, len - from + 1));
	}
	memcpy(data, "\xc0\0\0\0\1\0\0\0\x44\0", 10);
	send_to(udp, 1, random_below(state, 2) ? 53 : 443, data, 1200);
	close(tcp);
	close(udp);
	usleep(20000);
}

void read_sysfs(u64 *state)
{
	char text[128];
	glob_t found;
	int file;

	if (!glob("/sys/class/bloom/*/*", GLOB_NOSORT, NULL, &found)) {
		file = open(found.gl_pathv[random_below(state, found.gl_pathc)], O_RDONLY);
		EXPECT(read(file, text, sizeof(text)) < (ssize_t)sizeof(text));
		close(file);
	}
	globfree(&found);
	usleep(20000);
}
