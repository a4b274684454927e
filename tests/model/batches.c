// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Hashes are the same everywhere, and batches give what single calls give. */
#include "check.h"

#define KEYS 700

static const u32 seed[BLOOM_SEED_WORDS] = { 0x03020100, 0x07060504, 0x0b0a0908, 0x0f0e0d0c };

static u64 digest(u32 type)
{
	struct bloom_hasher hasher;
	u64 sum = 0;
	u8 key[300];
	size_t len;

	bloom_hasher_init(&hasher, type, seed);
	fill_key(key, sizeof(key), 1);
	for (len = 1; len < sizeof(key) - 8; len++)
		sum = sum * 31 + bloom_hash(&hasher, key + len % 8, len);
	return sum;
}

/* Saved files depend on these values. */
TEST(hashes_never_change)
{
	CHECK_EQ(digest(BLOOM_HASH_JHASH), -7218696808696425510LL);
	CHECK_EQ(digest(BLOOM_HASH_SIPHASH), -9183933579237570809LL);
	CHECK_EQ(digest(BLOOM_HASH_XXH64), -4687655272817481400LL);
	CHECK_EQ(digest(BLOOM_HASH_JHASH_INTEGER), 3876695013822519395LL);
}

/* Zeroes at the end, and top bits that cancel, collide in simpler hashes under every seed. */
TEST(chosen_short_keys_do_not_collide)
{
	u64 hashes[BLOOM_INTEGER_LEN + 15];
	struct bloom_hasher hasher;
	u8 key[BLOOM_INTEGER_LEN];
	u32 words[BLOOM_SEED_WORDS] = {}, count, i, j;

	for (; words[0] < 100; words[0]++) {
		CHECK_EQ(bloom_hasher_init(&hasher, BLOOM_HASH_JHASH_INTEGER, words), 0);
		memset(key, 0, sizeof(key));
		for (count = 0; count < BLOOM_INTEGER_LEN; count++)
			hashes[count] = bloom_hash(&hasher, key, count + 1);
		for (i = 1; i < 16; i++) {
			for (j = 0; j < 4; j++)
				key[4 * j + 3] = (i >> j & 1) << 7;
			hashes[count++] = bloom_hash(&hasher, key, sizeof(key));
		}
		for (i = 0; i < count; i++)
			for (j = 0; j < i; j++)
				CHECK(hashes[i] != hashes[j]);
	}
}

TEST(length_cannot_be_cancelled)
{
	CHECK(bloom_jhash(seed, "baaabaaabaa", 11) != bloom_jhash(seed, "aaaaaaaaaaa", 12));
}

/* Makes keys in a buffer of exactly their size, so that the sanitizers see any read beyond it. */
static struct bloom_keys make_keys(test_context *test, size_t size, u32 first)
{
	struct bloom_span *spans = size ? NULL : bloom_zalloc(KEYS * sizeof(*spans));
	struct bloom_keys keys = { .spans = spans, .key_size = size, .count = KEYS };
	u8 *data;
	u32 i;

	CHECK(size || spans);
	for (i = 0; i < KEYS; i++) {
		/* A hundred keys at a time are all short, or of any length. */
		if (spans)
			spans[i] = (struct bloom_span){
				keys.data_size, 1 + scatter(first + i) % (i / 100 % 2 ? 16 : 90)
			};
		keys.data_size += size ?: spans[i].len;
	}
	data = bloom_zalloc(keys.data_size);
	CHECK(data);
	for (i = 0; i < KEYS; i++)
		fill_key(data + (size ? i * size : spans[i].offset), size ?: spans[i].len,
			 first + i);
	keys.data = data;
	CHECK(bloom_keys_valid(&keys));
	return keys;
}

static void free_keys(struct bloom_keys *keys)
{
	bloom_free((void *)keys->spans);
	bloom_free((void *)keys->data);
}

static u64 hash_at(const struct bloom_filter *filter, const struct bloom_keys *keys, size_t i)
{
	if (keys->spans)
		return bloom_hash(&filter->hasher, keys->data + keys->spans[i].offset,
				  keys->spans[i].len);
	return bloom_hash(&filter->hasher, keys->data + i * keys->key_size, keys->key_size);
}

static void compare_adds(test_context *test, struct bloom_filter *batched,
			 struct bloom_filter *single, const struct bloom_keys *keys,
			 unsigned int flags, bool *each)
{
	struct bloom_results results = { .each = each };
	size_t overfull = 0, ones = 0, i;
	int err = bloom_batch_add(batched, keys, flags, &results, &overfull);

	for (i = 0; i < results.done; ones += each[i++])
		CHECK_EQ(bloom_filter_add_hash(single, hash_at(single, keys, i), flags), each[i]);
	CHECK_EQ(results.ones, ones);
	CHECK_EQ(err,
		 i < KEYS ? bloom_filter_add_hash(single, hash_at(single, keys, i), flags) : 0);
}

