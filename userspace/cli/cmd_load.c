// SPDX-License-Identifier: MIT
/* Loading published lists: the report, and the reasons to keep the old list. */
#include <signal.h>
#include <sys/stat.h>

#include "input.h"

#define DEFAULT_ERROR	(BLOOM_RATE_ONE / 1000000)
#define SHOWN_LINES	10
#define SHOWN_TEXT	60
#define KEPT		"; the old list stays"

static const char * const reasons[KBLOOM_LINE_OUTCOMES] = {
	[KBLOOM_LINE_TRIMMED] = "taken without private addresses",
	[KBLOOM_LINE_IN_PART] = "taken without some names",
	[KBLOOM_LINE_AS_URL] = "taken as a URL, since host bits are set",
	[KBLOOM_LINE_PRIVATE] = "skipped, private addresses",
	[KBLOOM_LINE_LOCAL] = "skipped, local or without a dot",
	[KBLOOM_LINE_TOO_WIDE] = "skipped, wider than /3",
	[KBLOOM_LINE_UNSUPPORTED] = "skipped, unsupported rule",
	[KBLOOM_LINE_UNREADABLE] = "skipped, unreadable",
};

/* The lines of one file that had one outcome. */
struct outcome {
	u64 count;
	struct {
		u64 number;
		char text[SHOWN_TEXT + 100];
	} shown[SHOWN_LINES];
};

struct report {
	struct outcome outcomes[KBLOOM_LINE_OUTCOMES];
	u64 lines;
	u64 taken;
};

/* The text is a stranger's, so no control character of it reaches the terminal. */
static void note_line(struct outcome *outcome, u64 number, const char *line, size_t len,
		      const char *hint)
{
	char *to = outcome->shown[outcome->count].text;
	size_t i;

	outcome->shown[outcome->count].number = number;
	for (i = 0; i < len && i < SHOWN_TEXT; i++)
		*to++ = line[i] >= ' ' && line[i] <= '~' ? line[i] : line[i] == '\t' ? ' ' : '?';
	sprintf(to, "%s%s%s", i < len ? "..." : "", hint ? "; the network is " : "", hint ?: "");
}

static enum status read_run(struct kbloom_loader *loader, const struct input *input,
			    struct report *report)
{
	const char *at = input->run, *end = at + input->run_size, *line;
	struct outcome *outcome;
	size_t len;
	int ret;

	while (at < end) {
		line = at;
		len = input_line(&at, end);
		ret = kbloom_loader_line(loader, line, len);
		report->lines++;
		if (ret < 0)
			return fail("%s:%llu: %s" KEPT, input->name, report->lines, kbloom_error());
		if (ret == KBLOOM_LINE_WEB_PAGE)
			return fail(
				"%s:%llu: this is a web page, not a list; check the download" KEPT,
				input->name, report->lines);

		outcome = &report->outcomes[ret];
		if (reasons[ret] && outcome->count < SHOWN_LINES)
			note_line(outcome, report->lines, line, len,
				  ret == KBLOOM_LINE_AS_URL ? kbloom_loader_hint(loader) : NULL);
		outcome->count++;
		report->taken += ret <= KBLOOM_LINE_AS_URL;
	}
	return STATUS_OK;
}

static void print_report(const char *name, const struct report *report)
{
	const struct outcome *outcome;
	size_t reason, i;

	printf("%s: took %llu of %llu lines\n", name, report->taken, report->lines);
	for (reason = 0; reason < ARRAY_SIZE(reasons); reason++) {
		outcome = &report->outcomes[reason];
		if (!reasons[reason] || !outcome->count)
			continue;
		printf("  %llu %s\n", outcome->count, reasons[reason]);
		for (i = 0; i < outcome->count && i < SHOWN_LINES; i++)
			printf("    line %llu: %s\n", outcome->shown[i].number,
			       outcome->shown[i].text);
		if (i < outcome->count)
			printf("    and %llu more\n", outcome->count - i);
	}
}

static enum status judge(const char *name, const struct report *report)
{
	u64 unreadable = report->outcomes[KBLOOM_LINE_UNREADABLE].count;
	u64 judged = report->lines - report->outcomes[KBLOOM_LINE_BLANK].count -
		     report->outcomes[KBLOOM_LINE_UNSUPPORTED].count;

