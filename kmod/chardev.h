/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BLOOM_CHARDEV_H
#define BLOOM_CHARDEV_H

#include "handle.h"

enum bloom_key_op {
	BLOOM_OP_TEST,
	BLOOM_OP_ADD,
	BLOOM_OP_REMOVE,
};

int bloom_chardev_init(void);
void bloom_chardev_exit(void);

/* These fetch the keys from user space. */
int bloom_chardev_key(struct net *net, enum bloom_key_op op, const struct bloom_ioc_key *arg);
int bloom_chardev_batch(struct bloom *bloom, enum bloom_key_op op, struct bloom_ioc_batch *arg);
int bloom_chardev_check(struct bloom *bloom, struct bloom_ioc_check *arg);

/* @bloom is NULL if the name is free. */
int bloom_chardev_load(struct net *net, struct bloom *bloom, const struct bloom_ioc_image *arg);
int bloom_chardev_save(struct bloom *bloom, struct bloom_ioc_image *arg);

#endif /* BLOOM_CHARDEV_H */
