// SPDX-License-Identifier: MIT
/*
 * A fast path for the lines that make up the largest lists:
 *
 *	192.0.2.1	192.0.2.0/24	192.0.2.1<TAB>7
 *
 * It takes a line only if kb_parse_line() would take all of it unchanged, and stops at any other.
 * The places of an address's dots select one of 81 byte shuffles, which lines its digits up so that
 * one multiplication converts all four numbers. Without SSSE3 it takes nothing.
 */
#include "lines.h"

#ifdef __x86_64__
#include <tmmintrin.h>

/* No line that is taken is longer than this, and no load reaches further. */
constexpr size_t LOOKAHEAD = 32;
constexpr size_t MAX_COUNT_DIGITS = 9;
constexpr size_t BATCH = 256;

/**
 * struct layout - one way to spell an address
 * @shuffle: moves each number's digits into a 32-bit lane: hundreds, tens, ones and a zero
 * @ends: a bit for the byte after each of the four numbers
 */
struct layout {
	__m128i shuffle;
	u32 ends;
};

static struct layout layouts[256];
static bool usable;

/* The multiplier was found by trial. It gives each of the 81 layouts a slot of its own. */
static struct layout *slot_of(u32 ends)
{
	return &layouts[ends * 0x56af0e45 >> 24];
}

static void __attribute__((__constructor__)) make_layouts(void)
{
	for (u32 number = 0; number < 81; number++) {
		u32 ends = 0, at = 0, lengths = number;
		u8 shuffle[16];

		/* The first number goes to the last lane, since it is the most significant. */
		memset(shuffle, 0x80, sizeof(shuffle));
		for (u32 lane = 4; lane--; lengths /= 3) {
			for (u32 place = lengths % 3; place < 3; place++)
				shuffle[4 * lane + place] = at++;
			ends |= 1U << at++;
		}
		*slot_of(ends) = (struct layout){ _mm_loadu_si128((void *)shuffle), ends };
	}
	__builtin_cpu_init();
	usable = __builtin_cpu_supports("ssse3");
}

#define WITH_SSSE3 __attribute__((__target__("ssse3")))

/* Returns the end of the address at @at, or nullptr if there is none. */
static __always_inline WITH_SSSE3 const char *read_address(const char *at, u32 *addr)
{
	__m128i text = _mm_loadu_si128((const void *)at), numbers;
	__m128i digits = _mm_sub_epi8(text, _mm_set1_epi8('0'));
	u32 is_digit = _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_min_epu8(digits, _mm_set1_epi8(9)),
							digits));
	u32 is_dot = _mm_movemask_epi8(_mm_cmpeq_epi8(text, _mm_set1_epi8('.')));
	/* Adding one carries up to the first byte that is neither. */
	u32 after = (is_digit | is_dot) + 1, ends = ~is_digit & (after ^ (after - 1));
	const struct layout *layout = slot_of(ends);

	if (unlikely(layout->ends != ends))
		return nullptr;
	numbers = _mm_maddubs_epi16(_mm_shuffle_epi8(digits, layout->shuffle),
				    _mm_set1_epi32(1 << 16 | 10 << 8 | 100));
	numbers = _mm_madd_epi16(numbers, _mm_set1_epi16(1));
	if (unlikely(_mm_movemask_epi8(_mm_cmpgt_epi32(numbers, _mm_set1_epi32(255)))))
		return nullptr;
	*addr = _mm_cvtsi128_si32(_mm_shuffle_epi8(numbers, _mm_set1_epi32(0x0c080400)));
	return at + __builtin_ctz(after);
}

/* Widens @range to the network whose length is at @at. Returns the length's end, or nullptr. */
static __always_inline const char *read_length(const char *at, struct kb_ipv4_range *range)
{
	u32 bits = (u8)(*at++ - '0'), hosts;

	if (bits <= 9 && bloom_is_digit(*at))
		bits = 10 * bits + *at++ - '0';
	else if (bits > 9)
		return nullptr;
	if (bits < 8 || bits > 32)
		return nullptr;
	hosts = (u64)U32_MAX >> bits;
	range->last |= hosts;
	return range->first & hosts ? nullptr : at;
}

/* Returns the start of the next line, or nullptr if this one is not for the fast path. */
static __always_inline WITH_SSSE3 const char *read_line(const char *at, struct kb_ipv4_range *range)
{
	at = read_address(at, &range->first);
	if (!at)
		return nullptr;
	range->last = range->first;
	if (*at == '\n')
		return at + 1;
	if (*at == '/') {
		at = read_length(at + 1, range);
		if (!at)
			return nullptr;
	} else if (*at == '\t') {
		for (const char *tab = at++; bloom_is_digit(*at) && at <= tab + MAX_COUNT_DIGITS;)
			at++;
	}
	at += *at == '\r';
	return *at == '\n' ? at + 1 : nullptr;
}

/* Returns the number of lines that it has moved from @text to @ranges. */
static WITH_SSSE3 size_t read_batch(struct text *text, bool keep_private,
				    struct kb_ipv4_range ranges[static BATCH])
{
	struct kb_ipv4_range *to = ranges, range;
	const char *at = text->at, *last, *next;

	if (text_len(*text) < LOOKAHEAD)
		return 0;
	for (last = text->end - LOOKAHEAD; at <= last && to < ranges + BATCH; at = next) {
		next = read_line(at, &range);
		if (!next || (kb_partly_private[range.first >> 24] && !keep_private))
			break;
		*to++ = range;
	}
	text->at = at;
	return to - ranges;
}

long kb_take_ipv4_lines(struct kb_parser *parser, struct text *text)
{
	struct kb_ipv4_range ranges[BATCH] __uninitialized;
	size_t count = BATCH;
	long lines = 0;
	int err;

	if (!usable || !parser->take_ipv4 || parser->verbatim)
		return 0;
	for (; count == BATCH; lines += count) {
		count = read_batch(text, parser->keep_private, ranges);
		err = count ? parser->take_ipv4(parser, ranges, count) : 0;
		if (err)
			return err;
	}
	return lines;
}
#else
long kb_take_ipv4_lines(struct kb_parser *parser, struct text *text)
{
	return 0;
}
#endif
