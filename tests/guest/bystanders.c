// SPDX-License-Identifier: MIT
/* What needs no capability must take bounded time, and must not get in a writer's way. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "handle/handle.h"
#include "start.h"

/* The bits behind the first 2 MiB are all set here, so a description that read them would show. */
TEST(a_description_reads_only_a_sample)
{
	constexpr size_t sample = 2 << 20;
	struct bloom_info info = { "large" };
	struct bloom_stage *stage;
	struct kbloom *filter;

	start(test);
	CHECK_EQ(kbloom_new(&filter, &(struct bloom_params){ .capacity = 3000000 }), 0);
	stage = &filter->writable->stages[0];
	memset((u8 *)stage->words + sample, 0xff, bloom_shape_bytes(&stage->shape) - sample);
	CHECK_EQ(kbloom_store(filter, "large", BLOOM_LOAD_CREATE), 0);
	kbloom_close(filter);
	CHECK_EQ(call(BLOOM_IOC_INFO, &info), 0);
	CHECK_EQ(info.fill, 0);
}

TEST(long_keys_that_overlap_cross_chunks_whole)
{
	static u8 data[BLOOM_MAX_KEY];
	struct bloom_span spans[20];
	bool results[ARRAY_SIZE(spans)];
	size_t i;

	start(test);
	CHECK_EQ(CREATE("long", .capacity = 100, .error = BLOOM_MIN_ERROR), 0);
	for (i = 0; i < ARRAY_SIZE(spans); i++) {
		spans[i] = (struct bloom_span){ .len = sizeof(data) - i };
		if (i % 3 == 0)
			CHECK_EQ(CALL(ADD, bloom_ioc_key, "long", (uintptr_t)data, spans[i].len),
				 1);
	}
	CHECK_EQ(CALL(TEST_BATCH, bloom_ioc_batch, "long", .data = (uintptr_t)data,
		      .data_size = sizeof(data), .spans = (uintptr_t)spans,
		      .results = (uintptr_t)results, .count = ARRAY_SIZE(spans)), 0);
	for (i = 0; i < ARRAY_SIZE(spans); i++)
		CHECK_EQ(results[i], i % 3 == 0);
}

TEST(a_long_batch_of_tests_lets_go_of_a_destroyed_filter)
{
	constexpr u32 count = 1 << 28;
	void *zeroes = mmap(nullptr, count, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct bloom_info info = { "f" };
	int status;

	start(test);
	CHECK(zeroes != MAP_FAILED);
	if (!fork()) {
		while (!call(BLOOM_IOC_INFO, &info) && !info.tests)
			usleep(1000);
		_exit(-CALL(DESTROY, bloom_ioc_name, "f"));
	}
	CHECK_EQ(CALL(TEST_BATCH, bloom_ioc_batch, "f", .data = (uintptr_t)zeroes,
		      .data_size = count, .key_size = 1, .count = count), -ENOENT);
	CHECK(wait(&status) > 0 && !status);
	munmap(zeroes, count);
}

SUITE("bystanders",
	CASE(a_description_reads_only_a_sample),
	CASE(long_keys_that_overlap_cross_chunks_whole),
	CASE(a_long_batch_of_tests_lets_go_of_a_destroyed_filter));
