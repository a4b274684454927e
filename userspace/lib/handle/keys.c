// SPDX-License-Identifier: MIT
/* Testing, adding and removing keys, here or in the kernel. */
#include <sys/ioctl.h>

#include "device.h"
#include "handle.h"

#define ADD_FLAGS (BLOOM_ADD_MAY_SLEEP | BLOOM_ADD_EXCLUSIVE)

static int bad_length(void)
{
	return kb_fail(-EINVAL, "a key must have 1 to %d bytes", BLOOM_MAX_KEY);
}

static int check_handle(const struct kbloom *handle, bool writing)
{
	if (handle->body && !handle->readable)
		return kb_explain(-EPROTOTYPE, handle->target);
	return writing ? kb_check_writable(handle) : 0;
}

/* Sends one key to the kernel by the filter's name, or reports why the call cannot be made. */
static noinline int send_key(struct kbloom *handle, unsigned long request, const void *key,
			     size_t len)
{
	struct bloom_ioc_key arg = { .key = (uintptr_t)key, .len = len };
	int err;

	if (!bloom_key_len_valid(len))
		return bad_length();
	err = check_handle(handle, request != BLOOM_IOC_TEST);
	if (err)
		return err;
	memcpy(arg.name, handle->name, sizeof(arg.name));
	return kb_device_ioctl(handle->device, request, handle->target, &arg);
}

/*
 * The same by the quicker call @bound, where it can. That fails with ENOENT before the first bind
 * and after the name is destroyed. Whatever the failure, the call by name then has the last word.
 */
static __always_inline int send_bound_key(struct kbloom *handle, unsigned long bound,
					  unsigned long by_name, const void *key, size_t len)
{
	int ret;

	if (unlikely(handle->body || len - 1 >= BLOOM_MAX_BOUND_KEY))
		return send_key(handle, by_name, key, len);
	ret = ioctl(handle->device, bound, key);
	if (likely(ret >= 0))
		return ret;
	if (errno == ENOENT)
		ioctl(handle->device, BLOOM_IOC_BIND, handle->name);
	return send_key(handle, by_name, key, len);
}

static noinline int send_test(struct kbloom *handle, const void *key, size_t len)
{
	return send_bound_key(handle, BLOOM_IOC_TEST_BOUND(len), BLOOM_IOC_TEST, key, len);
}

static noinline int send_add(struct kbloom *handle, const void *key, size_t len)
{
	if (unlikely(handle->read_only))
		return send_key(handle, BLOOM_IOC_ADD, key, len);
	return send_bound_key(handle, BLOOM_IOC_ADD_BOUND(len), BLOOM_IOC_ADD, key, len);
}

int kbloom_test(struct kbloom *filter, const void *key, size_t len)
{
	if (unlikely(!filter->readable || !bloom_key_len_valid(len)))
		return send_test(filter, key, len);
	return bloom_filter_test(filter->readable, key, len);
}

int kbloom_add(struct kbloom *filter, const void *key, size_t len)
{
	int ret;

	if (unlikely(!filter->writable || !bloom_key_len_valid(len)))
		return send_add(filter, key, len);
	ret = bloom_filter_add(filter->writable, key, len, ADD_FLAGS);
	return likely(ret >= 0) ? ret : kb_explain(ret, filter->target);
}

int kbloom_remove(struct kbloom *filter, const void *key, size_t len)
{
	struct bloom_filter *local = filter->writable;

	if (!local || !bloom_key_len_valid(len))
		return send_key(filter, BLOOM_IOC_REMOVE, key, len);
	return kb_explain(bloom_filter_remove_hash(local, bloom_hash(&local->hasher, key, len)),
			  filter->target);
}

int kb_check_batch(struct kbloom_batch *batch, struct bloom_keys *keys)
{
	*keys = (struct bloom_keys){
		batch->data, batch->data_size, batch->spans, batch->key_size, batch->count
	};
	batch->done = 0;
	batch->ones = 0;
	if (batch->count <= U32_MAX && bloom_keys_valid(keys))
		return 0;
	return kb_fail(
		-EINVAL,
		"a batch needs spans or a key size, under 2^32 keys, and each within the buffer and of 1 to %d bytes",
		BLOOM_MAX_KEY);
}

static int send_batch(struct kbloom *handle, unsigned long request, struct kbloom_batch *batch)
{
	struct bloom_ioc_batch arg = {
		.data = (uintptr_t)batch->data,
		.data_size = batch->data_size,
		.spans = (uintptr_t)batch->spans,
		.results = (uintptr_t)batch->results,
		.count = batch->count,
		.key_size = batch->key_size,
	};
	int err = kb_device_call(handle->device, request, handle->target, &arg);

	batch->done = arg.done;
	batch->ones = arg.ones;
	return err;
}

static int run_batch(struct kbloom *handle, unsigned long request, struct kbloom_batch *batch)
{
	struct bloom_results results = { .each = batch->results };
	struct bloom_keys keys;
	size_t overfull = 0;
	int err;

	err = kb_check_batch(batch, &keys);
	if (!err)
		err = check_handle(handle, request != BLOOM_IOC_TEST_BATCH);
	if (err)
		return err;
	if (!handle->body)
		return send_batch(handle, request, batch);

	if (request == BLOOM_IOC_TEST_BATCH)
		bloom_batch_test(handle->readable, &keys, &results);
	else if (request == BLOOM_IOC_ADD_BATCH)
		err = bloom_batch_add(handle->writable, &keys, ADD_FLAGS, &results, &overfull);
	else
		err = bloom_batch_remove(handle->writable, &keys, &results);
	batch->done = results.done;
	batch->ones = results.ones;
	return kb_explain(err, handle->target);
}

int kbloom_test_batch(struct kbloom *filter, struct kbloom_batch *batch)
{
	return run_batch(filter, BLOOM_IOC_TEST_BATCH, batch);
}

int kbloom_add_batch(struct kbloom *filter, struct kbloom_batch *batch)
{
	return run_batch(filter, BLOOM_IOC_ADD_BATCH, batch);
}

int kbloom_remove_batch(struct kbloom *filter, struct kbloom_batch *batch)
{
	return run_batch(filter, BLOOM_IOC_REMOVE_BATCH, batch);
}
