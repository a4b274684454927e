// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "hash.h"

/* SipHash stretches the seed, so that learning one multiplier tells nothing about the others. */
static u64 derive(const struct bloom_hasher *hasher, u8 index)
{
	return bloom_siphash(hasher->seed, &index, sizeof(index));
}

int bloom_hasher_init(struct bloom_hasher *hasher, u32 type, const u32 *seed)
{
	unsigned int i;
	int err = 0;

	*hasher = (struct bloom_hasher){ .type = type };
	if (seed)
		memcpy(hasher->seed, seed, sizeof(hasher->seed));
	else
		err = bloom_random(hasher->seed, sizeof(hasher->seed));
	if (err || type != BLOOM_HASH_JHASH_INTEGER)
		return err;

	hasher->integer_len = BLOOM_INTEGER_LEN;
	for (i = 0; i < ARRAY_SIZE(hasher->factors); i++)
		hasher->factors[i] = derive(hasher, i);
	hasher->len_factor = derive(hasher, i);
	return 0;
}
