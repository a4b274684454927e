// SPDX-License-Identifier: MIT
/* Classifies cells and headings, and chooses from them the columns that make a row's entry. */
#include "columns.h"

static bool is_letter(char c)
{
	return (u8)(bloom_lower(c) - 'a') < 26;
}

static bool looks_like_name(struct text host)
{
	const char *dot, *at;

	if (!skip(&host, "*."))
		skip(&host, ".");
	cut_suffix(&host, ".");
	for (at = host.at; at < host.end; at++)
		if (!is_name_char(bloom_lower(*at)) && *at != '.' && (u8)*at < 128)
			return false;
	dot = memrchr(host.at, '.', text_len(host));
	return dot && dot > host.at && host.end - dot > 2 && (is_letter(dot[1]) || dot[1] & 128);
}

enum kb_cell kb_cell_kind(struct text cell)
{
	char mended[KB_DEFANGED_SIZE];
	struct text rest, host, port;
	struct bloom_range range;

	cell = kb_refang(trim(cell), mended);
	if (!text_len(cell) || equals(cell, "-"))
		return KB_CELL_EMPTY;
	if (kb_read_range(cell, &range))
		return has_any(cell, "/-") ? KB_CELL_NETWORK : KB_CELL_ADDRESS;
	if (*cell.at == '/')
		return KB_CELL_PATH;

	rest = cell;
	port = next_field(&rest, "/");
	host = next_field(&port, ":");
	if (!text_len(port) && starts_with((struct text){ host.end, cell.end }, "://") &&
	    !has_any(host, " \t,;|\""))
		return KB_CELL_URL;
	if (only(port, "0123456789") && looks_like_name(host))
		return port.end < cell.end ? KB_CELL_URL : KB_CELL_NAME;
	if (only(port, "0123456789") && kb_read_range(host, &range))
		return port.end < cell.end ? KB_CELL_URL : KB_CELL_ADDRESS;
	if (bloom_is_digit(*cell.at) && only(cell, "0123456789 .,:/+-TZUC%"))
		return KB_CELL_NUMBER;
	return text_len(rest) && !has_any(cell, " ") && !equals(cell, "n/a") ? KB_CELL_SUBPATH :
									       KB_CELL_TEXT;
}

/* The words that are recognised in headings, with the enum kb_heading of each group. */
static const struct {
	u16 says;
	const char *words;
} vocabulary[] = {
	{ KB_SAYS_ENTRY, "ip,ips,ipaddr,ipaddress,ipaddresses,addr,address,addresses,srcip,dstip" },
	{ KB_SAYS_ENTRY, "net,network,networks,netblock,subnets,cidrs,prefixes,range,ranges" },
	{ KB_SAYS_ENTRY, "url,urls,uri,domain,domains,fqdn,host,hosts" },
	{ KB_SAYS_ENTRY, "ioc,iocs,indicator,indicators,entry,entries" },
	{ KB_SAYS_ENTRY, "list,blocklist,blacklist,denylist" },
	{ KB_SAYS_ENTRY | KB_SAYS_LENGTH, "cidr,prefix,subnet" },
	{ KB_SAYS_ENTRY | KB_SAYS_HOSTNAME, "hostname,hostnames" },
	{ KB_SAYS_ENTRY | KB_SAYS_FAMILY, "ipv" },
	{ KB_SAYS_START, "start,startip,first,from,begin,low,lo,min" },
	{ KB_SAYS_END, "end,endip,last,to,stop,high,hi,max" },
	{ KB_SAYS_PATH, "path,pathname,urlpath" },
	{ KB_SAYS_LENGTH, "mask,netmask,bits,prefixlen,masklen" },
	{ KB_SAYS_FILE, "file,filename,resource,page,script" },
	{ KB_SAYS_ALLOWED, "allow,allowed,allowlisted,whitelist,whitelisted,safe,trusted" },
	{ KB_SAYS_BLOCKED, "block,blocked,blacklisted,listed,enabled,malicious" },
	{ KB_SAYS_WITHDRAWN, "delete,deleted,delisted,removed,revoked,withdrawn" },
	{ KB_SAYS_TYPE, "type" },
	{ KB_SAYS_ASN, "asn" },
	{ KB_SAYS_OTHER, "detail,details,reference,references,ref,info,report,reporter,feed" },
	{ KB_SAYS_OTHER, "doc,docs,documentation,help,terms,license,homepage,screenshot" },
	{ KB_SAYS_OTHER, "target,victim,sensor,gateway,resolver,nameserver,ns,rdns,ptr" },
	{ KB_SAYS_OTHER, "allow,allowed,allowlist,white,whitelist,except,exceptions" },
	{ KB_SAYS_OTHER, "exclude,excluded,ignore,removed,safe,trusted" },
};

