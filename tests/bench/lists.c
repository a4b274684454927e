// SPDX-License-Identifier: GPL-2.0
/* Blocklists and rules beside ipset and nftables. tests/bench/guest sets them up. */
#include <linux/bloom.h>
#include <linux/delay.h>
#include <linux/inet.h>
#include <linux/kernel_read_file.h>
#include <linux/netfilter/ipset/ip_set.h>
#include <linux/sizes.h>
#include <net/netfilter/nf_tables_core.h>

#include "bench.h"

#define PASS_QUERIES	1000000

struct trial {
	char *text;
	u32 count;
	struct bloom_span *lines;
	__be32 *addresses;
	struct sk_buff *skb;
	struct nf_hook_state state;

	struct bloom_blocklist *list;
	struct bloom *filter;
	ip_set_id_t ipset;
	const struct nft_set *nft_set;
	u64 hits;
};

/* Each contestant gets a loop of its own, so that nobody pays for an indirect call. */
#define CONTESTANT(name, setup, listed)				\
	static noinline void name(struct trial *t)		\
	{							\
		struct iphdr *ip = ip_hdr(t->skb);		\
		u32 i, hits = 0;				\
		setup;						\
								\
		for (i = 0; i < t->count; i++) {		\
			ip->saddr = t->addresses[i];		\
			hits += !!(listed);			\
		}						\
		t->hits += hits;				\
	}

#define LINE t->text + t->lines[i].offset, t->lines[i].len

#define IPSET_SETUP										\
	struct xt_action_param par = { .state = &t->state };					\
	struct ip_set_adt_opt opt = { NFPROTO_IPV4, IPSET_DIM_ONE, IPSET_DIM_ONE_SRC,		\
				      .ext.timeout = UINT_MAX }

CONTESTANT(by_list, (void)0, bloom_blocks_ipv4(t->list, ip->saddr))
CONTESTANT(by_ipset, IPSET_SETUP, ip_set_test(t->ipset, t->skb, &par, &opt))
CONTESTANT(by_nft, (void)0, nft_set_do_lookup(&init_net, t->nft_set, (u32 *)&ip->saddr))
CONTESTANT(by_name, (void)0, bloom_blocks_name(t->list, LINE))
CONTESTANT(by_filter, (void)0, bloom_test(t->filter, LINE))
CONTESTANT(by_hook, const struct nf_hook_entries *hooks =
		rcu_dereference(t->state.net->nf.hooks_ipv4[NF_INET_LOCAL_IN]),
	   hooks && nf_hook_slow(t->skb, &t->state, hooks, 0) != 1)

/* Picoseconds a query. Leaves the hits of one pass in the trial. */
static u64 timed(struct trial *t, void (*contestant)(struct trial *t))
{
	u64 start, done;

	local_bh_disable();
	rcu_read_lock();
	start = ktime_get_ns();
	for (done = 0; done < PASS_QUERIES; done += t->count) {
		t->hits = 0;
		contestant(t);
	}
	start = ktime_get_ns() - start;
	rcu_read_unlock();
	local_bh_enable();
	return div64_u64(start * 1000, done);
}

/* The set is the first of the table whose chain is on the input hook. */
static const struct nft_set *find_nft_set(void)
{
	const struct nf_hook_entries *hooks =
		rcu_access_pointer(init_net.nf.hooks_ipv4[NF_INET_LOCAL_IN]);
	const struct nft_chain *chain = hooks->hooks[0].priv;

	return list_first_entry(&chain->table->sets, struct nft_set, list);
}

static int look_up(struct trial *t, const char *title)
{
	u64 ours, ipset, nft, hits[2];
	const struct {
		struct nlattr head;
		char text[4];
	} name = { { .nla_len = NLA_HDRLEN + 2 }, "l" };
	struct ip_set *set;
	int round, err = 0;

	t->ipset = ip_set_get_byname(&init_net, &name.head, &set);
	if (t->ipset == IPSET_INVALID_ID)
		return -ENOENT;
	t->nft_set = find_nft_set();
	for (round = 0; round < BENCH_ROUNDS && !err; round++) {
		ours = timed(t, by_list);
		hits[0] = t->hits;
		ipset = timed(t, by_ipset);
		hits[1] = t->hits;
		nft = timed(t, by_nft);
		if (hits[0] != t->hits || hits[1] != t->hits)
			err = -EDOM;
		bench_report("blocklist", title, ours, ipset, "ipset");
		bench_report("blocklist", title, ours, nft, "nftables");
	}
	ip_set_put_byindex(&init_net, t->ipset);
	return err;
}

