// SPDX-License-Identifier: MIT
/* Spans of time as text, such as "1h30m". This is part of the iptables extension too. */
#include "kbloom.h"
#include "port.h"

static const struct unit {
	char letter;
	u32 seconds;
} units[] = { { 'w', 7 * 86400 }, { 'd', 86400 }, { 'h', 3600 }, { 'm', 60 }, { 's', 1 } };

__u32 kbloom_parse_duration(const char *text, size_t len)
{
	const struct unit *unit = units, *none = units + ARRAY_SIZE(units);
	const char *at = text, *end = text + len, *digits;
	u64 total = 0, number;

	while (at < end) {
		for (digits = at, number = 0; at < end && *at >= '0' && *at <= '9'; at++)
			number = min_t(u64, 10 * number + *at - '0', U32_MAX);
		if (at == digits)
			return 0;
		if (at == end) {
			/* Only a number by itself may lack its unit: "1h30" could mean minutes. */
			total = digits == text ? number : 0;
			break;
		}
		while (unit < none && unit->letter != *at)
			unit++;
		if (unit == none)
			return 0;
		total += number * unit++->seconds;
		at++;
	}
	return total <= BLOOM_MAX_EXPIRE ? total : 0;
}

const char *kbloom_format_duration(__u32 seconds, char text[KBLOOM_WORD_SIZE])
{
	char *to = text;

	strcpy(text, "0s");
	/* Weeks are left out, since people count long bans in days. */
	for (const struct unit *unit = units + 1; seconds; unit++) {
		if (seconds >= unit->seconds)
			to += sprintf(to, "%u%c", seconds / unit->seconds, unit->letter);
		seconds %= unit->seconds;
	}
	return text;
}
