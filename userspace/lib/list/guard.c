// SPDX-License-Identifier: MIT
/* The checks that refuse a reload when a source seems damaged, so that the old list stays. */
#include "base/buffer.h"
#include "entry/entry.h"
#include "handle/device.h"
#include "handle/handle.h"
#include "shared/blocklist/sources.h"

constexpr double MOST_GAINED = 1.0 / 64;
constexpr u32 FEED_BLOCKS = BLOOM_BLOCKING_RANKS & ~BLOOM_TYPED_RANKS;

enum family { IPV4, IPV6, FAMILIES };

static const struct {
	const char *name;
	enum bloom_table table;
	struct bloom_range space;
} families[FAMILIES] = {
	{ "IPv4", BLOOM_RANGES4, { { 0, 0xffff00000000 }, { 0, 0xffffffffffff } } },
	{ "2000::/3", BLOOM_RANGES6, { { 1ULL << 61, 0 }, { U64_MAX >> 2, U64_MAX } } },
};

/**
 * struct source - what one source gives to a list
 * @name: its name
 * @blocks: its blocks
 * @gained: the share of each family that it covers and the old list did not
 * @twin: the same source in the other list
 */
struct source {
	const char *name;
	u64 blocks;
	double gained[FAMILIES];
	struct source *twin;
};

#define for_each_blocking_set(set, list)					\
	for (u32 ranks = (list)->ranks & FEED_BLOCKS;				\
	     ranks && (set = (list)->sets[fls64(ranks) - 1]); ranks &= ~(1U << (fls64(ranks) - 1)))

int kbloom_guard_source(const struct kbloom_report *report)
{
	const struct kbloom_outcome *outcomes = report->outcomes;
	u64 unreadable = outcomes[KBLOOM_LINE_UNREADABLE].count;
	u64 judged = report->total - outcomes[KBLOOM_LINE_BLANK].count -
		     outcomes[KBLOOM_LINE_UNSUPPORTED].count -
		     outcomes[KBLOOM_LINE_LOST_EXCEPTION].count;

	if (2 * unreadable > judged)
		return kb_fail(
			-EDOM,
			"%s: more than half unreadable in the format %s, %llu of %llu %s; --format names another",
			report->name, report->format, unreadable, judged, report->unit);
	if (report->taken)
		return 0;
	if (outcomes[KBLOOM_LINE_PUBLIC_SUFFIX].count)
		return kb_fail(-EDOM, "%s: no entries but public suffixes, which need --keep-wide",
			       report->name);
	return kb_fail(-EDOM, "%s: no entries in the format %s", report->name, report->format);
}

static double size_of(struct bloom_range range)
{
	u64 high = range.last.hi - range.first.hi - (range.last.lo < range.first.lo);

	return high * 0x1p64 + (range.last.lo - range.first.lo) + 1;
}

/* The share of @family that lies in both @a and @b. */
static double overlap(enum family family, struct bloom_range a, struct bloom_range b)
{
	const struct bloom_range bounds[] = { b, families[family].space };

	for (size_t i = 0; i < ARRAY_SIZE(bounds); i++) {
		if (bloom_addr_less(a.first, bounds[i].first))
			a.first = bounds[i].first;
		if (bloom_addr_less(bounds[i].last, a.last))
			a.last = bounds[i].last;
	}
	return bloom_addr_less(a.last, a.first) ? 0 : size_of(a) / size_of(families[family].space);
}

/* The share of @family that lies in @range and in the ranges of @list. */
static double covered(const struct bloom_list *list, enum family family, struct bloom_range range)
{
	enum bloom_table table = families[family].table;
	const struct bloom_set *set;
	struct bloom_range entry;
	u32 low, high, middle;
	double share = 0;

	for_each_blocking_set(set, list) {
		for (low = 0, high = set->counts[table]; low < high;) {
			middle = low + (high - low) / 2;
			if (bloom_addr_less(bloom_set_range(set, table, middle).last, range.first))
				low = middle + 1;
			else
				high = middle;
		}
		for (; low < set->counts[table]; low++) {
			entry = bloom_set_range(set, table, low);
			if (bloom_addr_less(range.last, entry.first))
				break;
			share += overlap(family, entry, range);
		}
	}
	/* Ranges of different ranks may overlap. */
	return min_t(double, share, overlap(family, range, range));
}

/* The share of @family that lies in the ranges of @list. Those of IPv4 need no clipping. */
static double covered_in_all(const struct bloom_list *list, enum family family)
{
	const struct bloom_part *table;
	const struct bloom_set *set;
	u64 addresses = 0;

	if (family == IPV6)
		return covered(list, IPV6, families[IPV6].space);
	for_each_blocking_set(set, list) {
		table = &set->parts[BLOOM_RANGES4];
		addresses += set->counts[BLOOM_RANGES4];
		for (u64 at = 0; at < table->size; at += 8)
			addresses += get_unaligned_le32(table->data + at + 4) -
				     get_unaligned_le32(table->data + at);
	}
	return min_t(double, addresses * 0x1p-32, 1);
}

static int check_loaded(const struct kbloom *list)
{
	if (!list->body || list->body->ops != &bloom_list_ops)
		return kb_fail(-EINVAL, "this call needs a blocklist in memory or in a file");
	return 0;
}

int kbloom_coverage(struct kbloom *handle, double *ipv4, double *ipv6)
{
	const struct bloom_list *list;
	const struct bloom_set *set;
	int err = check_loaded(handle);

	if (err)
		return err;
	list = bloom_list_of(handle->body);
	*ipv4 = covered_in_all(list, IPV4);
	*ipv6 = covered_in_all(list, IPV6);
	for_each_blocking_set(set, list)
		*ipv4 += set->counts[BLOOM_SINGLES] * 0x1p-32;
	return 0;
}

