// SPDX-License-Identifier: MIT
/* The promised error, the size and the key estimate, measured. */
#include <math.h>

#include "model/check.h"
#include "shared/filter/sizing.h"

#define LONGEST 2048

/* Each writes key number @id of an endless family, and returns its length. */
typedef size_t key_maker(u8 *key, u64 id);

static char *urls[20000];
static size_t nr_urls;

static size_t integer_key(u8 *key, u64 id)
{
	put_unaligned_le32(id, key);
	return 4;
}

/* Neighbours differ in one byte, in each block of the hash in turn. */
static size_t one_byte_key(u8 *key, u64 id)
{
	int i;

	memset(key, 'a', 40);
	for (i = 0; i < 4; i++)
		key[11 * i + 2] = id >> 8 * i;
	return 40;
}

static size_t length_key(u8 *key, u64 id)
{
	memset(key, 0, 36);
	put_unaligned_le32(id / 32, key);
	return 4 + id % 32;
}

/* Beyond the list's end, its URLs come again with a query. */
static size_t url_key(u8 *key, u64 id)
{
	char *end = stpcpy((char *)key, urls[id % nr_urls]);

	for (id /= nr_urls; id; id /= 10)
		end = stpcpy(end, (char []){ '?', '0' + id % 10, 0 });
	return end - (char *)key;
}

static void check_promise(test_context *test, key_maker *maker, u64 capacity, u64 error)
{
	struct bloom_params params = { .capacity = capacity, .error = error };
	struct bloom_filter *filter = make_filter(test, params, capacity + error);
	u64 trials = fmin(fmax(1e5, 300 / (error / 1e18)), getenv("BLOOM_FULL") ? 1e8 : 4e6);
	u64 hits = 0, id;
	u8 key[LONGEST];

	for (id = 0; id < capacity; id++)
		CHECK(bloom_filter_add(filter, key, maker(key, id), 0) >= 0);
	for (id = 0; id < capacity; id++)
		CHECK(bloom_filter_test(filter, key, maker(key, id)));
	for (; id < capacity + trials; id++)
		hits += bloom_filter_test(filter, key, maker(key, id));
	CHECK_MSG(within_rate(hits, trials, error), "%llu keys at %g gave %g", capacity,
		  error / 1e18, (double)hits / trials);
	CHECK(describe(test, &filter->body).predicted_error <= error);
	bloom_filter_free(filter);
}

static void sweep(test_context *test, key_maker *maker)
{
	u64 capacity, error;

	for (capacity = 10; capacity <= (getenv("BLOOM_FULL") ? 1e7 : 1e5); capacity *= 100)
		for (error = 10 * PERCENT; error >= PERCENT / 10000; error /= 10)
			check_promise(test, maker, capacity, error);
}

TEST(promise_holds_for_consecutive_integers)
{
	sweep(test, integer_key);
	check_promise(test, integer_key, 10000000, PERCENT / 100);
}

TEST(promise_holds_for_keys_that_differ_in_one_byte)
{
	sweep(test, one_byte_key);
}

TEST(promise_holds_for_keys_that_differ_in_length)
{
	sweep(test, length_key);
}

TEST(promise_holds_for_real_urls)
{
	FILE *file = open_data("lists/ut1_malware.urls");

	while (nr_urls < ARRAY_SIZE(urls) && fscanf(file, " %1999m[^\n]", &urls[nr_urls]) == 1)
		nr_urls++;
	fclose(file);
	CHECK(nr_urls > 10000);
	sweep(test, url_key);
}

static size_t address_key(u8 *key, u64 id)
{
	memset(key, 0, 16);
	key[0] = 0x20;
	put_unaligned_le32(__builtin_bswap32(id), key + 12);
	return 16;
}

static size_t high_bits_key(u8 *key, u64 id)
{
	put_unaligned_le64(id << 40, key);
	return 8;
}

static size_t address_and_port_key(u8 *key, u64 id)
{
	put_unaligned_le32(id >> 8, key);
	key[4] = 0;
	key[5] = id;
	return 6;
}

/* The integer hash is at its weakest where only the top bits of the words differ. */
static size_t top_bits_key(u8 *key, u64 id)
{
	for (int i = 0; i < 4; i++)
		put_unaligned_le32((id >> 6 * i) << 26, key + 4 * i);
	return 16;
}

/* A hash that multiplies can suit most seeds and fail a few, so each capacity brings a new one. */
TEST(promise_holds_for_ordered_short_keys_under_many_seeds)
{
	key_maker *makers[] = {
		integer_key, address_key, high_bits_key, address_and_port_key, top_bits_key,
	};

	for (size_t i = 0; i < ARRAY_SIZE(makers); i++) {
		for (u64 capacity = 20000; capacity < 20040; capacity++)
			check_promise(test, makers[i], capacity, PERCENT);
		check_promise(test, makers[i], 2000000, PERCENT / 10);
	}
}

TEST(size_is_near_the_textbook_optimum)
{
	struct bloom_shape shape;
	double error, ratio;
	u64 keys;

	for (keys = 1000000; keys <= 1000000000; keys *= 10) {
		for (error = 0.1; error > 0.99e-9; error /= pow(10, 0.125)) {
			CHECK_EQ(bloom_shape_for(&shape, keys, error * BLOOM_ONE), 0);
			ratio = shape.bits / (keys * -log2(error) * M_LOG2E);
			CHECK_MSG(ratio > 1 && ratio <= 1.15, "%llu keys at %g: %.3f", keys, error,
				  ratio);
		}
	}
	CHECK_EQ(bloom_shape_for(&shape, 1ULL << 36, BLOOM_ONE / 100), -E2BIG);
	CHECK_EQ(bloom_shape_for(&shape, 100000000, 1e-12 * BLOOM_ONE), -ERANGE);
}

static void check_estimate(test_context *test, struct bloom_params params, u32 keys)
{
	struct bloom_filter *filter = make_filter(test, params, keys + params.kind);
	double estimate;
	u32 id;

	for (id = 0; id < keys; id++)
		bloom_filter_add(filter, &id, sizeof(id), BLOOM_ADD_MAY_SLEEP);
	estimate = describe(test, &filter->body).keys;
	CHECK_MSG(fabs(estimate / keys - 1) < 0.02, "kind %u: %g for %u keys", params.kind,
		  estimate, keys);
	bloom_filter_free(filter);
}

TEST(key_estimate_is_within_two_percent)
{
	struct bloom_params params;
	u32 keys, kind;

	for (keys = 10000; keys <= 1000000; keys *= 10) {
		for (kind = 0; kind < 12; kind++) {
			params = (struct bloom_params){
				.kind = kind % 4,
				.capacity = kind % 4 == BLOOM_KIND_GROWING ? 100 : keys << kind / 8,
				.error = 10 * PERCENT >> kind / 4 * 5,
				.expire = kind % 4 == BLOOM_KIND_EXPIRING ? 1000 : 0,
			};
			check_estimate(test, params, keys);
		}
		check_estimate(test, (struct bloom_params){ .bits = 8 * keys, .hashes = 3 }, keys);
	}
}

SUITE("accuracy",
	CASE(promise_holds_for_consecutive_integers),
	CASE(promise_holds_for_keys_that_differ_in_one_byte),
	CASE(promise_holds_for_keys_that_differ_in_length),
	CASE(promise_holds_for_real_urls),
	CASE(promise_holds_for_ordered_short_keys_under_many_seeds),
	CASE(size_is_near_the_textbook_optimum),
	CASE(key_estimate_is_within_two_percent));
