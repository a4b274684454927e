/* SPDX-License-Identifier: MIT */
/*
 * The library's calls to /dev/bloom. Each returns a negative errno value if it fails, and then
 * sets this thread's message. They keep no state. @device is a descriptor from kb_device_open().
 */
#ifndef KBLOOM_HANDLE_DEVICE_H
#define KBLOOM_HANDLE_DEVICE_H

#include "in_memory.h"

/* Returns a descriptor, which the caller closes. */
[[nodiscard]] int kb_device_open(void);

/* Checks @name and pads it into @field. */
[[nodiscard]] int kb_device_name(char field[BLOOM_NAME_SIZE], const char *name);

/* Makes any ioctl. @name, which may be NULL, is only for the message. */
int kb_device_ioctl(int device, unsigned long request, const char *name, void *arg);

/* Makes an ioctl whose argument starts with a name, after writing @name there. */
int kb_device_call(int device, unsigned long request, const char *name, void *arg);

/* As kb_device_call(), but opens and closes the device itself. */
int kb_device_call_once(unsigned long request, const char *name, void *arg);

/* Opens the device for one ioctl that takes no name. */
int kb_device_ask(unsigned long request, void *arg);

/* As kb_device_ask(), for an ioctl that steps through a table. Returns 1, or 0 after the last. */
int kb_device_next(unsigned long request, void *arg);

/*
 * These fetch an object's contents as an image or as a body, and send a body to the kernel. @mode
 * and @stamp are those of struct bloom_ioc_image.
 */
int kb_device_image(int device, const char *name, u32 mode, struct kb_image *image);
int kb_device_save(int device, const char *name, u32 mode, struct bloom_body **body);
int kb_device_load(int device, const char *name, struct bloom_body *body, u32 mode, u64 stamp);

/* Returns 1 if @name is a stand-in for contents that could not be restored, and else 0. */
int kb_device_damaged(int device, const char *name);

#endif /* KBLOOM_HANDLE_DEVICE_H */
