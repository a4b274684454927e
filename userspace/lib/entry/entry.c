// SPDX-License-Identifier: MIT
/* Writing entries and queries as text, and international names as punycode. */
#include <arpa/inet.h>
#include <idn2.h>

#include "base/error.h"
#include "entry.h"
#include "shared/blocklist/text.h"

_Static_assert(KBLOOM_ENTRY_SIZE > 3 * BLOOM_MAX_TEXT + 16, "an escaped entry must fit");

static char *put_addr(char *to, struct bloom_addr addr)
{
	u8 bytes[16];

	bloom_addr_put(addr, bytes);
	if (bloom_addr_is_ipv4(addr))
		inet_ntop(AF_INET, bytes + 12, to, INET_ADDRSTRLEN);
	else
		inet_ntop(AF_INET6, bytes, to, INET6_ADDRSTRLEN);
	return to + strlen(to);
}

static void put_range(char *to, struct bloom_range range)
{
	unsigned int bits = 128 - hweight64(range.first.hi ^ range.last.hi) -
			    hweight64(range.first.lo ^ range.last.lo);
	struct bloom_range network = bloom_network(range.first, bits);

	to = put_addr(to, range.first);
	if (memcmp(&network, &range, sizeof(range)))
		put_addr(stpcpy(to, "-"), range.last);
	else if (bits < 128)
		sprintf(to, "/%u", bloom_addr_is_ipv4(range.first) ? bits - 96 : bits);
}

/* Percent-encodes the bytes that Safe Browsing's canonical form does, and those in @special. */
static char *put_escaped(char *to, const u8 *text, size_t len, const char *special)
{
	for (; len; len--, text++) {
		if (*text <= ' ' || *text >= 127 || *text == '#' || *text == '%' ||
		    strchr(special, *text))
			to += sprintf(to, "%%%02X", *text);
		else
			*to++ = *text;
	}
	*to = '\0';
	return to;
}

static char *put_host_and_path(char *to, const struct bloom_query *text, const char *special)
{
	to = put_escaped(to, text->host, text->host_len, text->host[0] == '[' ? "" : "\\?:@");
	return put_escaped(to, text->path, text->path_len, special);
}

void kb_query_text(const struct bloom_query *query, char *to)
{
	put_host_and_path(stpcpy(to, query->path_len ? "http://" : ""), query, "\\");
}

void kb_entry_text(const struct kb_entry *entry, char *to)
{
	switch (entry->form) {
	case BLOOM_FORM_ADDRESS:
		put_range(to, entry->range);
		break;
	case BLOOM_FORM_SUBDOMAINS:
		strcpy(put_host_and_path(stpcpy(to, "*."), &entry->text, ""), " CNAME .");
		break;
	case BLOOM_FORM_DOMAIN:
		kb_query_text(&entry->text, stpcpy(to, "*."));
		break;
	case BLOOM_FORM_ADBLOCK_URL:
		strcpy(put_host_and_path(stpcpy(to, "||"), &entry->text, "\\^*|$"), "^");
		break;
	case BLOOM_FORM_URL_PREFIX:
		put_host_and_path(stpcpy(to, "||"), &entry->text, "\\^*|$");
		break;
	default:
		kb_query_text(&entry->text, to);
	}
}

static bool is_ascii(const char *text)
{
	while (*text && (u8)*text < 128)
		text++;
	return !*text;
}

/*
 * Browsers follow UTS 46, which allows symbols that IDNA2008 forbids. libidn2 allows them only
 * in its transitional mode, which is the same mapping but for the four deviation characters.
 */
static bool label_to_ascii(const char *label, char **ascii)
{
	if (!idn2_to_ascii_8z(label, ascii, IDN2_NONTRANSITIONAL | IDN2_NFC_INPUT))
		return true;
	return !strstr(label, "\u00df") && !strstr(label, "\u03c2") && !strstr(label, "\u200c") &&
	       !strstr(label, "\u200d") &&
	       !idn2_to_ascii_8z(label, ascii, IDN2_TRANSITIONAL | IDN2_NFC_INPUT);
}

/* Labels are mapped one by one, since libidn2 refuses ASCII ones such as "-a" that browsers use. */
bool kb_host_to_ascii(struct bloom_url *url)
{
	char unicode[BLOOM_MAX_HOST + 1], host[BLOOM_MAX_HOST + 3], *rest = unicode, *label, *ascii;
	size_t len = url->query.host_len;

	url->host[len] = '\0';
	if (is_ascii((char *)url->host) || strlen((char *)url->host) < len)
		return false;
	memcpy(unicode, url->host, len + 1);
	for (len = 0; (label = strsep(&rest, "."));) {
		ascii = nullptr;
		if (!is_ascii(label) && !label_to_ascii(label, &ascii))
			return false;
		len += snprintf(host + len, sizeof(host) - len, "%s%s", ascii ?: label,
				rest ? "." : "");
		idn2_free(ascii);
		if (len >= sizeof(host))
			return false;
	}

	len = bloom_name_query(host, len).host_len;
	if (!len || len > BLOOM_MAX_HOST || *host == '.' || strstr(host, "..") || strchr(host, '/'))
		return false;
	memcpy(url->host, host, len);
	url->query.host_len = len;
	return true;
}

int kb_set_each(const struct bloom_set *set, int (*visit)(void *context, struct kb_entry *entry),
		void *context)
{
	struct bloom_text_cursor cursor = {};
	struct kb_entry entry = {};
	int table, ret = 0;
	u32 i;

	for (table = 0; table < BLOOM_TEXTS; table++) {
		for (i = 0; !ret && i < set->counts[table]; i++) {
			entry.range = bloom_set_range(set, table, i);
			ret = visit(context, &entry);
		}
	}
	while (!ret && bloom_text_next(set, &cursor) > 0) {
		entry.form = cursor.form;
		entry.text = cursor.url.query;
		ret = visit(context, &entry);
	}
	return ret;
}
