// SPDX-License-Identifier: MIT
/* The table of formats, and the choice of one for a source. */
#include "format.h"

/* The first format that recognises a source reads it, so the most general ones come last. */
static const struct kb_format *const formats[] = {
	&kb_json,
	&kb_adblock,
	&kb_ipset,
	&kb_nftables,
	&kb_mikrotik,
	&kb_nginx,
	&kb_tor,
	&kb_rir,
	&kb_rpz,
	&kb_dnsmasq,
	&kb_unbound,
	&kb_hosts,
	&kb_p2p,
	&kb_table,
	&kb_plain,
};

const char *kbloom_format_name(size_t index)
{
	return index < ARRAY_SIZE(formats) ? formats[index]->name : nullptr;
}

const struct kb_format *kb_find_format(const struct kb_reader *reader)
{
	const char *name = reader->source->format;
	struct text first = reader->unread;
	size_t i;

	if (!name && equals(trim(next_field(&first, "\n")), KB_DUMP_HEADER))
		return &kb_plain;
	for (i = 0; i < ARRAY_SIZE(formats); i++)
		if (name ? !strcasecmp(name, formats[i]->name) : formats[i]->recognise(reader))
			return formats[i];

	kb_fail(-EINVAL, "there is no format \"%.60s\"; choose from", name);
	for (i = 0; i < ARRAY_SIZE(formats); i++)
		kb_add(-EINVAL, "%s %s", i ? "," : "", formats[i]->name);
	return nullptr;
}
