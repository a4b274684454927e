// SPDX-License-Identifier: MIT
/* Saving adds each file that has changed to one commit, so that a failure changes nothing. */
#include <unistd.h>

#include "folder.h"
#include "handle/device.h"
#include "handle/file.h"
#include "journal.h"
#include "swaps.h"

static bool file_has(const char *path, const struct kb_image *image)
{
	u64 sum;

	return !kb_file_checksum(path, &sum) &&
	       sum == get_unaligned_le64(image->data + image->size - sizeof(sum));
}

static int save_image(struct kb_folder *folder, const char *name, const char *suffix, u32 mode)
{
	const char *path = kb_folder_file(folder, name, suffix);
	struct kb_image image;
	int err = kb_device_image(folder->device, name, mode, &image);

	/* The name has just been destroyed, and the command that did so will save the change. */
	if (err == -ENOENT)
		err = 0;
	else if (!err && !file_has(path, &image))
		err = kb_commit_add(folder, path, image.data, image.size);
	free(image.data);
	return err;
}

static int remove_image(struct kb_folder *folder, const char *name, const char *suffix)
{
	const char *path = kb_folder_file(folder, name, suffix);

	return access(path, F_OK) ? 0 : kb_commit_add(folder, path, nullptr, 0);
}

static int write_journal(struct kb_folder *folder, const char *name,
			 const struct kb_ban_batch *batch)
{
	struct kb_buffer file = {};
	int err = kb_journal_make(&file, batch);

	if (!err)
		err = kb_commit_add(folder, kb_folder_file(folder, name, KB_BANS), file.data,
				    file.size);
	kb_buffer_free(&file);
	return err;
}

static int save_bans(struct kb_folder *folder, const char *name)
{
	struct kb_ban_batch batch = {};
	int err = kb_ban_batch_fetch(folder->device, name, &batch);

	/* The name has just been destroyed, or an older module is still loaded after an upgrade. */
	if (err == -ENOENT || err == -ENOTTY)
		err = 0;
	else if (!err)
		err = batch.bans.size ? write_journal(folder, name, &batch) :
					remove_image(folder, name, KB_BANS);
	kb_ban_batch_free(&batch);
	return err;
}

/* These two deal with the files that only a list has. */
static int save_list_parts(struct kb_folder *folder, const char *name)
{
	int err = save_image(folder, name, KB_TYPED, BLOOM_LOAD_TYPED);

	if (err)
		return err;
	return save_bans(folder, name);
}

static int remove_list_parts(struct kb_folder *folder, const char *name)
{
	int err = remove_image(folder, name, KB_TYPED);

	if (err)
		return err;
	return remove_image(folder, name, KB_BANS);
}

static int save_name(struct kb_folder *folder, const struct kb_name *name)
{
	int err = name->params.kind == BLOOM_KIND_BLOCKLIST ? save_list_parts(folder, name->name) :
							      remove_list_parts(folder, name->name);

	/* A stand-in must not replace the file that it stands in for. */
	if (err || kb_device_damaged(folder->device, name->name) > 0)
		return err;
	return save_image(folder, name->name, KB_WHOLE, 0);
}

static int remove_name(struct kb_folder *folder, const char *name)
{
	int err = remove_image(folder, name, KB_WHOLE);

	if (err)
		return err;
	return remove_list_parts(folder, name);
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

/* Rules are listed first: a rule keeps its list from being destroyed, so the list is found too. */
static int list_kernel(struct kb_index *index)
{
	struct bloom_rule_spec *rules;
	struct bloom_info info = {};
	struct bloom_params params;
	int ret = kbloom_rules(&rules), err = ret < 0 ? ret : 0;

	for (int i = 0; !err && i < ret; i++)
		err = kb_index_add_rule(index, &rules[i]);
	free(rules);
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

/* Writes the index if it has changed, or if @found, the result of reading it, is an error. */
static int save_index(struct kb_folder *folder, const struct kb_index *index, int found)
{
	char *text = kb_index_text(index), *old = kb_index_text(&folder->index);
	int err = 0;

	if (!text || !old)
		err = kb_explain(-ENOMEM, nullptr);
	else if (found || strcmp(text, old))
		err = kb_commit_add(folder, kb_folder_file(folder, KB_INDEX, ""), text,
				    strlen(text));
	free(old);
	free(text);
	return err;
}

static int add_changes(struct kb_folder *folder, struct kb_index *index,
		       const char *const *changed, const char *bans_of, int swaps)
{
	int found = kb_index_read(&folder->index, kb_folder_file(folder, KB_INDEX, "")), err;
	const struct kb_name *name;

	if (found == -ENOMEM)
		return found;
	err = list_kernel(index);
	kb_for_each(name, index->names)
		if (!err && (!changed || is_among(name->name, changed) ||
			     kb_swaps_has(swaps, name->name) ||
			     !kb_index_find(&folder->index, name->name)))
			err = save_name(folder, name);
		else if (!err && bans_of && !strcmp(name->name, bans_of))
			err = save_bans(folder, bans_of);
	kb_for_each(name, folder->index.names)
		if (!err && !kb_index_find(index, name->name))
			err = remove_name(folder, name->name);
	if (err)
		return err;
	return save_index(folder, index, found);
}

/* @changed is as for kbloom_save(). @bans_of is NULL, or a list whose bans alone have changed. */
static int save(struct kb_folder *folder, const char *const *changed, const char *bans_of)
{
	struct kb_index index = {};
	int swaps = kb_swaps_lock();
	int err = kb_commit_recover(folder);

	if (!err)
		err = add_changes(folder, &index, changed, bans_of, swaps);
	if (!err)
		err = kb_commit(folder);
	if (!err)
		kb_swaps_forget(swaps, folder->path);
	kb_swaps_unlock(swaps);
	kb_index_free(&index);
	kb_commit_abandon(folder);
	return err;
}

int kb_save_bans(struct kb_folder *folder, const char *list)
{
	return save(folder, (const char *[]){ nullptr }, list);
}

int kbloom_save(const char *path, const char *const *changed, void (*report)(const char *line))
{
	struct kb_folder folder;
	int err = kb_folder_open(&folder, path, true, report);

	if (!err)
		err = save(&folder, changed, nullptr);
	kb_folder_close(&folder);
	return err;
}