static void compare(test_context *test, struct bloom_params params, size_t size, unsigned int flags)
{
	struct bloom_keys added = make_keys(test, size, 0), asked = make_keys(test, size, KEYS / 2);
	struct bloom_filter *batched = make_exact_filter(test, params, size);
	struct bloom_filter *single = make_exact_filter(test, params, size);
	struct bloom_results results = { .each = bloom_zalloc(KEYS) };
	size_t ones = 0, i;

	CHECK(results.each);
	compare_adds(test, batched, single, &added, flags, results.each);
	bloom_batch_test(batched, &asked, &results);
	for (i = 0; i < KEYS; ones += results.each[i++])
		CHECK_EQ(results.each[i],
			 bloom_filter_test_hash(single, hash_at(single, &asked, i)));
	CHECK_EQ(results.ones, ones);
	CHECK(params.expire || same_image(test, &batched->body, &single->body));

	bloom_free(results.each);
	bloom_filter_free(single);
	bloom_filter_free(batched);
	free_keys(&asked);
	free_keys(&added);
}

TEST(batches_match_single_calls_at_every_vector_width)
{
	static const struct bloom_params variety[] = {
		{ .capacity = KEYS },
		{ .capacity = KEYS, .error = 40 * PERCENT },
		{ .capacity = KEYS, .error = 8 * PERCENT },
		{ .capacity = KEYS, .error = PERCENT / 3 },
		{ .capacity = 600000, .error = PERCENT / 10000 },
		{ .capacity = KEYS / 2 },
		{ .capacity = KEYS, .hash = BLOOM_HASH_SIPHASH },
		{ .bits = 5000, .hashes = 4 },
		{ .kind = BLOOM_KIND_COUNTING, .capacity = KEYS },
		{ .kind = BLOOM_KIND_EXPIRING, .capacity = KEYS, .expire = 1000 },
		{ .kind = BLOOM_KIND_GROWING, .capacity = 20 },
		{ .capacity = 600000 },
		{ .kind = BLOOM_KIND_EXPIRING,
		  .capacity = 60000,
		  .expire = 1000,
		  .error = PERCENT / 9 },
	};
	const enum bloom_simd widest = bloom_simd_level;
	struct bloom_params params;
	enum bloom_simd level;
	u32 i;

	for (level = BLOOM_SIMD_NONE; level <= widest; level++) {
		bloom_simd_level = level;
		for (i = 0; i < SCALED(52, 500); i++) {
			params = variety[i % ARRAY_SIZE(variety)];
			if (i % 5)
				params.hash = bloom_hash_preferred(&params);
			compare(test, params, i % 2 ? 0 : i / 2 % 41 + 1,
				BLOOM_ADD_MAY_SLEEP | (i % 3 ? BLOOM_ADD_EXCLUSIVE : 0));
		}
	}
}

TEST(invalid_batches_are_recognised)
{
	struct bloom_span spans[] = { { 0, 4 }, { 4, BLOOM_MAX_KEY } };
	struct bloom_keys keys = { .data_size = BLOOM_MAX_KEY + 4, .spans = spans, .count = 2 };

	CHECK(bloom_keys_valid(&keys));
	spans[1] = (struct bloom_span){ 5, BLOOM_MAX_KEY };
	CHECK(!bloom_keys_valid(&keys));
	spans[1] = (struct bloom_span){ 0, BLOOM_MAX_KEY + 1 };
	CHECK(!bloom_keys_valid(&keys));
	spans[1] = (struct bloom_span){ 0, 0 };
	CHECK(!bloom_keys_valid(&keys));
	spans[1] = (struct bloom_span){ U32_MAX, 2 };
	CHECK(!bloom_keys_valid(&keys));
	CHECK(!bloom_keys_valid(&(struct bloom_keys){ .data_size = 7, .key_size = 4, .count = 2 }));
	CHECK(!bloom_keys_valid(&(struct bloom_keys){ .data_size = 7, .count = 2 }));
}

SUITE("batches",
	CASE(hashes_never_change),
	CASE(chosen_short_keys_do_not_collide),
	CASE(length_cannot_be_cancelled),
	CASE(batches_match_single_calls_at_every_vector_width),
	CASE(invalid_batches_are_recognised));
