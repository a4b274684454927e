// SPDX-License-Identifier: MIT
/* The words for the values of the ioctls, as the tool, iptables and saved state spell them. */
#include "error.h"
#include "kbloom.h"
#include "shared/base/fields.h"

#define UNKNOWN "unknown"

static const char * const match_names[] = { BLOOM_MATCH_WORDS, NULL };

const char *kbloom_kind_name(__u32 kind)
{
	return bloom_kind_name(kind);
}

const char *kbloom_hash_name(__u32 hash)
{
	return bloom_hash_name(hash);
}

const char *kbloom_verdict_name(__u32 verdict)
{
	static const char * const names[] = { "clear", "allowed", "blocked" };

	return verdict < ARRAY_SIZE(names) ? names[verdict] : UNKNOWN;
}

const char *kbloom_hook_name(__u32 hook)
{
	static const char * const names[] = {
		"input", "forward", "output", "prerouting", "ingress",
	};

	return hook < ARRAY_SIZE(names) ? names[hook] : UNKNOWN;
}

const char *kbloom_action_name(__u32 action)
{
	static const char * const names[] = { "drop", "reject", "count", "mark" };

	return action < ARRAY_SIZE(names) ? names[action] : UNKNOWN;
}

int kbloom_parse_word(const char *word, const char *(*name_of)(__u32 value))
{
	int value;

	for (value = 0; strcmp(name_of(value), UNKNOWN); value++)
		if (!strcmp(name_of(value), word))
			return value;
	return kb_fail(-EINVAL, "unknown word \"%s\"", word);
}

const char *kbloom_match_name(__u32 match)
{
	size_t i;

	for (i = 0; match_names[i]; i++)
		if (match == 1U << i)
			return match_names[i];
	return UNKNOWN;
}

__u32 kbloom_parse_matches(const char *text)
{
	__u32 matches = 0;
	size_t len, i;

	do {
		len = strcspn(text, ",");
		for (i = 0; strlen(match_names[i]) != len || strncmp(text, match_names[i], len);)
			if (!match_names[++i])
				return 0;
		matches |= 1U << i;
		text += len;
	} while (*text++);
	return matches;
}

const char *kbloom_format_matches(__u32 matches, char text[KBLOOM_WORD_SIZE])
{
	char *to = stpcpy(text, "");
	size_t i;

	for (i = 0; match_names[i]; i++)
		if (matches >> i & 1)
			to = stpcpy(stpcpy(to, to == text ? "" : ","), match_names[i]);
	return text;
}

#define LIST_FIELD(member, form, when) BLOOM_FIELD(member, form, when),

static const struct bloom_field fields[] = { BLOOM_INFO_FIELDS(LIST_FIELD) };

static_assert(BLOOM_FIELD_SIZE <= KBLOOM_WORD_SIZE);

const char *kbloom_field_name(__u32 kind, size_t index)
{
	const struct bloom_field *field;

	for (field = fields; field < fields + ARRAY_SIZE(fields); field++)
		if ((field->when != BLOOM_WHEN_LIST || kind == BLOOM_KIND_BLOCKLIST) && !index--)
			return field->name;
	return NULL;
}

int kbloom_field_text(const struct bloom_info *info, const char *name, char text[KBLOOM_WORD_SIZE])
{
	const struct bloom_field *field;
	char buffer[BLOOM_FIELD_SIZE];

	for (field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		if (strcmp(field->name, name))
			continue;
		snprintf(text, KBLOOM_WORD_SIZE, "%.*s", KBLOOM_WORD_SIZE - 1,
			 bloom_field_text(field, info, buffer));
		return field->form == BLOOM_FIELD_COUNT || field->form == BLOOM_FIELD_RATE;
	}
	return kb_fail(-ENOENT, "no field is named \"%s\"", name);
}
