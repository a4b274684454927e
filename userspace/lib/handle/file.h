/* SPDX-License-Identifier: MIT */
/*
 * Images in files. Readers take no lock, because a file is never changed, only replaced. A writer
 * holds flock() on a draft, ".NAME.tmp" beside the file, and renames it when it is whole. The next
 * writer removes the draft of one that was killed. A function that fails sets this thread's
 * message.
 */
#ifndef KBLOOM_HANDLE_FILE_H
#define KBLOOM_HANDLE_FILE_H

#include "in_memory.h"

/**
 * struct kb_draft - a file's replacement, and the lock that keeps other writers out
 * @target: the file as the user named it
 * @path: the same with links resolved
 * @draft_path: the draft; NULL once it is renamed
 * @fd: the draft, locked
 * @directory: the folder of both
 */
struct kb_draft {
	const char *target;
	char *path;
	char *draft_path;
	int fd;
	int directory;
};

/*
 * As openat(), with O_CLOEXEC and the mode 0600, but never returns a standard descriptor: if the
 * program has closed one, what it prints would otherwise land in our file.
 */
[[nodiscard]] int kb_open(int folder, const char *path, int flags);

/* Syncs the folder @fd to the disk. A failure's message names @path. */
[[nodiscard]] int kb_sync_folder(int fd, const char *path);

/* Reads or writes all @len bytes at offset @at. A failure sets no message. */
[[nodiscard]] int kb_transfer(int fd, u8 *data, size_t len, u64 at, bool writing);

/* Reads any regular file into the zeroed @contents. Free its data also after a failure. */
[[nodiscard]] int kb_file_contents(const char *path, struct kb_image *contents);

[[nodiscard]] int kb_file_read(const char *path, struct bloom_body **body);

/* Writes and syncs the new file @path, which is to replace @target and gets its owner and mode. */
[[nodiscard]] int kb_file_create(const char *path, const char *target, void *data, size_t size);

/*
 * Maps a file to pass to an ioctl; undo with munmap(). Only the kernel should read the mapping: a
 * bad sector gives it an error, where a program would get SIGBUS.
 */
int kb_file_map(const char *path, struct kb_image *image);

/* Fails unless the image is whole and of a version that we read. */
int kb_file_checksum(const char *path, u64 *sum);

/* Reads the kind from the header. Returns -ENOENT without a file, and -ENODATA for a short one. */
int kb_file_kind(const char *path, u32 *kind);

/* Returns @path with links resolved, for free(), or NULL. Only its folder need exist. */
char *kb_file_resolve(const char *path);

/* Waits for other writers. Call kb_draft_close() also after a failure. */
[[nodiscard]] int kb_draft_open(struct kb_draft *draft, const char *target);

/* Opens a second draft of the same file, which can be committed while @first keeps its lock. */
[[nodiscard]] int kb_draft_open_second(struct kb_draft *draft, const struct kb_draft *first);

/*
 * A commit is a write, a rename and a sync of the folder. If it fails with @draft_path still
 * set, the file is as it was and the commit may be tried again.
 */
[[nodiscard]] int kb_draft_commit(struct kb_draft *draft, struct bloom_body *body);
[[nodiscard]] int kb_draft_write(struct kb_draft *draft, struct bloom_body *body);
[[nodiscard]] int kb_draft_rename(struct kb_draft *draft);
[[nodiscard]] int kb_draft_sync(const struct kb_draft *draft);

[[nodiscard]] int kb_draft_exchange(struct kb_draft *draft, struct kb_draft *other);
[[nodiscard]] int kb_draft_unlink(struct kb_draft *draft);
void kb_draft_close(struct kb_draft *draft);

#endif /* KBLOOM_HANDLE_FILE_H */
