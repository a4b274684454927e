// SPDX-License-Identifier: GPL-2.0
/* Bringing keys in from user space, a chunk at a time, and their results back. */
#include <linux/bloom.h>
#include <linux/pagemap.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "chardev.h"
#include "objects/lookup.h"
#include "objects/registry.h"
#include "shared/filter/batch.h"

#define SMALL_KEY	256
#define CHUNK_KEYS	1024
#define CHUNK_BYTES	SZ_64K		/* holds the longest key */
#define PACKED_BYTES	SZ_16K		/* small, since some kernels zero what they allocate */
#define MAX_GAP		256		/* between keys that one copy fetches together */

/*
 * A chunk is one RCU read section, which writers may be waiting for. Spans may overlap, so the
 * size of the chunk does not bound the bytes to be hashed; this does.
 */
#define HASHED_BYTES	(2 * CHUNK_BYTES)

/* The kernel's copy of a part of a batch. */
struct chunk {
	struct bloom_keys keys;
	struct bloom_span *spans;
	bool *results;
	u8 *data;
	u32 max_keys;
	u32 max_bytes;
	u32 key_bytes;
};

/*
 * Tests, adds or removes one key in @bloom, which may be an error pointer. The caller has taken
 * the RCU read lock, and this drops it. A reference to the handle would be contended between CPUs,
 * so only an add that may sleep takes one.
 */
static __always_inline int use_key_and_unlock(struct bloom *bloom, enum bloom_key_op op,
					      const u8 *key, u32 len)
	__releases(RCU)
{
	struct bloom_body *body = IS_ERR(bloom) ? NULL : rcu_dereference(bloom->body);
	int ret;

	if (IS_ERR(bloom))
		ret = PTR_ERR(bloom);
	else if (unlikely(body->damaged))
		ret = -EUCLEAN;
	else if (op == BLOOM_OP_TEST)
		ret = bloom_lookup_key(bloom, key, len);
	else if (op == BLOOM_OP_REMOVE)
		ret = bloom_remove(bloom, key, len);
	else if (!bloom_filter_add_may_sleep(bloom_filter_of(body)))
		ret = bloom_filter_add(bloom_filter_of(body), key, len, 0);
	else
		ret = refcount_inc_not_zero(&bloom->refs) ? -EAGAIN : -ENOENT;
	rcu_read_unlock();
	if (likely(op != BLOOM_OP_ADD || ret != -EAGAIN))
		return ret;

	ret = bloom_add(bloom, key, len, BLOOM_ADD_MAY_SLEEP);
	bloom_handle_put(bloom);
	return ret;
}

static int use_named(struct net *net, enum bloom_key_op op, const char *name, const u8 *key,
		     u32 len)
{
	rcu_read_lock();
	return use_key_and_unlock(bloom_registry_find_rcu(net, name, &bloom_filter_ops), op, key,
				  len);
}

/* For a short key, copy_from_user() takes longer to check its arguments than to copy. */
static __always_inline int fetch_words(u32 *to, const u32 __user *from, u32 count)
{
	u32 i;

	if (!user_read_access_begin(from, count * sizeof(*from)))
		return -EFAULT;
	for (i = 0; i < count; i++)
		unsafe_get_user(to[i], from + i, fault);
	user_read_access_end();
	return 0;
fault:
	user_read_access_end();
	return -EFAULT;
}

static __always_inline int use_bound(struct bloom_file *file, enum bloom_key_op op,
				     const void __user *user_key, u32 len)
{
	u32 key[BLOOM_MAX_BOUND_KEY / sizeof(u32)] __uninitialized;
	struct bloom *bloom;

	if (unlikely(len - 1 >= sizeof(key)))
		return -EINVAL;
	if (len <= BLOOM_INTEGER_LEN && len % sizeof(u32) == 0 ?
	    fetch_words(key, user_key, len / sizeof(u32)) : copy_from_user(key, user_key, len))
		return -EFAULT;

	/* Only a filter can be bound, and a handle never changes its type. */
	rcu_read_lock();
	bloom = bloom_registry_find_id_rcu(file->net, READ_ONCE(file->bound_id));
	return use_key_and_unlock(bloom ?: ERR_PTR(-ENOENT), op, (const u8 *)key, len);
}

long bloom_chardev_test_bound(struct bloom_file *file, const void __user *key, u32 len)
{
	return use_bound(file, BLOOM_OP_TEST, key, len);
}

