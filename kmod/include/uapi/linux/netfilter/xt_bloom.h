/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/* The argument of the iptables match "bloom" and the target "BLOOM". */
#ifndef _UAPI_XT_BLOOM_H
#define _UAPI_XT_BLOOM_H

#include <linux/bloom.h>

#define XT_BLOOM_INVERT 1

/* For the match and the target. @matches is a mask of enum bloom_packet_match. */
struct xt_bloom_info {
	char name[BLOOM_NAME_SIZE];
	__u32 matches;
	__u32 flags;

	/* Used only inside the kernel; user space leaves it zero. */
	struct bloom_matcher *matcher __attribute__((aligned(8)));
};

/**
 * struct xt_bloom_target_info - revision 1 of the target
 * @seconds: how long a blocklist bans the addresses, or zero to add them to a filter
 * @pad: zero
 * @info: the list or filter, and which addresses
 * @list: used only inside the kernel; user space leaves it zero
 */
struct xt_bloom_target_info {
	__u32 seconds;
	__u32 pad;
	struct xt_bloom_info info;
	struct bloom_blocklist *list __attribute__((aligned(8)));
};

#endif /* _UAPI_XT_BLOOM_H */
