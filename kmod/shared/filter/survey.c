// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Reading a filter's fill, error and number of keys off its bits.
 *
 * A description reads at most BLOOM_SURVEY_LINES of each stage, so its cost does not grow with
 * the filter. Where that sample holds too few keys to judge by, the stage's tally takes over:
 * so sparse a stage has hardly any false positives, and has counted nearly every key.
 */
#include "filter.h"
#include "sizing.h"

#define ENOUGH_BITS	(1U << 26)
#define SPARSE_KEYS	2	/* in a line */
#define LINE_RATE_BITS	34	/* so that the rates of 2^28 lines add up in 63 bits */

static u64 power(u64 base, unsigned int exponent)
{
	u64 result = 1;

	while (exponent--)
		result *= base;
	return result;
}

/* Adds the line's set bits to @ones. Returns the chance that a probe of it passes. */
static u64 survey_line(const struct bloom_stage * const *stages, unsigned int count, u64 first,
		       unsigned int word_bits, u64 *ones)
{
	/* A probe takes one of four words in each half, and passes (weight / 64)^word_bits. */
	unsigned int scale = 2 * (2 + 6 * word_bits), i, a, weight;
	u64 half[2] = {}, word;

	for (i = 0; i < BLOOM_LINE_WORDS; i++) {
		for (word = 0, a = 0; a < count; a++)
			word |= bloom_word_read(bloom_stage_word(stages[a], first + i));
		weight = hweight64(word);
		*ones += weight;
		half[i / 4] += power(weight, word_bits);
	}
	return half[0] * half[1] << (BLOOM_FRAC_BITS - scale) >> (BLOOM_FRAC_BITS - LINE_RATE_BITS);
}

int bloom_survey(struct bloom_survey *survey, const struct bloom_stage * const *stages,
		 unsigned int count, bool whole)
{
	const struct bloom_shape *shape = &stages[0]->shape;
	u64 lines = whole ? shape->lines : min_t(u64, shape->lines, BLOOM_SURVEY_LINES);
	u64 ones = 0, passes = 0, line, bits;

	/* Keys fall on lines at random, so the first lines are a fair sample. */
	for (line = 0; line < lines && (whole || ones < ENOUGH_BITS); line++) {
		if (line % (BLOOM_CHUNK / 64) == 0 && bloom_yield())
			return -EINTR;
		passes += survey_line(stages, count, line * BLOOM_LINE_WORDS, shape->word_bits,
				      &ones);
	}
	bits = min_t(u64, line * BLOOM_LINE_BITS, shape->bits);
	survey->fill = bloom_frac(min_t(u64, ones, bits), bits);
	survey->error = bloom_frac_pow(shape->word_bits ?
				       bloom_frac(passes, line << LINE_RATE_BITS) : survey->fill,
				       shape->probes);
	return 0;
}

/* Sums over the live stages: the keys that their samples suggest, and the best estimates. */
struct key_sums {
	u64 sampled;
	u64 estimated;
};

static int survey_stage(const struct bloom_filter *filter, const struct bloom_stage *stage,
			struct bloom_survey *survey, u64 *keys, struct key_sums *sums)
{
	const struct bloom_shape *shape = &stage->shape;
	int err = bloom_survey(survey, &stage, 1, false);
	u64 lines = shape->lines, tally;

	if (err)
		return err;
	*keys = bloom_shape_keys(shape, survey->fill);
	sums->sampled += *keys;
	if (lines > BLOOM_SURVEY_LINES && *keys < SPARSE_KEYS * lines) {
		/* A counting filter tallies set bits, and the others keys. */
		tally = min_t(u64, bloom_tally_sum(&stage->used), shape->bits);
		*keys = filter->counters ? bloom_shape_keys(shape, bloom_frac(tally, shape->bits)) :
					   tally;
		survey->fill = bloom_shape_fill(shape, *keys);
		survey->error = bloom_shape_error(shape, *keys);
	}
	sums->estimated += *keys;
	return 0;
}