long bloom_chardev_add_bound(struct bloom_file *file, const void __user *key, u32 len)
{
	return use_bound(file, BLOOM_OP_ADD, key, len);
}

int bloom_chardev_key(struct net *net, enum bloom_key_op op, const struct bloom_ioc_key *arg)
{
	u8 small[SMALL_KEY] __uninitialized, *key = small;
	int ret = -EFAULT;

	if (arg->flags || !bloom_key_len_valid(arg->len))
		return -EINVAL;
	if (arg->len > sizeof(small))
		key = kvmalloc(arg->len, BLOOM_GFP);
	if (!key)
		return -ENOMEM;
	if (!copy_from_user(key, u64_to_user_ptr(arg->key), arg->len))
		ret = use_named(net, op, arg->name, key, arg->len);
	if (key != small)
		kvfree(key);
	return ret;
}

int bloom_chardev_check(struct bloom *bloom, struct bloom_ioc_check *arg)
{
	struct bloom_url url;
	char *text;
	int err = 0;

	memset(&arg->match, 0, sizeof(arg->match));
	if (arg->flags || !bloom_key_len_valid(arg->len))
		return -EINVAL;
	text = kvmalloc(arg->len, BLOOM_GFP);
	if (!text)
		return -ENOMEM;

	if (copy_from_user(text, u64_to_user_ptr(arg->query), arg->len)) {
		err = -EFAULT;
	} else if (!bloom_parse_query(&url, text, arg->len, text)) {
		err = -EINVAL;
	} else {
		rcu_read_lock();
		bloom_list_explain(bloom_list_of(rcu_dereference(bloom->body)), &url.query, true,
				   &arg->match);
		rcu_read_unlock();
		bloom_handle_count(bloom, 1, arg->match.verdict == BLOOM_BLOCKED);
	}
	kvfree(text);
	return err;
}

/* Fetches and checks the spans from number @first. Returns how many. */
static int fetch_spans(struct chunk *chunk, const struct bloom_ioc_batch *arg, u32 first)
{
	const struct bloom_span __user *spans = u64_to_user_ptr(arg->spans);
	struct bloom_keys keys = {
		.data_size = arg->data_size,
		.spans = chunk->spans,
		.count = min(arg->count - first, chunk->max_keys),
	};

	if (copy_from_user(chunk->spans, spans + first, keys.count * sizeof(*spans)))
		return -EFAULT;
	return bloom_keys_valid(&keys) ? keys.count : -EINVAL;
}

/*
 * Copies the run of neighbouring keys that starts with span @i, and points the
 * spans at the copy. Returns the number of the first span left.
 */
static int fetch_run(struct chunk *chunk, const struct bloom_ioc_batch *arg, int i, int count)
{
	u32 used = chunk->keys.data_size, start = chunk->spans[i].offset;
	u64 end = start, key_end;
	struct bloom_span *span;

	for (; i < count; i++) {
		span = &chunk->spans[i];
		key_end = (u64)span->offset + span->len;
		if (span->offset < start || span->offset > end + MAX_GAP ||
		    key_end - start > chunk->max_bytes - used || chunk->key_bytes > HASHED_BYTES)
			break;
		chunk->key_bytes += span->len;
		end = max(end, key_end);
		span->offset += used - start;
	}
	if (copy_from_user(chunk->data + used, u64_to_user_ptr(arg->data + start), end - start))
		return -EFAULT;
	chunk->keys.data_size += end - start;
	return i;
}

/* Fills the chunk with at least one key, starting with number arg->done. */
static int fetch_keys(struct chunk *chunk, const struct bloom_ioc_batch *arg)
{
	struct bloom_keys *keys = &chunk->keys;
	int count, next;

	if (!arg->spans) {
		keys->count = min(arg->count - arg->done, chunk->max_keys);
		keys->data_size = keys->count * arg->key_size;
		return copy_from_user(chunk->data,
				      u64_to_user_ptr(arg->data + (u64)arg->done * arg->key_size),
				      keys->data_size) ? -EFAULT : 0;
	}

	count = fetch_spans(chunk, arg, arg->done);
	if (count < 0)
		return count;
	chunk->key_bytes = 0;
	for (keys->count = 0, keys->data_size = 0; keys->count < count; keys->count = next) {
		next = fetch_run(chunk, arg, keys->count, count);
		if (next < 0)
			return next;
		if (next == keys->count)
			break;
	}
	return 0;
}

