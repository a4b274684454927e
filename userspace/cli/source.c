// SPDX-License-Identifier: MIT
#include "input.h"
#include "source.h"

#define BATCH_KEYS 4096

/* The keys before a bad line are still passed on. */
static enum status read_run(const struct input *input, u64 *line, struct sink *sink)
{
	const char *at = input->run, *end = at + input->run_size, *key;
	static struct bloom_span spans[BATCH_KEYS];
	static bool results[BATCH_KEYS];
	struct kbloom_batch batch = {
		.data = input->run,
		.data_size = input->run_size + INPUT_SLACK,
		.spans = spans,
		.results = results,
	};
	size_t len = 0, count;

	while (at < end) {
		for (count = 0; at < end && count < BATCH_KEYS; count += len > 0) {
			key = at;
			len = input_line(&at, end);
			++*line;
			if (len > BLOOM_MAX_KEY)
				break;
			spans[count] = (struct bloom_span){ key - input->run, len };
		}
		batch.count = count;
		if (sink->take(sink, &batch))
			return STATUS_ERROR;
		if (len > BLOOM_MAX_KEY)
			return fail("%s:%llu: the line has %zu bytes, and a key at most %d",
				    input->name, *line, len, BLOOM_MAX_KEY);
	}
	return STATUS_OK;
}

static enum status read_file(const char *path, struct sink *sink)
{
	struct input input;
	enum status status;
	u64 line = 0;

	status = input_open(&input, path, sink->live) ?: input_next(&input);
	while (!status && input.run_size)
		status = read_run(&input, &line, sink) ?: input_next(&input);
	input_close(&input);
	return status;
}

enum status read_key_files(const struct args *args, struct sink *sink)
{
	enum status status = args->count > 1 ? STATUS_OK : read_file("-", sink);
	int i;

	for (i = 1; !status && i < args->count; i++)
		status = read_file(args->words[i], sink);
	return status;
}

enum status read_keys(const struct args *args, struct sink *sink)
{
	struct bloom_span span = {};
	bool result;
	struct kbloom_batch batch = { .spans = &span, .count = 1, .results = &result };
	int i;

	if (args->count == 1)
		return read_file("-", sink);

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
