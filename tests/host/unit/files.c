// SPDX-License-Identifier: MIT
/* The library's files, in a program that has closed descriptors or whose writes fail. */
#include <fcntl.h>
#include <kbloom.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/check.h"

/* Runs @change in a child, on a new filter's file; the key "k" must be in the file afterwards. */
static void check_adds_key(test_context *test, bool (*change)(const char *path))
{
	char folder[] = "/tmp/bloom-XXXXXX", path[64];
	struct kbloom *filter;
	int status;

	CHECK(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/a.bloom", folder);
	CHECK_EQ(kbloom_create(path, &(struct bloom_params){ .capacity = 10000 }), 0);
	if (!fork())
		_exit(!change(path));
	CHECK(wait(&status) > 0);
	CHECK_EQ(status, 0);
	CHECK_EQ(kbloom_open(&filter, path, KBLOOM_READ), 0);
	CHECK_EQ(kbloom_test(filter, "k", 1), 1);
	kbloom_close(filter);
	CHECK(!kbloom_destroy(path) && !rmdir(folder));
}

static bool add_without_standard_descriptors(const char *path)
{
	struct kbloom *filter;

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		close(fd);
	if (kbloom_open(&filter, path, KBLOOM_WRITE))
		return false;
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			return false;
	return kbloom_add(filter, "k", 1) == 1 && !kbloom_commit(filter);
}

TEST(closed_standard_descriptors_stay_closed)
{
	check_adds_key(test, add_without_standard_descriptors);
}

static bool commit_twice(const char *path)
{
	struct rlimit roomy, tight;
	struct kbloom *filter;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &roomy);
	tight = (struct rlimit){ 1000, roomy.rlim_max };
	return !kbloom_open(&filter, path, KBLOOM_WRITE) && kbloom_add(filter, "k", 1) == 1 &&
	       !setrlimit(RLIMIT_FSIZE, &tight) && kbloom_commit(filter) == -EFBIG &&
	       !setrlimit(RLIMIT_FSIZE, &roomy) && !kbloom_commit(filter);
}

TEST(a_commit_that_failed_can_be_tried_again)
{
	check_adds_key(test, commit_twice);
}

SUITE("files",
	CASE(closed_standard_descriptors_stay_closed),
	CASE(a_commit_that_failed_can_be_tried_again));
