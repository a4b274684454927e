/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A stage is one bit array. Every kind of filter is made of these. */
#ifndef BLOOM_FILTER_STAGE_H
#define BLOOM_FILTER_STAGE_H

#include "probe.h"

/**
 * struct bloom_stage - one bit array
 * @words: the bits
 * @shape: their geometry
 * @deadline: in an expiring filter, when its keys die; zero once it is wiped
 * @limit: @used at which it is full
 * @used: adds that set a bit or, in a counting filter, bits that are set
 */
struct bloom_stage {
	u64 *words;
	struct bloom_shape shape;
	u64 deadline;
	u64 limit;
	struct bloom_tally used;
};

/* Whether the probes of @hash after the first all find their bits. */
bool bloom_stage_test_rest(const struct bloom_stage *stage, u64 hash);

/* Sets the bits of the probes of @hash after @probe. */
void bloom_stage_set_rest(struct bloom_stage *stage, u64 hash, unsigned int probe,
			  bool exclusive);

static __always_inline bool bloom_stage_test(const struct bloom_stage *stage, u64 hash)
{
	bool hit = bloom_spot_test(stage->words, bloom_spot(&stage->shape, hash, 0));

	/* With one probe no branch depends on the bits, so lookups overlap. */
	if (likely(stage->shape.probes == 1))
		return hit;
	return hit && bloom_stage_test_rest(stage, hash);
}

static inline bool bloom_stage_full(const struct bloom_stage *stage)
{
	return bloom_tally_read(&stage->used) >= stage->limit;
}

/*
 * Finishes an add at its first spot that lacks a bit.
 *
 * The first word that lacks one is written last, and only the CPU that changes
 * it counts the key. CPUs that race to add one key may all find it new, but
 * count it once, so "used" never exceeds the number of distinct keys.
 */
static __always_inline void bloom_stage_claim(struct bloom_stage *stage, struct bloom_spot spot)
{
	u64 *words = stage->words, changed;

	if (spot.mask[0] & ~bloom_word_read(&words[spot.word[0]])) {
		bloom_word_or(&words[spot.word[1]], spot.mask[1]);
		changed = bloom_word_claim(&words[spot.word[0]], spot.mask[0]);
	} else {
		changed = bloom_word_claim(&words[spot.word[1]], spot.mask[1]);
	}
	if (changed)
		bloom_tally_inc(&stage->used);
}

/* Returns 1 if the key was certainly absent, and 0 if not. */
static __always_inline int bloom_stage_add(struct bloom_stage *stage, u64 hash, bool exclusive)
{
	struct bloom_spot spot = bloom_spot(&stage->shape, hash, 0);
	unsigned int probe = 0;

	while (bloom_spot_test(stage->words, spot)) {
		if (++probe == stage->shape.probes)
			return 0;
		spot = bloom_spot(&stage->shape, hash, probe);
	}
	if (stage->shape.probes > 1)
		bloom_stage_set_rest(stage, hash, probe, exclusive);

	if (exclusive) {
		bloom_spot_set(stage->words, spot);
		bloom_tally_inc(&stage->used);
	} else {
		bloom_stage_claim(stage, spot);
	}
	return 1;
}

/* A @capacity of zero means no limit. */
int bloom_stage_init(struct bloom_stage *stage, struct bloom_resources *res,
		     const struct bloom_shape *shape, u64 capacity);
void bloom_stage_destroy(struct bloom_stage *stage, struct bloom_resources *res);
void bloom_stage_wipe(struct bloom_stage *stage);

#endif /* BLOOM_FILTER_STAGE_H */
