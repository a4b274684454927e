// SPDX-License-Identifier: MIT
/* Collects the keys of a command into batches. */
#include "source.h"
#include "table.h"

static void drop_keyless(struct rows *rows)
{
	size_t kept = 0, i;

	for (i = 0; i < rows->batch.count; i++)
		if (rows->has_key[i])
			rows->keys[kept++] = rows->keys[i];
	rows->batch.count = kept;
}

/* The keys before a bad row are still passed on. */
static enum status read_run(const struct table *table, const struct input *input, size_t at,
			    u64 *line, struct sink *sink)
{
	static struct rows rows;
	enum status status;

	while (at < input->run_size) {
		table_split(table, input->run, input->run_size, &at, &rows);
		*line += rows.lines;
		if (rows.keyless)
			drop_keyless(&rows);
		status = sink->take(sink, &rows.batch);
		if (ferror(stdout))
			note_write_error();
		if (status)
			return status;
		if (rows.malformed)
			return table_malformed(input->name, *line + 1);
		if (rows.too_long)
			return fail("%s:%llu: the key has %zu bytes, and may have %d", input->name,
				    *line, rows.too_long, BLOOM_MAX_KEY);
	}
	return STATUS_OK;
}

static enum status read_file(const struct args *args, const char *path, struct sink *sink)
{
	struct table table;
	struct input input;
	enum status status;
	size_t at;
	u64 line;

	if (table_from_args(args, &table))
		return STATUS_ERROR;
	status = table_open(&table, &input, path, sink->live, &at, &line);
	for (; !status && input.run_size; at = 0) {
		status = read_run(&table, &input, at, &line, sink);
		if (!status)
			status = input_next(&input);
	}
	input_close(&input);
	return status;
}

enum status read_key_files(const struct args *args, struct sink *sink)
{
	enum status status = args->count > 1 ? STATUS_OK : read_file(args, "-", sink);
	int i;

	for (i = 1; !status && i < args->count; i++)
		status = read_file(args, args->words[i], sink);
	return status;
}

enum status read_keys(const struct args *args, struct sink *sink)
{
	struct bloom_span span = {};
	bool result;
	struct kbloom_batch batch = { .spans = &span, .count = 1, .results = &result };
	int i;

	if (args->count == 1)
		return read_file(args, "-", sink);
	if (args->given & TABLE_OPTIONS)
		return fail("a table comes on standard input, and operands are keys; use < FILE");

	for (i = 1; i < args->count; i++)
		if (!*args->words[i] || strlen(args->words[i]) > BLOOM_MAX_KEY)
			return fail("key %d has %zu bytes; a key must have 1 to %d", i,
				    strlen(args->words[i]), BLOOM_MAX_KEY);
	for (i = 1; i < args->count; i++) {
		span.len = strlen(args->words[i]);
		batch.data = args->words[i];
		batch.data_size = span.len;
		if (sink->take(sink, &batch))
			return STATUS_ERROR;
	}
	return STATUS_OK;
}
