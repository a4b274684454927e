// SPDX-License-Identifier: MIT
#include "handle.h"
#include "shared/filter/sizing.h"

/* Hashes are kept in a list of blocks, so that growing never copies them. */
#define BLOCK_HASHES ((2 << 20) / sizeof(u64) - 2)

struct block {
	struct block *next;
	size_t count;
	u64 hashes[BLOCK_HASHES];
};

struct kbloom_builder {
	struct bloom_params params;
	struct bloom_hasher hasher;
	struct block *blocks;
	u64 count;
};

int kbloom_builder_new(struct kbloom_builder **builder, const struct bloom_params *params)
{
	struct kbloom_builder start = {
		.params = {
			.hash = params->hash,
			.capacity = params->capacity ?: 1,
			.error = params->error,
		},
	};
	struct bloom_shape shape;
	int err;

	*builder = NULL;
	err = kb_check_params(&start.params, &shape);
	if (!err)
		err = kb_explain(bloom_hasher_init(&start.hasher, start.params.hash, NULL), NULL);
	if (err)
		return err;
	*builder = malloc(sizeof(start));
	if (!*builder)
		return kb_explain(-ENOMEM, NULL);
	**builder = start;
	return 0;
}

static struct block *block_with_room(struct kbloom_builder *builder)
{
	struct block *block = builder->blocks;

	if (block && block->count < BLOCK_HASHES)
		return block;
	block = bloom_resources_alloc(NULL, sizeof(*block));
	if (IS_ERR(block))
		return NULL;
	block->next = builder->blocks;
	builder->blocks = block;
	return block;
}

int kbloom_builder_add(struct kbloom_builder *builder, struct kbloom_batch *batch)
{
	struct bloom_keys keys;
	int err = kb_check_batch(batch, &keys);
	struct block *block;
	size_t count;

	while (!err && batch->done < keys.count) {
		block = block_with_room(builder);
		if (!block)
			return kb_explain(-ENOMEM, NULL);
		count = min_t(size_t, keys.count - batch->done, BLOCK_HASHES - block->count);
		bloom_hash_keys(&builder->hasher, &keys, batch->done, count,
				block->hashes + block->count);
		block->count += count;
		builder->count += count;
		batch->done += count;
	}
	return err;
}

/* Returns in @fresh how many keys were certainly new. */
static struct bloom_filter *fill(const struct kbloom_builder *builder, u64 capacity, u64 *fresh)
{
	struct bloom_params params = builder->params;
	struct bloom_results results = {};
	struct bloom_filter *filter;
	const struct block *block;
	int err;

	params.capacity = max_t(u64, params.capacity, capacity);
	filter = bloom_filter_create(&params, builder->hasher.seed, NULL);
	if (IS_ERR(filter))
		return filter;
	for (*fresh = 0, block = builder->blocks; block; block = block->next) {
		err = bloom_batch_add_hashes(filter, block->hashes, block->count,
					     BLOOM_ADD_EXCLUSIVE, &results);
		if (err) {
			bloom_filter_free(filter);
			return ERR_PTR(err);
		}
		*fresh += results.ones;
	}
	return filter;
}

int kbloom_builder_finish(struct kbloom_builder *builder, struct kbloom **filter)
{
	struct bloom_filter *roomy, *snug;
	u64 fresh = 0, distinct;

	roomy = fill(builder, builder->count, &fresh);
	if (IS_ERR(roomy))
		return kb_adopt_filter(filter, roomy);

	/* Input with many repeats is sized again, for the most distinct keys that it can have. */
	distinct = fresh / (1 - KBLOOM_FRACTION(builder->params.error)) + 4 * int_sqrt64(fresh) + 4;
	if (distinct > builder->count / 10 * 9)
		return kb_adopt_filter(filter, roomy);
	snug = fill(builder, distinct, &fresh);
	if (IS_ERR(snug))
		return kb_adopt_filter(filter, roomy);
	bloom_filter_free(roomy);
	return kb_adopt_filter(filter, snug);
}

void kbloom_builder_free(struct kbloom_builder *builder)
{
	struct block *block;

	if (!builder)
		return;
	while (builder->blocks) {
		block = builder->blocks;
		builder->blocks = block->next;
		bloom_resources_free(NULL, block, sizeof(*block));
	}
	free(builder);
}
