// SPDX-License-Identifier: MIT
/* A rule's options as text, for the command line and for the saved state. */
#include <arpa/inet.h>
#include <ctype.h>

#include "base/error.h"
#include "kbloom.h"
#include "shared/base/body.h"
#include "shared/wire/selector.h"

#define IPV4_OFFSET 12	/* of an IPv4 address that is mapped into IPv6 */

/**
 * struct option - one option of a rule
 * @name: as on the command line, without the dashes
 * @parse: sets it from text, or with NULL takes it away
 * @format: writes that text, and returns false if the rule lacks the option
 * @which: for functions that serve several options: a flag, or the offset of a field
 */
struct option {
	const char *name;
	int (*parse)(const struct option *option, struct bloom_rule_spec *rule, const char *text);
	bool (*format)(const struct option *option, const struct bloom_rule_spec *rule, char *text);
	size_t which;
};

static int refuse(const struct option *option, const char *wanted, const char *text)
{
	if (!text)
		return kb_fail(-EINVAL, "a rule cannot do without --%s", option->name);
	return kb_fail(-EINVAL, "--%s must be %s, not \"%.200s\"", option->name, wanted, text);
}

/* Returns where the number ends, or NULL if there is none up to @max. */
static const char *read_number(const char *text, int base, u32 max, u32 *number)
{
	char *end;
	u64 value = strtoull(text, &end, base);

	*number = value;
	return isdigit((u8)*text) && value <= max ? end : nullptr;
}

/* Reads all of VALUE or VALUE/MASK. */
static bool read_mark(const char *text, u32 *mark, u32 *mask)
{
	const char *end = read_number(text, 0, U32_MAX, mark);

	*mask = U32_MAX;
	if (end && *end == '/')
		end = read_number(end + 1, 0, U32_MAX, mask);
	return end && !*end;
}

static int check_mask(const char *text, u32 mark, u32 mask)
{
	if (mask && !(mark & ~mask))
		return 0;
	return kb_fail(-EINVAL, "%s: the mask must cover the value, and not be zero", text);
}

static int parse_hook(const struct option *option, struct bloom_rule_spec *rule, const char *text)
{
	int hook = text ? kbloom_parse_word(text, kbloom_hook_name) : -1;

	if (hook < 0)
		return refuse(option, KBLOOM_HOOK_CHOICES, text);
	rule->hook = hook;
	return 0;
}

static bool format_hook(const struct option *option, const struct bloom_rule_spec *rule, char *text)
{
	strcpy(text, kbloom_hook_name(rule->hook));
	return true;
}

/* --match and --unless each take the place of the other. */
static int parse_match(const struct option *option, struct bloom_rule_spec *rule, const char *text)
{
	u32 matches = text ? kbloom_parse_matches(text) : 0;

	if (option->which && matches != BLOOM_MATCH_SRC && matches != BLOOM_MATCH_DST)
		return refuse(option, "src or dst", text);
	if (!matches)
		return refuse(option, KBLOOM_MATCH_CHOICES, text);
	rule->matches = matches;
	rule->flags = (rule->flags & ~BLOOM_RULE_UNLESS) | option->which;
	return 0;
}

static bool format_match(const struct option *option, const struct bloom_rule_spec *rule,
			 char *text)
{
	kbloom_format_matches(rule->matches, text);
	return (rule->flags & BLOOM_RULE_UNLESS) == option->which;
}

static int parse_action(const struct option *option, struct bloom_rule_spec *rule, const char *text)
{
	int action = text ? kbloom_parse_word(text, kbloom_action_name) : -1;

	rule->mark = 0;
	rule->mask = 0;
	if (action >= 0 && action != BLOOM_ACTION_MARK) {
		rule->action = action;
		return 0;
	}
	if (!text || strncmp(text, "mark=", 5) || !read_mark(text + 5, &rule->mark, &rule->mask))
		return refuse(option, "drop, reject, count or mark=VALUE/MASK", text);
	rule->action = BLOOM_ACTION_MARK;
	return check_mask(text, rule->mark, rule->mask);
}

static bool format_action(const struct option *option, const struct bloom_rule_spec *rule,
			  char *text)
{
	text = stpcpy(text, kbloom_action_name(rule->action));
	if (rule->action == BLOOM_ACTION_MARK)
		sprintf(text, "=0x%x/0x%x", rule->mark, rule->mask);
	return true;
}

static int parse_interface(const struct option *option, struct bloom_rule_spec *rule,
			   const char *text)
{
	if (text && (!*text || strlen(text) >= sizeof(rule->interface)))
		return kb_fail(-EINVAL, "an interface's name has 1 to 15 bytes");
	memset(rule->interface, 0, sizeof(rule->interface));
	strcpy(rule->interface, text ?: "");
	return 0;
}

