// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Turns the fields of struct bloom_info into text. */
#include "fields.h"

const char *bloom_kind_name(u32 kind)
{
	static const char * const names[] = {
		[BLOOM_KIND_FIXED] = "fixed",
		[BLOOM_KIND_COUNTING] = "counting",
		[BLOOM_KIND_GROWING] = "growing",
		[BLOOM_KIND_EXPIRING] = "expiring",
		[BLOOM_KIND_BLOCKLIST] = "blocklist",
	};

	return kind < ARRAY_SIZE(names) ? names[kind] : "unknown";
}

const char *bloom_hash_name(u32 hash)
{
	static const char * const names[] = {
		[BLOOM_HASH_JHASH] = "jhash",
		[BLOOM_HASH_SIPHASH] = "siphash",
		[BLOOM_HASH_XXH64] = "xxh64",
	};

	return hash < ARRAY_SIZE(names) ? names[hash] : "unknown";
}

/* Writes @rate as a decimal fraction with six significant digits, without floating point. */
static void format_rate(char *buffer, u64 rate)
{
	u64 unit = 1;
	int len;

	while (rate >= 1000000 * unit)
		unit *= 10;
	rate = div64_u64(rate + unit / 2, unit) * unit;
	len = snprintf(buffer, BLOOM_FIELD_SIZE, "%d.%018llu", rate >= BLOOM_RATE_ONE,
		       rate < BLOOM_RATE_ONE ? rate : 0);
	while (buffer[len - 1] == '0')
		len--;
	buffer[len - (buffer[len - 1] == '.')] = '\0';
}

const char *bloom_field_text(const struct bloom_field *field, const struct bloom_info *info,
			     char buffer[BLOOM_FIELD_SIZE])
{
	const void *value = (const u8 *)info + field->offset;

	switch (field->form) {
	case BLOOM_FIELD_TEXT:
		return value;
	case BLOOM_FIELD_KIND:
		return bloom_kind_name(info->kind);
	case BLOOM_FIELD_HASH:
		return bloom_hash_name(info->hash);
	case BLOOM_FIELD_RATE:
		format_rate(buffer, *(const u64 *)value);
		return buffer;
	default:
		snprintf(buffer, BLOOM_FIELD_SIZE, "%llu", *(const u64 *)value);
		return buffer;
	}
}
