// SPDX-License-Identifier: MIT
/* The raw ioctls: their errors, their permissions and their namespaces. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "start.h"

#define NOBODY		65534
#define BAD_POINTER	8

static struct bloom_info info_of_f(test_context *test)
{
	struct bloom_info info = { "f" };

	CHECK_EQ(call(BLOOM_IOC_INFO, &info), 0);
	return info;
}

TEST(bad_creations)
{
	struct bloom_ioc_create unterminated = {};
	struct bloom_info next = {};

	start(test);
	memset(unterminated.name, 'a', BLOOM_NAME_SIZE);
	CHECK_EQ(call(BLOOM_IOC_CREATE, &unterminated), -EINVAL);
	CHECK_EQ(CREATE(""), -EINVAL);
	CHECK_EQ(CREATE(".."), -EINVAL);
	CHECK_EQ(CREATE("a/b"), -EINVAL);
	CHECK_EQ(CREATE("a\n"), -EINVAL);
	CHECK_EQ(CREATE("a.bloom"), -EINVAL);
	CHECK_EQ(CREATE("f"), -EEXIST);
	CHECK_EQ(CREATE("g", .kind = 99), -EINVAL);
	CHECK_EQ(CREATE("g", .hash = 99), -EINVAL);
	CHECK_EQ(CREATE("g", .error = BLOOM_MAX_ERROR + 1), -EINVAL);
	CHECK_EQ(CREATE("g", .error = BLOOM_MIN_ERROR - 1), -EINVAL);
	CHECK_EQ(CREATE("g", .bits = 100), -EINVAL);
	CHECK_EQ(CREATE("g", .bits = 100, .hashes = 65), -EINVAL);
	CHECK_EQ(CREATE("g", .capacity = 10, .expire = 5), -EINVAL);
	CHECK_EQ(CREATE("g", .capacity = U64_MAX), -E2BIG);
	CHECK_EQ(CREATE("g", .capacity = 1e8, .error = BLOOM_MIN_ERROR), -ERANGE);
	CHECK_EQ(CREATE("g", .capacity = 1e10), -EDQUOT);

	CHECK_EQ(call(BLOOM_IOC_NEXT, &next), 0);
	CHECK(!strcmp(next.name, "f"));
	CHECK_EQ(call(BLOOM_IOC_NEXT, &next), -ENOENT);
}

TEST(bad_requests)
{
	struct {
		struct bloom_ioc_key key;
		u64 excess;
	} longer = { { "f", (uintptr_t)"k", 1 } };

	start(test);
	CHECK_EQ(call(_IO(BLOOM_IOC_MAGIC, 200), NULL), -ENOTTY);
	CHECK_EQ(call(_IOW('x', 2, struct bloom_ioc_key), &longer), -ENOTTY);
	CHECK_EQ(call(BLOOM_IOC_ADD, (void *)BAD_POINTER), -EFAULT);
	CHECK_EQ(CALL(ADD, bloom_ioc_key, "f", BAD_POINTER, 4), -EFAULT);
	CHECK_EQ(CALL(ADD, bloom_ioc_key, "f", (uintptr_t)"k", 0), -EINVAL);
	CHECK_EQ(CALL(ADD, bloom_ioc_key, "f", (uintptr_t)"k", BLOOM_MAX_KEY + 1), -EINVAL);
	CHECK_EQ(CALL(ADD, bloom_ioc_key, "f", (uintptr_t)"k", 1, .flags = 1), -EINVAL);
	CHECK_EQ(KEY(ADD, "missing", "k"), -ENOENT);
	CHECK_EQ(KEY(REMOVE, "f", "k"), -EOPNOTSUPP);
	CHECK_EQ(CALL(SWAP, bloom_ioc_swap, "f", "missing"), -ENOENT);
	CHECK_EQ(CALL(LOAD, bloom_ioc_image, "f", BAD_POINTER, 100), -EFAULT);
	CHECK_EQ(CALL(LOAD, bloom_ioc_image, "f", (uintptr_t)&longer, 40), -EMEDIUMTYPE);
	CHECK_EQ(CALL(LOAD, bloom_ioc_image, "f", .mode = 99), -EINVAL);
	CHECK_EQ(CALL(SAVE, bloom_ioc_image, "f", BAD_POINTER, 1 << 20), -EFAULT);
	CHECK_EQ(CALL(SAVE, bloom_ioc_image, "f"), -EMSGSIZE);

	longer.excess = 1;
	CHECK_EQ(call(_IOW(BLOOM_IOC_MAGIC, 8, longer), &longer), -E2BIG);
	CHECK_EQ(info_of_f(test).fill, 0);
	longer.excess = 0;
	CHECK_EQ(call(_IOW(BLOOM_IOC_MAGIC, 8, longer), &longer), 1);
	CHECK_EQ(KEY(ADD, "f", "k"), 0);
}

TEST(bound_calls_agree_with_calls_by_name)
{
	u8 key[BLOOM_MAX_BOUND_KEY + 1];
	int absent;

	start(test);
	CHECK_EQ(call(BLOOM_IOC_TEST_BOUND(1), "k"), -ENOENT);
	CHECK_EQ(CALL(BIND, bloom_ioc_name, "missing"), -ENOENT);
	CHECK_EQ(load_list("list", "example.com"), 0);
	CHECK_EQ(CALL(BIND, bloom_ioc_name, "list"), -EPROTOTYPE);
	CHECK_EQ(CALL(BIND, bloom_ioc_name, "f"), 0);
	CHECK_EQ(call(BLOOM_IOC_ADD_BOUND(0), key), -EINVAL);
	CHECK_EQ(call(BLOOM_IOC_ADD_BOUND(sizeof(key)), key), -EINVAL);
	CHECK_EQ(call(BLOOM_IOC_ADD_BOUND(4), (void *)BAD_POINTER), -EFAULT);
	CHECK_EQ(call(BLOOM_IOC_ADD_BOUND(5), (void *)BAD_POINTER), -EFAULT);

	for (u32 len = 1; len < sizeof(key); len++) {
		fill_key(key, len, len);
		absent = !CALL(TEST, bloom_ioc_key, "f", (uintptr_t)key, len);
		CHECK_EQ(call(BLOOM_IOC_TEST_BOUND(len), key), !absent);
		CHECK_EQ(call(BLOOM_IOC_ADD_BOUND(len), key), absent);
		CHECK_EQ(CALL(TEST, bloom_ioc_key, "f", (uintptr_t)key, len), 1);
	}

	CHECK_EQ(seteuid(NOBODY), 0);
	absent = call(BLOOM_IOC_ADD_BOUND(1), "k");
	CHECK_EQ(seteuid(0), 0);
	CHECK_EQ(absent, -EPERM);

	CHECK_EQ(CALL(DESTROY, bloom_ioc_name, "f"), 0);
	CHECK_EQ(CREATE("f"), 0);
	CHECK_EQ(call(BLOOM_IOC_TEST_BOUND(1), "k"), -ENOENT);
}

TEST(a_library_handle_follows_its_name_to_a_new_filter)
{
	struct kbloom *writer, *reader;

	start(test);
	CHECK_EQ(kbloom_open(&writer, "f", KBLOOM_WRITE), 0);
	CHECK_EQ(kbloom_open(&reader, "f", KBLOOM_READ), 0);
	for (int round = 0; round < 2; round++) {
		CHECK_EQ(kbloom_test(reader, "a", 1), 0);
		CHECK_EQ(kbloom_add(reader, "a", 1), -EBADF);
		CHECK_EQ(kbloom_add(writer, "a", 1), 1);
		CHECK_EQ(kbloom_add(writer, "b", 1), 1);
		CHECK_EQ(kbloom_test(reader, "b", 1), 1);
		CHECK_EQ(kbloom_destroy("f"), 0);
		CHECK_EQ(kbloom_test(reader, "b", 1), -ENOENT);
		CHECK_EQ(kbloom_create("f", &(struct bloom_params){}), 0);
	}
	kbloom_close(reader);
	kbloom_close(writer);
}

static int add_batch(struct bloom_ioc_batch batch)
{
	return call(BLOOM_IOC_ADD_BATCH, &batch);
}

TEST(a_fault_late_in_a_batch_changes_nothing)
{
	u8 *data = mmap(NULL, 5 * 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	static struct bloom_span spans[KEYS];
	struct bloom_ioc_batch batch = {
		"f", (uintptr_t)data, 4 * KEYS, (uintptr_t)spans, .count = KEYS
	};
	u32 i;

	start(test);
	for (i = 0; i < KEYS; i++)
		spans[i] = (struct bloom_span){ 4 * i, 4 };
	spans[KEYS - 1].len = 5;
	CHECK_EQ(add_batch(batch), -EINVAL);
	spans[KEYS - 1].len = 0;
	CHECK_EQ(add_batch(batch), -EINVAL);
	spans[KEYS - 1].len = 4;

	batch.results = (uintptr_t)data;
	CHECK_EQ(add_batch(batch), -EFAULT);
	batch.results = 0;
	batch.pad = 1;
	CHECK_EQ(add_batch(batch), -EINVAL);
	batch.pad = 0;
	mprotect(data + 4 * 4096, 4096, PROT_NONE);
	CHECK_EQ(add_batch(batch), -EFAULT);
	batch.spans = 0;
	CHECK_EQ(add_batch(batch), -EINVAL);
	batch.key_size = 4;
	CHECK_EQ(add_batch(batch), -EFAULT);
	CHECK_EQ(info_of_f(test).fill, 0);
	munmap(data, 5 * 4096);
}

/* Keys that overlap, run backwards, lie far apart or fill a whole chunk. */
TEST(scattered_spans_agree_with_user_space)
{
	static struct bloom_span spans[KEYS];
	static bool ours[KEYS], theirs[KEYS];
	static u8 data[1 << 18];
	struct kbloom_batch batch = { data, sizeof(data), spans, 0, KEYS / 2 };
	struct kbloom *named, *copy;
	u32 i, at = 0, len;
	u64 state = 1;

	start(test);
	fill_key(data, sizeof(data), 1);
	for (i = 0; i < KEYS; i++, at += len + random_below(&state, 300)) {
		len = i % 500 ? 4 + random_below(&state, 60) : BLOOM_MAX_KEY;
		if (i % 7 == 0 || at + len > sizeof(data))
			at = random_below(&state, sizeof(data) - len);
		spans[i] = (struct bloom_span){ at, len };
	}
	CHECK_EQ(kbloom_open(&named, "f", KBLOOM_WRITE), 0);
	CHECK_EQ(kbloom_add_batch(named, &batch), 0);
	CHECK_EQ(kbloom_snapshot(&copy, named), 0);

	batch.count = KEYS;
	batch.results = ours;
	CHECK_EQ(kbloom_test_batch(named, &batch), 0);
	batch.results = theirs;
	CHECK_EQ(kbloom_test_batch(copy, &batch), 0);
	CHECK(!memcmp(ours, theirs, KEYS) && !memchr(ours, 0, KEYS / 2) && batch.ones < KEYS * 0.6);
	CHECK_EQ(kbloom_test(named, data + spans[500].offset, BLOOM_MAX_KEY), 1);
	kbloom_close(copy);
	kbloom_close(named);
}