static bool format_interface(const struct option *option, const struct bloom_rule_spec *rule,
			     char *text)
{
	return sprintf(text, "%.15s", rule->interface);
}

/* Reads ADDRESS or ADDRESS/LENGTH. As in nftables, the bits past the length are ignored. */
static bool read_network(char *text, struct bloom_network *network)
{
	char *slash = strchrnul(text, '/');
	const char *end = "";
	bool ipv6 = strchr(text, ':');
	u32 bits = ipv6 ? 128 : 32, length = bits;
	struct bloom_pattern pattern;

	if (*slash)
		end = read_number(slash + 1, 10, bits, &length);
	*slash = '\0';
	bloom_addr_put(BLOOM_IPV4(0), network->address);
	if (!end || *end ||
	    inet_pton(ipv6 ? AF_INET6 : AF_INET, text,
		      network->address + (ipv6 ? 0 : IPV4_OFFSET)) != 1)
		return false;
	network->length = length + 128 - bits;
	bloom_pattern_of_network(&pattern, network);
	put_unaligned_le64(pattern.value[0], network->address);
	put_unaligned_le64(pattern.value[1], network->address + 8);
	return true;
}

static int add_client(const struct option *option, struct bloom_clients *clients, const char *text,
		      size_t len)
{
	char word[BLOOM_NAME_SIZE + 1];

	snprintf(word, sizeof(word), "%.*s", (int)min_t(size_t, len, sizeof(word)), text);
	if (*word == '@') {
		if (*clients->list)
			return kb_fail(-EINVAL, "--%s takes one @LIST at most", option->name);
		if (len >= sizeof(word) || !bloom_name_valid(word + 1))
			return kb_fail(-EINVAL, "--%s: %s is not the name of a list in the kernel",
				       option->name, word);
		strcpy(clients->list, word + 1);
		return 0;
	}
	if (clients->count == BLOOM_MAX_NETWORKS)
		return kb_fail(-EINVAL,
			       "--%s takes %d networks at most; put more in a list and give @LIST",
			       option->name, BLOOM_MAX_NETWORKS);
	if (len >= sizeof(word) || !read_network(word, &clients->networks[clients->count++]))
		return kb_fail(-EINVAL, "--%s: \"%.*s\" is no address, network or @LIST",
			       option->name, (int)min_t(size_t, len, 200), text);
	return 0;
}

static int parse_clients(const struct option *option, struct bloom_rule_spec *rule,
			 const char *text)
{
	struct bloom_clients *clients = (void *)rule + option->which;
	size_t len;
	int err;

	memset(clients, 0, sizeof(*clients));
	for (; text; text = text[len] ? text + len + 1 : nullptr) {
		text += strspn(text, " ");
		len = strcspn(text, ",");
		err = add_client(option, clients, text, len);
		if (err)
			return err;
	}
	return 0;
}

static char *write_network(char *to, const struct bloom_network *network)
{
	bool ipv4 = bloom_network_is_ipv4(network);

	inet_ntop(ipv4 ? AF_INET : AF_INET6, network->address + (ipv4 ? IPV4_OFFSET : 0), to,
		  INET6_ADDRSTRLEN);
	to += strlen(to);
	if (network->length < 128)
		to += sprintf(to, "/%u", network->length - (ipv4 ? 96 : 0));
	return to;
}

static_assert(BLOOM_MAX_NETWORKS * (INET6_ADDRSTRLEN + 5) + BLOOM_NAME_SIZE + 2 <=
	      KBLOOM_OPTION_SIZE);

static bool format_clients(const struct option *option, const struct bloom_rule_spec *rule,
			   char *text)
{
	const struct bloom_clients *clients = (const void *)rule + option->which;
	char *to = text;

	if (*clients->list)
		to += sprintf(to, "@%.63s", clients->list);
	for (u32 i = 0; i < clients->count && i < BLOOM_MAX_NETWORKS; i++)
		to = write_network(stpcpy(to, to == text ? "" : ","), &clients->networks[i]);
	return to != text;
}

static int parse_protocol(const struct option *option, struct bloom_rule_spec *rule,
			  const char *text)
{
	if (!text)
		rule->scope.protocol = 0;
	else if (!strcasecmp(text, "tcp"))
		rule->scope.protocol = IPPROTO_TCP;
	else if (!strcasecmp(text, "udp"))
		rule->scope.protocol = IPPROTO_UDP;
	else
		return refuse(option, "tcp or udp", text);
	return 0;
}

