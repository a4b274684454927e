// SPDX-License-Identifier: MIT
/* Exchanging the contents of two names, of two files, or of a name and a file. */
#include "handle/device.h"
#include "handle/handle.h"
#include "swaps.h"

static int exchange_names(const char *name, const char *other)
{
	struct bloom_ioc_swap arg;
	int err = kb_device_name(arg.other, other);

	if (err)
		return err;
	return kb_device_call_once(BLOOM_IOC_SWAP, name, &arg);
}

static int swap_names(const char *name, const char *other)
{
	struct kbloom *check;
	/* The ioctl would not say which of the two is missing. */
	int err = kbloom_open(&check, other, KBLOOM_READ), swaps;

	kbloom_close(check);
	if (err)
		return err;
	swaps = kb_swaps_lock();
	kb_swaps_note(swaps, name);
	kb_swaps_note(swaps, other);
	err = exchange_names(name, other);
	kb_swaps_unlock(swaps);
	return err;
}

/* Locks in the order of the paths, so that two swaps cannot wait for each other. */
static int swap_files(const char *path, const char *other)
{
	char *real = kb_file_resolve(path), *other_real = kb_file_resolve(other);
	int order = real && other_real ? strcmp(real, other_real) : 1;
	struct kbloom *first, *second = nullptr;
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

/**
 * struct mixed_swap - a swap of a name and a file
 * @named: the name
 * @file: the file, with its old contents and the writer's turn
 * @draft: the file's new contents
 * @written: the name's image, as it went into @draft
 * @spare: a name that holds the file's old contents, and after the exchange the name's
 *
 * The file and the kernel cannot change in one step. So all that is slow or likely to fail comes
 * first, and the rename and the exchange follow each other at once; between the two, @spare has
 * what the file had.
 */
struct mixed_swap {
	struct kbloom *named;
	struct kbloom *file;
	struct kb_draft draft;
	struct kb_image written;
	char spare[BLOOM_NAME_SIZE];
};

static int write_image(struct mixed_swap *swap, struct kb_draft *draft,
		       const struct kb_image *image)
{
	struct bloom_body *body;
	int err = kb_image_load(image->data, image->size, &body);

	if (err)
		return err;
	if (body->ops != swap->file->body->ops)
		err = kb_explain(-EPROTOTYPE, swap->named->target);
	else
		err = kb_draft_write(draft, body);
	body->ops->free(body);
	return err;
}

static int prepare(struct mixed_swap *swap)
{
	int device = swap->named->device;
	int err = kb_device_image(device, swap->named->target, 0, &swap->written);

	if (!err)
		err = kb_draft_open_second(&swap->draft, &swap->file->draft);
	if (!err)
		err = write_image(swap, &swap->draft, &swap->written);
	if (!err)
		err = kb_device_load(device, swap->spare, swap->file->body, BLOOM_LOAD_CREATE, 0);
	return err;
}

/* Writes the file again if keys were added to the name while its image was being written. */
static int catch_up(struct mixed_swap *swap)
{
	struct kb_image image;
	int err = kb_device_image(swap->named->device, swap->spare, 0, &image);

	if (!err && (image.size != swap->written.size ||
		     memcmp(image.data, swap->written.data, image.size))) {
		err = write_image(swap, &swap->file->draft, &image);
		if (!err)
			err = kb_draft_rename(&swap->file->draft);
	}
	free(image.data);
	return err;
}

static int keep_spare(const struct mixed_swap *swap, int err, const char *whose)
{
	return kb_add(err, "; what %s had is now in the kernel as %s", whose, swap->spare);
}

static int exchange(struct mixed_swap *swap)
{
	const char *name = swap->named->target;
	int err = kb_draft_rename(&swap->draft);

	if (err) {
		kbloom_destroy(swap->spare);
		return err;
	}
	err = exchange_names(name, swap->spare);
	if (err)
		return keep_spare(swap, err, swap->file->target);
	err = catch_up(swap);
	if (err)
		return keep_spare(swap, err, name);
	kbloom_destroy(swap->spare);
	return kb_draft_sync(&swap->draft);
}

static int swap_mixed(const char *path, const char *name)
{
	struct mixed_swap swap = {};
	int err = kbloom_open(&swap.named, name, KBLOOM_WRITE);

	snprintf(swap.spare, sizeof(swap.spare), "%.40s.swap%llx", name, bloom_clock());
	if (!err)
		err = kbloom_open(&swap.file, path, KBLOOM_WRITE);
	if (!err) {
		int swaps = kb_swaps_lock();

		kb_swaps_note(swaps, name);
		err = prepare(&swap);
		if (!err)
			err = exchange(&swap);
		kb_swaps_unlock(swaps);
	}
	free(swap.written.data);
	kb_draft_close(&swap.draft);
	kbloom_close(swap.file);
	kbloom_close(swap.named);
	return err;
}

int kbloom_swap(const char *target, const char *other)
{
	if (kbloom_is_file(target))
		return kbloom_is_file(other) ? swap_files(target, other) :
					       swap_mixed(target, other);
	return kbloom_is_file(other) ? swap_mixed(other, target) : swap_names(target, other);
}
