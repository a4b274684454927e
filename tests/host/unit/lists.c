// SPDX-License-Identifier: MIT
/* Blocklists against a model that tries every entry. */
#include <stdarg.h>

#include "entry/entry.h"
#include "handle/handle.h"
#include "model/check.h"
#include "shared/blocklist/fast_path.h"

#define ENTRIES 120

struct model_entry {
	enum bloom_form form;
	bool allows;
	/* Whether it is typed, from an --allow file, or from another source. */
	int level;
	bool ipv6;
	u32 first, last;
	char host[64], path[64];
};

static struct kbloom_loader *start(test_context *test, struct kbloom_list_options options)
{
	struct kbloom_loader *loader;

	CHECK_EQ(kbloom_loader_new(&loader, &options), 0);
	return loader;
}

static int __printf(2, 3) feed(struct kbloom_loader *loader, const char *format, ...)
{
	char line[1024];
	va_list args;
	int len;

	va_start(args, format);
	len = vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	return kbloom_loader_line(loader, line, len);
}

static struct kbloom *finish(test_context *test, struct kbloom_loader *loader)
{
	struct kbloom *list, *copy;

	CHECK_EQ(kbloom_loader_finish(loader, &list), 0);
	kbloom_loader_free(loader);
	CHECK_EQ(kbloom_snapshot(&copy, list), 0);
	kbloom_close(list);
	return copy;
}

static int verdict(struct kbloom *list, const char *query)
{
	return kbloom_check(list, query, strlen(query), NULL);
}

/*
 * Makes an address, name or URL from a small stock of parts, so that queries often match entries.
 */
static void random_subject(struct model_entry *e, u64 *state)
{
	static const char * const labels[] = { "a", "b", "ab", "www", "a-long-label_with.dots" };
	static const char * const pieces[] = { "x/", "X/", "xy/", "a-rather-long-folder/" };
	static const char * const tails[] = { "", "", "x", "X", "x?q", "x?Q/", "?q" };
	char *to = e->host;
	int n;

	for (n = random_below(state, 3); n >= 0; n--)
		to = stpcpy(stpcpy(to, labels[random_below(state, n ? 4 : 5)]), ".");
	strcpy(to, random_below(state, 2) ? "org" : "g");
	to = stpcpy(e->path, "/");
	for (n = random_below(state, 3); n; n--)
		to = stpcpy(to, pieces[random_below(state, 4)]);
	strcpy(to, tails[random_below(state, ARRAY_SIZE(tails))]);

	e->ipv6 = random_below(state, 2);
	e->first = random_below(state, 600);
	e->last = e->first + random_below(state, 2) * random_below(state, 40);
}

static char *address_text(char *to, bool ipv6, u32 number)
{
	if (ipv6)
		return to + sprintf(to, "2001:db8:0:%x::%x", number / 16, number % 16);
	return to + sprintf(to, "9.9.%u.%u", number / 256, number % 256);
}

static void entry_text(char *to, const struct model_entry *e)
{
	static const char * const formats[] = {
		[BLOOM_FORM_NAME] = "%s", [BLOOM_FORM_SUBDOMAINS] = "*.%s CNAME .",
		[BLOOM_FORM_DOMAIN] = "*.%s", [BLOOM_FORM_URL] = "https://%s%s",
		[BLOOM_FORM_ADBLOCK_URL] = "||%s%s^", [BLOOM_FORM_URL_PREFIX] = "||%s%s",
	};

	if (e->form == BLOOM_FORM_ADDRESS)
		address_text(stpcpy(address_text(to, e->ipv6, e->first), "-"), e->ipv6, e->last);
	else
		sprintf(to, formats[e->form], e->host, e->path);
}

static bool path_matches(const char *entry, const char *path, bool any_case)
{
	size_t len = strlen(entry);

	if (any_case ? strncasecmp(entry, path, len) : strncmp(entry, path, len))
		return false;
	return !path[len] || (!strchr(entry, '?') && (entry[len - 1] == '/' || path[len] == '?'));
}

static bool model_matches(const struct model_entry *e, const struct model_entry *q)
{
	int extra = strlen(q->host) - strlen(e->host);
	bool same = !strcmp(e->host, q->host), is_url = q->form == BLOOM_FORM_URL;
	bool below = extra > 0 && q->host[extra - 1] == '.' && !strcmp(e->host, q->host + extra);

	if (e->form == BLOOM_FORM_ADDRESS || q->form == BLOOM_FORM_ADDRESS)
		return e->form == q->form && e->ipv6 == q->ipv6 && e->first <= q->first &&
		       q->first <= e->last;
	if (e->form == BLOOM_FORM_URL)
		return is_url && (same || (below && extra == 4 && !strncmp(q->host, "www", 3))) &&
		       path_matches(e->path, q->path, false);
	if (e->form == BLOOM_FORM_ADBLOCK_URL)
		return is_url && (same || below) && path_matches(e->path, q->path, true);
	if (e->form == BLOOM_FORM_URL_PREFIX)
		return is_url && (same || below) && !strncasecmp(e->path, q->path, strlen(e->path));
	return (same && e->form != BLOOM_FORM_SUBDOMAINS) || (below && e->form != BLOOM_FORM_NAME);
}

