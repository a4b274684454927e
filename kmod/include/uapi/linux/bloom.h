/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * The ioctls of /dev/bloom. docs/ioctl.md lists the errors of each.
 *
 * A structure may grow at its end. The kernel takes a shorter one as padded
 * with zeroes, and refuses a longer one unless the excess is zero.
 */
#ifndef _UAPI_LINUX_BLOOM_H
#define _UAPI_LINUX_BLOOM_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define BLOOM_VERSION		"0.3.0"

#define BLOOM_NAME_SIZE		64	/* with the final NUL */
#define BLOOM_MAX_KEY		65535
#define BLOOM_MAX_BITS		(1ULL << 37)
#define BLOOM_MAX_HASHES	64
#define BLOOM_MAX_EXPIRE	(10 * 366 * 86400U)

/* Rates and ratios are integers in units of 1e-18. */
#define BLOOM_RATE_ONE		1000000000000000000ULL
#define BLOOM_MIN_ERROR		1000000ULL
#define BLOOM_MAX_ERROR		(BLOOM_RATE_ONE / 2)

#define BLOOM_DEFAULT_ERROR	(BLOOM_RATE_ONE / 100)
#define BLOOM_DEFAULT_CAPACITY	16384		/* of a growing filter's first stage */
#define BLOOM_DEFAULT_MAX_BYTES	(1ULL << 30)

enum bloom_kind {
	BLOOM_KIND_FIXED,
	BLOOM_KIND_COUNTING,
	BLOOM_KIND_GROWING,
	BLOOM_KIND_EXPIRING,
	BLOOM_KIND_BLOCKLIST,	/* only loaded, never created */
};

enum bloom_hash {
	BLOOM_HASH_JHASH,
	BLOOM_HASH_SIPHASH,
	BLOOM_HASH_XXH64,
	/*
	 * jhash, with a quicker hash for keys of up to 16 bytes. The library and the kernel API
	 * use this when asked for BLOOM_HASH_JHASH with an error of 1e-3 or more, and descriptions
	 * show it as BLOOM_HASH_JHASH. Only images and BLOOM_IOC_CREATE tell the two apart.
	 */
	BLOOM_HASH_JHASH_INTEGER,
};

/**
 * struct bloom_params - the filter to make; zero selects a default
 * @kind: enum bloom_kind. A fixed filter without @capacity or @bits grows.
 * @hash: enum bloom_hash
 * @capacity: distinct keys that must fit
 * @error: false-positive rate promised at @capacity
 * @bits: with @hashes, a textbook filter in place of @capacity and @error
 * @hashes: positions per key of a textbook filter
 * @expire: seconds that an expiring filter keeps a key
 * @max_bytes: size at which a growing filter stops
 */
struct bloom_params {
	__u32 kind;
	__u32 hash;
	__u64 capacity;
	__u64 error;
	__u64 bits;
	__u32 hashes;
	__u32 expire;
	__u64 max_bytes;
};

/* Each field from @kind on is also a sysfs file; docs/operations.md has their meanings. */
struct bloom_info {
	char name[BLOOM_NAME_SIZE];
	__u32 kind;
	__u32 hash;
	__u64 id;
	__u64 capacity;
	__u64 error;
	__u64 bits;
	__u64 hashes;
	__u64 stages;
	__u64 expire;
	__u64 max_bytes;
	__u64 bytes;
	__u64 keys;
	__u64 fill;
	__u64 predicted_error;
	__u64 tests;
	__u64 hits;
	__u64 overfull;
	__u64 addresses;
	__u64 names;
	__u64 urls;
	__u64 typed;
	__u64 loaded;
};

/* Where one key of a batch lies in its buffer. */
struct bloom_span {
	__u32 offset;
	__u32 len;
};

struct bloom_ioc_name {
	char name[BLOOM_NAME_SIZE];
};

struct bloom_ioc_create {
	char name[BLOOM_NAME_SIZE];
	struct bloom_params params;
};

