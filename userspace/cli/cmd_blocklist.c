// SPDX-License-Identifier: MIT
/* The commands that query, edit and dump a blocklist. */
#include <argz.h>

#include "input.h"
#include "source.h"

struct checker {
	struct sink sink;
	struct kbloom *list;
	struct kbloom_search *search;
	const char *query;
	size_t len;
	bool blocked;
	bool bad_query;
	bool noted_https;
};

/* Whether @query is an https:// URL with a path, which TLS hides from any rule. */
static bool has_hidden_path(const char *query, size_t len)
{
	size_t at = strlen("https://");

	if (len <= at || strncasecmp(query, "https://", at))
		return false;
	while (at < len && query[at] != '/' && query[at] != '?' && query[at] != '#')
		at++;
	return at + 1 < len && query[at] != '#';
}

static void print_verdict(void *context, enum bloom_verdict verdict,
			  const struct kbloom_reason *reason)
{
	const struct checker *checker = context;

	fputs_unlocked(kbloom_verdict_name(verdict), stdout);
	putchar_unlocked('\t');
	/* The canonical form ignores tabs and newlines, and they would break up the line. */
	for (size_t i = 0; i < checker->len; i++)
		if (checker->query[i] != '\t' && checker->query[i] != '\n')
			putchar_unlocked(checker->query[i]);
	if (verdict != BLOOM_CLEAR)
		printf("\t%s\t%s", reason->entry,
		       *reason->source ? reason->source : "(approximate)");
	putchar_unlocked('\n');
}

static enum status check_query(struct checker *checker, const char *query, size_t len)
{
	static struct kbloom_reason reason;
	int verdict;

	checker->query = query;
	checker->len = len;
	if (checker->search)
		verdict = kbloom_search_query(checker->search, query, len, print_verdict, checker);
	else
		verdict = kbloom_check(checker->list, query, len, &reason);
	if (verdict < 0) {
		check(verdict);
		checker->bad_query = true;
		return verdict == -EINVAL ? STATUS_OK : STATUS_ERROR;
	}
	if (!checker->search || verdict == BLOOM_CLEAR)
		print_verdict(checker, verdict, &reason);
	checker->blocked |= verdict == BLOOM_BLOCKED;
	if (!checker->noted_https && has_hidden_path(query, len)) {
		checker->noted_https = true;
		fail("note: a rule cannot see the path of an https:// URL, and acts on its host alone");
	}
	return STATUS_OK;
}

static enum status take_queries(struct sink *sink, struct kbloom_batch *batch)
{
	struct checker *checker = container_of(sink, struct checker, sink);
	const struct bloom_span *span;

	for (span = batch->spans; span < batch->spans + batch->count; span++)
		if (check_query(checker, (const char *)batch->data + span->offset, span->len))
			return STATUS_ERROR;
	return ferror(stdout) ? STATUS_ERROR : STATUS_OK;
}

enum status cmd_check(const struct args *args)
{
	struct checker checker = { .sink = { take_queries, true } };
	enum status status;

	if (is_damaged(args->words[0]))
		fail("note: %s could not be restored, and has only its typed entries until a load",
		     args->words[0]);
	status = check(kbloom_open(&checker.list, args->words[0], KBLOOM_READ));
	if (!status && args->given & OPT(ALL))
		status = check(kbloom_search_new(&checker.search, checker.list));
	if (!status)
		status = read_keys(args, &checker.sink);
	kbloom_search_free(checker.search);
	kbloom_close(checker.list);
	if (status || checker.bad_query)
		return STATUS_ERROR;
	return checker.blocked ? STATUS_OK : STATUS_NO_MATCH;
}

enum status check_list(int err)
{
	if (err == -ENOENT)
		return fail("%s; \"blocklist load LIST --force /dev/null\" starts an empty list",
			    kbloom_error());
	return check(err);
}

/* Appends the lines of the present run to an argz vector, but for blank ones and remarks. */
static enum status collect_entries(const struct input *input, FILE *entries)
{
	const char *at = input->run, *end = at + input->run_size;

	while (at < end) {
		const char *line = at, *stop = line + input_line(&at, end);

		while (line < stop && (*line == ' ' || *line == '\t'))
			line++;
		if (memchr(line, 0, stop - line))
			return fail("%s: a line has a NUL byte, so this is no text", input->name);
		if (line < stop && !strchr("#;!", *line))
			fprintf(entries, "%.*s%c", (int)(stop - line), line, 0);
	}
	return STATUS_OK;
}

static enum status read_entries(char **text, size_t *size)
{
	FILE *entries = open_memstream(text, size);
	struct input input;
	enum status status;

	if (!entries)
		return fail("out of memory");
	status = input_open(&input, "-", false);
	while (!status && !(status = input_next(&input)) && input.run_size)
		status = collect_entries(&input, entries);
	input_close(&input);
	if (ferror(entries) | fclose(entries))
		return fail("out of memory");
	return status;
}

/* All the lines make one edit, since each edit rebuilds the typed entries. */
static enum status edit_from_input(const char *list, enum kbloom_edit what)
{
	char *text = nullptr, **entries = nullptr;
	size_t size = 0, count;
	enum status status = read_entries(&text, &size);

	if (!status) {
		count = argz_count(text, size);
		entries = calloc(count + 1, sizeof(*entries));
		if (!entries)
			status = fail("out of memory");
	}
	if (!status) {
		argz_extract(text, size, entries);
		status = check_list(kbloom_edit(list, what, (const char **)entries, count));
	}
	free(entries);
	free(text);
	return status;
}

static enum status edit(const struct args *args, enum kbloom_edit what)
{
	if (args->count == 1)
		return edit_from_input(args->words[0], what);
	return check_list(kbloom_edit(args->words[0], what, (const char **)args->words + 1,
				      args->count - 1));
}

enum status cmd_block(const struct args *args)
{
	return edit(args, KBLOOM_BLOCK);
}

enum status cmd_allow(const struct args *args)
{
	return edit(args, KBLOOM_ALLOW);
}

enum status cmd_forget(const struct args *args)
{
	return edit(args, KBLOOM_FORGET);
}

enum status cmd_dump(const struct args *args)
{
	struct kbloom *list;
	int err = kbloom_open(&list, args->words[0], KBLOOM_READ);

	if (!err)
		err = kbloom_dump(list, args->given & OPT(TYPED), stdout);
	kbloom_close(list);
	return check(err);
}
