// SPDX-License-Identifier: MIT
/* The table of options, and the parsing of the command line and of option values. */
#include <ctype.h>
#include <getopt.h>
#include <math.h>

#include "cli.h"

/* getopt's value for an option without a letter is this plus its id. */
#define LONG_ONLY 256

static const struct {
	const char *name;
	const char *value;
	const char *help;
	char letter;
} options[OPT_COUNT] = {
	[OPT_CAPACITY] = { "capacity", "N", "distinct keys that must fit" },
	[OPT_ERROR] = { "error", "P", "false-positive rate, 0.5 to 1e-12" },
	[OPT_GROW] = { "grow", NULL, "add stages as keys come" },
	[OPT_MAX_BYTES] = { "max-bytes", "N", "where growth stops (default 1 GiB)" },
	[OPT_COUNTING] = { "counting", NULL, "allow keys to be removed" },
	[OPT_EXPIRE] = { "expire", "SECONDS", "forget a key this long after its last add" },
	[OPT_BITS] = { "bits", "M", "with --hashes: a textbook filter of M bits" },
	[OPT_HASHES] = { "hashes", "K", "with --bits: positions for each key" },
	[OPT_HASH] = { "hash", "NAME",
		       "jhash (default), xxh64 for long keys, siphash for hostile ones" },
	[OPT_LIKE] = { "like", "FILTER", "take its seed and shape, as merge needs" },
	[OPT_NEW] = { "new", NULL, "print the keys that were certainly not there" },
	[OPT_INVERT] = { "invert", NULL, "copy the other lines", 'v' },
	[OPT_FIELD] = { "field", "N", "the key is this field of each row, counted from 1" },
	[OPT_COLUMN] = { "column", "NAME", "the key is the field under this heading" },
	[OPT_CSV] = { "csv", NULL, "fields may be quoted, and commas part them" },
	[OPT_DELIMITER] = { "delimiter", "C", "what parts fields (default: tab)" },
	[OPT_KEY] = { "key", "NAME", "the entries are under this JSON key, or in this set" },
	[OPT_FORMAT] = { "format", "NAME", "read each FILE in this format, whatever it seems" },
	[OPT_ORIGIN] = { "origin", "NAME", "the name of a policy zone whose file lacks it" },
	[OPT_INTERSECT] = { "intersect", NULL, "keep only what all have in common" },
	[OPT_ALLOW] = { "allow", "FILE", "entries that overrule the other files; may be repeated" },
	[OPT_SUBDOMAINS] = { "subdomains", NULL, "a bare name also covers all below it" },
	[OPT_KEEP_PRIVATE] = { "keep-private", NULL, "do not subtract private addresses" },
	[OPT_KEEP_WIDE] = { "keep-wide", NULL, "take entries that cover a whole public suffix" },
	[OPT_APPROXIMATE] = { "approximate", NULL, "keep only the filter of names and URLs" },
	[OPT_DRY_RUN] = { "dry-run", NULL, "show what would change" },
	[OPT_FORCE] = { "force", NULL, "take empty, unreadable, shrunken or much wider input" },
	[OPT_TYPED] = { "typed", NULL, "only the entries of block and allow" },
	[OPT_FOR] = { "for", "TIME", "how long, such as 90s, 10m, 1h30m or 7d" },
	[OPT_COMMENT] = { "comment", "TEXT", "a note to show beside each ban" },
	[OPT_ALL] = { "all", NULL, "every ban, or every entry that matches" },
	[OPT_HOOK] = { "hook", "HOOK", KBLOOM_HOOK_CHOICES },
	[OPT_MATCH] = { "match", "WHAT", KBLOOM_MATCH_CHOICES },
	[OPT_ACTION] = { "action", "ACTION", "drop, reject, count or mark=VALUE/MASK" },
	[OPT_INTERFACE] = { "interface", "NAME",
			    "only packets through it; a final * is any ending" },
	[OPT_UNLESS] = { "unless", "WHAT", "src or dst: act if that address is not listed" },
	[OPT_FROM] = { "from", "NETS", "only these clients: addresses, networks, @LIST" },
	[OPT_NOT_FROM] = { "not-from", "NETS", "never these clients" },
	[OPT_PROTO] = { "proto", "NAME", "only tcp, or only udp" },
	[OPT_PORT] = { "port", "PORTS", "only to these ports, such as 22,8000-8100" },
	[OPT_NEW_ONLY] = { "new", NULL, "only a connection's first packet" },
	[OPT_IF_MARK] = { "if-mark", "MARK", "only packets with this VALUE/MASK in their mark" },
	[OPT_BEFORE] = { "before", "ID", "put it in front of that rule" },
	[OPT_UNSET] = { "unset", "NAMES", "take these options away, such as from,log" },
	[OPT_LOG] = { "log", NULL, "log matches, ten in five seconds at most" },
	[OPT_KEEP] = { "keep", NULL, "add what the kernel lacks, then save each change to DIR" },
	[OPT_STOP] = { "stop", NULL, "and end what restore --keep began" },
	[OPT_JSON] = { "json", NULL, "print JSON" },
	[OPT_HELP] = { "help", NULL, "show this text", 'h' },
};

void print_options(u64 wanted)
{
	char head[32];
	int id;

	if (wanted)
		putchar('\n');
	for (id = 0; id < OPT_COUNT; id++) {
		if (!(wanted >> id & 1))
			continue;
		snprintf(head, sizeof(head), "--%s %s", options[id].name, options[id].value ?: "");
		if (options[id].letter)
			printf("  -%c, %-20s%s\n", options[id].letter, head, options[id].help);
		else
			printf("      %-20s%s\n", head, options[id].help);
	}
}

