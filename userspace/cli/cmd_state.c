// SPDX-License-Identifier: MIT
/* "save" and "restore", and the saving that follows every change after "restore --keep". */
#include "cli.h"

static void report(const char *line)
{
	fail("%s", line);
}

/* Does nothing unless restore --keep has named a folder. */
static enum status save_if_kept(const char *const *changed)
{
	char *folder;
	int err = kbloom_kept(&folder);

	if (folder)
		err = kbloom_save(folder, changed, report);
	free(folder);
	return err ? fail("done in the kernel, but not saved: %s", kbloom_error()) : STATUS_OK;
}

enum status keep_change(const struct args *args, enum change changes)
{
	const char *changed[3] = {};
	int count = 0, i;

	for (i = 0; i < 2; i++)
		if (changes >> i & 1 && !kbloom_is_file(args->words[i]))
			changed[count++] = args->words[i];
	if (args->given & OPT(DRY_RUN) || (!count && changes != CHANGES_RULES))
		return STATUS_OK;
	return save_if_kept(changed);
}

enum status cmd_save(const struct args *args)
{
	enum status status = STATUS_OK;
	char *kept = NULL;

	if (!args->count)
		status = check(kbloom_kept(&kept));
	if (!status && !args->count && !kept)
		status = fail("no folder is kept; name one, or run systemctl enable --now bloom");
	if (!status)
		status = check(kbloom_save(kept ?: args->words[0], NULL, report));
	free(kept);
	if (args->given & OPT(STOP) && check(kbloom_stop_keeping()))
		return STATUS_ERROR;
	return status;
}

enum status cmd_restore(const struct args *args)
{
	bool keep = args->given & OPT(KEEP);
	int err = kbloom_restore(args->words[0], keep, report);
	enum status status = check(err);

	if (!keep && (!err || err == -EUCLEAN) && save_if_kept(NULL))
		return STATUS_ERROR;
	return status;
}
