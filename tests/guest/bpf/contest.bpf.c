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

#define PROGRAM(name, hit)				\
	SEC("xdp") int name(struct xdp_md *ctx)		\
	{						\
		struct contest_key *key = next_query();	\
							\
		return pass(hit);			\
	}

/* This has the work that all the others share, so that it can be subtracted. */
PROGRAM(idle, key->bits)

PROGRAM(our_test, bpf_xdp_bloom_test(ctx, FILTER, key->addr, 4) > 0)
PROGRAM(bloom_test, !bpf_map_peek_elem(&bloom, key->addr))

PROGRAM(our_check4, bpf_xdp_bloom_check(ctx, LIST, key->addr, 4) > 0)
PROGRAM(our_check6, bpf_xdp_bloom_check(ctx, LIST, key->addr, 16) > 0)
PROGRAM(hash_check, bpf_map_lookup_elem(&hash, key->addr))
PROGRAM(trie_check, bpf_map_lookup_elem(&trie, key))

char licence[] SEC("license") = "Dual MIT/GPL";
