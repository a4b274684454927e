// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "ban_table.h"

/*
 * At most one address in so many passes the filter of a full table by chance. IPv6 has more bits,
 * since its slots are larger and slower to search.
 */
#define FILTER_BITS_PER_BAN4	20
#define FILTER_BITS_PER_BAN6	40
#define MIN_FILTER_BITS		4096

#define IPV4_LENGTHS		2	/* the word of @lengths that IPv4 has */
#define MAX_KEY_WORDS		5

/* A key is the address, lowest word first, and then the length. Each class keeps what it needs. */
static const u8 key_words[BLOOM_BAN_CLASSES] = {
	[BLOOM_BAN_HOST4] = 1,
	[BLOOM_BAN_HOST6] = 4,
	[BLOOM_BAN_NETWORK] = MAX_KEY_WORDS,
};

/**
 * struct place - where a search ended
 * @class: of the key
 * @key: the key
 * @index: the number of the slot that has the key, or else of the empty one that would take it
 * @slot: that slot
 * @end: its end as the search saw it; a second read could see another key's
 */
struct place {
	enum bloom_ban_class class;
	u32 key[MAX_KEY_WORDS];
	u32 index;
	u32 *slot;
	u32 end;
};

static u32 filter_order(u64 bans, u32 bits_per_ban)
{
	return fls64(max_t(u64, bans * bits_per_ban, MIN_FILTER_BITS) - 1);
}

/* A table is at most four fifths full, since linear probing slows down sharply beyond that. */
static u32 slots_for(u32 bans)
{
	return bans + bans / 4 + 1;
}

static void lay_out_slots(struct bloom_ban_table *table, const struct bloom_ban_room *room,
			  u32 *words)
{
	struct bloom_ban_slots *slots;
	int class;

	for (class = 0; class < BLOOM_BAN_CLASSES; class++) {
		slots = &table->slots[class];
		slots->limit = room->count[class];
		slots->size = slots_for(slots->limit);
		slots->words = words;
		words += (size_t)slots->size * (1 + key_words[class]);
		if (room->comment_bytes) {
			slots->comments = words;
			words += slots->size;
		}
	}
	table->comments = (char *)words;
	table->comments_size = room->comment_bytes;
	table->comments_used = room->comment_bytes ? BLOOM_COMMENT_ALIGN : 0;
}

struct bloom_ban_table *bloom_ban_table_alloc(struct bloom_resources *res,
					      const struct bloom_ban_room *room)
{
	u32 networks = room->count[BLOOM_BAN_NETWORK];
	u32 order4 = filter_order(room->count[BLOOM_BAN_HOST4] + networks, FILTER_BITS_PER_BAN4);
	u32 order6 = filter_order(room->count[BLOOM_BAN_HOST6] + networks, FILTER_BITS_PER_BAN6);
	u64 words4 = (1ULL << order4) / 64, words6 = (1ULL << order6) / 64;
	u64 bytes = sizeof(struct bloom_ban_table) + 8 * (words4 + words6) + room->comment_bytes;
	struct bloom_ban_table *table;
	u32 secret[BLOOM_SEED_WORDS + 2];
	int class, err;

	for (class = 0; class < BLOOM_BAN_CLASSES; class++)
		bytes += 4ULL * slots_for(room->count[class]) *
			 (1 + key_words[class] + !!room->comment_bytes);
	err = bloom_random(secret, sizeof(secret));
	if (err)
		return ERR_PTR(err);
	table = bloom_resources_alloc(res, bytes);
	if (IS_ERR(table))
		return table;

	table->shift4 = 32 - order4;
	table->shift6 = 64 - order6;
	table->mask6 = room->mask6;
	table->multiplier6 = get_unaligned_le64(secret + BLOOM_SEED_WORDS) | 1;
	table->bitmap6 = table->bitmap4 + words4;
	memcpy(table->seed, secret, sizeof(table->seed));
	table->refs = 1;
	table->bytes = bytes;
	lay_out_slots(table, room, (u32 *)(table->bitmap6 + words6));
	return table;
}

static __always_inline void search_class(const struct bloom_ban_table *table,
					 enum bloom_ban_class class, struct place *place)
{
	const struct bloom_ban_slots *slots = &table->slots[class];
	u32 words = key_words[class];
	u32 index = (bloom_jhash(table->seed, place->key, 4 * words) >> 32) * slots->size >> 32;
	u32 *slot, end, i;

	for (;; index = index + 1 < slots->size ? index + 1 : 0) {
		slot = slots->words + (size_t)index * (1 + words);
		/* Pairs with the release in bloom_ban_table_put(). */
		end = smp_load_acquire(slot);
		if (!end)
			break;
		for (i = 0; i < words && slot[1 + i] == place->key[i]; i++)
			;
		if (i == words)
			break;
	}
	place->class = class;
	place->index = index;
	place->slot = slot;
	place->end = end;
}

/* Most bans are single IPv4 addresses, so their search is compiled with its sizes known. */
static __always_inline void search(const struct bloom_ban_table *table,
				   const struct bloom_prefix *prefix, struct place *place)
{
	enum bloom_ban_class class = bloom_ban_class_of(prefix);

	place->key[0] = prefix->addr.lo;
	if (class == BLOOM_BAN_HOST4) {
		search_class(table, BLOOM_BAN_HOST4, place);
		return;
	}
	place->key[1] = prefix->addr.lo >> 32;
	place->key[2] = prefix->addr.hi;
	place->key[3] = prefix->addr.hi >> 32;
	place->key[4] = prefix->len;
	search_class(table, class, place);
}

