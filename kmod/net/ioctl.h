/* SPDX-License-Identifier: GPL-2.0 */
/* The ioctls that concern packets. The module hands this table to the device as it starts. */
#ifndef BLOOM_NET_IOCTL_H
#define BLOOM_NET_IOCTL_H

#include "chardev/chardev.h"

extern const struct bloom_command bloom_net_commands[BLOOM_COMMANDS];

#endif /* BLOOM_NET_IOCTL_H */
