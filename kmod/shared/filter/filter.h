/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A filter of any kind.
 *
 * Tests take no lock and work in any context. So do adds, unless given
 * BLOOM_ADD_MAY_SLEEP, and removes; those may take a spinlock. Everything else
 * may sleep. The caller keeps the filter alive.
 */
#ifndef BLOOM_FILTER_H
#define BLOOM_FILTER_H

#include "shared/base/body.h"
#include "shared/base/hash.h"
#include "stage.h"

#define BLOOM_MAX_STAGES	16
#define BLOOM_GROWTH_SHIFT	2	/* a stage holds four times the keys of the last */
#define BLOOM_GENERATIONS	6	/* five alive, and one wiped for the next window */

/* An add's return value when it took a new key beyond the filter's capacity. */
#define BLOOM_ADDED_OVERFULL	2

/**
 * struct bloom_filter - a filter
 * @hasher: its hash and seed
 * @plain: whether it is one stage, one probe and jhash, which the inline test handles
 * @staged: whether a test looks at more than the first stage
 * @newest: the stage that takes adds
 * @stages: the bit arrays. All that a plain test reads is in one cache line.
 * @nr_stages: how many of @stages are allocated
 * @params: what was asked for, with the defaults filled in
 * @counters: of a counting filter: four bits for each bit of the stage
 * @max_stages: of a growing filter: how many stages its limits allow, if known
 * @day_offset: of an expiring filter: its own time of day, less bloom_clock(); see filter_image.c
 * @body: the part that filters share with other contents
 */
struct bloom_filter {
	struct bloom_hasher hasher;
	bool plain;
	bool staged;
	u32 newest;
	struct bloom_stage stages[BLOOM_MAX_STAGES];
	u32 nr_stages;
	u32 max_stages;
	struct bloom_params params;
	u8 *counters;
	u64 day_offset;
	struct bloom_body body;
};

extern const struct bloom_body_ops bloom_filter_ops;

static __always_inline struct bloom_filter *bloom_filter_of(struct bloom_body *body)
{
	return container_of(body, struct bloom_filter, body);
}

/* filter.c */

/* Fills in the defaults. Returns NULL, or what is wrong with @params. */
const char *bloom_params_complete(struct bloom_params *params);

/* The shape of stage @nr of a filter with the completed @params. */
int bloom_params_shape(const struct bloom_params *params, unsigned int nr,
		       struct bloom_shape *shape);

/* Stages that a new filter has. */
unsigned int bloom_params_stages(const struct bloom_params *params);

/* An empty filter whose first stage has @shape, or an error pointer. */
struct bloom_filter *bloom_filter_alloc(const struct bloom_params *params, const u32 *seed,
					const struct bloom_shape *shape,
					struct bloom_charge *charge);

/* The same from unchecked @params, with a random seed if @seed is NULL. */
struct bloom_filter *bloom_filter_create(const struct bloom_params *params, const u32 *seed,
					 struct bloom_charge *charge);

static inline struct bloom_filter *bloom_filter_create_like(const struct bloom_filter *model,
							    struct bloom_charge *charge)
{
	return bloom_filter_alloc(&model->params, model->hasher.seed, &model->stages[0].shape,
				  charge);
}

int bloom_filter_append_stage(struct bloom_filter *filter, const struct bloom_shape *shape);
void bloom_filter_free(struct bloom_filter *filter);

/* The stages that hold keys now, as a bit mask. */
unsigned int bloom_filter_live(const struct bloom_filter *filter);

bool bloom_filter_test_stages(const struct bloom_filter *filter, u64 hash);

/* Returns 0, 1 or BLOOM_ADDED_OVERFULL, or -ENOSPC or an allocation's error. */
int bloom_filter_add_hash(struct bloom_filter *filter, u64 hash, unsigned int flags);

/* The same for one stage, which may be full. */
int bloom_filter_add_to(struct bloom_stage *stage, u64 hash, unsigned int flags);

bool bloom_filter_test_any(const struct bloom_filter *filter, const void *key, size_t len);

