// SPDX-License-Identifier: GPL-2.0 OR MIT
/* For the benchmark: each program asks one contestant about the next of the queries. */
#include "bloom_kfuncs.h"
#include "contest.h"

#define FILTER	1
#define LIST	2

struct {
	__uint(type, BPF_MAP_TYPE_BLOOM_FILTER);
	__type(value, __u32);
} bloom SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(value_size, 1);
} hash SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_LPM_TRIE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(value_size, 1);
} trie SEC(".maps");

struct contest_state state;

static __always_inline struct contest_key *next_query(void)
{
	struct contest_key *query = &state.queries[state.next++ % CONTEST_QUERIES];

	asm volatile("" : "+r" (query));
	return query;
}

static __always_inline int pass(bool hit)
{
	if (hit)
		state.hits++;
	return XDP_PASS;
}

/* This has the work that all the others share, so that it can be subtracted. */
SEC("xdp") int idle(struct xdp_md *ctx)
{
	struct contest_key *key = next_query();

	return pass(key->bits);
}

SEC("xdp") int our_test(struct xdp_md *ctx)
{
	struct contest_key *key = next_query();

	return pass(bpf_xdp_bloom_test(ctx, FILTER, key->addr, 4) > 0);
}

SEC("xdp") int bloom_test(struct xdp_md *ctx)
{
	struct contest_key *key = next_query();

	return pass(!bpf_map_peek_elem(&bloom, key->addr));
}

SEC("xdp") int our_check4(struct xdp_md *ctx)
{
	struct contest_key *key = next_query();

	return pass(bpf_xdp_bloom_check(ctx, LIST, key->addr, 4) > 0);
}

SEC("xdp") int our_check6(struct xdp_md *ctx)
{
	struct contest_key *key = next_query();

	return pass(bpf_xdp_bloom_check(ctx, LIST, key->addr, 16) > 0);
}

SEC("xdp") int hash_check(struct xdp_md *ctx)
{
	struct contest_key *key = next_query();

	return pass(bpf_map_lookup_elem(&hash, key->addr));
}

SEC("xdp") int trie_check(struct xdp_md *ctx)
{
	struct contest_key *key = next_query();

	return pass(bpf_map_lookup_elem(&trie, key));
}

char licence[] SEC("license") = "Dual MIT/GPL";
