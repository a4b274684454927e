/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Brings a namespace's packets to its chains of rules. A netfilter hook is registered only while a
 * rule needs it, so each rule is attached before packets can see it and detached afterwards.
 *
 * The caller's mutex serializes these calls for each namespace. They may sleep, and take the RTNL.
 */
#ifndef BLOOM_NET_ATTACH_H
#define BLOOM_NET_ATTACH_H

#include <linux/netdevice.h>
#include <linux/xarray.h>

#include "chain.h"

#define BLOOM_HOOKS (BLOOM_HOOK_INGRESS + 1)

/**
 * struct bloom_ingress - the ingress hooks, of which each device has its own
 * @chain: the rules that they all run
 * @rules: the attached rules, which say what devices need a hook; guarded by the RTNL too
 * @devices: each hook, by its device's index; guarded by the RTNL
 * @notifier: learns of devices that come, go or are renamed, while there is any rule
 */
struct bloom_ingress {
	struct bloom_chain *chain;
	struct list_head rules;
	struct xarray devices;
	struct notifier_block notifier;
};

/**
 * struct bloom_hooks - a namespace's hooks
 * @chains: the rules of each enum bloom_hook
 * @users: how many attached rules each IP hook has
 * @ops: each IP hook, for IPv4 and IPv6
 * @ingress: the hooks of devices
 * @rejecting: how many attached rules reject; packets read it
 */
struct bloom_hooks {
	struct bloom_chain chains[BLOOM_HOOKS];
	unsigned int users[BLOOM_HOOK_INGRESS];
	struct nf_hook_ops ops[BLOOM_HOOK_INGRESS][2];
	struct bloom_ingress ingress;
	unsigned int rejecting;
};

/* attach.c */
void bloom_hooks_init(struct bloom_hooks *hooks);

/* Returns -ENOMEM, or -ENOPKG if the kernel lacks something that the rule needs. */
int bloom_attach(struct bloom_hooks *hooks, struct net *net, struct bloom_rule *rule);
void bloom_detach(struct bloom_hooks *hooks, struct net *net, struct bloom_rule *rule);

/* Returns the BLOOM_NOTE_ values that apply to the rule now. */
u32 bloom_interface_notes(struct net *net, const struct bloom_rule *rule);

/* ingress.c */
void bloom_ingress_init(struct bloom_ingress *ingress, struct bloom_chain *chain);
int bloom_ingress_attach(struct bloom_ingress *ingress, struct net *net, struct bloom_rule *rule);
void bloom_ingress_detach(struct bloom_ingress *ingress, struct net *net, struct bloom_rule *rule);

#endif /* BLOOM_NET_ATTACH_H */
