/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The operations in which the kinds of filter differ.
 *
 * Each kind has its table in a file of its own, and fixed.c is the shortest example.
 * docs/contributing.md lists the steps for adding one.
 *
 * Each operation has the calling context of the call in filter.h that leads to it.
 */
#ifndef BLOOM_FILTER_KIND_H
#define BLOOM_FILTER_KIND_H

#include "port.h"

struct bloom_filter;

/**
 * struct bloom_kind_ops - one kind of filter; the functions other than @add may be NULL
 * @first_stages: stages in a new filter. Several share one array; see struct bloom_stage.
 * @most_stages: stages that a filter may come to have
 * @growth_shift: each stage holds 2^@growth_shift times the keys of the one before
 * @merges: a bit for each enum bloom_merge_op that the kind allows
 * @stage_error: the part of the filter's @error, a fraction, that stage @nr gets; if NULL, all
 * @init: finishes a new filter once its first stages are there
 * @live: the stages that hold keys now, as a bit mask; if NULL, only the first does
 * @test: as bloom_filter_test_hash(); if NULL, the first stage gives the answer
 * @add: as bloom_filter_add_hash()
 * @remove: as bloom_filter_remove_hash()
 * @maintain: the work that an add which may not sleep leaves to a worker
 */
struct bloom_kind_ops {
	u8 first_stages;
	u8 most_stages;
	u8 growth_shift;
	u8 merges;
	u64 (*stage_error)(u64 error, unsigned int nr);
	int (*init)(struct bloom_filter *filter);
	unsigned int (*live)(const struct bloom_filter *filter);
	bool (*test)(const struct bloom_filter *filter, u64 hash);
	int (*add)(struct bloom_filter *filter, u64 hash, unsigned int flags);
	int (*remove)(struct bloom_filter *filter, u64 hash);
	int (*maintain)(struct bloom_filter *filter);
};

extern const struct bloom_kind_ops bloom_fixed_kind;
extern const struct bloom_kind_ops bloom_counting_kind;
extern const struct bloom_kind_ops bloom_growing_kind;
extern const struct bloom_kind_ops bloom_expiring_kind;

/* The table for @params, or NULL if they name no kind of filter. */
const struct bloom_kind_ops *bloom_kind_of(const struct bloom_params *params);

#endif /* BLOOM_FILTER_KIND_H */
