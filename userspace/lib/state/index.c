// SPDX-License-Identifier: MIT
/*
 * The index of a saved state, which docs/format.md describes. Each line has a checksum of its own,
 * so damage loses that one line and cannot turn a rule into another.
 */
#include <stdarg.h>

#include "folder.h"
#include "shared/base/body.h"

#define HEADER		"bloom state 1"
#define OPTIONS		"options "
#define SUM_SIZE	9	/* eight digits and a blank */
#define LINE_SIZE	4096

static u32 checksum(const char *text)
{
	return XXH64(text, strlen(text), 0);
}

int kb_index_add_name(struct kb_index *index, const char *name, const struct bloom_params *params)
{
	struct kb_name item = { .params = *params };

	snprintf(item.name, sizeof(item.name), "%s", name);
	return kb_buffer_push(&index->names, &item, sizeof(item));
}

int kb_index_add_rule(struct kb_index *index, const struct bloom_rule_spec *rule)
{
	return kb_buffer_push(&index->rules, rule, sizeof(*rule));
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

void kb_index_sort(struct kb_index *index)
{
	index->sorted = index->names.size / sizeof(struct kb_name);
	if (index->sorted)
		qsort(index->names.data, index->sorted, sizeof(struct kb_name), compare_names);
}

const struct kb_name *kb_index_find(const struct kb_index *index, const char *name)
{
	if (!index->sorted)
		return NULL;
	return bsearch(name, index->names.data, index->sorted, sizeof(struct kb_name),
		       compare_names);
}

void kb_index_free(struct kb_index *index)
{
	kb_buffer_free(&index->names);
	kb_buffer_free(&index->rules);
}

static int read_name(struct kb_index *index, const char *line)
{
	char name[BLOOM_NAME_SIZE], kind[16], hash[16];
	struct bloom_params params;

	if (sscanf(line, "name %63s %15s %15s %llu %llu %llu %u %u %llu", name, kind, hash,
		   &params.capacity, &params.error, &params.bits, &params.hashes, &params.expire,
		   &params.max_bytes) != 9 || !bloom_name_valid(name))
		return -EBADMSG;
	params.kind = kbloom_parse_word(kind, kbloom_kind_name);
	params.hash = kbloom_parse_word(hash, kbloom_hash_name);
	return kb_index_add_name(index, name, &params);
}

static int read_rule(struct kb_index *index, const char *line)
{
	char hook[16], matches[KBLOOM_WORD_SIZE], action[16];
	struct bloom_rule_spec rule = {};
	int end = 0;

	if (sscanf(line, "rule %63s %15s %63s %15s %x/%x %x %n", rule.list, hook, matches, action,
		   &rule.mark, &rule.mask, &rule.flags, &end) != 7 || !bloom_name_valid(rule.list))
		return -EBADMSG;
	snprintf(rule.interface, sizeof(rule.interface), "%s", line + end);
	rule.hook = kbloom_parse_word(hook, kbloom_hook_name);
	rule.matches = kbloom_parse_matches(matches);
	rule.action = kbloom_parse_word(action, kbloom_action_name);
	return kb_index_add_rule(index, &rule);
}

static int read_option(struct bloom_rule_spec *rule, char *word)
{
	const char *name = strsep(&word, "=");

	if (strcmp(name, "paused"))
		return kbloom_rule_parse(rule, name, word ?: "");
	return word && sscanf(word, "%u", &rule->paused_until) == 1 ? 0 : -EBADMSG;
}

/* Reads what follows the word "options". */
static int read_rule_options(struct kb_index *index, char *words)
{
	struct bloom_rule_spec rule = {};

	snprintf(rule.list, sizeof(rule.list), "%s", strsep(&words, " "));
	while (words)
		if (read_option(&rule, strsep(&words, " ")))
			return -EBADMSG;
	return bloom_name_valid(rule.list) ? kb_index_add_rule(index, &rule) : -EBADMSG;
}

/* Returns 1 for the line "end", unless its number shows that a line before it is missing. */
static int read_line(struct kb_index *index, char *line, size_t number)
{
	size_t lines;
	char *text;

	line[strcspn(line, "\r\n")] = '\0';
	if (strtoul(line, &text, 16) != checksum(text + !!*text) || text != line + SUM_SIZE - 1)
		return -EBADMSG;
	text += !!*text;
	if (!strcmp(text, HEADER))
		return 0;
	if (sscanf(text, "end %zu", &lines) == 1)
		return lines == number ? 1 : -EBADMSG;
	if (!strncmp(text, OPTIONS, strlen(OPTIONS)))
		return read_rule_options(index, text + strlen(OPTIONS));
	return *text == 'r' ? read_rule(index, text) : read_name(index, text);
}

int kb_index_read(struct kb_index *index, const char *path)
{
	FILE *file = fopen(path, "re");
	size_t number = 0, damaged = 0;
	char line[LINE_SIZE];
	int ret = 0;

	if (!file)
		return kb_fail_system(path, "open");
	while (ret != -ENOMEM && fgets(line, sizeof(line), file)) {
		ret = read_line(index, line, ++number);
		if (ret < 0 && !damaged)
			damaged = number;
	}
	fclose(file);
	kb_index_sort(index);
	if (ret == -ENOMEM)
		return ret;
	if (damaged || ret != 1)
		return kb_fail(-EBADMSG, "%s: damaged at line %zu", path, damaged ?: number + 1);
	return 0;
}

static __printf(2, 3) void print_line(FILE *file, const char *format, ...)
{
	char text[LINE_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	fprintf(file, "%08x %s\n", checksum(text), text);
}

/* Whether the line "rule" says all about @rule, and release 0.2.0 would do the same with it. */
static bool is_simple(const struct bloom_rule_spec *rule)
{
	static const struct bloom_scope no_scope;

	return rule->hook <= BLOOM_HOOK_OUTPUT && !(rule->matches & BLOOM_MATCH_CNAME) &&
	       !(rule->flags & ~BLOOM_RULE_LOG) && !strchr(rule->interface, '*') &&
	       !rule->paused_until && !memcmp(&rule->scope, &no_scope, sizeof(no_scope));
}

/* Other rules get a line that 0.2.0 reports as damaged, so it cannot restore them without scope. */
static void print_rule(FILE *file, const struct bloom_rule_spec *rule)
{
	char line[LINE_SIZE], value[KBLOOM_OPTION_SIZE], *to = line;
	const char *name;

	if (is_simple(rule)) {
		print_line(file, "rule %s %s %s %s %x/%x %x%s%s", rule->list,
			   kbloom_hook_name(rule->hook),
			   kbloom_format_matches(rule->matches, value),
			   kbloom_action_name(rule->action), rule->mark, rule->mask, rule->flags,
			   *rule->interface ? " " : "", rule->interface);
		return;
	}
	for (size_t i = 0; (name = kbloom_rule_option_name(i)); i++)
		if (kbloom_rule_format(rule, name, value))
			to += sprintf(to, " %s%s%s", name, *value ? "=" : "", value);
	if (rule->paused_until)
		sprintf(to, " paused=%u", rule->paused_until);
	print_line(file, OPTIONS "%s%s", rule->list, line);
}

char *kb_index_text(const struct kb_index *index)
{
	char *text;
	const struct bloom_rule_spec *rule;
	const struct bloom_params *params;
	const struct kb_name *name;
	size_t size, lines = 2;
	FILE *file = open_memstream(&text, &size);

	if (!file)
		return NULL;
	print_line(file, HEADER);
	kb_for_each(name, index->names) {
		params = &name->params;
		print_line(file, "name %s %s %s %llu %llu %llu %u %u %llu", name->name,
			   kbloom_kind_name(params->kind), kbloom_hash_name(params->hash),
			   params->capacity, params->error, params->bits, params->hashes,
			   params->expire, params->max_bytes);
		lines++;
	}
	kb_for_each(rule, index->rules) {
		print_rule(file, rule);
		lines++;
	}
	print_line(file, "end %zu", lines);
	if (!(ferror(file) | fclose(file)))
		return text;
	free(text);
	return NULL;
}
