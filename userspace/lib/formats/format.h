/* SPDX-License-Identifier: MIT */
/*
 * The formats of published lists. A source's format is recognised from its first lines, and that
 * format's read() then gets the whole source. It gives every line an outcome (enum kbloom_line),
 * and refuses a source that could be read in two ways. All state is in one struct kb_reader, which
 * one thread uses; there are no locks.
 *
 * To add a format, define its struct kb_format in a file of its own, and list it here and in the
 * table in formats.c.
 */
#ifndef KBLOOM_FORMATS_FORMAT_H
#define KBLOOM_FORMATS_FORMAT_H

#include "base/buffer.h"
#include "base/error.h"
#include "entry/lines.h"

constexpr size_t KB_SAMPLE_LINES = 200;
constexpr size_t KB_MAX_LINE = 64 << 20;

/**
 * struct kb_sample - the start of a source, valid until its reader consumes any of it
 * @count: how many @lines there are
 * @lines: the first lines that are neither blank nor comments
 * @numbers: the line number of each
 */
struct kb_sample {
	size_t count;
	struct text lines[KB_SAMPLE_LINES];
	u32 numbers[KB_SAMPLE_LINES];
};

/**
 * struct kb_reader - a source being read
 * @source: the source and its options
 * @parser: takes the source's entries
 * @report: gets the outcomes
 * @buffer: holds @unread
 * @unread: the text that has been fetched and not consumed
 * @ended: whether there is no more to fetch
 * @line: the number of the current line, or zero if a message is about the whole source
 * @sample: the source's first lines
 */
struct kb_reader {
	const struct kbloom_source *source;
	struct kb_parser *parser;
	struct kbloom_report *report;
	struct kb_buffer buffer;
	struct text unread;
	bool ended;
	u64 line;
	struct kb_sample sample;
};

/**
 * struct kb_format - a format
 * @name: as --format takes it
 * @recognise: whether the reader's sample is in this format
 * @read: reads the whole source; returns zero or a negative error
 */
struct kb_format {
	const char *name;
	bool (*recognise)(const struct kb_reader *reader);
	int (*read)(struct kb_reader *reader);
};

extern const struct kb_format kb_adblock, kb_dnsmasq, kb_hosts, kb_ipset, kb_json, kb_mikrotik,
	kb_nftables, kb_nginx, kb_p2p, kb_plain, kb_rir, kb_rpz, kb_table, kb_tor, kb_unbound;

/*
 * formats.c: returns the format that the source names or is recognised as; or NULL with a message.
 */
const struct kb_format *kb_find_format(const struct kb_reader *reader);

/* reader.c: reads all of @source into @parser, and fills in @report. */
int kb_read_source(const struct kbloom_source *source, struct kb_parser *parser,
		   struct kbloom_report *report);

/* Fetches until @size bytes are unread, or all that is left. This moves the unread text. */
int kb_fetch(struct kb_reader *reader, size_t size);

/*
 * Counts @outcome in the report, with @text as an example. A negative @outcome is returned as it
 * is.
 */
int kb_count(struct kb_reader *reader, int outcome, struct text text);

/*
 * Calls @parse for each line, and counts the outcome that it returns. A @parse that has called
 * kb_count() itself returns KB_COUNTED.
 */
int kb_read_lines(struct kb_reader *reader, int (*parse)(void *context, struct text line),
		  void *context);
constexpr int KB_COUNTED = KB_OTHER_FORMAT + 1;

/* Reads every line with kb_parse_line(). */
int kb_read_plain(struct kb_reader *reader);

/* How many of the sample's lines, once trimmed, pass @test. */
size_t kb_sample_count(const struct kb_reader *reader, bool (*test)(struct text line));

static inline bool kb_sample_mostly(const struct kb_reader *reader, bool (*test)(struct text line))
{
	return 2 * kb_sample_count(reader, test) > reader->sample.count;
}

/*
 * sets.c: a firewall's saved state may hold sets that block and sets that allow, and does not say
 * which is which. So at most one set of each address family is loaded, unless --key names more.
 */

/**
 * struct kb_sets - the sets that have given entries
 * @reader: reads the saved state
 * @names: the names of the IPv4 set and of the IPv6 set, or empty
 */
struct kb_sets {
	struct kb_reader *reader;
	char names[2][BLOOM_SOURCE_SIZE];
};

/* Takes @range from the set @name, unless --key names others. Fails on a family's second set. */
int kb_take_member(struct kb_sets *sets, struct text name, struct bloom_range range,
		   bool exception);

#endif /* KBLOOM_FORMATS_FORMAT_H */
