// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/image.h"
#include "device.h"
#include "error.h"

#define DEVICE "/dev/bloom"

struct memory_stream {
	struct bloom_stream stream;
	u8 *data;
};

int kb_device_open(void)
{
	int device = open(DEVICE, O_RDONLY | O_CLOEXEC);

	if (device >= 0)
		return device;
	if (errno == ENOENT || errno == ENODEV || errno == ENXIO)
		return kb_fail(-ENODEV,
			       "the bloom module is not loaded: run modprobe bloom, or name a file (with a / or the ending .bloom)");
	if (errno == EACCES)
		return kb_fail(-EACCES, DEVICE ": permission denied: be root, or in the group bloom");
	return kb_fail_system(DEVICE, "open");
}

int kb_device_name(char field[BLOOM_NAME_SIZE], const char *name)
{
	memset(field, 0, BLOOM_NAME_SIZE);
	memcpy(field, name, strnlen(name, BLOOM_NAME_SIZE));
	if (bloom_name_valid(field))
		return 0;
	return kb_fail(-EINVAL,
		       "bad name \"%.80s\": use 1 to 63 letters, digits, '_', '-' or '.', the first not '-' or '.'",
		       name);
}

int kb_device_call(int device, unsigned long request, const char *name, void *arg)
{
	int ret = kb_device_name(arg, name);

	if (ret)
		return ret;
	ret = ioctl(device, request, arg);
	return ret < 0 ? kb_explain(-errno, name) : ret;
}

static int ask(unsigned long request, const char *name, void *arg)
{
	int device = kb_device_open(), ret;

	if (device < 0)
		return device;
	ret = ioctl(device, request, arg);
	if (ret < 0)
		ret = kb_explain(-errno, name);
	close(device);
	return ret;
}

int kb_device_call_once(unsigned long request, const char *name, void *arg)
{
	return kb_device_name(arg, name) ?: ask(request, name, arg);
}

int kb_device_ask(unsigned long request, void *arg)
{
	return ask(request, NULL, arg);
}

int kb_device_next(unsigned long request, void *arg)
{
	int err = ask(request, NULL, arg);

	return err == -ENOENT ? 0 : err ?: 1;
}

static int move_out(struct bloom_stream *stream, void *data, size_t len, u64 at)
{
	memcpy(container_of(stream, struct memory_stream, stream)->data + at, data, len);
	return 0;
}

static int move_in(struct bloom_stream *stream, void *data, size_t len, u64 at)
{
	memcpy(data, container_of(stream, struct memory_stream, stream)->data + at, len);
	return 0;
}

/* Calls @save with more room until the image fits: it can grow between two calls. */
static int save_to_memory(struct memory_stream *image, u64 *room,
			  int (*save)(struct memory_stream *image, void *source), void *source)
{
	int err;

	while ((err = save(image, source)) == -EMSGSIZE) {
		bloom_host_free(NULL, image->data, *room);
		*room = image->stream.size;
		image->data = bloom_host_alloc(NULL, *room);
		if (IS_ERR(image->data)) {
			image->data = NULL;
			*room = 0;
			return -ENOMEM;
		}
	}
	return err;
}

struct named {
	struct bloom_ioc_image arg;
	int device;
};

static int save_named(struct memory_stream *image, void *source)
{
	struct named *named = source;
	int err;

	named->arg.data = (uintptr_t)image->data;
	named->arg.size = image->stream.size;
	err = ioctl(named->device, BLOOM_IOC_SAVE, &named->arg) ? -errno : 0;
	image->stream.size = named->arg.size;
	return err;
}

static int save_body(struct memory_stream *image, void *body)
{
	image->stream.move = move_out;
	return bloom_image_save(body, &image->stream);
}

static int copy_through_image(int (*save)(struct memory_stream *image, void *source),
			      void *source, struct bloom_body **copy)
{
	struct memory_stream image = {};
	u64 room = 0;
	int err = save_to_memory(&image, &room, save, source);

	if (!err) {
		image.stream.move = move_in;
		*copy = bloom_image_load(&image.stream, NULL);
		err = IS_ERR(*copy) ? PTR_ERR(*copy) : 0;
	}
	bloom_host_free(NULL, image.data, room);
	return err;
}

int kb_body_copy(struct bloom_body *body, struct bloom_body **copy)
{
	return kb_explain(copy_through_image(save_body, body, copy), NULL);
}

int kb_device_save(int device, const char *name, u32 mode, struct bloom_body **body)
{
	struct named named = { .arg.mode = mode, .device = device };

	return kb_device_name(named.arg.name, name) ?:
	       kb_explain(copy_through_image(save_named, &named, body), name);
}

int kb_device_load(int device, const char *name, struct bloom_body *body, u32 mode, u64 stamp)
{
	struct bloom_ioc_image arg = { .mode = mode, .stamp = stamp };
	struct memory_stream image = {};
	u64 room = 0;
	int err = kb_explain(save_to_memory(&image, &room, save_body, body), name);

	arg.data = (uintptr_t)image.data;
	arg.size = image.stream.size;
	if (!err)
		err = kb_device_call(device, BLOOM_IOC_LOAD, name, &arg);
	bloom_host_free(NULL, image.data, room);
	return err;
}
