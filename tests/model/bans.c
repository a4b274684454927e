// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The table of bans against a plain array, with a clock that the test moves. */
#include "check.h"
#include "shared/blocklist/bans.h"

#define PREFIXES	400
#define BATCH		40

/* Times are multiples of this, so the real clock cannot reach the next while a test runs. */
#define TICK		10000

/* The comment numbered n starts at n * BLOOM_COMMENT_ALIGN. */
static const char comments[4][BLOOM_COMMENT_ALIGN] = { "", "one", "two", "three" };

/**
 * struct model - what the table must say
 * @bans: the table
 * @now: in ticks
 * @prefixes: all that are ever banned; they differ, and many lie within others
 * @ends: for each, the first tick at which it is not banned
 * @comments: for each, the number of its comment
 * @batch: room for a batch
 * @listed: room for a listing
 */
struct model {
	struct bloom_bans *bans;
	u32 now;
	struct bloom_prefix prefixes[PREFIXES];
	u32 ends[PREFIXES];
	u8 comments[PREFIXES];
	struct bloom_ban batch[BATCH];
	struct bloom_ban listed[PREFIXES];
};

/* Few of the bits vary, so that networks and addresses meet. */
static struct bloom_addr random_addr(u64 *state)
{
	u64 bits = next_random(state);

	if (bits & 1)
		return BLOOM_IPV4(bits >> 32 & 0xc0810113);
	return (struct bloom_addr){ next_random(state) & 0xa000800100010001ULL,
				    bits & 0x8000000100000006ULL };
}

static int index_of(const struct model *model, u32 count, struct bloom_prefix prefix)
{
	while (count--)
		if (model->prefixes[count].len == prefix.len &&
		    bloom_addr_equal(model->prefixes[count].addr, prefix.addr))
			return count;
	return -1;
}

static void choose_prefixes(struct model *model, u64 *state, u32 widest)
{
	struct bloom_prefix prefix;
	u32 count = 0, bits;

	while (count < PREFIXES) {
		prefix.addr = random_addr(state);
		bits = bloom_addr_is_ipv4(prefix.addr) ? 32 : 128;
		prefix.len = random_below(state, 4) ? 128 :
			     128 - random_below(state, bits * widest / 4 + 1);
		prefix.addr = bloom_network(prefix.addr, prefix.len).first;
		if (index_of(model, count, prefix) < 0)
			model->prefixes[count++] = prefix;
	}
}

static struct bloom_ban ban_of(struct bloom_prefix prefix, u32 seconds, u32 comment)
{
	struct bloom_ban ban = { .prefix_len = prefix.len, .seconds = seconds,
				 .comment = comment * BLOOM_COMMENT_ALIGN };

	bloom_addr_put(prefix.addr, ban.addr);
	return ban;
}

static void ban_in_model(struct model *model, u32 i, u32 ticks, u32 comment)
{
	if (model->now + ticks < model->ends[i])
		return;
	if (comment || model->ends[i] <= model->now)
		model->comments[i] = comment;
	model->ends[i] = model->now + ticks;
}

static void change_batch(test_context *test, struct model *model, u64 *state, bool lifts)
{
	struct bloom_ban_batch batch = { model->batch, 1 + random_below(state, BATCH),
					 (const char *)comments, sizeof(comments) };
	u32 n, i, ticks, comment;

	for (n = 0; n < batch.count; n++) {
		i = random_below(state, PREFIXES);
		ticks = 1 + random_below(state, 6);
		comment = random_below(state, ARRAY_SIZE(comments));
		model->batch[n] = ban_of(model->prefixes[i], ticks * TICK - TICK / 2, comment);
		if (lifts)
			model->ends[i] = 0;
		else
			ban_in_model(model, i, ticks, comment);
	}
	CHECK_EQ((lifts ? bloom_bans_lift : bloom_bans_add)(model->bans, &batch), 0);
}

