/* SPDX-License-Identifier: MIT */
/* Reading a user's query, for the calls that give verdicts. */
#ifndef KBLOOM_LIST_CHECK_H
#define KBLOOM_LIST_CHECK_H

#include "entry/entry.h"

/* @text is what the kernel would parse to the same @query, since its host is ASCII. */
typedef int kb_query_user(void *context, const char *text, size_t len,
			  const struct bloom_query *query);

/* Parses @text and returns what @use returns, or -EINVAL if it is no address, name or URL. */
int kb_with_query(const char *text, size_t len, kb_query_user *use, void *context);

/* Writes the entry that @match describes as a part of @query, and its source. */
void kb_give_reason(const struct bloom_match *match, const struct bloom_query *query,
		    struct kbloom_reason *reason);

#endif /* KBLOOM_LIST_CHECK_H */
