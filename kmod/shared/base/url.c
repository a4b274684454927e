// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Canonicalises URLs and host names, without allocating memory. */
#include "url.h"

/* Copies @text without blanks at its ends, without any tab or line end, and without "#...". */
static size_t strip(u8 *to, const u8 *text, size_t len)
{
	size_t n = 0, i;

	while (len && text[len - 1] <= ' ')
		len--;
	for (i = 0; i < len && text[i] != '#'; i++)
		if (text[i] > ' ' || (n && text[i] != '\t' && text[i] != '\r' && text[i] != '\n'))
			to[n++] = text[i];
	return n;
}

/* Decodes in place until no escape is left. Looking back from each byte makes one pass enough. */
static size_t unescape(u8 *text, size_t len)
{
	size_t n = 0, i;

	if (!memchr(text, '%', len))
		return len;
	for (i = 0; i < len; i++) {
		text[n++] = text[i];
		while (n >= 3 && text[n - 3] == '%' &&
		       (bloom_hex_digit(text[n - 2]) | bloom_hex_digit(text[n - 1])) < 16) {
			text[n - 3] = bloom_hex_digit(text[n - 2]) << 4 |
				      bloom_hex_digit(text[n - 1]);
			n -= 2;
		}
	}
	return n;
}

static bool scheme_char(u8 c)
{
	return (u8)(bloom_lower(c) - 'a') < 26 || (u8)(c - '0') < 10 || c == '+' || c == '-';
}

/* Browsers take a backslash for a slash. */
static bool is_slash(u8 c)
{
	return c == '/' || c == '\\';
}

static size_t skip_scheme(const u8 *text, size_t len)
{
	size_t at = 0;

	while (at < len && scheme_char(text[at]))
		at++;
	if (at && len - at > 2 && text[at] == ':' && is_slash(text[at + 1]) &&
	    is_slash(text[at + 2]))
		at++;
	else if (len > 1 && text[0] == '/' && text[1] == '/')
		at = 0;
	else
		return 0;
	while (at < len && is_slash(text[at]))
		at++;
	return at;
}

/* One to four numbers, each decimal, octal or hexadecimal, as inet_aton() reads them. */
static bool parse_numeric_host(const u8 *at, const u8 *end, struct bloom_addr *addr)
{
	u32 base, shift = 32, number = 0;
	u64 part;

	for (;; at++) {
		if (bloom_hex_digit(*at) > 9)
			return false;
		base = *at == '0' ? 8 : 10;
		if (base == 8 && end - at > 1 && at[1] == 'x') {
			base = 16;
			at += 2;
		}
		for (part = 0; at < end && bloom_hex_digit(*at) < base && part <= U32_MAX; at++)
			part = part * base + bloom_hex_digit(*at);
		if (at == end)
			break;
		shift -= 8;
		if (*at != '.' || part > 255 || !shift)
			return false;
		number |= part << shift;
	}
	*addr = BLOOM_IPV4(number | part);
	return !(part >> shift);
}

/* Writes the query's address as its host, in the one spelling that entries and queries share. */
static void spell_address(struct bloom_url *url)
{
	struct bloom_addr addr = url->query.addr;
	char *to = (char *)url->host;
	int len = 0, i;

	if (bloom_addr_is_ipv4(addr)) {
		len = sprintf(to, "%u.%u.%u.%u", (u8)(addr.lo >> 24), (u8)(addr.lo >> 16),
			      (u8)(addr.lo >> 8), (u8)addr.lo);
	} else {
		for (i = 0; i < 8; i++)
			len += sprintf(to + len, "%c%x", i ? ':' : '[',
				       (u16)((i < 4 ? addr.hi : addr.lo) >> (48 - i % 4 * 16)));
		to[len++] = ']';
	}
	url->query.host_len = len;
	url->query.has_addr = true;
}

