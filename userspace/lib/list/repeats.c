// SPDX-License-Identifier: MIT
#include "repeats.h"

/* One entry in this many is sampled. */
constexpr u32 SAMPLING = 256;

struct kb_digest {
	u64 low;
	u64 high;
};

/* Chosen at random, so that no list can be written to collide or to dodge the sample. */
static __thread u64 seed;

static struct kb_digest digest_of(const struct kb_entry *entry, u64 salt)
{
	const struct bloom_query *text = &entry->text;
	u64 kind[] = { salt, entry->form, entry->exception };
	XXH128_hash_t hash, path = {};

	salt = XXH64(kind, sizeof(kind), seed);
	if (entry->form == BLOOM_FORM_ADDRESS) {
		hash = XXH3_128bits_withSeed(&entry->range, sizeof(entry->range), salt);
	} else {
		hash = XXH3_128bits_withSeed(text->host, text->host_len, salt);
		if (text->path_len)
			path = XXH3_128bits_withSeed(text->path, text->path_len, hash.low64);
	}
	/* A high half of zero marks a free slot. */
	return (struct kb_digest){ hash.low64 ^ path.low64, (hash.high64 ^ path.high64) | 1 };
}

static struct kb_digest *slot_for(struct kb_digest *slots, size_t size, struct kb_digest digest)
{
	size_t i = digest.low & (size - 1);

	while (slots[i].high && (slots[i].low != digest.low || slots[i].high != digest.high))
		i = (i + 1) & (size - 1);
	return &slots[i];
}

static bool grow(struct kb_repeats *repeats)
{
	size_t size = repeats->size ? 2 * repeats->size : 64, i;
	struct kb_digest *slots = calloc(size, sizeof(*slots));

	if (!slots)
		return false;
	for (i = 0; i < repeats->size; i++)
		if (repeats->slots[i].high)
			*slot_for(slots, size, repeats->slots[i]) = repeats->slots[i];
	free(repeats->slots);
	repeats->slots = slots;
	repeats->size = size;
	return true;
}

bool kb_repeats_look_up(struct kb_repeats *repeats, const struct kb_entry *entry, u64 salt)
{
	u64 lookups = repeats->used + repeats->found;
	struct kb_digest digest, *slot;

	if (!seed && bloom_random(&seed, sizeof(seed)))
		return false;
	if (!repeats->common)
		repeats->skip = XXH64(&lookups, sizeof(lookups), seed) % (2 * SAMPLING);
	if (4 * repeats->used >= 3 * repeats->size && !grow(repeats))
		return false;

	digest = digest_of(entry, salt);
	slot = slot_for(repeats->slots, repeats->size, digest);
	if (!slot->high) {
		*slot = digest;
		repeats->used++;
		return false;
	}
	/* The sample finds this share when the average entry has two copies before it. */
	repeats->found++;
	repeats->common |= repeats->found >= 16 && repeats->found * SAMPLING > 2 * lookups;
	return true;
}

void kb_repeats_reset(struct kb_repeats *repeats)
{
	free(repeats->slots);
	*repeats = (struct kb_repeats){};
}
