// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A batch goes through in blocks. While one block is probed, the lines of the
 * next are on their way from memory.
 */
#include "batch.h"
#include "simd.h"

/* A smaller stage stays in the cache, where prefetching only costs time. */
#define PREFETCH_LINES	(512 * 1024 / 64)

/**
 * struct pipeline - a batch on its way through a filter
 * @filter: the filter
 * @keys: the keys, unless @hashed has their hashes
 * @hashed: NULL, or the hashes of all keys
 * @count: the number of keys
 * @writing: whether keys are added or removed. That touches every probe of a key, so all are
 *	prefetched; most tests end at the first.
 * @vectors_prefetch: whether the vector code that probes a block also prefetches the next
 * @blocks: the hashes of the two blocks in flight
 */
struct pipeline {
	const struct bloom_filter *filter;
	const struct bloom_keys *keys;
	const u64 *hashed;
	size_t count;
	bool writing;
	bool vectors_prefetch;
	u64 blocks[2][BLOOM_BLOCK];
};

bool bloom_keys_valid(const struct bloom_keys *keys)
{
	/*
	 * What is left of the buffer after a span must not be negative. A span's offset and length
	 * have 32 bits each, so capping the size at 2^33 changes no result.
	 */
	u64 size = min_t(u64, keys->data_size, 1ULL << 33), left = 0;
	u32 lengths = 0;
	size_t i;

	if (!keys->spans)
		return bloom_key_len_valid(keys->key_size) &&
		       keys->count <= keys->data_size / keys->key_size;

#pragma GCC unroll 4
	for (i = 0; i < keys->count; i++) {
		lengths |= keys->spans[i].len | (keys->spans[i].len - 1);
		left |= size - keys->spans[i].offset - keys->spans[i].len;
	}
	return !keys->key_size && lengths <= BLOOM_MAX_KEY && (s64)left >= 0;
}

static size_t hash_vectors(const struct bloom_hasher *hasher, const struct bloom_keys *keys,
			   size_t first, size_t count, u64 *hashes)
{
	enum bloom_simd simd;

	if (!bloom_hasher_has_jhash(hasher) || count < 16)
		return 0;
	simd = bloom_simd_begin();
	if (!simd)
		return 0;
	count = bloom_simd_call(simd, hash, hasher, keys, first, count, hashes);
	bloom_simd_end();
	return count;
}

void bloom_hash_keys(const struct bloom_hasher *hasher, const struct bloom_keys *keys,
		     size_t first, size_t count, u64 *hashes)
{
	size_t i = hash_vectors(hasher, keys, first, count, hashes), len = keys->key_size, at;

	for (; i < count; i++) {
		at = (first + i) * len;
		if (keys->spans) {
			at = keys->spans[first + i].offset;
			len = keys->spans[first + i].len;
		}
		hashes[i] = bloom_hash(hasher, (const u8 *)keys->data + at, len);
	}
}

/* As bloom_simd_begin(), if vectors can probe @count keys in @stage. */
static __always_inline enum bloom_simd begin_probing(const struct bloom_stage *stage, size_t count)
{
	return count == BLOOM_BLOCK && stage->shape.word_bits ? bloom_simd_begin() :
								BLOOM_SIMD_NONE;
}

static bool worth_prefetching(const struct bloom_stage *stage)
{
	return (u64)stage->shape.lines * stage->stride >= PREFETCH_LINES;
}

/* Prefetches one probe for all the stages that are interleaved with @first. */
static void prefetch_interleaved(const struct bloom_stage *first, u64 hash, unsigned int probe)
{
	struct bloom_spot spot = bloom_stage_spot(first, hash, probe, first->stride);
	unsigned int half;

	for (half = 0; half < 2; half++) {
		__builtin_prefetch(first->words + spot.word[half]);
		__builtin_prefetch(first->words + spot.word[half] + first->stride - 1);
	}
	asm volatile("");	/* as in bloom_prefetch() */
}

static void prefetch_stage(const struct bloom_stage *stage, const u64 *hashes, size_t count,
			   unsigned int probes)
{
	const u64 *words = stage->words;
	u32 lines = stage->shape.lines;
	size_t i;

	if (!worth_prefetching(stage))
		return;
	if (stage->stride > 1) {
		while (probes--)
			for (i = 0; i < count; i++)
				prefetch_interleaved(stage, hashes[i], probes);
		return;
	}
	for (i = 0; i < count; i++)
		bloom_prefetch(words, lines, hashes[i], 0);
	while (--probes)
		for (i = 0; i < count; i++)
			bloom_prefetch(words, lines, hashes[i], probes);
}

static size_t block_size(const struct pipeline *pipe, size_t first)
{
	return min_t(size_t, pipe->count - first, BLOOM_BLOCK);
}

static const u64 *block_hashes(const struct pipeline *pipe, size_t first)
{
	return pipe->hashed ? pipe->hashed + first : pipe->blocks[first / BLOOM_BLOCK % 2];
}

