// SPDX-License-Identifier: MIT
/* The table of commands, the help, and the dispatch of the command line. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

#include "table.h"

#define ANY INT_MAX
#define KIND_OPTIONS (OPT(GROW) | OPT(MAX_BYTES) | OPT(COUNTING) | OPT(EXPIRE))

static const struct command commands[] = {
	{ "calc", cmd_calc, 0, 0, OPT(CAPACITY) | OPT(ERROR) | KIND_OPTIONS | OPT(JSON),
	  "--capacity N", "Show the size of a filter, and the textbook optimum",
	  "calc --capacity 1e6 --error 0.001" },
	{ "create", cmd_create, 1, 1,
	  OPT(CAPACITY) | OPT(ERROR) | KIND_OPTIONS | OPT(BITS) | OPT(HASHES) | OPT(HASH) |
	  OPT(LIKE),
	  "FILTER", "Make an empty filter; without --capacity it grows",
	  "create seen --capacity 1e6 --expire 600", CHANGES_FIRST },
	{ "build", cmd_build, 1, ANY, OPT(CAPACITY) | OPT(ERROR) | OPT(HASH) | TABLE_OPTIONS,
	  "FILTER [FILE...]", "Size a filter for its input, fill it and replace FILTER",
	  "build urls --error 1e-4 listed.txt.gz", CHANGES_FIRST },
	{ "add", cmd_add, 1, ANY, OPT(NEW) | TABLE_OPTIONS,
	  "FILTER [KEY...]", "Add keys",
	  "add seen --new < visitors.txt" },
	{ "test", cmd_test, 1, ANY, TABLE_OPTIONS,
	  "FILTER [KEY...]", "Print \"maybe\" or \"no\" for each key",
	  "test urls example.com/a.exe" },
	{ "remove", cmd_remove, 1, ANY, TABLE_OPTIONS,
	  "FILTER [KEY...]", "Take back one add of each key from a counting filter",
	  "remove sessions 4f2a" },
	{ "filter", cmd_filter, 1, ANY, OPT(INVERT) | TABLE_OPTIONS,
	  "FILTER [FILE...]", "Copy the lines whose key may be there",
	  "filter customers.bloom --csv --column customer orders.csv" },
	{ "merge", cmd_merge, 2, ANY, OPT(INTERSECT),
	  "DEST SOURCE...", "Unite the sources with DEST, which is created if it is missing",
	  "merge all.bloom part1.bloom part2.bloom", CHANGES_FIRST },
	{ "copy", cmd_copy, 2, 2, 0,
	  "SOURCE DEST", "Replace DEST with a copy; this also saves and loads",
	  "copy urls saved.bloom", CHANGES_SECOND },
	{ "swap", cmd_swap, 2, 2, 0,
	  "A B", "Exchange the contents of two filters",
	  "swap live next" },
	{ "clear", cmd_clear, 1, 1, 0,
	  "FILTER", "Forget every key",
	  "clear seen", CHANGES_FIRST },
	{ "destroy", cmd_destroy, 1, 1, 0,
	  "FILTER", "Remove a filter",
	  "destroy seen", CHANGES_FIRST },
	{ "list", cmd_list, 0, 0, OPT(JSON),
	  "", "List this network namespace's filters",
	  "list --json" },
	{ "info", cmd_info, 1, 1, OPT(JSON),
	  "FILTER", "Show a filter's size and statistics",
	  "info urls" },
	{ "blocklist load", cmd_load, 2, ANY,
	  OPT(ALLOW) | OPT(SUBDOMAINS) | OPT(KEEP_PRIVATE) | OPT(APPROXIMATE) | OPT(ERROR) |
	  OPT(DRY_RUN) | OPT(FORCE) | OPT(KEEP_WIDE) | OPT(FORMAT) | OPT(COLUMN) | OPT(FIELD) |
	  OPT(DELIMITER) | OPT(KEY) | OPT(ORIGIN),
	  "LIST FILE...", "Replace a list with published ones; - is standard input",
	  "blocklist load bad --allow mine.txt ipsum.txt hosts.gz", CHANGES_FIRST },
	{ "blocklist check", cmd_check, 1, ANY, OPT(ALL),
	  "LIST [QUERY...]", "Give the verdict on addresses, names or URLs",
	  "blocklist check bad 192.0.2.1 ads.example" },
	{ "blocklist sources", cmd_sources, 1, 1, OPT(JSON),
	  "LIST", "Show each source's entries, hits and last good load",
	  "blocklist sources bad" },
	{ "blocklist block", cmd_block, 1, ANY, 0,
	  "LIST [ENTRY...]", "Block entries at once, whatever later loads bring",
	  "blocklist block bad 192.0.2.0/24 '*.ads.example'", CHANGES_FIRST },
	{ "blocklist allow", cmd_allow, 1, ANY, 0,
	  "LIST [ENTRY...]", "Allow entries at once, whatever later loads bring",
	  "blocklist allow bad 192.0.2.7", CHANGES_FIRST },
	{ "blocklist forget", cmd_forget, 1, ANY, 0,
	  "LIST [ENTRY...]", "Take back a block or an allow",
	  "blocklist forget bad 192.0.2.7", CHANGES_FIRST },
	{ "blocklist ban", cmd_ban, 1, ANY, OPT(FOR) | OPT(COMMENT),
	  "LIST [ENTRY...]", "Block addresses and networks for a time",
	  "blocklist ban bad --for 4h --comment sshd 192.0.2.1" },
	{ "blocklist unban", cmd_unban, 1, ANY, OPT(ALL),
	  "LIST [ENTRY...]", "Lift bans before their time",
	  "blocklist unban bad 192.0.2.1" },
	{ "blocklist bans", cmd_bans, 1, 1, OPT(JSON),
	  "LIST", "List the bans, with the time left",
	  "blocklist bans bad" },
	{ "blocklist dump", cmd_dump, 1, 1, OPT(TYPED),
	  "LIST", "Print text that load reads back to the same verdicts",
	  "blocklist dump bad --typed" },
	{ "blocklist scan", cmd_scan, 2, 2, 0,
	  "LIST CAPTURE", "Give the verdict on each name in a packet capture",
	  "blocklist scan bad traffic.pcap" },
	{ "rule add", cmd_rule_add, 1, 1,
	  RULE_OPTIONS | OPT(BEFORE),
	  "LIST", "Act on packets whose address or name is listed, and print the rule's id",
	  "rule add bad --hook input --match src --action drop", CHANGES_RULES },
	{ "rule set", cmd_rule_set, 1, 1, RULE_OPTIONS | OPT(BEFORE) | OPT(UNSET),
	  "ID", "Change a rule's options at once; its id and counters stay",
	  "rule set 1 --not-from 192.0.2.7 --unset log", CHANGES_RULES },
	{ "rule pause", cmd_rule_pause, 1, 1, OPT(FOR),
	  "ID", "Let packets pass a rule, for a time or until it is resumed",
	  "rule pause 1 --for 5m", CHANGES_RULES },
	{ "rule resume", cmd_rule_resume, 1, 1, 0,
	  "ID", "End a rule's pause",
	  "rule resume 1", CHANGES_RULES },
	{ "rule list", cmd_rule_list, 0, 0, OPT(JSON),
	  "", "List the rules with their counters",
	  "rule list --json" },
	{ "rule stats", cmd_rule_stats, 0, 0, OPT(JSON),
	  "", "Show what could not be read or remembered while looking for names",
	  "rule stats" },
	{ "rule remove", cmd_rule_remove, 1, 1, 0,
	  "ID", "Remove a rule",
	  "rule remove 1", CHANGES_RULES },
	{ "watch", cmd_watch, 0, 1, OPT(JSON),
	  "[LIST]", "Print a line for each packet that a rule matches, until interrupted",
	  "watch bad --json" },
	{ "save", cmd_save, 0, 1, OPT(STOP),
	  "[DIR]", "Save every filter, list and rule; by default to the folder that is kept",
	  "save /var/backups/bloom" },
	{ "restore", cmd_restore, 1, 1, OPT(KEEP),
	  "DIR", "Bring back what save wrote",
	  "restore /var/backups/bloom" },
	{ "metrics", cmd_metrics, 0, 0, 0,
	  "", "Print the statistics for Prometheus",
	  "metrics > /var/lib/prometheus/node-exporter/bloom.prom" },
};

/* The first, since errno belongs to one thread and the next call changes it. */
static _Atomic int write_error;