static struct bloom_prefix prefix_of_key(enum bloom_ban_class class, const u32 *key)
{
	if (class == BLOOM_BAN_HOST4)
		return (struct bloom_prefix){ BLOOM_IPV4(key[0]), 128 };
	return (struct bloom_prefix){
		{ (u64)key[3] << 32 | key[2], (u64)key[1] << 32 | key[0] },
		class == BLOOM_BAN_NETWORK ? key[4] : 128
	};
}

u32 bloom_ban_table_end(const struct bloom_ban_table *table, const struct bloom_prefix *prefix)
{
	struct place place __uninitialized;

	search(table, prefix, &place);
	return place.end;
}

/* Tries the prefix lengths that are @base plus the number of a bit in @word, longest first. */
static int try_lengths(const struct bloom_ban_table *table, const u64 *word, u32 base,
		       struct bloom_addr addr, u32 now)
{
	u64 lengths = bloom_word_read(word);
	struct bloom_prefix prefix;
	u32 bit;

	for (; lengths; lengths &= ~(1ULL << bit)) {
		bit = fls64(lengths) - 1;
		prefix.len = base + bit;
		prefix.addr = bloom_network(addr, prefix.len).first;
		if (bloom_ban_table_end(table, &prefix) > now)
			return prefix.len;
	}
	return -1;
}

int bloom_ban_table_find_network(const struct bloom_ban_table *table, struct bloom_addr addr,
				 u32 now)
{
	int len;

	if (bloom_addr_is_ipv4(addr))
		return try_lengths(table, &table->lengths[IPV4_LENGTHS], 64, addr, now);
	len = try_lengths(table, &table->lengths[1], 64, addr, now);
	return len >= 0 ? len : try_lengths(table, &table->lengths[0], 0, addr, now);
}

/* Sets @count bits from @first on. @count is a power of two, and @first a multiple of it. */
static void set_bits(u64 *bitmap, u32 first, u32 count)
{
	u64 bits = (count < 64 ? (1ULL << count) - 1 : U64_MAX) << first % 64;
	u32 word;

	for (word = first / 64; word <= (first + count - 1) / 64; word++)
		if (bits & ~bloom_word_read(&bitmap[word]))
			bloom_word_or(&bitmap[word], bits);
}

void bloom_ban_table_mark(struct bloom_ban_table *table, const struct bloom_prefix *prefix)
{
	bool ipv4 = bloom_addr_is_ipv4(prefix->addr);
	u32 host_bits = 128 - prefix->len;

	if (host_bits)
		set_bits(&table->lengths[ipv4 ? IPV4_LENGTHS : prefix->len / 64],
			 prefix->len % 64, 1);
	if (ipv4)
		set_bits(table->bitmap4, (u32)prefix->addr.lo >> table->shift4,
			 host_bits > table->shift4 ? 1U << (host_bits - table->shift4) : 1);
	else
		set_bits(table->bitmap6, bloom_ban_table_bit6(table, prefix->addr.hi), 1);
}

int bloom_ban_table_put(struct bloom_ban_table *table, const struct bloom_ban_entry *entry, u32 now)
{
	struct place place __uninitialized;
	struct bloom_ban_slots *slots;
	u32 i;

	search(table, &entry->prefix, &place);
	slots = &table->slots[place.class];
	if (place.end > entry->end)
		return 0;
	if (!place.end) {
		if (slots->used == slots->limit)
			return -ENOSPC;
		WRITE_ONCE(slots->used, slots->used + 1);
		for (i = 0; i < key_words[place.class]; i++)
			place.slot[1 + i] = place.key[i];
	}
	/* A ban that is prolonged without a comment keeps its own. */
	if (slots->comments && (entry->comment || place.end <= now)) {
		/* This shows listings the comment's text. */
		smp_store_release(&slots->comments[place.index], entry->comment);
	}
	/* This shows readers the key. */
	smp_store_release(place.slot, entry->end);
	return place.end <= now;
}

void bloom_ban_table_lift(struct bloom_ban_table *table, const struct bloom_prefix *prefix)
{
	struct place place __uninitialized;

	search(table, prefix, &place);
	if (!place.end)
		return;
	/* A reader that sees this end goes on to compare the key, so it is a release too. */
	smp_store_release(place.slot, BLOOM_BAN_LIFTED);
}

bool bloom_ban_table_next(const struct bloom_ban_table *table, struct bloom_ban_cursor *cursor,
			  u32 now, struct bloom_ban_entry *entry)
{
	const struct bloom_ban_slots *slots;
	u32 *slot, index;

	for (; cursor->class < BLOOM_BAN_CLASSES; cursor->class++, cursor->slot = 0) {
		slots = &table->slots[cursor->class];
		while (cursor->slot < slots->size) {
			index = cursor->slot++;
			/* A walk ends within a second, so it lets others run but never gives up. */
			if (index % 4096 == 4095)
				bloom_yield();
			slot = slots->words + (size_t)index * (1 + key_words[cursor->class]);
			/* Both acquires here match the releases in bloom_ban_table_put(). */
			entry->end = smp_load_acquire(slot);
			if (entry->end <= now)
				continue;
			entry->prefix = prefix_of_key(cursor->class, slot + 1);
			entry->comment = 0;
			if (slots->comments)
				/* The writer stores a comment's text before its offset. */
				entry->comment = smp_load_acquire(&slots->comments[index]);
			return true;
		}
	}
	return false;
}