TEST(packed_keys_of_any_size_cross_chunks_whole)
{
	static const u32 sizes[] = { 64, 500, 16383, 16384, BLOOM_MAX_KEY };
	static u8 data[1 << 17];
	u32 i, count, key;

	start(test);
	fill_key(data, sizeof(data), 2);
	for (i = 0; i < ARRAY_SIZE(sizes); i++) {
		count = sizeof(data) / sizes[i];
		CHECK_EQ(CALL(ADD_BATCH, bloom_ioc_batch, "f", (uintptr_t)data, sizeof(data),
			      .count = count, .key_size = sizes[i]), 0);
		for (key = 0; key < count; key++)
			CHECK_EQ(CALL(TEST, bloom_ioc_key, "f", (uintptr_t)data + key * sizes[i],
				      sizes[i]), 1);
	}
}

TEST(a_refused_batch_says_how_far_it_got)
{
	static u32 keys[2 * KEYS];
	struct bloom_ioc_batch batch = {
		"f", (uintptr_t)keys, sizeof(keys), .count = ARRAY_SIZE(keys), .key_size = 4
	};
	u32 i, done;

	start(test);
	for (i = 0; i < ARRAY_SIZE(keys); i++)
		keys[i] = i;
	CHECK_EQ(call(BLOOM_IOC_ADD_BATCH, &batch), -ENOSPC);
	done = batch.done;
	CHECK(done >= KEYS && done < KEYS * 1.02);
	batch.count = done + 1;
	CHECK_EQ(call(BLOOM_IOC_TEST_BATCH, &batch), 0);
	CHECK_EQ(batch.ones, done);
}

