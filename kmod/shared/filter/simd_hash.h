/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The part of simd_body.h that hashes: bloom_jhash() and bloom_hash_integer() in vector lanes. */

/* __jhash_mix() and __jhash_final() need only this to work on vectors. */
#undef rol32
#define rol32(x, n) ((x) << (n) | (x) >> (32 - (n)))

/* A load reads this far beyond the last byte that it needs. */
#define OVERREAD 15

/* Each step of jhash waits for the one before, so several vectors of keys take turns. */
#define WAYS 2
#define for_each_way(way, ways) _Pragma("GCC unroll 4") for (way = 0; way < (ways); way++)

/* Where the keys are: at every @step-th of @offsets if there are any, or @stride bytes apart. */
struct source {
	const u8 *data;
	const u32 *offsets;
	size_t stride;
	unsigned int step;
};

/* A quad is the next 16 bytes of a key. */
static __always_inline four_t key_quad(struct source source, unsigned int key)
{
	size_t at = source.step ? source.offsets[key * source.step] : key * source.stride;
	four_t quad;

	__builtin_memcpy(&quad, source.data + at, sizeof(quad));
	return quad;
}

/* A mask of the low @left bytes of each lane. @left may be negative, or above four. */
static __always_inline lanes_t byte_mask(lanes_t left)
{
	lanes_t zero = {}, bits = SIGNED_MAX(left, zero) * 8;

	return ~SHIFT_OUT(~zero, bits);
}

/* The low half of each lane of @x, times @factor. */
static __always_inline wide_t times(wide_t x, u64 factor)
{
#ifdef HAS_WIDE_MULTIPLY
	return (x & U32_MAX) * factor;
#else
	wide_t low = (wide_t){} + factor, high = low >> 32;

	return MULTIPLY_LOW(x, low) + (MULTIPLY_LOW(x, high) << 32);
#endif
}

static __always_inline wide_t integer_pair(const u64 *factors, wide_t words)
{
	return times(words, factors[0]) + times(words >> 32, factors[1]);
}

/* The integer hash of WIDE_LANES keys from number @first, whose lengths are @len. */
static __always_inline wide_t hash_quads(const struct bloom_hasher *hasher, struct source source,
					 unsigned int first, wide_t len)
{
	lanes_t even = JOIN_QUADS(source, first, 2), odd = JOIN_QUADS(source, first + 1, 2);
	lanes_t left = (lanes_t)(len | (len - 4) << 32);
	wide_t low = (wide_t)(ZIP_LOW_64(even, odd) & byte_mask(left));
	wide_t high = (wide_t)(ZIP_HIGH_64(even, odd) & byte_mask(left - 8));
	wide_t sum = times(len, hasher->len_factor) + integer_pair(hasher->factors, low) +
		     integer_pair(hasher->factors + 2, high);

	return bloom_integer_finish(sum);
}

/* The integer hash of keys of a constant @size, 4 or 8, which need neither shuffles nor masks. */
static __always_inline size_t hash_numbers(const struct bloom_hasher *secrets, const u8 *data,
					   size_t size, size_t count, u64 *hashes)
{
	const struct bloom_hasher hasher = *secrets;
	u64 start = size * hasher.len_factor;
	lanes_t words, zero = {};
	wide_t low, high;
	size_t done;

	for (done = 0; done + LANES <= count; done += LANES, data += LANES * size) {
		if (size == 4) {
			words = (lanes_t)load_wide(data);
			low = times((wide_t)SHUFFLE(words, zero, INTERLEAVE_LOW),
				    hasher.factors[0]);
			high = times((wide_t)SHUFFLE(words, zero, INTERLEAVE_HIGH),
				     hasher.factors[0]);
		} else {
			low = integer_pair(hasher.factors, load_wide(data));
			high = integer_pair(hasher.factors, load_wide(data + sizeof(wide_t)));
		}
		store_wide(hashes + done, bloom_integer_finish(low + start));
		store_wide(hashes + done + WIDE_LANES, bloom_integer_finish(high + start));
	}
	return done;
}

static noinline size_t hash_packed_integers(const struct bloom_hasher *secrets, const u8 *data,
					    size_t size, size_t count, u64 *hashes)
{
	const struct bloom_hasher hasher = *secrets;
	struct source source = { .data = data, .stride = size };
	size_t done;

	for (done = 0; done + WIDE_LANES <= count; done += WIDE_LANES) {
		store_wide(hashes + done,
			   hash_quads(&hasher, source, 0, (wide_t){} + source.stride));
		source.data += WIDE_LANES * source.stride;
	}
	return done;
}