static int model_verdict(const struct model_entry *entries, const struct model_entry *query)
{
	int best = 99, rank, i;

	for (i = 0; i < ENTRIES; i++) {
		rank = 2 * entries[i].level + !entries[i].allows;
		if (rank < best && model_matches(&entries[i], query))
			best = rank;
	}
	return best == 99 ? BLOOM_CLEAR : best % 2 ? BLOOM_BLOCKED : BLOOM_ALLOWED;
}

static void compare(test_context *test, struct kbloom *list, const struct model_entry *entries,
		    u64 state)
{
	static const enum bloom_form forms[] = { BLOOM_FORM_ADDRESS, BLOOM_FORM_NAME,
						 BLOOM_FORM_URL };
	const struct bloom_list *core = bloom_list_of(list->body);
	struct model_entry query;
	struct bloom_url url;
	int expected, i;
	char text[256];

	for (i = 0; i < 1500; i++) {
		random_subject(&query, &state);
		query.form = forms[i % 3];
		entry_text(text, &query);
		if (query.form == BLOOM_FORM_ADDRESS)
			address_text(text, query.ipv6, query.first);
		expected = model_verdict(entries, &query);
		CHECK_MSG(verdict(list, text) == expected, "%s is not %d", text, expected);

		/* The fast paths that packets take must give the same verdict. */
		CHECK(bloom_parse_query(&url, text, strlen(text), (u8 *)text));
		CHECK_EQ(bloom_list_blocks(core, &url.query), expected == BLOOM_BLOCKED);
		if (query.form == BLOOM_FORM_ADDRESS && !query.ipv6)
			CHECK_EQ(bloom_list_blocks_address(core, url.query.addr, true),
				 expected == BLOOM_BLOCKED);
		if (query.form == BLOOM_FORM_ADDRESS)
			CHECK_EQ(bloom_list_blocks_address(core, url.query.addr, false),
				 expected == BLOOM_BLOCKED);
	}
}

static struct kbloom *dump_and_load(test_context *test, struct kbloom *list)
{
	struct kbloom_loader *loader = start(test, (struct kbloom_list_options){});
	char *text, *line, *rest;
	size_t size;
	FILE *file = open_memstream(&text, &size);

	CHECK_EQ(kbloom_dump(list, false, file), 0);
	fclose(file);
	kbloom_close(list);
	for (rest = text; (line = strsep(&rest, "\n"));)
		CHECK(feed(loader, "%s", line) == (*line && *line != '!' ? 0 : KBLOOM_LINE_BLANK));
	free(text);
	return finish(test, loader);
}

/* Typed entries come last, and differ in verdict only where their texts do. */
static void random_list(test_context *test, const char *path, struct model_entry *entries,
			u64 *state)
{
	struct kbloom_loader *loader = start(test, (struct kbloom_list_options){});
	struct model_entry *e;
	struct kbloom *list;
	char text[256];
	int i;

	for (i = 0, e = entries; i < ENTRIES; i++, e++) {
		random_subject(e, state);
		e->level = i < 10 ? 1 : i < ENTRIES - 12 ? 2 : 0;
		e->allows = e->level == 1 || i >= ENTRIES - 6 || (e->level == 2 && i % 9 == 0);
		e->form = e->level == 2 && e->allows ? BLOOM_FORM_DOMAIN : random_below(state, 9);
		e->form = e->form > BLOOM_FORM_URL_PREFIX ? BLOOM_FORM_ADDRESS : e->form;
		entry_text(text, e);
		if (e->level == 2 && e->allows)
			sprintf(text, "@@||%s^", e->host);
		if (i == ENTRIES - 12) {
			list = finish(test, loader);
			CHECK_EQ(kbloom_store(list, path, BLOOM_LOAD_REPLACE), 0);
			kbloom_close(list);
		}
		if (e->level && (i == 0 || i == 10 || i == 60))
			kbloom_loader_file(loader, "file", e->level == 1);
		if (e->level)
			CHECK_EQ(feed(loader, "%s", text), KBLOOM_LINE_TAKEN);
		else
			CHECK_EQ(kbloom_edit(path, e->allows ? KBLOOM_ALLOW : KBLOOM_BLOCK,
					     (const char *[]){ text }, 1), 0);
	}
}

