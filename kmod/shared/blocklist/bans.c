// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Looking bans up, making them and lifting them. */
#include "bans.h"

static bool seconds_valid(u32 seconds)
{
	return seconds && seconds <= BLOOM_MAX_EXPIRE;
}

static struct bloom_prefix prefix_of(const struct bloom_ban *ban)
{
	return (struct bloom_prefix){ bloom_addr_get(ban->addr), ban->prefix_len };
}

static __always_inline bool may_cover(const struct bloom_ban_table *table, struct bloom_addr addr)
{
	return bloom_addr_is_ipv4(addr) ? bloom_ban_table_may_cover_ipv4(table, addr.lo) :
					  bloom_ban_table_may_cover_ipv6(table, addr.hi);
}

int bloom_bans_find(const struct bloom_bans *bans, struct bloom_addr addr)
{
	const struct bloom_ban_table *table = bloom_bans_table(bans);
	const struct bloom_prefix host = { addr, 128 };
	u32 end, now;

	if (!table || !may_cover(table, addr))
		return -1;
	end = bloom_ban_table_end(table, &host);
	/* Most addresses that pass the filter by chance are done here, without the clock. */
	if (!end && !READ_ONCE(table->slots[BLOOM_BAN_NETWORK].used))
		return -1;
	now = bloom_bans_now(bans);
	return end > now ? 128 : bloom_ban_table_find_network(table, addr, now);
}

void bloom_ban_describe(struct bloom_addr addr, u32 len, struct bloom_match *match)
{
	struct bloom_range range = bloom_network(addr, len);

	match->verdict = BLOOM_BLOCKED;
	match->form = BLOOM_FORM_ADDRESS;
	bloom_addr_put(range.first, match->first);
	bloom_addr_put(range.last, match->last);
	memcpy(match->source, BLOOM_BAN_SOURCE, sizeof(BLOOM_BAN_SOURCE));
}

struct bloom_bans *bloom_bans_alloc(struct bloom_charge *charge)
{
	struct bloom_bans *bans = bloom_zalloc(sizeof(*bans));

	if (bans) {
		bans->epoch = BLOOM_BAN_LIFTED;
		bloom_resources_init(&bans->res, charge);
		bloom_resources_set_work(&bans->res, bloom_bans_make_room);
	}
	return bans;
}

void bloom_bans_put(struct bloom_bans *bans)
{
	if (!bloom_resources_put(&bans->res))
		return;
	bloom_resources_cancel_work(&bans->res);
	bloom_bans_put_table(bans, bloom_bans_table(bans));
	bloom_counters_destroy(&bans->hits, &bans->res, bans->counts_hits);
	bloom_resources_destroy(&bans->res);
	bloom_free(bans);
}

static bool prefix_valid(const struct bloom_prefix *prefix)
{
	return prefix->len == 128 ||
	       (prefix->len < 128 &&
		bloom_addr_equal(bloom_network(prefix->addr, prefix->len).first, prefix->addr));
}

static bool comment_valid(const struct bloom_ban_batch *batch, u32 at)
{
	return at % BLOOM_COMMENT_ALIGN == 0 && at < batch->comments_size &&
	       memchr(batch->comments + at, 0,
		      min_t(size_t, batch->comments_size - at, BLOOM_COMMENT_SIZE));
}

/* Checks @batch, and measures the part of it that is not banned already. Needs the mutex. */
static int measure(const struct bloom_bans *bans, const struct bloom_ban_batch *batch,
		   struct bloom_ban_room *coming)
{
	const struct bloom_ban_table *table = bloom_bans_table(bans);
	u32 now = bloom_bans_now(bans), checked = 0;
	const struct bloom_ban *ban;
	struct bloom_prefix prefix;
	size_t i;

	*coming = BLOOM_BAN_NO_ROOM;
	for (i = 0; i < batch->count; i++) {
		if (i % 4096 == 4095 && bloom_yield())
			return -EINTR;
		ban = &batch->bans[i];
		prefix = prefix_of(ban);
		if (!prefix_valid(&prefix) || !seconds_valid(ban->seconds))
			return -EINVAL;
		if (ban->comment && ban->comment != checked) {
			if (!comment_valid(batch, ban->comment))
				return -EINVAL;
			checked = ban->comment;
			coming->comment_bytes = batch->comments_size - BLOOM_COMMENT_ALIGN;
		}
		/* A wide IPv6 network always counts, since a new table must keep its @mask6. */
		if (!table || prefix.len < 64 || bloom_ban_table_end(table, &prefix) <= now)
			bloom_ban_room_add(coming, &prefix);
	}
	return 0;
}

/*
 * Stores the bans of @rest, and moves it past them. It stops early if packets have taken the room,
 * or if a ban that needed none has ended since it was measured.
 */
static void store_batch(struct bloom_bans *bans, struct bloom_ban_batch *rest, u32 comment_bytes)
{
	struct bloom_ban_table *table = bloom_bans_table(bans);
	u32 now = bloom_bans_now(bans), base = table->comments_used - BLOOM_COMMENT_ALIGN;
	struct bloom_ban_entry entry;

	if (comment_bytes) {
		memcpy(table->comments + table->comments_used, rest->comments + BLOOM_COMMENT_ALIGN,
		       comment_bytes);
		/* Pairs with the acquire in bloom_ban_listing_comments(). */
		smp_store_release(&table->comments_used, table->comments_used + comment_bytes);
	}
	for (; rest->count; rest->count--, rest->bans++) {
		if (rest->count % 4096 == 0)
			bloom_yield();
		entry.prefix = prefix_of(rest->bans);
		entry.end = bloom_ban_end_after(now, rest->bans->seconds);
		entry.comment = rest->bans->comment ? base + rest->bans->comment : 0;
		if (bloom_bans_store(bans, table, &entry, now, true) < 0)
			return;
	}
}

