// SPDX-License-Identifier: GPL-2.0
/*
 * The library tells network namespaces apart by SO_NETNS_COOKIE, since their inode numbers are
 * reused. For a kernel without that option, the parameter netns_cookie gives the reader's
 * namespace such a number.
 */
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/socket.h>
#include <net/net_namespace.h>
#include <net/netns/hash.h>

#ifndef SO_NETNS_COOKIE
static int get_cookie(char *buffer, const struct kernel_param *param)
{
	const struct net *net = current->nsproxy->net_ns;
	static siphash_key_t key;

	/* A constant, so that it stays the same when the module is loaded again. */
	if (net_eq(net, &init_net))
		return sprintf(buffer, "1\n");

	/*
	 * net_hash_mix() identifies the namespace but must stay secret, so show a keyed hash of it.
	 * The lock of the module's parameters guards the key.
	 */
	if (siphash_key_is_zero(&key))
		get_random_bytes(&key, sizeof(key));
	return sprintf(buffer, "%llu\n", siphash_2u32(net_hash_mix(net), net->ns.inum, &key));
}

static int refuse_cookie(const char *value, const struct kernel_param *param)
{
	return -EPERM;
}

static const struct kernel_param_ops cookie_ops = { .get = get_cookie, .set = refuse_cookie };
module_param_cb(netns_cookie, &cookie_ops, NULL, 0444);
MODULE_PARM_DESC(netns_cookie, "Identifies the reader's network namespace (read-only)");
#endif
