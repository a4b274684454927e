/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A Bloom filter of any kind: its parameters, its hash, and its stages. kind.h lists the kinds.
 *
 * Tests work in any context and take no lock. Removes, and adds without BLOOM_ADD_MAY_SLEEP, also
 * work in any context, but may take the body's spinlock. Everything else may sleep. The caller
 * keeps the filter alive.
 */
#ifndef BLOOM_FILTER_H
#define BLOOM_FILTER_H

#include "kind.h"
#include "shared/base/body.h"
#include "shared/base/hash.h"
#include "stage.h"

#define BLOOM_MAX_STAGES	16
#define BLOOM_GENERATIONS	6	/* five alive, and one wiped for the next window */

/* An add's return value when it took a new key beyond the filter's capacity. */
#define BLOOM_ADDED_OVERFULL	2

/**
 * struct bloom_filter - a filter
 * @hasher: its hash and seed
 * @inline_test_len: the longest key that bloom_filter_test() handles inline; may be zero
 * @inline_add_len: the same for bloom_filter_add()
 * @plain: whether a test is one probe of one cache line in the first stage
 * @newest: the stage that takes adds
 * @stages: the bit arrays
 * @kind: the operations of its kind
 * @nr_stages: how many of @stages are allocated
 * @params: what was asked for, with the defaults filled in
 * @counters: of a counting filter: four bits for each bit of the stage
 * @max_stages: of a growing filter: how many stages its limits allow, if known
 * @day_offset: of an expiring filter: its own time of day, less bloom_clock(); see filter_image.c
 * @body: the part that filters share with other contents
 */
struct bloom_filter {
	struct bloom_hasher hasher;
	u8 inline_test_len;
	u8 inline_add_len;
	bool plain;
	u32 newest;
	struct bloom_stage stages[BLOOM_MAX_STAGES];
	const struct bloom_kind_ops *kind;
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

/* The number of stages that a new filter has. */
unsigned int bloom_params_stages(const struct bloom_params *params);

/* An empty filter whose first stage has @shape, or an error pointer. */
struct bloom_filter *bloom_filter_alloc(const struct bloom_params *params, const u32 *seed,
					const struct bloom_shape *shape,
					struct bloom_charge *charge);

/* The same from unchecked @params. In both, a @seed of NULL asks for a random one. */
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

/* Whether an add may have to allocate or wipe, which it does best with BLOOM_ADD_MAY_SLEEP. */
static inline bool bloom_filter_add_may_sleep(const struct bloom_filter *filter)
{
	return filter->kind->maintain;
}

/* The stages that hold keys now, as a bit mask. */
static inline unsigned int bloom_filter_live(const struct bloom_filter *filter)
{
	return filter->kind->live ? filter->kind->live(filter) : 1;
}

static __always_inline bool bloom_filter_test_hash(const struct bloom_filter *filter, u64 hash)
{
	if (filter->kind->test)
		return filter->kind->test(filter, hash);
	return bloom_stage_test(&filter->stages[0], hash);
}

/* Adds to one stage, which may be full. It returns what bloom_filter_add_hash() does. */
int bloom_filter_add_to(struct bloom_stage *stage, u64 hash, unsigned int flags);

/* Returns 0, 1 or BLOOM_ADDED_OVERFULL, or -ENOSPC or an allocation's error. */
static inline int bloom_filter_add_hash(struct bloom_filter *filter, u64 hash, unsigned int flags)
{
	/* A fixed filter is spared the indirect call, which is slow under Spectre mitigations. */
	if (filter->kind == &bloom_fixed_kind)
		return bloom_filter_add_to(&filter->stages[0], hash, flags);
	return filter->kind->add(filter, hash, flags);
}

/* Returns 0, -ENOKEY for a key that is certainly absent, or -EOPNOTSUPP. */
static inline int bloom_filter_remove_hash(struct bloom_filter *filter, u64 hash)
{
	return filter->kind->remove ? filter->kind->remove(filter, hash) : -EOPNOTSUPP;
}

/* Whether an add does nothing but set the bits of one probe. */
static inline bool bloom_filter_adds_plainly(const struct bloom_filter *filter)
{
	return filter->plain && filter->kind == &bloom_fixed_kind;
}

/* The bits of @hash in a plain filter. */
static __always_inline struct bloom_spot bloom_filter_spot(const struct bloom_filter *filter,
							   u64 hash)
{
	const struct bloom_shape *shape = &filter->stages[0].shape;

	return bloom_line_spot(shape->lines, shape->word_bits, hash);
}

/* The parts of the next two calls that are not inline. Do not call these directly. */
bool bloom_filter_test_any(const struct bloom_filter *filter, const void *key, size_t len);
int bloom_filter_add_any(struct bloom_filter *filter, const void *key, size_t len,
			 unsigned int flags);

/* A test of a key that has at most @filter->inline_test_len bytes. */
static __always_inline bool bloom_filter_test_short(const struct bloom_filter *filter,
						    const void *key, size_t len)
{
	u64 hash = bloom_hash_integer(&filter->hasher, key, len);

	return bloom_spot_test(filter->stages[0].words, bloom_filter_spot(filter, hash));
}

/*
 * Short keys in a plain filter are handled inline, because the fewer instructions a test has, the
 * more tests the CPU overlaps while it waits for memory. A constant @len saves some more.
 */
static __always_inline bool bloom_filter_test(const struct bloom_filter *filter,
					      const void *key, size_t len)
{
	if (unlikely(len - 1 >= filter->inline_test_len))
		return bloom_filter_test_any(filter, key, len);
	return bloom_filter_test_short(filter, key, len);
}

static __always_inline int bloom_filter_add(struct bloom_filter *filter, const void *key,
					    size_t len, unsigned int flags)
{
	u64 hash;

	if (unlikely(len - 1 >= filter->inline_add_len || bloom_stage_full(&filter->stages[0])))
		return bloom_filter_add_any(filter, key, len, flags);
	hash = bloom_hash_integer(&filter->hasher, key, len);
	return bloom_stage_add_spot(&filter->stages[0], bloom_filter_spot(filter, hash),
				    flags & BLOOM_ADD_EXCLUSIVE);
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

/* Adds @counters to those of @filter, or with NULL only derives the bits from them. */
void bloom_counting_absorb(struct bloom_filter *filter, const u8 *counters);

/* expiring.c */

/* How long a generation lives, in nanoseconds: a quarter longer than the time to expire. */
static inline u64 bloom_expiring_lifetime(const struct bloom_params *params)
{
	return params->expire * (NSEC_PER_SEC / 4 * 5ULL);
}

/* A test and an add at the time @now of bloom_clock(). */
bool bloom_expiring_test(const struct bloom_filter *filter, u64 hash, u64 now);
int bloom_expiring_add(struct bloom_filter *filter, u64 hash, unsigned int flags, u64 now);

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
 * Surveys the OR of @count stages of one shape. Unless @whole, it stops after BLOOM_SURVEY_LINES,
 * or once it has seen enough set bits for four digits. Returns 0 or -EINTR.
 */
int bloom_survey(struct bloom_survey *survey, const struct bloom_stage * const *stages,
		 unsigned int count, bool whole);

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
