/* SPDX-License-Identifier: MIT */
#ifndef BLOOM_TESTS_START_H
#define BLOOM_TESTS_START_H

#include "kernel.h"
#include "model/check.h"

#define KEYS 5000

/* Starts each test in a namespace of its own, with the empty filter "f". */
static inline void start(test_context *test)
{
	CHECK(enter_namespace());
	CHECK_EQ(CREATE("f", .capacity = KEYS, .error = PERCENT / 10000), 0);
}

#endif /* BLOOM_TESTS_START_H */
