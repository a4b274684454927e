/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Adding, changing and listing a namespace's rules. These calls take the namespace's mutex and may
 * sleep. docs/ioctl.md has their errors, and chain.h the structures.
 */
#ifndef BLOOM_NET_RULE_H
#define BLOOM_NET_RULE_H

#include <net/net_namespace.h>
#include <uapi/linux/bloom.h>

int bloom_rules_init(void);
void bloom_rules_exit(void);

/* Fills in the id. Returns 1 for a new rule, and 0 if an equal one exists. */
int bloom_rule_add(struct net *net, struct bloom_rule_spec *spec);
int bloom_rule_remove(struct net *net, u64 id);

/* Replaces the rule whose id is in @spec. Its counters and its pause stay. */
int bloom_rule_set(struct net *net, const struct bloom_rule_spec *spec);
int bloom_rule_pause(struct net *net, u64 id, u32 until);

/* Describes the rule with the lowest id above that in @spec. */
int bloom_rule_next(struct net *net, struct bloom_rule_spec *spec);

#endif /* BLOOM_NET_RULE_H */
