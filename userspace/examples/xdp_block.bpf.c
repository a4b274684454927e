// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Drops untagged IPv4 and IPv6 frames whose source a blocklist blocks. */
#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/ipv6.h>

#include "bloom_kfuncs.h"
#include <bpf/bpf_endian.h>

/* The loader sets this. */
__u64 list_id = 1;

SEC("xdp")
int xdp_block(struct xdp_md *ctx)
{
	struct ethhdr *frame = (void *)(long)ctx->data;
	struct ipv6hdr *ip6 = (void *)(frame + 1);
	struct iphdr *ip = (void *)(frame + 1);
	void *end = (void *)(long)ctx->data_end;
	int blocked = 0;

	if ((void *)(ip + 1) > end)
		return XDP_PASS;
	if (frame->h_proto == bpf_htons(ETH_P_IP))
		blocked = bpf_xdp_bloom_check(ctx, list_id, &ip->saddr, sizeof(ip->saddr));
	else if (frame->h_proto == bpf_htons(ETH_P_IPV6) && (void *)(ip6 + 1) <= end)
		blocked = bpf_xdp_bloom_check(ctx, list_id, &ip6->saddr, sizeof(ip6->saddr));
	return blocked > 0 ? XDP_DROP : XDP_PASS;
}

char licence[] SEC("license") = "Dual MIT/GPL";
