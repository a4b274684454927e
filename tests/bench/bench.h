/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BLOOM_BENCH_H
#define BLOOM_BENCH_H

#include <linux/printk.h>

#define BENCH_ROUNDS	5
#define MAX_NETS	7

/* Times are in picoseconds. */
static inline void bench_report(const char *group, const char *title, u64 ours, u64 peer,
				const char *peer_name)
{
	pr_info("sample\t%s\t%s\t%llu.%03llu\t%llu.%03llu\t%s\tns\n", group, title, ours / 1000,
		ours % 1000, peer / 1000, peer % 1000, peer_name);
}

struct bloom_span;
struct net;

/* Gives the first MAX_NETS namespaces in the order of their making, and returns their number. */
int bench_list_nets(struct net **nets);

/* Whether the guest's clock counts instructions, one for each nanosecond. */
extern bool bench_counting;

/* Each takes the @count lines of a file, as spans of its @text. */
int bench_addresses(const char *title, const char *text, const struct bloom_span *lines, u32 count);
int bench_hook(const char *title, const char *text, const struct bloom_span *lines, u32 count);
int bench_wire(const char *title, const char *text, const struct bloom_span *names, u32 count);

int bench_scope(const char *title);

#endif /* BLOOM_BENCH_H */
