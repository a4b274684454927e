// SPDX-License-Identifier: MIT
/*
 * Counts the instructions of the kfuncs beside BPF's own maps, from XDP programs.
 *
 *	bpf_kfunc KEYS		a filter of so many keys, beside the Bloom map
 *	bpf_kfunc TITLE FILE	a list, beside the hash map or, if it has networks, the LPM trie
 */
#include <arpa/inet.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>

#include "base/buffer.h"
#include "guest/bpf/contest.h"
#include "guest/kernel.h"
#include "model/random.h"

static struct bpf_object *object;
static struct contest_state state;

static struct bpf_map *map(const char *name)
{
	return bpf_object__find_map_by_name(object, name);
}

static void put(const char *name, const void *key, const void *value)
{
	if (bpf_map_update_elem(bpf_map__fd(map(name)), key, value, BPF_ANY))
		err(1, "cannot add to the map %s", name);
}

/* The hash map gets twice the buckets that it needs, which keeps its chains short. */
static void load_programs(u32 keys, u32 entries, u32 addr_size)
{
	object = bpf_object__open("build/tests/contest.bpf.o");
	if (!object || bpf_map__set_max_entries(map("bloom"), keys) ||
	    bpf_map__set_max_entries(map("hash"), 2 * entries) ||
	    bpf_map__set_max_entries(map("trie"), entries) ||
	    bpf_map__set_key_size(map("hash"), addr_size) ||
	    bpf_map__set_key_size(map("trie"), sizeof(u32) + addr_size) || bpf_object__load(object))
		err(1, "cannot load the programs");
}

/* The filter gets the Bloom map's error rate. It is made first, so its id is 1 and the list's 2. */
static void create_filter(u32 keys)
{
	const struct bloom_params params = { .capacity = keys, .error = KBLOOM_RATE(0.007) };

	if (!enter_namespace() || kbloom_create("f", &params))
		errx(1, "cannot create the filter");
}

/* Runs a program once on each query. It must find from @least to @most of them. */
static u32 run(const char *name, u32 least, u32 most)
{
	char frame[64] = {};
	struct bpf_test_run_opts opts = {
		sizeof(opts), .data_in = frame, .data_size_in = sizeof(frame),
		.repeat = CONTEST_QUERIES,
	};
	u32 zero = 0;

	state.hits = 0;
	put(".bss", &zero, &state);
	if (bpf_prog_test_run_opts(bpf_program__fd(bpf_object__find_program_by_name(object, name)),
				   &opts) ||
	    bpf_map_lookup_elem(bpf_map__fd(map(".bss")), &zero, &state))
		err(1, "%s", name);
	if (state.hits < least || state.hits > most)
		errx(1, "%s found %u of %u", name, state.hits, CONTEST_QUERIES);
	return opts.duration;
}

/* All queries are @present or none is. Up to @errors of the absent ones may be found. */
static void compare(const char *title, const char *ours, const char *theirs, const char *peer,
		    bool present, u32 errors)
{
	u32 least = present ? CONTEST_QUERIES : 0, most = present ? least : errors, idle;
	struct contest_key *query;

	/* The idle program finds the queries that have a length, as the others would. */
	for (query = state.queries; query < state.queries + CONTEST_QUERIES; query++)
		query->bits = present;
	idle = run("idle", least, most);
	for (query = state.queries; query < state.queries + CONTEST_QUERIES; query++)
		query->bits = 8 * bpf_map__key_size(map("hash"));
	printf("sample\tkfunc\t%s\t%u\t%u\t%s\tinstructions\n", title,
	       run(ours, least, most) - idle, run(theirs, least, most) - idle, peer);
}