struct bloom_ioc_swap {
	char name[BLOOM_NAME_SIZE];
	char other[BLOOM_NAME_SIZE];
};

struct bloom_ioc_key {
	char name[BLOOM_NAME_SIZE];
	__u64 key;
	__u32 len;
	__u32 flags;	/* zero */
};

/**
 * struct bloom_ioc_batch - many keys for one filter
 * @name: the filter
 * @data: address of the keys
 * @data_size: bytes at @data
 * @spans: address of @count struct bloom_span, or zero with @key_size
 * @results: zero, or address of @count bytes. Each becomes 1 if its key may be
 *	there (test) or certainly was not (add), and 0 otherwise.
 * @count: number of keys
 * @key_size: length of every key when they lie end to end, or zero with @spans
 * @done: returns the number of keys handled, also after an error
 * @ones: returns the number of results that are 1
 * @flags: zero
 * @pad: zero
 */
struct bloom_ioc_batch {
	char name[BLOOM_NAME_SIZE];
	__u64 data;
	__u64 data_size;
	__u64 spans;
	__u64 results;
	__u32 count;
	__u32 key_size;
	__u32 done;
	__u32 ones;
	__u32 flags;
	__u32 pad;
};

/* What BLOOM_IOC_LOAD does with the image. Typed entries are those given by hand. */
enum bloom_load_mode {
	BLOOM_LOAD_REPLACE,	/* replace the contents, or create the object */
	BLOOM_LOAD_CREATE,	/* create the object; its name must be free */
	BLOOM_LOAD_UNION,
	BLOOM_LOAD_INTERSECT,
	BLOOM_LOAD_FEED,	/* as REPLACE, but keep what "block" and "allow" added */
	BLOOM_LOAD_TYPED,	/* replace only those, which are called its typed entries */
};

/*
 * The image is an empty stand-in, which "bloomctl restore" loads in place of contents that it could
 * not read, so that rules can still name the object. BLOOM_IOC_DAMAGED then returns 1.
 */
#define BLOOM_IMAGE_DAMAGED	1

/**
 * struct bloom_ioc_image - a whole filter, in the format of docs/format.md
 * @name: the filter
 * @data: address of the image
 * @size: bytes at @data. BLOOM_IOC_SAVE returns the image's size here, also
 *	when it fails with EMSGSIZE.
 * @mode: enum bloom_load_mode. To save: zero, or BLOOM_LOAD_TYPED for only those entries.
 * @flags: zero or, with BLOOM_LOAD_CREATE, BLOOM_IMAGE_DAMAGED
 * @stamp: to load with BLOOM_LOAD_TYPED, the stamp that the list must still have; else zero
 */
struct bloom_ioc_image {
	char name[BLOOM_NAME_SIZE];
	__u64 data;
	__u64 size;
	__u32 mode;
	__u32 flags;
	__u64 stamp;
};

enum bloom_verdict {
	BLOOM_CLEAR,
	BLOOM_ALLOWED,
	BLOOM_BLOCKED,
};

/* What an entry of a blocklist covers. */
enum bloom_form {
	BLOOM_FORM_ADDRESS,	/* a range of addresses */
	BLOOM_FORM_NAME,	/* one name */
	BLOOM_FORM_SUBDOMAINS,	/* all below a name */
	BLOOM_FORM_DOMAIN,	/* a name and all below it */
	BLOOM_FORM_URL,		/* a path on a host, with or without "www." */
	BLOOM_FORM_ADBLOCK_URL,	/* a path in any case, on a host and all below it */
	BLOOM_FORM_URL_PREFIX,	/* the same, and every path that starts with it */
};

#define BLOOM_SOURCE_SIZE	256

