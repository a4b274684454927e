// SPDX-License-Identifier: MIT
#include <unistd.h>

#include "ban_batch.h"
#include "base/error.h"
#include "entry/parser.h"
#include "handle/device.h"

/**
 * struct kbloom_bans - a batch that is being made from text
 * @batch: the bans so far
 * @next: the time and the comment of the entry that is being parsed
 * @last_comment: where the latest comment starts, so that a run of bans can share it; or zero
 * @parser: reads entries as "blocklist block" does
 */
struct kbloom_bans {
	struct kb_ban_batch batch;
	struct bloom_ban next;
	u32 last_comment;
	struct kb_parser parser;
};

const struct kb_ban_batch *kb_ban_batch_of(const struct kbloom_bans *bans)
{
	return &bans->batch;
}

void kb_ban_batch_free(struct kb_ban_batch *batch)
{
	kb_buffer_free(&batch->bans);
	kb_buffer_free(&batch->comments);
}

/* Returns the prefix length of @range, or -1 if it is no network. */
static int prefix_len_of(const struct bloom_range *range)
{
	struct bloom_range network;
	int len;

	if (likely(bloom_addr_equal(range->first, range->last)))
		return 128;
	len = 128 - hweight64(range->first.hi ^ range->last.hi) -
	      hweight64(range->first.lo ^ range->last.lo);
	network = bloom_network(range->first, len);
	return memcmp(&network, range, sizeof(network)) ? -1 : len;
}

/* The caller explains -EINVAL, since it has the entry's text. */
static int take_entry(struct kb_parser *parser, const struct kb_entry *entry)
{
	struct kbloom_bans *bans = container_of(parser, struct kbloom_bans, parser);
	int len = entry->form == BLOOM_FORM_ADDRESS ? prefix_len_of(&entry->range) : -1;
	struct bloom_ban *ban;

	if (len < 0)
		return -EINVAL;
	if (kb_ban_count(&bans->batch) == BLOOM_MAX_BANS)
		return kb_fail(-ENOSPC, "too many entries: a list takes %u bans", BLOOM_MAX_BANS);
	ban = kb_buffer_append(&bans->batch.bans, sizeof(*ban));
	if (!ban)
		return kb_explain(-ENOMEM, nullptr);
	*ban = bans->next;
	bloom_addr_put(entry->range.first, ban->addr);
	ban->prefix_len = len;
	return 0;
}

int kbloom_bans_new(struct kbloom_bans **bans)
{
	*bans = calloc(1, sizeof(**bans));
	if (!*bans)
		return kb_explain(-ENOMEM, nullptr);
	(*bans)->parser.take = take_entry;
	(*bans)->parser.verbatim = true;
	return 0;
}

void kbloom_bans_free(struct kbloom_bans *bans)
{
	if (bans)
		kb_ban_batch_free(&bans->batch);
	free(bans);
}

static int remember_comment(struct kbloom_bans *bans, const char *comment)
{
	struct kb_buffer *comments = &bans->batch.comments;
	size_t len, lead = comments->size ? 0 : BLOOM_COMMENT_ALIGN, size;
	char *to;

	if (bans->last_comment && !strcmp((char *)comments->data + bans->last_comment, comment))
		return 0;
	len = strlen(comment);
	if (len >= BLOOM_COMMENT_SIZE)
		return kb_fail(-EINVAL, "the comment has %zu bytes, and may have %d", len,
			       BLOOM_COMMENT_SIZE - 1);
	size = lead + DIV_ROUND_UP(len + 1, BLOOM_COMMENT_ALIGN) * BLOOM_COMMENT_ALIGN;
	if (comments->size + size > BLOOM_MAX_COMMENT_BYTES)
		return kb_fail(-ENOSPC, "too many comments: a list takes %u MiB of them",
			       BLOOM_MAX_COMMENT_BYTES >> 20);
	to = kb_buffer_append(comments, size);
	if (!to)
		return kb_explain(-ENOMEM, nullptr);
	memset(to, 0, size);
	memcpy(to + lead, comment, len);
	bans->last_comment = to + lead - (char *)comments->data;
	return 0;
}

static noinline int refuse_entry(const struct kbloom_bans *bans, const char *entry, size_t len)
{
	char shown[200];

	kbloom_printable(shown, sizeof(shown), entry, len);
	if (*bans->parser.hint)
		return kb_fail(-EINVAL, "%s has host bits set: write %s, or the address alone",
			       shown, bans->parser.hint);
	return kb_fail(-EINVAL, "\"%s\" is not an address or a network, and only those are banned",
		       shown);
}

int kbloom_bans_add(struct kbloom_bans *bans, const char *entry, size_t len, __u32 seconds,
		    const char *comment)
{
	bool commented = comment && *comment;
	size_t before = bans->batch.bans.size;
	int ret = commented ? remember_comment(bans, comment) : 0;

	if (ret)
		return ret;
	bans->next.seconds = seconds;
	bans->next.comment = commented ? bans->last_comment : 0;
	*bans->parser.hint = '\0';
	ret = kb_parse_address(&bans->parser, (struct text){ entry, entry + len }, false);
	if (likely(ret == KBLOOM_LINE_TAKEN))
		return 0;
	bans->batch.bans.size = before;
	return ret < 0 && ret != -EINVAL ? ret : refuse_entry(bans, entry, len);
}

