/* SPDX-License-Identifier: MIT */
/*
 * A folder of saved state has NAME.bloom for each name, NAME.typed with a list's
 * typed entries once more, and an index. docs/format.md describes them.
 */
#ifndef KBLOOM_STATE_FOLDER_H
#define KBLOOM_STATE_FOLDER_H

#include <limits.h>

#include "buffer.h"
#include "error.h"
#include "kbloom.h"

#define KB_INDEX	"index"
#define KB_WHOLE	".bloom"
#define KB_TYPED	".typed"

/* A name, and how to make its stand-in. */
struct kb_name {
	char name[BLOOM_NAME_SIZE];
	struct bloom_params params;
};

/**
 * struct kb_index - what a folder holds; starts zeroed
 * @names: struct kb_name
 * @rules: struct bloom_rule_spec, in their order
 * @sorted: how many of @names can be found
 */
struct kb_index {
	struct kb_buffer names;
	struct kb_buffer rules;
	size_t sorted;
};

/**
 * struct kb_folder - a folder, while it is saved or restored
 * @path: as the user named it
 * @fd: the folder, locked
 * @device: /dev/bloom
 * @index: as it was found
 * @report: the caller's
 * @failure: the first that was reported
 * @file: what kb_folder_file() returned last
 */
struct kb_folder {
	const char *path;
	int fd;
	int device;
	struct kb_index index;
	void (*report)(const char *line);
	int failure;
	char file[PATH_MAX + 2 * BLOOM_NAME_SIZE];
};

/* folder.c: close it also after a failure. */
int kb_folder_open(struct kb_folder *folder, const char *path, bool create,
		   void (*report)(const char *line));
void kb_folder_close(struct kb_folder *folder);
const char *kb_folder_file(struct kb_folder *folder, const char *name, const char *suffix);

/* Passes this thread's message on. The second does so only for an error, and remembers that. */
void kb_folder_report(struct kb_folder *folder);
void kb_folder_check(struct kb_folder *folder, int err);

/* index.c */

/* Takes the lines that are whole, and returns -EBADMSG if there may have been others. */
int kb_index_read(struct kb_index *index, const char *path);

/* The text, for free(); or NULL. */
char *kb_index_text(const struct kb_index *index);

int kb_index_add_name(struct kb_index *index, const char *name, const struct bloom_params *params);
int kb_index_add_rule(struct kb_index *index, const struct bloom_rule_spec *rule);

/* Finds only names that were added before the last sort. */
const struct kb_name *kb_index_find(const struct kb_index *index, const char *name);
void kb_index_sort(struct kb_index *index);
void kb_index_free(struct kb_index *index);

/* kept.c: without @whole, kbloom_kept() gives an error in place of the folder. */
int kb_keep(const char *folder, bool whole);

#endif /* KBLOOM_STATE_FOLDER_H */
