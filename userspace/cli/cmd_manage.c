// SPDX-License-Identifier: MIT
/* The commands for whole filters and lists: create, merge, copy, swap, clear and destroy. */
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"

static enum status create_like(const char *target, const char *model_name)
{
	struct kbloom *model, *filter = NULL;
	int err;

	err = kbloom_open(&model, model_name, KBLOOM_READ);
	if (!err)
		err = kbloom_new_like(&filter, model);
	if (!err)
		err = kbloom_store(filter, target, BLOOM_LOAD_CREATE);
	kbloom_close(filter);
	kbloom_close(model);
	return check(err);
}

enum status cmd_create(const struct args *args)
{
	struct bloom_params params;

	if (!(args->given & OPT(LIKE))) {
		if (option_params(args, &params))
			return STATUS_ERROR;
		return check(kbloom_create(args->words[0], &params));
	}
	if (args->given != OPT(LIKE))
		return fail("--like copies the whole shape, so it takes no other option");
	return create_like(args->words[0], args->value[OPT_LIKE]);
}

/* Merges @target into *@sum, or makes *@sum a copy of it. */
static enum status gather(struct kbloom **sum, const char *target, enum bloom_load_mode mode)
{
	struct kbloom *source;
	int err = kbloom_open(&source, target, KBLOOM_READ);

	if (err)
		return check(err);
	err = *sum ? kbloom_merge(*sum, source, mode) : kbloom_snapshot(sum, source);
	kbloom_close(source);
	return err ? fail("cannot merge %s: %s", target, kbloom_error()) : STATUS_OK;
}

/*
 * Creates @dest from @sum. A trial merge into an empty filter comes first, so that a kind that
 * cannot be merged is refused whether or not @dest exists.
 */
static int store_new(struct kbloom *sum, const char *dest, enum bloom_load_mode mode)
{
	struct kbloom *empty;
	int err = kbloom_new_like(&empty, sum);

	if (!err)
		err = kbloom_merge(empty, sum, mode);
	kbloom_close(empty);
	if (err)
		return err;
	return kbloom_store(sum, dest, BLOOM_LOAD_CREATE);
}

enum status cmd_merge(const struct args *args)
{
	enum bloom_load_mode mode = args->given & OPT(INTERSECT) ? BLOOM_LOAD_INTERSECT :
								   BLOOM_LOAD_UNION;
	const char *dest = args->words[0];
	enum status status = STATUS_OK;
	struct kbloom *sum = NULL;
	int i, err;

	for (i = 1; !status && i < args->count; i++)
		status = gather(&sum, args->words[i], mode);
	if (!status) {
		err = kbloom_store(sum, dest, mode);
		if (err == -ENOENT)
			err = store_new(sum, dest, mode);
		if (err == -EEXIST)
			err = kbloom_store(sum, dest, mode);
		status = check(err);
	}
	kbloom_close(sum);
	return status;
}

enum status cmd_copy(const struct args *args)
{
	struct kbloom *source;
	int err = kbloom_open(&source, args->words[0], KBLOOM_READ);

	if (!err)
		err = kbloom_store(source, args->words[1], BLOOM_LOAD_REPLACE);
	kbloom_close(source);
	return check(err);
}

/*
 * After a file is swapped with a kernel object, its old contents are only in the kernel until that
 * is saved. So if changes are being saved, make a hard link to the old file, in case the save
 * fails. Returns the link's path, for free(), or NULL if none is needed or the file system cannot
 * link.
 */
static char *link_old_file(const char *a, const char *b)
{
	const char *file = kbloom_is_file(a) ? a : b;
	char *kept = nullptr, *real, *path;

	if (kbloom_is_file(a) == kbloom_is_file(b) || kbloom_kept(&kept) || !kept)
		return nullptr;
	free(kept);
	real = realpath(file, nullptr);
	if (!real || asprintf(&path, "%s.before-swap.%d", real, getpid()) < 0) {
		path = nullptr;
	} else if (link(real, path)) {
		free(path);
		path = nullptr;
	}
	free(real);
	return path;
}

enum status cmd_swap(const struct args *args)
{
	char *old_file = link_old_file(args->words[0], args->words[1]);
	enum status status = check(kbloom_swap(args->words[0], args->words[1]));
	struct stat st;

	if (!status)
		status = keep_change(args, CHANGES_FIRST | CHANGES_SECOND);
	if (old_file && status && !stat(old_file, &st) && st.st_nlink == 1)
		fail("what the file held is kept as %s", old_file);
	else if (old_file)
		unlink(old_file);
	free(old_file);
	return status;
}

enum status cmd_clear(const struct args *args)
{
	return check(kbloom_clear(args->words[0]));
}

enum status cmd_destroy(const struct args *args)
{
	return check(kbloom_destroy(args->words[0]));
}
