// SPDX-License-Identifier: MIT
/* The commands for timed bans. */
#include <poll.h>

#include "input.h"
#include "show.h"

#define DURATION_HINT "write a time such as 90s, 10m, 1h30m or 7d, up to ten years"

/* A pipe may never end, so its entries are applied when it pauses, or else now and then. */
static constexpr int PAUSE_MS = 200;
static constexpr time_t PATIENCE_SECONDS = 2;

/* The heading of "blocklist bans", which "blocklist ban" passes over. */
static const char * const heading[] = { "entry", "left", "comment" };

/**
 * struct banner - one run of ban or unban
 * @list: the list
 * @lifts: whether it is unban
 * @seconds: the value of --for, or zero
 * @comment: the value of --comment, or NULL
 * @bans: the entries that have yet to be applied
 * @applied_at: when the last entries were applied, or the input was opened
 * @line: the number of the latest line of input
 */
struct banner {
	const char *list;
	bool lifts;
	u32 seconds;
	const char *comment;
	struct kbloom_bans *bans;
	time_t applied_at;
	u64 line;
};

struct word {
	const char *at;
	size_t len;
};

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static void skip_blanks(const char **at, const char *end)
{
	while (*at < end && is_blank(**at))
		++*at;
}

static struct word next_word(const char **at, const char *end)
{
	const char *start;

	skip_blanks(at, end);
	for (start = *at; *at < end && !is_blank(**at);)
		++*at;
	return (struct word){ start, *at - start };
}

static bool is_remark(struct word word)
{
	return !word.len || *word.at == '#' || *word.at == ';';
}

static bool is_word(struct word word, const char *text)
{
	return word.len == strlen(text) && !strncasecmp(word.at, text, word.len);
}

/* @rest is the line after its time. Too long a comment is cut just above the limit, and refused. */
static const char *comment_in(const char *rest, const char *end, char text[BLOOM_COMMENT_SIZE + 1])
{
	skip_blanks(&rest, end);
	while (end > rest && is_blank(end[-1]))
		end--;
	if (rest == end)
		return nullptr;
	*(char *)mempcpy(text, rest, min_t(size_t, end - rest, BLOOM_COMMENT_SIZE)) = '\0';
	return text;
}

static enum status fail_at_line(const struct banner *banner, const char *message)
{
	return fail("standard input:%llu: %s", banner->line, message);
}

/* A line is ENTRY [TIME [COMMENT]]. A time needs its unit, since lists put counts in that place. */
static enum status take_line(struct banner *banner, const char *at, const char *end)
{
	const char *comment = nullptr;
	char text[BLOOM_COMMENT_SIZE + 1];
	struct word entry = next_word(&at, end), left = next_word(&at, end);
	u32 seconds = banner->seconds;

	if (is_remark(entry) || (is_word(entry, heading[0]) && is_word(left, heading[1])))
		return STATUS_OK;
	if (!is_remark(left)) {
		seconds = kbloom_parse_duration(left.at, left.len);
		if (!seconds || left.at[left.len - 1] <= '9')
			return fail_at_line(banner,
					    "only a time and a comment may follow the entry; "
					    DURATION_HINT);
		comment = comment_in(at, end, text);
	}
	if (!seconds && !banner->lifts)
		return fail_at_line(banner, "no time follows the entry, and --for is not given");
	if (kbloom_bans_add(banner->bans, entry.at, entry.len, seconds, comment ?: banner->comment))
		return fail_at_line(banner, kbloom_error());
	return STATUS_OK;
}

static enum status apply(struct banner *banner)
{
	return check_list((banner->lifts ? kbloom_unban : kbloom_ban)(banner->list, banner->bans));
}

