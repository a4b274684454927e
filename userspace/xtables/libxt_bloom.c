// SPDX-License-Identifier: MIT
/* The iptables extension that parses and prints the match "bloom" and the target "BLOOM". */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <xtables.h>

#include <kbloom.h>
#include <linux/netfilter/xt_bloom.h>

enum { OPTION_NAME, OPTION_MATCHES, OPTION_BAN, OPTION_FOR };

enum wanted_type { WANTS_ANY, WANTS_FILTER, WANTS_LIST };

#define OPTIONS(name_option, name_flags, matches_option) {					\
	{ .name = name_option, .id = OPTION_NAME, .type = XTTYPE_STRING, .min = 1,		\
	  .max = BLOOM_NAME_SIZE - 1, .flags = XTOPT_MAND | XTOPT_PUT | (name_flags),		\
	  XTOPT_POINTER(struct xt_bloom_info, name) },						\
	{ .name = matches_option, .id = OPTION_MATCHES, .type = XTTYPE_STRING,			\
	  .flags = XTOPT_MAND },								\
	XTOPT_TABLEEND,										\
}

/* The options have different names, since one rule may have both the match and the target. */
static const struct xt_option_entry match_options[] =
	OPTIONS("bloom-name", XTOPT_INVERT, "bloom-match");
static const struct xt_option_entry target_options[] = OPTIONS("bloom-filter", 0, "bloom-add");

/* Revision 1 of the target takes a filter, or a list and a time. */
static const struct xt_option_entry target_v1_options[] = {
	{ .name = "bloom-filter", .id = OPTION_NAME, .type = XTTYPE_STRING, .min = 1,
	  .max = BLOOM_NAME_SIZE - 1, .flags = XTOPT_PUT, .excl = 1 << OPTION_BAN,
	  XTOPT_POINTER(struct xt_bloom_target_info, info.name) },
	{ .name = "bloom-add", .id = OPTION_MATCHES, .type = XTTYPE_STRING, .flags = XTOPT_MAND },
	{ .name = "bloom-ban", .id = OPTION_BAN, .type = XTTYPE_STRING, .min = 1,
	  .max = BLOOM_NAME_SIZE - 1, .flags = XTOPT_PUT, .also = 1 << OPTION_FOR,
	  XTOPT_POINTER(struct xt_bloom_target_info, info.name) },
	{ .name = "bloom-for", .id = OPTION_FOR, .type = XTTYPE_STRING, .also = 1 << OPTION_BAN },
	XTOPT_TABLEEND,
};

static void match_help(void)
{
	puts("bloom match options:\n"
	     "[!] --bloom-name LIST    a blocklist or filter, made with bloomctl\n"
	     "    --bloom-match WHAT   " KBLOOM_MATCH_CHOICES ": match if one is listed");
}

static void target_help(void)
{
	puts("BLOOM target options:\n"
	     "  --bloom-filter FILTER  a filter, made with bloomctl\n"
	     "  --bloom-add WHAT       src, dst or src,dst: the addresses to add");
}

static void target_v1_help(void)
{
	target_help();
	puts("  --bloom-ban LIST       in place of a filter: a blocklist that bans the addresses\n"
	     "  --bloom-for TIME       for how long, such as 90s, 10m or 7d");
}

/* Refuses a wrong name here, since iptables cannot say why the kernel has refused a rule. */
static void check_name(const char *name, enum wanted_type wanted)
{
	struct bloom_ioc_batch nothing = { .key_size = 1 };
	int device = open("/dev/bloom", O_RDONLY | O_CLOEXEC), err;

	memcpy(nothing.name, name, sizeof(nothing.name));
	err = device < 0 || ioctl(device, BLOOM_IOC_TEST_BATCH, &nothing) ? errno : 0;
	if (device >= 0)
		close(device);
	if (err == ENOENT || err == EINVAL)
		xtables_error(
			PARAMETER_PROBLEM,
			"bloom: no list or filter is named \"%s\"; make it with bloomctl first",
			name);
	if (err == EPROTOTYPE && wanted == WANTS_FILTER)
		xtables_error(PARAMETER_PROBLEM,
			      "BLOOM: \"%s\" is a blocklist, not a filter; use --bloom-ban", name);
	if (!err && wanted == WANTS_LIST)
		xtables_error(PARAMETER_PROBLEM,
			      "BLOOM: \"%s\" is a filter, not a blocklist; use --bloom-filter",
			      name);
}

