// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <net/if.h>

#include "show.h"

/* Returns where the number ends, or NULL. */
static const char *read_u32(const char *text, u32 *number)
{
	char *end;
	u64 value = strtoull(text, &end, 0);

	*number = value;
	return isdigit((u8)*text) && value <= U32_MAX ? end : NULL;
}

static enum status parse_action(const char *text, struct bloom_rule_spec *rule)
{
	const char *end = NULL;

	rule->action = kbloom_parse_word(text, kbloom_action_name);
	if (rule->action < BLOOM_ACTION_MARK)
		return STATUS_OK;

	rule->action = BLOOM_ACTION_MARK;
	rule->mask = U32_MAX;
	if (!strncmp(text, "mark=", 5))
		end = read_u32(text + 5, &rule->mark);
	if (end && *end == '/')
		end = read_u32(end + 1, &rule->mask);
	if (!end || *end)
		return fail("--action must be drop, reject, count or mark=VALUE/MASK, not \"%s\"",
			    text);
	if (!rule->mask || rule->mark & ~rule->mask)
		return fail("%s: the mask must cover the value, and not be zero", text);
	return STATUS_OK;
}

static enum status parse_rule(const struct args *args, struct bloom_rule_spec *rule)
{
	const char *interface = args->value[OPT_INTERFACE];

	if (!args->value[OPT_HOOK] || !args->value[OPT_MATCH] || !args->value[OPT_ACTION])
		return fail("a rule needs --hook, --match and --action");
	if (kbloom_is_file(args->words[0]))
		return fail(
			"%s is a file; a rule needs a list in the kernel, so copy it there first",
			args->words[0]);
	memcpy(rule->list, args->words[0], strnlen(args->words[0], sizeof(rule->list)));
	rule->flags = args->given & OPT(LOG) ? BLOOM_RULE_LOG : 0;

	rule->hook = kbloom_parse_word(args->value[OPT_HOOK], kbloom_hook_name);
	if ((int)rule->hook < 0)
		return fail("--hook must be input, forward or output, not \"%s\"",
			    args->value[OPT_HOOK]);
	rule->matches = kbloom_parse_matches(args->value[OPT_MATCH]);
	if (!rule->matches)
		return fail("--match must be " KBLOOM_MATCH_CHOICES ", not \"%s\"",
			    args->value[OPT_MATCH]);
	if (interface && (!*interface || strlen(interface) >= sizeof(rule->interface)))
		return fail("an interface's name has 1 to 15 bytes");
	strcpy(rule->interface, interface ?: "");
	return parse_action(args->value[OPT_ACTION], rule);
}

enum status cmd_rule_add(const struct args *args)
{
	struct bloom_rule_spec rule = {};

	if (parse_rule(args, &rule) || check(kbloom_rule_add(&rule)))
		return STATUS_ERROR;
	if (*rule.interface && !if_nametoindex(rule.interface))
		fail("note: there is no interface %s now, and the rule waits for it",
		     rule.interface);
	printf("%llu\n", rule.id);
	return STATUS_OK;
}

enum status cmd_rule_remove(const struct args *args)
{
	char *end;
	u64 id = strtoull(args->words[0], &end, 10);

	if (*end || !isdigit((u8)*args->words[0]))
		return fail("\"%s\" is not a rule's id; see rule list", args->words[0]);
	return check(kbloom_rule_remove(id));
}

static json_object *describe_rule(const struct bloom_rule_spec *rule)
{
	json_object *object = json_object_new_object();
	char text[KBLOOM_WORD_SIZE];

	put_count(object, "id", rule->id);
	put_text(object, "list", rule->list);
	put_text(object, "hook", kbloom_hook_name(rule->hook));
	put_text(object, "match", kbloom_format_matches(rule->matches, text));
	snprintf(text, sizeof(text), "mark=0x%x/0x%x", rule->mark, rule->mask);
	put_text(object, "action",
		 rule->action == BLOOM_ACTION_MARK ? text : kbloom_action_name(rule->action));
	json_object_object_add(object, "interface",
			       *rule->interface ? json_object_new_string(rule->interface) : NULL);
	json_object_object_add(object, "log",
			       json_object_new_boolean(rule->flags & BLOOM_RULE_LOG));
	put_count(object, "packets", rule->packets);
	put_count(object, "matched", rule->matched);
	return object;
}

enum status cmd_rule_list(const struct args *args)
{
	static const char *const columns[] = { "id",	    "list", "hook",    "match",	  "action",
					       "interface", "log",  "packets", "matched", NULL };
	json_object *rows = json_object_new_array();
	struct bloom_rule_spec rule = {};
	int ret;

	while ((ret = kbloom_rule_next(&rule)) > 0)
		json_object_array_add(rows, describe_rule(&rule));
	if (!ret)
		return show_table(args, rows, columns);
	json_object_put(rows);
	return check(ret);
}

enum status cmd_rule_stats(const struct args *args)
{
	struct bloom_inspection inspection;
	json_object *object;
	char name[32];
	size_t i;

	if (check(kbloom_inspection(&inspection)))
		return STATUS_ERROR;
	object = json_object_new_object();
	put_count(object, "flows", inspection.flows);
	put_count(object, "bytes", inspection.bytes);
	for (i = 0; i < ARRAY_SIZE(inspection.unreadable); i++) {
		snprintf(name, sizeof(name), "unreadable_%s",
			 kbloom_match_name(BLOOM_MATCH_DNS << i));
		put_count(object, name, inspection.unreadable[i]);
	}
	put_count(object, "refused", inspection.refused);
	put_count(object, "forgotten", inspection.forgotten);
	return show_record(args, object);
}
