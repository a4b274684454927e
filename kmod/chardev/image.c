// SPDX-License-Identifier: GPL-2.0
/* Whole images, to and from user space. */
#include <linux/uaccess.h>

#include "chardev.h"
#include "objects/registry.h"
#include "shared/load.h"
#include "shared/blocklist/list.h"
#include "shared/filter/filter.h"

struct user_stream {
	struct bloom_stream stream;
	u8 __user *data;
};

static int move_out(struct bloom_stream *stream, void *data, size_t len, u64 at)
{
	u8 __user *image = container_of(stream, struct user_stream, stream)->data;

	return copy_to_user(image + at, data, len) ? -EFAULT : 0;
}

static int move_in(struct bloom_stream *stream, void *data, size_t len, u64 at)
{
	u8 __user *image = container_of(stream, struct user_stream, stream)->data;

	return copy_from_user(data, image + at, len) ? -EFAULT : 0;
}

/* Takes over the reference to @body, and returns one to a list of its typed entries. */
static struct bloom_body *typed_part(struct bloom_body *body)
{
	struct bloom_list *part = NULL;
	int err = -EPROTOTYPE;

	if (body->ops == &bloom_list_ops) {
		part = bloom_list_alloc(&body->res.charge);
		err = -ENOMEM;
	}
	if (part)
		bloom_list_share(part, bloom_list_of(body), true);
	bloom_body_put(body);
	return part ? &part->body : ERR_PTR(err);
}

int bloom_chardev_save(struct bloom *bloom, struct bloom_ioc_image *arg)
{
	struct user_stream user = {
		.stream = { .move = move_out, .size = arg->size },
		.data = u64_to_user_ptr(arg->data),
	};
	struct bloom_body *body;
	int err;

	if ((arg->mode && arg->mode != BLOOM_LOAD_TYPED) || arg->flags || arg->stamp)
		return -EINVAL;
	body = bloom_body_get(bloom);
	if (arg->mode)
		body = typed_part(body);
	if (IS_ERR(body))
		return PTR_ERR(body);
	/* A filter's image would pass for the real one, and miss its keys. */
	err = body->damaged && body->ops == &bloom_filter_ops ? -EUCLEAN :
	      bloom_image_save(body, &user.stream);
	bloom_body_put(body);
	arg->size = user.stream.size;
	return err;
}

static int merge_image(struct bloom *bloom, struct bloom_body *image, enum bloom_merge_op op)
{
	struct bloom_body *body = bloom_body_get(bloom);
	int err = -EPROTOTYPE;

	if (body->ops == &bloom_filter_ops && image->ops == &bloom_filter_ops)
		err = bloom_filter_merge(bloom_filter_of(body), bloom_filter_of(image), op);
	bloom_body_put(body);
	bloom_body_put(image);
	return err;
}

/* A list's memory is in its sets, of which a load may replace only some. */
static struct bloom_charge charge_for(struct bloom *bloom, enum bloom_load_mode mode)
{
	struct bloom_charge charge = bloom_handle_charge(bloom);
	struct bloom_body *body = bloom_body_get(bloom);
	const struct bloom_set *set;
	unsigned int rank;

	for (rank = 0; body->ops == &bloom_list_ops && rank < BLOOM_RANKS; rank++) {
		set = bloom_list_of(body)->sets[rank];
		if (set &&
		    mode != (BLOOM_TYPED_RANKS & BIT(rank) ? BLOOM_LOAD_FEED : BLOOM_LOAD_TYPED))
			charge.credit += set->res.bytes;
	}
	bloom_body_put(body);
	return charge;
}

int bloom_chardev_load(struct net *net, struct bloom *bloom, const struct bloom_ioc_image *arg)
{
	bool merging = arg->mode == BLOOM_LOAD_UNION || arg->mode == BLOOM_LOAD_INTERSECT;
	struct user_stream user = {
		.stream = { .move = move_in, .size = arg->size },
		.data = u64_to_user_ptr(arg->data),
	};
	struct bloom_charge charge;
	struct bloom_body *body;

	if (arg->mode > BLOOM_LOAD_TYPED ||
	    arg->flags & ~(arg->mode == BLOOM_LOAD_CREATE ? BLOOM_IMAGE_DAMAGED : 0) ||
	    (arg->stamp && arg->mode != BLOOM_LOAD_TYPED))
		return -EINVAL;
	if (bloom && arg->mode == BLOOM_LOAD_CREATE)
		return -EEXIST;
	if (!bloom && (merging || arg->mode == BLOOM_LOAD_TYPED))
		return -ENOENT;

	charge = bloom ? charge_for(bloom, arg->mode) : bloom_registry_charge(net);
	body = bloom_image_load(&user.stream, &charge);
	if (IS_ERR(body))
		return PTR_ERR(body);
	body->damaged = arg->flags & BLOOM_IMAGE_DAMAGED;
	if (merging)
		return merge_image(bloom, body,
				   arg->mode == BLOOM_LOAD_UNION ? BLOOM_UNION : BLOOM_INTERSECT);
	if (arg->mode == BLOOM_LOAD_TYPED)
		return bloom_handle_replace(bloom, body, arg->mode, arg->stamp);
	return bloom_registry_publish(net, arg->name, body, arg->mode);
}
