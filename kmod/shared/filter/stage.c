// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "stage.h"

bool bloom_stage_test_rest(const struct bloom_stage *stage, u64 hash)
{
	unsigned int probe;

	for (probe = 1; probe < stage->shape.probes; probe++)
		if (!bloom_spot_test(stage->words, bloom_spot(&stage->shape, hash, probe)))
			return false;
	return true;
}

void bloom_stage_set_rest(struct bloom_stage *stage, u64 hash, unsigned int probe,
			  bool exclusive)
{
	struct bloom_spot spot;
	unsigned int later;

	for (later = stage->shape.probes - 1; later > probe; later--) {
		spot = bloom_spot(&stage->shape, hash, later);
		if (exclusive) {
			bloom_spot_set(stage->words, spot);
			continue;
		}
		if (spot.mask[1])
			bloom_word_or(&stage->words[spot.word[1]], spot.mask[1]);
		bloom_word_or(&stage->words[spot.word[0]], spot.mask[0]);
	}
}

int bloom_stage_init(struct bloom_stage *stage, struct bloom_resources *res,
		     const struct bloom_shape *shape, u64 capacity)
{
	u64 *words = bloom_resources_alloc(res, bloom_shape_bytes(shape));
	int err;

	if (IS_ERR(words))
		return PTR_ERR(words);

	/* Keys that the tally has yet to see raise the rate by a tenth at most. */
	err = bloom_tally_init(&stage->used, res, capacity ? capacity / 256 : U64_MAX);
	if (err) {
		bloom_resources_free(res, words, bloom_shape_bytes(shape));
		return err;
	}
	stage->words = words;
	stage->shape = *shape;
	stage->limit = capacity ?: U64_MAX;
	return 0;
}

void bloom_stage_destroy(struct bloom_stage *stage, struct bloom_resources *res)
{
	bloom_tally_destroy(&stage->used);
	bloom_resources_free(res, stage->words, bloom_shape_bytes(&stage->shape));
}

void bloom_stage_wipe(struct bloom_stage *stage)
{
	u64 bytes = bloom_shape_bytes(&stage->shape), at;

	for (at = 0; at < bytes; at += BLOOM_CHUNK) {
		memset((u8 *)stage->words + at, 0, min_t(u64, bytes - at, BLOOM_CHUNK));
		bloom_yield();
	}
	bloom_tally_set(&stage->used, 0);
}
