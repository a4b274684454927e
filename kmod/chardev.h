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
int bloom_chardev_key(struct bloom *bloom, enum bloom_key_op op, const struct bloom_ioc_key *arg);
int bloom_chardev_batch(struct bloom *bloom, enum bloom_key_op op, struct bloom_ioc_batch *arg);

#endif /* BLOOM_CHARDEV_H */
