// SPDX-License-Identifier: GPL-2.0
/* The calls for bans of <linux/bloom.h>. */
#include <linux/bloom.h>
#include <linux/export.h>
#include <linux/in6.h>
#include <linux/moduleparam.h>

#include "lookup.h"

/* Without a limit of their own, packets with forged sources could use up the namespace's memory. */
static unsigned int packet_bans = 1 << 20;
module_param(packet_bans, uint, 0644);
MODULE_PARM_DESC(packet_bans, "Bans in a list beyond which packets add none (default: 1048576)");

static struct bloom_bans *bans_of(struct bloom_blocklist *list)
{
	return bloom_lookup_bans((struct bloom *)list);
}

int bloom_ban(struct bloom_blocklist *list, const struct bloom_ban_batch *batch)
{
	might_sleep();
	return bloom_bans_add(bans_of(list), batch);
}
EXPORT_SYMBOL_GPL(bloom_ban);

int bloom_unban(struct bloom_blocklist *list, const struct bloom_ban_batch *batch)
{
	might_sleep();
	return bloom_bans_lift(bans_of(list), batch);
}
EXPORT_SYMBOL_GPL(bloom_unban);

int bloom_prepare_bans(struct bloom_blocklist *list)
{
	return bloom_bans_expect_packets(bans_of(list));
}
EXPORT_SYMBOL_GPL(bloom_prepare_bans);

static int ban_address(struct bloom_blocklist *list, struct bloom_addr addr, u32 seconds)
{
	int err;

	rcu_read_lock();
	err = bloom_bans_add_nowait(bans_of(list), addr, seconds,
				    min_t(u32, READ_ONCE(packet_bans), BLOOM_MAX_BANS));
	rcu_read_unlock();
	return err;
}

int bloom_ban_ipv4(struct bloom_blocklist *list, __be32 addr, u32 seconds)
{
	return ban_address(list, BLOOM_IPV4(ntohl(addr)), seconds);
}
EXPORT_SYMBOL_GPL(bloom_ban_ipv4);

int bloom_ban_ipv6(struct bloom_blocklist *list, const struct in6_addr *addr, u32 seconds)
{
	return ban_address(list, bloom_addr_get(addr->s6_addr), seconds);
}
EXPORT_SYMBOL_GPL(bloom_ban_ipv6);
