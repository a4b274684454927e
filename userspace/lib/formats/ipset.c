// SPDX-License-Identifier: MIT
/* What "ipset save" and "ipset list" print, and scripts of ipset commands. */
#include "format.h"

/**
 * struct ipset - a file being read
 * @sets: the sets that have given entries
 * @name: the set that was declared last
 * @netmask: the length of the networks that its addresses stand for, or zero
 */
struct ipset {
	struct kb_sets sets;
	char name[64];
	u64 netmask;
};

/* Takes the next word that is not one of the program's own options. */
static struct text next_operand(struct text *line)
{
	struct text word;

	do {
		word = next_quoted_word(line);
	} while (is_one_of(word, WORDS("ipset", "-!", "-exist", "--exist", "-q", "-quiet")));
	return word;
}

static int read_header(struct ipset *ipset, struct text options)
{
	struct text word;

	ipset->netmask = 0;
	for (word = next_word(&options); text_len(word); word = next_word(&options))
		if (equals(word, "bitmask") ||
		    (equals(word, "netmask") &&
		     !read_number(next_word(&options), 128, &ipset->netmask)))
			return kb_fail(-EINVAL,
				       "an ipset's mask is read only as \"netmask LENGTH\"");
	return KBLOOM_LINE_BLANK;
}

static void declare(struct ipset *ipset, struct text name)
{
	snprintf(ipset->name, sizeof(ipset->name), "%.*s", SHOWN(name));
}

static int parse_member(struct ipset *ipset, struct text set, struct text rest)
{
	struct text member = next_operand(&rest), word;
	bool nomatch = false, understood = true;
	struct bloom_range range;
	unsigned int bits;

	for (word = next_operand(&rest); text_len(word) && *word.at != '#';
	     word = next_operand(&rest)) {
		if (equals(word, "nomatch"))
			nomatch = true;
		else if (is_one_of(word, WORDS("timeout", "comment", "packets", "bytes", "skbmark",
					       "skbprio", "skbqueue")))
			next_quoted_word(&rest);
		else
			understood = false;
	}
	/*
	 * Skip a member with a port, an interface or a second address: it matches only some of its
	 * address's traffic.
	 */
	if (!understood || !kb_read_range(member, &range))
		return kb_end_rule(ipset->sets.reader->parser,
				   has_any(member, ",") ? KBLOOM_LINE_UNSUPPORTED :
							  KBLOOM_LINE_UNREADABLE, nomatch);

	if (ipset->netmask && equals(set, ipset->name)) {
		bits = ipset->netmask + (bloom_addr_is_ipv4(range.first) ? 96 : 0);
		range.first = bloom_network(range.first, bits).first;
		range.last = bloom_network(range.last, bits).last;
	}
	return kb_take_member(&ipset->sets, set, range, nomatch);
}

static int parse_line(void *context, struct text line)
{
	struct text rest = line, command = next_operand(&rest);
	struct ipset *ipset = context;

	if (is_comment(trim(line)))
		return KBLOOM_LINE_BLANK;
	if (is_one_of(command, WORDS("add", "-A"))) {
		command = next_operand(&rest);
		return parse_member(ipset, command, rest);
	}
	if (is_one_of(command, WORDS("create", "-N", "Name:"))) {
		declare(ipset, next_operand(&rest));
		return read_header(ipset, rest);
	}
	if (equals(command, "Header:"))
		return read_header(ipset, rest);
	if (is_one_of(command, WORDS("del", "-D")))
		return KBLOOM_LINE_LOST_EXCEPTION;
	if (is_one_of(command, WORDS("flush", "swap", "destroy", "COMMIT", "Type:", "Revision:",
				     "Size", "References:", "Number", "Members:")))
		return KBLOOM_LINE_BLANK;
	return parse_member(ipset, text_of(ipset->name), line);
}

static bool is_command(struct text line)
{
	struct bloom_range range;
	struct text word = next_operand(&line);

	if (equals(word, "Type:") || equals(word, "create"))
		return holds(line, " hash:") || holds(line, " bitmap:") ||
		       starts_with(line, "hash:");
	if (!is_one_of(word, WORDS("add", "-A")))
		return false;
	next_operand(&line);
	word = next_operand(&line);
	return kb_read_range(next_field(&word, ","), &range);
}

static bool declares_set(struct text line)
{
	return !starts_with(line, "add") && !starts_with(line, "-A") && is_command(line);
}

static bool recognise(const struct kb_reader *reader)
{
	return kb_sample_count(reader, declares_set) || kb_sample_mostly(reader, is_command);
}

static int read_ipset(struct kb_reader *reader)
{
	struct ipset ipset = { .sets.reader = reader };

	return kb_read_lines(reader, parse_line, &ipset);
}

const struct kb_format kb_ipset = { "ipset", recognise, read_ipset };
