// SPDX-License-Identifier: GPL-2.0
/* The iptables match "bloom" and target "BLOOM". */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/bloom.h>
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

static int target_v1_check(const struct xt_tgchk_param *par)
{
	struct xt_bloom_target_info *rule = par->targinfo;
	struct xt_bloom_info *info = &rule->info;
	int err;

	if (rule->pad)
		return -EINVAL;
	if (!rule->seconds)
		return create_matcher(par->net, info, true);
	if (rule->seconds > BLOOM_MAX_EXPIRE || info->flags || !info->matches ||
	    info->matches & ~BLOOM_MATCH_ADDRESSES)
		return -EINVAL;

	rule->list = bloom_blocklist_get(par->net, info->name);
	if (IS_ERR(rule->list))
		return PTR_ERR(rule->list);
	err = bloom_prepare_bans(rule->list);
	if (err)
		bloom_blocklist_put(rule->list);
	return err;
}

static void target_v1_destroy(const struct xt_tgdtor_param *par)
{
	struct xt_bloom_target_info *rule = par->targinfo;

	if (rule->seconds)
		bloom_blocklist_put(rule->list);
	else
		bloom_matcher_free(rule->info.matcher);
}

/* A ban that is refused is counted by the list, and the packet goes on all the same. */
static void ban(const struct xt_bloom_target_info *rule, const struct sk_buff *skb, u8 family,
		bool source)
{
	const struct in6_addr *addr;

	if (family == NFPROTO_IPV4) {
		bloom_ban_ipv4(rule->list, source ? ip_hdr(skb)->saddr : ip_hdr(skb)->daddr,
			       rule->seconds);
		return;
	}
	addr = source ? &ipv6_hdr(skb)->saddr : &ipv6_hdr(skb)->daddr;
	/* An IPv6 packet from ::ffff:a.b.c.d must not get that IPv4 host banned. */
	if (!ipv6_addr_v4mapped(addr))
		bloom_ban_ipv6(rule->list, addr, rule->seconds);
}

static unsigned int target_v1(struct sk_buff *skb, const struct xt_action_param *par)
{
	const struct xt_bloom_target_info *rule = par->targinfo;

	if (!rule->seconds) {
		bloom_packet_add(rule->info.matcher, skb, xt_family(par));
		return XT_CONTINUE;
	}
	if (rule->info.matches & BLOOM_MATCH_SRC)
		ban(rule, skb, xt_family(par), true);
	if (rule->info.matches & BLOOM_MATCH_DST)
		ban(rule, skb, xt_family(par), false);
	return XT_CONTINUE;
}

#define TARGET_V1(pf) {							\
	.name = "BLOOM",						\
	.revision = 1,							\
	.family = pf,							\
	.target = target_v1,						\
	.targetsize = sizeof(struct xt_bloom_target_info),		\
	.usersize = offsetof(struct xt_bloom_target_info, info.matcher),	\
	.checkentry = target_v1_check,					\
	.destroy = target_v1_destroy,					\
	.me = THIS_MODULE,						\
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
	TARGET_V1(NFPROTO_IPV4),
	TARGET_V1(NFPROTO_IPV6),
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
