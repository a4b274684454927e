// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <net/net_namespace.h>
#include <net/netns/generic.h>

#include "attach.h"
#include "reject.h"
#include "rule.h"

/**
 * struct ruleset - a namespace's rules
 * @mutex: guards all changes; the RTNL is taken under it
 * @rules: all of them. Those of one hook are in the order of its chain.
 * @hooks: the chains, and their way to packets
 * @count: how many rules there are
 * @last_id: the id of the newest
 */
struct ruleset {
	struct mutex mutex;
	struct list_head rules;
	struct bloom_hooks hooks;
	unsigned int count;
	u64 last_id;
};

static unsigned int ruleset_id __read_mostly;

/* Copies what defines a rule, and pads its names with zeroes, so equal rules have equal bytes. */
static void copy_spec(struct bloom_rule_spec *to, const struct bloom_rule_spec *from)
{
	memcpy(to, from, offsetof(struct bloom_rule_spec, id));
	to->scope = from->scope;
	strscpy_pad(to->list, from->list, sizeof(to->list));
	strscpy_pad(to->interface, from->interface, sizeof(to->interface));
	strscpy_pad(to->scope.from.list, from->scope.from.list, BLOOM_NAME_SIZE);
	strscpy_pad(to->scope.not_from.list, from->scope.not_from.list, BLOOM_NAME_SIZE);
}

/* The rule has no counters yet, and no packet can see it. */
static struct bloom_rule *create_rule(struct net *net, const struct bloom_rule_spec *spec)
{
	u32 counter = spec->action == BLOOM_ACTION_COUNT ? 1 + spec->hook : 0;
	struct bloom_rule *rule;
	int err;

	if (bloom_rule_fault(spec))
		return ERR_PTR(-EINVAL);
	rule = kzalloc(sizeof(*rule), BLOOM_GFP);
	if (!rule)
		return ERR_PTR(-ENOMEM);
	rule->matcher = bloom_matcher_create(net, spec->list, spec->matches, false, counter);
	err = PTR_ERR_OR_ZERO(rule->matcher);
	if (err)
		goto free_rule;
	err = bloom_scope_init(&rule->scope, net, spec);
	if (err)
		goto free_matcher;
	err = spec->action == BLOOM_ACTION_REJECT ? bloom_reject_get() : 0;
	if (err)
		goto destroy_scope;

	/* An address that the filters clear is just what such a rule acts on. */
	if (spec->flags & BLOOM_RULE_UNLESS)
		rule->matcher->prefiltered = 0;
	copy_spec(&rule->spec, spec);
	ratelimit_default_init(&rule->log_limit);
	ratelimit_set_flags(&rule->log_limit, RATELIMIT_MSG_ON_RELEASE);
	/* Each rule holds the module, so that rmmod fails rather than open the firewall. */
	__module_get(THIS_MODULE);
	return rule;

destroy_scope:
	bloom_scope_destroy(&rule->scope);
free_matcher:
	bloom_matcher_free(rule->matcher);
free_rule:
	kfree(rule);
	return ERR_PTR(err);
}

static void free_rule(struct bloom_rule *rule)
{
	if (rule->spec.action == BLOOM_ACTION_REJECT)
		bloom_reject_put();
	bloom_scope_destroy(&rule->scope);
	bloom_matcher_free(rule->matcher);
	free_percpu(rule->stats);
	kfree(rule);
	module_put(THIS_MODULE);
}

static struct bloom_rule *find_rule(struct ruleset *set, u64 id)
{
	struct bloom_rule *rule;

	lockdep_assert_held(&set->mutex);
	list_for_each_entry(rule, &set->rules, order)
		if (rule->spec.id == id)
			return rule;
	return NULL;
}

static struct bloom_rule *find_equal(struct ruleset *set, const struct bloom_rule_spec *spec)
{
	struct bloom_rule *rule;

	list_for_each_entry(rule, &set->rules, order)
		if (!memcmp(&rule->spec, spec, offsetof(struct bloom_rule_spec, id)) &&
		    !memcmp(&rule->spec.scope, &spec->scope, sizeof(spec->scope)))
			return rule;
	return NULL;
}

/* Returns the rule that @spec is to be put in front of, NULL if it names none, or an error. */
static struct bloom_rule *find_successor(struct ruleset *set, const struct bloom_rule_spec *spec)
{
	struct bloom_rule *rule;

	if (!spec->before)
		return NULL;
	rule = find_rule(set, spec->before);
	return rule && rule->spec.hook == spec->hook ? rule : ERR_PTR(-ESRCH);
}

