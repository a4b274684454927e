/* SPDX-License-Identifier: GPL-2.0 */
/*
 * /dev/bloom. chardev.c checks permissions, copies each ioctl's structure in and out, and calls its
 * entry in a table of commands. All of this runs in process context and may sleep.
 */
#ifndef BLOOM_CHARDEV_H
#define BLOOM_CHARDEV_H

#include "objects/handle.h"

enum bloom_key_op {
	BLOOM_OP_TEST,
	BLOOM_OP_ADD,
	BLOOM_OP_REMOVE,
};

/* An ioctl's structure. Each one that has a name starts with it. */
union bloom_argument {
	char name[BLOOM_NAME_SIZE];
	struct bloom_info info;
	struct bloom_ioc_create create;
	struct bloom_ioc_swap swap;
	struct bloom_ioc_key key;
	struct bloom_ioc_batch batch;
	struct bloom_ioc_image image;
	struct bloom_ioc_check check;
	struct bloom_ioc_source source;
	struct bloom_ioc_bans bans;
	struct bloom_ban_stats ban_stats;
	struct bloom_rule_spec rule;
	struct bloom_inspection inspection;
	struct bloom_event_stats event_stats;
};

/**
 * struct bloom_file - one opening of the device
 * @net: the namespace in which it was opened
 * @bound_id: the id of the filter that BLOOM_IOC_BIND chose, or zero. It holds no reference.
 */
struct bloom_file {
	struct net *net;
	unsigned long bound_id;
};

/**
 * struct bloom_request - one call of an ioctl
 * @file: the open file
 * @net: the namespace of @file
 * @bloom: NULL, or a reference to the named handle, which is dropped after the call
 * @op: copied from the command
 * @arg: the kernel's copy of the caller's structure
 */
struct bloom_request {
	struct bloom_file *file;
	struct net *net;
	struct bloom *bloom;
	enum bloom_key_op op;
	union bloom_argument arg;
};

/**
 * struct bloom_command - one ioctl
 * @run: carries it out
 * @undo: if not NULL, takes back a positive result that could not be copied to the caller
 * @number: its number, with the size that this module knows
 * @unprivileged: whether it needs no CAP_NET_ADMIN
 * @named: whether the name must exist; @run then gets its handle
 * @type: if not NULL, the type of body that the name must have
 * @op: what to do with keys
 */
struct bloom_command {
	int (*run)(struct bloom_request *request);
	int (*undo)(struct bloom_request *request);
	unsigned int number;
	bool unprivileged;
	bool named;
	const struct bloom_body_ops *type;
	enum bloom_key_op op;
};

/* A table of commands has this many entries, and is indexed by the ioctl's number. */
#define BLOOM_COMMANDS 48
#define BLOOM_COMMAND(name, ...) \
	[_IOC_NR(BLOOM_IOC_##name)] = { .number = BLOOM_IOC_##name, __VA_ARGS__ }

/* @more_commands is the table of the layer above, which has the rules. */
int bloom_chardev_init(const struct bloom_command *more_commands);
void bloom_chardev_exit(void);

/* These fetch the keys from user space. */
int bloom_chardev_key(struct net *net, enum bloom_key_op op, const struct bloom_ioc_key *arg);
long bloom_chardev_test_bound(struct bloom_file *file, const void __user *key, u32 len);
long bloom_chardev_add_bound(struct bloom_file *file, const void __user *key, u32 len);
int bloom_chardev_batch(struct bloom *bloom, enum bloom_key_op op, struct bloom_ioc_batch *arg);
int bloom_chardev_check(struct bloom *bloom, struct bloom_ioc_check *arg);

/* @bloom is NULL if the name is free. */
int bloom_chardev_load(struct net *net, struct bloom *bloom, const struct bloom_ioc_image *arg);
int bloom_chardev_save(struct bloom *bloom, struct bloom_ioc_image *arg);

/* The commands for the bans of the request's list. */
int bloom_chardev_ban(struct bloom_request *request);
int bloom_chardev_unban(struct bloom_request *request);
int bloom_chardev_ban_list(struct bloom_request *request);
int bloom_chardev_ban_stats(struct bloom_request *request);

#endif /* BLOOM_CHARDEV_H */