static int ban_as_packet(struct bloom_bans *bans, struct bloom_addr addr, u32 seconds, u32 most)
{
	int err;

	rcu_read_lock();
	err = bloom_bans_add_nowait(bans, addr, seconds, most);
	rcu_read_unlock();
	return err;
}

static int find(struct bloom_bans *bans, struct bloom_addr addr)
{
	int len;

	rcu_read_lock();
	len = bloom_bans_find(bans, addr);
	rcu_read_unlock();
	return len;
}

static void send_packet(test_context *test, struct model *model, u64 *state)
{
	u32 i = random_below(state, PREFIXES), ticks = 1 + random_below(state, 6);

	if (model->prefixes[i].len < 128)
		return;
	CHECK_EQ(bloom_bans_expect_packets(model->bans), 0);
	CHECK_EQ(ban_as_packet(model->bans, model->prefixes[i].addr, ticks * TICK - TICK / 2,
			       BLOOM_MAX_BANS), 0);
	ban_in_model(model, i, ticks, 0);
}

static void check_lookup(test_context *test, const struct model *model, struct bloom_addr addr)
{
	const struct bloom_prefix *prefix;
	int expected = -1, i;

	for (i = 0; i < PREFIXES; i++) {
		prefix = &model->prefixes[i];
		if (model->ends[i] > model->now &&
		    bloom_addr_is_ipv4(prefix->addr) == bloom_addr_is_ipv4(addr) &&
		    bloom_addr_equal(bloom_network(addr, prefix->len).first, prefix->addr))
			expected = max_t(int, expected, prefix->len);
	}
	CHECK_EQ(find(model->bans, addr), expected);
}

static void check_listing(test_context *test, struct model *model)
{
	struct bloom_ban_listing listing;
	const struct bloom_ban *ban;
	struct bloom_ban_stats stats;
	u32 count, live = 0;
	const char *text;
	int i;

	bloom_ban_listing_start(&listing, model->bans);
	count = bloom_ban_listing_read(&listing, model->listed, PREFIXES);
	bloom_ban_listing_comments(&listing, &text);
	for (ban = model->listed; ban < model->listed + count; ban++) {
		i = index_of(model, PREFIXES,
			     (struct bloom_prefix){ bloom_addr_get(ban->addr), ban->prefix_len });
		CHECK(i >= 0);
		CHECK_EQ(model->now + DIV_ROUND_UP(ban->seconds, TICK), model->ends[i]);
		CHECK(!strcmp(ban->comment ? text + ban->comment : "",
			      comments[model->comments[i]]));
	}
	bloom_ban_listing_end(&listing);

	for (i = 0; i < PREFIXES; i++)
		live += model->ends[i] > model->now;
	bloom_bans_describe(model->bans, &stats);
	CHECK_EQ(count, live);
	CHECK_EQ(stats.bans, live);
}

static void take_step(test_context *test, struct model *model, u64 *state, bool packets)
{
	u32 choice = random_below(state, 100);

	if (choice < 55) {
		change_batch(test, model, state, choice >= 35);
	} else if (choice < 70 && packets) {
		send_packet(test, model, state);
	} else if (choice < 92) {
		model->now++;
		model->bans->epoch += TICK;
	} else if (choice < 99) {
		check_listing(test, model);
	} else {
		bloom_bans_lift_all(model->bans);
		memset(model->ends, 0, sizeof(model->ends));
	}
}

TEST(bans_unbans_and_time_agree_with_the_model)
{
	struct model *model = bloom_zalloc(sizeof(*model));
	u32 seed, step, i;
	u64 state;

	CHECK(model);
	for (seed = 0; seed < SCALED(4, 24); seed++) {
		state = seed;
		memset(model, 0, sizeof(*model));
		model->bans = bloom_bans_alloc(CHARGE);
		CHECK(model->bans);
		choose_prefixes(model, &state, 1 + seed % 4);
		for (step = 0; step < SCALED(100, 500); step++) {
			take_step(test, model, &state, seed % 3 == 1);
			for (i = 0; i < 20; i++)
				check_lookup(test, model, random_addr(&state));
		}
		check_listing(test, model);
		bloom_bans_put(model->bans);
	}
	bloom_free(model);
}

