// SPDX-License-Identifier: GPL-2.0
/* The iptables match "bloom" and target "BLOOM". */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/netfilter/x_tables.h>

#include "packet.h"
#include <uapi/linux/netfilter/xt_bloom.h>

static int create_matcher(struct net *net, struct xt_bloom_info *info, bool is_target)
{
	if (info->flags & ~(is_target ? 0 : XT_BLOOM_INVERT))
		return -EINVAL;
	info->matcher = bloom_matcher_create(net, info->name, info->matches, is_target, 0);
	if (info->matcher == ERR_PTR(-ENOENT))
		pr_info_ratelimited("no list or filter is named %s\n", info->name);
	return PTR_ERR_OR_ZERO(info->matcher);
}

static int match_check(const struct xt_mtchk_param *par)
{
	return create_matcher(par->net, par->matchinfo, false);
}

static void match_destroy(const struct xt_mtdtor_param *par)
{
	bloom_matcher_free(((struct xt_bloom_info *)par->matchinfo)->matcher);
}

static bool match(const struct sk_buff *skb, struct xt_action_param *par)
{
	const struct xt_bloom_info *info = par->matchinfo;
	bool clear = xt_family(par) == NFPROTO_IPV4 ?
		     bloom_packet_is_clear(info->matcher, skb, NFPROTO_IPV4) :
		     bloom_packet_is_clear(info->matcher, skb, NFPROTO_IPV6);
	bool listed = !clear && bloom_packet_matches(info->matcher, skb, xt_family(par));

	return listed != !!(info->flags & XT_BLOOM_INVERT);
}

static int target_check(const struct xt_tgchk_param *par)
{
	return create_matcher(par->net, par->targinfo, true);
}

static void target_destroy(const struct xt_tgdtor_param *par)
{
	bloom_matcher_free(((struct xt_bloom_info *)par->targinfo)->matcher);
}

static unsigned int target(struct sk_buff *skb, const struct xt_action_param *par)
{
	const struct xt_bloom_info *info = par->targinfo;

	bloom_packet_add(info->matcher, skb, xt_family(par));
	return XT_CONTINUE;
}

#define EXTENSION(title, pf, kind) {					\
	.name = title,							\
	.family = pf,							\
	.kind = kind,							\
	.kind##size = sizeof(struct xt_bloom_info),			\
	.usersize = offsetof(struct xt_bloom_info, matcher),		\
	.checkentry = kind##_check,					\
	.destroy = kind##_destroy,					\
	.me = THIS_MODULE,						\
}

static struct xt_match matches[] __read_mostly = {
	EXTENSION("bloom", NFPROTO_IPV4, match),
	EXTENSION("bloom", NFPROTO_IPV6, match),
};

static struct xt_target targets[] __read_mostly = {
	EXTENSION("BLOOM", NFPROTO_IPV4, target),
	EXTENSION("BLOOM", NFPROTO_IPV6, target),
};

static int __init xt_bloom_init(void)
{
	int err = xt_register_matches(matches, ARRAY_SIZE(matches));

	if (err)
		return err;
	err = xt_register_targets(targets, ARRAY_SIZE(targets));
	if (err)
		xt_unregister_matches(matches, ARRAY_SIZE(matches));
	return err;
}

static void __exit xt_bloom_exit(void)
{
	xt_unregister_targets(targets, ARRAY_SIZE(targets));
	xt_unregister_matches(matches, ARRAY_SIZE(matches));
}

module_init(xt_bloom_init);
module_exit(xt_bloom_exit);

MODULE_DESCRIPTION("Xtables: match and fill Bloom filters and blocklists");
MODULE_LICENSE("GPL");
MODULE_VERSION(BLOOM_VERSION);
MODULE_ALIAS("ipt_bloom");
MODULE_ALIAS("ip6t_bloom");
MODULE_ALIAS("ipt_BLOOM");
MODULE_ALIAS("ip6t_BLOOM");