TEST(bad_rules)
{
	struct bloom_rule_spec unterminated = { "f", .matches = 1 };
	u32 i;

	start(test);
	CHECK_EQ(CALL(RULE_ADD, bloom_rule_spec, "missing", .matches = 1), -ENOENT);
	CHECK_EQ(CALL(RULE_ADD, bloom_rule_spec, "f"), -EINVAL);
	CHECK_EQ(CALL(RULE_ADD, bloom_rule_spec, "f", .matches = 1 << 20), -EINVAL);
	CHECK_EQ(CALL(RULE_ADD, bloom_rule_spec, "f", .matches = 1, .hook = 5), -EINVAL);
	CHECK_EQ(CALL(RULE_ADD, bloom_rule_spec, "f", .matches = 1, .mark = 1), -EINVAL);
	memset(unterminated.interface, 'x', sizeof(unterminated.interface));
	CHECK_EQ(call(BLOOM_IOC_RULE_ADD, &unterminated), -EINVAL);
	CHECK_EQ(CALL(RULE_REMOVE, bloom_rule_spec, .id = 0), -ENOENT);
	CHECK_EQ(CALL(RULE_NEXT, bloom_rule_spec), -ENOENT);
	for (i = 1; i <= BLOOM_MAX_RULES + 1; i++)
		CHECK_EQ(CALL(RULE_ADD, bloom_rule_spec, "f", .matches = 1,
			      .action = BLOOM_ACTION_MARK, .mask = i),
			 i <= BLOOM_MAX_RULES ? 1 : -ENOSPC);
}

