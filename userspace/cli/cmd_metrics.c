// SPDX-License-Identifier: MIT
/* Prometheus's text format, which wants each metric's samples together. */
#include "base/buffer.h"
#include "base/words.h"
#include "cli.h"
#include "shared/base/fields.h"
#include "shared/base/url.h"

#define FILTERS	((1 << BLOOM_KIND_BLOCKLIST) - 1)
#define LISTS	(1 << BLOOM_KIND_BLOCKLIST)
#define ALL	(FILTERS | LISTS)

#define METRIC(name, member, form, kinds, help) \
	{ name, BLOOM_FIELD(member, form, ALWAYS), kinds, help }

static const struct metric {
	const char *name;
	struct bloom_field field;
	u32 kinds;
	const char *help;
} metrics[] = {
	METRIC("memory_bytes", bytes, COUNT, ALL, "Size of the contents"),
	METRIC("keys", keys, COUNT, ALL, "A filter's estimated keys, or a list's entries"),
	METRIC("tests_total", tests, COUNT, ALL, "Lookups"),
	METRIC("hits_total", hits, COUNT, ALL, "Lookups that said maybe or blocked"),
	METRIC("promised_error_ratio", error, RATE, ALL, "False-positive rate at capacity"),
	METRIC("predicted_error_ratio", predicted_error, RATE, ALL, "False-positive rate now"),
	METRIC("capacity_keys", capacity, COUNT, FILTERS, "Keys that must fit"),
	METRIC("fill_ratio", fill, RATE, FILTERS, "Share of the bits that are set"),
	METRIC("overfull_total", overfull, COUNT, FILTERS, "Keys added beyond the capacity"),
	METRIC("list_addresses", addresses, COUNT, LISTS, "Addresses and ranges from files"),
	METRIC("list_names", names, COUNT, LISTS, "Names from files"),
	METRIC("list_urls", urls, COUNT, LISTS, "URLs from files"),
	METRIC("list_typed_entries", typed, COUNT, LISTS, "Entries typed with block or allow"),
	METRIC("list_loaded_timestamp_seconds", loaded, COUNT, LISTS, "When it was last loaded"),
};

void print_heading(const char *name, const char *help)
{
	printf("# HELP bloom_%s %s.\n# TYPE bloom_%s %s\n", name, help, name,
	       strstr(name, "_total") ? "counter" : "gauge");
}

static void print_names(const struct kb_buffer *infos)
{
	const struct bloom_info *info;
	const struct metric *metric;
	char text[BLOOM_FIELD_SIZE];

	print_heading("damaged", "Whether the name only stands in for what could not be restored");
	kb_for_each(info, *infos)
		printf("bloom_damaged{name=\"%s\",kind=\"%s\"} %d\n", info->name,
		       bloom_kind_name(info->kind), is_damaged(info->name));
	for (metric = metrics; metric < metrics + ARRAY_SIZE(metrics); metric++) {
		print_heading(metric->name, metric->help);
		kb_for_each(info, *infos)
			if (metric->kinds >> info->kind & 1)
				printf("bloom_%s{name=\"%s\",kind=\"%s\"} %s\n", metric->name,
				       info->name, bloom_kind_name(info->kind),
				       bloom_field_text(&metric->field, info, text));
	}
}

/* An interface's name may hold quotes, and bytes that are no UTF-8. */
static void print_rule(const char *name, const struct bloom_rule_spec *rule, u64 value)
{
	char text[MATCH_TEXT_SIZE];
	const char *at;

	printf("bloom_%s{id=\"%llu\",list=\"%s\",hook=\"%s\",match=\"%s\",action=\"%s\",", name,
	       rule->id, rule->list, hook_name(rule->hook), format_matches(rule->matches, text),
	       action_name(rule->action));
	bloom_printable(text, sizeof(text), (const u8 *)rule->interface, strlen(rule->interface));
	fputs("interface=\"", stdout);
	for (at = text; *at; at++)
		printf(*at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
	printf("\"} %llu\n", value);
}

static void print_rules(const struct kb_buffer *rules)
{
	const struct bloom_rule_spec *rule;

	print_heading("rule_packets_total", "Packets that the rule has seen");
	kb_for_each(rule, *rules)
		print_rule("rule_packets_total", rule, rule->packets);
	print_heading("rule_matched_total", "Packets that it acted on");
	kb_for_each(rule, *rules)
		print_rule("rule_matched_total", rule, rule->matched);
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
		       match_names[__ffs64(BLOOM_MATCH_DNS) + i], inspection->unreadable[i]);
}

enum status cmd_metrics(const struct args *args)
{
	struct kb_buffer infos = {}, rules = {};
	struct bloom_inspection inspection = {};
	struct bloom_rule_spec rule = {};
	struct bloom_info info = {};
	int err = kbloom_inspection(&inspection), ret;

	while (!err && (ret = kbloom_next(&info)))
		err = ret < 0 ? ret : kb_buffer_push(&infos, &info, sizeof(info));
	while (!err && (ret = kbloom_rule_next(&rule)))
		err = ret < 0 ? ret : kb_buffer_push(&rules, &rule, sizeof(rule));
	if (!err) {
		print_names(&infos);
		print_rules(&rules);
		print_inspection(&inspection);
		print_refresh_metrics();
	}
	kb_buffer_free(&rules);
	kb_buffer_free(&infos);
	return check(err);
}