static void count_refused(struct bloom_bans *bans, u64 count)
{
	unsigned long irqs = bloom_resources_spin_lock(&bans->res);

	bans->refused += count;
	bloom_resources_spin_unlock(&bans->res, irqs);
}

int bloom_bans_add(struct bloom_bans *bans, const struct bloom_ban_batch *batch)
{
	struct bloom_ban_batch rest = *batch;
	struct bloom_ban_room coming;
	int err = 0;

	if (batch->count > BLOOM_MAX_BANS || batch->comments_size > BLOOM_MAX_COMMENT_BYTES ||
	    batch->comments_size % BLOOM_COMMENT_ALIGN)
		return -EINVAL;
	bloom_resources_mutex_lock(&bans->res);
	while (!err && rest.count) {
		err = measure(bans, &rest, &coming);
		if (!err && !bloom_bans_has_room(bans, &coming))
			err = bloom_bans_rebuild(bans, &coming);
		if (!err)
			store_batch(bans, &rest, coming.comment_bytes);
	}
	bloom_resources_mutex_unlock(&bans->res);
	if (err == -ENOSPC || err == -EDQUOT || err == -ENOMEM)
		count_refused(bans, bloom_ban_room_total(&coming));
	return err;
}

static void lift(struct bloom_bans *bans, const struct bloom_prefix *prefix)
{
	unsigned long irqs = bloom_resources_spin_lock(&bans->res);

	bloom_ban_table_lift(bloom_bans_table(bans), prefix);
	bloom_resources_spin_unlock(&bans->res, irqs);
}

int bloom_bans_lift(struct bloom_bans *bans, const struct bloom_ban_batch *batch)
{
	struct bloom_prefix prefix;
	size_t i;

	for (i = 0; i < batch->count; i++) {
		if (i % 4096 == 4095 && bloom_yield())
			return -EINTR;
		prefix = prefix_of(&batch->bans[i]);
		if (!prefix_valid(&prefix))
			return -EINVAL;
	}
	bloom_resources_mutex_lock(&bans->res);
	for (i = 0; bloom_bans_table(bans) && i < batch->count; i++) {
		if (i % 4096 == 4095)
			bloom_yield();
		prefix = prefix_of(&batch->bans[i]);
		lift(bans, &prefix);
	}
	/* Only a batch that is a good part of the table can pay for a pass over it. */
	if (batch->count > bloom_ban_table_used(bloom_bans_table(bans)) / 4)
		bloom_bans_tidy(bans);
	bloom_resources_mutex_unlock(&bans->res);
	return 0;
}

void bloom_bans_lift_all(struct bloom_bans *bans)
{
	struct bloom_ban_cursor cursor = {};
	struct bloom_ban_table *table;
	struct bloom_ban_entry entry;

	bloom_resources_mutex_lock(&bans->res);
	table = bloom_bans_table(bans);
	while (table && bloom_ban_table_next(table, &cursor, BLOOM_BAN_LIFTED, &entry))
		lift(bans, &entry.prefix);
	bloom_bans_tidy(bans);
	bloom_resources_mutex_unlock(&bans->res);
}

int bloom_bans_expect_packets(struct bloom_bans *bans)
{
	int err = 0;

	bloom_resources_mutex_lock(&bans->res);
	if (!bans->for_packets) {
		bans->for_packets = true;
		err = bloom_bans_rebuild(bans, &BLOOM_BAN_NO_ROOM);
		bans->for_packets = !err;
		/* Pairs with the acquire in bloom_bans_add_nowait(). */
		smp_store_release(&bans->takes_packets, !err);
	}
	bloom_resources_mutex_unlock(&bans->res);
	return err;
}

/* The part of bloom_bans_add_nowait() that holds the spinlock. */
static int store_for_packet(struct bloom_bans *bans, const struct bloom_ban_entry *entry, u32 now,
			    u32 most)
{
	struct bloom_ban_table *table = bloom_bans_table(bans);
	int ret;

	if (bloom_ban_table_used(table) >= most && !bloom_ban_table_end(table, &entry->prefix)) {
		WRITE_ONCE(bans->at_limit, true);
		return -ENOSPC;
	}
	ret = bloom_ban_table_put(table, entry, now);
	if (ret < 0)
		return ret;
	/* The mark comes second here, or a flood of refused addresses would fill the filter. */
	bloom_ban_table_mark(table, &entry->prefix);
	bans->added += ret;
	if (bans->next) {
		bloom_ban_table_mark(bans->next, &entry->prefix);
		bans->next_overflowed |= bloom_ban_table_put(bans->next, entry, now) < 0;
	}
	return 0;
}

int bloom_bans_add_nowait(struct bloom_bans *bans, struct bloom_addr addr, u32 seconds, u32 most)
{
	u32 now = bloom_bans_now(bans);
	const struct bloom_ban_entry entry = { { addr, 128 }, bloom_ban_end_after(now, seconds) };
	const struct bloom_ban_table *table;
	unsigned long irqs;
	int err;

	/* Once that is set, there is always a table. */
	if (!smp_load_acquire(&bans->takes_packets) || !seconds_valid(seconds))
		return -EINVAL;
	table = bloom_bans_table(bans);
	/* Each source of a flood takes the lock only once a second. */
	if (may_cover(table, addr) && bloom_ban_table_end(table, &entry.prefix) >= entry.end)
		return 0;

	irqs = bloom_resources_spin_lock(&bans->res);
	err = store_for_packet(bans, &entry, now, most);
	bans->refused += !!err;
	bloom_resources_spin_unlock(&bans->res, irqs);

	if (err || !bloom_ban_has_spare_slots(table))
		bloom_resources_schedule_work(&bans->res);
	return err;
}
