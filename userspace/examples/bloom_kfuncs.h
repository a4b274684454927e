/* SPDX-License-Identifier: MIT */
/*
 * What bloom.ko offers to XDP and TC programs, which need a GPL-compatible licence.
 *
 * @id is what "bloomctl info" shows, in the namespace of the packet's interface.
 * It stays through loads and swaps, and is never used again. Each call may return
 * -ENOENT, -EPROTOTYPE for a filter in place of a list or the reverse, or -EINVAL.
 */
#ifndef BLOOM_KFUNCS_H
#define BLOOM_KFUNCS_H

#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

/* 1 if the key may be in the filter, else 0. */
extern int bpf_xdp_bloom_test(struct xdp_md *ctx, __u64 id, const void *key, __u32 len) __ksym;
extern int bpf_skb_bloom_test(struct __sk_buff *ctx, __u64 id, const void *key, __u32 len) __ksym;

/* Adds the key, to a full filter too. 1 if it was certainly not there, else 0. */
extern int bpf_xdp_bloom_add(struct xdp_md *ctx, __u64 id, const void *key, __u32 len) __ksym;
extern int bpf_skb_bloom_add(struct __sk_buff *ctx, __u64 id, const void *key, __u32 len) __ksym;

/* 1 if the blocklist blocks the address, of 4 or 16 bytes in network order, else 0. */
extern int bpf_xdp_bloom_check(struct xdp_md *ctx, __u64 id, const void *addr, __u32 len) __ksym;
extern int bpf_skb_bloom_check(struct __sk_buff *ctx, __u64 id, const void *addr, __u32 len) __ksym;

#endif /* BLOOM_KFUNCS_H */
