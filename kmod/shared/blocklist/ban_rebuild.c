// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Replacing a list's ban table. A table is rebuilt when it is full, with room for half as many bans
 * again as are in force. So a ban pays for the copying of a constant number of others, however
 * many there are.
 */
#include "bans.h"

/* The least spare slots in each class: for commands, and for the packets that come in a burst. */
#define SPARE_SLOTS		16
#define SPARE_PACKET_SLOTS	4096
#define SPARE_COMMENT_BYTES	1024

void bloom_bans_put_table(struct bloom_bans *bans, struct bloom_ban_table *table)
{
	if (table && !--table->refs)
		bloom_resources_free(&bans->res, table, table->bytes);
}

static void retire(struct bloom_bans *bans, struct bloom_ban_table *table)
{
	if (!table)
		return;
	synchronize_rcu();
	bloom_bans_put_table(bans, table);
}

int bloom_bans_store(struct bloom_bans *bans, struct bloom_ban_table *table,
		     const struct bloom_ban_entry *entry, u32 now, bool counts)
{
	unsigned long irqs;
	int ret;

	bloom_ban_table_mark(table, &entry->prefix);
	irqs = bloom_resources_spin_lock(&bans->res);
	ret = bloom_ban_table_put(table, entry, now);
	bans->added += counts && ret > 0;
	bloom_resources_spin_unlock(&bans->res, irqs);
	return ret;
}

static u32 comment_size(const char *comment)
{
	return DIV_ROUND_UP(strlen(comment) + 1, BLOOM_COMMENT_ALIGN) * BLOOM_COMMENT_ALIGN;
}

/*
 * Measures the bans in force. @moved, unless it is NULL, has a word for each place where a comment
 * may start; those that are in use get their offset in a table that keeps only them.
 */
static struct bloom_ban_room census(const struct bloom_ban_table *table, u32 now, u32 *moved)
{
	struct bloom_ban_room live = BLOOM_BAN_NO_ROOM;
	struct bloom_ban_cursor cursor = {};
	struct bloom_ban_entry entry;

	while (table && bloom_ban_table_next(table, &cursor, now, &entry)) {
		bloom_ban_room_add(&live, &entry.prefix);
		if (!moved || !entry.comment || moved[entry.comment / BLOOM_COMMENT_ALIGN] ||
		    live.comment_bytes > BLOOM_MAX_COMMENT_BYTES)
			continue;
		moved[entry.comment / BLOOM_COMMENT_ALIGN] =
			BLOOM_COMMENT_ALIGN + live.comment_bytes;
		live.comment_bytes += comment_size(table->comments + entry.comment);
	}
	return live;
}

u32 bloom_ban_count_in_force(const struct bloom_ban_table *table, u32 now)
{
	struct bloom_ban_room live = census(table, now, NULL);

	return bloom_ban_room_total(&live);
}

/*
 * Returns a table for @live and @coming, with room to spare. Each part's share of that grows with
 * the whole, or a busy small part would have a large one copied again and again.
 */
static struct bloom_ban_table *alloc_table(struct bloom_bans *bans,
					   const struct bloom_ban_room *live,
					   const struct bloom_ban_room *coming)
{
	struct bloom_ban_room room = { .mask6 = live->mask6 & coming->mask6 };
	u32 all = bloom_ban_room_total(live) + bloom_ban_room_total(coming);
	u32 spare[BLOOM_BAN_CLASSES];
	struct bloom_ban_table *table;
	int class;

	for (class = 0; class < BLOOM_BAN_CLASSES; class++) {
		bool bursts = bans->for_packets && class != BLOOM_BAN_NETWORK;

		spare[class] = live->count[class] / 2 + coming->count[class] / 16 + all / 64 +
			       (bursts ? SPARE_PACKET_SLOTS : SPARE_SLOTS);
		room.count[class] = live->count[class] + coming->count[class] + spare[class];
	}
	if (live->comment_bytes || coming->comment_bytes)
		room.comment_bytes = live->comment_bytes + live->comment_bytes / 2 +
				     coming->comment_bytes + all + SPARE_COMMENT_BYTES;

	table = bloom_ban_table_alloc(&bans->res, &room);
	for (class = 0; !IS_ERR(table) && class < BLOOM_BAN_CLASSES; class++)
		table->slots[class].refill_at = room.count[class] - spare[class] / 2;
	return table;
}

static void copy_comments(struct bloom_ban_table *to, const struct bloom_ban_table *from,
			  const u32 *moved)
{
	const char *comment;
	u32 i;

	for (i = 0; moved && i < from->comments_used / BLOOM_COMMENT_ALIGN; i++) {
		if (i % 4096 == 4095)
			bloom_yield();
		if (!moved[i])
			continue;
		comment = from->comments + i * BLOOM_COMMENT_ALIGN;
		memcpy(to->comments + moved[i], comment, strlen(comment));
		to->comments_used += comment_size(comment);
	}
}