static struct bloom_chain *chain_of(struct ruleset *set, const struct bloom_rule *rule)
{
	return &set->hooks.chains[rule->spec.hook];
}

/* Sets the chain's masks for the rules that it has, and for @coming, which may be NULL. */
static void update_name_lists(struct bloom_chain *chain, const struct bloom_rule *coming)
{
	u64 all = coming ? coming->matcher->bit : 0;
	u64 counted = coming && coming->spec.action == BLOOM_ACTION_COUNT ? all : 0;
	struct bloom_rule *rule;

	list_for_each_entry(rule, &chain->rules, node) {
		all |= rule->matcher->bit;
		if (rule->spec.action == BLOOM_ACTION_COUNT)
			counted |= rule->matcher->bit;
	}
	WRITE_ONCE(chain->name_lists, all);
	WRITE_ONCE(chain->counted_lists, counted);
}

static void update_start(struct bloom_chain *chain)
{
	struct bloom_rule *first = list_first_entry_or_null(&chain->rules, struct bloom_rule, node);

	WRITE_ONCE(chain->starts_scoped, first && first->scope.checks & ~BLOOM_CHECK_PAUSE);
}

/* Shows an attached rule to packets: in front of @successor, or last if that is NULL. */
static void link_rule(struct ruleset *set, struct bloom_rule *rule, struct bloom_rule *successor)
{
	struct bloom_chain *chain = chain_of(set, rule);

	update_name_lists(chain, rule);
	list_add_tail_rcu(&rule->node, successor ? &successor->node : &chain->rules);
	list_add_tail(&rule->order, successor ? &successor->order : &set->rules);
	update_start(chain);
}

/* Waits until no packet is using a rule that has left its chain, and detaches it. */
static void retire_rule(struct net *net, struct ruleset *set, struct bloom_rule *rule)
{
	list_del(&rule->order);
	synchronize_net();
	update_name_lists(chain_of(set, rule), NULL);
	update_start(chain_of(set, rule));
	bloom_detach(&set->hooks, net, rule);
}

static void describe_rule(struct net *net, struct ruleset *set, struct bloom_rule *rule,
			  struct bloom_rule_spec *spec)
{
	const struct bloom_rule_stats *stats;
	const struct bloom_rule *other;
	int cpu;

	/* Once a pause that has run out is cleared, packets no longer read the clock for it. */
	if (!bloom_scope_is_paused(&rule->scope))
		bloom_scope_pause(&rule->scope, 0);
	*spec = rule->spec;
	spec->paused_until = rule->scope.paused_until;
	spec->notes = bloom_interface_notes(net, rule);
	for_each_possible_cpu(cpu) {
		stats = per_cpu_ptr(rule->stats, cpu);
		spec->matched += READ_ONCE(stats->matched);
		spec->packets += READ_ONCE(stats->packets);
	}
	list_for_each_entry(other, &set->rules, order) {
		if (other == rule)
			break;
		spec->position++;
	}
}

static int add_rule(struct net *net, struct ruleset *set, struct bloom_rule *rule,
		    struct bloom_rule_spec *spec)
{
	struct bloom_rule *equal = find_equal(set, &rule->spec);
	struct bloom_rule *successor = find_successor(set, spec);
	int err;

	if (IS_ERR(successor))
		return PTR_ERR(successor);
	if (equal) {
		describe_rule(net, set, equal, spec);
		return 0;
	}
	if (set->count == BLOOM_MAX_RULES)
		return -ENOSPC;
	err = bloom_attach(&set->hooks, net, rule);
	if (err)
		return err;
	rule->spec.id = ++set->last_id;
	rule->spec.revision = 1;
	set->count++;
	link_rule(set, rule, successor);
	describe_rule(net, set, rule, spec);
	return 1;
}

int bloom_rule_add(struct net *net, struct bloom_rule_spec *spec)
{
	struct ruleset *set = net_generic(net, ruleset_id);
	struct bloom_rule *rule = create_rule(net, spec);
	int ret;

	if (IS_ERR(rule))
		return PTR_ERR(rule);
	rule->stats = alloc_percpu_gfp(struct bloom_rule_stats, BLOOM_GFP);

	mutex_lock(&set->mutex);
	ret = rule->stats ? add_rule(net, set, rule, spec) : -ENOMEM;
	mutex_unlock(&set->mutex);
	if (ret <= 0)
		free_rule(rule);
	return ret;
}

/*
 * A rule that moves, or looks names up in a new way, joins its chain before the old one leaves. For
 * one grace period both apply, so that no packet on its way through the rules can miss them both.
 */
