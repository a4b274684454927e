// SPDX-License-Identifier: MIT
/*
 * Whether one rule keeps packets from another. Each test asks whether the earlier rule's scope is
 * at least as wide as the later one's, and says no where that is not plain to see.
 */
#include "kbloom.h"
#include "shared/wire/selector.h"

static bool includes_interface(const char *wide, const char *narrow)
{
	size_t len = strlen(wide);

	if (len && wide[len - 1] == '*')
		return !strncmp(wide, narrow, len - 1);
	return !len || !strcmp(wide, narrow);
}

static bool includes_network(const struct bloom_clients *wide, const struct bloom_network *narrow)
{
	struct bloom_pattern pattern;

	for (auto network = wide->networks; network < wide->networks + wide->count; network++) {
		bloom_pattern_of_network(&pattern, network);
		if (bloom_network_is_ipv4(network) == bloom_network_is_ipv4(narrow) &&
		    network->length <= narrow->length &&
		    bloom_pattern_matches(&pattern, narrow->address))
			return true;
	}
	return false;
}

static bool includes_clients(const struct bloom_clients *wide, const struct bloom_clients *narrow)
{
	for (u32 i = 0; i < narrow->count; i++)
		if (!includes_network(wide, &narrow->networks[i]))
			return false;
	return !*narrow->list || !strcmp(wide->list, narrow->list);
}

static bool includes_ports(const struct bloom_scope *wide, const struct bloom_scope *narrow)
{
	for (u32 i = 0; wide->port_count && i < narrow->port_count; i++)
		for (u32 port = narrow->ports[i].first; port <= narrow->ports[i].last; port++)
			if (!bloom_scope_has_port(wide, port))
				return false;
	return !wide->port_count || narrow->port_count;
}

static bool includes_scope(const struct bloom_scope *wide, const struct bloom_scope *narrow)
{
	if (wide->protocol && wide->protocol != narrow->protocol)
		return false;
	if (wide->mask & ~narrow->mask || (narrow->mark & wide->mask) != wide->mark)
		return false;
	if (bloom_clients_given(&wide->from) &&
	    !(bloom_clients_given(&narrow->from) && includes_clients(&wide->from, &narrow->from)))
		return false;
	return includes_clients(&narrow->not_from, &wide->not_from) && includes_ports(wide, narrow);
}

__u32 kbloom_rule_shadows(const struct bloom_rule_spec *earlier,
			  const struct bloom_rule_spec *later)
{
	if (bloom_rule_fault(earlier) || bloom_rule_fault(later) ||
	    (earlier->action != BLOOM_ACTION_DROP && earlier->action != BLOOM_ACTION_REJECT) ||
	    earlier->paused_until == BLOOM_PAUSE_FOREVER)
		return 0;
	if (earlier->hook != later->hook || strncmp(earlier->list, later->list, BLOOM_NAME_SIZE) ||
	    (earlier->flags ^ later->flags) & BLOOM_RULE_UNLESS ||
	    earlier->flags & ~later->flags & BLOOM_RULE_NEW)
		return 0;
	if (!includes_interface(earlier->interface, later->interface) ||
	    !includes_scope(&earlier->scope, &later->scope))
		return 0;
	return earlier->matches & later->matches;
}
