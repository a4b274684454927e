// SPDX-License-Identifier: MIT
/* Restoring only reads the folder, and gives the kernel each file as it is. */
#include <dirent.h>
#include <sys/mman.h>
#include <unistd.h>

#include "folder.h"
#include "handle/device.h"
#include "handle/handle.h"
#include "journal.h"
#include "shared/base/image.h"
#include "shared/blocklist/list.h"

struct restorer {
	struct kb_folder folder;
	bool keep;
	bool damaged;
};

static void report_damage(struct restorer *restorer)
{
	kb_folder_report(&restorer->folder);
	restorer->damaged = true;
}

static int load_file(struct kb_folder *folder, const char *name, const char *suffix, u32 mode,
		     u64 stamp)
{
	const char *path = kb_folder_file(folder, name, suffix);
	struct bloom_ioc_image arg = { .mode = mode, .stamp = stamp };
	struct kb_image image;
	int err = kb_file_map(path, &image);

	if (err)
		return err;
	arg.data = (uintptr_t)image.data;
	arg.size = image.size;
	err = kb_device_call(folder->device, BLOOM_IOC_LOAD, name, &arg);
	munmap(image.data, image.size);
	return kb_explain(err == -EFAULT ? -EIO : err, path);
}

static int load_stand_in(int device, const char *name, const struct bloom_params *params)
{
	struct bloom_filter *filter;
	struct bloom_body *body;
	struct bloom_list *list;
	int err;

	if (params->kind == BLOOM_KIND_BLOCKLIST) {
		list = bloom_list_alloc(NULL);
		body = list ? &list->body : NULL;
	} else {
		filter = bloom_filter_create(params, NULL, NULL);
		body = IS_ERR(filter) ? NULL : &filter->body;
	}
	if (!body)
		return kb_explain(-ENOMEM, name);
	body->damaged = true;
	err = kb_device_load(device, name, body, BLOOM_LOAD_CREATE, 0);
	body->ops->free(body);
	return err;
}

/* A stand-in has the lost filter's parameters, or the least size if those take too much memory. */
static int stand_in(int device, const struct kb_name *name)
{
	int err = load_stand_in(device, name->name, &name->params);

	if (err && name->params.kind != BLOOM_KIND_BLOCKLIST)
		err = load_stand_in(device, name->name, &(struct bloom_params){ .capacity = 1 });
	return err;
}

/*
 * Restores the entries of "blocklist block" and "allow". A @live list, which the kernel had
 * already, gets them only if it has never had any of its own.
 */
static int restore_typed(struct restorer *restorer, const char *name, bool live)
{
	struct kb_folder *folder = &restorer->folder;
	struct bloom_body *typed;
	int err = kb_device_save(folder->device, name, BLOOM_LOAD_TYPED, &typed);
	u64 stamp;

	if (err)
		return err == -EPROTOTYPE ? 0 : err;
	stamp = bloom_list_of(typed)->stamp;
	typed->ops->free(typed);
	if (live && stamp)
		return 0;

	err = load_file(folder, name, KB_TYPED, BLOOM_LOAD_TYPED, stamp);
	if (err == -ENOMEM || err == -EDQUOT || err == -EAGAIN)
		return err;
	if (err && err != -ENOENT)
		report_damage(restorer);
	return 0;
}

static int load_bans(struct restorer *restorer, const char *name, const char *path)
{
	struct kb_ban_batch batch = {};
	int err = kb_journal_read(path, &batch);

	if (err && err != -ENOMEM) {
		report_damage(restorer);
		err = 0;
	}
	if (!err && batch.bans.size)
		err = kb_ban_batch_send(restorer->folder.device, name, BLOOM_IOC_BAN, &batch);
	kb_ban_batch_free(&batch);
	return err;
}

/* The saved bans join the kernel's; but a @live list gets them only if it never had any. */
static int restore_bans(struct restorer *restorer, const char *name, bool live)
{
	struct kb_folder *folder = &restorer->folder;
	const char *path = kb_folder_file(folder, name, KB_BANS);
	struct bloom_ban_stats stats = {};
	int err;

	if (kb_folder_lacks(folder, path))
		return 0;
	err = kb_device_call(folder->device, BLOOM_IOC_BAN_STATS, name, &stats);
	if (err)
		return err == -EPROTOTYPE ? 0 : err;
	return live && stats.added ? 0 : load_bans(restorer, name, path);
}

static int restore_list_parts(struct restorer *restorer, const char *name, bool live)
{
	int err = restore_typed(restorer, name, live);

	if (err)
		return err;
	return restore_bans(restorer, name, live);
}

