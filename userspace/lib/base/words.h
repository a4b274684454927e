/* SPDX-License-Identifier: MIT */
/* The words of rules, for the tool, for saved state and for iptables. */
#ifndef KBLOOM_BASE_WORDS_H
#define KBLOOM_BASE_WORDS_H

#include <linux/bloom.h>
#include <string.h>

#define MATCH_TEXT_SIZE	64
#define MATCH_CHOICES	"any of src,dst,dns,http,tls,quic"

static const char * const match_names[] = { BLOOM_MATCH_WORDS, NULL };

static inline const char *hook_name(__u32 hook)
{
	static const char * const names[] = { "input", "forward", "output" };

	return hook <= BLOOM_HOOK_OUTPUT ? names[hook] : "unknown";
}

static inline const char *action_name(__u32 action)
{
	static const char * const names[] = { "drop", "reject", "count", "mark" };

	return action <= BLOOM_ACTION_MARK ? names[action] : "unknown";
}

#define NO_INDEX (~0U)

/* The number that @name_of calls @word. */
static inline __u32 index_of(const char *word, const char *(*name_of)(__u32 index))
{
	__u32 i;

	for (i = 0; strcmp(name_of(i), "unknown"); i++)
		if (!strcmp(name_of(i), word))
			return i;
	return NO_INDEX;
}

/* Returns zero unless @text is names with commas between. */
static inline __u32 parse_matches(const char *text)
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

static inline const char *format_matches(__u32 matches, char text[MATCH_TEXT_SIZE])
{
	char *to = stpcpy(text, "");
	size_t i;

	for (i = 0; match_names[i]; i++)
		if (matches >> i & 1)
			to = stpcpy(stpcpy(to, to == text ? "" : ","), match_names[i]);
	return text;
}

#endif /* KBLOOM_BASE_WORDS_H */
