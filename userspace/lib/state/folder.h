/* SPDX-License-Identifier: MIT */
/*
 * A folder of saved state has NAME.bloom for each filter and list, NAME.typed with a second copy
 * of a list's typed entries, NAME.bans with its bans, and an index. docs/format.md describes them.
 *
 * Whoever reads or writes the folder holds its flock(), from kb_folder_open() to kb_folder_close().
 * A call that fails returns a negative errno value and sets this thread's message.
 */
#ifndef KBLOOM_STATE_FOLDER_H
#define KBLOOM_STATE_FOLDER_H

#include <limits.h>

#include "base/buffer.h"
#include "base/error.h"
#include "kbloom.h"

#define KB_INDEX	"index"
#define KB_WHOLE	".bloom"
#define KB_TYPED	".typed"
#define KB_BANS		".bans"
#define KB_DRAFT	".draft"
#define KB_COMMIT	".commit"
#define KB_RUN		"/run/bloom"

constexpr size_t KB_PATH_SIZE = PATH_MAX + 2 * NAME_MAX;
constexpr size_t KB_RUN_PATH_SIZE = 64;

/* A saved name, with the parameters of the empty stand-in that replaces a damaged file. */
struct kb_name {
	char name[BLOOM_NAME_SIZE];
	struct bloom_params params;
};

/**
 * struct kb_index - what a folder holds; starts zeroed
 * @names: struct kb_name
 * @rules: struct bloom_rule_spec, in their order
 * @sorted: how many of @names are in order, so that kb_index_find() sees them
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
 * @index: the index that the folder had when it was opened
 * @report: the caller's function for messages, or NULL
 * @failure: the first error that was reported
 * @drafting: whether this save has made the subfolder KB_DRAFT
 * @file: what kb_folder_file() returned last
 */
struct kb_folder {
	const char *path;
	int fd;
	int device;
	struct kb_index index;
	void (*report)(const char *line);
	int failure;
	bool drafting;
	char file[KB_PATH_SIZE];
};

/* folder.c */

/* Waits for the folder's lock. Call kb_folder_close() also after a failure. */
[[nodiscard]] int kb_folder_open(struct kb_folder *folder, const char *path, bool create,
				 void (*report)(const char *line));
void kb_folder_close(struct kb_folder *folder);

/* The path of a file, which is in KB_COMMIT if a save left it there. Valid until the next call. */
const char *kb_folder_file(struct kb_folder *folder, const char *name, const char *suffix);

/* Whether @path, from kb_folder_file(), is missing, or only marks a removal in KB_COMMIT. */
bool kb_folder_lacks(const struct kb_folder *folder, const char *path);

/* Gives this thread's message to the caller's @report. */
void kb_folder_report(struct kb_folder *folder);

/* Reports the message if @err is an error, and remembers the first error in @failure. */
void kb_folder_check(struct kb_folder *folder, int err);

/* commit.c */

/* Finishes or discards what an interrupted save left. Each save starts with this. */
[[nodiscard]] int kb_commit_recover(struct kb_folder *folder);

/* Has the commit replace the folder's file @path with @data, or remove it if @size is zero. */
[[nodiscard]] int kb_commit_add(struct kb_folder *folder, const char *path, void *data,
				size_t size);

/* Makes all the added changes, or none. After a failure, kb_commit_abandon() drops the drafts. */
[[nodiscard]] int kb_commit(struct kb_folder *folder);
void kb_commit_abandon(struct kb_folder *folder);

/* save.c */

/* Starts a new journal for the bans of @list, and saves any name that the folder lacks. */
[[nodiscard]] int kb_save_bans(struct kb_folder *folder, const char *list);

/* index.c */

/* Reads the undamaged lines. Returns -EBADMSG if any line is damaged or missing. */
int kb_index_read(struct kb_index *index, const char *path);

/* Returns the text of the index, which the caller frees, or NULL. */
char *kb_index_text(const struct kb_index *index);

int kb_index_add_name(struct kb_index *index, const char *name, const struct bloom_params *params);
int kb_index_add_rule(struct kb_index *index, const struct bloom_rule_spec *rule);

/* Finds only names that were added before the last sort. */
const struct kb_name *kb_index_find(const struct kb_index *index, const char *name);
void kb_index_sort(struct kb_index *index);
void kb_index_free(struct kb_index *index);

/* kept.c */

/* The path in KB_RUN that belongs to this network namespace and ends with @suffix. */
[[nodiscard]] int kb_run_path(char path[KB_RUN_PATH_SIZE], const char *suffix);

/* Has later changes saved to @folder. Unless it was restored @whole, they give -ESTALE instead. */
[[nodiscard]] int kb_keep(const char *folder, bool whole);

#endif /* KBLOOM_STATE_FOLDER_H */