/* The state of jhash, or a block of twelve bytes. */
struct triple {
	lanes_t a, b, c;
};

/* The next block of each key of one @way, by a 4 x 4 transposition in each 16 bytes. */
static __always_inline struct triple load_block(struct source source, unsigned int way)
{
	unsigned int first = way * LANES;
	lanes_t r0 = JOIN_QUADS(source, first, 4), r1 = JOIN_QUADS(source, first + 1, 4);
	lanes_t r2 = JOIN_QUADS(source, first + 2, 4), r3 = JOIN_QUADS(source, first + 3, 4);
	lanes_t low01 = ZIP_LOW_32(r0, r1), high01 = ZIP_HIGH_32(r0, r1);
	lanes_t low23 = ZIP_LOW_32(r2, r3), high23 = ZIP_HIGH_32(r2, r3);

	return (struct triple){
		ZIP_LOW_64(low01, low23), ZIP_HIGH_64(low01, low23), ZIP_LOW_64(high01, high23),
	};
}

/* Adds the first @left bytes of @block to the state @s. */
static __always_inline struct triple add_part(struct triple s, struct triple block, lanes_t left)
{
	s.a += block.a & byte_mask(left);
	s.b += block.b & byte_mask(left - 4);
	s.c += block.c & byte_mask(left - 8);
	return s;
}

static __always_inline struct triple start(const u32 *seed, lanes_t len)
{
	return (struct triple){
		bloom_jhash_start(seed, 0, len),
		bloom_jhash_start(seed, 1, len),
		(lanes_t){} + seed[2],
	};
}

static __always_inline void finish(struct triple s, u64 *hashes)
{
	__jhash_final(s.a, s.b, s.c);
	store_wide(hashes, (wide_t)SHUFFLE(s.b, s.c, INTERLEAVE_LOW));
	store_wide(hashes + WIDE_LANES, (wide_t)SHUFFLE(s.b, s.c, INTERLEAVE_HIGH));
}

/* jhash of @ways vectors of keys that lie end to end. */
static __always_inline void jhash_packed_ways(struct triple initial, struct source source,
					      unsigned int ways, u64 *hashes)
{
	struct triple s[WAYS], block;
	unsigned int way;
	size_t left;

	for_each_way(way, ways)
		s[way] = initial;
	for (left = source.stride; left > 12; left -= 12, source.data += 12) {
		for_each_way(way, ways) {
			block = load_block(source, way);
			s[way].a += block.a;
			s[way].b += block.b;
			s[way].c += block.c;
			__jhash_mix(s[way].a, s[way].b, s[way].c);
		}
	}
	for_each_way(way, ways)
		finish(add_part(s[way], load_block(source, way), (lanes_t){} + (u32)left),
		       hashes + way * LANES);
}

static noinline size_t jhash_packed(const u32 *seed, const u8 *data, size_t size, size_t count,
				    u64 *hashes)
{
	const struct triple initial = start(seed, (lanes_t){} + (u32)size);
	size_t done;

	for (done = 0; done + WAYS * LANES <= count; done += WAYS * LANES)
		jhash_packed_ways(initial, (struct source){ data + done * size, NULL, size }, WAYS,
				  hashes + done);
	for (; done + LANES <= count; done += LANES)
		jhash_packed_ways(initial, (struct source){ data + done * size, NULL, size }, 1,
				  hashes + done);
	return done;
}

static size_t hash_packed(const struct bloom_hasher *hasher, const struct bloom_keys *keys,
			  size_t first, size_t count, u64 *hashes)
{
	size_t size = keys->key_size, room = keys->data_size - first * size;
	const u8 *data = (const u8 *)keys->data + first * size;

	if (hasher->integer_len && size == 4)
		return hash_numbers(hasher, data, 4, count, hashes);
	if (hasher->integer_len && size == 8)
		return hash_numbers(hasher, data, 8, count, hashes);

	while (count && count * size + OVERREAD > room)
		count--;
	if (size <= hasher->integer_len)
		return hash_packed_integers(hasher, data, size, count, hashes);
	return jhash_packed(hasher->seed, data, size, count, hashes);
}

/*
 * jhash of @ways vectors of keys of any lengths. A lane whose key has ended stays on its last
 * block, adds zeroes and is not mixed. This changes @offsets.
 */
