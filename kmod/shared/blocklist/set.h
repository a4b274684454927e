/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A set holds the entries of a blocklist that have the same rank, and so the same verdict.
 *
 * Its parts are sorted tables, byte for byte as in the image (docs/format.md). Indexing puts a
 * filter in front of each table, which rejects most queries by reading one cache line. Filters
 * and indices are derived rather than loaded, so no image can make them disagree with the tables,
 * and their layout may change between releases.
 *
 * A set never changes once it is indexed, so lookups work in any context and take no lock. The
 * calls that allocate, index, save, load or free a set may sleep.
 */
#ifndef BLOOM_BLOCKLIST_SET_H
#define BLOOM_BLOCKLIST_SET_H

#include "shared/base/hash.h"
#include "shared/base/url.h"
#include "shared/filter/stage.h"

#define BLOOM_MAX_ENTRIES	(1U << 28)	/* in one table */
#define BLOOM_MAX_SOURCES	65536
#define BLOOM_MAX_PATH		16384		/* of an entry */
#define BLOOM_MAX_TEXT		(BLOOM_MAX_HOST + BLOOM_MAX_PATH)
#define BLOOM_MAX_LABELS	128
#define BLOOM_TEXT_RUN		16		/* text records in a run; see text.h */
#define BLOOM_SET_STRIDE	4096		/* entries indexed between two yields */

enum bloom_table {
	BLOOM_SINGLES,		/* __le32 */
	BLOOM_RANGES4,		/* __le32 first, last */
	BLOOM_RANGES6,		/* first and last, in network order */
	BLOOM_TEXTS,		/* see text.h */
	BLOOM_TABLES
};

#define BLOOM_ADDRESS_TABLES	BLOOM_TEXTS

/*
 * A set's parts are its tables, then an array of tags for each table, and then the notes. An
 * entry's tag is the number of its source. The notes are strings, first the sources' names.
 */
#define BLOOM_TAGS(table)	(BLOOM_TABLES + (table))
#define BLOOM_NOTES		(2 * BLOOM_TABLES)
#define BLOOM_PARTS		(BLOOM_NOTES + 1)

struct bloom_part {
	u8 *data;
	u64 size;
};

/**
 * struct bloom_address_filter - the bits in front of a table of addresses
 * @words: the bits; NULL if the table is empty
 * @bits: how many there are
 */
struct bloom_address_filter {
	u64 *words;
	u64 bits;
};

/**
 * struct bloom_index - where to start the search in a table of addresses
 * @starts: for each bucket and one more, the last entry that starts before it, or else zero
 * @base: where the first bucket starts
 * @buckets: how many there are; zero if the table is empty
 * @shift: log2 of a bucket's width
 */
struct bloom_index {
	u32 *starts;
	u64 base;
	u64 buckets;
	u32 shift;
};

/**
 * struct bloom_text_summary - what sorts of names and URLs a set has, so that lookups skip others
 * @forms: forms[n] has a bit for each enum bloom_form in which some host has n + 1 labels
 * @labels: the most labels of any host
 * @pieces: the most pieces of any path; see piece_end() in set_text.c
 */
struct bloom_text_summary {
	u8 forms[BLOOM_MAX_LABELS];
	u32 labels;
	u32 pieces;
};

/**
 * struct bloom_set - a set; all that the address filters need is in its first 64 bytes
 * @multiplier: the secret of the hash for addresses
 * @filters: for each table of addresses
 * @block_shift: log2 of the IPv4 addresses that one bit of the filter of ranges stands for
 * @prefix_shift: 64 less the length of the prefixes in the IPv6 filter
 * @indices: for each table of addresses
 * @seed: the secret of the hash for names and URLs
 * @text_filter: for the table of names and URLs; it has no words if that is empty
 * @parts: the tables, tags and notes
 * @counts: the number of entries in each table
 * @runs: the offset of each run of the text table
 * @summary: of the text table
 * @approximate: whether the text table was dropped, so that its filter alone decides
 * @names: how many names the text table has or had
 * @urls: how many URLs it has or had
 * @sources: how many of the notes name a source; the library uses the notes after those
 * @source_table: each source's name and size; see sources.h
 * @counted_sources: how many of the sources have a counter in @hits
 * @hits: the lookups that each source has blocked
 * @bytes: the memory that the set takes
 * @res: charges that memory, and counts the lists that share the set
 */