/**
 * struct bloom_match - a verdict and, unless it is BLOOM_CLEAR, the entry that gave it
 * @verdict: enum bloom_verdict
 * @form: enum bloom_form
 * @first: for an entry of addresses, its first; IPv4 ones are mapped into IPv6
 * @last: its last address
 * @host_len: for a host name or URL, the entry's host is the last so many bytes of the query's
 *	canonical host
 * @path_len: the entry's path is the first so many bytes of the query's canonical path
 * @source: the file that the entry came from
 */
struct bloom_match {
	__u32 verdict;
	__u32 form;
	__u8 first[16];
	__u8 last[16];
	__u32 host_len;
	__u32 path_len;
	char source[BLOOM_SOURCE_SIZE];
};

/* @query is the address of @len bytes of text: an address, an ASCII name or a URL. */
struct bloom_ioc_check {
	char name[BLOOM_NAME_SIZE];
	__u64 query;
	__u32 len;
	__u32 flags;	/* zero */
	struct bloom_match match;
};

/**
 * struct bloom_ioc_source - what one source has given to one rank of a blocklist
 * @name: the list
 * @cursor: zero for the first source; returns what to pass for the next
 * @verdict: returns the enum bloom_verdict of these entries
 * @entries: how many there are
 * @hits: the lookups that they have blocked
 * @loaded: when they were loaded, in seconds since 1970; zero if they came from no file
 * @source: the file's name
 */
struct bloom_ioc_source {
	char name[BLOOM_NAME_SIZE];
	__u32 cursor;
	__u32 verdict;
	__u64 entries;
	__u64 hits;
	__u64 loaded;
	char source[BLOOM_SOURCE_SIZE];
};

#define BLOOM_MAX_BANS		(1U << 24)	/* in a list */
#define BLOOM_MAX_BAN_BATCH	(1U << 20)	/* in one ioctl */
#define BLOOM_MAX_COMMENT_BYTES	(1U << 28)	/* of all the comments in a list */
#define BLOOM_COMMENT_SIZE	256		/* of one, with the final NUL */
#define BLOOM_COMMENT_ALIGN	8
#define BLOOM_BAN_SOURCE	"ban"		/* the source in a struct bloom_match */

/**
 * struct bloom_ban - an address or network that is blocked for a time
 * @addr: its first address; IPv4 ones are mapped into IPv6
 * @prefix_len: 0 to 128, counted as for IPv6, so that 192.0.2.0/24 has 120
 * @seconds: how long the ban lasts from now, from 1 to BLOOM_MAX_EXPIRE
 * @comment: zero, or where its comment starts among those of the batch
 */
struct bloom_ban {
	__u8 addr[16];
	__u32 prefix_len;
	__u32 seconds;
	__u32 comment;
};

#define BLOOM_UNBAN_ALL		1

/**
 * struct bloom_ioc_bans - a batch of bans, to or from a blocklist
 * @name: the list
 * @bans: address of @count struct bloom_ban
 * @comments: address of strings, each at a multiple of BLOOM_COMMENT_ALIGN other than zero
 * @count: the number of bans, or the room for them
 * @comments_size: bytes at @comments, a multiple of BLOOM_COMMENT_ALIGN
 * @flags: zero or, to lift every ban, BLOOM_UNBAN_ALL with a @count of zero
 * @pad: zero
 *
 * BLOOM_IOC_BAN_LIST returns in @count and @comments_size what it wrote, or with EMSGSIZE the room
 * that it needs. BLOOM_IOC_UNBAN looks only at each ban's @addr and @prefix_len.
 */
struct bloom_ioc_bans {
	char name[BLOOM_NAME_SIZE];
	__u64 bans;
	__u64 comments;
	__u32 count;
	__u32 comments_size;
	__u32 flags;
	__u32 pad;
};

/**
 * struct bloom_ban_stats - how a list's bans fare
 * @name: the list
 * @bans: how many are in force
 * @bytes: their memory
 * @added: bans so far of what was not banned already
 * @refused: bans so far for which there was no room
 */