static __always_inline void jhash_spans(const u32 *seed, const u8 *data, u32 *offsets,
					const u32 *lens, u32 longest, unsigned int ways,
					u64 *hashes)
{
	struct source source = { .data = data, .offsets = offsets, .step = 1 };
	lanes_t at[WAYS], left[WAYS], more;
	struct triple s[WAYS], mixed;
	unsigned int way;

	for_each_way(way, ways) {
		at[way] = (lanes_t)load_wide(offsets + way * LANES);
		left[way] = (lanes_t)load_wide(lens + way * LANES);
		s[way] = start(seed, left[way]);
	}
	for (; longest > 12; longest -= 12) {
		for_each_way(way, ways) {
			s[way] = add_part(s[way], load_block(source, way), left[way]);
			more = (lanes_t)((signed_lanes_t)left[way] > 12);
			at[way] += more & 12;
			left[way] -= 12;
			store_wide(offsets + way * LANES, (wide_t)at[way]);
			mixed = s[way];
			__jhash_mix(mixed.a, mixed.b, mixed.c);
			s[way].a = (mixed.a & more) | (s[way].a & ~more);
			s[way].b = (mixed.b & more) | (s[way].b & ~more);
			s[way].c = (mixed.c & more) | (s[way].c & ~more);
		}
		/* Loading the offsets back is cheaper than extracting each from the vector. */
		asm("" : "+m" (*(u32 (*)[WAYS * LANES])offsets));
	}
	for_each_way(way, ways)
		finish(add_part(s[way], load_block(source, way), left[way]), hashes + way * LANES);
}

/* Gives the short ones among @count keys their integer hash, and leaves the others alone. */
static noinline void hash_short_spans(const struct bloom_hasher *hasher, const u8 *data,
				      const struct bloom_span *spans, unsigned int count,
				      u64 *hashes)
{
	struct source source = { .data = data, .step = 2 };
	wide_t len, is_short;

	for (; count; count -= WIDE_LANES, spans += WIDE_LANES, hashes += WIDE_LANES) {
		source.offsets = (const u32 *)spans;
		len = load_wide(spans) >> 32;
		is_short = (wide_t)(len <= BLOOM_INTEGER_LEN);
		store_wide(hashes, (hash_quads(hasher, source, 0, len) & is_short) |
				   (load_wide(hashes) & ~is_short));
	}
}

/* Hashes @ways vectors of keys, or returns false if one is too near the end of the buffer. */
static __always_inline bool hash_span_ways(const struct bloom_hasher *hasher,
					   const struct bloom_keys *keys,
					   const struct bloom_span *spans, unsigned int ways,
					   u64 *hashes)
{
	u32 offsets[WAYS * LANES], lens[WAYS * LANES], i;
	u32 shortest = U32_MAX, longest = 0, farthest = 0;

	for (i = 0; i < ways * LANES; i++) {
		offsets[i] = spans[i].offset;
		lens[i] = spans[i].len;
		shortest = shortest < lens[i] ? shortest : lens[i];
		longest = longest > lens[i] ? longest : lens[i];
		farthest = farthest > offsets[i] ? farthest : offsets[i];
	}
	if ((u64)farthest + longest + OVERREAD > min_t(u64, keys->data_size, U32_MAX))
		return false;

	if (longest > hasher->integer_len)
		jhash_spans(hasher->seed, keys->data, offsets, lens, longest, ways, hashes);
	if (shortest <= hasher->integer_len)
		hash_short_spans(hasher, keys->data, spans, ways * LANES, hashes);
	return true;
}

static noinline size_t hash_spans(const struct bloom_hasher *hasher, const struct bloom_keys *keys,
				  const struct bloom_span *spans, size_t count, u64 *hashes)
{
	size_t done = 0;

	while (done + WAYS * LANES <= count &&
	       hash_span_ways(hasher, keys, spans + done, WAYS, hashes + done))
		done += WAYS * LANES;
	while (done + LANES <= count &&
	       hash_span_ways(hasher, keys, spans + done, 1, hashes + done))
		done += LANES;
	return done;
}

size_t SIMD_NAME(hash)(const struct bloom_hasher *hasher, const struct bloom_keys *keys,
		       size_t first, size_t count, u64 *hashes)
{
	if (keys->spans)
		return hash_spans(hasher, keys, keys->spans + first, count, hashes);
	return hash_packed(hasher, keys, first, count, hashes);
}