static void prefetch_block(const struct pipeline *pipe, size_t first)
{
	const struct bloom_filter *filter = pipe->filter;
	unsigned int live = filter->stages[0].stride > 1 ? 1 : bloom_filter_live(filter);
	const struct bloom_stage *stage;

	for (; live; live &= live - 1) {
		stage = &filter->stages[__ffs64(live)];
		prefetch_stage(stage, block_hashes(pipe, first), block_size(pipe, first),
			       pipe->writing ? stage->shape.probes : 1);
	}
}

static __always_inline void prepare_block(struct pipeline *pipe, size_t first)
{
	size_t count = block_size(pipe, first);

	if (!pipe->hashed)
		bloom_hash_keys(&pipe->filter->hasher, pipe->keys, first, count,
				pipe->blocks[first / BLOOM_BLOCK % 2]);
	if (!pipe->vectors_prefetch || !first || count < BLOOM_BLOCK)
		prefetch_block(pipe, first);
}

/* This leaves the blocks uninitialised, since a short batch would spend its time clearing them. */
static void start(struct pipeline *pipe, const struct bloom_filter *filter,
		  const struct bloom_keys *keys, const u64 *hashed, size_t count)
{
	pipe->filter = filter;
	pipe->keys = keys;
	pipe->hashed = hashed;
	pipe->count = count;
	pipe->writing = true;
	pipe->vectors_prefetch = false;
}

/* Returns the hashes of the block at @first, and gets the next one under way. */
static __always_inline const u64 *take_block(struct pipeline *pipe, size_t first)
{
	if (!first)
		prepare_block(pipe, 0);
	if (pipe->count - first > BLOOM_BLOCK)
		prepare_block(pipe, first + BLOOM_BLOCK);
	return block_hashes(pipe, first);
}

/* After take_block(): the hashes that the vector code is to prefetch for, or NULL. */
static __always_inline const u64 *block_ahead(const struct pipeline *pipe, size_t first)
{
	if (!pipe->vectors_prefetch || pipe->count - first < 2 * BLOOM_BLOCK ||
	    !worth_prefetching(&pipe->filter->stages[0]))
		return NULL;
	return block_hashes(pipe, first + BLOOM_BLOCK);
}

/* @count is at most BLOOM_BLOCK, so the sums fit a byte. */
static __always_inline size_t count_true(const bool *flags, size_t count)
{
	u64 sums = 0;
	size_t i;

	if (likely(count == BLOOM_BLOCK)) {
#pragma GCC unroll 8
		for (i = 0; i < BLOOM_BLOCK; i += 8)
			sums += get_unaligned_le64(flags + i);
		return sums * 0x0101010101010101ULL >> 56;
	}
	for (i = 0; i < count; i++)
		sums += flags[i];
	return sums;
}

/* Gives the further probes to the keys that passed the first. */
static void test_survivors(const struct bloom_stage *stage, const u64 *hashes, size_t count,
			   bool *hits)
{
	unsigned int survivors = 0, probe, i;
	u8 index[BLOOM_BLOCK];

	for (i = 0; i < count; i++) {
		index[survivors] = i;
		survivors += hits[i];
	}
	for (probe = 1; probe < stage->shape.probes && stage->stride == 1; probe++)
		for (i = 0; i < survivors; i++)
			bloom_prefetch(stage->words, stage->shape.lines, hashes[index[i]], probe);
	for (i = 0; i < survivors; i++)
		hits[index[i]] = bloom_stage_test_rest(stage, hashes[index[i]]);
}

static void test_stage(const struct bloom_stage *stage, const u64 *hashes, size_t count,
		       const u64 *ahead, bool *hits)
{
	enum bloom_simd simd = begin_probing(stage, count);
	size_t i;

	if (simd) {
		bloom_simd_call(simd, test, stage, hashes, ahead, hits);
		bloom_simd_end();
	} else {
		for (i = 0; i < count; i++)
			hits[i] = bloom_spot_test(
				stage->words, bloom_stage_spot(stage, hashes[i], 0, stage->stride));
	}
	if (stage->shape.probes > 1)
		test_survivors(stage, hashes, count, hits);
}

static noinline void test_live_stages(const struct bloom_filter *filter, const u64 *hashes,
				      size_t count, bool *hits)
{
	bool stage_hits[BLOOM_BLOCK];
	unsigned int live;
	size_t i;

	memset(hits, 0, count);
	for (live = bloom_filter_live(filter); live; live &= live - 1) {
		test_stage(&filter->stages[__ffs64(live)], hashes, count, NULL, stage_hits);
		for (i = 0; i < count; i++)
			hits[i] |= stage_hits[i];
	}
}

void bloom_batch_test(const struct bloom_filter *filter, const struct bloom_keys *keys,
		      struct bloom_results *results)
{
	const struct bloom_stage *stage = &filter->stages[0];
	struct pipeline pipe __uninitialized;
	bool scratch[BLOOM_BLOCK], *hits;
	size_t first, count, ones = 0;
	const u64 *hashes;

