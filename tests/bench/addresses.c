// SPDX-License-Identifier: GPL-2.0
/*
 * What a packet's source address costs in our rule, in ipset and in nftables, and in their bare
 * lookups. tests/bench/guest gives all of them the same list, each in a namespace of its own.
 */
#include <linux/bloom.h>
#include <linux/inet.h>
#include <linux/netfilter/ipset/ip_set.h>
#include <net/ipv6.h>
#include <net/netfilter/nf_tables_core.h>

#include "../model/random.h"
#include "bench.h"

#define TIMED_PACKETS	200000
#define COUNTED_PACKETS	5000
#define FEW_SOURCES	1000
#define SKEW_BITS	20

/* The namespaces, in the order in which tests/bench/guest makes them. */
enum { RULE = 1, MATCH, IPSET, EMPTY_TABLE, NFTABLES, EMPTY_CHAIN, NETS };

enum spread { FEW, SKEWED, MANY, TRAFFICS };

/* An IPv4 address is in the first four bytes. */
struct network {
	struct in6_addr addr;
	u32 bits;
};

struct contest {
	const char *title;
	bool ipv6;
	struct network *entries;
	u32 nr_entries;
	struct net *nets[MAX_NETS];
	struct bloom_blocklist *list;
	ip_set_id_t ipset;
	const struct nft_set *nft_set;

	struct in6_addr *sources;
	u32 packets;
	bool listed;
	bool wrong;
	struct sk_buff *skb;
};

static bool is_listed(const struct contest *c, const struct in6_addr *addr)
{
	return c->ipv6 ? bloom_blocks_ipv6(c->list, addr) :
			 bloom_blocks_ipv4(c->list, addr->s6_addr32[0]);
}

/* Returns a random address whose first @bits bits, or all of its prefix, are a random entry's. */
static struct in6_addr near_an_entry(const struct contest *c, u32 bits, u64 *state)
{
	const struct network *entry = &c->entries[random_below(state, c->nr_entries)];
	u64 noise[2] = { next_random(state), next_random(state) };
	struct in6_addr addr;

	memcpy(&addr, noise, sizeof(addr));
	ipv6_addr_prefix_copy(&addr, &entry->addr, min(bits, entry->bits));
	return addr;
}

/*
 * Returns the address of source number @id. An unlisted one is anywhere in IPv4, or in a /12 of
 * IPv6 that is in use. A @neighbour shares an IPv4 /16 or an IPv6 /32 with a listed address,
 * unless the entry covers all of that.
 */
static struct in6_addr source_address(const struct contest *c, u64 id, bool neighbour)
{
	u32 far = c->ipv6 ? 12 : 0, near = c->ipv6 ? 32 : 16, tries = 0;
	u64 state = next_random(&id);
	struct in6_addr addr;

	if (c->listed)
		return near_an_entry(c, 128, &state);
	do
		addr = near_an_entry(c, neighbour && tries++ < 100 ? near : far, &state);
	while (is_listed(c, &addr));
	return addr;
}

/*
 * Skewed sources follow Zipf's law: each doubling of their number adds the same share of packets.
 * A quarter of them are neighbours of the list's entries, which is hardest on our filters.
 */
static void make_sources(struct contest *c, enum spread traffic, u64 *state)
{
	u64 id;
	u32 i;

	for (i = 0; i < c->packets; i++) {
		id = next_random(state);
		if (traffic == FEW) {
			id = random_below(state, FEW_SOURCES);
		} else if (traffic == SKEWED) {
			id = 1U << random_below(state, SKEW_BITS);
			id += random_below(state, id);
		}
		c->sources[i] = source_address(c, id, traffic == SKEWED && id % 4 == 0);
	}
}

typedef u32 contestant_t(struct contest *c, struct net *net);

/* Each contestant gets a loop of its own for each family, so that nobody pays for a dispatch. */
#define CONTESTANT(name, listed)								\
	static __always_inline u32 name##_in(struct contest *c, struct net *net, u8 family)	\
	{											\
		struct nf_hook_state state = { NF_INET_LOCAL_IN, family, .net = net };		\
		struct xt_action_param par __maybe_unused = { .state = &state };		\
		struct ip_set_adt_opt opt __maybe_unused = {					\
			family, IPSET_DIM_ONE, IPSET_DIM_ONE_SRC, .ext.timeout = UINT_MAX	\
		};										\
		const struct in6_addr *next = c->sources, *end = next + c->packets;		\
		bool ipv6 = family == NFPROTO_IPV6;						\
		struct sk_buff *skb = c->skb;							\
		void *source = ipv6 ? (void *)&ipv6_hdr(skb)->saddr : &ip_hdr(skb)->saddr;	\
		u32 hits = 0;									\
												\
		for (; next < end; next++) {							\
			memcpy(source, next, ipv6 ? 16 : 4);					\
			barrier();								\
			hits += !!(listed);							\
		}										\
		return hits;									\
	}											\
	static noinline u32 name(struct contest *c, struct net *net)				\
	{											\
		return c->ipv6 ? name##_in(c, net, NFPROTO_IPV6) :				\
				 name##_in(c, net, NFPROTO_IPV4);				\
	}

