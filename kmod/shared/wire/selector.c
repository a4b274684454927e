// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "selector.h"
#include "shared/base/body.h"

#define INTERFACE_SIZE	sizeof(((struct bloom_rule_spec *)0)->interface)
#define RULE_FLAGS	(BLOOM_RULE_LOG | BLOOM_RULE_UNLESS | BLOOM_RULE_NEW)

/* Makes the pattern that compares the first @bits of @bytes. */
static void make_pattern(struct bloom_pattern *pattern, const u8 *bytes, u32 bits)
{
	u8 mask[16] = {};
	u32 i;

	memset(mask, 0xff, bits / 8);
	if (bits % 8)
		mask[bits / 8] = 0xff << (8 - bits % 8);
	for (i = 0; i < 2; i++) {
		pattern->mask[i] = get_unaligned_le64(mask + 8 * i);
		pattern->value[i] = get_unaligned_le64(bytes + 8 * i) & pattern->mask[i];
	}
}

/* A whole name is compared with its final NUL, and a prefix without its star. */
void bloom_pattern_of_interface(struct bloom_pattern *pattern, const char *name)
{
	u32 len = strlen(name);

	make_pattern(pattern, (const u8 *)name,
		     8 * (len && name[len - 1] == '*' ? len - 1 : len + 1));
}

void bloom_pattern_of_network(struct bloom_pattern *pattern, const struct bloom_network *network)
{
	make_pattern(pattern, network->address, network->length);
}

void bloom_networks_init(struct bloom_networks *networks, const struct bloom_clients *clients)
{
	struct bloom_pattern pattern;
	u32 i;

	memset(networks, 0, sizeof(*networks));
	networks->ipv4[0].value = 1;
	networks->ipv6[0].value[0] = 1;
	for (i = 0; i < clients->count; i++) {
		bloom_pattern_of_network(&pattern, &clients->networks[i]);
		if (bloom_network_is_ipv4(&clients->networks[i])) {
			networks->ipv4[networks->ipv4_count].value = pattern.value[1] >> 32;
			networks->ipv4[networks->ipv4_count++].mask = pattern.mask[1] >> 32;
		} else {
			networks->ipv6[networks->ipv6_count++] = pattern;
		}
	}
}

static bool is_zero(const void *data, size_t size)
{
	while (size && !((const u8 *)data)[size - 1])
		size--;
	return !size;
}

static bool network_valid(const struct bloom_network *network)
{
	struct bloom_pattern pattern;

	if (network->length > 128)
		return false;
	bloom_pattern_of_network(&pattern, network);
	return pattern.value[0] == get_unaligned_le64(network->address) &&
	       pattern.value[1] == get_unaligned_le64(network->address + 8);
}

static bool clients_valid(const struct bloom_clients *clients)
{
	const struct bloom_network *network;
	u32 i;

	for (i = 0; i < BLOOM_MAX_NETWORKS; i++) {
		network = &clients->networks[i];
		if (i < clients->count ? !network_valid(network) :
					 !is_zero(network, sizeof(*network)))
			return false;
	}
	return clients->count <= BLOOM_MAX_NETWORKS &&
	       (!clients->list[0] || bloom_name_valid(clients->list));
}

static bool ports_valid(const struct bloom_scope *scope)
{
	const struct bloom_port_range *range;
	u32 i;

	for (i = 0; i < BLOOM_MAX_PORT_RANGES; i++) {
		range = &scope->ports[i];
		if (range->first > range->last || (i >= scope->port_count && range->last))
			return false;
	}
	return scope->port_count <= BLOOM_MAX_PORT_RANGES;
}

/* These are the names that the kernel lets an interface have, and the empty one. */
static bool interface_valid(const char *name)
{
	return strnlen(name, INTERFACE_SIZE) < INTERFACE_SIZE && strcmp(name, ".") &&
	       strcmp(name, "..") && !strpbrk(name, "/: \t\n\v\f\r\xa0");
}

static const char *scope_fault(const struct bloom_rule_spec *spec)
{
	bool untracked = spec->hook == BLOOM_HOOK_INGRESS || spec->hook == BLOOM_HOOK_PREROUTING;
	const struct bloom_scope *scope = &spec->scope;

	if (!interface_valid(spec->interface))
		return "an interface's name has 1 to 15 bytes, and no blank, slash or colon";
	if (spec->hook == BLOOM_HOOK_INGRESS && !spec->interface[0])
		return "a rule on the ingress hook needs --interface";
	if (scope->protocol && scope->protocol != IPPROTO_TCP && scope->protocol != IPPROTO_UDP)
		return "the protocol must be tcp or udp";
	if (scope->mark & ~scope->mask)
		return "the mask of --if-mark must cover its value";
	if (!ports_valid(scope))
		return "the rule has an invalid range of ports";
	if (!clients_valid(&scope->from) || !clients_valid(&scope->not_from))
		return "the rule has an invalid network or list of clients";
	if (spec->flags & BLOOM_RULE_NEW && spec->matches & BLOOM_MATCH_ALL_NAMES)
		return "--new is for addresses; a name comes after a connection's first packet";
	if (spec->flags & BLOOM_RULE_NEW && untracked && scope->protocol != IPPROTO_TCP)
		return "this hook comes before connection tracking, so --new needs --proto tcp";
	return NULL;
}

const char *bloom_rule_fault(const struct bloom_rule_spec *spec)
{
	bool marks = spec->action == BLOOM_ACTION_MARK;

	if (spec->hook > BLOOM_HOOK_INGRESS || spec->action > BLOOM_ACTION_MARK ||
	    spec->flags & ~RULE_FLAGS || !spec->matches ||
	    spec->matches & ~(BLOOM_MATCH_ADDRESSES | BLOOM_MATCH_ALL_NAMES))
		return "the rule has an invalid hook, match, action or flag";
	if (marks ? !spec->mask || spec->mark & ~spec->mask : spec->mark || spec->mask)
		return "only a mark has a mask, which must cover its value and not be zero";
	if (spec->flags & BLOOM_RULE_UNLESS && spec->matches != BLOOM_MATCH_SRC &&
	    spec->matches != BLOOM_MATCH_DST)
		return "--unless must be src or dst";
	return scope_fault(spec);
}
