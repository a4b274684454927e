// SPDX-License-Identifier: MIT
/* "blocklist load": the library reads and guards the sources, and this file prints its report. */
#include <signal.h>
#include <sys/stat.h>

#include "input.h"

#define DEFAULT_ERROR	(BLOOM_RATE_ONE / 1000000)

static const char *const reasons[KBLOOM_LINE_OUTCOMES] = {
	[KBLOOM_LINE_TRIMMED] = "taken without private addresses",
	[KBLOOM_LINE_IN_PART] = "taken without some names",
	[KBLOOM_LINE_AS_URL] = "taken as a URL, since host bits are set",
	[KBLOOM_LINE_PRIVATE] = "skipped, private addresses",
	[KBLOOM_LINE_LOCAL] = "skipped, local or without a dot",
	[KBLOOM_LINE_TOO_WIDE] = "skipped, wider than /3",
	[KBLOOM_LINE_UNSUPPORTED] = "skipped, unsupported rule",
	[KBLOOM_LINE_UNREADABLE] = "skipped, unreadable",
	[KBLOOM_LINE_PUBLIC_SUFFIX] = "skipped, a whole public suffix (or use --keep-wide)",
	[KBLOOM_LINE_LOST_EXCEPTION] =
		"skipped, an exception that cannot be honoured; the list may block more than was meant",
};

/*
 * Reports a failed load. The message must start with the source's name, because bloom-refresh finds
 * the source at fault by that.
 */
static enum status keep_old(int err)
{
	if (err >= 0)
		return STATUS_OK;
	return fail("%s; the old list stays%s", kbloom_error(),
		    err == -EDOM ? " (or use --force)" : "");
}

static void print_report(const struct kbloom_report *report)
{
	const struct kbloom_outcome *outcome;
	size_t reason, i;

	printf("%s: took %llu of %llu %s, as %s\n", report->name, report->taken, report->total,
	       report->unit, report->format);
	for (reason = 0; reason < KBLOOM_LINE_OUTCOMES; reason++) {
		outcome = &report->outcomes[reason];
		if (!reasons[reason] || !outcome->count)
			continue;
		printf("  %llu %s\n", outcome->count, reasons[reason]);
		for (i = 0; i < outcome->count && i < KBLOOM_SHOWN_LINES; i++)
			printf("    line %llu: %s\n", outcome->shown[i].line,
			       outcome->shown[i].text);
		if (i < outcome->count)
			printf("    and %llu more\n", outcome->count - i);
	}
}

/* What read_input() returns when input.c has already printed the cause. */
constexpr long INPUT_FAILED = -ECANCELED;

static long read_input(void *input, void *to, size_t size)
{
	size_t got;

	return input_read(input, to, size, &got) ? INPUT_FAILED : (long)got;
}

static enum status read_source(struct kbloom_loader *loader, struct kbloom_source source,
			       const char *path, bool force)
{
	const struct kbloom_report *report;
	int err = INPUT_FAILED;
	struct input input;

	if (!input_open(&input, path, false)) {
		source.name = input.name;
		source.read = read_input;
		source.context = &input;
		err = kbloom_loader_read(loader, &source, &report);
	}
	input_close(&input);
	if (err)
		return err == INPUT_FAILED ? STATUS_ERROR : keep_old(err);
	print_report(report);
	return force ? STATUS_OK : keep_old(kbloom_guard_source(report));
}

static enum status read_sources(const struct args *args, struct kbloom_loader *loader)
{
	struct kbloom_source source = {
		.columns = args->value[OPT_COLUMN],
		.fields = args->value[OPT_FIELD],
		.keys = args->value[OPT_KEY],
		.origin = args->value[OPT_ORIGIN],
		.keep_wide = args->given & OPT(KEEP_WIDE),
		.allows = true,
	};
	bool force = args->given & OPT(FORCE);

