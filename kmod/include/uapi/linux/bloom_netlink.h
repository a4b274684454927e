/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/*
 * Events over generic netlink: one message for each packet that a rule matches.
 *
 * A socket subscribes to the rules of its own network namespace with BLOOM_CMD_WATCH, which needs
 * CAP_NET_ADMIN there, and stays subscribed until it is closed. If its queue overflows, a read
 * fails once with ENOBUFS and further events are only counted. The reader then empties the queue
 * and sends BLOOM_CMD_WATCH again, which starts the events again and answers with that count.
 */
#ifndef _UAPI_LINUX_BLOOM_NETLINK_H
#define _UAPI_LINUX_BLOOM_NETLINK_H

#define BLOOM_GENL_NAME		"bloom"
#define BLOOM_GENL_VERSION	1

#define BLOOM_MAX_WATCHERS	32	/* in a namespace; one more gets EUSERS */
#define BLOOM_EVENT_NAME_SIZE	1024	/* bytes of a name or URL that an event has */

enum bloom_genl_command {
	BLOOM_CMD_UNSPEC,
	BLOOM_CMD_WATCH,	/* takes an optional LIST; its answer has MISSED */
	BLOOM_CMD_EVENT,	/* from the kernel */
};

/* Numbers are in host order unless they say otherwise. What a packet lacks is left out. */
enum bloom_genl_attribute {
	BLOOM_A_UNSPEC,
	BLOOM_A_PAD,
	BLOOM_A_MISSED,		/* u64: events lost since the last answer */
	BLOOM_A_LIST,		/* string: the name of a blocklist or filter */
	BLOOM_A_TIME,		/* u64: nanoseconds since 1970 */
	BLOOM_A_RULE,		/* u64: the rule's id */
	BLOOM_A_ACTION,		/* u32: enum bloom_action */
	BLOOM_A_MATCH,		/* u32: one enum bloom_packet_match */
	BLOOM_A_PROTOCOL,	/* u8: an IPPROTO_ value */
	BLOOM_A_SRC,		/* 4 or 16 bytes: the packet's source address */
	BLOOM_A_DST,		/* and its destination */
	BLOOM_A_SRC_PORT,	/* be16 */
	BLOOM_A_DST_PORT,	/* be16 */
	BLOOM_A_NAME,		/* any bytes: the name or URL, as the packet has it */
	BLOOM_A_ENTRY_FORM,	/* u32: the enum bloom_form of the entry that decided */
	BLOOM_A_ENTRY_FIRST,	/* 16 bytes: its first address, with IPv4 mapped into IPv6 */
	BLOOM_A_ENTRY_LAST,	/* and its last */
	BLOOM_A_ENTRY_HOST,	/* any bytes: its host */
	BLOOM_A_ENTRY_PATH,	/* any bytes: its path, not escaped */
	BLOOM_A_ENTRY_SOURCE,	/* string: the file that it came from */

	__BLOOM_A_MAX,
	BLOOM_A_MAX = __BLOOM_A_MAX - 1
};

#endif /* _UAPI_LINUX_BLOOM_NETLINK_H */
