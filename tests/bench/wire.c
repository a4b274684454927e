// SPDX-License-Identifier: GPL-2.0
/* What rules for names add to a hook: for usual packets, and for the dearest that we can make. */
#include <linux/netfilter.h>
#include <linux/vmalloc.h>

#include "../model/packets.h"
#include "../model/random.h"
#include "bench.h"
#include "shared/wire/window.h"

/* The module does not export this, and Initials cannot be made without it. */
#undef BLOOM_X86_64
#undef bloom_has_aesni
#undef bloom_simd_begin
#define BLOOM_X86_64		0
#define bloom_has_aesni()	false
#define bloom_simd_begin()	BLOOM_SIMD_NONE
#include "shared/wire/quic_crypto.c"

#define CLIENTS		1000
#define MAX_PACKETS	40
#define MSS		1460
#define TINY_REQUEST	"A / HTTP/1.1\nHost:a.b\n\n"

/* The namespaces, as tests/bench/guest makes them. */
enum { BARE, ONE_RULE, IPSET, STRINGS, THREE_LISTS, THREE_RULES, NETS };

enum phase { BEFORE, TIMED, AFTER, PHASES };

/* What one client sends. @starts has the first packet of each phase, and then their number. */
struct script {
	struct headers headers;
	char name[64];
	u32 count;
	u32 starts[PHASES + 1];
	struct sk_buff *packets[MAX_PACKETS];
};

static u8 stream[2 * BLOOM_WINDOW], packet[2 * BLOOM_WINDOW];

static void add_packet(struct script *script, const u8 *ip, u32 len)
{
	struct sk_buff *skb = alloc_skb(len, GFP_KERNEL | __GFP_NOFAIL);

	skb_reset_network_header(skb);
	skb_put_data(skb, ip, len);
	skb->protocol = htons(ETH_P_IP);
	script->packets[script->count++] = skb;
}

static void send(struct script *script, u8 flags, u32 from, u32 to)
{
	script->headers.flags = flags;
	script->headers.seq = from - !!(flags & WITH_SYN);
	add_packet(script, packet, make_packet(packet, &script->headers, stream + from, to - from));
}

static void send_stream(struct script *script, u32 from, u32 to)
{
	for (; from < to; from += MSS)
		send(script, WITH_ACK, from, min(from + MSS, to));
}

static void open_connection(struct script *script, u16 port)
{
	script->headers.udp = false;
	script->headers.port = port;
	send(script, WITH_SYN, 0, 0);
}

static void send_datagram(struct script *script, u16 port, u32 len)
{
	script->headers.udp = true;
	script->headers.port = port;
	send(script, 0, 0, len);
}

/* Fills the stream from @at on with copies of @pattern. */
static void repeat(u32 at, const void *pattern, u32 len)
{
	u32 i;

	for (i = 0; at + i < sizeof(stream); i++)
		stream[at + i] = ((const u8 *)pattern)[i % len];
}

static void time_the_rest(struct script *script)
{
	script->starts[TIMED] = script->count;
}

static void hello(struct script *script)
{
	open_connection(script, 443);
	time_the_rest(script);
	send_stream(script, 0, make_hello(stream, script->name, 400, 16384));
}

static void data(struct script *script)
{
	hello(script);
	time_the_rest(script);
	send_stream(script, 1000, 1000 + MSS);
}

static void query(struct script *script)
{
	send_datagram(script, 53, make_query(stream, script->name));
}

static void request(struct script *script)
{
	open_connection(script, 80);
	time_the_rest(script);
	send_stream(
		script, 0,
		sprintf((char *)stream,
			"GET /news/index.html HTTP/1.1\r\nHost: %s\r\nUser-Agent: %0100d\r\nAccept: */*\r\n\r\n",
			script->name, 0));
}

static void initial(struct script *script)
{
	struct bloom_quic_ids ids = make_ids(BLOOM_QUIC_V1, script->headers.source, 0);
	u32 len = make_hello(packet, script->name, 400, 16384) - 5;

	len = put_crypto_frame(packet + 1000, packet + 5, 0, len) - packet - 1000;
	send_datagram(script, 443, make_initial(stream, 1200, &ids, 0, 1, packet + 1000, len));
}

/* A query, and then a TLS connection of twenty packets. */
static void visit(struct script *script)
{
	u32 i;

	query(script);
	hello(script);
	script->starts[TIMED] = 0;
	for (i = 0; i < 17; i++)
		send(script, WITH_ACK, 1000, 1000 + i % 2 * 200);
	send(script, WITH_FIN, 1200, 1200);
}

static void tiny_requests(struct script *script)
{
	repeat(0, TINY_REQUEST, strlen(TINY_REQUEST));
	open_connection(script, 80);
	time_the_rest(script);
	send_stream(script, 0, MSS);
}

