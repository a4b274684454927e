// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "check.h"

size_t make_key(u8 *key, u32 id)
{
	size_t len = 4 + scatter(~id) % (MAX_TEST_KEY - 3);

	fill_key(key, len, id);
	return len;
}

u64 hash_id(const struct bloom_filter *filter, u32 id)
{
	u8 key[MAX_TEST_KEY];

	return bloom_hash(&filter->hasher, key, make_key(key, id));
}

int add_id(struct bloom_filter *filter, u32 id)
{
	u8 key[MAX_TEST_KEY];

	return bloom_filter_add(filter, key, make_key(key, id),
				BLOOM_ADD_MAY_SLEEP | (id % 2 ? BLOOM_ADD_EXCLUSIVE : 0));
}

bool test_id(const struct bloom_filter *filter, u32 id)
{
	u8 key[MAX_TEST_KEY];

	return bloom_filter_test(filter, key, make_key(key, id));
}

u64 false_positives(const struct bloom_filter *filter, u32 count)
{
	u64 hits = 0;
	u32 id;

	for (id = 1U << 31; count--; id++)
		hits += bloom_filter_test(filter, &id, sizeof(id));
	return hits;
}

bool within_rate(u64 seen, u64 trials, u64 rate)
{
	u64 mean = bloom_frac_mul(bloom_frac_from_rate(rate), trials);

	return seen <= mean + 4 * int_sqrt64(mean) + 4;
}

struct bloom_filter *make_exact_filter(test_context *test, struct bloom_params params, u64 seed)
{
	struct bloom_filter *filter;
	u32 words[BLOOM_SEED_WORDS], i;

	for (i = 0; i < BLOOM_SEED_WORDS; i++)
		words[i] = next_random(&seed);
	filter = bloom_filter_create(&params, words, CHARGE);
	CHECK(!IS_ERR(filter));
	return filter;
}

struct bloom_filter *make_filter(test_context *test, struct bloom_params params, u64 seed)
{
	params.hash = bloom_hash_preferred(&params);
	return make_exact_filter(test, params, seed);
}

struct bloom_info describe(test_context *test, struct bloom_body *body)
{
	struct bloom_info info = {};

	CHECK_EQ(bloom_body_describe(body, &info, true), 0);
	return info;
}

static int move_out(struct bloom_stream *stream, void *data, size_t len, u64 at)
{
	memcpy(container_of(stream, struct test_image, stream)->data + at, data, len);
	return 0;
}

static int move_in(struct bloom_stream *stream, void *data, size_t len, u64 at)
{
	struct test_image *image = container_of(stream, struct test_image, stream);

	if (at + len > image->size)
		return -EFAULT;
	memcpy(data, image->data + at, len);
	return 0;
}

void save_image(test_context *test, struct bloom_body *body, struct test_image *image)
{
	int err;

	*image = (struct test_image){ .stream.move = move_out };
	while ((err = bloom_image_save(body, &image->stream)) == -EMSGSIZE) {
		bloom_free(image->data);
		image->data = bloom_zalloc(image->stream.size);
		CHECK(image->data);
	}
	CHECK_EQ(err, 0);
	image->size = image->stream.size;
}

struct bloom_body *load_image(struct test_image *image)
{
	image->stream.move = move_in;
	image->stream.size = image->size;
	return bloom_image_load(&image->stream, CHARGE);
}

void reseal_image(struct test_image *image)
{
	struct bloom_checksum sum;

	bloom_checksum_init(&sum);
	bloom_checksum_update(&sum, image->data, image->size - 8);
	put_unaligned_le64(bloom_checksum_value(&sum), image->data + image->size - 8);
}

struct bloom_body *reload(test_context *test, struct bloom_body *body)
{
	struct test_image image;

	save_image(test, body, &image);
	body->ops->free(body);
	body = load_image(&image);
	bloom_free(image.data);
	CHECK_MSG(!IS_ERR(body), "loading gave %d", (int)PTR_ERR(body));
	return body;
}

bool same_image(test_context *test, struct bloom_body *a, struct bloom_body *b)
{
	struct test_image first, second;
	bool same;

	save_image(test, a, &first);
	save_image(test, b, &second);
	same = first.size == second.size && !memcmp(first.data, second.data, first.size);
	bloom_free(first.data);
	bloom_free(second.data);
	return same;
}
