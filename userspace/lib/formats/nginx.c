// SPDX-License-Identifier: MIT
/*
 * Recognises nginx's geo and map blocks only to refuse them. They look like plain lists, but do not
 * say which of their values block.
 */
#include "format.h"

static bool opens_block(struct text line)
{
	return is_one_of(next_word(&line), WORDS("geo", "map")) && starts_with(trim(line), "$");
}

static bool recognise(const struct kb_reader *reader)
{
	return kb_sample_count(reader, opens_block);
}

static int refuse(struct kb_reader *reader)
{
	return kb_fail(
		-EINVAL,
		"this seems to be an nginx geo or map block, and only the rest of that configuration knows which values block; keep the lines that do, and use --format plain");
}

const struct kb_format kb_nginx = { "nginx", recognise, refuse };
