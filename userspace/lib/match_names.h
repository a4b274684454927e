/* SPDX-License-Identifier: MIT */
/* A mask of enum bloom_packet_match as text, for the tool and for iptables. */
#ifndef KBLOOM_MATCH_NAMES_H
#define KBLOOM_MATCH_NAMES_H

#include <linux/bloom.h>
#include <string.h>

#define MATCH_TEXT_SIZE	64
#define MATCH_CHOICES	"any of src,dst,dns,http,tls,quic"

static const char * const match_names[] = { BLOOM_MATCH_WORDS, NULL };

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

#endif /* KBLOOM_MATCH_NAMES_H */
