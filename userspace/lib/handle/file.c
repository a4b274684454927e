// SPDX-License-Identifier: MIT
/* Reads images from files, and replaces files atomically through locked drafts. */
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "file.h"
#include "shared/load.h"

struct file_stream {
	struct bloom_stream stream;
	int fd;
};

int kb_open(int folder, const char *path, int flags)
{
	int fd = openat(folder, path, flags | O_CLOEXEC, 0600), moved, cause;

	if (fd < 0 || fd > STDERR_FILENO)
		return fd;
	moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	cause = errno;
	close(fd);
	errno = cause;
	return moved;
}

int kb_sync_folder(int fd, const char *path)
{
	/* Not every file system can sync a folder. */
	if (!fsync(fd) || errno == EINVAL || errno == EOPNOTSUPP)
		return 0;
	return kb_fail_system(path, "sync the folder, so a power cut may undo the change");
}

int kb_transfer(int fd, u8 *data, size_t len, u64 at, bool writing)
{
	ssize_t moved;

	for (; len; len -= moved, data += moved, at += moved) {
		moved = TEMP_FAILURE_RETRY(writing ? pwrite(fd, data, len, at) :
						     pread(fd, data, len, at));
		if (moved <= 0)
			return moved ? -errno : -ENODATA;
	}
	return 0;
}

static int move_in(struct bloom_stream *stream, void *data, size_t len, u64 at)
{
	return kb_transfer(container_of(stream, struct file_stream, stream)->fd, data, len, at,
			   false);
}

static int move_out(struct bloom_stream *stream, void *data, size_t len, u64 at)
{
	return kb_transfer(container_of(stream, struct file_stream, stream)->fd, data, len, at,
			   true);
}

static int open_image(struct file_stream *file, const char *path)
{
	struct stat st;

	/* Opening a FIFO would wait for a writer. */
	file->fd = kb_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
	if (file->fd < 0)
		return kb_fail_system(path, "open");
	if (fstat(file->fd, &st) || !S_ISREG(st.st_mode)) {
		close(file->fd);
		return kb_fail(-EMEDIUMTYPE, "%s: not a regular file", path);
	}
	file->stream.move = move_in;
	file->stream.size = st.st_size;
	return 0;
}

int kb_file_read(const char *path, struct bloom_body **body)
{
	struct file_stream file;
	struct bloom_body *loaded;
	int err = open_image(&file, path);

	if (err)
		return err;
	loaded = bloom_image_load(&file.stream, NULL);
	close(file.fd);
	if (IS_ERR(loaded))
		return kb_explain(PTR_ERR(loaded), path);
	*body = loaded;
	return 0;
}

int kb_file_kind(const char *path, u32 *kind)
{
	struct file_stream file;
	int err = open_image(&file, path);

	if (err)
		return err;
	err = bloom_image_kind(&file.stream, kind);
	close(file.fd);
	return kb_explain(err, path);
}

int kb_file_checksum(const char *path, u64 *sum)
{
	struct file_stream file;
	int err = open_image(&file, path);

	if (err)
		return err;
	err = bloom_image_check(&file.stream, sum);
	close(file.fd);
	return kb_explain(err, path);
}

int kb_file_contents(const char *path, struct kb_image *contents)
{
	struct file_stream file;
	int err = open_image(&file, path);

	if (err)
		return err;
	if (file.stream.size)
		err = kb_image_resize(contents, file.stream.size);
	if (!err)
		err = kb_explain(move_in(&file.stream, contents->data, contents->size, 0), path);
	close(file.fd);
	return err;
}

int kb_file_map(const char *path, struct kb_image *image)
{
	struct file_stream file;
	int err = open_image(&file, path);

	if (err)
		return err;
	/* A file can be larger than a 32-bit process's address space. */
	if (ckd_add(&image->size, file.stream.size, 0)) {
		close(file.fd);
		return kb_explain(-ENOMEM, path);
	}
	image->data = mmap(NULL, image->size, PROT_READ, MAP_PRIVATE, file.fd, 0);
	if (image->data == MAP_FAILED)
		err = image->size ? kb_fail_system(path, "read") : kb_explain(-ENODATA, path);
	close(file.fd);
	return err;
}

char *kb_file_resolve(const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	char *resolved = realpath(path, NULL), *folder;

	if (resolved || errno != ENOENT || !*name)
		return resolved;
	folder = realpath(slash ? strndupa(path, name - path) : ".", NULL);
	if (folder && asprintf(&resolved, "%s/%s", folder, name) < 0)
		resolved = NULL;
	free(folder);
	return resolved;
}

/*
 * Creates and locks the draft. Returns 1 if the caller must try again: another writer's draft was
 * there, or this one was removed before the lock was granted.
 */
