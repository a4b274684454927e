// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/netfilter_ipv4.h>
#include <net/netns/generic.h>

#include "packet.h"
#include "reject.h"
#include "rule.h"

/* After connection tracking, and before any chain that would look at a mark. */
#define PRIORITY	(NF_IP_PRI_MANGLE - 1)
#define FAMILIES	(1 + IS_ENABLED(CONFIG_IPV6))
#define HOOKS		(BLOOM_HOOK_OUTPUT + 1)

struct ruleset {
	struct mutex mutex;	/* for all changes */
	struct bloom_chain chains[HOOKS];
	unsigned int count;
	unsigned int rejecting;
	u64 last_id;
};

static unsigned int ruleset_id __read_mostly;

static bool spec_valid(const struct bloom_rule_spec *spec)
{
	if (spec->hook >= HOOKS || spec->action > BLOOM_ACTION_MARK ||
	    spec->flags & ~BLOOM_RULE_LOG ||
	    (spec->interface[0] && !dev_valid_name(spec->interface)))
		return false;
	if (spec->action == BLOOM_ACTION_MARK)
		return spec->mask && !(spec->mark & ~spec->mask);
	return !spec->mark && !spec->mask;
}

static struct bloom_rule *create_rule(struct net *net, const struct bloom_rule_spec *spec)
{
	struct bloom_rule *rule = kzalloc(sizeof(*rule), BLOOM_GFP);
	int err = -ENOMEM;

	if (!rule)
		return ERR_PTR(err);
	rule->stats = alloc_percpu_gfp(struct bloom_rule_stats, BLOOM_GFP);
	if (!rule->stats)
		goto free_rule;
	rule->matcher =
		bloom_matcher_create(net, spec->list, spec->matches, false,
				     spec->action == BLOOM_ACTION_COUNT ? 1 + spec->hook : 0);
	err = PTR_ERR_OR_ZERO(rule->matcher);
	if (err)
		goto free_stats;
	err = spec->action == BLOOM_ACTION_REJECT ? bloom_reject_get() : 0;
	if (err)
		goto free_matcher;

	/* Padded with zeroes, so that equal rules are equal bytes. */
	rule->spec = *spec;
	strscpy_pad(rule->spec.list, spec->list, sizeof(spec->list));
	strscpy_pad(rule->spec.interface, spec->interface, sizeof(spec->interface));
	ratelimit_default_init(&rule->log_limit);
	ratelimit_set_flags(&rule->log_limit, RATELIMIT_MSG_ON_RELEASE);
	/* Each rule holds the module, so that rmmod fails rather than open the firewall. */
	__module_get(THIS_MODULE);
	return rule;

free_matcher:
	bloom_matcher_free(rule->matcher);
free_stats:
	free_percpu(rule->stats);
free_rule:
	kfree(rule);
	return ERR_PTR(err);
}

static void free_rule(struct bloom_rule *rule)
{
	if (rule->spec.action == BLOOM_ACTION_REJECT)
		bloom_reject_put();
	bloom_matcher_free(rule->matcher);
	free_percpu(rule->stats);
	kfree(rule);
	module_put(THIS_MODULE);
}

static void count_rule(struct ruleset *set, const struct bloom_rule *rule, int change)
{
	lockdep_assert_held(&set->mutex);
	set->count += change;
	if (rule->spec.action == BLOOM_ACTION_REJECT)
		WRITE_ONCE(set->rejecting, set->rejecting + change);
}

static void update_name_lists(struct bloom_chain *chain)
{
	u64 all = 0, counted = 0;
	struct bloom_rule *rule;

	list_for_each_entry(rule, &chain->rules, node) {
		all |= rule->matcher->bit;
		if (rule->spec.action == BLOOM_ACTION_COUNT)
			counted |= rule->matcher->bit;
	}
	WRITE_ONCE(chain->name_lists, all);
	WRITE_ONCE(chain->counted_lists, counted);
}

static int link_rule(struct net *net, struct ruleset *set, struct bloom_rule *rule)
{
	struct bloom_chain *chain = &set->chains[rule->spec.hook];
	struct bloom_rule *other;
	int err;

	list_for_each_entry(other, &chain->rules, node) {
		if (!memcmp(&other->spec, &rule->spec, offsetof(struct bloom_rule_spec, id))) {
			rule->spec.id = other->spec.id;
			return 0;
		}
	}
	if (set->count == BLOOM_MAX_RULES)
		return -ENOSPC;
	if (list_empty(&chain->rules)) {
		err = nf_register_net_hooks(net, chain->ops, FAMILIES);
		if (err)
			return err;
	}
	rule->spec.id = ++set->last_id;
	count_rule(set, rule, 1);
	list_add_tail_rcu(&rule->node, &chain->rules);
	update_name_lists(chain);
	return 1;
}

