// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A batch goes through in blocks. While one block is probed, the lines of the
 * next are on their way from memory.
 */
#include "batch.h"
#include "simd.h"

/* A smaller stage stays in the cache, where prefetching only costs time. */
#define PREFETCH_LINES	(512 * 1024 / 64)

/* The keys of a batch, or their hashes, and the two blocks in flight. */
struct pipeline {
	const struct bloom_filter *filter;
	const struct bloom_keys *keys;
	const u64 *hashed;
	size_t count;
	bool writing;
	u64 blocks[2][BLOOM_BLOCK];
};

bool bloom_keys_valid(const struct bloom_keys *keys)
{
	u64 farthest = 0;
	u32 lengths = 0;
	size_t i;

	if (!keys->spans)
		return bloom_key_len_valid(keys->key_size) &&
		       keys->count <= keys->data_size / keys->key_size;

	for (i = 0; i < keys->count; i++) {
		lengths |= keys->spans[i].len | (keys->spans[i].len - 1);
		farthest = max_t(u64, farthest, (u64)keys->spans[i].offset + keys->spans[i].len);
	}
	return !keys->key_size && lengths <= BLOOM_MAX_KEY && farthest <= keys->data_size;
}

static size_t hash_vectors(const struct bloom_hasher *hasher, const struct bloom_keys *keys,
			   size_t first, size_t count, u64 *hashes)
{
	enum bloom_simd simd;

	if (hasher->type != BLOOM_HASH_JHASH || count < 16)
		return 0;
	simd = bloom_simd_begin();
	if (!simd)
		return 0;
	count = simd == BLOOM_SIMD_AVX512 ?
		bloom_avx512_hash(hasher->seed, keys, first, count, hashes) :
		bloom_avx2_hash(hasher->seed, keys, first, count, hashes);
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

/* Returns false if the caller has to find the spots one by one. */
static bool find_spots(const struct bloom_shape *shape, const u64 *hashes, size_t count,
		       struct bloom_spots *spots)
{
	enum bloom_simd simd;

	if (count < BLOOM_BLOCK || !shape->word_bits)
		return false;
	simd = bloom_simd_begin();
	if (!simd)
		return false;
	if (simd == BLOOM_SIMD_AVX512)
		bloom_avx512_spots(shape, hashes, spots);
	else
		bloom_avx2_spots(shape, hashes, spots);
	bloom_simd_end();
	return true;
}

static __always_inline struct bloom_spot spot_at(const struct bloom_spots *spots, size_t i)
{
	return (struct bloom_spot){
		{ spots->word[0][i], spots->word[1][i] },
		{ spots->mask[0][i], spots->mask[1][i] },
	};
}

static void prefetch_stage(const struct bloom_stage *stage, const u64 *hashes, size_t count,
			   unsigned int probes)
{
	const u64 *words = stage->words;
	u32 lines = stage->shape.lines;
	size_t i;

	if (lines < PREFETCH_LINES)
		return;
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

static void prepare_block(struct pipeline *pipe, size_t first)
{
	const struct bloom_filter *filter = pipe->filter;
	unsigned int live = filter->staged ? bloom_filter_live(filter) : 1;
	size_t count = block_size(pipe, first);
	const struct bloom_stage *stage;

	if (!pipe->hashed)
		bloom_hash_keys(&filter->hasher, pipe->keys, first, count,
				pipe->blocks[first / BLOOM_BLOCK % 2]);
	for (; live; live &= live - 1) {
		stage = &filter->stages[__ffs64(live)];
		prefetch_stage(stage, block_hashes(pipe, first), count,
			       pipe->writing ? stage->shape.probes : 1);
	}
}

/* Leaves the blocks uninitialised: a short batch would spend its time clearing them. */
static void start(struct pipeline *pipe, const struct bloom_filter *filter,
		  const struct bloom_keys *keys, const u64 *hashed, size_t count, bool writing)
{
	pipe->filter = filter;
	pipe->keys = keys;
	pipe->hashed = hashed;
	pipe->count = count;
	pipe->writing = writing;
	prepare_block(pipe, 0);
}

/* Returns the hashes of the block at @first, and gets the next one under way. */
static const u64 *take_block(struct pipeline *pipe, size_t first)
{
	if (pipe->count - first > BLOOM_BLOCK)
		prepare_block(pipe, first + BLOOM_BLOCK);
	return block_hashes(pipe, first);
}

static size_t count_true(const bool *flags, size_t count)
{
	size_t ones = 0, i;

	for (i = 0; i + 8 <= count; i += 8)
		ones += get_unaligned_le64(flags + i) * 0x0101010101010101ULL >> 56;
	for (; i < count; i++)
		ones += flags[i];
	return ones;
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
	for (probe = 1; probe < stage->shape.probes; probe++)
		for (i = 0; i < survivors; i++)
			bloom_prefetch(stage->words, stage->shape.lines, hashes[index[i]], probe);
	for (i = 0; i < survivors; i++)
		hits[index[i]] = bloom_stage_test_rest(stage, hashes[index[i]]);
}

static noinline void test_stage(const struct bloom_stage *stage, const u64 *hashes,
				size_t count, bool *hits)
{
	const struct bloom_shape shape = stage->shape;
	const u64 *words = stage->words;
	struct bloom_spots spots __uninitialized;
	size_t i;

	if (find_spots(&shape, hashes, count, &spots)) {
#pragma GCC unroll 4
		for (i = 0; i < BLOOM_BLOCK; i++)
			hits[i] = bloom_spot_test(words, spot_at(&spots, i));
	} else {
		for (i = 0; i < count; i++)
			hits[i] = bloom_spot_test(words, bloom_spot(&shape, hashes[i], 0));
	}
	if (shape.probes > 1)
		test_survivors(stage, hashes, count, hits);
}

static void test_block(const struct bloom_filter *filter, const u64 *hashes, size_t count,
		       bool *hits)
{
	bool stage_hits[BLOOM_BLOCK];
	unsigned int live;
	size_t i;

	if (!filter->staged) {
		test_stage(&filter->stages[0], hashes, count, hits);
		return;
	}
	memset(hits, 0, count);
	for (live = bloom_filter_live(filter); live; live &= live - 1) {
		test_stage(&filter->stages[__ffs64(live)], hashes, count, stage_hits);
		for (i = 0; i < count; i++)
			hits[i] |= stage_hits[i];
	}
}

void bloom_batch_test(const struct bloom_filter *filter, const struct bloom_keys *keys,
		      struct bloom_results *results)
{
	struct pipeline pipe __uninitialized;
	bool scratch[BLOOM_BLOCK], *hits;
	size_t first, count, ones = 0;

	start(&pipe, filter, keys, NULL, keys->count, false);
	for (first = 0; first < keys->count; first += count) {
		count = block_size(&pipe, first);
		hits = results->each ? results->each + first : scratch;
		test_block(filter, take_block(&pipe, first), count, hits);
		ones += count_true(hits, count);
	}
	results->done = keys->count;
	results->ones = ones;
}

/* A whole block at once, if it is sure to fit and needs one probe a key. */
static noinline bool add_block(struct bloom_filter *filter, const u64 *hashes, size_t count,
			       unsigned int flags, bool *fresh)
{
	struct bloom_stage *stage = &filter->stages[0];
	struct bloom_spots spots __uninitialized;
	u64 *words = stage->words;
	size_t i;

	if (filter->params.kind != BLOOM_KIND_FIXED || stage->shape.probes > 1 ||
	    bloom_tally_read(&stage->used) + count > stage->limit ||
	    !find_spots(&stage->shape, hashes, count, &spots))
		return false;

	if (!(flags & BLOOM_ADD_EXCLUSIVE)) {
		for (i = 0; i < BLOOM_BLOCK; i++) {
			fresh[i] = !bloom_spot_test(words, spot_at(&spots, i));
			if (fresh[i])
				bloom_stage_claim(stage, spot_at(&spots, i));
		}
		return true;
	}
#pragma GCC unroll 4
	for (i = 0; i < BLOOM_BLOCK; i++)
		fresh[i] = bloom_spot_set(words, spot_at(&spots, i));
	bloom_tally_add(&stage->used, count_true(fresh, count));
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
	for (first = 0; first < pipe->count && ret >= 0; first += i) {
		count = block_size(pipe, first);
		hashes = take_block(pipe, first);
		fresh = results->each ? results->each + first : scratch;
		i = add_block(filter, hashes, count, flags, fresh) ? count : 0;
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

	start(&pipe, filter, keys, NULL, keys->count, true);
	return add_all(filter, &pipe, flags, results, overfull);
}

int bloom_batch_add_hashes(struct bloom_filter *filter, const u64 *hashes, size_t count,
			   unsigned int flags, struct bloom_results *results)
{
	struct pipeline pipe __uninitialized;
	size_t overfull = 0;

	start(&pipe, filter, NULL, hashes, count, true);
	return add_all(filter, &pipe, flags, results, &overfull);
}

int bloom_batch_remove(struct bloom_filter *filter, const struct bloom_keys *keys,
		       struct bloom_results *results)
{
	struct pipeline pipe __uninitialized;
	const u64 *hashes = NULL;
	int err = filter->counters ? 0 : -EOPNOTSUPP;
	size_t i;

	start(&pipe, filter, keys, NULL, keys->count, true);
	for (i = 0; i < keys->count; i++) {
		if (i % BLOOM_BLOCK == 0)
			hashes = take_block(&pipe, i);
		err = bloom_counting_remove(filter, hashes[i % BLOOM_BLOCK]);
		if (err)
			break;
		if (results->each)
			results->each[i] = true;
	}
	results->done = i;
	results->ones = i;
	return err;
}