static int check_names(struct trial *t, const char *title)
{
	int round;
	u64 ours;

	t->filter = bloom_get(&init_net, "f");
	if (IS_ERR(t->filter))
		return PTR_ERR(t->filter);
	for (round = 0; round < BENCH_ROUNDS; round++) {
		ours = timed(t, by_name);
		bench_report("names", title, ours, timed(t, by_filter), "filter test");
	}
	bloom_put(t->filter);
	return 0;
}

int bench_list_nets(struct net **nets)
{
	struct net *net;
	int count = 0;

	for_each_net(net)
		if (count < MAX_NETS)
			nets[count++] = net;
	return count;
}

/*
 * After the initial namespace, which has no hook, come one with our rule, and for
 * each peer one with an empty chain and one with the rule. The last has our
 * iptables match. No packet is listed.
 */
static int pass_hooks(struct trial *t)
{
	static const char * const peers[] = { "ipset rule", "nftables rule" };
	struct net *nets[MAX_NETS];
	u64 ps[MAX_NETS];
	int round, i;

	if (bench_list_nets(nets) < MAX_NETS)
		return -ENOENT;
	for (round = 0; round < BENCH_ROUNDS; round++) {
		for (i = 0; i < MAX_NETS; i++) {
			t->state.net = nets[i];
			ps[i] = timed(t, by_hook);
			if (t->hits)
				return -EDOM;
		}
		for (i = 0; i < 2; i++) {
			bench_report("packet", "first rule, 1000000 entries", ps[1] - ps[0],
				     ps[3 + 2 * i] - ps[0], peers[i]);
			bench_report("packet", "rule in a chain that is there, 1000000 entries",
				     ps[1] - ps[0], ps[3 + 2 * i] - ps[2 + 2 * i], peers[i]);
		}
		bench_report("packet", "iptables match, 1000000 entries", ps[6] - min(ps[6], ps[2]),
			     ps[3] - ps[2], peers[0]);
	}
	return 0;
}

static int read_queries(struct trial *t, const char *path)
{
	ssize_t size = kernel_read_file_from_path(path, 0, (void **)&t->text, SZ_64M, NULL,
						  READING_UNKNOWN);
	char *at = t->text, *end;

	t->lines = vmalloc(PASS_QUERIES * sizeof(*t->lines));
	t->addresses = vzalloc(PASS_QUERIES * sizeof(*t->addresses));
	t->skb = alloc_skb(2000, GFP_KERNEL);
	if (size <= 0 || !t->lines || !t->addresses || !t->skb)
		return size < 0 ? size : -ENOMEM;

	for (; t->count < PASS_QUERIES && (end = memchr(at, '\n', t->text + size - at));
	     at = end + 1) {
		in4_pton(at, end - at, (u8 *)&t->addresses[t->count], '/', NULL);
		t->lines[t->count++] = (struct bloom_span){ at - t->text, end - at };
	}
	skb_reset_network_header(t->skb);
	skb_put_zero(t->skb, 60);
	*ip_hdr(t->skb) = (struct iphdr){
		.version = 4, .ihl = 5, .tot_len = htons(60), .protocol = IPPROTO_UDP,
	};
	t->skb->protocol = htons(ETH_P_IP);
	t->state = (struct nf_hook_state){
		.hook = NF_INET_LOCAL_IN, .pf = NFPROTO_IPV4, .net = &init_net,
		.in = init_net.loopback_dev,
	};
	return t->count ? 0 : -ENODATA;
}

/* "lookup|names|packet|inspect PATH TITLE", where the file has a query on each line. */
int bench_lists(const char *experiment)
{
	char what[16], path[128], title[64];
	struct trial t = {};
	int err;

	if (sscanf(experiment, "%15s %127s %63[^\n]", what, path, title) != 3)
		return -EINVAL;
	t.list = bloom_blocklist_get(&init_net, "l");
	if (IS_ERR(t.list))
		return PTR_ERR(t.list);

	err = read_queries(&t, path);
	if (!err && !strcmp(what, "lookup"))
		err = look_up(&t, title);
	else if (!err && !strcmp(what, "inspect"))
		err = bench_wire(t.text, t.lines, t.count);
	else if (!err)
		err = strcmp(what, "names") ? pass_hooks(&t) : check_names(&t, title);

	kfree_skb(t.skb);
	vfree(t.addresses);
	vfree(t.lines);
	vfree(t.text);
	bloom_blocklist_put(t.list);
	return err;
}
