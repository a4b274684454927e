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

static __always_inline __u32 *next_key(__u32 *key)
{
	*key = state[0]++ * 0x9e3779b1;
	asm volatile("" : : "r" (key) : "memory");
	return key;
}

static __always_inline int count(__u32 hit)
{
	state[1] += hit;
	return XDP_PASS;
}

#define KEY next_key(&(__u32){ 0 })

SEC("xdp") int idle(struct xdp_md *ctx)
{
	return count(!KEY);
}

SEC("xdp") int our_test(struct xdp_md *ctx)
{
	return count(bpf_xdp_bloom_test(ctx, FILTER, KEY, sizeof(__u32)) > 0);
}

SEC("xdp") int map_test(struct xdp_md *ctx)
{
	return count(!bpf_map_peek_elem(&bloom, KEY));
}

SEC("xdp") int our_check(struct xdp_md *ctx)
{
	return count(bpf_xdp_bloom_check(ctx, LIST, KEY, sizeof(__u32)) > 0);
}

SEC("xdp") int map_check(struct xdp_md *ctx)
{
	return count(!!bpf_map_lookup_elem(&hash, KEY));
}

char licence[] SEC("license") = "Dual MIT/GPL";
