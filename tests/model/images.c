// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Images that are damaged, forged or old. */
#include "check.h"

/* Offsets from docs/format.md. */
#define VERSION_AT	8
#define SAVED_AT	80

static const struct bloom_params kinds[] = {
	{ .capacity = 30 },
	{ .bits = 100, .hashes = 2 },
	{ .kind = BLOOM_KIND_COUNTING, .capacity = 30 },
	{ .kind = BLOOM_KIND_GROWING, .capacity = 4 },
	{ .kind = BLOOM_KIND_EXPIRING, .capacity = 30, .expire = 1000 },
};

static void small_image(test_context *test, struct bloom_params params, struct test_image *image)
{
	struct bloom_filter *filter = make_filter(test, params, 1);
	u32 id;

	for (id = 0; id < 20; id++)
		CHECK(add_id(filter, id) >= 0);
	save_image(test, &filter->body, image);
	bloom_filter_free(filter);
}

TEST(any_damage_is_refused)
{
	struct test_image image;
	size_t at;
	u32 i;

	for (i = 0; i < ARRAY_SIZE(kinds); i++) {
		small_image(test, kinds[i], &image);
		for (at = 0; at < image.size; at++) {
			image.data[at] ^= 1 << at % 8;
			CHECK_MSG(IS_ERR(load_image(&image)), "kind %u, byte %zu", i, at);
			image.data[at] ^= 1 << at % 8;
		}
		while (image.size--)
			CHECK_EQ(PTR_ERR(load_image(&image)), -ENODATA);
		bloom_free(image.data);
	}
}

TEST(each_refusal_has_its_cause)
{
	struct test_image image;

	small_image(test, kinds[0], &image);
	image.data[image.size - 20] ^= 1;
	CHECK_EQ(PTR_ERR(load_image(&image)), -EBADMSG);
	image.data[VERSION_AT]++;
	CHECK_EQ(PTR_ERR(load_image(&image)), -EPROTONOSUPPORT);
	image.data[0] = '#';
	CHECK_EQ(PTR_ERR(load_image(&image)), -EMEDIUMTYPE);
	bloom_free(image.data);
}

/* Whatever loads must be safe to use, and must keep the keys that it accepts. */
TEST(forged_images_are_refused_or_work)
{
	static const u8 bytes[] = { 0, 1, 2, 4, 5, 16, 64, 65, 127, 128, 255 };
	struct bloom_filter *filter;
	struct test_image image;
	struct bloom_body *body;
	u32 i, id, loaded = 0;
	u64 state = 1;

	for (i = 0; i < SCALED(300, 6000); i++) {
		small_image(test, kinds[i % ARRAY_SIZE(kinds)], &image);
		for (id = 0; id <= i % 2; id++)
			image.data[random_below(&state, 120)] =
				bytes[random_below(&state, sizeof(bytes))];
		reseal_image(&image);
		body = load_image(&image);
		bloom_free(image.data);
		if (IS_ERR(body))
			continue;
		loaded++;
		filter = bloom_filter_of(body);
		for (id = 100; id < 150; id++)
			CHECK(add_id(filter, id) < 0 || test_id(filter, id));
		describe(test, body);
		bloom_filter_free(bloom_filter_of(reload(test, body)));
	}
	CHECK(loaded > 30);
}

static bool key_survives(test_context *test, s64 seconds_on_disk)
{
	struct test_image image;
	struct bloom_body *body;
	bool there;

	small_image(test, kinds[4], &image);
	put_unaligned_le64(get_unaligned_le64(image.data + SAVED_AT) -
			   seconds_on_disk * NSEC_PER_SEC, image.data + SAVED_AT);
	reseal_image(&image);
	body = load_image(&image);
	bloom_free(image.data);
	CHECK(!IS_ERR(body));
	body = reload(test, body);
	there = test_id(bloom_filter_of(body), 3);
	body->ops->free(body);
	return there;
}

TEST(time_on_disk_counts_but_not_backwards)
{
	CHECK(key_survives(test, 999));
	CHECK(!key_survives(test, 1251));
	CHECK(key_survives(test, -1000000));
}

#define YEAR (365 * 86400LL)

/* Saves and loads @filter while the time of day moves by @seconds, which may be negative. */
static struct bloom_filter *after(test_context *test, struct bloom_filter *filter, s64 seconds)
{
	struct test_image image;
	struct bloom_body *body;

	save_image(test, &filter->body, &image);
	bloom_filter_free(filter);
	put_unaligned_le64(get_unaligned_le64(image.data + SAVED_AT) - seconds * NSEC_PER_SEC,
			   image.data + SAVED_AT);
	reseal_image(&image);
	body = load_image(&image);
	bloom_free(image.data);
	CHECK(!IS_ERR(body));
	return bloom_filter_of(body);
}

/* Keys live for 1000 to 1250 seconds. The clock goes back by a year, and is or is not reset. */
TEST(keys_expire_on_time_around_a_clock_that_is_set_back)
{
	struct bloom_params params = kinds[4];
	struct bloom_filter *filter;
	int reset;

	params.error = BLOOM_MIN_ERROR;
	for (reset = 0; reset < 2; reset++) {
		filter = make_filter(test, params, 1);
		CHECK_EQ(add_id(filter, 1), 1);
		filter = after(test, after(test, filter, -YEAR), 600);
		CHECK_EQ(add_id(filter, 2), 1);
		filter = after(test, filter, reset * YEAR + 390);
		CHECK(test_id(filter, 1) && test_id(filter, 2));
		filter = after(test, filter, 600);
		CHECK(!test_id(filter, 1) && test_id(filter, 2));
		filter = after(test, filter, 270);
		CHECK(!test_id(filter, 2));
		bloom_filter_free(filter);
	}
}

SUITE("images",
	CASE(keys_expire_on_time_around_a_clock_that_is_set_back),
	CASE(any_damage_is_refused),
	CASE(each_refusal_has_its_cause),
	CASE(forged_images_are_refused_or_work),
	CASE(time_on_disk_counts_but_not_backwards));
