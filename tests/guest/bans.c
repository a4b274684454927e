// SPDX-License-Identifier: MIT
/* Bans in the kernel and in a kept folder. A reboot is a new namespace, and saves nothing first. */
#include <sys/stat.h>

#include "start.h"

#define HOSTS		64	/* 192.0.2.0/26 */
#define NODES		(2 * HOSTS)
#define TICK		10000	/* seconds; far more than the test takes */
#define JOURNAL		"state/list.bans"

/**
 * struct model - what the list must say
 * @now: in ticks
 * @ends: for each network, numbered as in a binary heap, the first tick at which it is not banned
 * @typed_allow: a bit for each host that was allowed by hand
 * @feed: a bit for each host that the feed blocks
 */
struct model {
	u32 now;
	u32 ends[NODES];
	u64 typed_allow;
	u64 feed;
};

static void reboot(test_context *test)
{
	CHECK(enter_namespace());
	CHECK_EQ(kbloom_restore("state", true, nullptr), 0);
}

static void start_keeping(test_context *test)
{
	char folder[] = "/run/tmp/bans-XXXXXX";

	CHECK(mkdtemp(folder) && !chdir(folder));
	reboot(test);
	CHECK_EQ(load_list("list", "203.0.113.1"), 0);
}

/* The other suites name files by their paths in the checkout. */
static int remember_folder(void **state)
{
	*state = get_current_dir_name();
	return !*state;
}

static int return_to_folder(void **state)
{
	int err = chdir(*state);

	free(*state);
	return err;
}

static void set_clock_forward(long seconds)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	now.tv_sec += seconds;
	clock_settime(CLOCK_REALTIME, &now);
}

static const char *node_text(u32 node)
{
	static char text[32];
	u32 depth = fls64(node) - 1;

	sprintf(text, "192.0.2.%u/%u", (node << (6 - depth)) % HOSTS, 26 + depth);
	return text;
}

static int verdict_on(const char *query)
{
	struct kbloom *list;
	int ret = kbloom_open(&list, "list", KBLOOM_READ);

	if (!ret)
		ret = kbloom_check(list, query, strlen(query), nullptr);
	kbloom_close(list);
	return ret;
}

/* The packet path has lookups of its own, so a rule for the list is asked too. */
static void check_model(test_context *test, const struct model *model)
{
	int sock = socket(AF_INET, SOCK_DGRAM, 0), expected;
	struct sockaddr_in to = { AF_INET, htons(9) };
	char text[32];

	CHECK(!setsockopt(sock, SOL_SOCKET, SO_BINDTODEVICE, "lo", 3));
	for (u32 host = 0; host < HOSTS; host++) {
		expected = model->feed >> host & 1 ? BLOOM_BLOCKED : BLOOM_CLEAR;
		for (u32 node = HOSTS + host; node; node /= 2)
			if (model->ends[node] > model->now)
				expected = BLOOM_BLOCKED;
		if (model->typed_allow >> host & 1)
			expected = BLOOM_ALLOWED;
		sprintf(text, "192.0.2.%u", host);
		CHECK_MSG(verdict_on(text) == expected, "%s at tick %u", text, model->now);
		to.sin_addr.s_addr = htonl(0xc0000200 + host);
		CHECK_EQ(sendto(sock, "", 0, 0, (void *)&to, sizeof(to)) && errno == EPERM,
			 expected == BLOOM_BLOCKED);
	}
	close(sock);
}

static void change_bans(test_context *test, struct model *model, u64 *state, bool lifts)
{
	for (u32 count = 1 + random_below(state, 8); count; count--) {
		u32 node = 2 + random_below(state, NODES - 2), ticks = 1 + random_below(state, 4);

		CHECK_EQ(ban_one("list", node_text(node), lifts ? 0 : ticks * TICK - TICK / 2), 0);
		model->ends[node] = lifts ? 0 : max_t(u32, model->ends[node], model->now + ticks);
	}
}