TEST(xdp_and_tc_programs_share_a_filter_with_the_ioctls)
{
	char frame[64] = {};
	struct bpf_test_run_opts run = { sizeof(run), .data_in = frame, .data_size_in = 64 };
	struct bpf_program *program;
	struct bpf_object *object;

	/* The kernel has the module's types wherever programs can call it. */
	if (access("/sys/kernel/btf/bloom", F_OK))
		skip();
	start(test);
	object = bpf_object__open("build/tests/kfuncs.bpf.o");
	CHECK(object && !bpf_object__load(object));
	bpf_object__for_each_program(program, object) {
		CHECK_EQ(bpf_prog_test_run_opts(bpf_program__fd(program), &run), 0);
		CHECK_EQ(run.retval, 0x1e);
	}
	CHECK(KEY(TEST, "f", "xdp") == 1 && KEY(TEST, "f", "skb") == 1);
	CHECK_EQ(CALL(DESTROY, bloom_ioc_name, "f"), 0);
	program = bpf_object__next_program(object, NULL);
	CHECK(!bpf_prog_test_run_opts(bpf_program__fd(program), &run) && (int)run.retval < 0);
	bpf_object__close(object);
}

static void in_child(test_context *test, bool (*passes)(void))
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(!passes());
	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK_EQ(status, 0);
}

static bool can_only_read(void)
{
	static const unsigned long changes[] = {
		BLOOM_IOC_CREATE, BLOOM_IOC_DESTROY, BLOOM_IOC_CLEAR, BLOOM_IOC_SWAP, BLOOM_IOC_ADD,
		BLOOM_IOC_ADD_BATCH, BLOOM_IOC_REMOVE, BLOOM_IOC_REMOVE_BATCH, BLOOM_IOC_SAVE,
		BLOOM_IOC_LOAD, BLOOM_IOC_RULE_ADD, BLOOM_IOC_RULE_REMOVE, BLOOM_IOC_RULE_SET,
		BLOOM_IOC_RULE_PAUSE,
	};
	char arg[sizeof(struct bloom_rule_spec)] = "f";
	size_t i;

	for (i = 0; i < ARRAY_SIZE(changes); i++)
		if (call(changes[i], arg) != -EPERM)
			return false;
	return KEY(TEST, "f", "k") == 1 && !CALL(INFO, bloom_info, "f") && !CALL(NEXT, bloom_info);
}

static bool as_nobody(void)
{
	return !setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY) &&
	       open("/dev/bloom", O_RDONLY) < 0 && errno == EACCES && can_only_read();
}

static bool as_root_of_a_container(void)
{
	if (unshare(CLONE_NEWUSER | CLONE_NEWNET) || !can_only_read())
		return false;
	device = open("/dev/bloom", O_RDONLY);
	return KEY(TEST, "f", "k") == -ENOENT && !CREATE("f") && KEY(ADD, "f", "other") == 1;
}

TEST(changes_need_the_capability_over_the_descriptors_namespace)
{
	start(test);
	CHECK_EQ(KEY(ADD, "f", "k"), 1);
	in_child(test, as_nobody);
	in_child(test, as_root_of_a_container);
	CHECK_EQ(KEY(TEST, "f", "other"), 0);
}

SUITE("ioctl",
	CASE(bad_creations),
	CASE(bad_requests),
	CASE(bound_calls_agree_with_calls_by_name),
	CASE(a_library_handle_follows_its_name_to_a_new_filter),
	CASE(a_fault_late_in_a_batch_changes_nothing),
	CASE(scattered_spans_agree_with_user_space),
	CASE(packed_keys_of_any_size_cross_chunks_whole),
	CASE(a_refused_batch_says_how_far_it_got),
	CASE(bad_rules),
	CASE(xdp_and_tc_programs_share_a_filter_with_the_ioctls),
	CASE(changes_need_the_capability_over_the_descriptors_namespace));
