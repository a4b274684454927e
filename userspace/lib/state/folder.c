// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "device.h"
#include "folder.h"

/* No rule has the id zero, so this changes nothing. */
static int check_capability(void)
{
	int err = kbloom_rule_remove(0);

	return err == -ENOENT ? 0 : err;
}

/* A new folder lasts only once its parent is on the disk. */
static void sync_parent(int folder)
{
	int parent = openat(folder, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (parent < 0)
		return;
	fsync(parent);
	close(parent);
}

int kb_folder_open(struct kb_folder *folder, const char *path, bool create,
		   void (*report)(const char *line))
{
	bool created;
	int err;

	*folder = (struct kb_folder){ path, -1, kb_device_open(), .report = report };
	err = folder->device < 0 ? folder->device : check_capability();
	if (err)
		return err;

	created = create && !mkdir(path, 0700);
	if (create && !created && errno != EEXIST)
		return kb_fail_system(path, "make the folder");
	folder->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->fd < 0)
		return kb_fail_system(path, "open the folder");
	if (created)
		sync_parent(folder->fd);
	return TEMP_FAILURE_RETRY(flock(folder->fd, LOCK_EX)) ? kb_fail_system(path, "lock") : 0;
}

void kb_folder_close(struct kb_folder *folder)
{
	kb_index_free(&folder->index);
	if (folder->fd >= 0)
		close(folder->fd);
	if (folder->device >= 0)
		close(folder->device);
}

const char *kb_folder_file(struct kb_folder *folder, const char *name, const char *suffix)
{
	snprintf(folder->file, sizeof(folder->file), "%s/%s%s", folder->path, name, suffix);
	return folder->file;
}

void kb_folder_report(struct kb_folder *folder)
{
	if (folder->report)
		folder->report(kbloom_error());
}

void kb_folder_check(struct kb_folder *folder, int err)
{
	if (err >= 0)
		return;
	kb_folder_report(folder);
	folder->failure = folder->failure ?: err;
}
