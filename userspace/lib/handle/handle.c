// SPDX-License-Identifier: MIT
/* Making, opening, describing and closing handles. */
#include <unistd.h>

#include "device.h"
#include "handle.h"

bool kbloom_is_file(const char *target)
{
	const char *dot = strrchr(target, '.');

	return strchr(target, '/') || (dot && !strcmp(dot, ".bloom"));
}

static void attach(struct kbloom *handle, struct bloom_body *body, bool read_only)
{
	handle->body = body;
	handle->read_only = read_only;
	handle->readable = body->ops == &bloom_filter_ops ? bloom_filter_of(body) : NULL;
	handle->writable = read_only ? NULL : handle->readable;
}

int kb_adopt(struct kbloom **handle, struct bloom_body *body)
{
	*handle = calloc(1, sizeof(**handle));
	if (!*handle) {
		body->ops->free(body);
		return kb_explain(-ENOMEM, NULL);
	}
	(*handle)->device = -1;
	attach(*handle, body, false);
	return 0;
}

int kb_adopt_filter(struct kbloom **handle, struct bloom_filter *filter)
{
	*handle = NULL;
	return IS_ERR(filter) ? kb_explain(PTR_ERR(filter), NULL) : kb_adopt(handle, &filter->body);
}

int kb_check_writable(const struct kbloom *handle)
{
	return handle->read_only ? kb_fail(-EBADF, "%s: not open for writing", handle->target) : 0;
}

int kb_check_params(struct bloom_params *params, struct bloom_shape *shape)
{
	const char *fault = bloom_params_complete(params);

	if (fault)
		return kb_fail(-EINVAL, "%s", fault);
	params->hash = bloom_hash_preferred(params);
	return kb_explain(bloom_params_shape(params, 0, shape), NULL);
}

int kbloom_plan(const struct bloom_params *params, struct bloom_info *info)
{
	struct bloom_params complete = *params;
	struct bloom_shape shape;
	int err = kb_check_params(&complete, &shape);

	memset(info, 0, sizeof(*info));
	while (!err && info->stages < bloom_params_stages(&complete))
		bloom_describe_stage(&complete, &shape, info);
	return err;
}

int kbloom_new(struct kbloom **filter, const struct bloom_params *params)
{
	struct bloom_params complete = *params;
	struct bloom_shape shape;
	int err = kb_check_params(&complete, &shape);

	*filter = NULL;
	if (err)
		return err;
	return kb_adopt_filter(filter, bloom_filter_alloc(&complete, NULL, &shape, NULL));
}

int kbloom_export(struct kbloom *filter, void **data, size_t *size)
{
	struct kb_image image;
	int err = filter->body ? kb_image_save(filter->body, &image) :
				 kb_device_image(filter->device, filter->target, 0, &image);

	if (err)
		free(image.data);
	*data = err ? NULL : image.data;
	*size = image.size;
	return err;
}

int kbloom_import(struct kbloom **filter, const void *image, size_t size)
{
	struct bloom_body *body;
	int err = kb_image_load(image, size, &body);

	*filter = NULL;
	if (err)
		return err;
	return kb_adopt(filter, body);
}

int kbloom_snapshot(struct kbloom **copy, struct kbloom *source)
{
	void *image;
	size_t size;
	int err;

	*copy = NULL;
	err = kbloom_export(source, &image, &size);
	if (!err)
		err = kbloom_import(copy, image, size);
	free(image);
	return err;
}

int kbloom_new_like(struct kbloom **filter, struct kbloom *model)
{
	struct kbloom *copy = NULL;
	struct bloom_filter *shape;
	int err;

	*filter = NULL;
	err = model->body ? 0 : kbloom_snapshot(&copy, model);
	if (err)
		return err;
	shape = (copy ?: model)->readable;
	err = shape ? kb_adopt_filter(filter, bloom_filter_create_like(shape, NULL)) :
		      kb_explain(-EPROTOTYPE, model->target);
	kbloom_close(copy);
	return err;
}

static int open_file(struct kbloom *handle)
{
	struct bloom_body *body;
	int err = handle->read_only ? 0 : kb_draft_open(&handle->draft, handle->target);

	if (!err)
		err = kb_file_read(handle->target, &body);
	if (!err)
		attach(handle, body, handle->read_only);
	return err;
}

/* Checks that the object exists with an empty batch, since BLOOM_IOC_INFO would scan its bits. */
static int open_named(struct kbloom *handle)
{
	struct bloom_ioc_batch nothing = { .key_size = 1 };
	int err = kb_device_name(handle->name, handle->target);

	if (err)
		return err;
	handle->device = kb_device_open();
	if (handle->device < 0)
		return handle->device;
	err = kb_device_call(handle->device, BLOOM_IOC_TEST_BATCH, handle->target, &nothing);
	return err == -EPROTOTYPE ? 0 : err;
}

int kbloom_open(struct kbloom **filter, const char *target, enum kbloom_access access)
{
	struct kbloom *handle = calloc(1, sizeof(*handle));
	int err;

	*filter = NULL;
	if (!handle)
		return kb_explain(-ENOMEM, target);
	handle->device = -1;
	handle->read_only = access != KBLOOM_WRITE;
	handle->target = strdup(target);
	if (!handle->target)
		err = kb_explain(-ENOMEM, target);
	else
		err = kbloom_is_file(target) ? open_file(handle) : open_named(handle);
	if (err)
		kbloom_close(handle);
	else
		*filter = handle;
	return err;
}

int kbloom_commit(struct kbloom *filter)
{
	int err = kb_check_writable(filter);

	if (err || !filter->draft.target)
		return err;
	err = kb_draft_commit(&filter->draft, filter->body);
	if (filter->draft.draft_path)
		return err;
	/* The file is replaced, even if its folder could not be synced. */
	kb_draft_close(&filter->draft);
	attach(filter, filter->body, true);
	return err;
}

void kbloom_close(struct kbloom *filter)
{
	if (!filter)
		return;
	kb_draft_close(&filter->draft);
	if (filter->body)
		filter->body->ops->free(filter->body);
	if (filter->device >= 0)
		close(filter->device);
	free(filter->target);
	free(filter);
}

int kbloom_describe(struct kbloom *filter, struct bloom_info *info)
{
	memset(info, 0, sizeof(*info));
	if (filter->body)
		return kb_explain(bloom_body_describe(filter->body, info, true), filter->target);
	return kb_device_call(filter->device, BLOOM_IOC_INFO, filter->target, info);
}

int kbloom_damaged(struct kbloom *filter)
{
	return filter->body ? 0 : kb_device_damaged(filter->device, filter->target);
}

int kbloom_next(struct bloom_info *info)
{
	return kb_device_next(BLOOM_IOC_NEXT, info);
}
