// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each kind of filter against an exact model. */
#include "check.h"

#define UNIVERSE 2000

static const struct bloom_params variety[] = {
	{ .capacity = UNIVERSE },
	{ .capacity = UNIVERSE, .error = 50 * PERCENT },
	{ .capacity = UNIVERSE, .error = BLOOM_MIN_ERROR, .hash = BLOOM_HASH_SIPHASH },
	{ .capacity = UNIVERSE, .hash = BLOOM_HASH_XXH64 },
	{ .bits = 10007, .hashes = 5 },
	{ .kind = BLOOM_KIND_COUNTING, .capacity = UNIVERSE, .error = PERCENT / 100 },
	{ .kind = BLOOM_KIND_COUNTING, .bits = 777, .hashes = 3 },
	{ .kind = BLOOM_KIND_GROWING, .capacity = 3 },
	{ .kind = BLOOM_KIND_EXPIRING, .capacity = UNIVERSE, .expire = 3600 },
};

static void random_step(test_context *test, struct bloom_filter *filter, u16 *counts, u64 *state)
{
	u32 id = random_below(state, UNIVERSE), op = random_below(state, 3);
	bool seemed = test_id(filter, id);

	CHECK_MSG(seemed || !counts[id], "key %u is lost", id);
	if (op == 0) {
		CHECK_EQ(add_id(filter, id), !seemed);
		counts[id]++;
	} else if (op == 1 && !filter->counters) {
		CHECK_EQ(bloom_filter_remove_hash(filter, hash_id(filter, id)), -EOPNOTSUPP);
	} else if (op == 1 && (counts[id] || !seemed)) {
		CHECK_EQ(bloom_filter_remove_hash(filter, hash_id(filter, id)),
			 seemed ? 0 : -ENOKEY);
		counts[id] -= seemed;
	}
}

TEST(random_operations_lose_no_key)
{
	u16 *counts = bloom_zalloc(UNIVERSE * sizeof(*counts));
	struct bloom_filter *filter;
	u64 state = 1;
	u32 i, step;

	CHECK(counts);
	for (i = 0; i < SCALED(1, 5) * ARRAY_SIZE(variety); i++) {
		filter = make_filter(test, variety[i % ARRAY_SIZE(variety)], i);
		memset(counts, 0, UNIVERSE * sizeof(*counts));
		for (step = 1; step <= 10 * UNIVERSE; step++) {
			random_step(test, filter, counts, &state);
			if (step % 4999 == 0)
				filter = bloom_filter_of(reload(test, &filter->body));
		}
		bloom_filter_free(filter);
	}
	bloom_free(counts);
}

static void fill_until_refused(test_context *test, struct bloom_params params, u64 seed)
{
	struct bloom_filter *filter = make_filter(test, params, seed);
	u64 limit = min_t(u64, 2 * params.error, (BLOOM_RATE_ONE + params.error) / 2);
	u32 id;

	for (id = 0; id < params.capacity; id++)
		CHECK_MSG(add_id(filter, id) >= 0, "key %u of %llu is refused", id,
			  params.capacity);
	CHECK(describe(test, &filter->body).predicted_error <= params.error);

	while (add_id(filter, id) >= 0)
		CHECK(id++ < 100 * params.capacity + 1000);
	CHECK_EQ(add_id(filter, id), -ENOSPC);
	CHECK(!test_id(filter, id));
	CHECK_EQ(add_id(filter, 0), 0);
	CHECK_MSG(describe(test, &filter->body).predicted_error < limit,
		  "kind %u, %llu keys at %llu", params.kind, params.capacity, params.error);

	CHECK_EQ(bloom_filter_add_hash(filter, hash_id(filter, id), BLOOM_ADD_FORCE),
		 BLOOM_ADDED_OVERFULL);
	CHECK(test_id(filter, id));
	bloom_filter_free(filter);
}

TEST(capacity_fits_and_a_full_filter_refuses)
{
	static const u64 errors[] = { 50 * PERCENT, 10 * PERCENT, PERCENT, PERCENT / 10000 };
	static const u32 capacities[] = { 1, 10, 47, 300, 5000 };
	struct bloom_params params = {};
	u32 e, c, seed;

	for (seed = 0; seed < SCALED(2, 60); seed++) {
		for (e = 0; e < ARRAY_SIZE(errors); e++) {
			for (c = 0; c < ARRAY_SIZE(capacities); c++) {
				params.kind = seed % 2 ? BLOOM_KIND_COUNTING : BLOOM_KIND_FIXED;
				params.capacity = capacities[c];
				params.error = errors[e];
				fill_until_refused(test, params, seed);
			}
		}
	}
}

