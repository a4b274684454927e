// SPDX-License-Identifier: GPL-2.0
/* The exported blocklist calls. */
#include <linux/bloom.h>
#include <linux/in6.h>

#include "../model/check.h"
#include "shared/blocklist/list.h"

/* 192.0.2.1, *.example.org and example.com/bad/ */
static struct bloom_body *small_list(test_context *test)
{
	static const char texts[] = "\0\57gro.elpmaxe\0\101moc.elpmaxe/bad/";
	const u32 counts[BLOOM_TABLES] = { [BLOOM_SINGLES] = 1, [BLOOM_TEXTS] = 2 };
	struct bloom_set *set = bloom_set_alloc(counts, sizeof(texts) - 1, 1, 1, CHARGE);
	struct bloom_list *list = bloom_list_alloc(CHARGE);

	CHECK(list && !IS_ERR(set));
	put_unaligned_le32(0xc0000201, set->parts[BLOOM_SINGLES].data);
	memcpy(set->parts[BLOOM_TEXTS].data, texts, sizeof(texts) - 1);
	CHECK_EQ(bloom_set_index(set, 0), 0);
	bloom_list_attach(list, BLOOM_RANK_BLOCK, set);
	return &list->body;
}

static bool blocks_url(struct bloom_blocklist *list, const char *url)
{
	void *scratch = kmalloc(strlen(url), GFP_ATOMIC);
	bool blocked = scratch && bloom_blocks_url(list, url, strlen(url), scratch);

	kfree(scratch);
	return blocked;
}

TEST(addresses_names_and_urls_are_checked_with_interrupts_off)
{
	struct in6_addr mapped = { .s6_addr = { [10] = 255, 255, 192, 0, 2, 1 } };
	struct bloom_blocklist *list;
	bool listed, unlisted;

	CHECK_EQ(bloom_registry_publish(&init_net, "list", small_list(test), BLOOM_LOAD_CREATE), 0);
	CHECK_EQ(PTR_ERR(bloom_get(&init_net, "list")), -EPROTOTYPE);
	list = bloom_blocklist_get(&init_net, "list");
	CHECK(!IS_ERR(list));

	local_irq_disable();
	listed = bloom_blocks_ipv4(list, htonl(0xc0000201)) && bloom_blocks_ipv6(list, &mapped) &&
		 bloom_blocks_name(list, "Ads.EXAMPLE.org.", 16) &&
		 blocks_url(list, "https://www.example.com:8/x/../%62ad/y") &&
		 blocks_url(list, "192.0.513?");
	unlisted = bloom_blocks_ipv4(list, htonl(0xc0000202)) ||
		   bloom_blocks_name(list, "anexample.org", 13) || bloom_blocks_name(list, "", 0) ||
		   bloom_blocks_name(list, "example.com", 11) ||
		   blocks_url(list, "example.com/bad");
	local_irq_enable();

	CHECK(listed && !unlisted);
	bloom_blocklist_put(list);
	CHECK_EQ(bloom_registry_destroy(&init_net, "list"), 0);
}

SUITE("blocklist",
	CASE(addresses_names_and_urls_are_checked_with_interrupts_off));