static void replace_rule(struct ruleset *set, struct bloom_rule *old, struct bloom_rule *rule,
			 struct bloom_rule *successor)
{
	if (rule->spec.hook != old->spec.hook || successor) {
		link_rule(set, rule, successor);
		synchronize_net();
		list_del_rcu(&old->node);
		return;
	}
	/* Packets that were dissected before the new bit was known must meet the old rule. */
	if (rule->matcher->bit != old->matcher->bit) {
		update_name_lists(chain_of(set, rule), rule);
		synchronize_net();
	}
	list_add(&rule->order, &old->order);
	list_replace_rcu(&old->node, &rule->node);
}

/* Returns the old rule, which no packet uses any more, or an error pointer. */
static struct bloom_rule *set_rule(struct net *net, struct ruleset *set, struct bloom_rule *rule,
				   const struct bloom_rule_spec *spec)
{
	struct bloom_rule *old = find_rule(set, spec->id), *equal = find_equal(set, &rule->spec);
	struct bloom_rule *successor = find_successor(set, spec);
	int err;

	if (!old || IS_ERR(successor))
		return ERR_PTR(-ESRCH);
	if (spec->revision && spec->revision != old->spec.revision)
		return ERR_PTR(-EAGAIN);
	if (equal && equal != old)
		return ERR_PTR(-EEXIST);
	err = bloom_attach(&set->hooks, net, rule);
	if (err)
		return ERR_PTR(err);

	rule->spec.id = old->spec.id;
	rule->spec.revision = old->spec.revision + 1;
	rule->stats = old->stats;
	bloom_scope_pause(&rule->scope, old->scope.paused_until);
	replace_rule(set, old, rule, successor == old ? NULL : successor);
	retire_rule(net, set, old);
	old->stats = NULL;
	return old;
}

int bloom_rule_set(struct net *net, const struct bloom_rule_spec *spec)
{
	struct ruleset *set = net_generic(net, ruleset_id);
	struct bloom_rule *rule = create_rule(net, spec), *old;

	if (IS_ERR(rule))
		return PTR_ERR(rule);
	mutex_lock(&set->mutex);
	old = set_rule(net, set, rule, spec);
	mutex_unlock(&set->mutex);
	free_rule(IS_ERR(old) ? rule : old);
	return PTR_ERR_OR_ZERO(old);
}

int bloom_rule_pause(struct net *net, u64 id, u32 until)
{
	struct ruleset *set = net_generic(net, ruleset_id);
	struct bloom_rule *rule;

	mutex_lock(&set->mutex);
	rule = find_rule(set, id);
	if (rule)
		bloom_scope_pause(&rule->scope, until);
	mutex_unlock(&set->mutex);
	return rule ? 0 : -ENOENT;
}

int bloom_rule_remove(struct net *net, u64 id)
{
	struct ruleset *set = net_generic(net, ruleset_id);
	struct bloom_rule *rule;

	mutex_lock(&set->mutex);
	rule = find_rule(set, id);
	if (rule) {
		set->count--;
		list_del_rcu(&rule->node);
		retire_rule(net, set, rule);
	}
	mutex_unlock(&set->mutex);
	if (!rule)
		return -ENOENT;
	free_rule(rule);
	return 0;
}

int bloom_rule_next(struct net *net, struct bloom_rule_spec *spec)
{
	struct ruleset *set = net_generic(net, ruleset_id);
	struct bloom_rule *rule, *next = NULL;

	mutex_lock(&set->mutex);
	list_for_each_entry(rule, &set->rules, order)
		if (rule->spec.id > spec->id && (!next || rule->spec.id < next->spec.id))
			next = rule;
	if (next)
		describe_rule(net, set, next, spec);
	mutex_unlock(&set->mutex);
	return next ? 0 : -ENOENT;
}

static int __net_init rules_net_init(struct net *net)
{
	struct ruleset *set = net_generic(net, ruleset_id);

	mutex_init(&set->mutex);
	INIT_LIST_HEAD(&set->rules);
	bloom_hooks_init(&set->hooks);
	return 0;
}

/* The kernel waits for a grace period between this and rules_net_exit(). */
static void __net_exit rules_net_pre_exit(struct net *net)
{
	struct ruleset *set = net_generic(net, ruleset_id);
	struct bloom_rule *rule;

	list_for_each_entry(rule, &set->rules, order)
		bloom_detach(&set->hooks, net, rule);
}

static void __net_exit rules_net_exit(struct net *net)
{
	struct ruleset *set = net_generic(net, ruleset_id);
	struct bloom_rule *rule, *next;

	list_for_each_entry_safe(rule, next, &set->rules, order)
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