/* Takes the next word of @heading. Words end at any non-letter, and at a capital in camelCase. */
static struct text next_heading_word(struct text *heading)
{
	const char *start, *at = heading->at;

	while (at < heading->end && !is_letter(*at))
		at++;
	for (start = at; at < heading->end && is_letter(*at); at++)
		if (at > start && *at < 'a' && at[-1] >= 'a')
			break;
	heading->at = at;
	return (struct text){ start, at };
}

u16 kb_heading_says(struct text heading)
{
	u16 says = is_one_of(trim(heading), WORDS("len", "length")) ? KB_SAYS_LENGTH : 0;
	struct text word;

	/* In MISP's exports, "to_ids" is true for the attributes that are meant for detection. */
	if (equals(trim(heading), "to_ids"))
		return KB_SAYS_BLOCKED;
	/* A sentence that mentions addresses is no heading. */
	if (text_len(heading) > 40)
		return 0;
	for (word = next_heading_word(&heading); text_len(word); word = next_heading_word(&heading))
		for (size_t i = 0; i < ARRAY_SIZE(vocabulary); i++)
			if (is_listed(word, vocabulary[i].words))
				says |= vocabulary[i].says;
	return says;
}

static bool cell_allows(u16 heading, struct text cell)
{
	if (heading & KB_SAYS_ALLOWED && is_one_of(cell, WORDS("true", "yes", "1")))
		return true;
	if (heading & KB_SAYS_BLOCKED && is_one_of(cell, WORDS("false", "no", "0")))
		return true;
	if (heading & KB_SAYS_WITHDRAWN &&
	    (is_one_of(cell, WORDS("true", "yes")) ||
	     (kb_starts_with_date(cell) && !starts_with(cell, "000"))))
		return true;
	return kb_says_allow(cell);
}

enum kbloom_line kb_cell_rules_out(u16 heading, struct text cell)
{
	/* Skip rows whose type is a file or the like: "setup.zip" would pass for a host name. */
	if (heading & KB_SAYS_TYPE &&
	    is_one_of(cell, WORDS("filename", "filepath", "file_name", "mutex",
				  "Intel::FILE_NAME")))
		return KBLOOM_LINE_UNSUPPORTED;
	return cell_allows(heading, cell) ? KBLOOM_LINE_LOST_EXCEPTION : KBLOOM_LINE_TAKEN;
}

#define KIND(name) (1U << KB_CELL_##name)

constexpr u32 ADDRESSES = KIND(ADDRESS) | KIND(NETWORK);

/* The columns that a plan is made from. */
struct choice {
	struct kb_plan *plan;
	const struct kb_column *columns;
	size_t count;
};

/*
 * Adds to the plan each column whose kind is in the mask @kinds and whose heading has all the bits
 * @says, but not KB_SAYS_OTHER. Returns how many it added.
 */
