// SPDX-License-Identifier: MIT
/*
 * In a blocklist the lowest rank decides, but in a resolver or in ipset the narrowest entry does.
 * To give the same verdicts, an entry that lies within one of the opposite verdict gets the rank
 * before that one's:
 *
 *	block shop.example		rank 15
 *	  allow pay.shop.example	rank 14
 *	    block ad.pay.shop.example	rank 13
 */
#include "base/error.h"
#include "pending.h"

/* The ranks before this one belong to the operator. */
constexpr u32 FIRST_FEED_RANK = BLOOM_RANK_ALLOW_FILE + 2;

/* An entry. @data is a struct bloom_range, or the host and the path. Rank zero means dropped. */
struct record {
	u64 rule;
	u16 file;
	u16 path_len;
	u8 host_len;
	u8 rank;
	u8 form;
	enum kb_precedence precedence;
	u8 data[];
};

static_assert(offsetof(struct record, data) % alignof(struct bloom_range) == 0);

/* A record, and the narrowest one around it. */
struct node {
	struct record *record;
	struct node *parent;
};

static size_t size_of(const struct record *record)
{
	size_t len = record->form == BLOOM_FORM_ADDRESS ? sizeof(struct bloom_range) :
		     (size_t)record->host_len + record->path_len;

	return sizeof(*record) + DIV_ROUND_UP(len, 8) * 8;
}

#define for_each_record(record, pending)						\
	for (size_t at = 0; at < (pending)->records.size &&				\
			    (record = (void *)((pending)->records.data + at));		\
	     at += size_of(record))

static const struct bloom_range *range_of(const struct record *record)
{
	return (const void *)record->data;
}

static bool allows(const struct record *record)
{
	return !bloom_rank_blocks(record->rank);
}

int kb_pending_add(struct kb_pending *pending, const struct kb_parser *parser,
		   const struct kb_entry *entry)
{
	bool is_address = entry->form == BLOOM_FORM_ADDRESS;
	struct record *record, head = {
		.rule = parser->rule,
		.file = parser->file,
		.path_len = is_address ? 0 : entry->text.path_len,
		.host_len = is_address ? 0 : entry->text.host_len,
		.rank = BLOOM_RANK_BLOCK - entry->exception -
			2 * (parser->precedence == KB_IMPORTANT),
		.form = entry->form,
		.precedence = parser->precedence,
	};

	record = kb_buffer_append(&pending->records, size_of(&head));
	if (!record)
		return kb_fail(-ENOMEM, "out of memory for the list's entries");
	*record = head;
	if (is_address)
		memcpy(record->data, &entry->range, sizeof(entry->range));
	else
		memcpy(record->data, entry->text.host, head.host_len);
	if (head.path_len)
		memcpy(record->data + head.host_len, entry->text.path, head.path_len);
	pending->nested |= entry->exception && head.precedence >= KB_CLOSEST;
	return 0;
}

int kb_pending_cancel(struct kb_pending *pending, u64 rule)
{
	return kb_buffer_push(&pending->cancelled, &rule, sizeof(rule));
}

