// SPDX-License-Identifier: MIT
/* Asking a blocklist, in this process or in the kernel, for its verdict on a query. */
#include "check.h"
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

/* Reads the query again with its host in ASCII, which may have made an address of it. */
static int with_ascii_query(const struct bloom_query *query, kb_query_user *use, void *context)
{
	char *text = malloc(3 * (query->host_len + query->path_len) + 16);
	int ret;

	if (!text)
		return kb_explain(-ENOMEM, NULL);
	kb_query_text(query, text);
	ret = kb_with_query(text, strlen(text), use, context);
	free(text);
	return ret;
}

static int parse_and_use(const char *text, size_t len, u8 *scratch, kb_query_user *use,
			 void *context)
{
	struct bloom_url url;

	if (!bloom_parse_query(&url, text, len, scratch))
		return bad_query(text, len);
	/* A host that has no punycode can still lie below a listed name. */
	if (kb_host_to_ascii(&url))
		return with_ascii_query(&url.query, use, context);
	if (looks_mistyped(&url.query))
		return bad_query(text, len);
	return use(context, text, len, &url.query);
}

int kb_with_query(const char *text, size_t len, kb_query_user *use, void *context)
{
	u8 small[SHORT_QUERY], *scratch = small;
	int ret;

	if (!bloom_key_len_valid(len))
		return kb_fail(-EINVAL, "a query must have 1 to %d bytes", BLOOM_MAX_KEY);
	if (len > sizeof(small))
		scratch = malloc(len);
	if (!scratch)
		return kb_explain(-ENOMEM, NULL);
	ret = parse_and_use(text, len, scratch, use, context);
	if (scratch != small)
		free(scratch);
	return ret;
}

void kb_give_reason(const struct bloom_match *match, const struct bloom_query *query,
		    struct kbloom_reason *reason)
{
	u8 path[BLOOM_MAX_TEXT];
	struct kb_entry entry = {
		.form = match->form,
		.range = { bloom_addr_get(match->first), bloom_addr_get(match->last) },
		.text = *query,
	};

	entry.text.host += query->host_len - match->host_len;
	entry.text.host_len = match->host_len;
	entry.text.path = path;
	entry.text.path_len = min_t(size_t, match->path_len, sizeof(path));
	/* Adblock entries match in any case, and are stored in lower case. */
	for (size_t i = 0; i < entry.text.path_len; i++)
		path[i] = match->form == BLOOM_FORM_URL ? query->path[i] :
							  bloom_lower(query->path[i]);
	kb_entry_text(&entry, reason->entry);
	strcpy(reason->source, match->source);
}

struct check {
	struct kbloom *list;
	struct kbloom_reason *reason;
};

static int check_query(void *context, const char *text, size_t len, const struct bloom_query *query)
{
	struct bloom_ioc_check arg = { .query = (uintptr_t)text, .len = len };
	const struct check *check = context;
	struct kbloom *list = check->list;
	int err = 0;

	if (list->body)
		bloom_list_explain(bloom_list_of(list->body), query, false, &arg.match);
	else
		err = kb_device_call(list->device, BLOOM_IOC_CHECK, list->target, &arg);
	if (err)
		return err;
	if (arg.match.verdict && check->reason)
		kb_give_reason(&arg.match, query, check->reason);
	return arg.match.verdict;
}

int kbloom_check(struct kbloom *list, const char *query, size_t len, struct kbloom_reason *reason)
{
	if (list->readable)
		return kb_explain(-EPROTOTYPE, list->target);
	return kb_with_query(query, len, check_query, &(struct check){ list, reason });
}
