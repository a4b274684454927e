// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * A table is rebuilt when it is full, with room for half as many bans again as are in force. So a
 * ban pays for the copying of a constant number of others, however many there are.
 */
#include "bans.h"

/* The least spare slots in each class: for commands, and for the packets that come in a burst. */
#define SPARE_SLOTS		16
#define SPARE_PACKET_SLOTS	4096
#define SPARE_COMMENT_BYTES	1024

static u32 read_clock(const struct bloom_bans *bans)
{
	return div64_u64(bloom_clock_coarse(), NSEC_PER_SEC) + bans->epoch;
}

/* The second that is under way does not count, so that no ban ends early. */
static u32 end_after(u32 now, u32 seconds)
{
	return now + 1 + seconds;
}

static bool seconds_valid(u32 seconds)
{
	return seconds && seconds <= BLOOM_MAX_EXPIRE;
}

static struct bloom_prefix prefix_of(const struct bloom_ban *ban)
{
	return (struct bloom_prefix){ bloom_addr_get(ban->addr), ban->prefix_len };
}

static u32 total(const struct bloom_ban_room *room)
{
	return room->count[BLOOM_BAN_HOST4] + room->count[BLOOM_BAN_HOST6] +
	       room->count[BLOOM_BAN_NETWORK];
}

static u32 slots_used(const struct bloom_ban_table *table)
{
	u32 used = 0;
	int class;

	for (class = 0; table && class < BLOOM_BAN_CLASSES; class++)
		used += READ_ONCE(table->slots[class].used);
	return used;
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
	now = read_clock(bans);
	return end > now ? 128 : bloom_ban_table_find_network(table, addr, now);
}

/* The caller holds the mutex, or the last reference to @bans. */
static void put_table(struct bloom_bans *bans, struct bloom_ban_table *table)
{
	if (table && !--table->refs)
		bloom_resources_free(&bans->res, table, table->bytes);
}

static void retire(struct bloom_bans *bans, struct bloom_ban_table *table)
{
	if (!table)
		return;
	synchronize_rcu();
	put_table(bans, table);
}