struct bloom_ban_stats {
	char name[BLOOM_NAME_SIZE];
	__u64 bans;
	__u64 bytes;
	__u64 added;
	__u64 refused;
};

#define BLOOM_MAX_RULES		1024	/* in a namespace */
#define BLOOM_MAX_NAME_LISTS	64	/* in which a namespace's rules look up names */

enum bloom_hook {
	BLOOM_HOOK_INPUT,
	BLOOM_HOOK_FORWARD,
	BLOOM_HOOK_OUTPUT,
	BLOOM_HOOK_PREROUTING,	/* before connection tracking */
	BLOOM_HOOK_INGRESS,	/* before bridging too; needs an interface */
};

/* What of a packet is looked up. */
enum bloom_packet_match {
	BLOOM_MATCH_SRC = 1 << 0,
	BLOOM_MATCH_DST = 1 << 1,
	BLOOM_MATCH_DNS = 1 << 2,
	BLOOM_MATCH_HTTP = 1 << 3,
	BLOOM_MATCH_TLS = 1 << 4,
	BLOOM_MATCH_QUIC = 1 << 5,
	BLOOM_MATCH_CNAME = 1 << 6,	/* the targets in a DNS answer */
};

#define BLOOM_MATCH_WORDS	"src", "dst", "dns", "http", "tls", "quic", "cname"
#define BLOOM_MATCH_ADDRESSES	(BLOOM_MATCH_SRC | BLOOM_MATCH_DST)
#define BLOOM_MATCH_NAMES	(BLOOM_MATCH_DNS | BLOOM_MATCH_HTTP | \
				 BLOOM_MATCH_TLS | BLOOM_MATCH_QUIC)
#define BLOOM_MATCH_ALL_NAMES	(BLOOM_MATCH_NAMES | BLOOM_MATCH_CNAME)

enum bloom_action {
	BLOOM_ACTION_DROP,
	BLOOM_ACTION_REJECT,
	BLOOM_ACTION_COUNT,
	BLOOM_ACTION_MARK,
};

#define BLOOM_RULE_LOG		1
#define BLOOM_RULE_UNLESS	2	/* act if the one address in @matches is not blocked */
#define BLOOM_RULE_NEW		4	/* only on a connection's first packet; not for names */

/* What keeps a rule from seeing the packets of its interface. */
#define BLOOM_NOTE_NO_INTERFACE	1	/* none has that name now */
#define BLOOM_NOTE_BRIDGE_PORT	2	/* it is a bridge's port, which the hook does not see */

#define BLOOM_MAX_NETWORKS	16
#define BLOOM_MAX_PORT_RANGES	16
#define BLOOM_PAUSE_FOREVER	0xffffffffU

/* An IPv4 network is mapped into IPv6, and its @length is 96 more. Bits past @length are zero. */
struct bloom_network {
	__u8 address[16];
	__u8 length;
};

/**
 * struct bloom_clients - a set of addresses; all zero if a rule has none
 * @list: empty, or a blocklist or filter, all of whose blocked addresses belong to the set
 * @count: how many of @networks do; the others are zero
 * @networks: the networks
 */
struct bloom_clients {
	char list[BLOOM_NAME_SIZE];
	__u32 count;
	struct bloom_network networks[BLOOM_MAX_NETWORKS];
};

struct bloom_port_range {
	__u16 first;
	__u16 last;
};

/**
 * struct bloom_scope - the packets that a rule looks at; a field that is zero admits all
 * @protocol: IPPROTO_TCP or IPPROTO_UDP
 * @mark: the value that the bits in @mask of the packet's mark must have
 * @mask: those bits
 * @port_count: how many of @ports are in use; the others are zero
 * @ports: destination ports of TCP and UDP; for a DNS answer, the port that it comes from
 * @from: the clients, which are a packet's source and a DNS answer's receiver
 * @not_from: the clients that are exempt
 */