/* Writes a request whose target has @len bytes drawn from @bytes, and then tiny requests. */
static void write_target(struct script *script, const char *bytes, u32 len)
{
	u64 state = script->headers.source;
	u32 i;

	for (i = 0; i < len; i++)
		stream[i] = bytes[random_below(&state, strlen(bytes))];
	memcpy(stream, "GET /", 5);
	repeat(len, &TINY_REQUEST[3], strlen(TINY_REQUEST) - 3);
	repeat(len + strlen(TINY_REQUEST) - 3, TINY_REQUEST, strlen(TINY_REQUEST));
}

static void tangled_target(struct script *script)
{
	write_target(script, "%%25/./a", BLOOM_MAX_TARGET);
	open_connection(script, 80);
	send_stream(script, 0, BLOOM_MAX_TARGET);
	time_the_rest(script);
	send_stream(script, BLOOM_MAX_TARGET, BLOOM_MAX_TARGET + MSS);
}

/* The first segment comes last, and releases a whole window. */
static void release_window(struct script *script, u16 port)
{
	open_connection(script, port);
	send_stream(script, MSS, BLOOM_WINDOW);
	time_the_rest(script);
	send_stream(script, 0, MSS);
}

static void stored_target(struct script *script)
{
	write_target(script, "abc", BLOOM_WINDOW - 100);
	release_window(script, 80);
}

static void stored_requests(struct script *script)
{
	repeat(0, TINY_REQUEST, strlen(TINY_REQUEST));
	release_window(script, 80);
}

static void stored_headers(struct script *script)
{
	repeat(0, "transfer-encodin\n", 17);
	memcpy(stream, TINY_REQUEST, strlen(TINY_REQUEST) - 1);
	release_window(script, 80);
}

static void stored_extensions(struct script *script)
{
	make_hello(stream, script->name, BLOOM_WINDOW, 16384);
	repeat(5 + 4 + 43, "\0\1\0\0", 4);
	release_window(script, 443);
}

/* Each query has eight questions, which point to one name of 127 labels. */
static void stored_queries(struct script *script)
{
	u8 *to = put_number(put_number(put_number(packet, 313, 2), 0, 4), 8 << 16, 4);
	u32 i;

	for (to = put_number(to, 0, 4), i = 0; i < 127; i++)
		to = put_number(to, 1 << 8 | 'a', 2);
	for (to = put_number(to, 0x10001, 5), i = 0; i < 7; i++)
		to = put_number(put_number(to, 0xc00c, 2), 0x10001, 4);
	repeat(0, packet, to - packet);
	release_window(script, 53);
}

static void fragments(struct script *script)
{
	static u8 fragment[1500];
	u32 len, at;

	repeat(0, TINY_REQUEST, strlen(TINY_REQUEST));
	open_connection(script, 80);
	script->headers.flags = WITH_ACK;
	script->headers.seq = 0;
	len = make_packet(packet, &script->headers, stream, BLOOM_WINDOW - 20);
	for (at = 0; at < BLOOM_WINDOW; at += 1440) {
		time_the_rest(script);
		add_packet(script, fragment,
			   make_fragment(fragment, &script->headers, packet, len, at, at + 1440));
	}
}

/* The second Initial fails under the first one's keys, and has a frame for each byte. */
static void scattered_initial(struct script *script)
{
	struct bloom_quic_ids ids = make_ids(BLOOM_QUIC_V1, 1, 0);
	u8 *frames = packet + 2000, *to;
	u32 i;

	make_hello(packet, script->name, 1000, 16384);
	to = put_crypto_frame(frames, packet + 5, 0, 10);
	send_datagram(script, 443, make_initial(stream, 1200, &ids, 0, 1, frames, to - frames));
	time_the_rest(script);
	ids = make_ids(BLOOM_QUIC_V1, 2, 0);
	for (to = frames, i = 230; i--;)
		to = put_crypto_frame(to, packet + 5, i, i + 1);
	send_datagram(script, 443, make_initial(stream, 1472, &ids, 0, 1, frames, to - frames));
}

static const struct traffic {
	void (*write)(struct script *script);
	const char *title;
	u32 peer;
} traffics[] = {
	{ data, "data packet", IPSET },
	{ query, "DNS query", STRINGS },
	{ request, "HTTP request" },
	{ hello, "TLS hello" },
	{ initial, "QUIC Initial" },
	{ visit, "a query and a connection of 20 packets" },
	{ tiny_requests, "worst, tiny requests" },
	{ tangled_target, "worst, a tangled target" },
	{ stored_target, "worst, a stored target" },
	{ stored_requests, "worst, stored requests" },
	{ stored_headers, "worst, stored headers" },
	{ stored_extensions, "worst, stored TLS extensions" },
	{ stored_queries, "worst, stored DNS queries" },
	{ fragments, "worst, fragments" },
	{ scattered_initial, "worst, a scattered Initial" },
};