/* A key may be in several generations, so the number of keys is read off their union. */
static int describe_generations(const struct bloom_filter *filter, unsigned int live,
				const struct key_sums *sums, struct bloom_info *info)
{
	const struct bloom_shape *shape = &filter->stages[0].shape;
	const struct bloom_stage *stages[BLOOM_GENERATIONS];
	struct bloom_survey survey;
	unsigned int count = 0;
	u64 distinct = BLOOM_ONE;
	int err;

	for (; live; live &= live - 1)
		stages[count++] = &filter->stages[__ffs64(live)];
	if (!count)
		return 0;
	err = bloom_survey(&survey, stages, count, false);
	if (err)
		return err;

	info->keys = bloom_shape_keys(shape, survey.fill);
	if (sums->estimated != sums->sampled) {
		/* The tallies gave the number of keys; the sample gives the share that differ. */
		if (info->keys < sums->sampled)
			distinct = bloom_frac(info->keys, sums->sampled);
		info->keys = bloom_frac_mul(distinct, sums->estimated);
		survey.fill = bloom_shape_fill(shape, info->keys);
		survey.error = bloom_shape_error(shape, info->keys);
	}
	info->fill = bloom_frac_to_rate(survey.fill);
	info->predicted_error = min_t(u64, info->predicted_error, bloom_frac_to_rate(survey.error));
	return 0;
}

static int describe_bits(const struct bloom_filter *filter, unsigned int live,
			 struct key_sums *sums, struct bloom_info *info)
{
	u64 ones = 0, rejects = BLOOM_ONE, keys;
	const struct bloom_stage *stage;
	struct bloom_survey survey;
	int err;

	for (; live; live &= live - 1) {
		stage = &filter->stages[__ffs64(live)];
		err = survey_stage(filter, stage, &survey, &keys, sums);
		if (err)
			return err;

		/* Count also the keys that were not added, as false positives of earlier stages. */
		info->keys += keys + div64_u64(keys * ((BLOOM_ONE - rejects) >> 46),
					       (rejects >> 46) + 1);
		ones += bloom_frac_mul(survey.fill, stage->shape.bits << 8);
		rejects = bloom_frac_mul(rejects, BLOOM_ONE - survey.error);
	}
	info->fill = bloom_frac_to_rate(bloom_frac(min_t(u64, ones, info->bits << 8),
						   info->bits << 8));
	info->predicted_error = bloom_frac_to_rate(BLOOM_ONE - rejects);
	return 0;
}

void bloom_describe_stage(const struct bloom_params *params, const struct bloom_shape *shape,
			  struct bloom_info *info)
{
	info->kind = params->kind;
	info->hash = bloom_hash_described(params->hash);
	info->capacity = params->capacity;
	info->error = params->error;
	info->expire = params->expire;
	info->max_bytes = params->max_bytes;
	info->hashes = shape->probes * max_t(u32, 2 * shape->word_bits, 1);
	info->stages++;
	info->bits += shape->bits;
	info->bytes += bloom_shape_bytes(shape);
	if (params->kind == BLOOM_KIND_COUNTING)
		info->bytes += bloom_counter_bytes(shape);
}

void bloom_filter_describe(struct bloom_body *body, struct bloom_info *info)
{
	const struct bloom_filter *filter = bloom_filter_of(body);
	/* Pairs with the release in bloom_filter_append_stage(). */
	unsigned int stages = smp_load_acquire(&filter->nr_stages), i;

	for (i = 0; i < stages; i++)
		bloom_describe_stage(&filter->params, &filter->stages[i].shape, info);
}

int bloom_filter_survey(struct bloom_body *body, struct bloom_info *info)
{
	const struct bloom_filter *filter = bloom_filter_of(body);
	unsigned int live = bloom_filter_live(filter);
	struct key_sums sums = {};
	int err = describe_bits(filter, live, &sums, info);

	if (!err && filter->params.kind == BLOOM_KIND_EXPIRING)
		err = describe_generations(filter, live, &sums, info);
	return err;
}