struct bloom_scope {
	__u32 protocol;
	__u32 mark;
	__u32 mask;
	__u32 port_count;
	struct bloom_port_range ports[BLOOM_MAX_PORT_RANGES];
	struct bloom_clients from;
	struct bloom_clients not_from;
};

/**
 * struct bloom_rule_spec - a rule
 * @list: its blocklist or filter
 * @interface: empty, or one that the packet must arrive on or leave by; a final '*' stands for
 *	any ending
 * @hook: enum bloom_hook
 * @matches: a mask of enum bloom_packet_match, of which any may match
 * @action: enum bloom_action
 * @flags: any of BLOOM_RULE_LOG, BLOOM_RULE_UNLESS and BLOOM_RULE_NEW
 * @mark: for BLOOM_ACTION_MARK, the new value of the mark's bits in @mask; else zero
 * @mask: likewise
 * @id: given by the kernel, and never used again in its namespace
 * @packets: returns how many packets in its scope the rule has seen
 * @matched: returns how many it acted on. In release 0.2.0 the structure ended here.
 * @scope: narrows the packets that it looks at
 * @before: zero, or the id of the rule on the same hook that it is to be put in front of
 * @paused_until: zero, BLOOM_PAUSE_FOREVER, or when its pause ends, in seconds since 1970
 * @position: returns its place among the namespace's rules, from zero; the lower runs first
 * @revision: returns a number that grows with each BLOOM_IOC_RULE_SET. That call fails with
 *	EAGAIN unless it is given the present number, or zero.
 * @notes: returns a mask of BLOOM_NOTE_ values
 */
struct bloom_rule_spec {
	char list[BLOOM_NAME_SIZE];
	char interface[16];
	__u32 hook;
	__u32 matches;
	__u32 action;
	__u32 flags;
	__u32 mark;
	__u32 mask;
	__u64 id;
	__u64 packets;
	__u64 matched;
	struct bloom_scope scope;
	__u64 before;
	__u32 paused_until;
	__u32 position;
	__u32 revision;
	__u32 notes;
};

/**
 * struct bloom_inspection - counters of the search for host names in packets
 * @flows: connections that are remembered
 * @bytes: their memory
 * @unreadable: packets that looked like DNS, HTTP, TLS or QUIC and could not be read
 * @refused: packets whose state could not be kept for lack of memory; they pass unless listed
 * @forgotten: unfinished messages and listed connections that were evicted to make room for newer
 *	ones of the same client
 */
struct bloom_inspection {
	__u64 flows;
	__u64 bytes;
	__u64 unreadable[4];
	__u64 refused;
	__u64 forgotten;
};

/**
 * struct bloom_event_stats - how a namespace's events fare; see <linux/bloom_netlink.h>
 * @watchers: sockets that are subscribed
 * @missed: events that they, and earlier ones, did not get
 */
struct bloom_event_stats {
	__u64 watchers;
	__u64 missed;
};

#define BLOOM_IOC_MAGIC		0xBF

/* For anyone who can open the device. */
#define BLOOM_IOC_INFO		_IOWR(BLOOM_IOC_MAGIC, 0, struct bloom_info)
#define BLOOM_IOC_NEXT		_IOWR(BLOOM_IOC_MAGIC, 1, struct bloom_info)
#define BLOOM_IOC_TEST		_IOW(BLOOM_IOC_MAGIC, 2, struct bloom_ioc_key)
#define BLOOM_IOC_TEST_BATCH	_IOWR(BLOOM_IOC_MAGIC, 3, struct bloom_ioc_batch)
#define BLOOM_IOC_CHECK		_IOWR(BLOOM_IOC_MAGIC, 14, struct bloom_ioc_check)
#define BLOOM_IOC_RULE_NEXT	_IOWR(BLOOM_IOC_MAGIC, 15, struct bloom_rule_spec)
#define BLOOM_IOC_INSPECTION	_IOR(BLOOM_IOC_MAGIC, 18, struct bloom_inspection)
#define BLOOM_IOC_DAMAGED	_IOW(BLOOM_IOC_MAGIC, 19, struct bloom_ioc_name)
#define BLOOM_IOC_BAN_STATS	_IOWR(BLOOM_IOC_MAGIC, 26, struct bloom_ban_stats)
#define BLOOM_IOC_SOURCE_NEXT	_IOWR(BLOOM_IOC_MAGIC, 28, struct bloom_ioc_source)
#define BLOOM_IOC_EVENT_STATS	_IOR(BLOOM_IOC_MAGIC, 29, struct bloom_event_stats)

