// SPDX-License-Identifier: MIT
/* The filters, indices and searches of address tables, and the fast path that reads them. */
#include "entry/lines.h"
#include "list/set_builder.h"

/* This comes last, since cmocka's macro skip() would hide the parser's function. */
#include "model/check.h"
#include "shared/blocklist/fast_path.h"

/* Returns a number of up to @bits bits. Small ones are as likely as large ones. */
static u64 any_size(u64 *state, unsigned int bits)
{
	return next_random(state) >> (64 - bits) >> random_below(state, bits);
}

static struct bloom_addr advance(struct bloom_addr addr, u64 *state, unsigned int bits)
{
	u64 step = any_size(state, min_t(unsigned int, bits, 64));

	if (bits > 64 && random_below(state, 2))
		addr.hi += any_size(state, bits - 64);
	addr.lo += step;
	addr.hi += addr.lo < step;
	return addr;
}

/* Makes up to @count disjoint ranges in @space, with gaps and widths of up to @bits bits. */
static u32 make_ranges(struct bloom_range *ranges, u32 count, struct bloom_range space,
		       unsigned int bits, u64 *state)
{
	struct bloom_addr next = space.first, last;
	u32 made = 0;

	while (made < count) {
		last = random_below(state, 2) ? next : advance(next, state, bits);
		if (bloom_addr_less(last, next) || bloom_addr_less(space.last, last))
			last = space.last;
		ranges[made++] = (struct bloom_range){ next, last };
		next = advance(kb_addr_step(last, 1), state, bits);
		if (!bloom_addr_less(last, next) || bloom_addr_less(space.last, next))
			break;
	}
	return made;
}

static void expect(test_context *test, const struct bloom_list *list, struct bloom_addr addr,
		   const struct bloom_range *entry)
{
	const struct bloom_query query = { addr, .has_addr = true };
	struct bloom_match match = {};

	bloom_list_explain(list, &query, false, &match);
	CHECK_MSG((match.verdict == BLOOM_BLOCKED) == !!entry, "%llx:%llx", addr.hi, addr.lo);
	if (bloom_addr_is_ipv4(addr))
		CHECK_EQ(bloom_list_blocks_address(list, addr, true), !!entry);
	CHECK_EQ(bloom_list_blocks_address(list, addr, false), !!entry);
	if (!entry)
		return;
	CHECK(bloom_addr_equal(bloom_addr_get(match.first), entry->first));
	CHECK(bloom_addr_equal(bloom_addr_get(match.last), entry->last));
}

static void check_ranges(test_context *test, const struct bloom_range *ranges, u32 count)
{
	struct bloom_list *list = bloom_list_alloc(NULL);
	struct kb_set_builder builder = {};
	struct bloom_addr before, after;
	u32 i;

	CHECK_EQ(kb_set_builder_add_source(&builder, "ranges"), 0);
	/* The step is a prime above any count, so this adds each range once, out of order. */
	for (i = 0; i < count; i++) {
		const struct kb_entry entry = { .range = ranges[i * 1000003ULL % count] };

		CHECK_EQ(kb_set_builder_add(&builder, &entry, 0), 0);
	}
	CHECK_EQ(kb_set_builder_finish(&builder, list, BLOOM_RANK_BLOCK, 0), 0);

	for (i = 0; i < count; i++) {
		before = kb_addr_step(ranges[i].first, -1);
		after = kb_addr_step(ranges[i].last, 1);
		expect(test, list, ranges[i].first, &ranges[i]);
		expect(test, list, ranges[i].last, &ranges[i]);
		if (!bloom_addr_equal(before, ranges[(i + count - 1) % count].last))
			expect(test, list, before, NULL);
		if (!bloom_addr_equal(after, ranges[(i + 1) % count].first))
			expect(test, list, after, NULL);
	}
	list->body.ops->free(&list->body);
}