void note_write_error(void)
{
	if (!write_error)
		write_error = errno ? errno : EIO;
}

enum status fail(const char *format, ...)
{
	va_list args;

	fflush(stdout);
	fputs("bloomctl: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fputc('\n', stderr);
	return STATUS_ERROR;
}

enum status check(int err)
{
	return err < 0 ? fail("%s", kbloom_error()) : STATUS_OK;
}

static bool in_group(const struct command *command, const char *group)
{
	return !strncmp(command->name, group, strlen(group)) && command->name[strlen(group)] == ' ';
}

static void print_overview(FILE *out, const char *group)
{
	size_t i;

	fputs("Usage: bloomctl COMMAND [OPTION...] [OPERAND...]\n\n", out);
	for (i = 0; i < ARRAY_SIZE(commands); i++)
		if (!group || in_group(&commands[i], group))
			fprintf(out, "  %-17s %s\n", commands[i].name, commands[i].summary);
	fputs("\nA FILTER is a name in the kernel, or a file if it holds a / or ends in .bloom.\n"
	      "Without KEY, ENTRY or FILE, a command reads the lines of standard input.\n"
	      "Exit status: 0 success or a match, 1 no match, 2 an error.\n"
	      "\"bloomctl COMMAND --help\" shows a command's options and an example.\n", out);
}

static void print_help(const struct command *command)
{
	printf("Usage: bloomctl %s %s%s\n%s.\n", command->name,
	       command->options ? "[OPTION...] " : "", command->usage, command->summary);
	print_options(command->options);
	printf("\nExample:\n  bloomctl %s\n", command->example);
}

static void print_versions(void)
{
	const char *module = kbloom_module_version();

	puts("bloomctl " BLOOM_VERSION);
	if (module)
		printf("module %s%s\n", module,
		       strcmp(module, BLOOM_VERSION) ? " (another version: load it again)" : "");
}

static enum status run_parsed(const struct command *command, const struct args *args)
{
	enum status status;

