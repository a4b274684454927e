/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A set is the entries of a blocklist that share one verdict and one rank. It
 * never changes once it is indexed, so lookups need no lock.
 *
 * Its parts are sorted tables, byte for byte as in the image (docs/format.md).
 * In front of each, indexing puts a filter that clears most queries from one
 * cache line. The filters are derived here rather than loaded, so no image can
 * make them disagree with the tables.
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
#define BLOOM_TEXT_RUN		16		/* keys from one whole key to the next */

enum bloom_table {
	BLOOM_SINGLES,		/* __le32 */
	BLOOM_RANGES4,		/* __le32 first, last */
	BLOOM_RANGES6,		/* first and last, in network order */
	BLOOM_TEXTS,		/* see text.h */
	BLOOM_TABLES
};

/* After the tables, the numbers of their entries' sources; then the notes. */
#define BLOOM_TAGS(table)	(BLOOM_TABLES + (table))
#define BLOOM_NOTES		(2 * BLOOM_TABLES)
#define BLOOM_PARTS		(BLOOM_NOTES + 1)

struct bloom_part {
	u8 *data;
	u64 size;
};

/**
 * struct bloom_index - a way into a table of IPv4 addresses
 * @before: for each value of the top bits, how many entries start below it
 * @shift: 32 less the number of those bits
 */
struct bloom_index {
	u32 *before;
	u32 shift;
};

/**
 * struct bloom_text_summary - which probes can find a name or URL
 * @forms: for each number of labels less one, a bit for each form that has so many
 * @labels: the most labels of any host
 * @pieces: the most pieces of any path
 */
struct bloom_text_summary {
	u8 forms[BLOOM_MAX_LABELS];
	u32 labels;
	u32 pieces;
};

/**
 * struct bloom_set - a set
 * @seed: of its filters
 * @touched: a bit for each block of IPv4 addresses that a range touches
 * @touched_shift: log2 of the size of those blocks
 * @prefix_shift: 64 less the length of the prefixes in the IPv6 filter
 * @filters: for each table but that of IPv4 ranges; without words if it is empty
 * @indices: for the two IPv4 tables
 * @parts: the tables, tags and notes
 * @counts: entries in each table
 * @runs: where each run of the text table starts
 * @summary: of the text table
 * @approximate: whether that table was dropped, leaving its filter to decide
 * @names: names that it has or had
 * @urls: and URLs
 * @sources: how many of the notes name a source; the rest are the library's
 * @source_at: where each starts
 * @bytes: memory taken
 * @res: pays for it, and counts the lists that share the set
 */
struct bloom_set {
	u32 seed[BLOOM_SEED_WORDS];
	u64 *touched;
	u32 touched_shift;
	u32 prefix_shift;
	struct bloom_stage filters[BLOOM_TABLES];
	struct bloom_index indices[2];
	struct bloom_part parts[BLOOM_PARTS];
	u32 counts[BLOOM_TABLES];
	u32 *runs;
	struct bloom_text_summary summary;
	bool approximate;
	u32 names;
	u32 urls;
	u32 sources;
	u32 *source_at;
	u64 bytes;
	struct bloom_resources res;
};

/**
 * struct bloom_hit - the entry that matched
 * @form: enum bloom_form
 * @table: where it is
 * @entry: its number there; zero in an approximate table
 * @host_len: of a name or URL: it has so many of the last bytes of the query's host
 * @path_len: and of the first of its path
 */
struct bloom_hit {
	u32 form;
	u32 table;
	u32 entry;
	u32 host_len;
	u32 path_len;
};

struct bloom_stream;

/* set.c */

/* An unindexed set with zeroed parts, or an error pointer. */
struct bloom_set *bloom_set_alloc(const u32 counts[BLOOM_TABLES], u64 text_bytes, u32 sources,
				  u64 note_bytes, struct bloom_charge *charge);
void bloom_set_put(struct bloom_set *set);

/* Zeroed memory for an index, or an error pointer. */
void *bloom_set_array(struct bloom_set *set, u64 size);
void bloom_set_free_array(struct bloom_set *set, void *array, u64 size);
int bloom_set_filter(struct bloom_set *set, enum bloom_table table,
		     const struct bloom_shape *shape);

/* For loops over entries: lets others run now and then, and says whether to give up. */
static inline bool bloom_set_interrupted(u32 entry)
{
	return entry % 4096 == 0 && bloom_yield();
}

/*
 * Checks the parts, which may come from outside, and derives the rest. With a
 * rate for @error it makes the set approximate. Returns -EBADMSG for bad parts.
 */
int bloom_set_index(struct bloom_set *set, u64 error);

u64 bloom_set_image_size(const struct bloom_set *set);
int bloom_set_save(const struct bloom_set *set, struct bloom_stream *stream);
struct bloom_set *bloom_set_load(struct bloom_stream *stream, struct bloom_charge *charge);

static inline unsigned int bloom_tag_bytes(u32 sources)
{
	return (sources > 1) + (sources > 256);
}

/* The name of the file that an entry came from; empty if that is not known. */
const char *bloom_set_source(const struct bloom_set *set, enum bloom_table table, u32 entry);

/* set_address.c */

int bloom_set_index_addresses(struct bloom_set *set);
void bloom_set_free_addresses(struct bloom_set *set);
struct bloom_range bloom_set_range(const struct bloom_set *set, enum bloom_table table, u32 entry);

/* These search a table, for an address that its filter did not clear. */
bool bloom_set_find_single(const struct bloom_set *set, u32 addr, struct bloom_hit *hit);
bool bloom_set_find_range4(const struct bloom_set *set, u32 addr, struct bloom_hit *hit);

bool bloom_set_find_ipv6(const struct bloom_set *set, struct bloom_addr addr,
			 struct bloom_hit *hit);

/* A table confirms each hit, so two multiplications are hash enough. */
static __always_inline u64 bloom_set_hash(const struct bloom_set *set, u64 number)
{
	number = (number ^ set->seed[0]) * BLOOM_REMIX;
	return (number ^ number >> 32) * (set->seed[1] | BLOOM_SPREAD);
}

/* The address filters have one probe of two bits a word, which is the quickest. */
#define BLOOM_SET_WORD_BITS 2

static __always_inline struct bloom_spot bloom_set_spot(const struct bloom_set *set,
							enum bloom_table table, u64 number)
{
	return bloom_line_spot(set->filters[table].shape.lines, BLOOM_SET_WORD_BITS,
			       bloom_set_hash(set, number));
}

static __always_inline bool bloom_set_may_hold(const struct bloom_set *set, enum bloom_table table,
					       u64 number)
{
	const u64 *words = set->filters[table].words;

	return words && bloom_spot_test(words, bloom_set_spot(set, table, number));
}

static __always_inline bool bloom_set_may_cover(const struct bloom_set *set, u32 addr)
{
	u32 block = addr >> set->touched_shift;

	return set->touched && set->touched[block / 64] >> block % 64 & 1;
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
bool bloom_set_find_text(const struct bloom_set *set, const struct bloom_query *query,
			 struct bloom_hit *hit);

static inline u64 bloom_set_run_bytes(const struct bloom_set *set)
{
	return DIV_ROUND_UP(set->counts[BLOOM_TEXTS], BLOOM_TEXT_RUN) * sizeof(u32);
}

#endif /* BLOOM_BLOCKLIST_SET_H */
