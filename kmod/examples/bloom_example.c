// SPDX-License-Identifier: GPL-2.0
/*
 * Drops incoming IPv4 packets whose source, as four bytes, may be in a named
 * filter, and says at unloading roughly how many different sources it saw.
 *
 *	insmod bloom_example.ko filter=sources
 */
#include <linux/bloom.h>
#include <linux/ip.h>
#include <linux/module.h>
#include <linux/netfilter.h>

static char *filter = "sources";
module_param(filter, charp, 0444);
MODULE_PARM_DESC(filter, "Name of the filter of sources to drop");

static struct bloom *listed, *seen;

static unsigned int check_source(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	const __be32 *source = &ip_hdr(skb)->saddr;

	bloom_add(seen, source, sizeof(*source), BLOOM_ADD_FORCE);
	return bloom_test(listed, source, sizeof(*source)) ? NF_DROP : NF_ACCEPT;
}

static const struct nf_hook_ops hook = {
	.hook = check_source,
	.pf = NFPROTO_IPV4,
	.hooknum = NF_INET_LOCAL_IN,
};

static int __init example_init(void)
{
	const struct bloom_params params = { .kind = BLOOM_KIND_GROWING, .max_bytes = 1 << 20 };
	int err;

	listed = bloom_get(&init_net, filter);
	if (IS_ERR(listed))
		return PTR_ERR(listed);
	seen = bloom_create(&params);
	err = PTR_ERR_OR_ZERO(seen);
	if (err)
		goto put_listed;
	err = nf_register_net_hook(&init_net, &hook);
	if (err)
		goto put_seen;
	return 0;

put_seen:
	bloom_put(seen);
put_listed:
	bloom_put(listed);
	return err;
}

static void __exit example_exit(void)
{
	struct bloom_info info;

	nf_unregister_net_hook(&init_net, &hook);
	synchronize_net();
	if (!bloom_describe(seen, &info))
		pr_info("bloom_example: saw about %llu sources\n", info.keys);
	bloom_put(seen);
	bloom_put(listed);
}

module_init(example_init);
module_exit(example_exit);

MODULE_DESCRIPTION("Example user of the Bloom filter API");
MODULE_LICENSE("GPL");
