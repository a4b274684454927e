// SPDX-License-Identifier: MIT
/*
 * The metrics of bloom-refresh. It leaves a file "status" in each list's folder, with a line for
 * each source: the list, the source, 1 if it failed, and when it was last good.
 */
#include <glob.h>
#include <limits.h>
#include <sys/stat.h>

#include "cli.h"

/* Labels need no escapes, since nothing but these characters is read into them. */
#define LABEL "%255[]a-zA-Z0-9._/:+@[-]"

struct status_line {
	char list[256];
	char source[256];
	int failed;
	u64 good;
};

static const char *refresh_folder(void)
{
	return getenv("BLOOM_REFRESH_DIR") ?: "/var/cache/bloom";
}

static bool read_line(FILE *file, struct status_line *line)
{
	return fscanf(file, " " LABEL " " LABEL " %d %llu", line->list, line->source, &line->failed,
		      &line->good) == 4;
}

/* A local file that fails is loaded from its copy, which for "/a/b" is named "copy-b". */
static bool is_copy_of(const char *name, const char *source)
{
	return !strcmp(name, source) ||
	       (!strncmp(name, "copy-", 5) && !strcmp(name + 5, basename(source)));
}

bool apply_refresh_status(const char *list, struct kbloom_source_info *source)
{
	struct status_line line;
	char path[PATH_MAX];
	bool found = false;
	struct stat status;
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s/status", refresh_folder(), list);
	/* A load by hand since the refresh has made the status obsolete. */
	if (!source->loaded || stat(path, &status) || (u64)status.st_mtime + 1 < source->loaded)
		return false;
	file = fopen(path, "re");
	if (!file)
		return false;
	while (!found && read_line(file, &line))
		found = line.failed && is_copy_of(source->name, line.source);
	fclose(file);
	if (found && line.good)
		source->loaded = line.good;
	return found;
}

static void print_failures(const char *path)
{
	FILE *file = fopen(path, "re");
	struct status_line line;

	if (!file)
		return;
	while (read_line(file, &line))
		printf("bloom_source_failing{list=\"%s\",source=\"%s\"} %d\n", line.list,
		       line.source, !!line.failed);
	fclose(file);
}

void print_refresh_metrics(void)
{
	char pattern[PATH_MAX];
	glob_t paths = {};

	snprintf(pattern, sizeof(pattern), "%s/*/status", refresh_folder());
	if (!glob(pattern, 0, nullptr, &paths))
		print_heading("source_failing",
			      "Whether the source failed or was refused in the last refresh");
	for (size_t i = 0; i < paths.gl_pathc; i++)
		print_failures(paths.gl_pathv[i]);
	globfree(&paths);
}