static int add_one(struct bloom_bans *bans, struct bloom_ban ban)
{
	return bloom_bans_add(bans, &(struct bloom_ban_batch){ &ban, 1, (const char *)comments,
							       sizeof(comments) - 8 });
}

static struct bloom_ban host(u32 number, u32 seconds)
{
	return ban_of((struct bloom_prefix){ BLOOM_IPV4(scatter(number)), 128 }, seconds, 0);
}

TEST(a_bad_ban_spoils_its_whole_batch)
{
	const struct bloom_ban bad[] = {
		host(2, 0),
		host(2, BLOOM_MAX_EXPIRE + 1),
		{ .prefix_len = 129, .seconds = 1 },
		{ .addr[15] = 1, .prefix_len = 127, .seconds = 1 },
		{ .prefix_len = 128, .seconds = 1, .comment = 1 },
		{ .prefix_len = 128, .seconds = 1, .comment = 16 },
		{ .prefix_len = 128, .seconds = 1, .comment = 8 },
	};
	struct bloom_ban pair[2] = { host(1, TICK) };
	struct bloom_ban_batch batch = { pair, 2, "\0......\0unending", 16 };
	struct bloom_bans *bans = bloom_bans_alloc(CHARGE);
	u32 i;

	for (i = 0; i < ARRAY_SIZE(bad); i++) {
		pair[1] = bad[i];
		CHECK_EQ(bloom_bans_add(bans, &batch), -EINVAL);
	}
	CHECK_EQ(find(bans, BLOOM_IPV4(scatter(1))), -1);
	CHECK_EQ(ban_as_packet(bans, BLOOM_IPV4(1), TICK, 100), -EINVAL);
	bloom_bans_put(bans);
}

TEST(a_full_table_refuses_packets_and_evicts_nothing)
{
	struct bloom_bans *bans = bloom_bans_alloc(CHARGE);
	struct bloom_ban_stats stats;
	u32 i;

	CHECK_EQ(bloom_bans_expect_packets(bans), 0);
	for (i = 0; i < 150; i++)
		CHECK_EQ(ban_as_packet(bans, BLOOM_IPV4(scatter(i)), TICK, 100),
			 i < 100 ? 0 : -ENOSPC);
	CHECK_EQ(ban_as_packet(bans, BLOOM_IPV4(scatter(0)), 2 * TICK, 100), 0);
	CHECK_EQ(add_one(bans, host(150, TICK)), 0);
	for (i = 0; i <= 150; i++)
		CHECK_EQ(find(bans, BLOOM_IPV4(scatter(i))), i < 100 || i == 150 ? 128 : -1);
	bloom_bans_describe(bans, &stats);
	CHECK(stats.bans == 101 && stats.added == 101 && stats.refused == 50);
	bloom_bans_put(bans);
}

TEST(memory_follows_the_bans_in_force)
{
	struct bloom_bans *bans = bloom_bans_alloc(CHARGE);
	struct bloom_ban_listing listing;
	u32 i;

	/* There are never more than 200 at a time. */
	for (i = 0; i < SCALED(3000, 100000); i++) {
		bans->epoch += i % 200 ? 0 : TICK;
		CHECK_EQ(add_one(bans, host(i, TICK / 2)), 0);
		CHECK(bloom_bans_bytes(bans) < 10000);
	}
	bans->epoch += TICK;
	bloom_ban_listing_start(&listing, bans);
	bloom_ban_listing_end(&listing);
	CHECK_EQ(bloom_bans_bytes(bans), 0);
	bloom_bans_put(bans);
}

SUITE("bans",
	CASE(bans_unbans_and_time_agree_with_the_model),
	CASE(a_bad_ban_spoils_its_whole_batch),
	CASE(a_full_table_refuses_packets_and_evicts_nothing),
	CASE(memory_follows_the_bans_in_force));
