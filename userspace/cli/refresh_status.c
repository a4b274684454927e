// SPDX-License-Identifier: MIT
/*
 * The metrics of bloom-refresh. It leaves a file "status" in each list's folder, with a line for
 * each source: the list, the source, 1 if it failed, and when it was last good.
 */
#include <glob.h>
#include <limits.h>

#include "cli.h"

/* Labels need no escapes, since nothing but these characters is read into them. */
#define LABEL "%255[]a-zA-Z0-9._/:+@[-]"

static void print_samples(const char *metric, const char *path, bool of_time)
{
	FILE *file = fopen(path, "re");
	char list[256], source[256];
	unsigned long long good;
	int failed;

	if (!file)
		return;
	while (fscanf(file, " " LABEL " " LABEL " %d %llu", list, source, &failed, &good) == 4)
		printf("bloom_%s{list=\"%s\",source=\"%s\"} %llu\n", metric, list, source,
		       of_time ? good : !!failed);
	fclose(file);
}

static void print_metric(const glob_t *paths, const char *metric, const char *help, bool of_time)
{
	print_heading(metric, help);
	for (size_t i = 0; i < paths->gl_pathc; i++)
		print_samples(metric, paths->gl_pathv[i], of_time);
}

void print_refresh_metrics(void)
{
	char pattern[PATH_MAX];
	glob_t paths = {};

	snprintf(pattern, sizeof(pattern), "%s/*/status",
		 getenv("BLOOM_REFRESH_DIR") ?: "/var/cache/bloom");
	if (!glob(pattern, 0, nullptr, &paths)) {
		print_metric(&paths, "source_failing",
			     "Whether the source failed or was refused in the last refresh", false);
		print_metric(&paths, "source_good_timestamp_seconds",
			     "When the source was last fetched and loaded", true);
	}
	globfree(&paths);
}
