/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The fields of struct bloom_info as sysfs and the tool show them. */
#ifndef BLOOM_CORE_FIELDS_H
#define BLOOM_CORE_FIELDS_H

#include "port.h"

/* Calls FIELD(member, form, whether it needs a survey) for each. */
#define BLOOM_INFO_FIELDS(FIELD)		\
	FIELD(name, TEXT, false)		\
	FIELD(kind, KIND, false)		\
	FIELD(hash, HASH, false)		\
	FIELD(id, COUNT, false)			\
	FIELD(capacity, COUNT, false)		\
	FIELD(error, RATE, false)		\
	FIELD(expire, COUNT, false)		\
	FIELD(max_bytes, COUNT, false)		\
	FIELD(bits, COUNT, false)		\
	FIELD(hashes, COUNT, false)		\
	FIELD(stages, COUNT, false)		\
	FIELD(bytes, COUNT, false)		\
	FIELD(keys, COUNT, true)		\
	FIELD(fill, RATE, true)			\
	FIELD(predicted_error, RATE, true)	\
	FIELD(tests, COUNT, false)		\
	FIELD(hits, COUNT, false)		\
	FIELD(overfull, COUNT, false)

enum bloom_field_form {
	BLOOM_FIELD_TEXT,
	BLOOM_FIELD_KIND,
	BLOOM_FIELD_HASH,
	BLOOM_FIELD_COUNT,
	BLOOM_FIELD_RATE,
};

struct bloom_field {
	const char *name;
	u16 offset;
	u8 form;
	bool survey;
};

#define BLOOM_FIELD(member, form, survey) \
	{ #member, offsetof(struct bloom_info, member), BLOOM_FIELD_##form, survey }

#define BLOOM_FIELD_SIZE BLOOM_NAME_SIZE

const char *bloom_hash_name(u32 hash);

/* Returns the value as text, which may lie in @buffer. A rate keeps six digits. */
const char *bloom_field_text(const struct bloom_field *field, const struct bloom_info *info,
			     char buffer[BLOOM_FIELD_SIZE]);

#endif /* BLOOM_CORE_FIELDS_H */
