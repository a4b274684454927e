// SPDX-License-Identifier: GPL-2.0
#include <linux/kmod.h>
#include <linux/module.h>
#include <linux/netfilter_ipv4.h>
#include <net/netfilter/nf_conntrack.h>

#include "attach.h"

#define FAMILIES (1 + IS_ENABLED(CONFIG_IPV6))

/*
 * Rules run before any chain that would look at their marks. On prerouting that is also after the
 * reassembly of fragments and before connection tracking; elsewhere it is after both.
 */
static const struct {
	unsigned int number;
	int priority;
} ip_hooks[] = {
	[BLOOM_HOOK_INPUT] = { NF_INET_LOCAL_IN, NF_IP_PRI_MANGLE - 1 },
	[BLOOM_HOOK_FORWARD] = { NF_INET_FORWARD, NF_IP_PRI_MANGLE - 1 },
	[BLOOM_HOOK_OUTPUT] = { NF_INET_LOCAL_OUT, NF_IP_PRI_MANGLE - 1 },
	[BLOOM_HOOK_PREROUTING] = { NF_INET_PRE_ROUTING, NF_IP_PRI_RAW - 1 },
};

void bloom_hooks_init(struct bloom_hooks *hooks)
{
	unsigned int hook, i;

	for (hook = 0; hook < BLOOM_HOOKS; hook++) {
		INIT_LIST_HEAD(&hooks->chains[hook].rules);
		hooks->chains[hook].rejecting = &hooks->rejecting;
	}
	for (hook = 0; hook < ARRAY_SIZE(ip_hooks); hook++)
		for (i = 0; i < FAMILIES; i++)
			hooks->ops[hook][i] = (struct nf_hook_ops){
				.hook = i ? bloom_hook_ipv6 : bloom_hook_ipv4,
				.priv = &hooks->chains[hook],
				.pf = i ? NFPROTO_IPV6 : NFPROTO_IPV4,
				.hooknum = ip_hooks[hook].number,
				.priority = ip_hooks[hook].priority,
			};
	bloom_ingress_init(&hooks->ingress, &hooks->chains[BLOOM_HOOK_INGRESS]);
}

/* Only connection tracking knows the first packet of a protocol other than TCP. */
static bool needs_tracking(const struct bloom_rule *rule)
{
	return rule->spec.flags & BLOOM_RULE_NEW && rule->spec.scope.protocol != IPPROTO_TCP;
}

#if IS_ENABLED(CONFIG_NF_CONNTRACK)
/* The symbols are looked up when a rule needs them, so insmod needs no other module. */
static int start_tracking(struct net *net)
{
	typeof(nf_ct_netns_get) *get = symbol_request(nf_ct_netns_get);
	int err;

	if (!get)
		return -ENOPKG;
	err = get(net, NFPROTO_INET);
	if (err)
		symbol_put(nf_ct_netns_get);
	return err;
}

static void stop_tracking(struct net *net)
{
	typeof(nf_ct_netns_put) *put = symbol_get(nf_ct_netns_put);

	/* The lookup fails only under a forced unload of the module that start_tracking() holds. */
	if (put) {
		put(net, NFPROTO_INET);
		symbol_put(nf_ct_netns_put);
	}
	symbol_put(nf_ct_netns_get);
}
#else
static int start_tracking(struct net *net)
{
	return -ENOPKG;
}

static void stop_tracking(struct net *net)
{
}
#endif

static int attach_hook(struct bloom_hooks *hooks, struct net *net, struct bloom_rule *rule)
{
	u32 hook = rule->spec.hook;
	int err;

	if (hook == BLOOM_HOOK_INGRESS)
		return bloom_ingress_attach(&hooks->ingress, net, rule);
	if (!hooks->users[hook]) {
		err = nf_register_net_hooks(net, hooks->ops[hook], FAMILIES);
		if (err)
			return err;
	}
	hooks->users[hook]++;
	return 0;
}

static void detach_hook(struct bloom_hooks *hooks, struct net *net, struct bloom_rule *rule)
{
	u32 hook = rule->spec.hook;

	if (hook == BLOOM_HOOK_INGRESS)
		bloom_ingress_detach(&hooks->ingress, net, rule);
	else if (!--hooks->users[hook])
		nf_unregister_net_hooks(net, hooks->ops[hook], FAMILIES);
}

int bloom_attach(struct bloom_hooks *hooks, struct net *net, struct bloom_rule *rule)
{
	int err = attach_hook(hooks, net, rule);

	if (err)
		return err;
	err = needs_tracking(rule) ? start_tracking(net) : 0;
	if (err) {
		detach_hook(hooks, net, rule);
		return err;
	}
	if (rule->spec.action == BLOOM_ACTION_REJECT)
		WRITE_ONCE(hooks->rejecting, hooks->rejecting + 1);
	return 0;
}

void bloom_detach(struct bloom_hooks *hooks, struct net *net, struct bloom_rule *rule)
{
	if (rule->spec.action == BLOOM_ACTION_REJECT)
		WRITE_ONCE(hooks->rejecting, hooks->rejecting - 1);
	if (needs_tracking(rule))
		stop_tracking(net);
	detach_hook(hooks, net, rule);
}

u32 bloom_interface_notes(struct net *net, const struct bloom_rule *rule)
{
	u32 notes = BLOOM_NOTE_NO_INTERFACE;
	struct net_device *device;

	if (!rule->spec.interface[0])
		return 0;
	rcu_read_lock();
	for_each_netdev_rcu(net, device) {
		if (!bloom_scope_has_device(&rule->scope, device))
			continue;
		notes &= ~BLOOM_NOTE_NO_INTERFACE;
		/* The IP hooks see a bridged packet, if at all, as the bridge's own. */
		if (netif_is_bridge_port(device) && rule->spec.hook != BLOOM_HOOK_INGRESS)
			notes |= BLOOM_NOTE_BRIDGE_PORT;
	}
	rcu_read_unlock();
	return notes;
}
