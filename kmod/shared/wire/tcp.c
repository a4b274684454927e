// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Tracks TCP connections: which end is the client, and when they start and end (RFC 9293). */
#include "flow.h"

#define TCP_HEADER	20
#define FIN		0x01
#define SYN		0x02
#define RST		0x04
#define ACK		0x10
#define BOTH_FINS	(BLOOM_FLOW_CLIENT_FIN | BLOOM_FLOW_SERVER_FIN)

/* A SYN whose sequence number is this near to a flow's start is a retransmission for that flow. */
#define SAME_START	65536
/* A segment that is further than this from a listed flow's belongs to a new connection. */
#define SAME_STREAM	(16U << 20)

struct segment {
	struct bloom_dissector *dissector;
	const struct bloom_packet *packet;
	struct bloom_flow_key key;
	unsigned int sender;
	u32 seq;
	u32 ack;
	u8 flags;
};

/* The lower the rank of a port, the likelier it is to be a server's. */
static unsigned int port_rank(u16 port)
{
	if (port == BLOOM_DNS_PORT || port == 80 || port == 443)
		return 0;
	if (port < 1024)
		return 1;
	if (port == 3128 || port == 8080 || port == 8443)
		return 2;
	return port < 32768 ? 3 : 4;
}

static enum bloom_role role_by_ports(const struct bloom_packet *packet)
{
	unsigned int source = port_rank(packet->source_port), destination = port_rank(packet->port);

	if (source == destination)
		return BLOOM_ROLE_UNKNOWN;
	return source > destination ? BLOOM_ROLE_CLIENT : BLOOM_ROLE_SERVER;
}

static void open_flow(struct bloom_visit *visit, const struct segment *segment, unsigned int client)
{
	bloom_flow_open(visit, segment->dissector, &segment->key, client, segment->packet->now);
}

/*
 * Starts a flow in the middle of its connection. Naming a protocol lifts the limit on how far the
 * reader searches; the first message that it finds sets the real one.
 */
static void search_from(struct bloom_visit *visit, u32 seq)
{
	struct bloom_reader *reader = &visit->partial->reassembly.first;

	bloom_flow_restart(visit, seq);
	reader->state = BLOOM_SEARCHING;
	reader->protocol = BLOOM_MATCH_HTTP;
}

/*
 * Whether @seq is far from a listed name that the flow has seen, whether confirmed or suspected. A
 * new connection has then reused the ports; an iptables match may never be shown its SYN.
 */
static bool is_new_connection(const struct bloom_reassembly *reassembly, u32 seq)
{
	const struct bloom_reader *reader = reassembly->first.ahead;
	u32 since = reassembly->since;

	if (!reassembly->listed) {
		while (reader && !reader->listed)
			reader = reader->ahead;
		if (!reader)
			return false;
		since = reader->since;
	}
	return seq - since + SAME_STREAM > 3 * SAME_STREAM;
}

static void read_from_client(struct bloom_visit *visit, const struct segment *segment)
{
	struct bloom_reassembly *reassembly = &visit->partial->reassembly;
	struct bloom_dissector *dissector = segment->dissector;
	u32 distance = segment->seq - reassembly->since;
	u64 listed;

	if (is_new_connection(reassembly, segment->seq))
		search_from(visit, segment->seq);
	else if (reassembly->listed && (s32)distance > (s32)SAME_STREAM)
		reassembly->since = segment->seq - SAME_STREAM;

	listed = reassembly->listed;
	bloom_reassembly_tcp(reassembly, dissector, segment->seq, &segment->packet->bytes,
			     segment->packet->port);
	if (!dissector->found.protocol)
		dissector->found.protocol = reassembly->first.protocol;
	if (!listed && reassembly->listed & ~dissector->once)
		visit->flags &= ~BLOOM_FLOW_ESTABLISHED;
	/* After a FIN with no gap before it, an unfinished message can never be completed. */
	if (segment->flags & FIN &&
	    reassembly->first.next == segment->seq + segment->packet->bytes.len)
		bloom_reassembly_abandon(reassembly);
}

