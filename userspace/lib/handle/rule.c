// SPDX-License-Identifier: MIT
#include "base/error.h"
#include "device.h"
#include "kbloom.h"

int kbloom_rule_add(struct bloom_rule_spec *rule)
{
	int ret = kb_device_call_once(BLOOM_IOC_RULE_ADD, strndupa(rule->list, BLOOM_NAME_SIZE),
				      rule);

	if (ret == -ENOSPC)
		return kb_fail(ret, "a namespace has at most %d rules", BLOOM_MAX_RULES);
	if (ret == -ENOPKG)
		return kb_fail(ret, "the kernel lacks nf_reject_ipv4 and 6, which reject needs");
	if (ret == -EMLINK)
		return kb_fail(ret, "a namespace's rules look names up in at most %d lists",
			       BLOOM_MAX_NAME_LISTS);
	if (ret == -EINVAL && bloom_name_valid(rule->list))
		return kb_fail(
			ret, "the rule has an invalid hook, match, action, mark or interface name");
	return ret;
}

int kbloom_rule_remove(__u64 id)
{
	struct bloom_rule_spec rule = { .id = id };
	int err = kb_device_ask(BLOOM_IOC_RULE_REMOVE, &rule);

	return err == -ENOENT ? kb_fail(err, "no rule has the id %llu; see rule list", id) : err;
}

int kbloom_rule_next(struct bloom_rule_spec *rule)
{
	return kb_device_next(BLOOM_IOC_RULE_NEXT, rule);
}

int kbloom_inspection(struct bloom_inspection *inspection)
{
	return kb_device_ask(BLOOM_IOC_INSPECTION, inspection);
}
