/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Lets one test run under KUnit and under cmocka. */
#ifndef BLOOM_TESTS_CHECK_H
#define BLOOM_TESTS_CHECK_H

#include "random.h"
#include "shared/load.h"
#include "shared/filter/batch.h"

#ifdef __KERNEL__
#include <kunit/test.h>
#include <linux/moduleparam.h>

#include "objects/registry.h"

#define test_context		struct kunit
#define CHECK_MSG(cond, ...)	KUNIT_ASSERT_TRUE_MSG(test, !!(cond), __VA_ARGS__)
#define CASE			KUNIT_CASE
#define CHARGE			(&(struct bloom_charge){ bloom_registry_charge(&init_net).budget })

#define SUITE(title, ...)								\
	static struct kunit_case cases[] = { __VA_ARGS__, {} };				\
	static struct kunit_suite suite = { .name = "bloom-" title, .test_cases = cases };	\
	REGISTER_SUITE(title)

#if IS_ENABLED(CONFIG_KUNIT)
#define REGISTER_SUITE(title)	kunit_test_suite(suite)
#else
/*
 * A kernel that was built without KUnit does not look for suites in a module. So each suite is
 * a module parameter, kunit-TITLE.run, and writing to that runs it under tests/vm/kunit's module.
 */
static inline int run_suite(const char *value, const struct kernel_param *param)
{
	return kunit_run_tests(param->arg);
}

#define REGISTER_SUITE(title)							\
	static const struct kernel_param_ops suite_ops = { .set = run_suite };	\
	__module_param_call("kunit-" title ".", run, &suite_ops, &suite, 0200, -1, 0)
#endif

/* The kernel's tests run in an emulator and under KASAN, so they use fewer keys and rounds. */
#define SCALED(kernel, user)	(kernel)
#else
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define test_context		void *
#define CHECK_MSG(cond, ...)	((cond) ? (void)0 : check_failed(__FILE__, __LINE__, __VA_ARGS__))
#define CASE			cmocka_unit_test
#define CHARGE			NULL

#define SUITE(title, ...)								\
	static const struct CMUnitTest cases[] = { __VA_ARGS__ };			\
	static void __attribute__((__constructor__)) enlist(void)			\
	{										\
		add_suite(title, cases, ARRAY_SIZE(cases));				\
	}										\
	struct swallows_the_semicolon

#define SCALED(kernel, user)	(user)

void add_suite(const char *title, const struct CMUnitTest *cases, size_t count);
void __noreturn check_failed(const char *file, int line, const char *format, ...) __printf(3, 4);

/* Opens a public data file, or skips the test. */
FILE *open_data(const char *name);
#endif

#define TEST(name)	static void name(test_context(*test))
#define CHECK(cond)	CHECK_MSG(cond, "%s", #cond)

#define CHECK_EQ(actual, expected) do {							\
	s64 actual_ = (actual), expected_ = (expected);					\
											\
	CHECK_MSG(actual_ == expected_, "%s is %lld, not %lld", #actual, actual_, expected_);	\
} while (0)

#define PERCENT (BLOOM_RATE_ONE / 100)

/* Key number @id has 4 to MAX_TEST_KEY bytes. */
#define MAX_TEST_KEY 100

size_t make_key(u8 *key, u32 id);
int add_id(struct bloom_filter *filter, u32 id);
bool test_id(const struct bloom_filter *filter, u32 id);
u64 hash_id(const struct bloom_filter *filter, u32 id);

/* Tests @count keys that were never added, and returns how many get a "maybe". */
u64 false_positives(const struct bloom_filter *filter, u32 count);

/* Whether @seen events in @trials are compatible with a chance of @rate at most. */
bool within_rate(u64 seen, u64 trials, u64 rate);

/* The first picks the hash as the library does; the second takes params.hash as an image does. */
struct bloom_filter *make_filter(test_context *test, struct bloom_params params, u64 seed);
struct bloom_filter *make_exact_filter(test_context *test, struct bloom_params params, u64 seed);
struct bloom_info describe(test_context *test, struct bloom_body *body);

struct test_image {
	struct bloom_stream stream;
	u8 *data;
	size_t size;
};

/* Free @image->data with bloom_free(). */
void save_image(test_context *test, struct bloom_body *body, struct test_image *image);
struct bloom_body *load_image(struct test_image *image);

/* Makes the checksum right again after a change. */
void reseal_image(struct test_image *image);

/* Saves @body, frees it and loads it again. */
struct bloom_body *reload(test_context *test, struct bloom_body *body);
bool same_image(test_context *test, struct bloom_body *a, struct bloom_body *b);

#endif /* BLOOM_TESTS_CHECK_H */
