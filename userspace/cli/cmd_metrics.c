// SPDX-License-Identifier: MIT
/*
 * "metrics" prints statistics in Prometheus's text format, where a metric's samples stay together.
 */
#include "cli.h"

#define LISTS	(1U << BLOOM_KIND_BLOCKLIST)
#define FILTERS	(~LISTS)
#define ALL	(FILTERS | LISTS)

/* What the kernel has. It is read whole first, so that a failure prints no metric. */
struct snapshot {
	struct bloom_info *infos;
	struct bloom_ban_stats *bans;	/* for each of @infos; a filter's has no name */
	size_t info_count;
	struct bloom_rule_spec *rules;
	size_t rule_count;
	struct bloom_inspection inspection;
	struct bloom_event_stats events;
};

static const struct metric {
	const char *name;
	const char *field;
	u32 kinds;
	const char *help;
} metrics[] = {
	{ "memory_bytes", "bytes", ALL, "Size of the contents" },
	{ "keys", "keys", ALL, "A filter's estimated keys, or a list's entries" },
	{ "tests_total", "tests", ALL, "Lookups" },
	{ "hits_total", "hits", ALL, "Lookups that said maybe or blocked" },
	{ "promised_error_ratio", "error", ALL, "False-positive rate at capacity" },
	{ "predicted_error_ratio", "predicted_error", ALL, "False-positive rate now" },
	{ "capacity_keys", "capacity", FILTERS, "Keys that must fit" },
	{ "fill_ratio", "fill", FILTERS, "Share of the bits that are set" },
	{ "overfull_total", "overfull", FILTERS, "Keys added beyond the capacity" },
	{ "list_addresses", "addresses", LISTS, "Addresses and ranges from files" },
	{ "list_names", "names", LISTS, "Names from files" },
	{ "list_urls", "urls", LISTS, "URLs from files" },
	{ "list_typed_entries", "typed", LISTS, "Entries typed with block or allow" },
	{ "list_loaded_timestamp_seconds", "loaded", LISTS, "When it was last loaded" },
};

void print_heading(const char *name, const char *help)
{
	printf("# HELP bloom_%s %s.\n# TYPE bloom_%s %s\n", name, help, name,
	       strstr(name, "_total") ? "counter" : "gauge");
}

static void print_objects(const struct bloom_info *infos, size_t count)
{
	const struct bloom_info *info;
	const struct metric *metric;
	char text[KBLOOM_WORD_SIZE];

	print_heading("damaged", "Whether the name only stands in for what could not be restored");
	for (info = infos; info < infos + count; info++)
		printf("bloom_damaged{name=\"%s\",kind=\"%s\"} %d\n", info->name,
		       kbloom_kind_name(info->kind), is_damaged(info->name));
	for (metric = metrics; metric < metrics + ARRAY_SIZE(metrics); metric++) {
		print_heading(metric->name, metric->help);
		for (info = infos; info < infos + count; info++)
			if (metric->kinds >> info->kind & 1 &&
			    kbloom_field_text(info, metric->field, text) > 0)
				printf("bloom_%s{name=\"%s\",kind=\"%s\"} %s\n", metric->name,
				       info->name, kbloom_kind_name(info->kind), text);
	}
}

