/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A stage is one bit array with a count of its keys. Every kind of filter is made of stages.
 *
 * Tests and adds take no lock and work in any context, on many CPUs at once; an add that is called
 * exclusive must be the only writer. Making, wiping and destroying a stage may sleep.
 */
#ifndef BLOOM_FILTER_STAGE_H
#define BLOOM_FILTER_STAGE_H

#include "probe.h"

/**
 * struct bloom_stage - one bit array
 * @words: the bits
 * @shape: their geometry
 * @stride: the distance from one of its words to the next. It is 1 unless several stages are
 *	interleaved in one array, which only the calls that take a stride support.
 * @deadline: in an expiring filter, when its keys die; zero once it is wiped
 * @limit: @used at which it is full
 * @used: adds that set a bit or, in a counting filter, bits that are set
 */
struct bloom_stage {
	u64 *words;
	struct bloom_shape shape;
	u32 stride;
	u64 deadline;
	u64 limit;
	struct bloom_tally used;
};

static inline u64 *bloom_stage_word(const struct bloom_stage *stage, u64 index)
{
	return stage->words + index * stage->stride;
}

/* @stride is that of @stage. It is an argument so that it can be a constant. */
static __always_inline struct bloom_spot bloom_stage_spot(const struct bloom_stage *stage, u64 hash,
							  unsigned int probe, unsigned int stride)
{
	struct bloom_spot spot = bloom_spot(&stage->shape, hash, probe);

	spot.word[0] *= stride;
	spot.word[1] *= stride;
	return spot;
}

/* Whether the probes of @hash after the first all find their bits. */
bool bloom_stage_test_rest(const struct bloom_stage *stage, u64 hash);

/* Sets the bits of the probes of @hash after @probe. */
void bloom_stage_set_rest(struct bloom_stage *stage, u64 hash, unsigned int probe,
			  bool exclusive);

static __always_inline bool bloom_stage_test_strided(const struct bloom_stage *stage, u64 hash,
						     unsigned int stride)
{
	bool hit = bloom_spot_test(stage->words, bloom_stage_spot(stage, hash, 0, stride));

	/* With one probe no branch depends on the bits, so lookups overlap. */
	if (likely(stage->shape.probes == 1))
		return hit;
	return hit && bloom_stage_test_rest(stage, hash);
}

static __always_inline bool bloom_stage_test(const struct bloom_stage *stage, u64 hash)
{
	return bloom_stage_test_strided(stage, hash, 1);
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
static __always_inline void bloom_stage_finish_add(struct bloom_stage *stage,
						   struct bloom_spot spot, bool exclusive)
{
	u64 *words = stage->words, changed = 1;

	if (exclusive) {
		bloom_spot_set(words, spot);
	} else if (spot.mask[0] & ~bloom_word_read(&words[spot.word[0]])) {
		bloom_word_or(&words[spot.word[1]], spot.mask[1]);
		changed = bloom_word_claim(&words[spot.word[0]], spot.mask[0]);
	} else {
		changed = bloom_word_claim(&words[spot.word[1]], spot.mask[1]);
	}
	if (changed)
		bloom_tally_inc(&stage->used);
}

/* Adds a key whose only probe is @spot. Returns 1 if it was certainly absent, and 0 if not. */
static __always_inline int bloom_stage_add_spot(struct bloom_stage *stage, struct bloom_spot spot,
						bool exclusive)
{
	if (bloom_spot_test(stage->words, spot))
		return 0;
	bloom_stage_finish_add(stage, spot, exclusive);
	return 1;
}

/* The same for a key with any number of probes. */
static __always_inline int bloom_stage_add_strided(struct bloom_stage *stage, u64 hash,
						   bool exclusive, unsigned int stride)
{
	struct bloom_spot spot = bloom_stage_spot(stage, hash, 0, stride);
	unsigned int probe = 0;

	while (bloom_spot_test(stage->words, spot)) {
		if (++probe == stage->shape.probes)
			return 0;
		spot = bloom_stage_spot(stage, hash, probe, stride);
	}
	if (stage->shape.probes > 1)
		bloom_stage_set_rest(stage, hash, probe, exclusive);
	bloom_stage_finish_add(stage, spot, exclusive);
	return 1;
}

static __always_inline int bloom_stage_add(struct bloom_stage *stage, u64 hash, bool exclusive)
{
	return bloom_stage_add_strided(stage, hash, exclusive, 1);
}

/* Makes @count empty stages, interleaved in one array. A @capacity of zero means no limit. */
int bloom_stages_init(struct bloom_stage *stages, unsigned int count, struct bloom_resources *res,
		      const struct bloom_shape *shape, u64 capacity);

static inline int bloom_stage_init(struct bloom_stage *stage, struct bloom_resources *res,
				   const struct bloom_shape *shape, u64 capacity)
{
	return bloom_stages_init(stage, 1, res, shape, capacity);
}

/* Frees @stage and any others that the same call of bloom_stages_init() made after it. */
void bloom_stage_destroy(struct bloom_stage *stage, struct bloom_resources *res);

/* Clears the bits and the count. Nobody may add to this stage meanwhile. */
void bloom_stage_wipe(struct bloom_stage *stage);

#endif /* BLOOM_FILTER_STAGE_H */
