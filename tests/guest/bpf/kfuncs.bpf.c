// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Each program packs its calls' answers into its return value. The filter has id 1. */
#include <linux/errno.h>

#include "bloom_kfuncs.h"

#define ANSWERS(kind, ctx, key) ({							\
	int before = bpf_##kind##_bloom_test(ctx, 1, key, 3);				\
	int added = bpf_##kind##_bloom_add(ctx, 1, key, 3);				\
											\
	before | added << 1 | bpf_##kind##_bloom_test(ctx, 1, key, 3) << 2 |		\
	(bpf_##kind##_bloom_test(ctx, 2, key, 3) == -ENOENT) << 3 |			\
	(bpf_##kind##_bloom_check(ctx, 1, key, 4) == -EPROTOTYPE) << 4;			\
})

SEC("xdp")
int from_xdp(struct xdp_md *ctx)
{
	char key[] = "xdp";

	return ANSWERS(xdp, ctx, key);
}

SEC("tc")
int from_tc(struct __sk_buff *ctx)
{
	char key[] = "skb";

	return ANSWERS(skb, ctx, key);
}

char licence[] SEC("license") = "Dual MIT/GPL";
