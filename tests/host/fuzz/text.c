// SPDX-License-Identifier: MIT
/* The text of lists, names and URLs. */
#include "entry/entry.h"
#include "fuzz.h"

static size_t line_length(const char *line, const char *end)
{
	return ((const char *)memchr(line, '\n', end - line) ?: end) - line;
}

/*
 * Loads @text line by line, and sets *@outcome to the last line's. Returns NULL if exceptions are
 * nested too deeply.
 */
static struct kbloom *load(const char *text, size_t size, struct kbloom_list_options options,
			   int *outcome)
{
	struct kbloom_loader *loader;
	struct kbloom *list;
	const char *line;
	size_t len;
	char *copy;
	int err;

	assert(!kbloom_loader_new(&loader, &options));
	kbloom_loader_file(loader, "input", false);
	for (line = text; line < text + size; line += len + 1) {
		len = line_length(line, text + size);
		copy = exact_copy(line, len);
		*outcome = kbloom_loader_line(loader, copy, len);
		assert(*outcome >= 0 || *outcome == -EINVAL);
		free(copy);
	}
	err = kbloom_loader_finish(loader, &list);
	assert(!err || err == -E2BIG);
	kbloom_loader_free(loader);
	return list;
}

static void compare_verdicts(struct kbloom *a, struct kbloom *b, const char *text, size_t size)
{
	static struct kbloom_reason reason;
	const char *line;
	size_t len, skip;

	for (line = text; line < text + size; line += len + 1) {
		len = line_length(line, text + size);
		for (skip = 0; skip < len && memchr("@|*.", line[skip], 4); skip++)
			;
		assert(kbloom_check(a, line + skip, len - skip, &reason) ==
		       kbloom_check(b, line + skip, len - skip, NULL));
	}
}

/* Any list that loads must give the same verdicts as its dump, loaded again. */
void fuzz_list(const u8 *data, size_t size)
{
	const struct kbloom_list_options options = { *data & 1, *data & 2 };
	struct kbloom *list, *again;
	size_t dump_size;
	int outcome, err;
	char *dump;
	FILE *file = open_memstream(&dump, &dump_size);

	list = load((char *)data + 1, size - 1, options, &outcome);
	err = list ? kbloom_dump(list, false, file) : -E2BIG;
	fclose(file);
	assert(!err || err == -E2BIG);
	if (!err) {
		again = load(dump, dump_size, (struct kbloom_list_options){}, &outcome);
		compare_verdicts(list, again, (char *)data + 1, size - 1);
		compare_verdicts(list, again, dump, dump_size);
		kbloom_close(again);
	}
	kbloom_close(list);
	free(dump);
}

static long read_memory(void *file, void *to, size_t size)
{
	return fread(to, 1, size, file);
}

/* Reads @text as a whole source, with the options that @choice picks. Returns NULL if refused. */
static struct kbloom *read_whole(const u8 *text, size_t size, u8 choice)
{
	const struct kbloom_source source = {
		.name = "input",
		.read = read_memory,
		.context = fmemopen((void *)text, size, "r"),
		.format = choice & 128 ? kbloom_format_name(choice % 16) : NULL,
		.columns = choice == 1 ? "ip,url" : NULL,
		.fields = choice == 2 ? "1,2" : NULL,
		.keys = choice == 3 ? "bad,prefixes,cidr,JP" : NULL,
		.origin = choice == 4 ? "rpz" : NULL,
		.allows = choice == 5,
		.keep_wide = choice == 6,
	};
	const struct kbloom_report *report;
	struct kbloom_loader *loader;
	struct kbloom *list = NULL;
	int err;

	assert(!kbloom_loader_new(&loader, &(struct kbloom_list_options){}));
	err = kbloom_loader_read(loader, &source, &report);
	if (!err)
		err = kbloom_loader_finish(loader, &list);
	assert(!err || err == -EINVAL || err == -E2BIG);
	kbloom_loader_free(loader);
	fclose(source.context);
	return list;
}

/* A source is refused, or gives a list that passes the guard against itself and equals its dump. */
void fuzz_source(const u8 *data, size_t size)
{
	struct kbloom *list = read_whole(data + 1, size - 1, *data), *again;
	size_t dump_size;
	char *dump;
	FILE *file;
	int err;

	if (!list)
		return;
	err = kbloom_guard_reload(list, list);
	assert(!err);
	file = open_memstream(&dump, &dump_size);
	err = kbloom_dump(list, false, file);
	fclose(file);
	assert(!err || err == -E2BIG);
	if (!err) {
		again = read_whole((u8 *)dump, dump_size, 0);
		assert(again);
		compare_verdicts(list, again, dump, dump_size);
		kbloom_close(again);
	}
	kbloom_close(list);
	free(dump);
}

/* A list blocks the name that it took, in any case, and all below it. */
void fuzz_name(const u8 *data, size_t size)
{
	static struct kbloom_reason reason;
	char *line, printable[64];
	struct bloom_addr addr;
	struct kbloom *list;
	int outcome, verdict;
	size_t i;

	bloom_printable(printable, sizeof(printable), data, size);
	for (i = 0; printable[i]; i++)
		assert(printable[i] > ' ' && printable[i] < 127);

	line = malloc(size + 2);
	memcpy(mempcpy(line, "*.", 2), data, size);
	list = load(line, size + 2, (struct kbloom_list_options){ .keep_private = true }, &outcome);
	verdict = list ? kbloom_check(list, (char *)data, size, &reason) : 0;

	for (i = 0; i < size && data[i] > ' ' && !strchr("/?,;:#[(", data[i]); i++)
		line[2 + i] = data[i] >= 'a' && data[i] <= 'z' ? data[i] - 32 : data[i];
	if (i == size && outcome == KBLOOM_LINE_TAKEN &&
	    !bloom_parse_addr((char *)data, size - (data[size - 1] == '.'), &addr)) {
		*line = 'x';
		assert(verdict == BLOOM_BLOCKED);
		assert(size > 60 || kbloom_check(list, line, size + 2, NULL) == BLOOM_BLOCKED);
	}
	kbloom_close(list);
	free(line);
}

static bool same_query(const struct bloom_query *a, const struct bloom_query *b)
{
	return a->has_addr == b->has_addr && a->host_len == b->host_len &&
	       a->path_len == b->path_len && a->query_at == b->query_at &&
	       !memcmp(a->host, b->host, a->host_len) && !memcmp(a->path, b->path, a->path_len);
}

/* The canonical form is the same in place, and is its own canonical form. */
void fuzz_url(const u8 *data, size_t size)
{
	u8 *scratch = malloc(size), *in_place = exact_copy(data, size);
	char *text = malloc(3 * (size + BLOOM_MAX_HOST) + 16);
	struct bloom_url url, other;
	bool valid;

	if (bloom_parse_query(&url, (char *)data, size, scratch))
		bloom_printable(text, 16, url.query.host, url.query.host_len);
	valid = bloom_parse_url(&url, (char *)data, size, scratch);
	assert(bloom_parse_url(&other, (char *)in_place, size, in_place) == valid);
	if (valid) {
		assert(same_query(&url.query, &other.query));
		kb_query_text(&url.query, text);
		assert(bloom_parse_url(&other, text, strlen(text), (u8 *)text));
		assert(same_query(&url.query, &other.query));
	}
	free(text);
	free(in_place);
	free(scratch);
}
