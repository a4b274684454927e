// SPDX-License-Identifier: MIT
/* Asking a blocklist, in this process or in the kernel, for its verdict on a query. */
#include "entry/entry.h"
#include "handle/device.h"
#include "handle/handle.h"

#define SHORT_QUERY 1024

static int bad_query(const char *text, size_t len)
{
	return kb_fail(-EINVAL, "\"%.*s\" is not an address, a name or a URL", min_t(int, len, 200),
		       text);
}

/* A damaged address such as 192.0.2 parses as a name. Calling it unlisted would hide the typo. */
static bool looks_mistyped(const struct bloom_query *query)
{
	size_t at = query->host_len;

	if (query->has_addr || query->path_len)
		return false;
	while (at && query->host[at - 1] >= '0' && query->host[at - 1] <= '9')
		at--;
	return !at || query->host[at - 1] == '.' || memchr(query->host, ' ', query->host_len);
}

static int ask_kernel(struct kbloom *list, const char *text, size_t len, struct bloom_match *match)
{
	struct bloom_ioc_check arg = { .query = (uintptr_t)text, .len = len };
	int err = kb_device_call(list->device, BLOOM_IOC_CHECK, list->target, &arg);

	*match = arg.match;
	return err;
}

/* Reads the query again with its host in ASCII, which may have made an address of it. */
static int check_ascii(struct kbloom *list, const struct bloom_query *query,
		       struct kbloom_reason *reason)
{
	char *text = malloc(3 * (query->host_len + query->path_len) + 16);
	int ret;

	if (!text)
		return kb_explain(-ENOMEM, NULL);
	kb_query_text(query, text);
	ret = kbloom_check(list, text, strlen(text), reason);
	free(text);
	return ret;
}

static void give_reason(const struct bloom_match *match, const struct bloom_query *query,
			struct kbloom_reason *reason)
{
	struct kb_entry entry = {
		.form = match->form,
		.range = { bloom_addr_get(match->first), bloom_addr_get(match->last) },
		.text = *query,
	};
	size_t i;

	entry.text.host += query->host_len - match->host_len;
	entry.text.host_len = match->host_len;
	entry.text.path_len = match->path_len;
	for (i = 0; match->form != BLOOM_FORM_URL && i < match->path_len; i++)
		((u8 *)query->path)[i] = bloom_lower(query->path[i]);
	kb_entry_text(&entry, reason->entry);
	strcpy(reason->source, match->source);
}

static int check_in(struct kbloom *list, const char *text, size_t len, u8 *scratch,
		    struct kbloom_reason *reason)
{
	struct bloom_match match = {};
	struct bloom_url url;
	int err = 0;

	if (!bloom_parse_query(&url, text, len, scratch))
		return bad_query(text, len);
	/* A host that has no punycode can still lie below a listed name. */
	if (kb_host_to_ascii(&url))
		return check_ascii(list, &url.query, reason);
	if (looks_mistyped(&url.query))
		return bad_query(text, len);

	if (list->body)
		bloom_list_explain(bloom_list_of(list->body), &url.query, &match);
	else
		err = ask_kernel(list, text, len, &match);
	if (!err && match.verdict && reason)
		give_reason(&match, &url.query, reason);
	return err ? err : (int)match.verdict;
}

int kbloom_check(struct kbloom *list, const char *query, size_t len, struct kbloom_reason *reason)
{
	u8 small[SHORT_QUERY], *scratch = small;
	int ret;

	if (list->readable)
		return kb_explain(-EPROTOTYPE, list->target);
	if (!bloom_key_len_valid(len))
		return kb_fail(-EINVAL, "a query must have 1 to %d bytes", BLOOM_MAX_KEY);
	if (len > sizeof(small))
		scratch = malloc(len);
	if (!scratch)
		return kb_explain(-ENOMEM, NULL);
	ret = check_in(list, query, len, scratch, reason);
	if (scratch != small)
		free(scratch);
	return ret;
}