/* Sources mostly keep their order, so the one at @guess is tried first. */
static struct source *find_source(const struct kb_buffer *sources, const char *name, size_t guess)
{
	struct source *source = (void *)sources->data;

	if (guess < sources->size / sizeof(*source) && !strcmp(source[guess].name, name))
		return &source[guess];
	kb_for_each(source, *sources)
		if (!strcmp(source->name, name))
			return source;
	return nullptr;
}

static int add_sources(struct kb_buffer *sources, const struct bloom_set *set)
{
	bool is_first_set = !sources->size;
	struct source *source;
	const char *name;
	u64 blocks;
	int err;

	for (u32 i = 0; i < set->sources; i++) {
		name = bloom_set_source_name(set, i);
		blocks = set->source_table[i].entries;
		source = is_first_set ? nullptr : find_source(sources, name, i);
		if (source) {
			source->blocks += blocks;
			continue;
		}
		err = kb_buffer_push(sources, &(struct source){ name, blocks }, sizeof(*source));
		if (err)
			return err;
	}
	return 0;
}

static int list_sources(struct kb_buffer *sources, const struct bloom_list *list)
{
	const struct bloom_set *set;
	int err;

	for_each_blocking_set(set, list) {
		err = add_sources(sources, set);
		if (err)
			return err;
	}
	return 0;
}

/* Downloads are often named by their date, so sources that changed only in name are paired too. */
static void pair_sources(struct kb_buffer *now, struct kb_buffer *then)
{
	struct source *source, *old;
	size_t index = 0;

	kb_for_each(source, *now) {
		old = find_source(then, source->name, index++);
		if (old && !old->twin) {
			source->twin = old;
			old->twin = source;
		}
	}
	if (now->size != then->size)
		return;
	old = (void *)then->data;
	kb_for_each(source, *now) {
		if (source->twin)
			continue;
		while (old->twin)
			old++;
		source->twin = old++;
	}
}

static void measure_gains(struct kb_buffer *sources, const struct bloom_list *list,
			  const struct bloom_list *old, enum family family)
{
	enum bloom_table table = families[family].table;
	const struct bloom_set *set;
	struct bloom_range range;
	struct source *source;
	double gain;

	for_each_blocking_set(set, list) {
		for (u32 i = 0; i < set->counts[table]; i++) {
			range = bloom_set_range(set, table, i);
			gain = overlap(family, range, range) - covered(old, family, range);
			source = gain ? find_source(sources, bloom_set_source(set, table, i), 0) :
					nullptr;
			if (source)
				source->gained[family] += gain;
		}
	}
}

static int judge_sources(const struct kb_buffer *sources)
{
	const struct source *source;

	kb_for_each(source, *sources) {
		if (source->twin && 2 * source->blocks < source->twin->blocks)
			return kb_fail(-EDOM,
				       "%s: would shrink from %llu blocks to %llu, under half",
				       source->name, source->twin->blocks, source->blocks);
		for (int family = 0; family < FAMILIES; family++)
			if (source->gained[family] > MOST_GAINED)
				return kb_fail(-EDOM, "%s: newly covers %.3g%% of %s, over 1/64",
					       source->name, 100 * source->gained[family],
					       families[family].name);
	}
	return 0;
}

static bool is_wide(const struct bloom_list *list, enum family family)
{
	return covered_in_all(list, family) > MOST_GAINED;
}

static int compare_with(struct kb_buffer *sources, const struct bloom_list *list,
			const struct bloom_list *old)
{
	struct kb_buffer then = {};
	int err = list_sources(&then, old);

	if (!err) {
		pair_sources(sources, &then);
		for (int family = 0; family < FAMILIES; family++)
			if (is_wide(list, family))
				measure_gains(sources, list, old, family);
		err = judge_sources(sources);
	}
	kb_buffer_free(&then);
	return err;
}

/* Fetching a list from the kernel takes time, and is needless if no source can be at fault. */
static int compare_sources(struct kb_buffer *sources, const struct bloom_list *list,
			   struct kbloom *old, u64 old_entries)
{
	bool suspect = is_wide(list, IPV4) || is_wide(list, IPV6);
	struct bloom_body *body = old->body;
	const struct source *source;
	int err;

	kb_for_each(source, *sources)
		suspect |= 2 * source->blocks < old_entries;
	if (!suspect)
		return 0;
	if (body)
		return compare_with(sources, list, bloom_list_of(body));

	err = kb_device_save(old->device, old->target, 0, &body);
	if (err)
		return err;
	err = body->ops == &bloom_list_ops ? compare_with(sources, list, bloom_list_of(body)) :
					     kb_explain(-EPROTOTYPE, old->target);
	body->ops->free(body);
	return err;
}

int kbloom_guard_reload(struct kbloom *list, struct kbloom *old)
{
	struct kb_buffer sources = {};
	struct bloom_info now, then;
	int err = check_loaded(list);

	if (!err)
		err = kbloom_describe(list, &now);
	if (!err)
		err = kbloom_describe(old, &then);
	if (err)
		return err;
	if (then.kind != BLOOM_KIND_BLOCKLIST)
		return kb_explain(-EPROTOTYPE, old->target);
	/* Filling an empty list is a first load. */
	then.keys -= then.typed;
	if (!then.keys)
		return 0;

	err = list_sources(&sources, bloom_list_of(list->body));
	if (!err)
		err = compare_sources(&sources, bloom_list_of(list->body), old, then.keys);
	kb_buffer_free(&sources);
	if (!err && 2 * now.keys < then.keys)
		return kb_fail(-EDOM, "the list would shrink from %llu entries to %llu, under half",
			       then.keys, now.keys);
	return err;
}
