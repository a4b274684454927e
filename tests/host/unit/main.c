// SPDX-License-Identifier: MIT
/* Runs the suites that are linked in, or those named as arguments, and prints TAP. */
#include <limits.h>

#include "model/check.h"

static struct {
	const char *title;
	const struct CMUnitTest *cases;
	size_t count;
} suites[32];
static size_t nr_suites;

void add_suite(const char *title, const struct CMUnitTest *cases, size_t count)
{
	suites[nr_suites++] = (typeof(*suites)){ title, cases, count };
}

void check_failed(const char *file, int line, const char *format, ...)
{
	va_list args;

	printf("# %s:%d: ", file, line);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
	_fail(file, line);
	abort();
}

FILE *open_data(const char *name)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", getenv("BLOOM_DATA") ?: "../shared/data", name);
	file = fopen(path, "r");
	if (!file)
		skip();
	return file;
}

int main(int argc, char **argv)
{
	int failed = 0;
	size_t i;

	setlinebuf(stdout);
	cmocka_set_message_output(CM_OUTPUT_TAP);
	for (i = 0; i < nr_suites; i++)
		if (argc == 1 || !strcmp(argv[1], suites[i].title))
			failed += _cmocka_run_group_tests(suites[i].title, suites[i].cases,
							  suites[i].count, NULL, NULL);
	return !!failed;
}