static enum status apply_if_paused(struct banner *banner, const struct input *input)
{
	if (!input->live || input->ended)
		return STATUS_OK;
	if (llabs(time(nullptr) - banner->applied_at) < PATIENCE_SECONDS &&
	    poll(&(struct pollfd){ input->fd, POLLIN }, 1, PAUSE_MS))
		return STATUS_OK;
	if (apply(banner))
		return STATUS_ERROR;
	banner->applied_at = time(nullptr);
	kbloom_bans_free(banner->bans);
	return check(kbloom_bans_new(&banner->bans));
}

static enum status take_input(struct banner *banner)
{
	struct input input;
	enum status status = input_open(&input, "-", true);

	banner->applied_at = time(nullptr);
	while (!status && !(status = input_next(&input)) && input.run_size) {
		const char *at = input.run, *end = at + input.run_size;

		while (!status && at < end) {
			const char *line = at;
			size_t len = input_line(&at, end);

			banner->line++;
			status = take_line(banner, line, line + len);
		}
		if (!status)
			status = apply_if_paused(banner, &input);
	}
	input_close(&input);
	return status;
}

static enum status take_operands(struct banner *banner, const struct args *args)
{
	for (int i = 1; i < args->count; i++)
		if (check(kbloom_bans_add(banner->bans, args->words[i], strlen(args->words[i]),
					  banner->seconds, banner->comment)))
			return STATUS_ERROR;
	return STATUS_OK;
}

static enum status run(struct banner *banner, const struct args *args)
{
	enum status status = check(kbloom_bans_new(&banner->bans));

	if (!status)
		status = args->count > 1 ? take_operands(banner, args) : take_input(banner);
	if (!status)
		status = apply(banner);
	kbloom_bans_free(banner->bans);
	return status;
}

enum status cmd_ban(const struct args *args)
{
	const char *time = args->value[OPT_FOR];
	struct banner banner = {
		.list = args->words[0],
		.seconds = time ? kbloom_parse_duration(time, strlen(time)) : 0,
		.comment = args->value[OPT_COMMENT],
	};

	if (time && !banner.seconds)
		return fail("--for cannot be \"%s\"; " DURATION_HINT, time);
	if (!time && args->count > 1)
		return fail("a ban needs --for; \"blocklist block\" blocks for ever");
	return run(&banner, args);
}

enum status cmd_unban(const struct args *args)
{
	if (!(args->given & OPT(ALL)))
		return run(&(struct banner){ .list = args->words[0], .lifts = true }, args);
	if (args->count > 1)
		return fail("--all lifts every ban, so it takes no ENTRY");
	return check_list(kbloom_unban_all(args->words[0]));
}

/* The bans are printed as they come, since a table of a million JSON objects takes a gigabyte. */
static int print_row(void *context, const struct kbloom_ban *ban)
{
	char left[KBLOOM_WORD_SIZE], comment[SAFE_TEXT_SIZE];
	u64 *printed = context;

	if (!(*printed)++)
		printf("%-19s %-13s %s\n", heading[0], heading[1], heading[2]);
	printf(*ban->comment ? "%-19s %-13s %s\n" : "%-19s %s%s\n", ban->entry,
	       kbloom_format_duration(ban->seconds, left), safe_text(comment, ban->comment));
	return ferror(stdout);
}

static int print_object(void *context, const struct kbloom_ban *ban)
{
	json_object *object = json_object_new_object();
	char comment[SAFE_TEXT_SIZE];
	u64 *printed = context;

	put_text(object, heading[0], ban->entry);
	put_count(object, heading[1], ban->seconds);
	put_text(object, heading[2], safe_text(comment, ban->comment));
	printf("%s\n  %s", (*printed)++ ? "," : "[",
	       json_object_to_json_string_ext(object, JSON_C_TO_STRING_SPACED |
						      JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(object);
	return ferror(stdout);
}

enum status cmd_bans(const struct args *args)
{
	bool json = args->given & OPT(JSON);
	u64 printed = 0;
	int ret = kbloom_each_ban(args->words[0], json ? print_object : print_row, &printed);

	if (ret > 0)
		note_write_error();
	if (!ret && json)
		puts(printed ? "\n]" : "[]");
	return check(ret);
}