static int compare_rules(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static void drop_cancelled(struct kb_pending *pending)
{
	size_t count = pending->cancelled.size / sizeof(u64);
	void *rules = pending->cancelled.data;
	struct record *record;

	if (!count)
		return;
	qsort(rules, count, sizeof(u64), compare_rules);
	for_each_record(record, pending)
		if (record->rule &&
		    bsearch(&record->rule, rules, count, sizeof(u64), compare_rules))
			record->rank = 0;
}

static int compare_addresses(struct bloom_addr a, struct bloom_addr b)
{
	return bloom_addr_less(b, a) - bloom_addr_less(a, b);
}

/* Compares from the right, with the dot lowest, so that a name's subdomains directly follow it. */
static int compare_names(const struct record *a, const struct record *b)
{
	const u8 *x = a->data + a->host_len, *y = b->data + b->host_len;

	while (x > a->data && y > b->data)
		if (*--x != *--y)
			return (*x == '.' ? 0 : *x) - (*y == '.' ? 0 : *y);
	if (a->host_len != b->host_len)
		return a->host_len - b->host_len;
	return a->form % BLOOM_FORM_DOMAIN - b->form % BLOOM_FORM_DOMAIN;
}

/* Puts each entry before those within it, and a block before an equal exception. */
static int compare_nodes(const void *left, const void *right)
{
	const struct record *a = ((const struct node *)left)->record;
	const struct record *b = ((const struct node *)right)->record;
	int order;

	if (a->file != b->file)
		return a->file - b->file;
	if (a->host_len || b->host_len) {
		order = compare_names(a, b);
	} else {
		order = compare_addresses(range_of(a)->first, range_of(b)->first);
		if (!order)
			order = compare_addresses(range_of(b)->last, range_of(a)->last);
	}
	return order ? order : allows(a) - allows(b);
}

/* Whether @outer covers all that @inner does. @inner must come after it in the sorted order. */
static bool contains(const struct record *outer, const struct record *inner)
{
	int extra = inner->host_len - outer->host_len;

	if (outer->file != inner->file || !outer->host_len != !inner->host_len)
		return false;
	if (!outer->host_len)
		return !bloom_addr_less(range_of(outer)->last, range_of(inner)->last);
	if (extra < 0 || memcmp(inner->data + extra, outer->data, outer->host_len))
		return false;
	if (!extra)
		return outer->form == BLOOM_FORM_DOMAIN || outer->form == inner->form;
	return outer->form != BLOOM_FORM_NAME && inner->data[extra - 1] == '.';
}

static int rank_sorted(struct node *nodes, size_t count)
{
	struct node *node, *parent = nullptr;
	struct record *record;

	for (node = nodes; node < nodes + count; node++) {
		record = node->record;
		while (parent && !contains(parent->record, record))
			parent = parent->parent;
		if (record->precedence == KB_REDIRECT && (!parent || allows(parent->record))) {
			record->rank = 0;
			continue;
		}
		if (parent)
			record->rank = parent->record->rank -
				       (allows(parent->record) != allows(record));
		if (record->rank < FIRST_FEED_RANK)
			return kb_fail(
				-E2BIG,
				"blocks and exceptions lie within each other more than 12 deep");
		node->parent = parent;
		parent = node;
	}
	return 0;
}

static int rank_nested(struct kb_pending *pending)
{
	struct kb_buffer nodes = {};
	struct record *record;
	size_t count;
	int err = 0;

	for_each_record(record, pending)
		if (!err && record->rank && record->precedence >= KB_CLOSEST)
			err = kb_buffer_push(&nodes, &(struct node){ record }, sizeof(struct node));
	count = nodes.size / sizeof(struct node);
	if (!err && count) {
		qsort(nodes.data, count, sizeof(struct node), compare_nodes);
		err = rank_sorted((void *)nodes.data, count);
	}
	kb_buffer_free(&nodes);
	return err;
}

int kb_pending_resolve(struct kb_pending *pending, kb_place_fn *place, void *context)
{
	struct kb_entry entry = {};
	struct record *record;
	int err;

	drop_cancelled(pending);
	err = pending->nested ? rank_nested(pending) : 0;
	if (err)
		return err;
	for_each_record(record, pending) {
		entry.form = record->form;
		if (entry.form == BLOOM_FORM_ADDRESS)
			entry.range = *range_of(record);
		entry.text.host = record->data;
		entry.text.host_len = record->host_len;
		entry.text.path = record->data + record->host_len;
		entry.text.path_len = record->path_len;
		err = record->rank ? place(context, &entry, record->file, record->rank) : 0;
		if (err)
			return err;
	}
	return 0;
}

void kb_pending_free(struct kb_pending *pending)
{
	kb_buffer_free(&pending->records);
	kb_buffer_free(&pending->cancelled);
}