static void test_filter(u32 keys)
{
	char title[64];
	u32 key;

	load_programs(keys, 1, 4);
	create_filter(keys);
	for (u32 id = 0; id < keys; id++) {
		fill_key(&key, sizeof(key), id);
		put("bloom", nullptr, &key);
		if (CALL(ADD, bloom_ioc_key, "f", (uintptr_t)&key, sizeof(key)) < 0)
			err(1, "cannot add to the filter");
	}
	for (int present = 0; present < 2; present++) {
		for (u32 i = 0; i < CONTEST_QUERIES; i++)
			fill_key(state.queries[i].addr, sizeof(key), present ? i % keys : keys + i);
		snprintf(title, sizeof(title), "test %s, %u keys", present ? "present" : "absent",
			 keys);
		compare(title, "our_test", "bloom_test", "BPF Bloom map", present,
			CONTEST_QUERIES / 20);
	}
}

/* Parses the lines of @text into @entries, and leaves blanks between them. */
static void parse_entries(char *text, u32 size, struct kb_buffer *entries)
{
	struct contest_key entry;
	char addr[64], *end;

	for (; (end = strchr(text, '\n')); *end = ' ', text = end + 1) {
		*end = '\0';
		entry.bits = 8 * size;
		if (sscanf(text, "%63[^/]/%u", addr, &entry.bits) < 1 ||
		    inet_pton(size == 4 ? AF_INET : AF_INET6, addr, entry.addr) != 1 ||
		    kb_buffer_push(entries, &entry, sizeof(entry)))
			errx(1, "cannot read %s", text);
	}
}

/* Makes @query a random address whose first @bits bits are those of @entry. */
static void make_query(struct contest_key *query, const struct contest_key *entry, u32 bits,
		       u64 *random)
{
	u8 kept;

	for (u32 i = 0; i < sizeof(query->addr); i++, bits -= min_t(u32, bits, 8)) {
		kept = 0xff00 >> min_t(u32, bits, 8);
		query->addr[i] = (entry->addr[i] & kept) | (next_random(random) & ~kept);
	}
}

/* An unlisted query is anywhere in IPv4, or in a /12 of IPv6 that is in use. */
static void make_queries(const struct contest_key *entries, u32 count, u32 size, bool listed)
{
	struct contest_key *query = state.queries;
	const struct contest_key *entry;
	u64 random = 1;
	u8 value;

	while (query < state.queries + CONTEST_QUERIES) {
		entry = &entries[random_below(&random, count)];
		make_query(query, entry, listed ? entry->bits : size == 4 ? 0 : 12, &random);
		query->bits = 8 * size;
		query += listed ||
			 (bpf_map_lookup_elem(bpf_map__fd(map("trie")), query, &value) &&
			  bpf_map_lookup_elem(bpf_map__fd(map("hash")), query->addr, &value));
	}
}

static void check_list(const char *name, const char *path)
{
	FILE *file = fopen(path, "r");
	struct kb_buffer entries = {};
	const struct contest_key *entry;
	char *text = nullptr, title[128];
	u32 size, count;
	bool networks;

	if (!file || getdelim(&text, &(size_t){}, '\0', file) < 0)
		err(1, "%s", path);
	size = strchr(text, ':') ? 16 : 4;
	networks = strchr(text, '/');
	parse_entries(text, size, &entries);
	count = entries.size / sizeof(*entry);

	load_programs(1, count, size);
	create_filter(1);
	if (load_list("l", text))
		errx(1, "%s", kbloom_error());
	kb_for_each(entry, entries)
		put(networks ? "trie" : "hash", networks ? (const void *)entry : entry->addr, "");
	for (int listed = 0; listed < 2; listed++) {
		make_queries((void *)entries.data, count, size, listed);
		snprintf(title, sizeof(title), "check %s%s, %s", listed ? "listed" : "unlisted",
			 networks ? " against networks" : "", name);
		compare(title, size == 4 ? "our_check4" : "our_check6",
			networks ? "trie_check" : "hash_check",
			networks ? "BPF LPM trie" : "BPF hash map", listed, 0);
	}
}

int main(int argc, char **argv)
{
	if (argc == 2)
		test_filter(atoi(argv[1]));
	else if (argc == 3)
		check_list(argv[1], argv[2]);
	else
		errx(2, "usage: bpf_kfunc KEYS | TITLE FILE");
	return 0;
}
