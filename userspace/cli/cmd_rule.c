// SPDX-License-Identifier: MIT
/* The "rule" commands. The library reads and writes the text of a rule's options. */
#include <ctype.h>
#include <net/if.h>

#include "show.h"

/* "rule set" reads a rule, changes it and writes it back, and tries this often if it loses a race.
 */
#define SET_ATTEMPTS 100

static enum status parse_id(const char *text, u64 *id)
{
	char *end;

	*id = strtoull(text, &end, 10);
	if (*end || !isdigit((u8)*text))
		return fail("\"%s\" is not a rule's id; see rule list", text);
	return STATUS_OK;
}

/* In iptables a final + stands for any ending. Here it would wait for such a name for ever. */
static enum status check_wildcard(const char *name)
{
	int len = name ? strlen(name) : 0;

	if (len && name[len - 1] == '+' && !if_nametoindex(name))
		return fail("there is no interface %s; for all that start with %.*s, write '%.*s*'",
			    name, len - 1, name, len - 1, name);
	return STATUS_OK;
}

static enum status parse_options(const struct args *args, struct bloom_rule_spec *rule)
{
	const char *before = args->value[OPT_BEFORE];

	if (args->given & OPT(MATCH) && args->given & OPT(UNLESS))
		return fail("choose one of --match and --unless");
	if (check_wildcard(args->value[OPT_INTERFACE]) ||
	    (before && parse_id(before, &rule->before)))
		return STATUS_ERROR;
	if (before && !rule->before)
		return fail("no rule has the id 0; see rule list");
	for (int id = 0; id < OPT_COUNT; id++)
		if ((args->given & RULE_OPTIONS) >> id & 1 &&
		    check(kbloom_rule_parse(rule, option_name(id), args->value[id] ?: "")))
			return STATUS_ERROR;
	return STATUS_OK;
}

static enum status unset_options(const char *names, struct bloom_rule_spec *rule)
{
	char name[KBLOOM_WORD_SIZE];
	size_t len;

	for (; names; names = names[len] ? names + len + 1 : NULL) {
		len = strcspn(names, ",");
		snprintf(name, sizeof(name), "%.*s", (int)len, names);
		if (check(kbloom_rule_parse(rule, name, NULL)))
			return STATUS_ERROR;
	}
	return STATUS_OK;
}

static void note_shadow(const struct bloom_rule_spec *earlier, const struct bloom_rule_spec *later)
{
	u32 hidden = kbloom_rule_shadows(earlier, later);
	char text[KBLOOM_WORD_SIZE];

	if (hidden)
		fail("note: rule %llu shadows rule %llu, which never matches %s; %s %llu %s %llu",
		     earlier->id, later->id, kbloom_format_matches(hidden, text),
		     "to turn them round, run: bloomctl rule set", later->id, "--before",
		     earlier->id);
}

static void note_shadows(const struct bloom_rule_spec *rule)
{
	struct bloom_rule_spec *rules;
	int count = kbloom_rules(&rules);

	for (int i = 0; i < count; i++) {
		if (rules[i].position < rule->position)
			note_shadow(&rules[i], rule);
		else if (rules[i].id != rule->id)
			note_shadow(rule, &rules[i]);
	}
	free(rules);
}

static bool is_narrowed(const struct bloom_rule_spec *rule)
{
	static const struct bloom_scope no_scope;

	return *rule->interface || memcmp(&rule->scope, &no_scope, sizeof(no_scope));
}

/* Tells the user of what may keep a rule from doing what was meant. */
static void print_notes(const struct bloom_rule_spec *rule)
{
	if (rule->notes & BLOOM_NOTE_NO_INTERFACE)
		fail("note: there is no interface %s now, and the rule waits for it",
		     rule->interface);
	if (rule->notes & BLOOM_NOTE_BRIDGE_PORT)
		fail("note: %s is a bridge port, which the %s hook does not see; %s",
		     rule->interface, kbloom_hook_name(rule->hook),
		     "use --hook ingress, or name the bridge for what it routes");
	if (rule->flags & BLOOM_RULE_UNLESS && !is_narrowed(rule))
		fail("note: without a scope, --unless also acts on loopback and private addresses");
	note_shadows(rule);
}

enum status cmd_rule_add(const struct args *args)
{
	struct bloom_rule_spec rule = {};

	if (!args->value[OPT_HOOK] || !args->value[OPT_ACTION] ||
	    !(args->given & (OPT(MATCH) | OPT(UNLESS))))
		return fail(
			"a rule needs --hook, --match and --action; --unless may replace --match");
	if (kbloom_is_file(args->words[0]))
		return fail(
			"%s is a file; a rule needs a list in the kernel, so copy it there first",
			args->words[0]);
	memcpy(rule.list, args->words[0], strnlen(args->words[0], sizeof(rule.list)));
	if (parse_options(args, &rule) || check(kbloom_rule_add(&rule)))
		return STATUS_ERROR;
	print_notes(&rule);
	printf("%llu\n", rule.id);
	return STATUS_OK;
}

enum status cmd_rule_set(const struct args *args)
{
	struct bloom_rule_spec rule;
	int err = -EAGAIN;
	u64 id;

