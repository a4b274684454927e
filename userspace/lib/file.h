/* SPDX-License-Identifier: MIT */
/*
 * Images in files. Readers take no lock, because a file is never changed, only
 * replaced. A writer locks the draft, ".NAME.tmp" beside the file, and renames
 * it when it is whole. The next writer removes the draft of one that was killed.
 */
#ifndef KBLOOM_FILE_H
#define KBLOOM_FILE_H

#include "in_memory.h"

/**
 * struct kb_draft - the right to replace a file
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

int kb_file_read(const char *path, struct bloom_body **body);

/* Replaces a file with any bytes. */
int kb_file_write(const char *path, void *data, size_t size);

/* For the kernel to read, where a bad sector is an error and no signal. Undo with munmap(). */
int kb_file_map(const char *path, struct kb_image *image);

/* Fails unless the image is whole and of a version that we read. */
int kb_file_checksum(const char *path, u64 *sum);

/* The kind in the header. -ENOENT if there is no file, -ENODATA if it ends before that. */
int kb_file_kind(const char *path, u32 *kind);

/* @path with links resolved, for free(), also if only its folder exists; or NULL. */
char *kb_file_resolve(const char *path);

/* Waits for other writers. Call kb_draft_close() also after a failure. */
int kb_draft_open(struct kb_draft *draft, const char *target);
int kb_draft_commit(struct kb_draft *draft, struct bloom_body *body);
int kb_draft_exchange(struct kb_draft *draft, struct kb_draft *other);
int kb_draft_unlink(struct kb_draft *draft);
void kb_draft_close(struct kb_draft *draft);

#endif /* KBLOOM_FILE_H */
