// SPDX-License-Identifier: MIT
/* nginx's geo and map blocks, which look like plain lists and must not be taken for them. */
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