const char *option_name(enum option_id id)
{
	return options[id].name;
}

static int option_code(int id)
{
	return options[id].letter ?: LONG_ONLY + id;
}

static void append_word(const char **words, const char *word)
{
	while (*words)
		words++;
	*words = word;
}

static enum status take_option(int code, struct args *args)
{
	int id = 0;

	while (option_code(id) != code)
		id++;
	if (id == OPT_ALLOW)
		append_word(args->allows, optarg);
	else if (args->value[id])
		return fail("--%s is given twice", options[id].name);
	args->given |= 1ULL << id;
	args->value[id] = options[id].value ? optarg : NULL;
	return STATUS_OK;
}

enum status parse_args(const struct command *command, int argc, char **argv, struct args *args)
{
	struct option table[OPT_COUNT + 1] = {}, *next = table;
	char letters[OPT_COUNT + 2] = ":";
	int id, code;

	args->allows = calloc(argc, sizeof(*args->allows));
	if (!args->allows)
		return fail("out of memory");
	for (id = 0; id < OPT_COUNT; id++) {
		if (!((command->options | OPT(HELP)) >> id & 1))
			continue;
		*next++ = (struct option){ options[id].name, !!options[id].value, NULL,
					   option_code(id) };
		letters[strlen(letters)] = options[id].letter;
	}

	while ((code = getopt_long(argc, argv, letters, table, NULL)) != -1) {
		if (code == ':')
			return fail("%s needs a value", argv[optind - 1]);
		if (code == '?' && optopt && optopt < LONG_ONLY)
			return fail(
				"%s has no option -%c; put -- before operands that start with -",
				command->name, optopt);
		if (code == '?')
			return fail("%s has no option %s; see bloomctl %s --help", command->name,
				    argv[optind - 1], command->name);
		if (take_option(code, args))
			return STATUS_ERROR;
	}
	args->words = argv + optind;
	args->count = argc - optind;
	return STATUS_OK;
}

/* Returns NAN for anything but a plain number, which may be a percentage. */
static long double parse_number(const char *text, bool percent)
{
	long double number;
	char *end;

	if (!isdigit((u8)*text) && *text != '.')
		return NAN;
	number = strtold(text, &end);
	if (percent && !strcmp(end, "%"))
		return number / 100;
	return *end ? NAN : number;
}

enum status option_number(const struct args *args, enum option_id id, u64 max, u64 *number)
{
	long double value;

	if (!args->value[id])
		return STATUS_OK;
	value = parse_number(args->value[id], false);
	if (!(value >= 1 && value <= max) || value != (u64)value)
		return fail("--%s must be a whole number from 1 to %llu, not \"%s\"",
			    options[id].name, max, args->value[id]);
	*number = value;
	return STATUS_OK;
}

enum status option_delimiter(const struct args *args, char *delimiter)
{
	const char *text = args->value[OPT_DELIMITER];

	if (text && (!strcmp(text, "\\t") || !strcmp(text, "tab")))
		text = "\t";
	if (text && (strlen(text) != 1 || strchr("\"\r\n", *text)))
		return fail("--delimiter must be one ASCII character, and no quote or line end");
	if (text)
		*delimiter = *text;
	return STATUS_OK;
}

static enum status option_error(const char *text, struct bloom_params *params)
{
	long double rate = roundl(parse_number(text, true) * BLOOM_RATE_ONE);

	if (!(rate >= BLOOM_MIN_ERROR && rate <= BLOOM_MAX_ERROR))
		return fail("--error must be a rate from 1e-12 to 0.5, such as 0.01, not \"%s\"",
			    text);
	params->error = rate;
	return STATUS_OK;
}

static enum status option_kind(const struct args *args, struct bloom_params *params)
{
	u64 kinds = args->given & (OPT(GROW) | OPT(COUNTING) | OPT(EXPIRE));
	const char *hash = args->value[OPT_HASH] ?: "jhash";
	int value;

	if (kinds & (kinds - 1))
		return fail("choose one of --grow, --counting and --expire");
	params->kind = kinds == OPT(GROW) ? BLOOM_KIND_GROWING :
		       kinds == OPT(COUNTING) ? BLOOM_KIND_COUNTING :
		       kinds == OPT(EXPIRE) ? BLOOM_KIND_EXPIRING : BLOOM_KIND_FIXED;

	value = kbloom_parse_word(hash, kbloom_hash_name);
	if (value < 0)
		return fail("--hash must be jhash, xxh64 or siphash, not \"%s\"", hash);
	params->hash = value;
	return STATUS_OK;
}

enum status option_params(const struct args *args, struct bloom_params *params)
{
	u64 hashes = 0, expire = 0;

	*params = (struct bloom_params){};
	if (option_kind(args, params) ||
	    option_number(args, OPT_CAPACITY, BLOOM_MAX_BITS, &params->capacity) ||
	    option_number(args, OPT_MAX_BYTES, BLOOM_MAX_BITS, &params->max_bytes) ||
	    option_number(args, OPT_BITS, BLOOM_MAX_BITS, &params->bits) ||
	    option_number(args, OPT_HASHES, BLOOM_MAX_HASHES, &hashes) ||
	    option_number(args, OPT_EXPIRE, BLOOM_MAX_EXPIRE, &expire))
		return STATUS_ERROR;
	params->hashes = hashes;
	params->expire = expire;
	return args->value[OPT_ERROR] ? option_error(args->value[OPT_ERROR], params) : STATUS_OK;
}