/* Copies the bans in force to @next and publishes it. Returns false if they did not fit. */
static bool move_to(struct bloom_bans *bans, struct bloom_ban_table *next, u32 now,
		    const u32 *moved)
{
	struct bloom_ban_table *old = bloom_bans_table(bans);
	struct bloom_ban_cursor cursor = {};
	struct bloom_ban_entry entry;
	unsigned long irqs;
	bool fits = true;

	copy_comments(next, old, moved);
	irqs = bloom_resources_spin_lock(&bans->res);
	bans->next = next;
	bans->next_overflowed = false;
	bloom_resources_spin_unlock(&bans->res, irqs);

	while (fits && old && bloom_ban_table_next(old, &cursor, now, &entry)) {
		entry.comment = moved ? moved[entry.comment / BLOOM_COMMENT_ALIGN] : 0;
		fits = bloom_bans_store(bans, next, &entry, now, false) >= 0;
	}

	irqs = bloom_resources_spin_lock(&bans->res);
	fits = fits && !bans->next_overflowed;
	bans->next = NULL;
	if (fits)
		rcu_assign_pointer(bans->table, next);
	bloom_resources_spin_unlock(&bans->res, irqs);
	return fits;
}

static int replace_table(struct bloom_bans *bans, const struct bloom_ban_room *coming, u32 *moved)
{
	struct bloom_ban_table *old = bloom_bans_table(bans), *next;
	u32 now = bloom_bans_now(bans);
	struct bloom_ban_room live = census(old, now, moved);
	int class;

	if (bloom_ban_room_total(&live) + bloom_ban_room_total(coming) > BLOOM_MAX_BANS ||
	    live.comment_bytes + coming->comment_bytes > BLOOM_MAX_COMMENT_BYTES)
		return -ENOSPC;
	for (;;) {
		next = alloc_table(bans, &live, coming);
		if (IS_ERR(next))
			return PTR_ERR(next);
		if (move_to(bans, next, now, moved))
			break;
		/* Packets have outrun the census. A table for all of the old slots must fit. */
		bloom_bans_put_table(bans, next);
		for (class = 0; class < BLOOM_BAN_CLASSES; class++)
			live.count[class] = old->slots[class].limit;
	}
	retire(bans, old);
	return 0;
}

int bloom_bans_rebuild(struct bloom_bans *bans, const struct bloom_ban_room *coming)
{
	const struct bloom_ban_table *old = bloom_bans_table(bans);
	u32 *moved = NULL;
	int err;

	/* Most lists never have a ban, so the per-CPU counter comes with the first table. */
	if (!bans->counts_hits) {
		err = bloom_counters_init(&bans->hits, &bans->res, 1);
		if (err)
			return err;
		bans->counts_hits = true;
	}
	if (old && old->comments_used) {
		moved = bloom_zalloc(old->comments_used / BLOOM_COMMENT_ALIGN * sizeof(*moved));
		if (!moved)
			return -ENOMEM;
	}
	err = replace_table(bans, coming, moved);
	bloom_free(moved);
	return err;
}

bool bloom_ban_has_spare_slots(const struct bloom_ban_table *table)
{
	const struct bloom_ban_slots *slots;

	for (slots = table->slots; slots < table->slots + BLOOM_BAN_NETWORK; slots++)
		if (READ_ONCE(slots->used) > slots->refill_at)
			return false;
	return true;
}

/* Commands leave the slots beyond @refill_at to packets, which cannot wait for a new table. */
bool bloom_bans_has_room(const struct bloom_bans *bans, const struct bloom_ban_room *coming)
{
	const struct bloom_ban_table *table = bloom_bans_table(bans);
	const struct bloom_ban_slots *slots;
	int class;

	if (!table || table->mask6 & ~coming->mask6 ||
	    coming->comment_bytes > table->comments_size - table->comments_used ||
	    bloom_ban_table_used(table) + bloom_ban_room_total(coming) > BLOOM_MAX_BANS)
		return false;
	for (class = 0; class < BLOOM_BAN_CLASSES; class++) {
		slots = &table->slots[class];
		if (READ_ONCE(slots->used) + coming->count[class] >
		    (bans->for_packets ? slots->refill_at : slots->limit))
			return false;
	}
	return true;
}

void bloom_bans_tidy(struct bloom_bans *bans)
{
	struct bloom_ban_table *table = bloom_bans_table(bans);
	u32 live = bloom_ban_count_in_force(table, bloom_bans_now(bans));

	if (!live && !bans->for_packets) {
		RCU_INIT_POINTER(bans->table, NULL);
		retire(bans, table);
	} else if (live < bloom_ban_table_used(table) / 4) {
		/* If there is no memory for a smaller table, the present one still works. */
		bloom_bans_rebuild(bans, &BLOOM_BAN_NO_ROOM);
	}
}

/* After an error the worker rests for a second, which suits a table that is simply full. */
int bloom_bans_make_room(struct bloom_resources *res)
{
	struct bloom_bans *bans = container_of(res, struct bloom_bans, res);
	const struct bloom_ban_table *table;
	int err = -ENOSPC;

	bloom_resources_mutex_lock(res);
	table = bloom_bans_table(bans);
	if (!bloom_ban_has_spare_slots(table)) {
		err = bloom_bans_rebuild(bans, &BLOOM_BAN_NO_ROOM);
	} else if (READ_ONCE(bans->at_limit)) {
		WRITE_ONCE(bans->at_limit, false);
		if (bloom_ban_count_in_force(table, bloom_bans_now(bans)) <
		    bloom_ban_table_used(table))
			bloom_bans_rebuild(bans, &BLOOM_BAN_NO_ROOM);
	} else {
		err = 0;
	}
	bloom_resources_mutex_unlock(res);
	return err;
}
