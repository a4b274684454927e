// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/image.h"
#include "error.h"
#include "file.h"

struct file_stream {
	struct bloom_stream stream;
	int fd;
};

static int transfer(struct bloom_stream *stream, u8 *data, size_t len, u64 at, bool writing)
{
	int fd = container_of(stream, struct file_stream, stream)->fd;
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
	return transfer(stream, data, len, at, false);
}

static int move_out(struct bloom_stream *stream, void *data, size_t len, u64 at)
{
	return transfer(stream, data, len, at, true);
}

static int open_image(struct file_stream *file, const char *path)
{
	struct stat st;

	/* Opening a FIFO would wait for a writer. */
	file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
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

int kb_file_map(const char *path, struct kb_image *image)
{
	struct file_stream file;
	int err = open_image(&file, path);

	if (err)
		return err;
	image->size = file.stream.size;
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

/* Returns 1 to try again, when the draft that it locked is no longer there. */
static int lock_draft(struct kb_draft *draft, const char *path)
{
	struct stat held, named;
	bool created;

	if (draft->fd >= 0)
		close(draft->fd);
	draft->fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	created = draft->fd >= 0;
	if (!created && errno != EEXIST)
		return kb_fail_system(draft->target, "write in its folder");
	if (!created)
		draft->fd = open(path, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
	if (draft->fd < 0)
		return errno == ENOENT ? 1 : kb_fail_system(path, "open another writer's draft");
	if (TEMP_FAILURE_RETRY(flock(draft->fd, LOCK_EX)) || fstat(draft->fd, &held))
		return kb_fail_system(path, "lock");
	if (lstat(path, &named) || named.st_ino != held.st_ino)
		return 1;

	/* Someone may hold a draft open that we did not create, and would read the seed. */
	if (!created)
		return unlink(path) ? kb_fail_system(path, "remove") : 1;
	return 0;
}

int kb_draft_open(struct kb_draft *draft, const char *target)
{
	char *name, *path;
	int ret;

	*draft = (struct kb_draft){ .target = target, .fd = -1, .directory = -1 };
	draft->path = kb_file_resolve(target);
	if (!draft->path || (access(draft->path, W_OK) && errno != ENOENT))
		return kb_fail_system(target, "write");

	name = strrchr(draft->path, '/') + 1;
	draft->directory = open(strndupa(draft->path, name - draft->path),
				O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (draft->directory < 0)
		return kb_fail_system(target, "open the folder");
	if (asprintf(&path, "%.*s.%.*s.tmp", (int)(name - draft->path), draft->path, NAME_MAX - 5,
		     name) < 0)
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

/* A group that cannot be kept gets no access. */
static int inherit_access(const struct kb_draft *draft)
{
	struct stat old;

	if (stat(draft->path, &old))
		return 0;
	if (fchown(draft->fd, old.st_uid, old.st_gid) && fchown(draft->fd, -1, old.st_gid))
		old.st_mode &= ~0070;
	return fchmod(draft->fd, old.st_mode & 0777);
}

/* The change is made by now, and not every file system can sync a folder. */
static int settle(const struct kb_draft *draft)
{
	fsync(draft->directory);
	return 0;
}

static int publish(struct kb_draft *draft, int write_error)
{
	errno = -write_error;
	if (errno || inherit_access(draft) || fsync(draft->fd) ||
	    rename(draft->draft_path, draft->path))
		return kb_fail_system(draft->target, "write (the file stays as it was)");
	free(draft->draft_path);
	draft->draft_path = NULL;
	return settle(draft);
}

int kb_draft_commit(struct kb_draft *draft, struct bloom_body *body)
{
	struct file_stream file = { { .move = move_out, .size = U64_MAX }, draft->fd };

	return publish(draft, bloom_image_save(body, &file.stream));
}

int kb_file_write(const char *path, void *data, size_t size)
{
	struct file_stream file;
	struct kb_draft draft;
	int err = kb_draft_open(&draft, path);

	file.fd = draft.fd;
	if (!err)
		err = publish(&draft, move_out(&file.stream, data, size, 0));
	kb_draft_close(&draft);
	return err;
}

int kb_draft_exchange(struct kb_draft *draft, struct kb_draft *other)
{
	if (renameat2(AT_FDCWD, draft->path, AT_FDCWD, other->path, RENAME_EXCHANGE))
		return kb_fail_system(draft->target, "exchange the files atomically");
	settle(other);
	return settle(draft);
}

int kb_draft_unlink(struct kb_draft *draft)
{
	return unlink(draft->path) ? kb_fail_system(draft->target, "remove") : settle(draft);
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