/* Returns as bloom_ban_table_put() does. With @counts, a new ban goes into the statistics. */
static int store(struct bloom_bans *bans, struct bloom_ban_table *table,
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

/*
 * Returns a table for @live and @coming, with room to spare. Each part's share of that grows with
 * the whole, or a busy small part would have a large one copied again and again.
 */
static struct bloom_ban_table *alloc_table(struct bloom_bans *bans,
					   const struct bloom_ban_room *live,
					   const struct bloom_ban_room *coming)
{
	struct bloom_ban_room room = { .mask6 = live->mask6 & coming->mask6 };
	u32 all = total(live) + total(coming), spare[BLOOM_BAN_CLASSES];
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
		fits = store(bans, next, &entry, now, false) >= 0;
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
	u32 now = read_clock(bans);
	struct bloom_ban_room live = census(old, now, moved);
	int class;

	if (total(&live) + total(coming) > BLOOM_MAX_BANS ||
	    live.comment_bytes + coming->comment_bytes > BLOOM_MAX_COMMENT_BYTES)
		return -ENOSPC;
	for (;;) {
		next = alloc_table(bans, &live, coming);
		if (IS_ERR(next))
			return PTR_ERR(next);
		if (move_to(bans, next, now, moved))
			break;
		/* Packets have outrun the census. A table for all of the old slots must fit. */
		put_table(bans, next);
		for (class = 0; class < BLOOM_BAN_CLASSES; class++)
			live.count[class] = old->slots[class].limit;
	}
	retire(bans, old);
	return 0;
}

/* Replaces the table with one that has the bans in force and room for @coming. Needs the mutex. */
static int rebuild(struct bloom_bans *bans, const struct bloom_ban_room *coming)
{
	const struct bloom_ban_table *old = bloom_bans_table(bans);
	u32 *moved = NULL;
	int err;

	if (old && old->comments_used) {
		moved = bloom_zalloc(old->comments_used / BLOOM_COMMENT_ALIGN * sizeof(*moved));
		if (!moved)
			return -ENOMEM;
	}
	err = replace_table(bans, coming, moved);
	bloom_free(moved);
	return err;
}

/* Whether packets still have at least half of the spare slots that the table was made with. */
static bool has_spare_slots(const struct bloom_ban_table *table)
{
	const struct bloom_ban_slots *slots;

	for (slots = table->slots; slots < table->slots + BLOOM_BAN_NETWORK; slots++)
		if (READ_ONCE(slots->used) > slots->refill_at)
			return false;
	return true;
}

/* Commands leave the slots beyond @refill_at to packets, which cannot wait for a new table. */
static bool has_room(const struct bloom_bans *bans, const struct bloom_ban_room *coming)
{
	const struct bloom_ban_table *table = bloom_bans_table(bans);
	const struct bloom_ban_slots *slots;
	int class;

	if (!table || table->mask6 & ~coming->mask6 ||
	    coming->comment_bytes > table->comments_size - table->comments_used ||
	    slots_used(table) + total(coming) > BLOOM_MAX_BANS)
		return false;
	for (class = 0; class < BLOOM_BAN_CLASSES; class++) {
		slots = &table->slots[class];
		if (READ_ONCE(slots->used) + coming->count[class] >
		    (bans->for_packets ? slots->refill_at : slots->limit))
			return false;
	}
	return true;
}

/* Frees a table whose bans have all ended, and shrinks one in which most have. Needs the mutex. */
static void tidy(struct bloom_bans *bans)
{
	struct bloom_ban_table *table = bloom_bans_table(bans);
	struct bloom_ban_room live = census(table, read_clock(bans), NULL);

	if (!total(&live) && !bans->for_packets) {
		RCU_INIT_POINTER(bans->table, NULL);
		retire(bans, table);
	} else if (total(&live) < slots_used(table) / 4) {
		/* If there is no memory for a smaller table, the present one still works. */
		rebuild(bans, &BLOOM_BAN_NO_ROOM);
	}
}

/* The worker. After an error it rests for a second, which suits a table that is simply full. */
static int make_room_for_packets(struct bloom_resources *res)
{
	struct bloom_bans *bans = container_of(res, struct bloom_bans, res);
	struct bloom_ban_room live;
	int err = -ENOSPC;

	bloom_resources_mutex_lock(res);
	if (!has_spare_slots(bloom_bans_table(bans))) {
		err = rebuild(bans, &BLOOM_BAN_NO_ROOM);
	} else if (READ_ONCE(bans->at_limit)) {
		WRITE_ONCE(bans->at_limit, false);
		live = census(bloom_bans_table(bans), read_clock(bans), NULL);
		if (total(&live) < slots_used(bloom_bans_table(bans)))
			rebuild(bans, &BLOOM_BAN_NO_ROOM);
	} else {
		err = 0;
	}
	bloom_resources_mutex_unlock(res);
	return err;
}

struct bloom_bans *bloom_bans_alloc(struct bloom_charge *charge)
{
	struct bloom_bans *bans = bloom_zalloc(sizeof(*bans));

	if (bans) {
		bans->epoch = BLOOM_BAN_LIFTED;
		bloom_resources_init(&bans->res, charge);
		bloom_resources_set_work(&bans->res, make_room_for_packets);
	}
	return bans;
}

void bloom_bans_put(struct bloom_bans *bans)
{
	if (!bloom_resources_put(&bans->res))
		return;
	bloom_resources_cancel_work(&bans->res);
	put_table(bans, bloom_bans_table(bans));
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
	u32 now = read_clock(bans), checked = 0;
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
	u32 now = read_clock(bans), base = table->comments_used - BLOOM_COMMENT_ALIGN;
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
		entry.end = end_after(now, rest->bans->seconds);
		entry.comment = rest->bans->comment ? base + rest->bans->comment : 0;
		if (store(bans, table, &entry, now, true) < 0)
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
		if (!err && !has_room(bans, &coming))
			err = rebuild(bans, &coming);
		if (!err)
			store_batch(bans, &rest, coming.comment_bytes);
	}
	bloom_resources_mutex_unlock(&bans->res);
	if (err == -ENOSPC || err == -EDQUOT || err == -ENOMEM)
		count_refused(bans, total(&coming));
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
	if (batch->count > slots_used(bloom_bans_table(bans)) / 4)
		tidy(bans);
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
	tidy(bans);
	bloom_resources_mutex_unlock(&bans->res);
}