static void print_bans(const struct bloom_ban_stats *bans, size_t count)
{
	static const struct {
		const char *name;
		size_t offset;
		const char *help;
	} counts[] = {
		{ "list_bans", offsetof(struct bloom_ban_stats, bans), "Bans that are in force" },
		{ "list_bans_added_total", offsetof(struct bloom_ban_stats, added),
		  "Bans of what was not banned already" },
		{ "list_bans_refused_total", offsetof(struct bloom_ban_stats, refused),
		  "Bans for which there was no room" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		print_heading(counts[i].name, counts[i].help);
		for (const struct bloom_ban_stats *list = bans; list < bans + count; list++)
			if (*list->name)
				printf("bloom_%s{name=\"%s\",kind=\"blocklist\"} %llu\n",
				       counts[i].name, list->name,
				       *(const u64 *)((const char *)list + counts[i].offset));
	}
}

/* @text is valid UTF-8 with no control characters. */
void print_label(const char *name, const char *text)
{
	printf("%s=\"", name);
	for (; *text; text++)
		printf(*text == '"' || *text == '\\' ? "\\%c" : "%c", *text);
	putchar('"');
}

/* An interface's name may hold quotes, and bytes that are no UTF-8. */
static void print_rule(const char *name, const struct bloom_rule_spec *rule, u64 value)
{
	char text[KBLOOM_WORD_SIZE];

	printf("bloom_%s{id=\"%llu\",list=\"%s\",hook=\"%s\",match=\"%s\",action=\"%s\",", name,
	       rule->id, rule->list, kbloom_hook_name(rule->hook),
	       kbloom_format_matches(rule->matches, text), kbloom_action_name(rule->action));
	kbloom_printable(text, sizeof(text), rule->interface, strlen(rule->interface));
	print_label("interface", text);
	printf("} %llu\n", value);
}

static void print_rules(const struct bloom_rule_spec *rules, size_t count)
{
	const struct bloom_rule_spec *rule;

	print_heading("rule_packets_total", "Packets that the rule has seen");
	for (rule = rules; rule < rules + count; rule++)
		print_rule("rule_packets_total", rule, rule->packets);
	print_heading("rule_matched_total", "Packets that it acted on");
	for (rule = rules; rule < rules + count; rule++)
		print_rule("rule_matched_total", rule, rule->matched);
	print_heading("rule_paused", "Whether it is paused");
	for (rule = rules; rule < rules + count; rule++)
		print_rule("rule_paused", rule, !!rule->paused_until);
}

static void print_single(const char *name, const char *help, u64 value)
{
	print_heading(name, help);
	printf("bloom_%s %llu\n", name, value);
}

static void print_inspection(const struct bloom_inspection *inspection)
{
	size_t i;

	print_single("flows", "Connections whose names are being read", inspection->flows);
	print_single("flow_bytes", "Their memory", inspection->bytes);
	print_single("refused_packets_total", "Packets that could not be remembered",
		     inspection->refused);
	print_single("forgotten_flows_total", "Connections pushed out within a message",
		     inspection->forgotten);
	print_heading("unreadable_packets_total", "Packets whose names could not be read");
	for (i = 0; i < ARRAY_SIZE(inspection->unreadable); i++)
		printf("bloom_unreadable_packets_total{protocol=\"%s\"} %llu\n",
		       kbloom_match_name(BLOOM_MATCH_DNS << i), inspection->unreadable[i]);
}

static enum status read_objects(struct snapshot *snapshot)
{
	struct bloom_info info = {}, *grown;
	int ret;

	while ((ret = kbloom_next(&info)) > 0) {
		grown = reallocarray(snapshot->infos, snapshot->info_count + 1, sizeof(info));
		if (!grown)
			return fail("out of memory");
		snapshot->infos = grown;
		snapshot->infos[snapshot->info_count++] = info;
	}
	return check(ret);
}

/* A list that has just been destroyed is left out, as are all under a module without bans. */
static enum status read_bans(struct snapshot *snapshot)
{
	snapshot->bans = calloc(snapshot->info_count + 1, sizeof(*snapshot->bans));
	if (!snapshot->bans)
		return fail("out of memory");
	for (size_t i = 0; i < snapshot->info_count; i++)
		if (kbloom_ban_stats(snapshot->infos[i].name, &snapshot->bans[i]))
			*snapshot->bans[i].name = '\0';
	return STATUS_OK;
}

static enum status read_rules(struct snapshot *snapshot)
{
	struct bloom_rule_spec rule = {}, *grown;
	int ret;

	while ((ret = kbloom_rule_next(&rule)) > 0) {
		grown = reallocarray(snapshot->rules, snapshot->rule_count + 1, sizeof(rule));
		if (!grown)
			return fail("out of memory");
		snapshot->rules = grown;
		snapshot->rules[snapshot->rule_count++] = rule;
	}
	return check(ret);
}

enum status cmd_metrics(const struct args *args)
{
	struct snapshot snapshot = {};
	enum status status = STATUS_ERROR;

	if (!check(kbloom_inspection(&snapshot.inspection)) && !read_objects(&snapshot) &&
	    !read_bans(&snapshot) && !read_rules(&snapshot) &&
	    !check(kbloom_event_stats(&snapshot.events))) {
		print_objects(snapshot.infos, snapshot.info_count);
		print_bans(snapshot.bans, snapshot.info_count);
		print_rules(snapshot.rules, snapshot.rule_count);
		print_inspection(&snapshot.inspection);
		print_single("watchers", "Programs that take events", snapshot.events.watchers);
		print_single("missed_events_total", "Events that a watcher was too slow for",
			     snapshot.events.missed);
		print_source_metrics(snapshot.infos, snapshot.info_count);
		print_refresh_metrics();
		status = STATUS_OK;
	}
	free(snapshot.rules);
	free(snapshot.bans);
	free(snapshot.infos);
	return status;
}