static size_t pick(const struct choice *choice, u32 kinds, u16 says)
{
	struct kb_plan *plan = choice->plan;
	size_t before = plan->count;

	for (size_t i = 0; i < choice->count && plan->count < KB_MAX_COLUMNS; i++)
		if (kinds >> choice->columns[i].kind & 1 &&
		    (choice->columns[i].heading & (says | KB_SAYS_OTHER)) == says)
			plan->columns[plan->count++] = i;
	return plan->count - before;
}

/* Like pick(), but empties the plan first. Returns the number of columns picked. */
static size_t pick_only(const struct choice *choice, u32 kinds, u16 says)
{
	choice->plan->count = 0;
	return pick(choice, kinds, says);
}

/* Looks for two columns that make one entry: start and end, host and path, or address and mask. */
static enum kb_shape find_pair(const struct choice *choice)
{
	const struct kb_plan *plan = choice->plan;

	if (pick_only(choice, KIND(ADDRESS), KB_SAYS_START))
		return plan->count == 1 && pick(choice, KIND(ADDRESS), KB_SAYS_END) == 1 ?
		       KB_START_AND_END : KB_AMBIGUOUS;
	if (pick_only(choice, KIND(URL), KB_SAYS_ENTRY))
		return KB_NO_ENTRY;
	if (pick_only(choice, KIND(NAME) | KIND(ADDRESS), KB_SAYS_ENTRY) &&
	    (pick(choice, ~0U, KB_SAYS_PATH) || pick(choice, KIND(PATH), 0)) &&
	    !(choice->columns[plan->columns[1]].heading & KB_SAYS_LENGTH))
		return plan->count == 2 && plan->columns[0] != plan->columns[1] ? KB_HOST_AND_PATH :
										  KB_AMBIGUOUS;
	if (pick_only(choice, KIND(ADDRESS), KB_SAYS_LENGTH) == 1 &&
	    pick(choice, KIND(ADDRESS), 0) == 2 && plan->columns[0] == plan->columns[2]) {
		/* Two columns look like addresses, and the second one's heading calls it a mask. */
		pick_only(choice, KIND(ADDRESS), 0);
		return KB_ADDRESS_AND_LENGTH;
	}
	if (pick_only(choice, KIND(ADDRESS), KB_SAYS_ENTRY) &&
	    pick(choice, KIND(NUMBER) | KIND(TEXT) | KIND(PATH), KB_SAYS_LENGTH))
		return plan->count == 2 ? KB_ADDRESS_AND_LENGTH : KB_AMBIGUOUS;
	return KB_NO_ENTRY;
}

/* Chooses among columns of addresses: a single one, or one for IPv4 and one for IPv6. */
static enum kb_shape find_addresses(const struct choice *choice)
{
	const struct kb_plan *plan = choice->plan;
	size_t names = pick_only(choice, KIND(NAME), KB_SAYS_ENTRY), name = plan->columns[0];
	size_t all = pick_only(choice, ADDRESSES, 0);

	/*
	 * With a column of host names too, the names may be what is listed, and the addresses only
	 * where they are hosted. The exception is a "hostname" after the address: its reverse DNS.
	 */
	if (names > 1 || (names && (name < plan->columns[0] ||
				    !(choice->columns[name].heading & KB_SAYS_HOSTNAME))))
		return KB_AMBIGUOUS;
	if (all == 2 && pick_only(choice, ADDRESSES, KB_SAYS_FAMILY) == 2)
		return KB_EACH;
	return all == 1 && pick_only(choice, ADDRESSES, KB_SAYS_ENTRY) ? KB_EACH : KB_AMBIGUOUS;
}

/* Looks for a column that holds whole entries: URLs first, then addresses, then host names. */
static enum kb_shape find_single(const struct choice *choice)
{
	const struct kb_plan *plan = choice->plan;