int bloom_bans_expect_packets(struct bloom_bans *bans)
{
	int err = 0;

	bloom_resources_mutex_lock(&bans->res);
	if (!bans->for_packets) {
		bans->for_packets = true;
		err = rebuild(bans, &BLOOM_BAN_NO_ROOM);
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

	if (slots_used(table) >= most && !bloom_ban_table_end(table, &entry->prefix)) {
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
	u32 now = read_clock(bans);
	const struct bloom_ban_entry entry = { { addr, 128 }, end_after(now, seconds) };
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

	if (err || !has_spare_slots(table))
		bloom_resources_schedule_work(&bans->res);
	return err;
}

u64 bloom_bans_bytes(struct bloom_bans *bans)
{
	const struct bloom_ban_table *table;
	u64 bytes;

	rcu_read_lock();
	table = bloom_bans_table(bans);
	bytes = table ? table->bytes : 0;
	rcu_read_unlock();
	return bytes;
}

static void start_listing(struct bloom_ban_listing *listing, struct bloom_bans *bans, bool tidies)
{
	bloom_resources_mutex_lock(&bans->res);
	if (tidies)
		tidy(bans);
	*listing = (struct bloom_ban_listing){ bans, bloom_bans_table(bans) };
	if (listing->table)
		listing->table->refs++;
	bloom_resources_mutex_unlock(&bans->res);
	listing->now = read_clock(bans);
}

/* Any user may ask for this, so the pass is made without the mutex, and frees nothing. */
void bloom_bans_describe(struct bloom_bans *bans, struct bloom_ban_stats *stats)
{
	struct bloom_ban_listing listing;
	struct bloom_ban_room live;
	unsigned long irqs;

	start_listing(&listing, bans, false);
	live = census(listing.table, listing.now, NULL);
	stats->bans = total(&live);
	stats->bytes = listing.table ? listing.table->bytes : 0;
	bloom_ban_listing_end(&listing);

	irqs = bloom_resources_spin_lock(&bans->res);
	stats->added = bans->added;
	stats->refused = bans->refused;
	bloom_resources_spin_unlock(&bans->res, irqs);
}

void bloom_ban_listing_start(struct bloom_ban_listing *listing, struct bloom_bans *bans)
{
	start_listing(listing, bans, true);
}

void bloom_ban_listing_end(struct bloom_ban_listing *listing)
{
	bloom_resources_mutex_lock(&listing->bans->res);
	put_table(listing->bans, listing->table);
	bloom_resources_mutex_unlock(&listing->bans->res);
}

u32 bloom_ban_listing_most(const struct bloom_ban_listing *listing)
{
	return slots_used(listing->table);
}

u32 bloom_ban_listing_read(struct bloom_ban_listing *listing, struct bloom_ban *to, u32 room)
{
	struct bloom_ban_entry entry;
	u32 count;

	for (count = 0; count < room && listing->table; count++, to++) {
		if (!bloom_ban_table_next(listing->table, &listing->cursor, listing->now, &entry))
			break;
		bloom_addr_put(entry.prefix.addr, to->addr);
		to->prefix_len = entry.prefix.len;
		/* A ban that is made during the listing counts from a later second. */
		to->seconds = min_t(u32, entry.end - end_after(listing->now, 0),
				    BLOOM_MAX_EXPIRE) ?: 1;
		to->comment = entry.comment;
	}
	return count;
}

u32 bloom_ban_listing_comments(const struct bloom_ban_listing *listing, const char **comments)
{
	if (!listing->table)
		return 0;
	*comments = listing->table->comments;
	/* Pairs with the release in store_batch(). */
	return smp_load_acquire(&listing->table->comments_used);
}
