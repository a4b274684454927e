// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Listing and counting a list's bans, without holding up those who change them. */
#include "bans.h"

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
		bloom_bans_tidy(bans);
	*listing = (struct bloom_ban_listing){ bans, bloom_bans_table(bans) };
	if (listing->table)
		listing->table->refs++;
	bloom_resources_mutex_unlock(&bans->res);
	listing->now = bloom_bans_now(bans);
}

/* Any user may ask for this, so the pass is made without the mutex, and frees nothing. */
void bloom_bans_describe(struct bloom_bans *bans, struct bloom_ban_stats *stats)
{
	struct bloom_ban_listing listing;
	unsigned long irqs;

	start_listing(&listing, bans, false);
	stats->bans = bloom_ban_count_in_force(listing.table, listing.now);
	stats->bytes = listing.table ? listing.table->bytes : 0;
	bloom_ban_listing_end(&listing);

	irqs = bloom_resources_spin_lock(&bans->res);
	stats->added = bans->added;
	stats->refused = bans->refused;
	bloom_resources_spin_unlock(&bans->res, irqs);
}

bool bloom_bans_describe_source(struct bloom_bans *bans, struct bloom_ioc_source *part)
{
	struct bloom_ban_stats stats;

	bloom_bans_describe(bans, &stats);
	if (!stats.added)
		return false;
	part->verdict = BLOOM_BLOCKED;
	part->entries = stats.bans;
	part->hits = bloom_counters_sum(bans->hits, 0);
	part->loaded = 0;
	snprintf(part->source, sizeof(part->source), BLOOM_BAN_SOURCE);
	return true;
}

void bloom_ban_listing_start(struct bloom_ban_listing *listing, struct bloom_bans *bans)
{
	start_listing(listing, bans, true);
}

void bloom_ban_listing_end(struct bloom_ban_listing *listing)
{
	bloom_resources_mutex_lock(&listing->bans->res);
	bloom_bans_put_table(listing->bans, listing->table);
	bloom_resources_mutex_unlock(&listing->bans->res);
}

u32 bloom_ban_listing_most(const struct bloom_ban_listing *listing)
{
	return bloom_ban_table_used(listing->table);
}

u32 bloom_ban_listing_read(struct bloom_ban_listing *listing, struct bloom_ban *to, u32 room)
{
	struct bloom_ban_entry entry;
	u32 count, left;

	for (count = 0; count < room && listing->table; count++, to++) {
		if (!bloom_ban_table_next(listing->table, &listing->cursor, listing->now, &entry))
			break;
		bloom_addr_put(entry.prefix.addr, to->addr);
		to->prefix_len = entry.prefix.len;
		/* A ban that is made during the listing counts from a later second. */
		left = entry.end - bloom_ban_end_after(listing->now, 0);
		to->seconds = left ? min_t(u32, left, BLOOM_MAX_EXPIRE) : 1;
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
