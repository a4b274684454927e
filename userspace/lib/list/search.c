// SPDX-License-Identifier: MIT
/* Finding every entry that matches a query, with those that do not decide the verdict. */
#include "ban_batch.h"
#include "check.h"
#include "handle/handle.h"
#include "shadows.h"
#include "shared/blocklist/sources.h"

/**
 * struct kbloom_search - a list made ready for such queries
 * @copy: the list's contents, if they had to be fetched from the kernel
 * @list: its contents
 * @bans: its bans, sorted
 * @shadows: for each set and table, the entries that the table leaves out
 * @visit: the caller's function, during a query
 * @context: for @visit
 * @query: the present one
 * @verdict: of its first entry
 * @reason: the entry being reported
 */
struct kbloom_search {
	struct kbloom *copy;
	const struct bloom_list *list;
	struct kb_ban_batch bans;
	struct kb_buffer shadows[BLOOM_RANKS][BLOOM_TABLES];
	kbloom_visit_match *visit;
	void *context;
	const struct bloom_query *query;
	enum bloom_verdict verdict;
	struct kbloom_reason reason;
};

static int prepare(struct kbloom_search *search, struct kbloom *list)
{
	int err = list->body ? 0 : kbloom_snapshot(&search->copy, list);
	struct bloom_body *body;

	if (err)
		return err;
	body = search->copy ? search->copy->body : list->body;
	if (body->ops != &bloom_list_ops)
		return kb_explain(-EPROTOTYPE, list->target);
	search->list = bloom_list_of(body);
	if (search->copy)
		err = kb_ban_batch_fetch(list->device, list->target, &search->bans);
	/* An older module, still loaded after an upgrade, has no bans. */
	if (err == -ENOTTY)
		err = 0;
	kb_ban_batch_sort(&search->bans);
	for (unsigned int rank = 0; !err && rank < BLOOM_RANKS; rank++)
		if (search->list->sets[rank])
			err = kb_shadows_read(search->list->sets[rank],
					      BLOOM_TYPED_RANKS >> rank & 1, search->shadows[rank]);
	return err;
}

int kbloom_search_new(struct kbloom_search **search, struct kbloom *list)
{
	int err;

	*search = calloc(1, sizeof(**search));
	if (!*search)
		return kb_explain(-ENOMEM, nullptr);
	err = prepare(*search, list);
	if (err) {
		kbloom_search_free(*search);
		*search = nullptr;
	}
	return err;
}

void kbloom_search_free(struct kbloom_search *search)
{
	if (!search)
		return;
	for (unsigned int rank = 0; rank < BLOOM_RANKS; rank++)
		for (int table = 0; table < BLOOM_TABLES; table++)
			kb_buffer_free(&search->shadows[rank][table]);
	kb_ban_batch_free(&search->bans);
	kbloom_close(search->copy);
	free(search);
}

static void report(struct kbloom_search *search, const struct bloom_match *match)
{
	if (!search->verdict)
		search->verdict = match->verdict;
	kb_give_reason(match, search->query, &search->reason);
	search->visit(search->context, match->verdict, &search->reason);
}

/* Reports the table's entry @hit, and then the shadowed entries that match with it. */
static void report_hit(struct kbloom_search *search, unsigned int rank, const struct bloom_hit *hit)
{
	enum bloom_table table = hit->table == BLOOM_SINGLES ? BLOOM_RANGES4 : hit->table;
	const struct bloom_set *set = search->list->sets[rank];
	const u64 mapped = table == BLOOM_RANGES4 ? BLOOM_IPV4(0).lo : 0;
	struct bloom_addr point = search->query->addr;
	const struct kb_shadow *shadow = nullptr;
	struct bloom_match first = {}, match;
	struct bloom_range range;

	bloom_list_describe_hit(search->list, rank, hit, &first);
	report(search, &first);

	match = first;
	point.lo -= mapped;
	if (table == BLOOM_TEXTS)
		point = (struct bloom_addr){ 0, hit->entry };
	while ((shadow = kb_shadow_find(&search->shadows[rank][table], point, shadow))) {
		range = shadow->range;
		range.first.lo += mapped;
		range.last.lo += mapped;
		if (table != BLOOM_TEXTS) {
			bloom_addr_put(range.first, match.first);
			bloom_addr_put(range.last, match.last);
		}
		memset(match.source, 0, sizeof(match.source));
		strcpy(match.source, bloom_set_source_name(set, shadow->tag));
		if (memcmp(&match, &first, sizeof(match)))
			report(search, &match);
	}
}

/* The narrowest ban comes first, since it gives the verdict. No IPv6 network covers IPv4. */
static void report_bans(struct kbloom_search *search, struct bloom_addr addr)
{
	for (int len = 128; len >= (bloom_addr_is_ipv4(addr) ? 96 : 0); len--) {
		if (kb_ban_batch_has(&search->bans, addr, len)) {
			struct bloom_match match = {};

			bloom_ban_describe(addr, len, &match);
			report(search, &match);
		}
	}
}

static int search_sets(void *context, const char *text, size_t len, const struct bloom_query *query)
{
	struct kbloom_search *search = context;
	struct bloom_query address = { query->addr, query->has_addr };
	const struct bloom_set *set;
	struct bloom_hit hit;

	search->query = query;
	search->verdict = BLOOM_CLEAR;
	for (unsigned int rank = 0; rank < BLOOM_RANKS; rank++) {
		if (rank == BLOOM_RANK_BAN && query->has_addr)
			report_bans(search, query->addr);
		set = search->list->sets[rank];
		if (set && bloom_set_find(set, &address, &hit))
			report_hit(search, rank, &hit);
		for (u32 nth = 0; set && query->host_len &&
				  bloom_set_find_nth_text(set, query, nth, &hit); nth++)
			report_hit(search, rank, &hit);
	}
	return search->verdict;
}

int kbloom_search_query(struct kbloom_search *search, const char *query, size_t len,
			kbloom_visit_match *visit, void *context)
{
	search->visit = visit;
	search->context = context;
	return kb_with_query(query, len, search_sets, search);
}
