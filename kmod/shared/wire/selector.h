/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * What a rule may ask for, and selectors: its interface, ports and networks in the form that is
 * quickest to compare with a packet. A selector never changes once it is made, so the tests need no
 * lock. Nothing here sleeps.
 */
#ifndef BLOOM_WIRE_SELECTOR_H
#define BLOOM_WIRE_SELECTOR_H

#include "shared/base/address.h"

/* Stands for the port of a packet that has none, and so lies outside every range. */
#define BLOOM_NO_PORT 0x10000

/* Sixteen bytes, which match if they equal @value wherever @mask has a bit. */
struct bloom_pattern {
	u64 value[2];
	u64 mask[2];
};

/*
 * The networks of a struct bloom_clients by family, with addresses in network order. For a family
 * that has none, the first matches no address.
 */
struct bloom_networks {
	u32 ipv4_count;
	u32 ipv6_count;
	struct {
		u32 value;
		u32 mask;
	} ipv4[BLOOM_MAX_NETWORKS];
	struct bloom_pattern ipv6[BLOOM_MAX_NETWORKS];
};

/* Returns NULL if @spec is a valid rule, and else a sentence that says what is wrong with it. */
const char *bloom_rule_fault(const struct bloom_rule_spec *spec);

/* @name is the interface of a valid rule. The pattern is for a name in a field of sixteen bytes. */
void bloom_pattern_of_interface(struct bloom_pattern *pattern, const char *name);
void bloom_pattern_of_network(struct bloom_pattern *pattern, const struct bloom_network *network);
void bloom_networks_init(struct bloom_networks *networks, const struct bloom_clients *clients);

static inline bool bloom_network_is_ipv4(const struct bloom_network *network)
{
	return network->length >= 96 && bloom_addr_is_ipv4(bloom_addr_get(network->address));
}

static inline bool bloom_clients_given(const struct bloom_clients *clients)
{
	return clients->count || clients->list[0];
}

static __always_inline bool bloom_pattern_matches(const struct bloom_pattern *pattern,
						  const void *bytes)
{
	return (get_unaligned_le64(bytes) & pattern->mask[0]) == pattern->value[0] &&
	       (get_unaligned_le64((const u8 *)bytes + 8) & pattern->mask[1]) == pattern->value[1];
}

/* @address has four bytes, or with @ipv6 sixteen, in network order. */
static __always_inline bool bloom_networks_have(const struct bloom_networks *networks, bool ipv6,
						const void *address)
{
	size_t i = 0;

	/* The first network is compared at once, since most sets have no other. */
	do {
		if (ipv6 ? bloom_pattern_matches(&networks->ipv6[i], address) :
			   (get_unaligned_le32(address) & networks->ipv4[i].mask) ==
			   networks->ipv4[i].value)
			return true;
	} while (unlikely(++i < (ipv6 ? networks->ipv6_count : networks->ipv4_count)));
	return false;
}

/* The scope has one range at least. */
static __always_inline bool bloom_scope_has_port(const struct bloom_scope *scope, u32 port)
{
	size_t i = 0;

	do {
		if (port <= scope->ports[i].last && port >= scope->ports[i].first)
			return true;
	} while (unlikely(++i < scope->port_count));
	return false;
}

#endif /* BLOOM_WIRE_SELECTOR_H */
