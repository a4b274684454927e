/* SPDX-License-Identifier: MIT */
/* The way to the kernel's filters. */
#ifndef KBLOOM_DEVICE_H
#define KBLOOM_DEVICE_H

#include "in_memory.h"

/* Returns a descriptor. */
int kb_device_open(void);

/* Checks @name and pads it into @field. */
int kb_device_name(char field[BLOOM_NAME_SIZE], const char *name);

/* Explains a failure as one of @name. */
int kb_device_ioctl(int device, unsigned long request, const char *name, void *arg);

/* An ioctl whose argument starts with a name, which this fills in. */
int kb_device_call(int device, unsigned long request, const char *name, void *arg);

/* The same on a descriptor of its own. */
int kb_device_call_once(unsigned long request, const char *name, void *arg);

/* An ioctl without a name, on a descriptor of its own. */
int kb_device_ask(unsigned long request, void *arg);

/* The same for one that steps through a table: returns 1, or 0 after the last. */
int kb_device_next(unsigned long request, void *arg);

/* @mode and @stamp are those of struct bloom_ioc_image. */
int kb_device_image(int device, const char *name, u32 mode, struct kb_image *image);
int kb_device_save(int device, const char *name, u32 mode, struct bloom_body **body);
int kb_device_load(int device, const char *name, struct bloom_body *body, u32 mode, u64 stamp);

int kb_device_damaged(int device, const char *name);

#endif /* KBLOOM_DEVICE_H */
