/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The fields of struct bloom_info as text, so that sysfs and the tool show the same. These
 * functions keep no state and never sleep.
 */
#ifndef BLOOM_BASE_FIELDS_H
#define BLOOM_BASE_FIELDS_H

#include "port.h"

/* Expands FIELD(member, enum bloom_field_form, enum bloom_field_when) for each field. */
#define BLOOM_INFO_FIELDS(FIELD)		\
	FIELD(name, TEXT, ALWAYS)		\
	FIELD(kind, KIND, ALWAYS)		\
	FIELD(hash, HASH, ALWAYS)		\
	FIELD(id, COUNT, ALWAYS)		\
	FIELD(capacity, COUNT, ALWAYS)		\
	FIELD(error, RATE, ALWAYS)		\
	FIELD(expire, COUNT, ALWAYS)		\
	FIELD(max_bytes, COUNT, ALWAYS)		\
	FIELD(bits, COUNT, ALWAYS)		\
	FIELD(hashes, COUNT, ALWAYS)		\
	FIELD(stages, COUNT, ALWAYS)		\
	FIELD(bytes, COUNT, ALWAYS)		\
	FIELD(keys, COUNT, SURVEY)		\
	FIELD(fill, RATE, SURVEY)		\
	FIELD(predicted_error, RATE, SURVEY)	\
	FIELD(addresses, COUNT, LIST)		\
	FIELD(names, COUNT, LIST)		\
	FIELD(urls, COUNT, LIST)		\
	FIELD(typed, COUNT, LIST)		\
	FIELD(loaded, COUNT, LIST)		\
	FIELD(tests, COUNT, ALWAYS)		\
	FIELD(hits, COUNT, ALWAYS)		\
	FIELD(overfull, COUNT, ALWAYS)

enum bloom_field_form {
	BLOOM_FIELD_TEXT,
	BLOOM_FIELD_KIND,
	BLOOM_FIELD_HASH,
	BLOOM_FIELD_COUNT,
	BLOOM_FIELD_RATE,
};

/* When a field is filled in. */
enum bloom_field_when {
	BLOOM_WHEN_ALWAYS,
	BLOOM_WHEN_SURVEY,	/* only by a pass over the contents */
	BLOOM_WHEN_LIST,	/* only for a blocklist */
};

struct bloom_field {
	const char *name;
	u16 offset;
	u8 form;
	u8 when;
};

#define BLOOM_FIELD(member, form, when) \
	{ #member, offsetof(struct bloom_info, member), BLOOM_FIELD_##form, BLOOM_WHEN_##when }

#define BLOOM_FIELD_SIZE BLOOM_NAME_SIZE

const char *bloom_kind_name(u32 kind);
const char *bloom_hash_name(u32 hash);

/* Returns the value as text, which may lie in @buffer. A rate keeps six digits. */
const char *bloom_field_text(const struct bloom_field *field, const struct bloom_info *info,
			     char buffer[BLOOM_FIELD_SIZE]);

#endif /* BLOOM_BASE_FIELDS_H */
