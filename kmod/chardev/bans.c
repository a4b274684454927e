// SPDX-License-Identifier: GPL-2.0
/* The ioctls for bans. A batch is copied whole, so that it is checked before any of it is used. */
#include <linux/uaccess.h>

#include "chardev.h"
#include "objects/lookup.h"

#define LISTING_CHUNK 128

/* Returns a copy for kvfree(), which is NULL if @size is zero, or an error pointer. */
static void *fetch(u64 address, size_t size)
{
	void *copy;

	if (!size)
		return NULL;
	copy = kvmalloc(size, BLOOM_GFP);
	if (!copy)
		return ERR_PTR(-ENOMEM);
	if (!copy_from_user(copy, u64_to_user_ptr(address), size))
		return copy;
	kvfree(copy);
	return ERR_PTR(-EFAULT);
}

static int run_batch(struct bloom_request *request,
		     int (*apply)(struct bloom_bans *bans, const struct bloom_ban_batch *batch))
{
	const struct bloom_ioc_bans *arg = &request->arg.bans;
	struct bloom_ban_batch batch = { .count = arg->count, .comments_size = arg->comments_size };
	int err;

	if (arg->flags || arg->pad || arg->count > BLOOM_MAX_BAN_BATCH ||
	    arg->comments_size > BLOOM_MAX_COMMENT_BYTES)
		return -EINVAL;
	batch.bans = fetch(arg->bans, batch.count * sizeof(*batch.bans));
	if (IS_ERR(batch.bans))
		return PTR_ERR(batch.bans);
	batch.comments = fetch(arg->comments, batch.comments_size);
	err = PTR_ERR_OR_ZERO(batch.comments);
	if (err)
		goto free_bans;

	err = apply(bloom_lookup_bans(request->bloom), &batch);
	kvfree(batch.comments);
free_bans:
	kvfree(batch.bans);
	return err;
}

int bloom_chardev_ban(struct bloom_request *request)
{
	return run_batch(request, bloom_bans_add);
}

int bloom_chardev_unban(struct bloom_request *request)
{
	const struct bloom_ioc_bans *arg = &request->arg.bans;

	if (arg->flags != BLOOM_UNBAN_ALL || arg->count || arg->pad)
		return run_batch(request, bloom_bans_lift);
	bloom_bans_lift_all(bloom_lookup_bans(request->bloom));
	return 0;
}

/* Returns the number of bans that it has copied, or -EMSGSIZE if there are more than @arg takes. */
static int copy_bans(struct bloom_ban_listing *listing, const struct bloom_ioc_bans *arg)
{
	struct bloom_ban __user *to = u64_to_user_ptr(arg->bans);
	struct bloom_ban *chunk;
	int done = 0, err = 0;
	u32 count;

	if (bloom_ban_listing_most(listing) > arg->count)
		return -EMSGSIZE;
	chunk = kmalloc_array(LISTING_CHUNK, sizeof(*chunk), BLOOM_GFP);
	if (!chunk)
		return -ENOMEM;
	while (!err && (count = bloom_ban_listing_read(listing, chunk, LISTING_CHUNK))) {
		if (count > arg->count - done)
			err = -EMSGSIZE;
		else if (copy_to_user(to + done, chunk, count * sizeof(*chunk)))
			err = -EFAULT;
		else if (bloom_yield())
			err = -EINTR;
		done += count;
	}
	kfree(chunk);
	return err ? err : done;
}

static int copy_listing(struct bloom_ban_listing *listing, struct bloom_ioc_bans *arg)
{
	int count = copy_bans(listing, arg);
	u32 room = arg->comments_size;
	const char *comments = NULL;

	arg->count = count < 0 ? bloom_ban_listing_most(listing) : count;
	arg->comments_size = bloom_ban_listing_comments(listing, &comments);
	if (count < 0)
		return count;
	if (arg->comments_size > room)
		return -EMSGSIZE;
	if (comments && copy_to_user(u64_to_user_ptr(arg->comments), comments, arg->comments_size))
		return -EFAULT;
	return 0;
}

int bloom_chardev_ban_list(struct bloom_request *request)
{
	struct bloom_ioc_bans *arg = &request->arg.bans;
	struct bloom_ban_listing listing;
	int err;

	if (arg->flags || arg->pad)
		return -EINVAL;
	bloom_ban_listing_start(&listing, bloom_lookup_bans(request->bloom));
	err = copy_listing(&listing, arg);
	bloom_ban_listing_end(&listing);
	return err;
}

int bloom_chardev_ban_stats(struct bloom_request *request)
{
	bloom_bans_describe(bloom_lookup_bans(request->bloom), &request->arg.ban_stats);
	return 0;
}
