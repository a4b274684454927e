/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A ban table maps addresses and networks to the second at which their bans end. It has a fixed
 * size; bans.h replaces it when it is full, and is the interface for the rest of the module.
 *
 * It is three hash tables with linear probing, one for each size of key. A slot is an end and a
 * key, and an end of zero marks it as empty. A key is written once, before its end, and never
 * moves. Lifting a ban only sets its end to a time in the past. So readers need no lock and never
 * retry, and the slots of bans that have ended are reclaimed by the next replacement.
 *
 * In front of the slots, a bitmap for each family clears nearly all other addresses with one load.
 * For IPv4 each bit is a block of neighbouring addresses, so a network is a run of bits. For IPv6
 * it is a hash of the first bits of the address: 64, or as many as the widest network has.
 *
 * Lookups work in any context. Calls that change a table say which lock they need.
 */
#ifndef BLOOM_BLOCKLIST_BAN_TABLE_H
#define BLOOM_BLOCKLIST_BAN_TABLE_H

#include "shared/base/address.h"
#include "shared/base/hash.h"

/* The end of a ban that was lifted. The clock never reads less. */
#define BLOOM_BAN_LIFTED 1

enum bloom_ban_class {
	BLOOM_BAN_HOST4,
	BLOOM_BAN_HOST6,
	BLOOM_BAN_NETWORK,
	BLOOM_BAN_CLASSES
};

/* A network of @len bits, counted as for IPv6. An address is a network of 128. */
struct bloom_prefix {
	struct bloom_addr addr;
	u32 len;
};

/**
 * struct bloom_ban_entry - the contents of a slot
 * @prefix: what is banned
 * @end: the first second in which it no longer is
 * @comment: where its comment starts among the table's, or zero
 */
struct bloom_ban_entry {
	struct bloom_prefix prefix;
	u32 end;
	u32 comment;
};

/**
 * struct bloom_ban_slots - the hash table of one class
 * @words: the slots
 * @comments: the comment of each slot; NULL if the table has no room for comments
 * @size: the number of slots
 * @used: how many of them have a key
 * @limit: how many may have one, which is fewer than @size so that every search ends
 * @refill_at: the value of @used at which a larger table should be prepared
 */
struct bloom_ban_slots {
	u32 *words;
	u32 *comments;
	u32 size;
	u32 used;
	u32 limit;
	u32 refill_at;
};

/**
 * struct bloom_ban_table - a table, which is one allocation with all that it points to
 * @shift4: an IPv4 address, shifted right by this, is its bit in @bitmap4
 * @shift6: the same for the hash of an IPv6 address
 * @mask6: the bits of an IPv6 address's upper half that are hashed
 * @multiplier6: hashes them
 * @bitmap6: the filter for IPv6
 * @seed: of the hash that picks a slot
 * @lengths: a bit for each prefix length that a network has: two words for IPv6, one for IPv4
 * @slots: by class
 * @comments: strings, each at a multiple of BLOOM_COMMENT_ALIGN; they are only ever appended
 * @comments_used: bytes taken at @comments
 * @comments_size: bytes of room there
 * @refs: the owner's reference, and one for each listing under way
 * @bytes: the size of the allocation
 * @bitmap4: the filter for IPv4
 */
struct bloom_ban_table {
	u32 shift4;
	u32 shift6;
	u64 mask6;
	u64 multiplier6;
	u64 *bitmap6;
	u32 seed[BLOOM_SEED_WORDS];
	u64 lengths[3];
	struct bloom_ban_slots slots[BLOOM_BAN_CLASSES] __aligned(64);
	char *comments;
	u32 comments_used;
	u32 comments_size;
	u32 refs;
	u64 bytes;
	u64 bitmap4[] __aligned(64);
};

/**
 * struct bloom_ban_room - an amount of bans, by what they take of a table
 * @count: bans of each class
 * @comment_bytes: the size of their comments
 * @mask6: the bits of an upper half that all their IPv6 networks fix
 */
