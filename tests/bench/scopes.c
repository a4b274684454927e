// SPDX-License-Identifier: GPL-2.0
/*
 * What the rules on the input hook add for a packet outside their scope, beyond a hook function
 * that accepts it at once. The packet is UDP from address zero to port 443, on the loopback device.
 */
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/netdevice.h>
#include <linux/netfilter.h>
#include <linux/udp.h>

#include "bench.h"

#define PACKETS	1000
#define GOAL	25

static unsigned int accept(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	return NF_ACCEPT;
}

/* Returns the picoseconds that a packet takes, in the round with the fewest interrupts. */
static noinline u64 cost(struct sk_buff *skb, u8 family, unsigned int hook)
{
	const struct netns_nf *nf = &init_net.nf;
	u64 start, least = U64_MAX;
	struct nf_hook_entries *hooks;
	struct nf_hook_state state;
	int round, i;

	nf_hook_state_init(&state, hook, family, init_net.loopback_dev, NULL, NULL, &init_net,
			   NULL);
	rcu_read_lock();
	hooks = rcu_dereference((family == NFPROTO_IPV4 ? nf->hooks_ipv4 : nf->hooks_ipv6)[hook]);
	for (round = 0; hooks && round < BENCH_ROUNDS; round++) {
		start = ktime_get_ns();
		for (i = 0; i < PACKETS; i++)
			nf_hook_slow(skb, &state, hooks, 0);
		least = min(least, ktime_get_ns() - start);
	}
	rcu_read_unlock();
	return div_u64(1000 * least, PACKETS);
}

static void write_packet(struct sk_buff *skb, u8 family)
{
	skb_reset_network_header(skb);
	if (family == NFPROTO_IPV4)
		skb_put_data(skb,
			     &(struct iphdr){ .version = 4, .ihl = 5, .protocol = IPPROTO_UDP },
			     sizeof(struct iphdr));
	else
		skb_put_data(skb, &(struct ipv6hdr){ .version = 6, .nexthdr = IPPROTO_UDP },
			     sizeof(struct ipv6hdr));
	skb_put_data(skb, &(struct udphdr){ htons(40000), htons(443) }, sizeof(struct udphdr));
}

static int measure(const char *title, u8 family)
{
	const struct nf_hook_ops empty = { .hook = accept, .pf = family,
					   .hooknum = NF_INET_FORWARD };
	struct sk_buff *skb = alloc_skb(100, GFP_KERNEL);
	int err = skb ? nf_register_net_hook(&init_net, &empty) : -ENOMEM;
	char text[128];

	if (!err) {
		write_packet(skb, family);
		snprintf(text, sizeof(text), "%s, IPv%c", title,
			 family == NFPROTO_IPV4 ? '4' : '6');
		bench_report("scope", text,
			     cost(skb, family, NF_INET_LOCAL_IN) - cost(skb, family, empty.hooknum),
			     1000 * GOAL, "goal");
		nf_unregister_net_hook(&init_net, &empty);
	}
	kfree_skb(skb);
	return err;
}

/* The rules must only count, so that a packet which does match is not freed. */
int bench_scope(const char *title)
{
	int err = measure(title, NFPROTO_IPV4);

	return err ? err : measure(title, NFPROTO_IPV6);
}