static int check_memory(u64 address, u64 size, bool write)
{
	size_t step;

	for (; size; size -= step, address += step) {
		step = min_t(u64, size, SZ_1M);
		if (write ? fault_in_writeable(u64_to_user_ptr(address), step) :
			    fault_in_readable(u64_to_user_ptr(address), step))
			return -EFAULT;
		if (bloom_yield())
			return -EINTR;
	}
	return 0;
}

/* Looks for bad lengths and pointers, so that they stop a batch before it changes anything. */
static int check_batch(struct chunk *chunk, const struct bloom_ioc_batch *arg)
{
	u64 size = arg->spans ? arg->data_size : (u64)arg->count * arg->key_size;
	int count = 0, err;
	u32 first;

	for (first = 0; arg->spans && first < arg->count; first += count) {
		count = bloom_yield() ? -EINTR : fetch_spans(chunk, arg, first);
		if (count < 0)
			return count;
	}
	err = check_memory(arg->data, size, false);
	if (err)
		return err;
	return check_memory(arg->results, arg->results ? arg->count : 0, true);
}

static int run_chunk(struct bloom *bloom, enum bloom_key_op op, struct chunk *chunk,
		     struct bloom_ioc_batch *arg)
{
	struct bloom_results results = { .each = chunk->results };
	int err;

	/* A long batch of tests needs no capability, so it must not pin a destroyed filter. */
	if (op == BLOOM_OP_TEST && arg->done && READ_ONCE(bloom->destroyed))
		return -ENOENT;
	err = fetch_keys(chunk, arg);
	if (err)
		return err;
	if (op == BLOOM_OP_TEST)
		err = bloom_test_batch(bloom, &chunk->keys, &results);
	else if (op == BLOOM_OP_ADD)
		err = bloom_add_batch(bloom, &chunk->keys, BLOOM_ADD_MAY_SLEEP, &results);
	else
		err = bloom_remove_batch(bloom, &chunk->keys, &results);

	if (arg->results &&
	    copy_to_user(u64_to_user_ptr(arg->results + arg->done), results.each, results.done))
		err = -EFAULT;
	arg->done += results.done;
	arg->ones += results.ones;
	return err;
}

static bool batch_valid(const struct bloom_ioc_batch *arg)
{
	const struct bloom_keys packed = {
		.data_size = arg->data_size,
		.key_size = arg->key_size,
		.count = arg->count,
	};

	if (arg->flags || arg->pad || arg->data_size > SIZE_MAX)
		return false;
	return arg->spans ? !arg->key_size : bloom_keys_valid(&packed);
}

int bloom_chardev_batch(struct bloom *bloom, enum bloom_key_op op, struct bloom_ioc_batch *arg)
{
	struct chunk chunk = {
		.max_keys = min_t(u32, arg->count, CHUNK_KEYS),
		.max_bytes = min_t(u64, arg->data_size, CHUNK_BYTES),
	};
	size_t span_bytes = chunk.max_keys * sizeof(*chunk.spans);
	int err = 0;

	if (!batch_valid(arg))
		return -EINVAL;
	if (!arg->count)
		return 0;
	if (bloom_handle_damaged(bloom))
		return -EUCLEAN;
	if (!arg->spans) {
		chunk.max_keys = min(chunk.max_keys, PACKED_BYTES / (arg->key_size + 1)) ?: 1;
		if (chunk.max_keys > BLOOM_BLOCK)
			chunk.max_keys = round_down(chunk.max_keys, BLOOM_BLOCK);
		chunk.max_bytes = chunk.max_keys * arg->key_size;
		span_bytes = 0;
	}
	chunk.spans = kvmalloc(span_bytes + chunk.max_keys + chunk.max_bytes, BLOOM_GFP);
	if (!chunk.spans)
		return -ENOMEM;
	chunk.results = (void *)chunk.spans + span_bytes;
	chunk.data = (u8 *)chunk.results + chunk.max_keys;
	chunk.keys.data = chunk.data;
	chunk.keys.spans = arg->spans ? chunk.spans : NULL;
	chunk.keys.key_size = arg->key_size;

	if (op != BLOOM_OP_TEST)
		err = check_batch(&chunk, arg);
	while (!err && arg->done < arg->count)
		err = bloom_yield() ? -EINTR : run_chunk(bloom, op, &chunk, arg);
	kvfree(chunk.spans);
	return err;
}
