// SPDX-License-Identifier: MIT
/* What happens to whole filters, between kernel, files and memory. */
#include <sys/stat.h>
#include <unistd.h>

#include "core/list.h"
#include "device.h"
#include "handle.h"

static bool is_filter_kind(u32 kind)
{
	return kind <= BLOOM_KIND_EXPIRING;
}

/* A damaged image may be replaced, but never a file of some other sort. */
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
	if (!err && is_filter_kind(kind) != (body->ops == &bloom_filter_ops))
		return kb_explain(-EPROTOTYPE, path);
	return err == -ENODATA ? 0 : err;
}

static int explain_merge(int err, const char *target)
{
	if (err == -EOPNOTSUPP)
		return kb_fail(err,
			       "only fixed and counting filters can be merged, and only fixed ones intersected; for the others it would lose keys or the promise");
	if (err == -ENOSPC)
		return kb_fail(err,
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
		err = merge_body(into, body, mode) ?: kbloom_commit(into);
	kbloom_close(into);
	return err;
}

/* The list that is there, if any, keeps its typed entries. */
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
				 draft->target) ?: kb_draft_commit(draft, &list->body);
		list->body.ops->free(&list->body);
	}
	old->ops->free(old);
	return list ? err : kb_explain(-ENOMEM, NULL);
}

static int store_body(struct bloom_body *body, const char *target, enum bloom_load_mode mode)
{
	struct kb_draft draft;
	int device, err;

	if (mode == BLOOM_LOAD_FEED && body->ops != &bloom_list_ops)
		return kb_explain(-EPROTOTYPE, target);
	if (merges(mode))
		return merge_into(target, body, mode);
	if (kbloom_is_file(target)) {
		err = kb_draft_open(&draft, target) ?:
		      check_replaceable(target, body, mode == BLOOM_LOAD_CREATE) ?:
		      (mode == BLOOM_LOAD_FEED ? commit_feed : kb_draft_commit)(&draft, body);
		kb_draft_close(&draft);
		return err;
	}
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

	if (!kbloom_is_file(target))
		return kb_check_params(&arg.params, &shape) ?:
		       kb_device_call_once(BLOOM_IOC_CREATE, target, &arg);
	err = kbloom_new(&filter, params) ?: kbloom_store(filter, target, BLOOM_LOAD_CREATE);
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
	err = kbloom_open(&full, target, KBLOOM_WRITE) ?: kbloom_new_like(&empty, full) ?:
	      kb_draft_commit(&full->draft, empty->body);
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
	err = kb_draft_open(&draft, target) ?: kb_file_kind(target, &kind);
	if (!err || err == -ENODATA)
		err = kb_draft_unlink(&draft);
	kb_draft_close(&draft);
	return err;
}

static int swap_names(const char *name, const char *other)
{
	struct bloom_ioc_swap arg;
	struct kbloom *check;
	/* The ioctl would not say which of the two is missing. */
	int err = kbloom_open(&check, other, KBLOOM_READ);

	kbloom_close(check);
	return err ?: kb_device_name(arg.other, other) ?:
	       kb_device_call_once(BLOOM_IOC_SWAP, name, &arg);
}

/* Locks in the order of the paths, so that two swaps cannot wait for each other. */
static int swap_files(const char *path, const char *other)
{
	char *real = kb_file_resolve(path), *other_real = kb_file_resolve(other);
	int order = real && other_real ? strcmp(real, other_real) : 1;
	struct kbloom *first, *second = NULL;
	int err;

	free(other_real);
	free(real);
	err = kbloom_open(&first, order < 0 ? path : other, KBLOOM_WRITE);
	if (!err && order)
		err = kbloom_open(&second, order < 0 ? other : path, KBLOOM_WRITE);
	if (second && first->body->ops != second->body->ops)
		err = kb_explain(-EPROTOTYPE, path);
	else if (second)
		err = kb_draft_exchange(&first->draft, &second->draft);
	kbloom_close(second);
	kbloom_close(first);
	return err;
}

/* The file's contents go in under a spare name, so that no add to @name falls between two steps. */
static int swap_through(struct kbloom *file, struct kbloom *named, const char *spare)
{
	struct bloom_ioc_swap arg;
	struct bloom_body *body;
	int err;

	err = kb_device_name(arg.other, spare) ?:
	      kb_device_call(named->device, BLOOM_IOC_SWAP, named->target, &arg);
	if (err)
		return err;
	err = kb_device_save(named->device, spare, 0, &body);
	if (!err) {
		err = kb_draft_commit(&file->draft, body);
		body->ops->free(body);
	}
	if (err)
		kb_device_call(named->device, BLOOM_IOC_SWAP, named->target, &arg);
	return err;
}

static int swap_mixed(const char *path, const char *name)
{
	struct kbloom *file = NULL, *named;
	char spare[BLOOM_NAME_SIZE];
	int err;

	snprintf(spare, sizeof(spare), "%.40s.swap%llx", name, bloom_clock());
	err = kbloom_open(&named, name, KBLOOM_WRITE) ?: kbloom_open(&file, path, KBLOOM_WRITE) ?:
	      kb_device_load(named->device, spare, file->body, BLOOM_LOAD_CREATE, 0);
	if (!err) {
		err = swap_through(file, named, spare);
		kbloom_destroy(spare);
	}
	kbloom_close(file);
	kbloom_close(named);
	return err;
}

int kbloom_swap(const char *target, const char *other)
{
	if (kbloom_is_file(target))
		return kbloom_is_file(other) ? swap_files(target, other) :
					       swap_mixed(target, other);
	return kbloom_is_file(other) ? swap_mixed(other, target) : swap_names(target, other);
}