	/* A host or an address next to a URL only says where that URL is. */
	if (pick_only(choice, KIND(URL), KB_SAYS_ENTRY))
		return plan->count == 1 ? KB_EACH : KB_AMBIGUOUS;
	if (pick_only(choice, ADDRESSES, 0))
		return find_addresses(choice);
	if (!pick_only(choice, KIND(NAME), KB_SAYS_ENTRY))
		return KB_NO_ENTRY;
	/*
	 * A column of paths, files or AS numbers makes the host names ambiguous: the row may list
	 * only one file on that host, or the name may be that of a network's operator.
	 */
	pick(choice, KIND(URL) | KIND(SUBPATH), 0);
	pick(choice, ~0U, KB_SAYS_FILE);
	pick(choice, ~0U, KB_SAYS_ASN);
	return plan->count == 1 ? KB_EACH : KB_AMBIGUOUS;
}

void kb_make_plan(struct kb_plan *plan, const struct kb_column *columns, size_t count, bool named)
{
	const struct choice choice = { plan, columns, count };

	plan->columns[0] = 0;
	plan->shape = named && pick_only(&choice, ~0U, KB_SAYS_ENTRY) != 2 ? KB_NO_ENTRY :
									     find_pair(&choice);
	if (named && plan->shape <= KB_AMBIGUOUS)
		plan->shape = pick_only(&choice, ~0U, KB_SAYS_ENTRY) ? KB_EACH : KB_NO_ENTRY;
	else if (plan->shape == KB_NO_ENTRY)
		plan->shape = find_single(&choice);
}

static int take_each(struct kb_parser *parser, const struct kb_plan *plan, const struct text *cells)
{
	int outcome = KBLOOM_LINE_BLANK;

	for (size_t i = 0; outcome >= 0 && i < plan->count; i++)
		if (text_len(cells[plan->columns[i]]))
			outcome = kb_combine(outcome,
					     kb_parse_cell(parser, cells[plan->columns[i]]));
	return outcome == KBLOOM_LINE_BLANK ? KBLOOM_LINE_UNREADABLE : outcome;
}

static int take_range(struct kb_parser *parser, struct text start, struct text end)
{
	struct bloom_range first, last;

	if (!kb_read_range(start, &first) || !kb_read_range(end, &last))
		return KBLOOM_LINE_UNREADABLE;
	return kb_take_range(parser, (struct bloom_range){ first.first, last.last }, false);
}

static int take_network(struct kb_parser *parser, struct text address, struct text length)
{
	struct bloom_range range;
	char text[128];

	skip(&length, "/");
	snprintf(text, sizeof(text), "%.*s/%.*s", SHOWN(address), SHOWN(length));
	if (!kb_read_range(text_of(text), &range))
		return KBLOOM_LINE_UNREADABLE;
	return kb_parse_cell(parser, text_of(text));
}

static noinline int take_url(struct kb_parser *parser, struct text host, struct text path)
{
	char text[BLOOM_MAX_TEXT];
	int len;

	if (!text_len(host) || kb_cell_kind(path) == KB_CELL_EMPTY)
		return kb_parse_cell(parser, host);
	skip(&path, "/");
	len = snprintf(text, sizeof(text), has_any(host, ".[") ? "http://%.*s/%.*s" :
		       "http://[%.*s]/%.*s", (int)text_len(host), host.at, (int)text_len(path),
		       path.at);
	if ((size_t)len >= sizeof(text))
		return KBLOOM_LINE_UNREADABLE;
	return kb_parse_cell(parser, (struct text){ text, text + len });
}

int kb_take_row(struct kb_parser *parser, const struct kb_plan *plan, const struct text *cells)
{
	struct text left, right;

	if (plan->shape == KB_EACH)
		return take_each(parser, plan, cells);
	left = trim(cells[plan->columns[0]]);
	right = trim(cells[plan->columns[1]]);
	if (plan->shape == KB_START_AND_END)
		return take_range(parser, left, right);
	if (plan->shape == KB_ADDRESS_AND_LENGTH)
		return take_network(parser, left, right);
	return take_url(parser, left, right);
}