static void parse(struct xt_option_call *call, struct xt_bloom_info *info, bool is_target)
{
	xtables_option_parse(call);
	if (call->entry->id == OPTION_NAME) {
		info->flags = call->invert ? XT_BLOOM_INVERT : 0;
		check_name(info->name, is_target ? WANTS_FILTER : WANTS_ANY);
		return;
	}
	info->matches = kbloom_parse_matches(call->arg);
	if (!info->matches || (is_target && info->matches & BLOOM_MATCH_ALL_NAMES))
		xtables_error(PARAMETER_PROBLEM, "--%s must be %s, not \"%s\"", call->entry->name,
			      is_target ? "src, dst or src,dst" : KBLOOM_MATCH_CHOICES, call->arg);
}

static void match_parse(struct xt_option_call *call)
{
	parse(call, call->data, false);
}

static void target_parse(struct xt_option_call *call)
{
	parse(call, call->data, true);
}

static void target_v1_parse(struct xt_option_call *call)
{
	struct xt_bloom_target_info *rule = call->data;

	if (call->entry->id == OPTION_NAME || call->entry->id == OPTION_MATCHES) {
		parse(call, &rule->info, true);
		return;
	}
	xtables_option_parse(call);
	if (call->entry->id == OPTION_BAN) {
		check_name(rule->info.name, WANTS_LIST);
		return;
	}
	rule->seconds = kbloom_parse_duration(call->arg, strlen(call->arg));
	if (!rule->seconds)
		xtables_error(PARAMETER_PROBLEM,
			      "--bloom-for must be a time such as 90s, 10m or 7d, not \"%s\"",
			      call->arg);
}

static void target_v1_check(struct xt_fcheck_call *call)
{
	if (!(call->xflags & (1 << OPTION_NAME | 1 << OPTION_BAN)))
		xtables_error(PARAMETER_PROBLEM, "BLOOM needs --bloom-filter or --bloom-ban");
}

static void save(const void *data, const struct xt_option_entry *options)
{
	const struct xt_bloom_info *info = data;
	char text[KBLOOM_WORD_SIZE];

	printf("%s --%s %s --%s %s", info->flags & XT_BLOOM_INVERT ? " !" : "",
	       options[OPTION_NAME].name, info->name, options[OPTION_MATCHES].name,
	       kbloom_format_matches(info->matches, text));
}

static void match_save(const void *ip, const struct xt_entry_match *match)
{
	save(match->data, match_options);
}

static void match_print(const void *ip, const struct xt_entry_match *match, int numeric)
{
	match_save(ip, match);
}

static void target_save(const void *ip, const struct xt_entry_target *target)
{
	save(target->data, target_options);
}

static void target_print(const void *ip, const struct xt_entry_target *target, int numeric)
{
	target_save(ip, target);
}

static void target_v1_save(const void *ip, const struct xt_entry_target *target)
{
	const struct xt_bloom_target_info *rule = (const void *)target->data;
	char matches[KBLOOM_WORD_SIZE], time[KBLOOM_WORD_SIZE];

	if (!rule->seconds) {
		save(&rule->info, target_options);
		return;
	}
	printf(" --bloom-ban %s --bloom-add %s --bloom-for %s", rule->info.name,
	       kbloom_format_matches(rule->info.matches, matches),
	       kbloom_format_duration(rule->seconds, time));
}

static void target_v1_print(const void *ip, const struct xt_entry_target *target, int numeric)
{
	target_v1_save(ip, target);
}

#define EXTENSION(title, kind) {					\
	.name = title,							\
	.version = XTABLES_VERSION,					\
	.family = NFPROTO_UNSPEC,					\
	.size = XT_ALIGN(sizeof(struct xt_bloom_info)),			\
	.userspacesize = offsetof(struct xt_bloom_info, matcher),		\
	.help = kind##_help,						\
	.print = kind##_print,						\
	.save = kind##_save,						\
	.x6_parse = kind##_parse,					\
	.x6_options = kind##_options,					\
}

static struct xtables_match bloom_match = EXTENSION("bloom", match);
static struct xtables_target bloom_target = EXTENSION("BLOOM", target);

static struct xtables_target bloom_target_v1 = {
	.name = "BLOOM",
	.revision = 1,
	.version = XTABLES_VERSION,
	.family = NFPROTO_UNSPEC,
	.size = XT_ALIGN(sizeof(struct xt_bloom_target_info)),
	.userspacesize = offsetof(struct xt_bloom_target_info, info.matcher),
	.help = target_v1_help,
	.print = target_v1_print,
	.save = target_v1_save,
	.x6_parse = target_v1_parse,
	.x6_fcheck = target_v1_check,
	.x6_options = target_v1_options,
};

static void __attribute__((__constructor__)) register_extensions(void)
{
	xtables_register_match(&bloom_match);
	xtables_register_target(&bloom_target);
	xtables_register_target(&bloom_target_v1);
}