/* For CAP_NET_ADMIN. */
#define BLOOM_IOC_CREATE	_IOW(BLOOM_IOC_MAGIC, 4, struct bloom_ioc_create)
#define BLOOM_IOC_DESTROY	_IOW(BLOOM_IOC_MAGIC, 5, struct bloom_ioc_name)
#define BLOOM_IOC_CLEAR		_IOW(BLOOM_IOC_MAGIC, 6, struct bloom_ioc_name)
#define BLOOM_IOC_SWAP		_IOW(BLOOM_IOC_MAGIC, 7, struct bloom_ioc_swap)
#define BLOOM_IOC_ADD		_IOW(BLOOM_IOC_MAGIC, 8, struct bloom_ioc_key)
#define BLOOM_IOC_ADD_BATCH	_IOWR(BLOOM_IOC_MAGIC, 9, struct bloom_ioc_batch)
#define BLOOM_IOC_REMOVE	_IOW(BLOOM_IOC_MAGIC, 10, struct bloom_ioc_key)
#define BLOOM_IOC_REMOVE_BATCH	_IOWR(BLOOM_IOC_MAGIC, 11, struct bloom_ioc_batch)
#define BLOOM_IOC_SAVE		_IOWR(BLOOM_IOC_MAGIC, 12, struct bloom_ioc_image)
#define BLOOM_IOC_LOAD		_IOW(BLOOM_IOC_MAGIC, 13, struct bloom_ioc_image)
#define BLOOM_IOC_BAN		_IOW(BLOOM_IOC_MAGIC, 23, struct bloom_ioc_bans)
#define BLOOM_IOC_UNBAN		_IOW(BLOOM_IOC_MAGIC, 24, struct bloom_ioc_bans)
#define BLOOM_IOC_BAN_LIST	_IOWR(BLOOM_IOC_MAGIC, 25, struct bloom_ioc_bans)
#define BLOOM_IOC_RULE_ADD	_IOWR(BLOOM_IOC_MAGIC, 16, struct bloom_rule_spec)
#define BLOOM_IOC_RULE_REMOVE	_IOW(BLOOM_IOC_MAGIC, 17, struct bloom_rule_spec)
#define BLOOM_IOC_RULE_SET	_IOW(BLOOM_IOC_MAGIC, 20, struct bloom_rule_spec)
#define BLOOM_IOC_RULE_PAUSE	_IOW(BLOOM_IOC_MAGIC, 21, struct bloom_rule_spec)

/*
 * The quickest single calls. BLOOM_IOC_BIND ties the open file to a filter. The argument of the
 * other two is the key itself, of 1 to BLOOM_MAX_BOUND_KEY bytes. Adding needs CAP_NET_ADMIN.
 */
#define BLOOM_MAX_BOUND_KEY	256
#define BLOOM_IOC_BIND		_IOW(BLOOM_IOC_MAGIC, 32, struct bloom_ioc_name)
#define BLOOM_IOC_TEST_BOUND(len) _IOC(_IOC_WRITE, BLOOM_IOC_MAGIC, 33, len)
#define BLOOM_IOC_ADD_BOUND(len) _IOC(_IOC_WRITE, BLOOM_IOC_MAGIC, 34, len)

#endif /* _UAPI_LINUX_BLOOM_H */