static void check_space(test_context *test, struct bloom_range space, unsigned int most_bits)
{
	constexpr u32 MOST = 600000;
	struct bloom_range *ranges = calloc(MOST, sizeof(*ranges));
	u64 state = most_bits;
	u32 round, count;

	for (round = 0; round < 300; round++) {
		count = make_ranges(ranges, 1 + any_size(&state, 12), space,
				    1 + random_below(&state, most_bits), &state);
		check_ranges(test, ranges, count);
	}
	/* Large tables get smaller filters and indices. */
	count = make_ranges(ranges, MOST, space, most_bits - 20, &state);
	check_ranges(test, ranges, count);
	free(ranges);
}

TEST(ipv4_entries_are_found_to_their_edges)
{
	check_space(test, (struct bloom_range){ BLOOM_IPV4(0), BLOOM_IPV4(U32_MAX) }, 32);
}

TEST(ipv6_entries_are_found_to_their_edges)
{
	check_space(test, (struct bloom_range){ { 0, 1ULL << 48 }, { U64_MAX, U64_MAX } }, 128);
	check_space(test, (struct bloom_range){ { 1ULL << 61, 0 }, { U64_MAX, U64_MAX } }, 70);
}

/* Writes a line that is nearly always a plain IPv4 entry, or one byte away from it. */
static char *write_line(char *to, u64 *state)
{
	static const char noise[] = "0123456789./\t\r -,:a#\xb0";
	u32 bits = 4 + random_below(state, 30), addr = next_random(state), i;
	bool network = !random_below(state, 3);
	char *start = to;

	addr &= network && bits < 32 ? ~(U32_MAX >> bits) : U32_MAX;
	for (i = 0; i < 4; i++, addr <<= 8)
		to += sprintf(to, "%s%0*u", i ? "." : "", 3 * !random_below(state, 9),
			      addr >> 24 >> (network ? 0 : random_below(state, 8)));
	if (network)
		to += sprintf(to, "/%u", bits);
	else if (!random_below(state, 4))
		to += sprintf(to, "\t%llu", any_size(state, 40));
	to += !random_below(state, 16);
	if (!random_below(state, 4) || !to[-1])
		start[to[-1] ? random_below(state, to - start) : to - 1 - start] =
			noise[random_below(state, sizeof(noise) - 1)];
	return stpcpy(to, random_below(state, 8) ? "\n" : "\r\n");
}

static int take_range(struct kb_parser *parser, const struct kb_entry *entry)
{
	memcpy(parser->scratch, &entry->range, sizeof(entry->range));
	return 0;
}

static int take_ranges(struct kb_parser *parser, const struct kb_ipv4_range *ranges, size_t count)
{
	return take_range(parser, &(struct kb_entry){
		.range = { BLOOM_IPV4(ranges->first), BLOOM_IPV4(ranges->last) },
	});
}

TEST(the_fast_path_takes_a_line_only_as_the_parser_would)
{
	static struct kb_parser fast = { .take_ipv4 = take_ranges }, slow = { .take = take_range };
	constexpr u32 LINES = 300000;
	struct text text, line;
	u32 taken = 0, i;
	u64 state = 1;

	for (i = 0; i < LINES; i++) {
		char bytes[100] = {};

		line = (struct text){ bytes, write_line(bytes, &state) };
		text = (struct text){ bytes, bytes + sizeof(bytes) };
		fast.keep_private = slow.keep_private = i % 2;
		if (!kb_take_ipv4_lines(&fast, &text))
			continue;
		taken++;
		CHECK(text.at == line.end);
		line.end -= 1 + (line.end[-2] == '\r');
		CHECK_MSG(kb_parse_line(&slow, line) == KBLOOM_LINE_TAKEN &&
				  !memcmp(fast.scratch, slow.scratch, sizeof(struct bloom_range)),
			  "%s", bytes);
	}
	if (!BLOOM_X86_64)
		skip();
	CHECK_MSG(taken > LINES / 2, "only %u lines", taken);
}

SUITE("addresses",
	CASE(the_fast_path_takes_a_line_only_as_the_parser_would),
	CASE(ipv4_entries_are_found_to_their_edges),
	CASE(ipv6_entries_are_found_to_their_edges));
