// SPDX-License-Identifier: GPL-2.0
/*
 * The ingress hook belongs to a device and not to its namespace. This file keeps one registered on
 * each device that an ingress rule names, as devices and rules come and go.
 */
#include <linux/netfilter_ipv4.h>
#include <linux/rtnetlink.h>

#include "attach.h"

/* Those who list a namespace's hooks read @ops under RCU. */
struct device_hook {
	struct nf_hook_ops ops;
	struct rcu_head rcu;
};

static bool is_named_by_a_rule(const struct bloom_ingress *ingress, const struct net_device *device)
{
	const struct bloom_rule *rule;

	list_for_each_entry(rule, &ingress->rules, ingress_node)
		if (bloom_scope_has_device(&rule->scope, device))
			return true;
	return false;
}

static int add_hook(struct bloom_ingress *ingress, struct net_device *device)
{
	struct device_hook *hook = kzalloc(sizeof(*hook), BLOOM_GFP);
	int err;

	if (!hook)
		return -ENOMEM;
	hook->ops.hook = bloom_hook_ingress;
	hook->ops.priv = ingress->chain;
	hook->ops.dev = device;
	hook->ops.pf = NFPROTO_NETDEV;
	hook->ops.hooknum = NF_NETDEV_INGRESS;
	hook->ops.priority = NF_IP_PRI_MANGLE - 1;

	err = xa_insert(&ingress->devices, device->ifindex, hook, BLOOM_GFP);
	if (err)
		goto free_hook;
	err = nf_register_net_hook(dev_net(device), &hook->ops);
	if (!err)
		return 0;

	xa_erase(&ingress->devices, device->ifindex);
free_hook:
	kfree(hook);
	return err;
}

static void remove_hook(struct bloom_ingress *ingress, struct net_device *device)
{
	struct device_hook *hook = xa_erase(&ingress->devices, device->ifindex);

	if (!hook)
		return;
	nf_unregister_net_hook(dev_net(device), &hook->ops);
	kfree_rcu(hook, rcu);
}

/* Gives the device a hook if a rule names it, and takes its hook away if none does. */
static int update_device(struct bloom_ingress *ingress, struct net_device *device)
{
	ASSERT_RTNL();
	if (!is_named_by_a_rule(ingress, device))
		remove_hook(ingress, device);
	else if (!xa_load(&ingress->devices, device->ifindex))
		return add_hook(ingress, device);
	return 0;
}

/* An error refuses the new device or its new name, rather than let its packets by unseen. */
static int device_event(struct notifier_block *notifier, unsigned long event, void *info)
{
	struct bloom_ingress *ingress = container_of(notifier, struct bloom_ingress, notifier);
	struct net_device *device = netdev_notifier_info_to_dev(info);

	if (event == NETDEV_REGISTER || event == NETDEV_CHANGENAME)
		return notifier_from_errno(update_device(ingress, device));
	if (event == NETDEV_UNREGISTER)
		remove_hook(ingress, device);
	return NOTIFY_DONE;
}

void bloom_ingress_init(struct bloom_ingress *ingress, struct bloom_chain *chain)
{
	ingress->chain = chain;
	ingress->notifier.notifier_call = device_event;
	INIT_LIST_HEAD(&ingress->rules);
	xa_init_flags(&ingress->devices, XA_FLAGS_ACCOUNT);
}

int bloom_ingress_attach(struct bloom_ingress *ingress, struct net *net, struct bloom_rule *rule)
{
	struct net_device *device;
	int err = 0;

	if (!IS_ENABLED(CONFIG_NETFILTER_INGRESS))
		return -ENOPKG;
	if (list_empty(&ingress->rules))
		err = register_netdevice_notifier_net(net, &ingress->notifier);
	if (err)
		return err;

	rtnl_lock();
	list_add(&rule->ingress_node, &ingress->rules);
	for_each_netdev(net, device)
		if (!err && bloom_scope_has_device(&rule->scope, device))
			err = update_device(ingress, device);
	rtnl_unlock();
	if (err)
		bloom_ingress_detach(ingress, net, rule);
	return err;
}

void bloom_ingress_detach(struct bloom_ingress *ingress, struct net *net, struct bloom_rule *rule)
{
	struct device_hook *hook;
	unsigned long index;

	rtnl_lock();
	list_del(&rule->ingress_node);
	xa_for_each(&ingress->devices, index, hook)
		update_device(ingress, hook->ops.dev);
	rtnl_unlock();
	if (list_empty(&ingress->rules))
		unregister_netdevice_notifier_net(net, &ingress->notifier);
}