struct bloom_set {
	u64 multiplier;
	struct bloom_address_filter filters[BLOOM_ADDRESS_TABLES];
	u32 block_shift;
	u32 prefix_shift;
	struct bloom_index indices[BLOOM_ADDRESS_TABLES];
	u32 seed[BLOOM_SEED_WORDS];
	struct bloom_stage text_filter;
	struct bloom_part parts[BLOOM_PARTS];
	u32 counts[BLOOM_TABLES];
	u32 *runs;
	struct bloom_text_summary summary;
	bool approximate;
	u32 names;
	u32 urls;
	u32 sources;
	struct bloom_source *source_table;
	u32 counted_sources;
	struct bloom_counters hits;
	u64 bytes;
	struct bloom_resources res;
};

/**
 * struct bloom_hit - the entry that matched
 * @form: enum bloom_form
 * @table: the enum bloom_table that holds it
 * @entry: its number in that table; zero in an approximate table
 * @host_len: for a name or URL, how many bytes at the end of the query's host it matched
 * @path_len: for a URL, how many bytes at the start of the query's path it matched
 * @skip: during a search for names and URLs, how many more matches to pass over
 */
struct bloom_hit {
	u32 form;
	u32 table;
	u32 entry;
	u32 host_len;
	u32 path_len;
	u32 skip;
};

struct bloom_stream;

/* set.c */

/* Returns a set that has zeroed parts and is not indexed yet, or an error pointer. */
struct bloom_set *bloom_set_alloc(const u32 counts[BLOOM_TABLES], u64 text_bytes, u32 sources,
				  u64 note_bytes, struct bloom_charge *charge);
void bloom_set_put(struct bloom_set *set);

/* Returns zeroed memory that is charged to the set, or an error pointer. */
void *bloom_set_array(struct bloom_set *set, u64 size);
void bloom_set_free_array(struct bloom_set *set, void *array, u64 size);
int bloom_set_alloc_text_filter(struct bloom_set *set, const struct bloom_shape *shape);

/* Returns the number of bits in all of the set's filters. */
u64 bloom_set_filter_bits(const struct bloom_set *set);

/* Lets other tasks run now and then in a loop over entries. Returns whether to give up. */
static inline bool bloom_set_interrupted(u32 entry)
{
	return entry % BLOOM_SET_STRIDE == 0 && bloom_yield();
}

/*
 * Checks the parts, which may come from outside, and builds the filters and indices. Unless @error
 * is zero, it makes the set approximate, with that error rate. Returns -EBADMSG for bad parts.
 */
int bloom_set_index(struct bloom_set *set, u64 error);

u64 bloom_set_image_size(const struct bloom_set *set);
int bloom_set_save(const struct bloom_set *set, struct bloom_stream *stream);
struct bloom_set *bloom_set_load(struct bloom_stream *stream, struct bloom_charge *charge);

/* A set with one source needs no tags. */
static inline unsigned int bloom_tag_bytes(u32 sources)
{
	return (sources > 1) + (sources > 256);
}

/* sources.c */

/* Reads the sources from the notes. Returns -EBADMSG if their names are not all there. */
int bloom_set_index_sources(struct bloom_set *set);
void bloom_set_free_sources(struct bloom_set *set);

/* set_address.c */

int bloom_set_index_addresses(struct bloom_set *set);
void bloom_set_free_addresses(struct bloom_set *set);
struct bloom_range bloom_set_range(const struct bloom_set *set, enum bloom_table table, u32 entry);