TEST(verdicts_are_the_models_also_after_a_dump)
{
	struct model_entry entries[ENTRIES];
	char path[] = "/dev/shm/bloom-test-XXXXXX";
	struct kbloom *list;
	u64 state = 1;
	int round;

	fclose(fdopen(mkstemp(path), "w"));
	for (round = 0; round < 100; round++) {
		random_list(test, path, entries, &state);
		CHECK_EQ(kbloom_open(&list, path, KBLOOM_READ), 0);
		compare(test, list, entries, round);
		list = dump_and_load(test, dump_and_load(test, list));
		compare(test, list, entries, round);
		kbloom_close(list);
	}
	CHECK_EQ(kbloom_destroy(path), 0);
}

TEST(urls_get_safe_browsings_form)
{
	FILE *file = open_data("vectors/safebrowsing_canonical.tsv");
	char line[1024], text[1024], *expected, *from, *to;
	struct bloom_url url;
	int rows = 0;

	while (fgets(line, sizeof(line), file)) {
		if (*line == '#')
			continue;
		expected = strtok(strchr(line, '\t') + 1, "\n");
		for (from = line, to = line; *from != '\t'; from++, to++)
			if (sscanf(from, "\\x%2hhx", (u8 *)to) == 1)
				from += 3;
			else
				*to = *from;
		CHECK(bloom_parse_url(&url, line, to - line, (u8 *)line));
		kb_query_text(&url.query, text);
		CHECK_MSG(!strcmp(strchr(text, ':'), strchr(expected, ':')), "%s is not %s", text,
			  expected);
		rows++;
	}
	fclose(file);
	CHECK(rows > 30);
}

TEST(lines_are_honoured_in_full_or_skipped)
{
	static const struct {
		const char *line;
		enum kbloom_line outcome;
		const char *blocked, *clear;
	} lines[] = {
		{ "9.0.0.0/7", KBLOOM_LINE_AS_URL, "9.0.0.0/7", "9.0.0.0" },
		{ "8.0.0.0/6", KBLOOM_LINE_TRIMMED, "11.0.0.0", "10.255.255.255" },
		{ "9.9.9.0/255.255.255.0", KBLOOM_LINE_TAKEN, "9.9.9.255", "9.9.10.0" },
		{ "::ffff:9.9.9.0/120", KBLOOM_LINE_TAKEN, "9.9.9.255", "9.9.10.0" },
		{ "::/8", KBLOOM_LINE_TRIMMED, "::2", "9.9.9.9" },
		{ "2001:db8::1/32", KBLOOM_LINE_AS_URL, "http://[2001:DB8::1]:80/32",
		  "2001:db8::1" },
		{ "9.9.9.9,2027-01-01,scanner", KBLOOM_LINE_TAKEN, "http://0x09090909/",
		  "9.9.9.8" },
		{ "\"9.9.9.9\";\"x\"", KBLOOM_LINE_TAKEN, "::ffff:909:909", "9.9.9.8" },
		{ "\"1\",\"a.org\",\"10.0\"", KBLOOM_LINE_TAKEN, "A.org.", "b.a.org" },
		{ ".a.org", KBLOOM_LINE_TAKEN, "http://b.a.org\\@b.org/",
		  "http://a.org%2f@b.org/" },
		{ "0.0.0.0 a.org b..org", KBLOOM_LINE_IN_PART, "a.org", "b.org" },
		{ "a.org 300 IN CNAME .", KBLOOM_LINE_TAKEN, "a.org", "b.a.org" },
		{ "address=/b.org/a.org/::", KBLOOM_LINE_TAKEN, "x.a.org", "xa.org" },
		{ "9.9.9.9-9.9.9.1", KBLOOM_LINE_UNREADABLE },
		{ "9.9.9.9 - 9.9", KBLOOM_LINE_UNREADABLE },
		{ "9.9.9.9 255.0.0.0", KBLOOM_LINE_UNREADABLE },
		{ "9.9.9.9:80", KBLOOM_LINE_UNREADABLE },
		{ "9.9.9.999", KBLOOM_LINE_UNREADABLE },
		{ "9.9.9", KBLOOM_LINE_UNREADABLE },
		{ "a.org is down today", KBLOOM_LINE_UNREADABLE },
		{ "9.9.9.9 a.org", KBLOOM_LINE_UNSUPPORTED },
		{ "9.9.9.9##.ad", KBLOOM_LINE_UNSUPPORTED },
		{ "b.org,a.org##a[href^=\"http://x\"]", KBLOOM_LINE_UNSUPPORTED },
		{ "a.org/news##.ad", KBLOOM_LINE_UNSUPPORTED },
		{ "||a.org:8080^", KBLOOM_LINE_UNSUPPORTED },
		{ "||a.org^*.js", KBLOOM_LINE_UNSUPPORTED },
		{ "server=/a.org/9.9.9.9", KBLOOM_LINE_UNSUPPORTED },
		{ "address=/a.org/9.9.9.9", KBLOOM_LINE_UNSUPPORTED },
		{ "local-zone: \"a.org\" noview", KBLOOM_LINE_UNSUPPORTED },
		{ "9.9.9.9 nomatch", KBLOOM_LINE_UNSUPPORTED },
		{ "9.9.9.9 x 9.9.9.10", KBLOOM_LINE_UNREADABLE },
		{ "\"9.9.9.0\",\"9.9.9.255\"", KBLOOM_LINE_UNREADABLE },
		{ "a.org 9.9.9.9", KBLOOM_LINE_UNREADABLE },
		{ "a.org,/x", KBLOOM_LINE_UNREADABLE },
		{ "||co.uk^", KBLOOM_LINE_TOO_WIDE },
		{ "a.org CNAME b.org.", KBLOOM_LINE_UNSUPPORTED },
		{ "32.9.9.9.9.rpz-ip CNAME .", KBLOOM_LINE_UNSUPPORTED },
	};
	struct kbloom_loader *loader;
	struct kbloom *list;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(lines); i++) {
		loader = start(test, (struct kbloom_list_options){});
		CHECK_MSG(feed(loader, "%s", lines[i].line) == (int)lines[i].outcome, "%s",
			  lines[i].line);
		list = finish(test, loader);
		CHECK_MSG(lines[i].blocked ? verdict(list, lines[i].blocked) == BLOOM_BLOCKED &&
					     verdict(list, lines[i].clear) == BLOOM_CLEAR :
					     !describe(test, list->body).keys, "%s", lines[i].line);
		kbloom_close(list);
	}
}