	start(&pipe, filter, keys, NULL, keys->count);
	pipe.writing = false;
	pipe.vectors_prefetch = bloom_simd_level && !filter->kind->live && stage->shape.word_bits;
	for (first = 0; first < keys->count; first += count) {
		count = block_size(&pipe, first);
		hashes = take_block(&pipe, first);
		hits = results->each ? results->each + first : scratch;
		if (filter->kind->live)
			test_live_stages(filter, hashes, count, hits);
		else
			test_stage(stage, hashes, count, block_ahead(&pipe, first), hits);
		ones += count_true(hits, count);
	}
	results->done = keys->count;
	results->ones = ones;
}

/* Adds a block beside other writers. This ends the vector section of @simd. */
static __always_inline void add_block_atomically(struct bloom_stage *stage, enum bloom_simd simd,
					  const u64 *hashes, bool *fresh)
{
	struct bloom_spots spots __uninitialized;
	size_t i;

	bloom_simd_call(simd, spots, stage, hashes, &spots);
	bloom_simd_end();
	for (i = 0; i < BLOOM_BLOCK; i++)
		fresh[i] = bloom_stage_add_spot(stage, bloom_spots_at(&spots, i), false);
}

/* Adds a whole block at once. Returns false if the caller has to add the keys one by one. */
static bool add_block(struct bloom_filter *filter, const u64 *hashes, size_t count,
		      const u64 *ahead, unsigned int flags, bool *fresh)
{
	struct bloom_stage *stage = &filter->stages[0];
	enum bloom_simd simd;

	if (!bloom_filter_adds_plainly(filter) ||
	    bloom_tally_read(&stage->used) + count > stage->limit)
		return false;
	simd = begin_probing(stage, count);
	if (!simd)
		return false;

	if (flags & BLOOM_ADD_EXCLUSIVE) {
		bloom_simd_call(simd, set, stage, hashes, ahead, fresh);
		bloom_simd_end();
		bloom_tally_add(&stage->used, count_true(fresh, count));
	} else {
		add_block_atomically(stage, simd, hashes, fresh);
	}
	return true;
}

static int add_all(struct bloom_filter *filter, struct pipeline *pipe, unsigned int flags,
		   struct bloom_results *results, size_t *overfull)
{
	bool scratch[BLOOM_BLOCK], *fresh;
	size_t first, count, i;
	const u64 *hashes;
	int ret = 0;

	results->ones = 0;
	pipe->vectors_prefetch = bloom_simd_level && bloom_filter_adds_plainly(filter) &&
				 flags & BLOOM_ADD_EXCLUSIVE;
	for (first = 0; first < pipe->count && ret >= 0; first += i) {
		count = block_size(pipe, first);
		hashes = take_block(pipe, first);
		fresh = results->each ? results->each + first : scratch;
		i = 0;
		if (add_block(filter, hashes, count, block_ahead(pipe, first), flags, fresh))
			i = count;
		for (; i < count; i++) {
			ret = bloom_filter_add_hash(filter, hashes[i], flags);
			if (ret < 0)
				break;
			fresh[i] = ret;
			*overfull += ret == BLOOM_ADDED_OVERFULL;
		}
		results->ones += count_true(fresh, i);
		if (flags & BLOOM_ADD_MAY_SLEEP && first % (64 * BLOOM_BLOCK) == 0)
			bloom_yield();
	}
	results->done = first;
	return ret < 0 ? ret : 0;
}

int bloom_batch_add(struct bloom_filter *filter, const struct bloom_keys *keys,
		    unsigned int flags, struct bloom_results *results, size_t *overfull)
{
	struct pipeline pipe __uninitialized;

	start(&pipe, filter, keys, NULL, keys->count);
	return add_all(filter, &pipe, flags, results, overfull);
}

int bloom_batch_add_hashes(struct bloom_filter *filter, const u64 *hashes, size_t count,
			   unsigned int flags, struct bloom_results *results)
{
	struct pipeline pipe __uninitialized;
	size_t overfull = 0;

	start(&pipe, filter, NULL, hashes, count);
	return add_all(filter, &pipe, flags, results, &overfull);
}

int bloom_batch_remove(struct bloom_filter *filter, const struct bloom_keys *keys,
		       struct bloom_results *results)
{
	struct pipeline pipe __uninitialized;
	const u64 *hashes = NULL;
	int err = filter->kind->remove ? 0 : -EOPNOTSUPP;
	size_t i;

	start(&pipe, filter, keys, NULL, keys->count);
	for (i = 0; i < keys->count; i++) {
		if (i % BLOOM_BLOCK == 0)
			hashes = take_block(&pipe, i);
		err = bloom_filter_remove_hash(filter, hashes[i % BLOOM_BLOCK]);
		if (err)
			break;
		if (results->each)
			results->each[i] = true;
	}
	results->done = i;
	results->ones = i;
	return err;
}