static bool take_name(struct bloom_url *url, const u8 *text, size_t len)
{
	size_t n = 0, i;

	while (len && text[len - 1] == '.')
		len--;
	for (i = 0; i < len; i++) {
		if (text[i] == '.' && (!n || url->host[n - 1] == '.'))
			continue;
		if (n == BLOOM_MAX_HOST || text[i] == '/' || (!n && text[i] == '['))
			return false;
		url->host[n++] = bloom_lower(text[i]);
	}
	url->query.host_len = n;
	if (n && parse_numeric_host(url->host, url->host + n, &url->query.addr))
		spell_address(url);
	return n;
}

/*
 * Takes the host out of "user@host:port". The text is split before its percent escapes are decoded,
 * so that "%40" or "%3A" cannot act as a separator.
 */
static bool take_host(struct bloom_url *url, u8 *text, size_t len)
{
	size_t at = len;
	const u8 *stop;

	while (at && text[at - 1] != '@')
		at--;
	text += at;
	len -= at;

	if (len && *text == '[') {
		stop = memchr(text, ']', len);
		if (!stop || !bloom_parse_addr((char *)text + 1, stop - text - 1, &url->query.addr))
			return false;
		spell_address(url);
		return true;
	}
	stop = memchr(text, ':', len);
	return take_name(url, text, unescape(text, stop ? (size_t)(stop - text) : len));
}

/* Resolves ".", ".." and empty segments. @to lies before @from. Returns the new length. */
static size_t resolve_path(u8 *to, const u8 *from, size_t len)
{
	size_t n = 1, at, end;

	to[0] = '/';
	for (at = 0; at < len; at = end + 1) {
		for (end = at; end < len && from[end] != '/'; end++)
			;
		if (end - at == 2 && from[at] == '.' && from[at + 1] == '.') {
			for (n -= n > 1; to[n - 1] != '/'; n--)
				;
		} else if (end - at > 1 || (end > at && from[at] != '.')) {
			memmove(to + n, from + at, end - at + (end < len));
			n += end - at + (end < len);
		}
	}
	return n;
}

static void take_path(struct bloom_query *query, u8 *to, u8 *text, size_t len)
{
	const u8 *mark;
	size_t at;

	for (at = 0; at < len && text[at] != '?'; at++)
		if (text[at] == '\\')
			text[at] = '/';
	len = unescape(text, len);
	mark = memchr(text, '?', len) ?: text + len;

	query->path = to;
	query->query_at = resolve_path(to, text, mark - text);
	query->path_len = query->query_at + (text + len - mark);
	memmove(to + query->query_at, mark, text + len - mark);
}

static bool parse(struct bloom_url *url, const char *text, size_t len, u8 *scratch, bool is_url)
{
	size_t start, end;

	url->query = (struct bloom_query){ .host = url->host };
	len = strip(scratch, (const u8 *)text, len);
	if (!is_url && len && bloom_parse_addr((char *)scratch, len, &url->query.addr)) {
		url->query.has_addr = true;
		return true;
	}

	start = skip_scheme(scratch, len);
	for (end = start; end < len && !is_slash(scratch[end]) && scratch[end] != '?'; end++)
		;
	if (!take_host(url, scratch + start, end - start))
		return false;
	if (is_url || start || end < len)
		take_path(&url->query, scratch, scratch + end, len - end);
	return true;
}

bool bloom_parse_url(struct bloom_url *url, const char *text, size_t len, u8 *scratch)
{
	return parse(url, text, len, scratch, true);
}

bool bloom_parse_query(struct bloom_url *url, const char *text, size_t len, u8 *scratch)
{
	return parse(url, text, len, scratch, false);
}

void bloom_printable(char *to, size_t size, const u8 *text, size_t len)
{
	const char *last = to + size - sizeof("%00");

	for (; len && to <= last; len--, text++)
		if (*text > ' ' && *text < 127)
			*to++ = *text;
		else
			to += sprintf(to, "%%%02X", *text);
	*to = '\0';
}
