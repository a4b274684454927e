// SPDX-License-Identifier: MIT
/* Wraps the ioctls of /dev/bloom, and gives their errors a message. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "device.h"
#include "diagnose.h"
#include "file.h"

int kb_device_open(void)
{
	int device = kb_open(AT_FDCWD, KB_DEVICE, O_RDONLY);

	return device >= 0 ? device : kb_explain_no_device();
}

int kb_device_name(char field[BLOOM_NAME_SIZE], const char *name)
{
	memset(field, 0, BLOOM_NAME_SIZE);
	memcpy(field, name, strnlen(name, BLOOM_NAME_SIZE));
	if (bloom_name_valid(field))
		return 0;
	return kb_fail(
		-EINVAL,
		"bad name '%.80s': use 1 to 63 letters, digits, _, - or dots, the first no - or dot",
		name);
}

int kb_device_ioctl(int device, unsigned long request, const char *name, void *arg)
{
	int ret = ioctl(device, request, arg);

	return ret < 0 ? kb_explain_ioctl(-errno, name) : ret;
}

int kb_device_call(int device, unsigned long request, const char *name, void *arg)
{
	int err = kb_device_name(arg, name);

	if (err)
		return err;
	return kb_device_ioctl(device, request, name, arg);
}

static int ask(unsigned long request, const char *name, void *arg)
{
	int device = kb_device_open(), ret;

	if (device < 0)
		return device;
	ret = kb_device_ioctl(device, request, name, arg);
	close(device);
	return ret;
}

int kb_device_call_once(unsigned long request, const char *name, void *arg)
{
	int err = kb_device_name(arg, name);

	if (err)
		return err;
	return ask(request, name, arg);
}

int kb_device_ask(unsigned long request, void *arg)
{
	return ask(request, NULL, arg);
}

int kb_device_next(unsigned long request, void *arg)
{
	int err = ask(request, NULL, arg);

	if (err == -ENOENT)
		return 0;
	return err ? err : 1;
}

int kb_device_image(int device, const char *name, u32 mode, struct kb_image *image)
{
	struct bloom_ioc_image arg = { .mode = mode };
	int err;

	/* The first call only learns the size. Repeat, since the image can grow between calls. */
	*image = (struct kb_image){};
	while ((err = kb_device_call(device, BLOOM_IOC_SAVE, name, &arg)) == -EMSGSIZE) {
		err = kb_image_resize(image, arg.size);
		if (err)
			break;
		arg.data = (uintptr_t)image->data;
	}
	image->size = arg.size;
	return err;
}

int kb_device_save(int device, const char *name, u32 mode, struct bloom_body **body)
{
	struct kb_image image;
	int err = kb_device_image(device, name, mode, &image);

	if (!err)
		err = kb_image_load(image.data, image.size, body);
	free(image.data);
	return err;
}

int kb_device_load(int device, const char *name, struct bloom_body *body, u32 mode, u64 stamp)
{
	struct kb_image image;
	int err = kb_image_save(body, &image);
	struct bloom_ioc_image arg = {
		.data = (uintptr_t)image.data, .size = image.size, .mode = mode, .stamp = stamp,
		.flags = body->damaged ? BLOOM_IMAGE_DAMAGED : 0,
	};

	if (!err)
		err = kb_device_call(device, BLOOM_IOC_LOAD, name, &arg);
	free(image.data);
	return err;
}

int kb_device_damaged(int device, const char *name)
{
	struct bloom_ioc_name arg;
	int ret = kb_device_call(device, BLOOM_IOC_DAMAGED, name, &arg);

	/* An older module lacks this ioctl, and may still be loaded after an upgrade. */
	return ret == -ENOTTY ? 0 : ret;
}