/* The fewer instructions a test has, the more of them wait for memory together. */
static __always_inline bool bloom_filter_test(const struct bloom_filter *filter,
					      const void *key, size_t len)
{
	const struct bloom_stage *stage = &filter->stages[0];

	if (unlikely(!filter->plain))
		return bloom_filter_test_any(filter, key, len);
	return bloom_spot_test(stage->words,
			       bloom_line_spot(stage->shape.lines, stage->shape.word_bits,
					       bloom_jhash(filter->hasher.seed, key, len)));
}

static __always_inline int bloom_filter_add(struct bloom_filter *filter, const void *key,
					    size_t len, unsigned int flags)
{
	u64 hash = bloom_hash(&filter->hasher, key, len);

	if (likely(filter->params.kind == BLOOM_KIND_FIXED &&
		   !bloom_stage_full(&filter->stages[0])))
		return bloom_stage_add(&filter->stages[0], hash, flags & BLOOM_ADD_EXCLUSIVE);
	return bloom_filter_add_hash(filter, hash, flags);
}

static inline bool bloom_key_len_valid(size_t len)
{
	return len - 1 < BLOOM_MAX_KEY;
}

/* counting.c */

static inline u64 bloom_counter_bytes(const struct bloom_shape *shape)
{
	return 4 * bloom_shape_bytes(shape);
}

int bloom_counting_add(struct bloom_filter *filter, u64 hash, unsigned int flags);

/* Returns 0, -ENOKEY for a key that is certainly absent, or -EOPNOTSUPP. */
int bloom_counting_remove(struct bloom_filter *filter, u64 hash);

/* Adds @counters to those of @filter, or with NULL only derives the bits from them. */
void bloom_counting_absorb(struct bloom_filter *filter, const u8 *counters);

/* growing.c */

int bloom_growing_add(struct bloom_filter *filter, u64 hash, unsigned int flags);
int bloom_growing_maintain(struct bloom_filter *filter);

/* expiring.c */

static inline u64 bloom_expiring_lifetime(const struct bloom_params *params)
{
	return params->expire * (NSEC_PER_SEC / 4 * 5ULL);
}

unsigned int bloom_expiring_live(const struct bloom_filter *filter, u64 now);
bool bloom_expiring_test(const struct bloom_filter *filter, u64 hash, u64 now);
int bloom_expiring_add(struct bloom_filter *filter, u64 hash, unsigned int flags, u64 now);
void bloom_expiring_maintain(struct bloom_filter *filter, u64 now);

/* merge.c */

/*
 * Returns -EOPNOTSUPP for a kind that cannot be merged, -EXDEV for filters of
 * different seeds or shapes, and -ENOSPC if the union would be overfull.
 */
int bloom_filter_merge(struct bloom_filter *into, struct bloom_filter *from,
		       enum bloom_merge_op op);

/* survey.c */

/**
 * struct bloom_survey - what the bits say, as fractions
 * @fill: share of the bits that are set
 * @error: chance that a random key finds its bits
 */
struct bloom_survey {
	u64 fill;
	u64 error;
};

/*
 * Surveys the OR of @count arrays of @shape. Unless @whole, it stops after BLOOM_SURVEY_LINES,
 * or once it has seen enough set bits for four digits. Returns 0 or -EINTR.
 */
int bloom_survey(struct bloom_survey *survey, const struct bloom_shape *shape,
		 const u64 * const *arrays, unsigned int count, bool whole);

/* Adds one stage to a description. */
void bloom_describe_stage(const struct bloom_params *params, const struct bloom_shape *shape,
			  struct bloom_info *info);
void bloom_filter_describe(struct bloom_body *body, struct bloom_info *info);
int bloom_filter_survey(struct bloom_body *body, struct bloom_info *info);

/* filter_image.c: two of the body's operations. */
int bloom_filter_save(struct bloom_body *body, struct bloom_stream *stream);
struct bloom_body *bloom_filter_load(struct bloom_stream *stream, u32 kind,
				     struct bloom_charge *charge);

#endif /* BLOOM_FILTER_H */
