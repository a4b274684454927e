// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "folder.h"
#include "handle/device.h"
#include "handle/file.h"

/* Tests for CAP_NET_ADMIN by removing the rule with id zero, which never exists. */
static int check_capability(void)
{
	int err = kbloom_rule_remove(0);

	return err == -ENOENT ? 0 : err;
}

/* A new folder survives a power cut only once its parent has been synced. */
static int sync_parent(const struct kb_folder *folder)
{
	int parent = kb_open(folder->fd, "..", O_RDONLY | O_DIRECTORY), err;

	/* A parent may allow writing but not reading. */
	if (parent < 0)
		return 0;
	err = kb_sync_folder(parent, folder->path);
	close(parent);
	return err;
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
	folder->fd = kb_open(AT_FDCWD, path, O_RDONLY | O_DIRECTORY);
	if (folder->fd < 0)
		return kb_fail_system(path, "open the folder");
	if (TEMP_FAILURE_RETRY(flock(folder->fd, LOCK_EX)))
		return kb_fail_system(path, "lock");
	return created ? sync_parent(folder) : 0;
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
	char *file = folder->file;

	snprintf(file, KB_PATH_SIZE, "%s/" KB_COMMIT "/%s%s", folder->path, name, suffix);
	if (access(file, F_OK))
		snprintf(file, KB_PATH_SIZE, "%s/%s%s", folder->path, name, suffix);
	return file;
}

bool kb_folder_lacks(const struct kb_folder *folder, const char *path)
{
	struct stat st;

	if (stat(path, &st))
		return errno == ENOENT;
	return !st.st_size && strchr(path + strlen(folder->path) + 1, '/');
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
	if (!folder->failure)
		folder->failure = err;
}
