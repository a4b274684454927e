// SPDX-License-Identifier: MIT
/* Creating, storing, merging, clearing and destroying, in the kernel and in files. */
#include <sys/stat.h>
#include <unistd.h>

#include "device.h"
#include "handle.h"
#include "shared/base/image.h"
#include "shared/blocklist/list.h"

/* Fails unless @path is absent or holds an image of @body's type, even a damaged one. */
static int check_replaceable(const char *path, const struct bloom_body *body, bool must_be_new)
{
	u32 kind;
	int err = kb_file_kind(path, &kind);

	if (err == -ENOENT)
		return 0;
	if (must_be_new)
		return kb_explain(-EEXIST, path);
	if (err == -EMEDIUMTYPE)
		return kb_fail(err,
			       "%s: not a bloom file, so it is left alone; choose another name",
			       path);
	if (!err && bloom_is_filter_kind(kind) != (body->ops == &bloom_filter_ops))
		return kb_explain(-EPROTOTYPE, path);
	return err == -ENODATA ? 0 : err;
}

static int explain_merge(int err, const char *target)
{
	if (err == -EOPNOTSUPP)
		return kb_fail(
			err,
			"only fixed and counting filters can be merged, and only fixed ones intersected; for the others it would lose keys or the promise");
	if (err == -ENOSPC)
		return kb_fail(
			err,
			"the union would be over capacity and break the promised error; create the filters with a capacity for all their keys");
	return kb_explain(err, target);
}

static int merge_body(struct kbloom *into, struct bloom_body *from, enum bloom_load_mode mode)
{
	int err = kb_check_writable(into);

	if (err)
		return err;
	if (!into->body)
		err = kb_device_load(into->device, into->target, from, mode, 0);
	else if (!into->writable || from->ops != &bloom_filter_ops)
		err = -EPROTOTYPE;
	else
		err = bloom_filter_merge(into->writable, bloom_filter_of(from),
					 mode == BLOOM_LOAD_UNION ? BLOOM_UNION : BLOOM_INTERSECT);
	return explain_merge(err, into->target);
}

static bool merges(enum bloom_load_mode mode)
{
	return mode == BLOOM_LOAD_UNION || mode == BLOOM_LOAD_INTERSECT;
}

int kbloom_merge(struct kbloom *into, struct kbloom *from, enum bloom_load_mode mode)
{
	struct kbloom *copy = NULL;
	int err;

	if (!merges(mode))
		return kb_fail(-EINVAL, "a merge is a union or an intersection");
	err = from->body ? 0 : kbloom_snapshot(&copy, from);
	if (!err)
		err = merge_body(into, (copy ?: from)->body, mode);
	kbloom_close(copy);
	return err;
}

static int merge_into(const char *target, struct bloom_body *body, enum bloom_load_mode mode)
{
	struct kbloom *into;
	int err = kbloom_open(&into, target, KBLOOM_WRITE);

	if (!err)
		err = merge_body(into, body, mode);
	if (!err)
		err = kbloom_commit(into);
	kbloom_close(into);
	return err;
}

/* Replaces the file with @feed, but carries over the typed entries of a list that is in it. */
static int commit_feed(struct kb_draft *draft, struct bloom_body *feed)
{
	struct bloom_list *list;
	struct bloom_body *old;
	struct stat st;
	int err;

	if (stat(draft->path, &st) || !st.st_size)
		return kb_draft_commit(draft, feed);
	err = kb_file_read(draft->target, &old);
	if (err)
		return err;
	list = bloom_list_alloc(NULL);
	if (list) {
		bloom_list_share(list, bloom_list_of(feed), false);
		err = kb_explain(bloom_body_inherit(&list->body, old, BLOOM_LOAD_FEED, 0),
				 draft->target);
		if (!err)
			err = kb_draft_commit(draft, &list->body);
		list->body.ops->free(&list->body);
	}
	old->ops->free(old);
	return list ? err : kb_explain(-ENOMEM, NULL);
}

static int store_in_file(struct bloom_body *body, const char *path, enum bloom_load_mode mode)
{
	struct kb_draft draft;
	int err = kb_draft_open(&draft, path);

	if (!err)
		err = check_replaceable(path, body, mode == BLOOM_LOAD_CREATE);
	if (!err)
		err = mode == BLOOM_LOAD_FEED ? commit_feed(&draft, body) :
						kb_draft_commit(&draft, body);
	kb_draft_close(&draft);
	return err;
}

static int store_body(struct bloom_body *body, const char *target, enum bloom_load_mode mode)
{
	int device, err;

	if (mode == BLOOM_LOAD_FEED && body->ops != &bloom_list_ops)
		return kb_explain(-EPROTOTYPE, target);
	if (merges(mode))
		return merge_into(target, body, mode);
	if (kbloom_is_file(target))
		return store_in_file(body, target, mode);
	device = kb_device_open();
	if (device < 0)
		return device;
	err = kb_device_load(device, target, body, mode, 0);
	close(device);
	return err;
}

int kbloom_store(struct kbloom *source, const char *target, enum bloom_load_mode mode)
{
	struct kbloom *copy = NULL;
	int err;

	if (mode > BLOOM_LOAD_FEED)
		return kb_fail(-EINVAL, "unknown way to store a filter");
	err = source->body ? 0 : kbloom_snapshot(&copy, source);
	if (!err)
		err = store_body((copy ?: source)->body, target, mode);
	kbloom_close(copy);
	return err;
}

int kbloom_create(const char *target, const struct bloom_params *params)
{
	struct bloom_ioc_create arg = { .params = *params };
	struct bloom_shape shape;
	struct kbloom *filter;
	int err;

	if (!kbloom_is_file(target)) {
		err = kb_check_params(&arg.params, &shape);
		if (err)
			return err;
		err = kb_device_call_once(BLOOM_IOC_CREATE, target, &arg);
		if (err != -EINVAL || arg.params.hash == params->hash)
			return err;
		/* The module from before an upgrade may still be loaded, and lacks that hash. */
		arg.params.hash = params->hash;
		return kb_device_call_once(BLOOM_IOC_CREATE, target, &arg);
	}
	err = kbloom_new(&filter, params);
	if (!err)
		err = kbloom_store(filter, target, BLOOM_LOAD_CREATE);
	kbloom_close(filter);
	return err;
}

int kbloom_clear(const char *target)
{
	struct kbloom *full, *empty = NULL;
	struct bloom_ioc_name arg;
	int err;

	if (!kbloom_is_file(target))
		return kb_device_call_once(BLOOM_IOC_CLEAR, target, &arg);
	err = kbloom_open(&full, target, KBLOOM_WRITE);
	if (!err)
		err = kbloom_new_like(&empty, full);
	if (!err)
		err = kb_draft_commit(&full->draft, empty->body);
	kbloom_close(empty);
	kbloom_close(full);
	return err;
}

int kbloom_destroy(const char *target)
{
	struct bloom_ioc_name arg;
	struct kb_draft draft;
	u32 kind;
	int err;

	if (!kbloom_is_file(target))
		return kb_device_call_once(BLOOM_IOC_DESTROY, target, &arg);
	err = kb_draft_open(&draft, target);
	if (!err)
		err = kb_file_kind(target, &kind);
	if (!err || err == -ENODATA)
		err = kb_draft_unlink(&draft);
	kb_draft_close(&draft);
	return err;
}
