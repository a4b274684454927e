// SPDX-License-Identifier: GPL-2.0
/* A filter's key for an address is its text, so that bloomctl and packets agree. */
#include <linux/bloom.h>
#include <linux/export.h>

#include "event.h"
#include "objects/lookup.h"
#include "objects/registry.h"
#include "packet.h"

struct bloom_matcher *bloom_matcher_create(struct net *net, const char *name, u32 matches,
					   bool adds, u32 counter)
{
	struct bloom_name_list list = { .protocols = matches & BLOOM_MATCH_ALL_NAMES,
					.counter = counter };
	struct bloom_matcher *matcher;
	int err;

	if (!matches || matches & ~(BLOOM_MATCH_ADDRESSES | (adds ? 0 : BLOOM_MATCH_ALL_NAMES)))
		return ERR_PTR(-EINVAL);
	matcher = kzalloc(sizeof(*matcher), BLOOM_GFP);
	if (!matcher)
		return ERR_PTR(-ENOMEM);
	matcher->matches = matches;
	matcher->bloom = bloom_registry_pin(net, name, adds ? &bloom_filter_ops : NULL);
	err = PTR_ERR_OR_ZERO(matcher->bloom);
	if (err)
		goto free_matcher;
	if (matcher->bloom->ops == &bloom_list_ops && !list.protocols)
		matcher->prefiltered = matches;
	list.bloom = matcher->bloom;
	if (list.protocols)
		matcher->names = bloom_names_get(net, &list, &matcher->bit);
	err = PTR_ERR_OR_ZERO(matcher->names);
	if (!err)
		return matcher;

	bloom_put(matcher->bloom);
free_matcher:
	kfree(matcher);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(bloom_matcher_create);

void bloom_matcher_free(struct bloom_matcher *matcher)
{
	if (matcher->names)
		bloom_names_put(matcher->names, matcher->bit);
	bloom_put(matcher->bloom);
	kfree(matcher);
}
EXPORT_SYMBOL_GPL(bloom_matcher_free);

static __be32 ipv4_of(const struct sk_buff *skb, u32 match)
{
	return match == BLOOM_MATCH_SRC ? ip_hdr(skb)->saddr : ip_hdr(skb)->daddr;
}

static const struct in6_addr *ipv6_of(const struct sk_buff *skb, u32 match)
{
	return match == BLOOM_MATCH_SRC ? &ipv6_hdr(skb)->saddr : &ipv6_hdr(skb)->daddr;
}

/* This is written out because snprintf() would cost more than the filter's test. */
static size_t ipv4_text(char *text, u32 addr)
{
	char *to = text;
	int shift;
	u8 part;

	for (shift = 24; shift >= 0; shift -= 8) {
		part = addr >> shift;
		*to = '0' + part / 100;
		to += part >= 100;
		*to = '0' + part / 10 % 10;
		to += part >= 10;
		*to++ = '0' + part % 10;
		*to++ = '.';
	}
	*--to = '\0';
	return to - text;
}

size_t bloom_packet_address(char *text, const struct sk_buff *skb, u8 family, u32 match)
{
	if (family == NFPROTO_IPV4)
		return ipv4_text(text, ntohl(ipv4_of(skb, match)));
	return scnprintf(text, BLOOM_ADDRESS_SIZE, "%pI6c", ipv6_of(skb, match));
}

bool bloom_packet_address_listed(struct bloom *bloom, const struct sk_buff *skb, u8 family,
				 u32 match)
{
	char text[BLOOM_ADDRESS_SIZE] __uninitialized;

	if (bloom->ops != &bloom_list_ops)
		return bloom_test(bloom, text, bloom_packet_address(text, skb, family, match));
	if (family == NFPROTO_IPV4)
		return bloom_lookup_ipv4(bloom, ipv4_of(skb, match));
	return bloom_lookup_ipv6(bloom, ipv6_of(skb, match));
}

u32 bloom_packet_match_addresses(const struct bloom_matcher *matcher, const struct sk_buff *skb,
				 u8 family)
{
	u32 match;

	for (match = BLOOM_MATCH_SRC; match <= BLOOM_MATCH_DST; match <<= 1)
		if (matcher->matches & match &&
		    bloom_packet_address_listed(matcher->bloom, skb, family, match))
			return match;
	return 0;
}

bool bloom_packet_matches(const struct bloom_matcher *matcher, const struct sk_buff *skb, u8 family)
{
	struct bloom_dissection dissection __uninitialized;
	const struct bloom_findings *found = &dissection.dissector.found;

	if (bloom_packet_match_addresses(matcher, skb, family))
		return true;
	if (!matcher->names)
		return false;
	dissection.dissector.wanted = matcher->bit;
	dissection.dissector.once = 0;
	bloom_names_dissect(matcher->names, skb, &dissection);
	bloom_sightings_free(dissection.sightings);
	return (found->listed | found->suspected | found->related | found->aliased) & matcher->bit;
}
EXPORT_SYMBOL_GPL(bloom_packet_matches);

void bloom_packet_add(const struct bloom_matcher *matcher, const struct sk_buff *skb, u8 family)
{
	char text[BLOOM_ADDRESS_SIZE] __uninitialized;
	u32 match;

	for (match = BLOOM_MATCH_SRC; match <= BLOOM_MATCH_DST; match <<= 1)
		if (matcher->matches & match)
			bloom_add(matcher->bloom, text,
				  bloom_packet_address(text, skb, family, match), BLOOM_ADD_FORCE);
}
EXPORT_SYMBOL_GPL(bloom_packet_add);