static void change_list(test_context *test, struct model *model, u64 *state)
{
	u32 fed = random_below(state, HOSTS), allowed = random_below(state, HOSTS);
	enum kbloom_edit edit = model->typed_allow >> allowed & 1 ? KBLOOM_FORGET : KBLOOM_ALLOW;
	const char *entry;

	CHECK_EQ(load_list("list", node_text(HOSTS + fed)), 0);
	model->feed = 1ULL << fed;
	entry = node_text(HOSTS + allowed);
	CHECK_EQ(kbloom_edit("list", edit, &entry, 1), 0);
	model->typed_allow ^= 1ULL << allowed;
	CHECK_EQ(kbloom_save("state", (const char *[]){ "list", nullptr }, nullptr), 0);
}

TEST(bans_reloads_and_reboots_agree_with_the_model)
{
	struct bloom_rule_spec rule = { "list", .hook = BLOOM_HOOK_OUTPUT,
					.matches = BLOOM_MATCH_DST };
	struct model model = {};
	u64 state = 1;

	start_keeping(test);
	CHECK_EQ(kbloom_rule_add(&rule), 1);
	CHECK_EQ(kbloom_save("state", nullptr, nullptr), 0);
	for (u32 step = 0; step < 80; step++) {
		u32 choice = random_below(&state, 40);

		if (choice < 24) {
			change_bans(test, &model, &state, choice >= 16);
		} else if (choice < 28) {
			change_list(test, &model, &state);
		} else if (choice < 39) {
			/* The machine is off for a tick, or for no time. */
			model.now += choice % 2;
			set_clock_forward(choice % 2 * TICK);
			reboot(test);
		} else {
			CHECK_EQ(kbloom_unban_all("list"), 0);
			memset(model.ends, 0, sizeof(model.ends));
		}
		check_model(test, &model);
	}
	set_clock_forward(-(long)model.now * TICK);
}

static off_t journal_size(void)
{
	struct stat st = {};

	stat(JOURNAL, &st);
	return st.st_size;
}

/* A power cut leaves a part of the last record, which may be followed by zeroes. */
TEST(a_torn_journal_opens_and_takes_more_bans)
{
	off_t whole, size;

	start_keeping(test);
	CHECK_EQ(ban_one("list", "192.0.2.1", TICK), 0);
	for (int torn = 1; torn < 68; torn += 6) {
		whole = journal_size();
		CHECK_EQ(ban_one("list", "192.0.2.2", TICK), 0);
		size = journal_size();
		CHECK(size > whole + torn && !truncate(JOURNAL, whole + torn));
		CHECK(torn % 4 == 1 || !truncate(JOURNAL, size));

		reboot(test);
		CHECK_EQ(verdict_on("192.0.2.1"), BLOOM_BLOCKED);
		CHECK_EQ(ban_one("list", "192.0.2.3", TICK), 0);
		reboot(test);
		CHECK_EQ(verdict_on("192.0.2.3"), BLOOM_BLOCKED);
		CHECK_EQ(ban_one("list", "192.0.2.3", 0), 0);
	}
	CHECK(access(JOURNAL ".damaged.1", F_OK));
}

TEST(the_journal_stays_small_while_bans_come_and_go)
{
	off_t largest = 0;

	start_keeping(test);
	CHECK_EQ(ban_one("list", "192.0.2.1", TICK), 0);
	for (int i = 0; i < 2100; i++) {
		CHECK_EQ(ban_one("list", "192.0.2.2", i % 2 ? 0 : TICK), 0);
		largest = max_t(off_t, largest, journal_size());
	}
	CHECK(largest > 60000 && largest < 70000);
	reboot(test);
	CHECK(verdict_on("192.0.2.1") == BLOOM_BLOCKED && verdict_on("192.0.2.2") == BLOOM_CLEAR);
}

#define IN_FOLDER(name) cmocka_unit_test_setup_teardown(name, remember_folder, return_to_folder)

SUITE("bans",
	IN_FOLDER(bans_reloads_and_reboots_agree_with_the_model),
	IN_FOLDER(a_torn_journal_opens_and_takes_more_bans),
	IN_FOLDER(the_journal_stays_small_while_bans_come_and_go));