	if (parse_id(args->words[0], &id))
		return STATUS_ERROR;
	if (!args->given)
		return fail("rule set needs an option to change; see bloomctl rule set --help");
	for (int attempt = 0; err == -EAGAIN && attempt < SET_ATTEMPTS; attempt++) {
		if (check(kbloom_rule_get(id, &rule)) ||
		    unset_options(args->value[OPT_UNSET], &rule) || parse_options(args, &rule))
			return STATUS_ERROR;
		err = kbloom_rule_set(&rule);
	}
	if (!err && !kbloom_rule_get(id, &rule))
		print_notes(&rule);
	return check(err);
}

enum status cmd_rule_pause(const struct args *args)
{
	const char *text = args->value[OPT_FOR];
	u64 id, seconds = text ? kbloom_parse_duration(text, strlen(text)) : 0;

	if (parse_id(args->words[0], &id))
		return STATUS_ERROR;
	if (text && !seconds)
		return fail("--for must be a time such as 90s, 5m or 1h30m, not \"%s\"", text);
	if (!text)
		return check(kbloom_rule_pause(id, BLOOM_PAUSE_FOREVER));
	return check(kbloom_rule_pause(id, min_t(u64, time(NULL) + seconds, BLOOM_PAUSE_FOREVER)));
}

enum status cmd_rule_resume(const struct args *args)
{
	u64 id;

	if (parse_id(args->words[0], &id))
		return STATUS_ERROR;
	return check(kbloom_rule_pause(id, 0));
}

enum status cmd_rule_remove(const struct args *args)
{
	u64 id;

	if (parse_id(args->words[0], &id))
		return STATUS_ERROR;
	return check(kbloom_rule_remove(id));
}

/* Adds null for an option that the rule lacks. */
static void put_option(json_object *object, const char *key, const struct bloom_rule_spec *rule,
		       const char *option)
{
	char text[KBLOOM_OPTION_SIZE];

	json_object_object_add(object, key, kbloom_rule_format(rule, option, text) ?
					    json_object_new_string(text) : NULL);
}

static void put_flag(json_object *object, const char *key, bool value)
{
	json_object_object_add(object, key, json_object_new_boolean(value));
}

static bool is_paused_for_a_time(const struct bloom_rule_spec *rule)
{
	return rule->paused_until && rule->paused_until != BLOOM_PAUSE_FOREVER;
}

/* The table has one last cell for all that few rules have. Returns whether this rule has any. */
static bool put_summary(json_object *object, const struct bloom_rule_spec *rule)
{
	static const char *const options[] = {
		"from", "not-from", "proto", "port", "new", "if-mark"
	};
	char summary[3 * KBLOOM_OPTION_SIZE], text[KBLOOM_OPTION_SIZE], *to = summary;

	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (kbloom_rule_format(rule, options[i], text))
			to += sprintf(to, " --%s%s%s", options[i], *text ? " " : "", text);
	if (is_paused_for_a_time(rule))
		to += sprintf(to, " (paused for %s)",
			      kbloom_format_duration(
				      max_t(long long, 1, rule->paused_until - time(NULL)), text));
	else if (rule->paused_until)
		to = stpcpy(to, " (paused)");
	if (to != summary)
		put_text(object, "scope", summary + 1);
	return to != summary;
}

static json_object *describe_rule(const struct bloom_rule_spec *rule)
{
	json_object *object = json_object_new_object();
	char text[1 + KBLOOM_WORD_SIZE] = "!";

	put_count(object, "id", rule->id);
	put_text(object, "list", rule->list);
	put_option(object, "hook", rule, "hook");
	kbloom_format_matches(rule->matches, text + 1);
	put_text(object, "match", rule->flags & BLOOM_RULE_UNLESS ? text : text + 1);
	put_option(object, "action", rule, "action");
	put_option(object, "interface", rule, "interface");
	put_flag(object, "log", rule->flags & BLOOM_RULE_LOG);
	put_count(object, "packets", rule->packets);
	put_count(object, "matched", rule->matched);
	put_option(object, "from", rule, "from");
	put_option(object, "not_from", rule, "not-from");
	put_option(object, "proto", rule, "proto");
	put_option(object, "port", rule, "port");
	put_flag(object, "new", rule->flags & BLOOM_RULE_NEW);
	put_option(object, "if_mark", rule, "if-mark");
	put_flag(object, "paused", rule->paused_until);
	json_object_object_add(object, "paused_until", is_paused_for_a_time(rule) ?
			       json_object_new_uint64(rule->paused_until) : NULL);
	return object;
}

enum status cmd_rule_list(const struct args *args)
{
	const char *columns[11] = {
		[0] = "id", "list", "hook", "match", "action", "interface", "log", "packets",
		"matched",
	};
	struct bloom_rule_spec *rules;
	int count = kbloom_rules(&rules);
	json_object *rows, *row;

	if (count < 0)
		return check(count);
	rows = json_object_new_array();
	for (int i = 0; i < count; i++) {
		row = describe_rule(&rules[i]);
		if (!(args->given & OPT(JSON)) && put_summary(row, &rules[i]))
			columns[ARRAY_SIZE(columns) - 2] = "scope";
		json_object_array_add(rows, row);
	}
	free(rules);
	return show_table(args, rows, columns);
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