	if (2 * unreadable > judged)
		return fail("%s: more than half unreadable, %llu of %llu lines" KEPT
			    " (or use --force)",
			    name, unreadable, judged);
	if (!report->taken)
		return fail("%s: no entries" KEPT " (or use --force)", name);
	return STATUS_OK;
}

static enum status read_list(struct kbloom_loader *loader, const char *path, bool allows,
			     bool force)
{
	struct report report = {};
	struct input input;
	enum status status;

	status = input_open(&input, path, false) ?: input_next(&input);
	kbloom_loader_file(loader, input.name, allows);
	while (!status && input.run_size)
		status = read_run(loader, &input, &report) ?: input_next(&input);
	input_close(&input);
	if (status)
		return status;
	print_report(input.name, &report);
	return force ? STATUS_OK : judge(input.name, &report);
}

static enum status read_lists(const struct args *args, struct kbloom **list)
{
	struct kbloom_list_options options = {
		.subdomains = args->given & OPT(SUBDOMAINS),
		.keep_private = args->given & OPT(KEEP_PRIVATE),
	};
	bool force = args->given & OPT(FORCE);
	struct kbloom_loader *loader;
	struct bloom_params params;
	enum status status;
	int i;

	if (option_params(args, &params))
		return STATUS_ERROR;
	if (args->given & OPT(APPROXIMATE))
		options.error = params.error ?: DEFAULT_ERROR;
	else if (params.error)
		return fail("--error needs --approximate; without it a list is exact");

	status = check(kbloom_loader_new(&loader, &options));
	if (!status && args->value[OPT_ALLOW])
		status = read_list(loader, args->value[OPT_ALLOW], true, force);
	for (i = 1; !status && i < args->count; i++)
		status = read_list(loader, args->words[i], false, force);
	if (!status)
		status = check(kbloom_loader_finish(loader, list));
	kbloom_loader_free(loader);
	return status;
}

/* Leaves *@old NULL if there is none. An empty file, as mktemp makes, is none. */
static enum status open_old(const char *target, struct kbloom **old, struct bloom_info *info)
{
	int err = kbloom_open(old, target, KBLOOM_READ);
	struct stat st;

	if (err == -ENOENT || (err == -ENODATA && !stat(target, &st) && !st.st_size))
		return STATUS_OK;
	if (check(err ?: kbloom_describe(*old, info)))
		return STATUS_ERROR;
	if (info->kind != BLOOM_KIND_BLOCKLIST)
		return fail("%s is a filter, not a blocklist; choose another name", target);
	return STATUS_OK;
}

static enum status install(const struct args *args, struct kbloom *list, struct kbloom *old,
			   u64 old_entries)
{
	const char *target = args->words[0];
	bool dry = args->given & OPT(DRY_RUN);
	struct bloom_info info;

	if (check(kbloom_describe(list, &info)))
		return STATUS_ERROR;
	if (dry)
		preview_list(list, old);
	if (2 * info.keys < old_entries && !(args->given & OPT(FORCE)))
		return fail("%s would shrink from %llu entries to %llu, under half" KEPT
			    " (or use --force)",
			    target, old_entries, info.keys);
	if (!dry && check(kbloom_store(list, target, BLOOM_LOAD_FEED)))
		return STATUS_ERROR;
	printf("%s: %s %llu entries (%llu addresses and ranges, %llu names, %llu URLs) in %llu bytes\n",
	       target, dry ? "would load" : "loaded", info.keys, info.addresses, info.names,
	       info.urls, info.bytes);
	return STATUS_OK;
}

enum status cmd_load(const struct args *args)
{
	struct kbloom *old = NULL, *list = NULL;
	struct bloom_info info = {};
	enum status status;

	/* A reader that leaves early, such as head, must not stop the load halfway. */
	signal(SIGPIPE, SIG_IGN);
	status = open_old(args->words[0], &old, &info) ?: read_lists(args, &list) ?:
		 install(args, list, old, info.keys - info.typed);
	kbloom_close(list);
	kbloom_close(old);
	return status;
}