/*
 * Whether the flow gets the long lifetime of an idle connection. A TLS flow whose name has been
 * read has nothing more to find. A listed connection has usually been blocked, unless its client
 * goes on sending bare acknowledgements.
 */
static bool is_established(const struct bloom_visit *visit, const struct segment *segment)
{
	const struct bloom_reassembly *reassembly = &visit->partial->reassembly;
	bool from_client = segment->sender == (visit->flags & BLOOM_FLOW_CLIENT);

	if (visit->flags & BLOOM_FLOW_CLIENT_FIN)
		return false;
	if (reassembly->listed & ~segment->dissector->once)
		return visit->flags & BLOOM_FLOW_ESTABLISHED ||
		       (from_client && !segment->packet->bytes.len);
	return reassembly->first.state != BLOOM_FINISHED ||
	       reassembly->first.protocol != BLOOM_MATCH_TLS;
}

/*
 * Applies a segment to its flow, under the lock. A listed flow is kept after its connection ends,
 * because the client may have missed the reset and may retransmit.
 */
static noinline void update_flow(const struct segment *segment, unsigned int client)
{
	struct bloom_reassembly *reassembly;
	struct bloom_visit visit __uninitialized;
	bool over;

	open_flow(&visit, segment, client);
	reassembly = &visit.partial->reassembly;
	if (!visit.flow)
		search_from(&visit, segment->sender == client ? segment->seq : segment->ack);
	if (segment->flags & RST)
		visit.flags |= BOTH_FINS;
	else if (segment->sender == client)
		read_from_client(&visit, segment);
	if (segment->flags & FIN)
		visit.flags |= segment->sender == client ? BLOOM_FLOW_CLIENT_FIN :
							   BLOOM_FLOW_SERVER_FIN;
	if (is_established(&visit, segment))
		visit.flags |= BLOOM_FLOW_ESTABLISHED;
	else
		visit.flags &= ~BLOOM_FLOW_ESTABLISHED;

	over = (visit.flags & BOTH_FINS) == BOTH_FINS &&
	       (segment->flags & RST || !bloom_reassembly_unfinished(reassembly));
	bloom_flow_close(&visit, !over || reassembly->listed);
}

/* Reads a SYN or a SYN-ACK. Either tells which end is the client, and its first sequence number. */
static noinline void read_handshake(struct segment *segment, const struct bloom_flow *flow)
{
	bool from_client = !(segment->flags & ACK);
	unsigned int client = from_client ? segment->sender : !segment->sender;
	u32 start = from_client ? segment->seq + 1 : segment->ack;
	struct bloom_visit visit __uninitialized;

	/* A SYN-ACK starts a flow only if the ports would make the server look like a client. */
	if (!from_client && !flow && role_by_ports(segment->packet) != BLOOM_ROLE_CLIENT)
		return;
	if (flow && (READ_ONCE(flow->flags) & BLOOM_FLOW_CLIENT) != client) {
		open_flow(&visit, segment, !client);
		bloom_flow_close(&visit, false);
	}

	open_flow(&visit, segment, client);
	if (!visit.flow || visit.flags & BLOOM_FLOW_CLIENT_FIN ||
	    start - visit.partial->reassembly.first.start + SAME_START > 2 * SAME_START)
		bloom_flow_restart(&visit, start);
	segment->seq++;
	if (from_client && segment->packet->bytes.len)
		read_from_client(&visit, segment);
	bloom_flow_close(&visit, true);
}