	if (source.columns && source.fields)
		return fail("choose one of --field and --column");
	if (source.fields &&
	    (!*source.fields || source.fields[strspn(source.fields, "0123456789,")]))
		return fail("--field must be numbers with commas between, not \"%s\"",
			    source.fields);
	if (option_delimiter(args, &source.delimiter))
		return STATUS_ERROR;

	for (const char **path = args->allows; *path; path++)
		if (read_source(loader, source, *path, force))
			return STATUS_ERROR;
	source.allows = false;
	source.format = args->value[OPT_FORMAT];
	for (int i = 1; i < args->count; i++)
		if (read_source(loader, source, args->words[i], force))
			return STATUS_ERROR;
	return STATUS_OK;
}

static enum status read_lists(const struct args *args, struct kbloom **list)
{
	struct kbloom_list_options options = {
		.subdomains = args->given & OPT(SUBDOMAINS),
		.keep_private = args->given & OPT(KEEP_PRIVATE),
	};
	struct kbloom_loader *loader;
	struct bloom_params params;
	enum status status;

	if (option_params(args, &params))
		return STATUS_ERROR;
	if (args->given & OPT(APPROXIMATE))
		options.error = params.error ?: DEFAULT_ERROR;
	else if (params.error)
		return fail("--error needs --approximate; without it a list is exact");

	status = check(kbloom_loader_new(&loader, &options));
	if (!status)
		status = read_sources(args, loader);
	if (!status)
		status = keep_old(kbloom_loader_finish(loader, list));
	kbloom_loader_free(loader);
	return status;
}

/* Opens the list to be replaced. Leaves *@old NULL if there is none, or only an empty file. */
static enum status open_old(const char *target, struct kbloom **old)
{
	int err = kbloom_open(old, target, KBLOOM_READ);
	struct bloom_info info;
	struct stat st;

	if (err == -ENOENT || (err == -ENODATA && !stat(target, &st) && !st.st_size))
		return STATUS_OK;
	if (check(err) || check(kbloom_describe(*old, &info)))
		return STATUS_ERROR;
	if (info.kind != BLOOM_KIND_BLOCKLIST)
		return fail("%s is a filter, not a blocklist; choose another name", target);
	return STATUS_OK;
}

static enum status install(const struct args *args, struct kbloom *list, struct kbloom *old)
{
	const char *target = args->words[0];
	bool dry = args->given & OPT(DRY_RUN);
	struct bloom_info info;
	double ipv4, ipv6;
	int err;

	if (check(kbloom_describe(list, &info)) || check(kbloom_coverage(list, &ipv4, &ipv6)))
		return STATUS_ERROR;
	if (dry)
		preview_list(list, old);
	err = old && !(args->given & OPT(FORCE)) ? kbloom_guard_reload(list, old) : 0;
	/* A dry run may lack the right to read the old list; the preview has already said so. */
	if (!(dry && err == -EPERM) && keep_old(err))
		return STATUS_ERROR;
	if (!dry && check(kbloom_store(list, target, BLOOM_LOAD_FEED)))
		return STATUS_ERROR;
	printf("%s: covers %.3g%% of IPv4 and %.3g%% of IPv6's 2000::/3\n", target, 100 * ipv4,
	       100 * ipv6);
	printf("%s: %s %llu entries (%llu addresses and ranges, %llu names, %llu URLs) in %llu bytes\n",
	       target, dry ? "would load" : "loaded", info.keys, info.addresses, info.names,
	       info.urls, info.bytes);
	return STATUS_OK;
}

enum status cmd_load(const struct args *args)
{
	struct kbloom *old = NULL, *list = NULL;
	enum status status;

	/* A reader that leaves early, such as head, must not stop the load halfway. */
	signal(SIGPIPE, SIG_IGN);
	status = open_old(args->words[0], &old);
	if (!status)
		status = read_lists(args, &list);
	if (!status)
		status = install(args, list, old);
	kbloom_close(list);
	kbloom_close(old);
	return status;
}