/* These search one table, which may be empty, without asking its filter. */
bool bloom_set_find_single(const struct bloom_set *set, u32 addr, struct bloom_hit *hit);
bool bloom_set_find_range4(const struct bloom_set *set, u32 addr, struct bloom_hit *hit);
bool bloom_set_find_range6(const struct bloom_set *set, struct bloom_addr addr,
			   struct bloom_hit *hit);

/*
 * Returns the three bits of @key in a Bloom filter of @bits bits, and in @word the number of the
 * word that holds them all. The hash is one multiplication by a secret. That is enough here,
 * because a false positive only costs a search of the table.
 */
static __always_inline u64 bloom_address_bits(u64 bits, u64 multiplier, u64 key, u64 *word)
{
	u64 hash = key * multiplier, draws = hash >> 20, mask;

	/* This picks one of all the bits, which the first draw splits into a word and a place. */
	*word = bloom_mul_high(hash, bits);
	mask = bloom_with_draw(0, word);
	mask = bloom_with_draw(mask, &draws);
	return bloom_with_draw(mask, &draws);
}

/* Asks the Bloom filter of BLOOM_SINGLES or BLOOM_RANGES6. */
static __always_inline bool bloom_set_may_hold(const struct bloom_set *set, enum bloom_table table,
					       u64 key)
{
	const struct bloom_address_filter *filter = &set->filters[table];
	u64 word, mask;

	if (!filter->words)
		return false;
	mask = bloom_address_bits(filter->bits, set->multiplier, key, &word);
	return !(mask & ~filter->words[word]);
}

/* Whether an IPv4 range of the set may cover @addr. */
static __always_inline bool bloom_set_may_cover(const struct bloom_set *set, u32 addr)
{
	const u64 *words = set->filters[BLOOM_RANGES4].words;
	u32 block = addr >> set->block_shift;

	return words && words[block / 64] >> block % 64 & 1;
}

/* Whether an IPv6 range of the set may cover an address whose upper half is @high. */
static __always_inline bool bloom_set_may_cover_ipv6(const struct bloom_set *set, u64 high)
{
	return bloom_set_may_hold(set, BLOOM_RANGES6, high >> set->prefix_shift);
}

static __always_inline bool bloom_set_find_ipv6(const struct bloom_set *set, struct bloom_addr addr,
						struct bloom_hit *hit)
{
	return bloom_set_may_cover_ipv6(set, addr.hi) && bloom_set_find_range6(set, addr, hit);
}

static __always_inline bool bloom_set_find_ipv4(const struct bloom_set *set, u32 addr,
						struct bloom_hit *hit)
{
	return (bloom_set_may_hold(set, BLOOM_SINGLES, addr) &&
		bloom_set_find_single(set, addr, hit)) ||
	       (bloom_set_may_cover(set, addr) && bloom_set_find_range4(set, addr, hit));
}

/* set_text.c */

int bloom_set_index_texts(struct bloom_set *set, u64 error);

/* Finds the name or URL that matches @query after @nth others, widest first. */
bool bloom_set_find_nth_text(const struct bloom_set *set, const struct bloom_query *query, u32 nth,
			     struct bloom_hit *hit);

/* Finds an entry of any table that matches @query. */
static inline bool bloom_set_find(const struct bloom_set *set, const struct bloom_query *query,
				  struct bloom_hit *hit)
{
	if (query->has_addr &&
	    (bloom_addr_is_ipv4(query->addr) ? bloom_set_find_ipv4(set, query->addr.lo, hit) :
					       bloom_set_find_ipv6(set, query->addr, hit)))
		return true;
	return query->host_len && bloom_set_find_nth_text(set, query, 0, hit);
}

static inline u64 bloom_set_run_bytes(const struct bloom_set *set)
{
	return DIV_ROUND_UP(set->counts[BLOOM_TEXTS], BLOOM_TEXT_RUN) * sizeof(u32);
}

#endif /* BLOOM_BLOCKLIST_SET_H */
