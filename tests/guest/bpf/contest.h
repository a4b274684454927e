/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The memory that tests/bench/bpf_kfunc.c shares with the programs in contest.bpf.c. */
#ifndef BLOOM_TESTS_CONTEST_H
#define BLOOM_TESTS_CONTEST_H

#include <linux/types.h>

#define CONTEST_QUERIES 8192

/* An address or a network, laid out as an LPM trie's key. IPv4 takes four bytes of @addr. */
struct contest_key {
	__u32 bits;
	__u8 addr[16];
};

struct contest_state {
	__u32 next;
	__u32 hits;
	struct contest_key queries[CONTEST_QUERIES];
};

#endif /* BLOOM_TESTS_CONTEST_H */