static bool format_protocol(const struct option *option, const struct bloom_rule_spec *rule,
			    char *text)
{
	strcpy(text, rule->scope.protocol == IPPROTO_TCP ? "tcp" : "udp");
	return rule->scope.protocol;
}

static int parse_ports(const struct option *option, struct bloom_rule_spec *rule, const char *text)
{
	struct bloom_scope *scope = &rule->scope;
	u32 first, last;

	scope->port_count = 0;
	memset(scope->ports, 0, sizeof(scope->ports));
	for (const char *at = text; at; at = *at ? at + 1 : nullptr) {
		at = read_number(at + strspn(at, " "), 10, U16_MAX, &first);
		last = first;
		if (at && *at == '-')
			at = read_number(at + 1, 10, U16_MAX, &last);
		if (!at || (*at && *at != ',') || last < first)
			return refuse(option, "ports up to 65535 and ranges, as in 22,8000-8100",
				      text);
		if (scope->port_count == BLOOM_MAX_PORT_RANGES)
			return kb_fail(-EINVAL, "--port takes %d ports and ranges at most",
				       BLOOM_MAX_PORT_RANGES);
		scope->ports[scope->port_count++] = (struct bloom_port_range){ first, last };
	}
	return 0;
}

static bool format_ports(const struct option *option, const struct bloom_rule_spec *rule,
			 char *text)
{
	const struct bloom_port_range *ports = rule->scope.ports;

	for (u32 i = 0; i < rule->scope.port_count && i < BLOOM_MAX_PORT_RANGES; i++) {
		text += sprintf(text, "%s%u", i ? "," : "", ports[i].first);
		if (ports[i].last != ports[i].first)
			text += sprintf(text, "-%u", ports[i].last);
	}
	return rule->scope.port_count;
}

static int parse_if_mark(const struct option *option, struct bloom_rule_spec *rule,
			 const char *text)
{
	struct bloom_scope *scope = &rule->scope;

	scope->mark = 0;
	scope->mask = 0;
	if (!text)
		return 0;
	if (!read_mark(text, &scope->mark, &scope->mask))
		return refuse(option, "VALUE or VALUE/MASK", text);
	return check_mask(text, scope->mark, scope->mask);
}

static bool format_if_mark(const struct option *option, const struct bloom_rule_spec *rule,
			   char *text)
{
	sprintf(text, "0x%x/0x%x", rule->scope.mark, rule->scope.mask);
	return rule->scope.mask;
}

static int parse_flag(const struct option *option, struct bloom_rule_spec *rule, const char *text)
{
	if (text && *text)
		return kb_fail(-EINVAL, "--%s takes no value", option->name);
	rule->flags = (rule->flags & ~option->which) | (text ? option->which : 0);
	return 0;
}

static bool format_flag(const struct option *option, const struct bloom_rule_spec *rule, char *text)
{
	*text = '\0';
	return rule->flags & option->which;
}

static const struct option options[] = {
	{ "hook", parse_hook, format_hook },
	{ "match", parse_match, format_match },
	{ "unless", parse_match, format_match, BLOOM_RULE_UNLESS },
	{ "action", parse_action, format_action },
	{ "interface", parse_interface, format_interface },
	{ "from", parse_clients, format_clients, offsetof(struct bloom_rule_spec, scope.from) },
	{ "not-from", parse_clients, format_clients,
	  offsetof(struct bloom_rule_spec, scope.not_from) },
	{ "proto", parse_protocol, format_protocol },
	{ "port", parse_ports, format_ports },
	{ "new", parse_flag, format_flag, BLOOM_RULE_NEW },
	{ "if-mark", parse_if_mark, format_if_mark },
	{ "log", parse_flag, format_flag, BLOOM_RULE_LOG },
};

static const struct option *find_option(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (!strcmp(options[i].name, name))
			return &options[i];
	return nullptr;
}

const char *kbloom_rule_option_name(size_t index)
{
	return index < ARRAY_SIZE(options) ? options[index].name : nullptr;
}

int kbloom_rule_parse(struct bloom_rule_spec *rule, const char *name, const char *text)
{
	const struct option *option = find_option(name);
	struct bloom_rule_spec changed = *rule;
	int err;

	if (!option)
		return kb_fail(-EINVAL, "a rule has no option \"%.200s\"", name);
	err = option->parse(option, &changed, text);
	if (!err)
		*rule = changed;
	return err;
}

const char *kbloom_rule_format(const struct bloom_rule_spec *rule, const char *name,
			       char text[KBLOOM_OPTION_SIZE])
{
	const struct option *option = find_option(name);

	return option && option->format(option, rule, text) ? text : nullptr;
}