static bool is_worst_case(const struct traffic *traffic)
{
	return str_has_prefix(traffic->title, "worst");
}

/* Returns the picoseconds that a client's packets of one phase spend in the hook. */
static u64 pass(struct net *net, const struct script *scripts, u32 clients, enum phase phase)
{
	struct nf_hook_state state = {
		.hook = NF_INET_LOCAL_IN, .pf = NFPROTO_IPV4, .net = net, .in = net->loopback_dev,
	};
	const struct nf_hook_entries *hooks = rcu_access_pointer(net->nf.hooks_ipv4[state.hook]);
	const struct script *script;
	u64 start;
	u32 i;

	local_bh_disable();
	rcu_read_lock();
	/* The stack has read each header before the hook, so that miss is not the rule's. */
	for (script = scripts; script < scripts + clients; script++)
		for (i = script->starts[phase]; i < script->starts[phase + 1]; i++)
			READ_ONCE(script->packets[i]->data[0]);
	start = ktime_get_ns();
	for (script = scripts; script < scripts + clients; script++)
		for (i = script->starts[phase]; i < script->starts[phase + 1]; i++)
			WARN_ON_ONCE(hooks &&
				     nf_hook_slow(script->packets[i], &state, hooks, 0) != 1);
	start = ktime_get_ns() - start;
	rcu_read_unlock();
	local_bh_enable();
	return div_u64(start * 1000, clients);
}

static void measure(const struct traffic *traffic, struct net **nets, struct script *scripts,
		    u32 clients)
{
	u64 ps[NETS];
	int net;

	for (net = 0; net < NETS; net++) {
		pass(nets[net], scripts, clients, BEFORE);
		ps[net] = pass(nets[net], scripts, clients, TIMED);
		pass(nets[net], scripts, clients, AFTER);
		ps[net] -= net == BARE ? 0 : min(ps[net], ps[BARE]);
		cond_resched();
	}
	if (is_worst_case(traffic)) {
		bench_report("cost", traffic->title, ps[ONE_RULE], 50000000, "goal");
		return;
	}
	if (traffic->peer)
		bench_report("wire", traffic->title, ps[ONE_RULE], ps[traffic->peer],
			     traffic->peer == IPSET ? "ipset rule" : "10 -m string");
	bench_report("rules", traffic->title, ps[ONE_RULE], ps[THREE_RULES], "three, one list");
	bench_report("rules", traffic->title, ps[ONE_RULE], ps[THREE_LISTS], "three lists");
}

/* A reset frees what a worst case has left, so that the table stays as it would be. */
static void write_script(struct script *script, const struct traffic *traffic, u32 id,
			 const char *name, u32 name_len)
{
	/* The clients are scattered over 240.0.0.0/4, where the peer's set has no address. */
	*script = (struct script){ { 0xf0000000 | id * 0x9e3779b1, 1, 40000 } };
	memcpy(script->name, name, min_t(u32, name_len, sizeof(script->name) - 1));
	traffic->write(script);
	script->starts[AFTER] = script->count;
	if (is_worst_case(traffic) && !script->headers.udp)
		send(script, WITH_RST, 0, 0);
	script->starts[PHASES] = script->count;
}

static u32 count_rounds(const struct traffic *traffic, const char *title)
{
	/* The comparison with the last release takes only these two. */
	if (!strcmp(title, "handshakes"))
		return traffic->write == hello || traffic->write == initial ? 7 : 0;
	if (bench_counting)
		return is_worst_case(traffic) ? 0 : 1;
	return is_worst_case(traffic) ? 101 : 15;
}

/* Every round has new clients and names. A worst case has few clients, since each takes memory. */
int bench_wire(const char *title, const char *text, const struct bloom_span *names, u32 count)
{
	struct script *scripts = vmalloc(CLIENTS * sizeof(*scripts)), *script;
	const struct bloom_span *name;
	const struct traffic *traffic;
	struct net *nets[MAX_NETS];
	u32 round, clients, id = 0;

	if (!scripts || bench_list_nets(nets) < NETS) {
		vfree(scripts);
		return -ENOENT;
	}
	for (traffic = traffics; traffic < traffics + ARRAY_SIZE(traffics); traffic++) {
		clients = is_worst_case(traffic) ? 4 : CLIENTS;
		for (round = 0; round < count_rounds(traffic, title); round++) {
			for (script = scripts; script < scripts + clients; script++, id++) {
				name = &names[id % count];
				write_script(script, traffic, id, text + name->offset, name->len);
			}
			measure(traffic, nets, scripts, clients);
			while (script-- > scripts)
				while (script->count)
					kfree_skb(script->packets[--script->count]);
		}
	}
	vfree(scripts);
	return 0;
}
