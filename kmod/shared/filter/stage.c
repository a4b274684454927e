// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "stage.h"

bool bloom_stage_test_rest(const struct bloom_stage *stage, u64 hash)
{
	unsigned int probe;

	for (probe = 1; probe < stage->shape.probes; probe++)
		if (!bloom_spot_test(stage->words,
				     bloom_stage_spot(stage, hash, probe, stage->stride)))
			return false;
	return true;
}

void bloom_stage_set_rest(struct bloom_stage *stage, u64 hash, unsigned int probe,
			  bool exclusive)
{
	struct bloom_spot spot;
	unsigned int later;

	for (later = stage->shape.probes - 1; later > probe; later--) {
		spot = bloom_stage_spot(stage, hash, later, stage->stride);
		if (exclusive) {
			bloom_spot_set(stage->words, spot);
			continue;
		}
		if (spot.mask[1])
			bloom_word_or(&stage->words[spot.word[1]], spot.mask[1]);
		bloom_word_or(&stage->words[spot.word[0]], spot.mask[0]);
	}
}

static void destroy_tallies(struct bloom_stage *stages, unsigned int count)
{
	while (count--)
		bloom_tally_destroy(&stages[count].used);
}

int bloom_stages_init(struct bloom_stage *stages, unsigned int count, struct bloom_resources *res,
		      const struct bloom_shape *shape, u64 capacity)
{
	u64 *words = bloom_resources_alloc(res, count * bloom_shape_bytes(shape));
	unsigned int i;
	int err;

	if (IS_ERR(words))
		return PTR_ERR(words);

	for (i = 0; i < count; i++) {
		/* A tally that lags by this many keys raises the error by a tenth at most. */
		err = bloom_tally_init(&stages[i].used, res, capacity ? capacity / 256 : U64_MAX);
		if (err) {
			destroy_tallies(stages, i);
			bloom_resources_free(res, words, count * bloom_shape_bytes(shape));
			return err;
		}
		stages[i].words = words + i;
		stages[i].shape = *shape;
		stages[i].stride = count;
		stages[i].limit = capacity ?: U64_MAX;
	}
	return 0;
}

void bloom_stage_destroy(struct bloom_stage *stage, struct bloom_resources *res)
{
	destroy_tallies(stage, stage->stride);
	bloom_resources_free(res, stage->words, stage->stride * bloom_shape_bytes(&stage->shape));
}

void bloom_stage_wipe(struct bloom_stage *stage)
{
	u64 words = bloom_shape_words(&stage->shape), i;

	for (i = 0; i < words; i++) {
		bloom_word_write(bloom_stage_word(stage, i), 0);
		if (i % (BLOOM_CHUNK / sizeof(u64)) == 0)
			bloom_yield();
	}
	bloom_tally_set(&stage->used, 0);
}