struct bloom_ban_room {
	u32 count[BLOOM_BAN_CLASSES];
	u32 comment_bytes;
	u64 mask6;
};

#define BLOOM_BAN_NO_ROOM ((struct bloom_ban_room){ .mask6 = U64_MAX })

/* A place in a walk over a table. It starts zeroed. */
struct bloom_ban_cursor {
	u32 class;
	u32 slot;
};

/* Both are false for nearly every address that is not banned. @high is an address's upper half. */
static __always_inline bool bloom_ban_table_may_cover_ipv4(const struct bloom_ban_table *table,
							   u32 addr)
{
	u32 bit = addr >> table->shift4;

	return bloom_word_read(&table->bitmap4[bit / 64]) >> bit % 64 & 1;
}

static __always_inline u32 bloom_ban_table_bit6(const struct bloom_ban_table *table, u64 high)
{
	return (high & table->mask6) * table->multiplier6 >> table->shift6;
}

static __always_inline bool bloom_ban_table_may_cover_ipv6(const struct bloom_ban_table *table,
							   u64 high)
{
	u32 bit = bloom_ban_table_bit6(table, high);

	return bloom_word_read(&table->bitmap6[bit / 64]) >> bit % 64 & 1;
}

static inline enum bloom_ban_class bloom_ban_class_of(const struct bloom_prefix *prefix)
{
	if (prefix->len < 128)
		return BLOOM_BAN_NETWORK;
	return bloom_addr_is_ipv4(prefix->addr) ? BLOOM_BAN_HOST4 : BLOOM_BAN_HOST6;
}

/* Adds one ban to @room. */
static inline void bloom_ban_room_add(struct bloom_ban_room *room,
				      const struct bloom_prefix *prefix)
{
	room->count[bloom_ban_class_of(prefix)]++;
	if (prefix->len < 64)
		room->mask6 &= ~(U64_MAX >> prefix->len);
}

static inline u32 bloom_ban_room_total(const struct bloom_ban_room *room)
{
	return room->count[BLOOM_BAN_HOST4] + room->count[BLOOM_BAN_HOST6] +
	       room->count[BLOOM_BAN_NETWORK];
}

/* The slots that have a key, whether or not its ban has ended. @table may be NULL. */
static inline u32 bloom_ban_table_used(const struct bloom_ban_table *table)
{
	u32 used = 0;
	int class;

	for (class = 0; table && class < BLOOM_BAN_CLASSES; class++)
		used += READ_ONCE(table->slots[class].used);
	return used;
}

/* Returns an empty table for @room, or an error pointer. May sleep. */
struct bloom_ban_table *bloom_ban_table_alloc(struct bloom_resources *res,
					      const struct bloom_ban_room *room);

/* Returns the end that the table has for exactly @prefix, which may be past, or zero. */
u32 bloom_ban_table_end(const struct bloom_ban_table *table, const struct bloom_prefix *prefix);

/* Finds the narrowest network around @addr whose ban ends after @now. Returns its length, or -1. */
int bloom_ban_table_find_network(const struct bloom_ban_table *table, struct bloom_addr addr,
				 u32 now);

/* Sets the bits of @prefix in the filter, before it is put. This needs no lock. */
void bloom_ban_table_mark(struct bloom_ban_table *table, const struct bloom_prefix *prefix);

/*
 * Bans @entry, unless its present ban ends later. Returns 1 if it was not banned at @now, 0 if it
 * was, or -ENOSPC. The caller keeps other writers out, as it does for bloom_ban_table_lift().
 */
int bloom_ban_table_put(struct bloom_ban_table *table, const struct bloom_ban_entry *entry,
			u32 now);
void bloom_ban_table_lift(struct bloom_ban_table *table, const struct bloom_prefix *prefix);

/* Gives the next ban that ends after @now, or returns false. This needs no lock, and may sleep. */
bool bloom_ban_table_next(const struct bloom_ban_table *table, struct bloom_ban_cursor *cursor,
			  u32 now, struct bloom_ban_entry *entry);

#endif /* BLOOM_BLOCKLIST_BAN_TABLE_H */
