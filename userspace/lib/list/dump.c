// SPDX-License-Identifier: MIT
/* Visiting each entry of a blocklist, and writing them all as text that loads again. */
#include "entry/entry.h"
#include "handle/device.h"
#include "handle/handle.h"

struct walk {
	int (*visit)(void *context, const struct kbloom_entry *entry);
	void *context;
	struct kbloom_entry entry;
	char text[KBLOOM_ENTRY_SIZE];
};

static int visit_entry(void *context, struct kb_entry *entry)
{
	const struct bloom_range *range = &entry->range;
	struct walk *walk = context;
	double count = (range->last.hi - range->first.hi) * 0x1p64 +
		       ((double)range->last.lo - range->first.lo) + 1;

	kb_entry_text(entry, walk->text);
	walk->entry.form = entry->form;
	walk->entry.share = 0;
	if (entry->form == BLOOM_FORM_ADDRESS)
		walk->entry.share = count / (bloom_addr_is_ipv4(range->first) ? 0x1p32 : 0x1p128);
	return walk->visit(walk->context, &walk->entry);
}

/* A set of typed entries is read from its notes, which keep entries that lie within others too. */
static int walk_set(struct walk *walk, const struct bloom_set *set, unsigned int rank)
{
	const struct bloom_part *notes = &set->parts[BLOOM_NOTES];
	const char *note = (char *)notes->data;
	int ret = 0;

	walk->entry = (struct kbloom_entry){
		.text = walk->text,
		.verdict = bloom_rank_blocks(rank) ? BLOOM_BLOCKED : BLOOM_ALLOWED,
		.typed = BLOOM_TYPED_RANKS >> rank & 1,
	};
	if (!walk->entry.typed)
		return kb_set_each(set, visit_entry, walk);
	while (!ret && (note += strlen(note) + 1) < (char *)notes->data + notes->size) {
		walk->entry.text = note;
		ret = walk->visit(walk->context, &walk->entry);
	}
	return ret;
}

/* Calls @use with a copy in this process of all of @handle's list, or of its typed entries. */
static int with_list(struct kbloom *handle, bool typed_only,
		     int (*use)(const struct bloom_list *list, u32 ranks, struct walk *walk),
		     struct walk *walk)
{
	struct bloom_body *body = handle->body;
	const struct bloom_list *list;
	int ret;

	if (!body) {
		ret = kb_device_save(handle->device, handle->target,
				     typed_only ? BLOOM_LOAD_TYPED : 0, &body);
		if (ret)
			return ret;
	}
	list = bloom_list_of(body);
	if (body->ops != &bloom_list_ops)
		ret = kb_explain(-EPROTOTYPE, handle->target);
	else if (list->error && !typed_only)
		ret = kb_fail(
			-EOPNOTSUPP,
			"an approximate list does not keep its names and URLs; load it without --approximate");
	else
		ret = use(list, list->ranks & (typed_only ? BLOOM_TYPED_RANKS : BLOOM_ALL_RANKS),
			  walk);
	if (!handle->body)
		body->ops->free(body);
	return ret;
}

static int walk_list(const struct bloom_list *list, u32 ranks, struct walk *walk)
{
	int ret = 0;

	for (; ranks && !ret; ranks &= ranks - 1)
		ret = walk_set(walk, list->sets[__ffs64(ranks)], __ffs64(ranks));
	return ret;
}

int kbloom_each_entry(struct kbloom *list,
		      int (*visit)(void *context, const struct kbloom_entry *entry), void *context)
{
	struct walk walk = { visit, context };

	return with_list(list, false, walk_list, &walk);
}

static int print_entry(void *file, const struct kbloom_entry *entry)
{
	if (fprintf(file, "%s%s\n", entry->verdict == BLOOM_ALLOWED ? "@@" : "", entry->text) < 0)
		return kb_fail_system("the dump", "write");
	return 0;
}

/*
 * A dump loads as a feed, so every set needs one of a feed's ranks. Those are given out from the
 * last one down, which leaves an ordinary list with the ranks that it had.
 */
static int print_list(const struct bloom_list *list, u32 ranks, struct walk *walk)
{
	unsigned int dumped[BLOOM_RANKS], next = BLOOM_RANK_BLOCK, rank, shown = 0;
	int err = 0;

	for (rank = BLOOM_RANKS; rank--;) {
		next -= ranks >> rank & 1 && bloom_rank_blocks(next) != bloom_rank_blocks(rank);
		dumped[rank] = next;
	}
	if (next <= BLOOM_RANK_ALLOW_FILE + 1)
		return kb_fail(-E2BIG, "allows and blocks overrule each other in too many layers");

	fputs(KB_DUMP_HEADER "\n", walk->context);
	for (; ranks && !err; ranks &= ranks - 1) {
		rank = __ffs64(ranks);
		if (shown != dumped[rank])
			fprintf(walk->context, KB_DUMP_RANK "%u\n", dumped[rank]);
		shown = dumped[rank];
		err = walk_set(walk, list->sets[rank], rank);
	}
	return err;
}

int kbloom_dump(struct kbloom *list, bool typed_only, FILE *file)
{
	struct walk walk = { print_entry, file };

	return with_list(list, typed_only, print_list, &walk);
}