TEST(removes_undo_adds_exactly)
{
	const struct bloom_params params = { .kind = BLOOM_KIND_COUNTING, .capacity = 1000 };
	struct bloom_filter *filter = make_filter(test, params, 1);
	struct bloom_filter *half = make_filter(test, params, 1);
	u32 id;

	for (id = 0; id < 1000; id++)
		CHECK(add_id(filter, id) >= 0 && (id % 2 || add_id(half, id) >= 0));
	for (id = 1; id < 1000; id += 2)
		CHECK_EQ(bloom_filter_remove_hash(filter, hash_id(filter, id)), 0);
	for (id = 1000; id < 3000; id++)
		if (!test_id(filter, id))
			CHECK_EQ(bloom_filter_remove_hash(filter, hash_id(filter, id)), -ENOKEY);
	CHECK(same_image(test, &filter->body, &half->body));
	CHECK_EQ(bloom_tally_sum(&filter->stages[0].used), bloom_tally_sum(&half->stages[0].used));
	bloom_filter_free(half);
	bloom_filter_free(filter);
}

TEST(full_counters_stick)
{
	const struct bloom_params params = { .kind = BLOOM_KIND_COUNTING, .capacity = 10 };
	struct bloom_filter *filter = make_filter(test, params, 1);
	int i;

	for (i = 0; i < 48; i++)
		CHECK_EQ(add_id(filter, 7), !i);
	for (i = 0; i < 100; i++)
		CHECK_EQ(bloom_filter_remove_hash(filter, hash_id(filter, 7)), 0);
	CHECK(test_id(filter, 7));
	bloom_filter_free(filter);
}

TEST(grown_a_thousandfold_keeps_its_promise)
{
	const struct bloom_params params = {
		.kind = BLOOM_KIND_GROWING, .capacity = SCALED(100, 1000), .error = PERCENT,
	};
	struct bloom_filter *filter = make_filter(test, params, 2);
	u32 keys = 1365 * params.capacity, id;

	for (id = 0; id < keys; id++)
		CHECK(add_id(filter, id) >= 0);
	for (id = 0; id < keys; id++)
		CHECK(test_id(filter, id));
	CHECK_EQ(describe(test, &filter->body).stages, 6);
	CHECK(false_positives(filter, 200000) < 2000);
	bloom_filter_free(filter);
}

TEST(growth_stops_at_the_byte_cap)
{
	const struct bloom_params params = {
		.kind = BLOOM_KIND_GROWING, .capacity = 100, .max_bytes = 10000,
	};
	struct bloom_filter *filter = make_filter(test, params, 3);
	struct bloom_info info;
	u32 id = 0;

	while (add_id(filter, id) >= 0)
		CHECK(id++ < 10000);
	CHECK_EQ(add_id(filter, id), -ENOSPC);
	info = describe(test, &filter->body);
	CHECK(info.bytes <= 10000 && info.stages == 3 && info.predicted_error <= PERCENT);
	bloom_filter_free(filter);
}

/* The clock is ahead of the real one, so the kernel's worker leaves the filter alone. */
TEST(keys_expire_neither_early_nor_late)
{
	const struct bloom_params params = {
		.kind = BLOOM_KIND_EXPIRING,
		.capacity = 200,
		.expire = 100,
		.error = BLOOM_MIN_ERROR,
	};
	struct bloom_filter *filter = make_filter(test, params, 4);
	u64 *added = bloom_zalloc(200 * sizeof(*added)), now = bloom_clock(), state = 5, hash, age;
	u32 step, id, expired = 0;
	bool there;

	CHECK(added);
	for (step = 0; step < SCALED(20000, 500000); step++) {
		now += random_below(&state, 500) * (step % 1000 ? 1000000ULL : 1000000000ULL);
		id = random_below(&state, 200);
		hash = hash_id(filter, id);
		there = bloom_expiring_test(filter, hash, now);
		age = added[id] ? now - added[id] : U64_MAX;
		CHECK_MSG(there || age > 100ULL * NSEC_PER_SEC, "gone after %llu ns", age);
		CHECK_MSG(!there || age < 125ULL * NSEC_PER_SEC, "there after %llu ns", age);
		expired += added[id] && !there;
		if (random_below(&state, 2))
			continue;
		CHECK_EQ(bloom_expiring_add(filter, hash, BLOOM_ADD_MAY_SLEEP, now), !there);
		added[id] = now;
	}
	CHECK(expired > 1000);
	bloom_free(added);
	bloom_filter_free(filter);
}

