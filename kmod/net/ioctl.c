// SPDX-License-Identifier: GPL-2.0
#include "event.h"
#include "ioctl.h"
#include "names.h"
#include "rule.h"

static int run_rule_add(struct bloom_request *request)
{
	return bloom_rule_add(request->net, &request->arg.rule);
}

static int run_rule_remove(struct bloom_request *request)
{
	return bloom_rule_remove(request->net, request->arg.rule.id);
}

static int run_rule_set(struct bloom_request *request)
{
	return bloom_rule_set(request->net, &request->arg.rule);
}

static int run_rule_pause(struct bloom_request *request)
{
	return bloom_rule_pause(request->net, request->arg.rule.id, request->arg.rule.paused_until);
}

static int run_rule_next(struct bloom_request *request)
{
	return bloom_rule_next(request->net, &request->arg.rule);
}

static int run_inspection(struct bloom_request *request)
{
	bloom_names_describe(request->net, &request->arg.inspection);
	return 0;
}

static int run_event_stats(struct bloom_request *request)
{
	bloom_events_describe(request->net, &request->arg.event_stats);
	return 0;
}

const struct bloom_command bloom_net_commands[BLOOM_COMMANDS] = {
	BLOOM_COMMAND(RULE_NEXT, .run = run_rule_next, .unprivileged = true),
	BLOOM_COMMAND(EVENT_STATS, .run = run_event_stats, .unprivileged = true),
	BLOOM_COMMAND(INSPECTION, .run = run_inspection, .unprivileged = true),
	/* If the id cannot be copied to the caller, the call fails, so the rule must go too. */
	BLOOM_COMMAND(RULE_ADD, .run = run_rule_add, .undo = run_rule_remove),
	BLOOM_COMMAND(RULE_REMOVE, .run = run_rule_remove),
	BLOOM_COMMAND(RULE_SET, .run = run_rule_set),
	BLOOM_COMMAND(RULE_PAUSE, .run = run_rule_pause),
};
