// SPDX-License-Identifier: MIT
/* RouterOS scripts that fill an address list: "add list=NAME address=192.0.2.0/24". */
#include "format.h"

struct command {
	bool adds;
	bool disabled;
	struct text list;
	struct text address;
};

static struct command split_command(struct text line)
{
	struct command command = { .list = text_of(""), .address = text_of("") };
	struct text word;

	for (word = next_quoted_word(&line); text_len(word); word = next_quoted_word(&line)) {
		cut_suffix(&word, "}");
		skip(&word, "{");
		command.adds |= equals(word, "add");
		command.disabled |= equals(word, "disabled=yes");
		if (skip(&word, "list="))
			command.list = unquote(word);
		else if (skip(&word, "address="))
			command.address = unquote(word);
	}
	return command;
}

static int parse_line(void *context, struct text line)
{
	struct command command = split_command(line);
	struct kb_sets *sets = context;
	struct bloom_range range;

	line = trim(line);
	if (is_comment(line))
		return KBLOOM_LINE_BLANK;
	if (cut_suffix(&line, "\\"))
		return kb_fail(-EINVAL,
			       "this RouterOS script wraps its lines; make it with export terse");
	if (!text_len(command.address))
		return is_among(*line.at, "/:") || starts_with(line, "remove") ?
		       KBLOOM_LINE_BLANK : KBLOOM_LINE_UNREADABLE;
	/* Host names are skipped too: the router would resolve them and list their addresses. */
	if (!command.adds || command.disabled || !text_len(command.list) ||
	    !kb_read_range(command.address, &range))
		return KBLOOM_LINE_UNSUPPORTED;
	return kb_take_member(sets, command.list, range, false);
}

static bool adds_address(struct text line)
{
	struct command command = split_command(line);

	return command.adds && text_len(command.address) && text_len(command.list);
}

static bool recognise(const struct kb_reader *reader)
{
	return kb_sample_count(reader, adds_address);
}

static int read_script(struct kb_reader *reader)
{
	struct kb_sets sets = { .reader = reader };

	return kb_read_lines(reader, parse_line, &sets);
}

const struct kb_format kb_mikrotik = { "mikrotik", recognise, read_script };
