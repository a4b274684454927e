// SPDX-License-Identifier: GPL-2.0
/* The blocklist calls of <linux/bloom.h>. A struct bloom_blocklist is a struct bloom, cast. */
#include <linux/bloom.h>
#include <linux/export.h>
#include <linux/in6.h>

#include "lookup.h"
#include "registry.h"

struct bloom_blocklist *bloom_blocklist_get(struct net *net, const char *name)
{
	return (struct bloom_blocklist *)bloom_registry_pin(net, name, &bloom_list_ops);
}
EXPORT_SYMBOL_GPL(bloom_blocklist_get);

void bloom_blocklist_put(struct bloom_blocklist *list)
{
	bloom_put((struct bloom *)list);
}
EXPORT_SYMBOL_GPL(bloom_blocklist_put);

bool bloom_blocks_ipv4(struct bloom_blocklist *list, __be32 addr)
{
	bool blocked;

	rcu_read_lock();
	blocked = bloom_lookup_ipv4((struct bloom *)list, addr);
	rcu_read_unlock();
	return blocked;
}
EXPORT_SYMBOL_GPL(bloom_blocks_ipv4);

static bool blocks(struct bloom_blocklist *list, const struct bloom_query *query)
{
	struct bloom *bloom = (struct bloom *)list;
	bool blocked;

	rcu_read_lock();
	blocked = bloom_list_blocks(bloom_list_of(rcu_dereference(bloom->body)), query);
	rcu_read_unlock();
	bloom_handle_count(bloom, 1, blocked);
	return blocked;
}

bool bloom_blocks_ipv6(struct bloom_blocklist *list, const struct in6_addr *addr)
{
	bool blocked;

	rcu_read_lock();
	blocked = bloom_lookup_ipv6((struct bloom *)list, addr);
	rcu_read_unlock();
	return blocked;
}
EXPORT_SYMBOL_GPL(bloom_blocks_ipv6);

bool bloom_blocks_name(struct bloom_blocklist *list, const char *name, size_t len)
{
	const struct bloom_query query = bloom_name_query(name, len);

	return blocks(list, &query);
}
EXPORT_SYMBOL_GPL(bloom_blocks_name);

bool bloom_blocks_url(struct bloom_blocklist *list, const char *text, size_t len, void *scratch)
{
	struct bloom_url url __uninitialized;

	return bloom_parse_url(&url, text, len, scratch) && blocks(list, &url.query);
}
EXPORT_SYMBOL_GPL(bloom_blocks_url);