static int restore_name(struct restorer *restorer, const struct kb_name *name)
{
	struct kb_folder *folder = &restorer->folder;
	int state = kb_device_damaged(folder->device, name->name), err;

	if (restorer->keep && !state)
		return restore_list_parts(restorer, name->name, true);

	err = load_file(folder, name->name, KB_WHOLE, BLOOM_LOAD_REPLACE, 0);
	if (err == -EPROTOTYPE)
		return err;
	if (err) {
		kb_add(0, state ? "; an empty %s, flagged as damaged, stands in" :
				  "; the kernel's %s stays", name->name);
		report_damage(restorer);
		if (!state)
			return restore_bans(restorer, name->name, false);
		err = state < 0 ? stand_in(folder->device, name) : 0;
	}
	if (err)
		return err;
	return restore_list_parts(restorer, name->name, false);
}

static int add_unlisted(struct kb_folder *folder, const char *name)
{
	struct bloom_params params = {};
	u32 kind;

	if (!bloom_name_valid(name) || kb_index_find(&folder->index, name))
		return 0;
	if (!access(kb_folder_file(folder, name, KB_TYPED), F_OK) ||
	    kb_file_kind(kb_folder_file(folder, name, KB_WHOLE), &kind) ||
	    !bloom_is_filter_kind(kind))
		params.kind = BLOOM_KIND_BLOCKLIST;
	return kb_index_add_name(&folder->index, name, &params);
}

/* Finds the names from the folder's files, for when the index is damaged or missing. */
static int add_files(struct kb_folder *folder)
{
	DIR *dir = opendir(folder->path);
	const struct dirent *entry;
	char name[NAME_MAX + 1];
	int err = 0;
	char *dot;

	if (!dir)
		return kb_fail_system(folder->path, "read the folder");
	while (!err && (entry = readdir(dir))) {
		dot = strrchr(strcpy(name, entry->d_name), '.');
		if (!dot || strcmp(dot, KB_WHOLE))
			continue;
		*dot = '\0';
		err = add_unlisted(folder, name);
	}
	closedir(dir);
	return err;
}

static int read_index(struct restorer *restorer)
{
	struct kb_folder *folder = &restorer->folder;
	int found = kb_index_read(&folder->index, kb_folder_file(folder, KB_INDEX, "")), err;

	if (!found || found == -ENOMEM)
		return found;
	if (found != -ENOENT) {
		kb_add(0, "; rules may be missing");
		report_damage(restorer);
	}
	err = add_files(folder);
	if (err || found != -ENOENT)
		return err;
	if (folder->index.names.size) {
		kb_fail(0, "%s: its index is missing, and with it any rules", folder->path);
		report_damage(restorer);
	} else if (!restorer->keep) {
		return kb_fail(found, "%s: nothing was saved here", folder->path);
	}
	return 0;
}

static int restore_rule(struct restorer *restorer, struct bloom_rule_spec *rule)
{
	const char *const lists[] = {
		rule->list, rule->scope.from.list, rule->scope.not_from.list
	};
	struct kb_name name = { .params.kind = BLOOM_KIND_BLOCKLIST };
	int err = kbloom_rule_add(rule);

	for (size_t i = 0; err == -ENOENT && i < ARRAY_SIZE(lists); i++) {
		if (!*lists[i] || kb_device_damaged(restorer->folder.device, lists[i]) != -ENOENT)
			continue;
		strcpy(name.name, lists[i]);
		err = restore_name(restorer, &name);
		if (!err)
			err = kbloom_rule_add(rule);
	}
	return err < 0 ? kb_add(err, "; a rule for %s was not restored", rule->list) : 0;
}

static int restore(struct restorer *restorer)
{
	struct kb_folder *folder = &restorer->folder;
	struct bloom_rule_spec *rule;
	const struct kb_name *name;
	int err = read_index(restorer);

	if (err)
		return err;
	kb_for_each(name, folder->index.names)
		kb_folder_check(folder, restore_name(restorer, name));
	kb_for_each(rule, folder->index.rules)
		kb_folder_check(folder, restore_rule(restorer, rule));

	err = restorer->keep ? kb_keep(folder->path, !folder->failure) : 0;
	if (folder->failure)
		return kb_fail(folder->failure, "%s: not all was restored", folder->path);
	if (!err && restorer->damaged)
		return kb_fail(-EUCLEAN, "%s: all was restored but what is damaged", folder->path);
	return err;
}

int kbloom_restore(const char *path, bool keep, void (*report)(const char *line))
{
	struct restorer restorer = { .keep = keep };
	int err = kb_folder_open(&restorer.folder, path, keep, report);

	if (!err)
		err = restore(&restorer);
	kb_folder_close(&restorer.folder);
	return err;
}
