// SPDX-License-Identifier: MIT
/* What each source has given to a list, as a table and as metrics. */
#include "show.h"

struct source_rows {
	const char *list;
	bool readable_times;
	json_object *rows;
};

static int add_row(void *context, const struct kbloom_source_info *given)
{
	const struct source_rows *table = context;
	struct kbloom_source_info source = *given;
	bool failing = apply_refresh_status(table->list, &source);
	json_object *row = json_object_new_object();
	char text[SAFE_TEXT_SIZE];

	put_text(row, "source", safe_text(text, source.name));
	put_count(row, "entries", source.blocks + source.allows);
	put_count(row, "allows", source.allows);
	put_count(row, "hits", source.hits);
	if (!source.loaded)
		json_object_object_add(row, "loaded", nullptr);
	else if (table->readable_times)
		put_text(row, "loaded", format_time(text, source.loaded, ""));
	else
		put_count(row, "loaded", source.loaded);
	json_object_object_add(row, "failing", json_object_new_boolean(failing));
	json_object_array_add(table->rows, row);
	return 0;
}

static int read_sources(struct source_rows *table)
{
	struct kbloom *list;
	int err = kbloom_open(&list, table->list, KBLOOM_READ);

	table->rows = json_object_new_array();
	if (!err)
		err = kbloom_each_source(list, add_row, table);
	kbloom_close(list);
	return err;
}

enum status cmd_sources(const struct args *args)
{
	static const char *const columns[] = { "entries", "allows", "hits", "loaded", "failing",
					       "source", nullptr };
	struct source_rows table = { args->words[0], !(args->given & OPT(JSON)) };
	int err = read_sources(&table);

	if (!err)
		return show_table(args, table.rows, columns);
	json_object_put(table.rows);
	return check(err);
}

static void print_samples(const char *metric, const char *field, const char *list,
			  json_object *rows)
{
	json_object *row, *value;

	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		row = json_object_array_get_idx(rows, i);
		value = json_object_object_get(row, field);
		if (!value)
			continue;
		printf("bloom_%s{list=\"%s\",", metric, list);
		print_label("source",
			    json_object_get_string(json_object_object_get(row, "source")));
		printf("} %s\n", json_object_get_string(value));
	}
}

void print_source_metrics(const struct bloom_info *infos, size_t count)
{
	static const struct {
		const char *name, *field, *help;
	} metrics[] = {
		{ "source_entries", "entries", "Entries that the source gave" },
		{ "source_hits_total", "hits", "Lookups that its entries blocked" },
		{ "source_good_timestamp_seconds", "loaded",
		  "When it was last fetched and loaded" },
	};
	json_object *lists = json_object_new_object();
	struct source_rows table = {};

	/* A list that is destroyed meanwhile simply has no rows. */
	for (size_t i = 0; i < count; i++) {
		if (infos[i].kind != BLOOM_KIND_BLOCKLIST)
			continue;
		table.list = infos[i].name;
		read_sources(&table);
		json_object_object_add(lists, table.list, table.rows);
	}
	for (size_t i = 0; i < ARRAY_SIZE(metrics); i++) {
		print_heading(metrics[i].name, metrics[i].help);
		json_object_object_foreach(lists, list, rows)
			print_samples(metrics[i].name, metrics[i].field, list, rows);
	}
	json_object_put(lists);
}
