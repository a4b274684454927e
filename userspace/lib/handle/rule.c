// SPDX-License-Identifier: MIT
/* The calls for rules in the kernel. */
#include "base/buffer.h"
#include "base/error.h"
#include "device.h"
#include "kbloom.h"
#include "shared/wire/selector.h"

/* The kernel does not say which of a rule's three lists it lacks, so each is asked for. */
static int explain_missing_list(const struct bloom_rule_spec *rule)
{
	const struct bloom_clients *const sets[] = { &rule->scope.from, &rule->scope.not_from };
	struct bloom_ioc_name arg;

	for (size_t i = 0; i < ARRAY_SIZE(sets); i++)
		if (*sets[i]->list &&
		    kb_device_call_once(BLOOM_IOC_DAMAGED, sets[i]->list, &arg) == -ENOENT)
			return -ENOENT;
	return kb_explain(-ENOENT, rule->list);
}

static int send_rule(unsigned long request, struct bloom_rule_spec *rule)
{
	int ret = kb_device_call_once(request, strndupa(rule->list, BLOOM_NAME_SIZE), rule);
	const char *fault = bloom_rule_fault(rule);

	switch (ret) {
	case -ENOENT:
		return explain_missing_list(rule);
	case -ENOSPC:
		return kb_fail(ret, "a namespace has at most %d rules", BLOOM_MAX_RULES);
	case -EMLINK:
		return kb_fail(ret, "a namespace's rules look names up in at most %d lists",
			       BLOOM_MAX_NAME_LISTS);
	case -ENOPKG:
		return kb_fail(ret, "the kernel lacks %s, %s or %s",
			       "nf_reject_ipv4 and 6 for reject", "nf_conntrack for --new",
			       "CONFIG_NETFILTER_INGRESS for that hook");
	case -ESRCH:
		return kb_fail(ret, "no rule on the %s hook has the id %llu; see rule list",
			       kbloom_hook_name(rule->hook), rule->before ?: rule->id);
	case -EEXIST:
		return kb_fail(ret, "another rule is just like that already; see rule list");
	case -EAGAIN:
		return kb_fail(ret, "rule %llu was changed meanwhile", rule->id);
	case -E2BIG:
		return kb_fail(ret, "the loaded module is too old for this rule; load it again");
	case -EINVAL:
		return fault ? kb_fail(ret, "%s", fault) : ret;
	}
	return ret;
}

int kbloom_rule_add(struct bloom_rule_spec *rule)
{
	/* The rule may be one that kbloom_rule_next() gave, with fields that an old module refuses.
	 */
	rule->position = 0;
	rule->revision = 0;
	rule->notes = 0;
	return send_rule(BLOOM_IOC_RULE_ADD, rule);
}

int kbloom_rule_set(const struct bloom_rule_spec *rule)
{
	struct bloom_rule_spec copy = *rule;

	return send_rule(BLOOM_IOC_RULE_SET, &copy);
}

static int no_such_rule(u64 id)
{
	return kb_fail(-ENOENT, "no rule has the id %llu; see rule list", id);
}

int kbloom_rule_pause(__u64 id, __u32 until)
{
	struct bloom_rule_spec rule = { .id = id, .paused_until = until };
	int err = kb_device_ask(BLOOM_IOC_RULE_PAUSE, &rule);

	return err == -ENOENT ? no_such_rule(id) : err;
}

int kbloom_rule_remove(__u64 id)
{
	struct bloom_rule_spec rule = { .id = id };
	int err = kb_device_ask(BLOOM_IOC_RULE_REMOVE, &rule);

	return err == -ENOENT ? no_such_rule(id) : err;
}

int kbloom_rule_next(struct bloom_rule_spec *rule)
{
	return kb_device_next(BLOOM_IOC_RULE_NEXT, rule);
}

int kbloom_rule_get(__u64 id, struct bloom_rule_spec *rule)
{
	int ret;

	*rule = (struct bloom_rule_spec){ .id = id - 1 };
	ret = kbloom_rule_next(rule);
	if (ret < 0)
		return ret;
	return ret && rule->id == id ? 0 : no_such_rule(id);
}

/* A module of release 0.2.0 gives no positions, and its rules run in the order of their ids. */
static int compare_positions(const void *first, const void *second)
{
	const struct bloom_rule_spec *a = first, *b = second;

	if (a->position != b->position)
		return a->position < b->position ? -1 : 1;
	return a->id < b->id ? -1 : 1;
}

int kbloom_rules(struct bloom_rule_spec **rules)
{
	struct bloom_rule_spec rule = {};
	struct kb_buffer all = {};
	int ret, count = 0;

	*rules = nullptr;
	while ((ret = kbloom_rule_next(&rule)) > 0) {
		ret = kb_buffer_push(&all, &rule, sizeof(rule));
		if (ret)
			break;
		count++;
	}
	if (!ret && count) {
		*rules = malloc(all.size);
		ret = *rules ? 0 : kb_explain(-ENOMEM, nullptr);
	}
	if (*rules)
		qsort(memcpy(*rules, all.data, all.size), count, sizeof(rule), compare_positions);
	kb_buffer_free(&all);
	return ret ? ret : count;
}

int kbloom_inspection(struct bloom_inspection *inspection)
{
	return kb_device_ask(BLOOM_IOC_INSPECTION, inspection);
}

/* Programs that were built for release 0.2.0 call these symbols, with its shorter structure. */
int kb_short_rule_add(void *rule) __asm__("kbloom_rule_add");
int kb_short_rule_next(void *rule) __asm__("kbloom_rule_next");

static int call_with_short_rule(int (*call)(struct bloom_rule_spec *rule), void *rule)
{
	constexpr size_t size = offsetof(struct bloom_rule_spec, scope);
	struct bloom_rule_spec whole = {};
	int ret = call(memcpy(&whole, rule, size));

	memcpy(rule, &whole, size);
	return ret;
}

int kb_short_rule_add(void *rule)
{
	return call_with_short_rule(kbloom_rule_add, rule);
}

int kb_short_rule_next(void *rule)
{
	return call_with_short_rule(kbloom_rule_next, rule);
}
