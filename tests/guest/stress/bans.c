// SPDX-License-Identifier: MIT
/*
 * Bans that come and go while lists are reloaded and swapped. "bad" always bans ANCHOR. The list
 * "trap" has no rule; tests/guest/stress/guest has iptables ban in it all that is sent to
 * 127.128/9.
 */
#include <arpa/inet.h>

#include "stress.h"

#define ANCHOR		"127.0.0.77"
#define BATCH		300
#define LONG_TIME	86400

void prepare_bans(void)
{
	EXPECT(!ban_one("bad", ANCHOR, LONG_TIME) && !load_list("trap", "192.0.2.1"));
}

static void random_entry(char text[INET6_ADDRSTRLEN], u64 *state)
{
	u32 bits = next_random(state);

	if (bits % 4 < 2)
		sprintf(text, "11.%u.%u.%u", bits >> 24, bits >> 16 & 255, bits >> 8 & 255);
	else
		sprintf(text, bits % 4 == 2 ? "2001:db8:%x::1" : "2001:%x::/32",
			bits >> 17 | 0x8000);
}

static int verdict_on(struct kbloom *list, const char *entry)
{
	return kbloom_check(list, entry, strcspn(entry, "/"), NULL);
}

static int count_commented(void *context, const struct kbloom_ban *ban)
{
	EXPECT(!*ban->comment || !strcmp(ban->comment, "batch"));
	*(u32 *)context += !!*ban->comment;
	return 0;
}

/* A ban holds until its unban, whoever rebuilds the table or replaces the list meanwhile. */
void change_bans(u64 *state)
{
	const char *name = random_below(state, 2) ? "bad" : "trap";
	u32 count = 1 + random_below(state, BATCH), listed = 0, i;
	char entries[BATCH][INET6_ADDRSTRLEN];
	struct kbloom_bans *bans;
	struct kbloom *list;

	EXPECT(!kbloom_bans_new(&bans) && !kbloom_open(&list, name, KBLOOM_READ));
	for (i = 0; i < count; i++) {
		random_entry(entries[i], state);
		EXPECT(!kbloom_bans_add(bans, entries[i], strlen(entries[i]), LONG_TIME, "batch"));
	}
	EXPECT(!kbloom_ban(name, bans));
	EXPECT(!kbloom_each_ban(name, count_commented, &listed) && listed && listed <= count);
	for (i = 0; i < count; i++)
		EXPECT(verdict_on(list, entries[i]) == BLOOM_BLOCKED);
	EXPECT(!kbloom_unban(name, bans));
	for (i = 0; i < count; i++)
		EXPECT(verdict_on(list, entries[i]) == BLOOM_CLEAR);
	kbloom_close(list);
	kbloom_bans_free(bans);
}

void send_to_trap(u64 *state)
{
	struct sockaddr_in to = { AF_INET, htons(7) };
	int udp = socket(AF_INET, SOCK_DGRAM, 0);
	struct bloom_ban_stats stats;

	for (u32 i = 0; i < 50; i++) {
		EXPECT(send_to(udp, 77, 9, "x", 1) == -EPERM);
		to.sin_addr.s_addr = htonl(0x7f800000 | random_below(state, 1 << 22));
		sendto(udp, "x", 1, MSG_DONTWAIT, (void *)&to, sizeof(to));
	}
	close(udp);
	EXPECT(!kbloom_ban_stats("trap", &stats) && stats.bans <= stats.added);
}
