// SPDX-License-Identifier: MIT
/*
 * A save changes all of its files or none. It writes them to the subfolder ".draft", where an
 * empty file stands for one that is to be removed. Renaming that subfolder to ".commit" is the
 * moment of the change, because a file in ".commit" overrules its namesake in the folder. The
 * files are then moved into place; if that is cut short, the next save finishes it.
 */
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "folder.h"
#include "handle/file.h"
#include "journal.h"

static const char *join(char path[KB_PATH_SIZE], const char *folder, const char *name)
{
	snprintf(path, KB_PATH_SIZE, "%.*s/%s", (int)(KB_PATH_SIZE - NAME_MAX - 2), folder, name);
	return path;
}

/* Fails with a message if the file is there but cannot be read back whole. */
static int check_sound(const char *path, const char *name)
{
	const char *suffix = strrchr(name, '.');
	struct kb_index index = {};
	u64 sum;
	int err;

	if (!strcmp(name, KB_INDEX))
		err = kb_index_read(&index, path);
	else if (suffix && !strcmp(suffix, KB_BANS))
		err = kb_journal_read(path, nullptr);
	else
		err = kb_file_checksum(path, &sum);
	kb_index_free(&index);
	return err == -ENOENT ? 0 : err;
}

/* A damaged file may still be of use to someone, so it is never replaced or removed. */
static int set_aside_if_damaged(struct kb_folder *folder, const char *path, const char *name)
{
	char aside[KB_PATH_SIZE + 32];
	int err = check_sound(path, name), number = 0;

	if (!err || err == -ENOMEM)
		return err;
	do
		snprintf(aside, sizeof(aside), "%s.damaged.%d", path, ++number);
	while (!access(aside, F_OK));
	if (rename(path, aside))
		return kb_fail_system(path, "move the damaged file aside");
	kb_add(0, "; it is kept as %s", aside);
	kb_folder_report(folder);
	return 0;
}

static int move_into_place(struct kb_folder *folder, const char *from, const char *name)
{
	char to[KB_PATH_SIZE];
	struct stat st;
	int err = set_aside_if_damaged(folder, join(to, folder->path, name), name);

	if (err)
		return err;
	if (stat(from, &st))
		return kb_fail_system(from, "read");
	if (st.st_size)
		return rename(from, to) ? kb_fail_system(to, "replace") : 0;
	if ((unlink(to) && errno != ENOENT) || unlink(from))
		return kb_fail_system(to, "remove");
	return 0;
}

static int discard(struct kb_folder *, const char *path, const char *)
{
	return unlink(path) ? kb_fail_system(path, "remove") : 0;
}

/* Removes @subfolder, if it exists, after @take has taken each file out of it. */
static int drain(struct kb_folder *folder, const char *subfolder,
		 int (*take)(struct kb_folder *folder, const char *path, const char *name))
{
	char path[KB_PATH_SIZE], file[KB_PATH_SIZE];
	DIR *dir = opendir(join(path, folder->path, subfolder));
	const struct dirent *entry;
	int err = 0;

	if (!dir)
		return errno == ENOENT ? 0 : kb_fail_system(path, "read the folder");
	while (!err && (entry = readdir(dir)))
		if (entry->d_name[0] != '.')
			err = take(folder, join(file, path, entry->d_name), entry->d_name);
	closedir(dir);
	if (!err)
		err = kb_sync_folder(folder->fd, folder->path);
	if (!err && rmdir(path))
		err = kb_fail_system(path, "remove");
	return err;
}

int kb_commit_recover(struct kb_folder *folder)
{
	int err = drain(folder, KB_DRAFT, discard);

	if (err)
		return err;
	return drain(folder, KB_COMMIT, move_into_place);
}

int kb_commit_add(struct kb_folder *folder, const char *path, void *data, size_t size)
{
	char drafts[KB_PATH_SIZE], draft[KB_PATH_SIZE];

	join(drafts, folder->path, KB_DRAFT);
	if (!folder->drafting && mkdir(drafts, 0700))
		return kb_fail_system(folder->path, "write in the folder");
	folder->drafting = true;
	return kb_file_create(join(draft, drafts, strrchr(path, '/') + 1), path, data, size);
}

void kb_commit_abandon(struct kb_folder *folder)
{
	char cause[KB_PATH_SIZE];

	if (!folder->drafting)
		return;
	/* Keep the caller's message. If the drafts cannot be removed, the next save does it. */
	snprintf(cause, sizeof(cause), "%s", kbloom_error());
	drain(folder, KB_DRAFT, discard);
	kb_fail(0, "%s; the saved state stays as it was", cause);
	folder->drafting = false;
}

static int sync_drafts(struct kb_folder *folder)
{
	int fd = kb_open(folder->fd, KB_DRAFT, O_RDONLY | O_DIRECTORY), err;

	if (fd < 0)
		return kb_fail_system(folder->path, "open the drafts");
	err = kb_sync_folder(fd, folder->path);
	close(fd);
	return err;
}

int kb_commit(struct kb_folder *folder)
{
	int err;

	if (!folder->drafting)
		return 0;
	err = sync_drafts(folder);
	if (err)
		return err;
	if (renameat(folder->fd, KB_DRAFT, folder->fd, KB_COMMIT))
		return kb_fail_system(folder->path, "commit the new files");
	folder->drafting = false;

	/* No file may be replaced before the commit is on the disk. */
	err = kb_sync_folder(folder->fd, folder->path);
	if (err)
		return err;
	return drain(folder, KB_COMMIT, move_into_place);
}