TEST(an_approximate_list_keeps_its_promise_for_the_deepest_query)
{
	struct kbloom_loader *loader =
		start(test, (struct kbloom_list_options){ .error = PERCENT });
	const char *labels = "a.a.a.a.a.a.a.a.a.a.";
	struct kbloom *list;
	u32 hits = 0, i;
	char text[256];

	for (i = 0; i < 50000; i++)
		feed(loader, "*.%sn%u.org", labels + i % 11 * 2, i);
	list = finish(test, loader);
	for (i = 0; i < 250000; i++) {
		sprintf(text, "b.%sN%u.org", labels, i);
		if (i < 50000)
			CHECK_EQ(verdict(list, text), BLOOM_BLOCKED);
		else
			hits += verdict(list, text) == BLOOM_BLOCKED;
	}
	CHECK_MSG(hits > 500 && hits < 2000, "%u of 200000", hits);
	kbloom_close(list);
}

/* A forged list that loads has no expected verdicts: the test fails if a sanitizer objects. */
TEST(forged_lists_are_refused_or_safe)
{
	struct model_entry entries[ENTRIES], query;
	char path[] = "/dev/shm/bloom-test-XXXXXX", text[256];
	u32 loaded = 0, i, j;
	struct test_image image;
	struct bloom_body *body;
	struct kbloom *list, *forged;
	u64 state = 2;

	fclose(fdopen(mkstemp(path), "w"));
	random_list(test, path, entries, &state);
	CHECK_EQ(kbloom_open(&list, path, KBLOOM_READ), 0);
	CHECK_EQ(kbloom_destroy(path), 0);
	for (i = 0; i < 3000; i++) {
		save_image(test, list->body, &image);
		image.data[24 + random_below(&state, image.size - 32)] ^= 1 << i % 8;
		reseal_image(&image);
		body = load_image(&image);
		bloom_free(image.data);
		if (IS_ERR(body))
			continue;
		CHECK_EQ(kb_adopt(&forged, body), 0);
		for (j = 0; j < 50; j++) {
			static struct kbloom_reason reason;

			query = entries[random_below(&state, ENTRIES)];
			query.form = BLOOM_FORM_URL;
			entry_text(text, &query);
			if (j % 2)
				address_text(text, query.ipv6, query.first);
			CHECK(kbloom_check(forged, text, strlen(text), &reason) >= 0);
		}
		kbloom_close(forged);
		loaded++;
	}
	CHECK(loaded > 300 && loaded < 2700);
	kbloom_close(list);
}

SUITE("lists",
	CASE(verdicts_are_the_models_also_after_a_dump),
	CASE(urls_get_safe_browsings_form),
	CASE(lines_are_honoured_in_full_or_skipped),
	CASE(an_approximate_list_keeps_its_promise_for_the_deepest_query),
	CASE(forged_lists_are_refused_or_safe));