	if (args->given & OPT(HELP)) {
		print_help(command);
		return STATUS_OK;
	}
	if (args->count < command->min_words || args->count > command->max_words)
		return fail("too %s operands; usage: bloomctl %s %s",
			    args->count < command->min_words ? "few" : "many", command->name,
			    command->usage);
	status = command->run(args);
	if (status)
		return status;
	return keep_change(args, command->changes);
}

static enum status run(const struct command *command, int argc, char **argv)
{
	struct args args = {};
	enum status status = parse_args(command, argc, argv, &args);

	if (!status)
		status = run_parsed(command, &args);
	free(args.allows);
	return status;
}

static bool asks_for_help(const char *word)
{
	return !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
}

static enum status dispatch(int argc, char **argv)
{
	const struct command *command;
	const char *group = NULL;

	for (command = commands; command < commands + ARRAY_SIZE(commands); command++) {
		if (!strcmp(command->name, argv[0]) && !strchr(argv[0], ' '))
			return run(command, argc, argv);
		if (!in_group(command, argv[0]))
			continue;
		group = argv[0];
		if (argc > 1 && !strcmp(command->name + strlen(group) + 1, argv[1]))
			return run(command, argc - 1, argv + 1);
	}
	if (group && argc == 1) {
		print_overview(stderr, group);
		return STATUS_ERROR;
	}
	if (asks_for_help(argv[!!group]))
		print_overview(stdout, group);
	else if (!strcmp(argv[0], "--version"))
		print_versions();
	else
		return fail("unknown command \"%s\"; see bloomctl --help", argv[!!group]);
	return STATUS_OK;
}

/*
 * If a standard descriptor is closed, the next file opened would take its number, and be read as
 * input or get our output. So hold the number with an O_PATH descriptor, on which I/O still fails.
 */
static bool reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) != fd)
			return false;
	return true;
}

int main(int argc, char **argv)
{
	enum status status;

	if (!reserve_standard_descriptors())
		return STATUS_ERROR;
	if (argc < 2) {
		print_overview(stderr, NULL);
		return STATUS_ERROR;
	}
	/* Ignoring this turns a limit on file size into a failed write, which is cleaned up. */
	signal(SIGXFSZ, SIG_IGN);
	status = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout)) {
		note_write_error();
		return fail("cannot write to standard output: %s", strerror(write_error));
	}
	return status;
}
