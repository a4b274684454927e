/* SPDX-License-Identifier: MIT */
/*
 * What bloomctl's files share: the parsed command line, exit statuses and the commands. The tool
 * reaches filters and lists only through <kbloom.h>. A function that returns STATUS_ERROR has
 * already printed the message. Only "filter" starts threads.
 *
 * To add a command, write its function and add a row to the table in main.c.
 */
#ifndef BLOOMCTL_CLI_H
#define BLOOMCTL_CLI_H

#include <kbloom.h>

#include "util.h"

/* Exit statuses, as grep's. */
enum status {
	STATUS_OK,
	STATUS_NO_MATCH,
	STATUS_ERROR,
};

enum option_id {
	OPT_CAPACITY,
	OPT_ERROR,
	OPT_GROW,
	OPT_MAX_BYTES,
	OPT_COUNTING,
	OPT_EXPIRE,
	OPT_BITS,
	OPT_HASHES,
	OPT_HASH,
	OPT_LIKE,
	OPT_NEW,
	OPT_INVERT,
	OPT_FIELD,
	OPT_COLUMN,
	OPT_CSV,
	OPT_DELIMITER,
	OPT_KEY,
	OPT_FORMAT,
	OPT_ORIGIN,
	OPT_INTERSECT,
	OPT_ALLOW,
	OPT_SUBDOMAINS,
	OPT_KEEP_PRIVATE,
	OPT_KEEP_WIDE,
	OPT_APPROXIMATE,
	OPT_DRY_RUN,
	OPT_FORCE,
	OPT_TYPED,
	OPT_FOR,
	OPT_COMMENT,
	OPT_ALL,
	OPT_HOOK,
	OPT_MATCH,
	OPT_ACTION,
	OPT_INTERFACE,
	OPT_UNLESS,
	OPT_FROM,
	OPT_NOT_FROM,
	OPT_PROTO,
	OPT_PORT,
	OPT_NEW_ONLY,
	OPT_IF_MARK,
	OPT_BEFORE,
	OPT_LOG,
	OPT_UNSET,
	OPT_KEEP,
	OPT_STOP,
	OPT_JSON,
	OPT_HELP,
	OPT_COUNT
};

#define OPT(name) (1ULL << OPT_##name)

/**
 * struct args - a command line
 * @given: OPT() of each option on it
 * @value: the text after each option that takes any
 * @allows: the text after each --allow, which alone may be repeated; ends with NULL
 * @words: the operands
 * @count: how many there are
 */
struct args {
	u64 given;
	const char *value[OPT_COUNT];
	const char **allows;
	char **words;
	int count;
};

/* What a command changes, and so what must be saved after it once "restore --keep" has run. */
enum change {
	CHANGES_FIRST = 1 << 0,		/* the object that the first operand names */
	CHANGES_SECOND = 1 << 1,
	CHANGES_RULES = 1 << 2,
};

struct command {
	const char *name;
	enum status (*run)(const struct args *args);
	int min_words;
	int max_words;
	u64 options;
	const char *usage;
	const char *summary;
	const char *example;
	enum change changes;
};

/* main.c: prints "bloomctl: " and the message to standard error, and returns STATUS_ERROR. */
enum status fail(const char *format, ...) __printf(1, 2);

/* Returns STATUS_OK, or for a negative @err prints the library's message and fails. */
enum status check(int err);

/* Keeps errno of a failed write to standard output, for the message at the end. */
void note_write_error(void);

/* options.c; the caller frees args->allows. */
enum status parse_args(const struct command *command, int argc, char **argv, struct args *args);
void print_options(u64 options);
const char *option_name(enum option_id id);

/* Leaves @number alone if the option is not given. */
enum status option_number(const struct args *args, enum option_id id, u64 max, u64 *number);
enum status option_delimiter(const struct args *args, char *delimiter);
enum status option_params(const struct args *args, struct bloom_params *params);

/* cmd_manage.c */
enum status cmd_create(const struct args *args);
enum status cmd_merge(const struct args *args);
enum status cmd_copy(const struct args *args);
enum status cmd_swap(const struct args *args);
enum status cmd_clear(const struct args *args);
enum status cmd_destroy(const struct args *args);

/* cmd_keys.c */
enum status cmd_build(const struct args *args);
enum status cmd_add(const struct args *args);
enum status cmd_test(const struct args *args);
enum status cmd_remove(const struct args *args);

/* cmd_filter.c */
enum status cmd_filter(const struct args *args);

/* cmd_show.c */
bool is_damaged(const char *name);
enum status cmd_calc(const struct args *args);
enum status cmd_list(const struct args *args);
enum status cmd_info(const struct args *args);

/* cmd_load.c */
enum status cmd_load(const struct args *args);

/* list_preview.c: the widest entries of @list, and how it differs from @old, which may be NULL. */
void preview_list(struct kbloom *list, struct kbloom *old);

/* cmd_blocklist.c */
enum status cmd_check(const struct args *args);
enum status cmd_block(const struct args *args);
enum status cmd_allow(const struct args *args);
enum status cmd_forget(const struct args *args);
enum status cmd_dump(const struct args *args);

/* As check(), but says how to start a list that is missing. */
enum status check_list(int err);

/* cmd_ban.c */
enum status cmd_ban(const struct args *args);
enum status cmd_unban(const struct args *args);
enum status cmd_bans(const struct args *args);

/* cmd_rule.c */
#define RULE_OPTIONS (OPT(HOOK) | OPT(MATCH) | OPT(UNLESS) | OPT(ACTION) | OPT(INTERFACE) | \
		      OPT(FROM) | OPT(NOT_FROM) | OPT(PROTO) | OPT(PORT) | OPT(NEW_ONLY) | \
		      OPT(IF_MARK) | OPT(LOG))

enum status cmd_rule_add(const struct args *args);
enum status cmd_rule_set(const struct args *args);
enum status cmd_rule_pause(const struct args *args);
enum status cmd_rule_resume(const struct args *args);
enum status cmd_rule_remove(const struct args *args);
enum status cmd_rule_list(const struct args *args);
enum status cmd_rule_stats(const struct args *args);

/* cmd_state.c */
enum status cmd_save(const struct args *args);
enum status cmd_restore(const struct args *args);
enum status keep_change(const struct args *args, enum change changes);

/* refresh_status.c: the metrics of what bloom-refresh has left in its folder. */
void print_refresh_metrics(void);

/* If the last refresh of @list used an older copy of @source, gives @source that copy's time. */
bool apply_refresh_status(const char *list, struct kbloom_source_info *source);

/* cmd_sources.c */
enum status cmd_sources(const struct args *args);
void print_source_metrics(const struct bloom_info *infos, size_t count);

/* cmd_watch.c */
enum status cmd_watch(const struct args *args);

/* cmd_metrics.c */
void print_heading(const char *name, const char *help);
void print_label(const char *name, const char *text);
enum status cmd_metrics(const struct args *args);

/* cmd_scan.c */
enum status cmd_scan(const struct args *args);

#endif /* BLOOMCTL_CLI_H */
