// SPDX-License-Identifier: MIT
/* Images are written first, then the index, and last the files that it no longer lists go. */
#include <unistd.h>

#include "device.h"
#include "file.h"
#include "folder.h"

/* For a file whose damage this thread's message describes. */
static int set_aside(struct kb_folder *folder, const char *path)
{
	char aside[sizeof(folder->file) + 32];
	int number = 0;

	do
		snprintf(aside, sizeof(aside), "%s.damaged.%d", path, ++number);
	while (!access(aside, F_OK));
	if (rename(path, aside))
		return kb_fail_system(path, "move the damaged file aside");
	kb_add(0, "; it is kept as %s", aside);
	kb_folder_report(folder);
	return 0;
}

/* Returns 1 and the checksum if a sound image is at @path, and else 0, once nothing is there. */
static int examine(struct kb_folder *folder, const char *path, u64 *sum)
{
	int err = kb_file_checksum(path, sum);

	if (err == -ENOMEM)
		return err;
	return !err ? 1 : err == -ENOENT ? 0 : set_aside(folder, path);
}

static int save_image(struct kb_folder *folder, const char *name, const char *suffix, u32 mode)
{
	const char *path = kb_folder_file(folder, name, suffix);
	struct kb_image image;
	u64 sum;
	int ret;

	ret = kb_device_image(folder->device, name, mode, &image);
	/* The name has just gone, and whoever destroyed it saves that. */
	if (ret == -ENOENT) {
		free(image.data);
		return 0;
	}
	ret = ret ?: examine(folder, path, &sum);
	if (!ret || (ret > 0 && sum != get_unaligned_le64(image.data + image.size - sizeof(sum))))
		ret = kb_file_write(path, image.data, image.size);
	free(image.data);
	return ret;
}

static int remove_image(struct kb_folder *folder, const char *name, const char *suffix)
{
	const char *path = kb_folder_file(folder, name, suffix);
	u64 sum;
	int ret = examine(folder, path, &sum);

	return ret > 0 && unlink(path) ? kb_fail_system(path, "remove") : ret;
}

/* A stand-in leaves the file that it stands in for alone. */
static void save_name(struct kb_folder *folder, const struct kb_name *name)
{
	kb_folder_check(folder, name->params.kind == BLOOM_KIND_BLOCKLIST ?
			save_image(folder, name->name, KB_TYPED, BLOOM_LOAD_TYPED) :
			remove_image(folder, name->name, KB_TYPED));
	if (kb_device_damaged(folder->device, name->name) <= 0)
		kb_folder_check(folder, save_image(folder, name->name, KB_WHOLE, 0));
}

static struct bloom_params params_of(const struct bloom_info *info)
{
	bool textbook = info->kind != BLOOM_KIND_BLOCKLIST && !info->capacity;

	return (struct bloom_params){
		.kind = info->kind,
		.hash = info->hash,
		.capacity = info->capacity,
		.error = info->error,
		.bits = textbook ? info->bits / info->stages : 0,
		.hashes = textbook ? info->hashes : 0,
		.expire = info->expire,
		.max_bytes = info->max_bytes,
	};
}

/* Rules come first, since each holds its name. */
static int list_kernel(struct kb_index *index)
{
	struct bloom_rule_spec rule = {};
	struct bloom_info info = {};
	struct bloom_params params;
	int ret, err = 0;

	while (!err && (ret = kbloom_rule_next(&rule)))
		err = ret < 0 ? ret : kb_index_add_rule(index, &rule);
	while (!err && (ret = kbloom_next(&info))) {
		params = params_of(&info);
		err = ret < 0 ? ret : kb_index_add_name(index, info.name, &params);
	}
	kb_index_sort(index);
	return err;
}

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(*names, name))
		names++;
	return *names;
}

/* @found is what reading the old one returned. */
static int save_index(struct kb_folder *folder, const struct kb_index *index, int found)
{
	const char *path = kb_folder_file(folder, KB_INDEX, "");
	char *text = kb_index_text(index), *old = kb_index_text(&folder->index);
	int err = text && old ? 0 : kb_explain(-ENOMEM, NULL);

	if (!err && found && found != -ENOENT) {
		kb_fail(0, "%s: damaged", path);
		err = set_aside(folder, path);
	}
	if (!err && (found || strcmp(text, old)))
		err = kb_file_write(path, text, strlen(text));
	free(old);
	free(text);
	return err;
}

static int save(struct kb_folder *folder, struct kb_index *index, const char *const *changed)
{
	int found = kb_index_read(&folder->index, kb_folder_file(folder, KB_INDEX, "")), err;
	const struct kb_name *name;

	err = found == -ENOMEM ? found : list_kernel(index);
	if (err)
		return err;
	kb_for_each(name, index->names)
		if (!changed || is_among(name->name, changed) ||
		    !kb_index_find(&folder->index, name->name))
			save_name(folder, name);
	err = save_index(folder, index, found);
	if (err)
		return err;

	kb_for_each(name, folder->index.names) {
		if (kb_index_find(index, name->name))
			continue;
		kb_folder_check(folder, remove_image(folder, name->name, KB_WHOLE));
		kb_folder_check(folder, remove_image(folder, name->name, KB_TYPED));
	}
	err = folder->failure;
	return err ? kb_fail(err, "%s: not all was saved", folder->path) : 0;
}

int kbloom_save(const char *path, const char *const *changed, void (*report)(const char *line))
{
	struct kb_index index = {};
	struct kb_folder folder;
	int err = kb_folder_open(&folder, path, true, report) ?: save(&folder, &index, changed);

	kb_index_free(&index);
	kb_folder_close(&folder);
	return err;
}
