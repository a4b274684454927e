// SPDX-License-Identifier: MIT
/* "blocklist load --dry-run": a new list's widest entries, and how it differs from the old one. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "cli.h"

#define WIDEST 5

/* The WIDEST entries that cover the most, widest first. */
struct ranking {
	double width[WIDEST];
	char text[WIDEST][300];
};

/* The entries that a list has from its sources, as hashes, and the widest of them. */
struct digest {
	u64 *hashes;
	size_t count;
	struct ranking networks;
	struct ranking domains;
};

static void add_to_ranking(struct ranking *ranking, double width, const char *text)
{
	int place = WIDEST;

	while (place && width > ranking->width[place - 1])
		place--;
	if (place == WIDEST)
		return;
	memmove(&ranking->width[place + 1], &ranking->width[place],
		(WIDEST - 1 - place) * sizeof(*ranking->width));
	memmove(&ranking->text[place + 1], &ranking->text[place],
		(WIDEST - 1 - place) * sizeof(*ranking->text));
	ranking->width[place] = width;
	snprintf(ranking->text[place], sizeof(*ranking->text), "%s", text);
}

static int digest_entry(void *context, const struct kbloom_entry *entry)
{
	struct digest *digest = context;
	size_t len = strlen(entry->text), dots = 0, i;

	if (entry->typed)
		return 0;
	/* The array is full whenever the count is a power of two. */
	if (!(digest->count & (digest->count - 1))) {
		u64 *hashes = reallocarray(digest->hashes, 2 * digest->count + 1, sizeof(*hashes));

		if (!hashes)
			return 1;
		digest->hashes = hashes;
	}
	digest->hashes[digest->count++] = XXH64(entry->text, len, entry->verdict);
	if (entry->verdict != BLOOM_BLOCKED)
		return 0;

	add_to_ranking(&digest->networks, entry->share, entry->text);
	for (i = 0; i < len; i++)
		dots += entry->text[i] == '.';
	if (entry->form == BLOOM_FORM_DOMAIN || entry->form == BLOOM_FORM_SUBDOMAINS)
		add_to_ranking(&digest->domains, 1.0 / (256 * dots + len), entry->text);
	return 0;
}

static int compare_hashes(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

/* Returns false after saying why the entries cannot be seen. */
static bool take_digest(struct kbloom *list, struct digest *digest)
{
	int ret = list ? kbloom_each_entry(list, digest_entry, digest) : 0;

	if (ret)
		printf("not compared: %s\n", ret < 0 ? kbloom_error() : "out of memory");
	else if (digest->count)
		qsort(digest->hashes, digest->count, sizeof(*digest->hashes), compare_hashes);
	return !ret;
}

static void print_ranking(const char *title, const struct ranking *ranking)
{
	int place;

	for (place = 0; place < WIDEST && ranking->width[place]; place++)
		printf("%s %s", place ? "," : title, ranking->text[place]);
	if (place)
		putchar('\n');
}

static void print_change(const struct digest *now, const struct digest *then)
{
	size_t i = 0, j = 0, same = 0;
	int order;

	while (i < now->count && j < then->count) {
		order = compare_hashes(&now->hashes[i], &then->hashes[j]);
		same += !order;
		i += order <= 0;
		j += order >= 0;
	}
	printf("change: %zu added, %zu removed, %zu the same\n", now->count - same,
	       then->count - same, same);
}

void preview_list(struct kbloom *list, struct kbloom *old)
{
	struct digest now = {}, then = {};

	if (take_digest(list, &now)) {
		print_ranking("widest networks:", &now.networks);
		print_ranking("widest domains:", &now.domains);
		if (take_digest(old, &then))
			print_change(&now, &then);
	}
	free(then.hashes);
	free(now.hashes);
}
