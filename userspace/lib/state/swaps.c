// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "folder.h"
#include "handle/file.h"
#include "swaps.h"

int kb_swaps_lock(void)
{
	char path[KB_RUN_PATH_SIZE];
	int swaps;

	if (access(KB_RUN, W_OK) || kb_run_path(path, ".swaps"))
		return -1;
	swaps = kb_open(AT_FDCWD, path, O_RDWR | O_CREAT | O_APPEND);
	if (swaps >= 0)
		TEMP_FAILURE_RETRY(flock(swaps, LOCK_EX));
	return swaps;
}

void kb_swaps_unlock(int swaps)
{
	if (swaps >= 0)
		close(swaps);
}

/* Each name is a record of BLOOM_NAME_SIZE bytes. */
bool kb_swaps_has(int swaps, const char *name)
{
	char record[BLOOM_NAME_SIZE];
	off_t at = 0;

	for (; pread(swaps, record, sizeof(record), at) == sizeof(record); at += sizeof(record))
		if (!strncmp(record, name, sizeof(record)))
			return true;
	return false;
}

void kb_swaps_note(int swaps, const char *name)
{
	char record[BLOOM_NAME_SIZE] = {}, *kept = nullptr;

	if (swaps < 0 || kb_swaps_has(swaps, name) || kbloom_kept(&kept) || !kept)
		return;
	free(kept);
	snprintf(record, sizeof(record), "%s", name);
	TEMP_FAILURE_RETRY(write(swaps, record, sizeof(record)));
}

void kb_swaps_forget(int swaps, const char *saved)
{
	char real[PATH_MAX], *kept = nullptr;

	if (swaps >= 0 && !kbloom_kept(&kept) && kept && realpath(saved, real) &&
	    !strcmp(real, kept))
		TEMP_FAILURE_RETRY(ftruncate(swaps, 0));
	free(kept);
}