TEST(a_late_wipe_loses_no_key)
{
	const struct bloom_params params = {
		.kind = BLOOM_KIND_EXPIRING, .capacity = 100, .expire = 100,
	};
	struct bloom_filter *filter = make_filter(test, params, 5);
	u64 now = bloom_clock();
	u32 id;

	for (id = 0; id < 40; id++, now += 30ULL * NSEC_PER_SEC) {
		CHECK(bloom_expiring_add(filter, hash_id(filter, id), 0, now) >= 0);
		CHECK(id < 3 || bloom_expiring_test(filter, hash_id(filter, id - 3), now));
	}
	bloom_filter_free(filter);
}

static struct bloom_filter *filled(test_context *test, u32 kind, u32 first, u32 end)
{
	struct bloom_filter *filter;

	filter = make_filter(test, (struct bloom_params){ .kind = kind, .capacity = 3000 }, 6);
	for (; first < end; first++)
		CHECK(add_id(filter, first) >= 0);
	return filter;
}

static int merge_and_free(struct bloom_filter *into, struct bloom_filter *from,
			  enum bloom_merge_op op)
{
	int err = bloom_filter_merge(into, from, op);

	bloom_filter_free(from);
	return err;
}

TEST(union_and_intersection)
{
	struct bloom_filter *filter = filled(test, BLOOM_KIND_FIXED, 0, 2000);
	u32 id, strays = 0;

	CHECK_EQ(merge_and_free(filter, filled(test, 0, 1000, 2900), BLOOM_UNION), 0);
	for (id = 0; id < 3000; id++)
		CHECK(id < 2900 ? test_id(filter, id) : add_id(filter, id) >= 0);

	CHECK_EQ(merge_and_free(filter, filled(test, 0, 2500, 4000), BLOOM_INTERSECT), 0);
	for (id = 0; id < 4000; id++) {
		if (id >= 2500 && id < 3000)
			CHECK(test_id(filter, id));
		else
			strays += test_id(filter, id);
	}
	CHECK(strays < 35);
	bloom_filter_free(filter);
}

TEST(a_union_adds_counters)
{
	struct bloom_filter *filter = filled(test, BLOOM_KIND_COUNTING, 0, 1000);
	struct bloom_filter *other = filled(test, BLOOM_KIND_COUNTING, 500, 1500);
	u32 id;

	CHECK_EQ(bloom_filter_merge(filter, other, BLOOM_UNION), 0);
	for (id = 0; id < 1000; id++)
		CHECK_EQ(bloom_filter_remove_hash(filter, hash_id(filter, id)), 0);
	CHECK(same_image(test, &filter->body, &other->body));

	for (id = 0; id < 16; id++)
		CHECK_EQ(bloom_filter_merge(filter, other, BLOOM_UNION), 0);
	for (id = 500; id < 1500; id++)
		CHECK(test_id(filter, id));
	bloom_filter_free(other);
	bloom_filter_free(filter);
}

TEST(bad_merges_change_nothing)
{
	struct bloom_filter *filter = filled(test, BLOOM_KIND_FIXED, 0, 3000);
	struct bloom_filter *twin = filled(test, BLOOM_KIND_FIXED, 0, 3000);

	CHECK_EQ(merge_and_free(filter, filled(test, 0, 3000, 4000), BLOOM_UNION), -ENOSPC);
	CHECK_EQ(merge_and_free(filter, make_filter(test, filter->params, 7), BLOOM_UNION), -EXDEV);
	CHECK_EQ(merge_and_free(filter, make_filter(test, variety[0], 6), BLOOM_UNION), -EXDEV);
	CHECK_EQ(merge_and_free(filter, filled(test, BLOOM_KIND_COUNTING, 0, 1), BLOOM_UNION),
		 -EXDEV);
	CHECK_EQ(merge_and_free(filter, filled(test, BLOOM_KIND_COUNTING, 0, 1), BLOOM_INTERSECT),
		 -EOPNOTSUPP);
	CHECK_EQ(merge_and_free(filter, filled(test, BLOOM_KIND_GROWING, 0, 1), BLOOM_UNION),
		 -EOPNOTSUPP);
	CHECK(same_image(test, &filter->body, &twin->body));
	bloom_filter_free(twin);
	bloom_filter_free(filter);
}

SUITE("kinds",
	CASE(random_operations_lose_no_key),
	CASE(capacity_fits_and_a_full_filter_refuses),
	CASE(removes_undo_adds_exactly),
	CASE(full_counters_stick),
	CASE(grown_a_thousandfold_keeps_its_promise),
	CASE(growth_stops_at_the_byte_cap),
	CASE(keys_expire_neither_early_nor_late),
	CASE(a_late_wipe_loses_no_key),
	CASE(union_and_intersection),
	CASE(a_union_adds_counters),
	CASE(bad_merges_change_nothing));