int bloom_rule_add(struct net *net, struct bloom_rule_spec *spec)
{
	struct ruleset *set = net_generic(net, ruleset_id);
	struct bloom_rule *rule;
	int ret;

	if (!spec_valid(spec))
		return -EINVAL;
	rule = create_rule(net, spec);
	if (IS_ERR(rule))
		return PTR_ERR(rule);

	mutex_lock(&set->mutex);
	ret = link_rule(net, set, rule);
	spec->id = rule->spec.id;
	mutex_unlock(&set->mutex);
	if (ret <= 0)
		free_rule(rule);
	return ret;
}

static struct bloom_rule *first_rule_above(struct ruleset *set, u64 id)
{
	struct bloom_rule *rule, *first = NULL;
	int hook;

	lockdep_assert_held(&set->mutex);
	for (hook = 0; hook < HOOKS; hook++)
		list_for_each_entry(rule, &set->chains[hook].rules, node)
			if (rule->spec.id > id && (!first || rule->spec.id < first->spec.id))
				first = rule;
	return first;
}

int bloom_rule_remove(struct net *net, u64 id)
{
	struct ruleset *set = net_generic(net, ruleset_id);
	struct bloom_chain *chain;
	struct bloom_rule *rule;

	mutex_lock(&set->mutex);
	rule = first_rule_above(set, id - 1);
	if (!rule || rule->spec.id != id) {
		mutex_unlock(&set->mutex);
		return -ENOENT;
	}
	chain = &set->chains[rule->spec.hook];
	list_del_rcu(&rule->node);
	update_name_lists(chain);
	count_rule(set, rule, -1);
	if (list_empty(&chain->rules))
		nf_unregister_net_hooks(net, chain->ops, FAMILIES);
	mutex_unlock(&set->mutex);

	synchronize_net();
	free_rule(rule);
	return 0;
}

int bloom_rule_next(struct net *net, struct bloom_rule_spec *spec)
{
	struct ruleset *set = net_generic(net, ruleset_id);
	const struct bloom_rule_stats *stats;
	struct bloom_rule *rule;
	int cpu;

	mutex_lock(&set->mutex);
	rule = first_rule_above(set, spec->id);
	if (rule) {
		*spec = rule->spec;
		spec->packets = 0;
		spec->matched = 0;
		for_each_possible_cpu(cpu) {
			stats = per_cpu_ptr(rule->stats, cpu);
			spec->matched += READ_ONCE(stats->matched);
			spec->packets += READ_ONCE(stats->packets);
		}
	}
	mutex_unlock(&set->mutex);
	return rule ? 0 : -ENOENT;
}

static int __net_init rules_net_init(struct net *net)
{
	struct ruleset *set = net_generic(net, ruleset_id);
	struct bloom_chain *chain;
	int hook, i;

	mutex_init(&set->mutex);
	for (hook = 0; hook < HOOKS; hook++) {
		chain = &set->chains[hook];
		INIT_LIST_HEAD(&chain->rules);
		chain->rejecting = &set->rejecting;
		for (i = 0; i < FAMILIES; i++)
			chain->ops[i] = (struct nf_hook_ops){
				.hook = bloom_hook,
				.priv = chain,
				.pf = i ? NFPROTO_IPV6 : NFPROTO_IPV4,
				.hooknum = NF_INET_LOCAL_IN + hook,
				.priority = PRIORITY,
			};
	}
	return 0;
}

/* The core waits for a grace period between this and rules_net_exit(). */
static void __net_exit rules_net_pre_exit(struct net *net)
{
	struct ruleset *set = net_generic(net, ruleset_id);
	int hook;

	for (hook = 0; hook < HOOKS; hook++)
		if (!list_empty(&set->chains[hook].rules))
			nf_unregister_net_hooks(net, set->chains[hook].ops, FAMILIES);
}

static void __net_exit rules_net_exit(struct net *net)
{
	struct ruleset *set = net_generic(net, ruleset_id);
	struct bloom_rule *rule, *next;
	int hook;

	for (hook = 0; hook < HOOKS; hook++)
		list_for_each_entry_safe(rule, next, &set->chains[hook].rules, node)
			free_rule(rule);
	mutex_destroy(&set->mutex);
}

static struct pernet_operations rules_net_ops = {
	.init = rules_net_init,
	.pre_exit = rules_net_pre_exit,
	.exit = rules_net_exit,
	.id = &ruleset_id,
	.size = sizeof(struct ruleset),
};

int bloom_rules_init(void)
{
	return register_pernet_subsys(&rules_net_ops);
}

void bloom_rules_exit(void)
{
	unregister_pernet_subsys(&rules_net_ops);
}
