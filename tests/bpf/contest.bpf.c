// SPDX-License-Identifier: GPL-2.0 OR MIT
/* For the benchmark: each program asks about the next of a run of keys. */
#include "bloom_kfuncs.h"

#define FILTER	1
#define LIST	2

struct {
	__uint(type, BPF_MAP_TYPE_BLOOM_FILTER);
	__type(value, __u32);
} bloom SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u32);
	__type(value, __u8);
} hash SEC(".maps");

__u32 state[2];

#define CONTESTANT(name, listed)				\
	SEC("xdp")						\
	int name(struct xdp_md *ctx)				\
	{							\
		__u32 key = state[0]++ * 0x9e3779b1;		\
								\
		asm volatile("" : : "r" (&key) : "memory");	\
		state[1] += (listed);				\
		return XDP_PASS;				\
	}

CONTESTANT(idle, 0)
CONTESTANT(our_test, bpf_xdp_bloom_test(ctx, FILTER, &key, sizeof(key)) > 0)
CONTESTANT(map_test, !bpf_map_peek_elem(&bloom, &key))
CONTESTANT(our_check, bpf_xdp_bloom_check(ctx, LIST, &key, sizeof(key)) > 0)
CONTESTANT(map_check, !!bpf_map_lookup_elem(&hash, &key))

char licence[] SEC("license") = "Dual MIT/GPL";