CONTESTANT(by_nothing, c->listed)
CONTESTANT(by_list, ipv6 ? bloom_blocks_ipv6(c->list, source) :
			   bloom_blocks_ipv4(c->list, *(__be32 *)source))
CONTESTANT(by_ipset, ip_set_test(c->ipset, skb, &par, &opt))
CONTESTANT(by_nftables, nft_set_do_lookup(net, c->nft_set, source))
/* This is the stack's own call, so it includes what any hook costs. */
CONTESTANT(by_hook, nf_hook(family, state.hook, net, NULL, skb, net->loopback_dev, NULL, NULL) != 1)

/* Returns the picoseconds that a packet takes, less @base, and notes any wrong verdict. */
static u64 cost(struct contest *c, contestant_t *run, int net, u64 base)
{
	bool drops = c->listed && net != EMPTY_TABLE && net != EMPTY_CHAIN;
	u64 start, ps;

	/* A drop then gives up one reference, and does not free the packet. */
	refcount_set(&c->skb->users, c->packets + 1);
	local_bh_disable();
	rcu_read_lock();
	start = ktime_get_ns();
	c->wrong |= run(c, c->nets[net]) != (drops ? c->packets : 0);
	ps = div_u64((ktime_get_ns() - start) * 1000, c->packets);
	rcu_read_unlock();
	local_bh_enable();
	refcount_set(&c->skb->users, 1);
	cond_resched();
	return ps - min(ps, base);
}

static void report(const struct contest *c, const char *what, enum spread traffic, u64 ours,
		   u64 ipset, u64 nftables)
{
	static const char * const traffics[] = { "few", "skewed", "many" };
	const char *group = bench_counting ? "counts" : "packet";
	char title[128];

	snprintf(title, sizeof(title), "%s: %s IPv%c, %s, %s sources", what,
		 c->listed ? "listed" : "unlisted", c->ipv6 ? '6' : '4', c->title,
		 traffics[traffic]);
	bench_report(group, title, ours, ipset, "ipset");
	if (nftables)
		bench_report(group, title, ours, nftables, "nftables");
}

static void run_round(struct contest *c, enum spread traffic)
{
	u64 base, hooks[NETS], ours, ipset;
	int net;

	/* The first pass brings the sources into the cache, for everyone alike. */
	cost(c, by_nothing, RULE, 0);
	base = cost(c, by_nothing, RULE, 0);
	for (net = RULE; net < NETS; net++)
		hooks[net] = cost(c, by_hook, net, base);
	report(c, "rule", traffic, hooks[RULE], hooks[IPSET], hooks[NFTABLES]);
	for (net = MATCH; net < NETS; net++)
		if (net != EMPTY_TABLE && net != EMPTY_CHAIN)
			hooks[net] -= min(hooks[net] - 1,
					  hooks[net == NFTABLES ? EMPTY_CHAIN : EMPTY_TABLE]);
	report(c, "rule against one in a chain that is there", traffic, hooks[RULE], hooks[IPSET],
	       hooks[NFTABLES]);
	report(c, "iptables match", traffic, hooks[MATCH], hooks[IPSET], 0);

	ours = cost(c, by_list, RULE, base);
	ipset = cost(c, by_ipset, IPSET, base);
	report(c, "lookup", traffic, ours, ipset, cost(c, by_nftables, NFTABLES, base));
}

static int run_cases(struct contest *c)
{
	enum spread traffic;
	int listed, round;
	u64 state = 1;

	for (listed = 0; listed < 2; listed++) {
		c->listed = listed;
		/* A count of instructions does not depend on how many sources there are. */
		for (traffic = bench_counting ? SKEWED : FEW; traffic < TRAFFICS; traffic++) {
			for (round = 0; round < (bench_counting ? 1 : BENCH_ROUNDS); round++) {
				make_sources(c, traffic, &state);
				run_round(c, traffic);
			}
		}
	}
	return c->wrong ? -EDOM : 0;
}

