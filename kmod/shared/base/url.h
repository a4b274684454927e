/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The canonical form of host names and URLs, which entries and queries are both brought into. It is
 * Google Safe Browsing's, without the scheme and without the last step, which escapes bytes again.
 * These functions keep no state, and work in any context.
 */
#ifndef BLOOM_BASE_URL_H
#define BLOOM_BASE_URL_H

#include "address.h"

#define BLOOM_MAX_HOST 255

/**
 * struct bloom_query - what a blocklist is asked about
 * @addr: an address, if @has_addr
 * @has_addr: whether the query is an address, or a URL whose host is one
 * @host: a host name in any case, without a final dot
 * @host_len: its length, or zero
 * @path: a URL's canonical path and query
 * @path_len: their length; zero unless the query is a URL
 * @query_at: where in @path the '?' is, or @path_len
 */
struct bloom_query {
	struct bloom_addr addr;
	bool has_addr;
	const u8 *host;
	size_t host_len;
	const u8 *path;
	size_t path_len;
	size_t query_at;
};

/* A query with room for its host. */
struct bloom_url {
	struct bloom_query query;
	u8 host[BLOOM_MAX_HOST + 1];
};

static inline u8 bloom_lower(u8 c)
{
	return c | ((u8)(c - 'A') < 26) << 5;
}

/* Returns the value of a hexadecimal digit, or U32_MAX for any other character. */
static inline u32 bloom_hex_digit(u8 c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c = bloom_lower(c);
	return c >= 'a' && c <= 'f' ? c - 'a' + 10U : U32_MAX;
}

static inline struct bloom_query bloom_name_query(const char *name, size_t len)
{
	return (struct bloom_query){
		.host = (const u8 *)name,
		.host_len = len - (len && name[len - 1] == '.'),
	};
}

/* Copies untrusted @text as one word of visible ASCII, other bytes as %XX, cut to fit @size. */
void bloom_printable(char *to, size_t size, const u8 *text, size_t len);

/*
 * Canonicalises the URL @text, in time linear in @len. The path goes to @scratch, which has @len
 * bytes and may be @text itself. Returns false if there is no usable host.
 */
bool bloom_parse_url(struct bloom_url *url, const char *text, size_t len, u8 *scratch);

/* The same, except that a bare address or host name gives a query with no path. */
bool bloom_parse_query(struct bloom_url *url, const char *text, size_t len, u8 *scratch);

#endif /* BLOOM_BASE_URL_H */
