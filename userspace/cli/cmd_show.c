// SPDX-License-Identifier: MIT
/* The commands that describe filters and lists: info, list and calc. */
#include <math.h>

#include "show.h"

bool is_damaged(const char *name)
{
	struct kbloom *filter = NULL;
	bool damaged = !kbloom_is_file(name) && !kbloom_open(&filter, name, KBLOOM_READ) &&
		       kbloom_damaged(filter) > 0;

	kbloom_close(filter);
	return damaged;
}

static json_object *describe(const struct bloom_info *info, const char *name)
{
	json_object *object = json_object_new_object();
	char buffer[KBLOOM_WORD_SIZE];
	time_t loaded = info->loaded;
	const char *field;
	struct tm utc;
	size_t i;

	for (i = 0; (field = kbloom_field_name(info->kind, i)); i++) {
		if (kbloom_field_text(info, field, buffer) > 0)
			json_object_object_add(object, field,
					       json_object_new_double_s(atof(buffer), buffer));
		else
			put_text(object, field, buffer);
	}
	/* A file's path may not fit in info->name. */
	put_text(object, "name", name);
	put_count(object, "damaged", is_damaged(name));
	if (info->kind == BLOOM_KIND_BLOCKLIST && gmtime_r(&loaded, &utc)) {
		strftime(buffer, sizeof(buffer), "%FT%TZ", &utc);
		put_text(object, "loaded_utc", buffer);
	}
	return object;
}

enum status cmd_info(const struct args *args)
{
	struct bloom_info info;
	struct kbloom *filter;
	int err;

	err = kbloom_open(&filter, args->words[0], KBLOOM_READ);
	if (!err)
		err = kbloom_describe(filter, &info);
	kbloom_close(filter);
	if (err)
		return check(err);
	return show_record(args, describe(&info, args->words[0]));
}

enum status cmd_list(const struct args *args)
{
	static const char * const columns[] = {
		"name", "kind", "keys", "capacity", "error", "bytes", "tests", "hits", "damaged",
		NULL
	};
	json_object *rows = json_object_new_array();
	struct bloom_info info = {};
	int ret;

	while ((ret = kbloom_next(&info)) > 0)
		json_object_array_add(rows, describe(&info, info.name));
	if (!ret)
		return show_table(args, rows, columns);
	json_object_put(rows);
	return check(ret);
}

enum status cmd_calc(const struct args *args)
{
	struct bloom_params params;
	struct bloom_info info;
	json_object *object;
	double hashes;
	u64 bits;

	if (!(args->given & OPT(CAPACITY)))
		return fail("calc needs --capacity");
	if (option_params(args, &params) || check(kbloom_plan(&params, &info)))
		return STATUS_ERROR;
	hashes = -log2(KBLOOM_FRACTION(info.error));
	bits = ceil(info.capacity * hashes * M_LOG2E);

	if (args->given & OPT(JSON)) {
		object = json_object_new_object();
		put_count(object, "bits", info.bits);
		put_count(object, "hashes", info.hashes);
		put_count(object, "bytes", info.bytes);
		put_count(object, "textbook_bits", bits);
		put_count(object, "textbook_hashes", lround(hashes));
		put_count(object, "textbook_bytes", DIV_ROUND_UP(bits, 8));
		return show_record(args, object);
	}
	printf("%-8s %15s %6s %14s %8s\n", "", "bits", "hashes", "bytes", "bits/key");
	printf("%-8s %15llu %6ld %14llu %8.2f\n", "textbook", bits, lround(hashes),
	       DIV_ROUND_UP(bits, 8), (double)bits / info.capacity);
	printf("%-8s %15llu %6llu %14llu %8.2f\n", "bloom", info.bits, info.hashes, info.bytes,
	       (double)info.bits / info.capacity);
	return STATUS_OK;
}
