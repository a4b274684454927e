/* SPDX-License-Identifier: MIT */
/* Commands build their output as json-c objects; these print them, as text or with --json. */
#ifndef BLOOMCTL_SHOW_H
#define BLOOMCTL_SHOW_H

#include <json-c/json.h>

#include "cli.h"

static inline void put_count(json_object *object, const char *name, u64 count)
{
	json_object_object_add(object, name, json_object_new_uint64(count));
}

static inline void put_text(json_object *object, const char *name, const char *text)
{
	json_object_object_add(object, name, json_object_new_string(text));
}

/* Both free what they show. @columns ends with NULL; JSON has every field. */
enum status show_record(const struct args *args, json_object *record);
enum status show_table(const struct args *args, json_object *rows, const char * const *columns);

/* Room for what the next two write. */
#define SAFE_TEXT_SIZE (3 * BLOOM_SOURCE_SIZE)
static_assert(BLOOM_COMMENT_SIZE <= BLOOM_SOURCE_SIZE);
#define TIME_SIZE 40

/* Copies a source's name or a comment, with %XX for each byte that is no printable UTF-8. */
const char *safe_text(char to[SAFE_TEXT_SIZE], const char *name);

/* Writes @seconds since 1970 as RFC 3339 has it, with @fraction after them. Returns @to. */
const char *format_time(char to[TIME_SIZE], u64 seconds, const char *fraction);

#endif /* BLOOMCTL_SHOW_H */
