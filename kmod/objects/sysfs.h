/* SPDX-License-Identifier: GPL-2.0 */
/* The objects' directories in sysfs. These functions may sleep; the registry calls them. */
#ifndef BLOOM_OBJECTS_SYSFS_H
#define BLOOM_OBJECTS_SYSFS_H

#include "handle.h"

int bloom_sysfs_init(void);
void bloom_sysfs_exit(void);

int bloom_sysfs_add(struct bloom *bloom);

/* Removes the directory, and waits until nobody is reading its files. */
void bloom_sysfs_remove(struct bloom *bloom);

#endif /* BLOOM_OBJECTS_SYSFS_H */