/* The set is the first of the table whose chain is on the input hook. */
static const struct nft_set *find_nft_set(const struct contest *c)
{
	const struct netns_nf *nf = &c->nets[NFTABLES]->nf;
	const struct nf_hook_entries *hooks =
		rcu_access_pointer((c->ipv6 ? nf->hooks_ipv6 : nf->hooks_ipv4)[NF_INET_LOCAL_IN]);
	const struct nft_chain *chain = hooks->hooks[0].priv;

	return list_first_entry(&chain->table->sets, struct nft_set, list);
}

static int run_with_sets(struct contest *c)
{
	const struct {
		struct nlattr head;
		char text[4];
	} name = { { .nla_len = NLA_HDRLEN + 2 }, "l" };
	struct ip_set *set;
	int err = -ENOENT;

	if (bench_list_nets(c->nets) < NETS)
		return err;
	c->list = bloom_blocklist_get(c->nets[RULE], "l");
	if (IS_ERR(c->list))
		return PTR_ERR(c->list);
	c->nft_set = find_nft_set(c);
	c->ipset = ip_set_get_byname(c->nets[IPSET], &name.head, &set);
	if (c->ipset != IPSET_INVALID_ID) {
		err = run_cases(c);
		ip_set_put_byindex(c->nets[IPSET], c->ipset);
	}
	bloom_blocklist_put(c->list);
	return err;
}

static void parse_network(struct network *network, const char *text, u32 len, bool ipv6)
{
	const char *end;

	(ipv6 ? in6_pton : in4_pton)(text, len, network->addr.s6_addr, '/', &end);
	if (*end != '/')
		network->bits = ipv6 ? 128 : 32;
	while (++end < text + len)
		network->bits = 10 * network->bits + *end - '0';
}

static void write_headers(struct sk_buff *skb, bool ipv6)
{
	skb_reset_network_header(skb);
	skb_put_zero(skb, 80);
	skb_set_transport_header(skb, ipv6 ? 40 : 20);
	skb->protocol = htons(ipv6 ? ETH_P_IPV6 : ETH_P_IP);
	if (ipv6)
		*ipv6_hdr(skb) = (struct ipv6hdr){
			.version = 6, .payload_len = htons(40), .nexthdr = IPPROTO_UDP,
		};
	else
		*ip_hdr(skb) = (struct iphdr){
			.version = 4, .ihl = 5, .tot_len = htons(80), .protocol = IPPROTO_UDP,
		};
}

/* Sends a packet from each entry through the rule. All of them are dropped, or none. */
static int run_hook_alone(struct contest *c)
{
	u64 base;
	u32 i;

	if (bench_list_nets(c->nets) <= RULE)
		return -ENOENT;
	c->listed = !strcmp(c->title, "listed");
	c->packets = min_t(u32, c->nr_entries, TIMED_PACKETS);
	for (i = 0; i < c->packets; i++)
		c->sources[i] = c->entries[i].addr;
	base = cost(c, by_nothing, RULE, 0);
	bench_report("hook", c->title, cost(c, by_hook, RULE, base), 0, "nothing");
	return c->wrong ? -EDOM : 0;
}

static int run_contest(int (*run)(struct contest *c), const char *title, const char *text,
		       const struct bloom_span *lines, u32 count)
{
	struct contest c = {
		.title = title,
		.ipv6 = memchr(text, ':', lines->len),
		.packets = bench_counting ? COUNTED_PACKETS : TIMED_PACKETS,
		.nr_entries = count,
		.entries = vzalloc(count * sizeof(*c.entries)),
		.sources = vmalloc(TIMED_PACKETS * sizeof(*c.sources)),
		.skb = alloc_skb(2000, GFP_KERNEL),
	};
	int err = -ENOMEM;
	u32 i;

	if (c.entries && c.sources && c.skb) {
		for (i = 0; i < count; i++)
			parse_network(&c.entries[i], text + lines[i].offset, lines[i].len, c.ipv6);
		write_headers(c.skb, c.ipv6);
		err = run(&c);
	}
	kfree_skb(c.skb);
	vfree(c.sources);
	vfree(c.entries);
	return err;
}

int bench_addresses(const char *title, const char *text, const struct bloom_span *lines, u32 count)
{
	return run_contest(run_with_sets, title, text, lines, count);
}

int bench_hook(const char *title, const char *text, const struct bloom_span *lines, u32 count)
{
	return run_contest(run_hook_alone, title, text, lines, count);
}