static int lock_draft(struct kb_draft *draft, const char *path)
{
	struct stat held, named;
	bool created;

	if (draft->fd >= 0)
		close(draft->fd);
	draft->fd = kb_open(AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL);
	created = draft->fd >= 0;
	if (!created && errno != EEXIST)
		return kb_fail_system(draft->target, "write in its folder");
	if (!created)
		draft->fd = kb_open(AT_FDCWD, path, O_RDWR | O_NOFOLLOW);
	if (draft->fd < 0)
		return errno == ENOENT ? 1 : kb_fail_system(path, "open another writer's draft");
	if (TEMP_FAILURE_RETRY(flock(draft->fd, LOCK_EX)) || fstat(draft->fd, &held))
		return kb_fail_system(path, "lock");
	if (lstat(path, &named) || named.st_ino != held.st_ino)
		return 1;

	/*
	 * Never reuse a draft that was left behind: another user may have it open, and would read
	 * the filter's secret seed.
	 */
	if (!created)
		return unlink(path) ? kb_fail_system(path, "remove") : 1;
	return 0;
}

static int open_draft(struct kb_draft *draft, const char *target, const char suffix[static 4])
{
	char *name, *path;
	int ret;

	*draft = (struct kb_draft){ .target = target, .fd = -1, .directory = -1 };
	draft->path = kb_file_resolve(target);
	if (!draft->path || (access(draft->path, W_OK) && errno != ENOENT))
		return kb_fail_system(target, "write");

	name = strrchr(draft->path, '/') + 1;
	draft->directory = kb_open(AT_FDCWD, strndupa(draft->path, name - draft->path),
				   O_RDONLY | O_DIRECTORY);
	if (draft->directory < 0)
		return kb_fail_system(target, "open the folder");
	if (asprintf(&path, "%.*s.%.*s.%s", (int)(name - draft->path), draft->path, NAME_MAX - 5,
		     name, suffix) < 0)
		return kb_explain(-ENOMEM, target);

	do
		ret = lock_draft(draft, path);
	while (ret > 0);
	if (ret)
		free(path);
	else
		draft->draft_path = path;
	return ret;
}

int kb_draft_open(struct kb_draft *draft, const char *target)
{
	return open_draft(draft, target, "tmp");
}

int kb_draft_open_second(struct kb_draft *draft, const struct kb_draft *first)
{
	return open_draft(draft, first->target, "new");
}

/* Gives @fd the owner and mode of the file @old. A group that cannot be kept gets no access. */
static int inherit_access(int fd, const char *old)
{
	struct stat st;

	if (stat(old, &st))
		return 0;
	if (fchown(fd, st.st_uid, st.st_gid) && fchown(fd, -1, st.st_gid))
		st.st_mode &= ~0070;
	return fchmod(fd, st.st_mode & 0777);
}

int kb_file_create(const char *path, const char *target, void *data, size_t size)
{
	struct file_stream file = { .fd = kb_open(AT_FDCWD, path, O_WRONLY | O_CREAT | O_EXCL) };
	int err = 0;

	if (file.fd < 0)
		return kb_fail_system(target, "write");
	errno = -move_out(&file.stream, data, size, 0);
	if (errno || inherit_access(file.fd, target) || fsync(file.fd))
		err = kb_fail_system(target, "write");
	close(file.fd);
	return err;
}

static int fail_unchanged(const struct kb_draft *draft)
{
	return kb_fail_system(draft->target, "write (the file stays as it was)");
}

int kb_draft_write(struct kb_draft *draft, struct bloom_body *body)
{
	struct file_stream file = { { .move = move_out, .size = U64_MAX }, draft->fd };

	/* An attempt that failed may have left a longer image. */
	errno = -bloom_image_save(body, &file.stream);
	if (errno || ftruncate(draft->fd, file.stream.size) ||
	    inherit_access(draft->fd, draft->path) || fsync(draft->fd))
		return fail_unchanged(draft);
	return 0;
}

int kb_draft_rename(struct kb_draft *draft)
{
	if (rename(draft->draft_path, draft->path))
		return fail_unchanged(draft);
	free(draft->draft_path);
	draft->draft_path = nullptr;
	return 0;
}

int kb_draft_sync(const struct kb_draft *draft)
{
	return kb_sync_folder(draft->directory, draft->target);
}

int kb_draft_commit(struct kb_draft *draft, struct bloom_body *body)
{
	int err = kb_draft_write(draft, body);

	if (!err)
		err = kb_draft_rename(draft);
	if (!err)
		err = kb_draft_sync(draft);
	return err;
}

int kb_draft_exchange(struct kb_draft *draft, struct kb_draft *other)
{
	int err;

	if (renameat2(AT_FDCWD, draft->path, AT_FDCWD, other->path, RENAME_EXCHANGE))
		return kb_fail_system(draft->target, "exchange the files atomically");
	err = kb_draft_sync(other);
	if (err)
		return err;
	return kb_draft_sync(draft);
}

int kb_draft_unlink(struct kb_draft *draft)
{
	return unlink(draft->path) ? kb_fail_system(draft->target, "remove") : kb_draft_sync(draft);
}

void kb_draft_close(struct kb_draft *draft)
{
	if (!draft->target)
		return;
	if (draft->draft_path)
		unlink(draft->draft_path);
	if (draft->fd >= 0)
		close(draft->fd);
	if (draft->directory >= 0)
		close(draft->directory);
	free(draft->draft_path);
	free(draft->path);
	*draft = (struct kb_draft){};
}
