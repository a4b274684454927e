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

#endif /* _UAPI_XT_BLOOM_H */