/* Starts a flow for a connection whose handshake was not seen, at its client's next message. */
static noinline void pick_up(const struct segment *segment)
{
	const struct bloom_packet *packet = segment->packet;
	u32 protocol = bloom_sniff(&packet->bytes, packet->port);
	enum bloom_role role = packet->sender;

	if (!protocol || segment->flags & RST)
		return;
	if (role == BLOOM_ROLE_UNKNOWN)
		role = role_by_ports(packet);
	if (role == BLOOM_ROLE_CLIENT)
		update_flow(segment, segment->sender);
	else if (role == BLOOM_ROLE_UNKNOWN)
		segment->dissector->found.unreadable |= protocol;
}

/* Handles a segment of a known flow. Most segments change nothing, and take no lock. */
static __always_inline void follow(const struct segment *segment, struct bloom_flow *flow)
{
	u8 flags = READ_ONCE(flow->flags);
	bool from_client = segment->sender == (flags & BLOOM_FLOW_CLIENT);
	u64 listed = READ_ONCE(flow->listed);
	bool unchanged;

	if (listed)
		unchanged = !from_client;
	else if (bloom_flow_state(flow) == BLOOM_FINISHED)
		unchanged = true;
	else
		unchanged = flags & (BLOOM_FLOW_ESTABLISHED | BLOOM_FLOW_CLIENT_FIN) &&
			!(from_client && segment->packet->bytes.len);

	/* A reset never matches, so that both ends can always learn that the connection is over. */
	if (unlikely(listed) && !from_client && !(segment->flags & RST))
		segment->dissector->found.related |= listed;
	if (likely(unchanged && !(segment->flags & (FIN | RST))))
		bloom_flow_touch(flow, segment->packet->now);
	else
		update_flow(segment, flags & BLOOM_FLOW_CLIENT);
}

static __always_inline bool pull_header(struct bloom_packet *packet, struct segment *segment)
{
	u8 spare[TCP_HEADER] __uninitialized;
	const u8 *tcp;
	u32 len;

	if (packet->bytes.len < TCP_HEADER)
		return false;
	tcp = bloom_bytes_peek(&packet->bytes, 0, spare, TCP_HEADER);
	len = 4 * (tcp[12] >> 4);
	if (len < TCP_HEADER || len > packet->bytes.len)
		return false;
	packet->source_port = get_unaligned_be16(tcp);
	packet->port = get_unaligned_be16(tcp + 2);
	segment->seq = get_unaligned_be32(tcp + 4);
	segment->ack = get_unaligned_be32(tcp + 8);
	segment->flags = tcp[13];
	bloom_bytes_skip(&packet->bytes, len);
	return true;
}

static __always_inline bool is_wanted(u32 protocols, const struct bloom_packet *packet)
{
	if (protocols & (BLOOM_MATCH_HTTP | BLOOM_MATCH_TLS))
		return true;
	return protocols & BLOOM_MATCH_DNS &&
	       (packet->port == BLOOM_DNS_PORT || packet->source_port == BLOOM_DNS_PORT);
}

void bloom_dissect_tcp(struct bloom_dissector *dissector, struct bloom_packet *packet)
{
	struct segment segment __uninitialized;
	struct bloom_flow *flow;

	if (unlikely(!pull_header(packet, &segment))) {
		dissector->found.cut = true;
		return;
	}
	if (packet->source_port == BLOOM_DNS_PORT && dissector->protocols & BLOOM_MATCH_CNAME)
		bloom_dissect_answers(dissector, packet);
	if (!is_wanted(dissector->protocols, packet))
		return;
	segment.dissector = dissector;
	segment.packet = packet;
	segment.sender = bloom_flow_sender(packet);
	bloom_flow_key_from(&segment.key, packet, segment.sender,
			    bloom_flow_tag(BLOOM_FLOW_TCP, packet, 0));

	flow = bloom_flow_find(dissector->flows, &segment.key);
	if (unlikely((segment.flags & (SYN | RST)) == SYN))
		read_handshake(&segment, flow);
	else if (flow)
		follow(&segment, flow);
	else if (packet->bytes.len)
		pick_up(&segment);
}
