// SPDX-License-Identifier: MIT
/*
 * Banning and unbanning. While a folder is kept, its lock is held from the kernel's change to the
 * journal's, so that the journal has the changes in the kernel's order.
 */
#include <unistd.h>

#include "folder.h"
#include "handle/device.h"
#include "journal.h"

/**
 * struct change - what one call does
 * @list: to which list
 * @op: whether it bans or unbans
 * @batch: the bans, or NULL to lift them all
 */
struct change {
	const char *list;
	enum kb_journal_op op;
	const struct kb_ban_batch *batch;
};

static int change_kernel(const struct change *change)
{
	int device = kb_device_open(), err;

	if (device < 0)
		return device;
	err = kb_ban_batch_send(device, change->list,
				change->op == KB_JOURNAL_BAN ? BLOOM_IOC_BAN : BLOOM_IOC_UNBAN,
				change->batch);
	close(device);
	return err;
}

static int write_down(struct kb_folder *folder, const struct change *change)
{
	int ret = kb_commit_recover(folder);

	if (ret)
		return ret;
	if (change->batch) {
		ret = kb_journal_append(kb_folder_file(folder, change->list, KB_BANS), change->op,
					change->batch);
		if (ret <= 0)
			return ret;
	}
	return kb_save_bans(folder, change->list);
}

/* The ban matters more than its record, so it is made even if the folder cannot be used. */
static int apply(const struct change *change)
{
	struct kb_folder folder = { .fd = -1, .device = -1 };
	int err = kb_check_ban_target(change->list), unsaved;
	char cause[KB_PATH_SIZE], *kept;

	if (err)
		return err;
	unsaved = kbloom_kept(&kept);
	if (kept)
		unsaved = kb_folder_open(&folder, kept, true, nullptr);
	snprintf(cause, sizeof(cause), "%s", kbloom_error());

	err = change_kernel(change);
	if (!err && !unsaved && kept) {
		unsaved = write_down(&folder, change);
		snprintf(cause, sizeof(cause), "%s", kbloom_error());
	}
	kb_folder_close(&folder);
	free(kept);
	if (!err && unsaved)
		return kb_fail(unsaved, "done in the kernel, but not saved: %s", cause);
	return err;
}

int kbloom_ban(const char *list, const struct kbloom_bans *bans)
{
	return apply(&(struct change){ list, KB_JOURNAL_BAN, kb_ban_batch_of(bans) });
}

int kbloom_unban(const char *list, const struct kbloom_bans *bans)
{
	return apply(&(struct change){ list, KB_JOURNAL_UNBAN, kb_ban_batch_of(bans) });
}

int kbloom_unban_all(const char *list)
{
	return apply(&(struct change){ list, KB_JOURNAL_UNBAN });
}