int kb_check_ban_target(const char *list)
{
	if (!kbloom_is_file(list))
		return 0;
	return kb_fail(-EOPNOTSUPP, "%s: a file holds no bans; name a list in the kernel", list);
}

static int explain_refusal(int err, const char *list)
{
	if (err == -ENOSPC)
		return kb_fail(err, "%s: full: a list takes %u bans, with %u MiB of comments", list,
			       BLOOM_MAX_BANS, BLOOM_MAX_COMMENT_BYTES >> 20);
	if (err == -ENOMEM)
		return kb_fail(err, "%s: the kernel has no memory for the bans", list);
	return err;
}

int kb_ban_batch_send(int device, const char *list, unsigned long request,
		      const struct kb_ban_batch *batch)
{
	struct bloom_ioc_bans arg = { .flags = batch ? 0 : BLOOM_UNBAN_ALL };
	size_t left = batch ? kb_ban_count(batch) : 0;
	int err;

	if (batch) {
		arg.bans = (uintptr_t)batch->bans.data;
		arg.comments = (uintptr_t)batch->comments.data;
		arg.comments_size = batch->comments.size;
	}
	/* An empty batch is sent too, so that a wrong name is noticed. */
	do {
		arg.count = min_t(size_t, left, BLOOM_MAX_BAN_BATCH);
		err = kb_device_call(device, request, list, &arg);
		arg.bans += arg.count * sizeof(struct bloom_ban);
		left -= arg.count;
	} while (!err && left);
	return explain_refusal(err, list);
}

/* Empties @buffer, and gives it room for @size bytes and for what may be added meanwhile. */
static bool make_room(struct kb_buffer *buffer, size_t size)
{
	buffer->size = 0;
	return kb_buffer_append(buffer, size + size / 16 + 4096);
}

int kb_ban_batch_fetch(int device, const char *list, struct kb_ban_batch *batch)
{
	struct bloom_ioc_bans arg = {};
	int err;

	do {
		if (!make_room(&batch->bans, (size_t)arg.count * sizeof(struct bloom_ban)) ||
		    !make_room(&batch->comments, arg.comments_size))
			return kb_explain(-ENOMEM, nullptr);
		arg.bans = (uintptr_t)batch->bans.data;
		arg.count = kb_ban_count(batch);
		arg.comments = (uintptr_t)batch->comments.data;
		arg.comments_size = batch->comments.size;
		err = kb_device_call(device, BLOOM_IOC_BAN_LIST, list, &arg);
	} while (err == -EMSGSIZE);
	batch->bans.size = err ? 0 : (size_t)arg.count * sizeof(struct bloom_ban);
	batch->comments.size = err ? 0 : arg.comments_size;
	return err;
}

static int compare_bans(const void *left, const void *right)
{
	const struct bloom_ban *a = left, *b = right;
	int order = memcmp(a->addr, b->addr, sizeof(a->addr));

	return order ? order : (int)a->prefix_len - (int)b->prefix_len;
}

void kb_ban_batch_sort(struct kb_ban_batch *batch)
{
	if (batch->bans.size)
		qsort(batch->bans.data, kb_ban_count(batch), sizeof(struct bloom_ban),
		      compare_bans);
}

bool kb_ban_batch_has(const struct kb_ban_batch *batch, struct bloom_addr addr, u32 len)
{
	struct bloom_ban key = { .prefix_len = len };

	bloom_addr_put(bloom_network(addr, len).first, key.addr);
	return batch->bans.size &&
	       bsearch(&key, batch->bans.data, kb_ban_count(batch), sizeof(key), compare_bans);
}

static int visit_bans(struct kb_ban_batch *batch,
		      int (*visit)(void *context, const struct kbloom_ban *ban), void *context)
{
	struct kb_entry entry = { .form = BLOOM_FORM_ADDRESS };
	char text[2 * INET6_ADDRSTRLEN];
	const struct bloom_ban *ban;
	const char *comment;
	int ret;

	kb_ban_batch_sort(batch);
	kb_for_each(ban, batch->bans) {
		comment = ban->comment ? (char *)batch->comments.data + ban->comment : "";
		entry.range = bloom_network(bloom_addr_get(ban->addr), ban->prefix_len);
		kb_entry_text(&entry, text);
		ret = visit(context, &(struct kbloom_ban){ text, ban->seconds, comment });
		if (ret)
			return ret;
	}
	return 0;
}

int kbloom_each_ban(const char *list, int (*visit)(void *context, const struct kbloom_ban *ban),
		    void *context)
{
	struct kb_ban_batch batch = {};
	int ret = kb_check_ban_target(list), device;

	if (ret)
		return ret;
	device = kb_device_open();
	if (device < 0)
		return device;
	ret = kb_ban_batch_fetch(device, list, &batch);
	close(device);
	if (!ret)
		ret = visit_bans(&batch, visit, context);
	kb_ban_batch_free(&batch);
	return ret;
}

int kbloom_ban_stats(const char *list, struct bloom_ban_stats *stats)
{
	int err = kb_check_ban_target(list);

	*stats = (struct bloom_ban_stats){};
	if (err)
		return err;
	return kb_device_call_once(BLOOM_IOC_BAN_STATS, list, stats);
}
