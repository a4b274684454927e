// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What filters and blocklists have in common: replacing one by another, and the rules for names. */
#include "body.h"

int bloom_body_inherit(struct bloom_body *body, struct bloom_body *old, enum bloom_load_mode mode,
		       u64 stamp)
{
	if (body->ops != old->ops)
		return -EPROTOTYPE;
	if (body->ops->inherit)
		return body->ops->inherit(body, old, mode, stamp);
	return mode == BLOOM_LOAD_REPLACE ? 0 : -EPROTOTYPE;
}

static bool word_char(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
	       c == '_';
}

bool bloom_name_valid(const char name[BLOOM_NAME_SIZE])
{
	static const char file_suffix[] = ".bloom";
	const size_t suffix_len = sizeof(file_suffix) - 1;
	size_t len = 0;

	while (len < BLOOM_NAME_SIZE - 1 &&
	       (word_char(name[len]) || name[len] == '-' || name[len] == '.'))
		len++;
	return !name[len] && word_char(name[0]) &&
	       (len < suffix_len || strcmp(name + len - suffix_len, file_suffix));
}
