// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * Tracks the start of QUIC connections. The ClientHello is in the client's Initial packets, whose
 * keys derive from the first connection id that the client chose for the server. That id changes
 * once the server answers, so a flow's key has the id that the client chose for itself.
 */
#include "flow.h"
#include "quic_packet.h"

#define MAX_PACKETS	8	/* in a datagram */
#define STEPS_A_FRAME	32	/* of the dissector's budget */

/* Decryption works in place, on a copy of one packet at a time. */
struct workspace {
	struct bloom_quic_cipher cipher;
	u8 packet[];
};

struct datagram {
	struct bloom_dissector *dissector;
	const struct bloom_packet *packet;
	struct bloom_quic_header header;
	struct bloom_visit visit;
	struct workspace *work;
};

static bool same_cid(const struct bloom_cid *a, const struct bloom_cid *b)
{
	return !memcmp(a, b, sizeof(*a));
}

/* Makes the flow key for @datagram, on the assumption that its sender has the role @sender. */
static void connection_key(struct bloom_flow_key *key, const struct datagram *datagram,
			   enum bloom_role sender)
{
	const struct bloom_quic_header *header = &datagram->header;
	bool from_server = sender == BLOOM_ROLE_SERVER;
	u32 id = bloom_flows_hash_cid(datagram->dissector->flows,
				      from_server ? &header->destination : &header->source);

	bloom_flow_key_from(key, datagram->packet, from_server,
			    bloom_flow_tag(BLOOM_FLOW_QUIC, datagram->packet, id));
}

static void path_key(struct bloom_flow_key *key, const struct bloom_packet *packet)
{
	bloom_flow_key_from(key, packet, bloom_flow_sender(packet),
			    bloom_flow_tag(BLOOM_FLOW_QUIC_PATH, packet, 0));
}

/* Adds the lists of the flow with @key to found.related. Returns whether that flow exists. */
static bool relate_to(struct bloom_dissector *dissector, const struct bloom_flow_key *key, u32 now)
{
	struct bloom_flow *flow = bloom_flow_find(dissector->flows, key);

	if (flow) {
		dissector->found.related |= READ_ONCE(flow->listed);
		bloom_flow_touch(flow, now);
	}
	return flow;
}

/*
 * Sets the lists that short-header packets on these addresses and ports match; zero clears them. A
 * short header does not say which connection it belongs to. A client may share a port among
 * connections, so a path is listed only after a listed connection's handshake was let through, and
 * only until another connection starts on it.
 */
static void list_path(const struct datagram *datagram, struct bloom_visit *visit, u64 lists)
{
	const struct bloom_packet *packet = datagram->packet;
	struct bloom_flow_key key;

	if (!lists && !bloom_flows_have_paths(datagram->dissector->flows))
		return;
	path_key(&key, packet);
	bloom_flow_open(visit, datagram->dissector, &key, bloom_flow_sender(packet), packet->now);
	visit->partial->reassembly.listed = lists;
	bloom_flow_close(visit, lists);
}

/* A client can send a Handshake packet only after the server has answered its hello. */
static bool has_handshake_packet(struct bloom_bytes rest)
{
	struct bloom_quic_header header;
	unsigned int count;

	for (count = 0; count < MAX_PACKETS && bloom_quic_read_header(&header, &rest); count++) {
		if (header.type == BLOOM_QUIC_HANDSHAKE)
			return true;
		bloom_bytes_skip(&rest, header.len ?: rest.len);
	}
	return false;
}

/* Decrypts the packet at the start of @bytes. Returns whether it is authentic. */
static bool open_packet(struct datagram *datagram, const struct bloom_quic_header *header,
			const struct bloom_bytes *bytes, u64 *next_number,
			struct bloom_bytes *frames)
{
	struct workspace *work = datagram->work;
	u32 start;

	bloom_bytes_copy(bytes, 0, work->packet, header->len);
	start = bloom_quic_open(&work->cipher, work->packet, header->number_at, header->len,
				next_number);
	*frames = bloom_bytes_at(work->packet + start, header->len - BLOOM_QUIC_TAG - start);
	return start;
}

static bool open_with(struct datagram *datagram, const struct bloom_cid *cid, u64 *next_number,
		      struct bloom_bytes *frames)
{
	bloom_quic_cipher_init(&datagram->work->cipher, datagram->header.version, cid,
			       BLOOM_ROLE_CLIENT);
	return open_packet(datagram, &datagram->header, &datagram->packet->bytes, next_number,
			   frames);
}

/*
 * Decrypts the datagram's first Initial with the flow's keys, or else with those of its own
 * destination id. The second case restarts the flow: it follows a Retry, or is a new connection.
 */
static bool open_first_packet(struct datagram *datagram, struct bloom_bytes *frames)
{
	const struct bloom_cid *destination = &datagram->header.destination;
	struct bloom_partial *partial = datagram->visit.partial;
	struct bloom_reader *reader = &partial->reassembly.first;
	u64 next_number = 0;

	if (reader->parser) {
		if (open_with(datagram, &partial->original, &partial->next_number, frames))
			return true;
		if (same_cid(destination, &partial->original))
			return false;
	}
	if (!open_with(datagram, destination, &next_number, frames))
		return false;
	bloom_flow_restart(&datagram->visit, 0);
	reader->protocol = BLOOM_MATCH_QUIC;
	reader->parser = BLOOM_MATCH_QUIC;
	partial->next_number = next_number;
	partial->original = *destination;
	return true;
}

static bool read_frames(struct datagram *datagram, struct bloom_bytes *frames)
{
	struct bloom_reassembly *reassembly = &datagram->visit.partial->reassembly;
	struct bloom_bytes data;
	u32 offset;
	int ret = 0;

	while (reassembly->first.parser &&
	       (ret = bloom_quic_next_crypto(frames, &data, &offset)) > 0) {
		datagram->dissector->budget -= STEPS_A_FRAME;
		if (datagram->dissector->budget < 0)
			return false;
		bloom_reassembly_quic(reassembly, datagram->dissector, offset, &data);
	}
	return ret >= 0;
}

/* Reads @frames, and the Initials after them, which have the same keys. */
static bool read_packets(struct datagram *datagram, struct bloom_bytes *frames)
{
	struct bloom_partial *partial = datagram->visit.partial;
	struct bloom_quic_header header = datagram->header;
	struct bloom_bytes rest = datagram->packet->bytes;
	unsigned int count;

	for (count = 1; read_frames(datagram, frames); count++) {
		bloom_bytes_skip(&rest, header.len);
		if (!partial->reassembly.first.parser || !bloom_quic_read_header(&header, &rest) ||
		    header.type != BLOOM_QUIC_INITIAL)
			return true;
		if (count == MAX_PACKETS || !header.len ||
		    !open_packet(datagram, &header, &rest, &partial->next_number, frames))
			break;
	}
	return false;
}

static void note_ids(const struct datagram *datagram, const struct bloom_cid *original)
{
	const struct bloom_quic_header *header = &datagram->header;

	datagram->dissector->found.can_close = true;
	datagram->dissector->quic = (struct bloom_quic_ids){
		header->version, *original, header->destination, header->source
	};
}

/* Returns whether the datagram starts a connection. */
static bool read_initial(struct datagram *datagram)
{
	struct bloom_dissector *dissector = datagram->dissector;
	struct bloom_partial *partial = datagram->visit.partial;
	struct bloom_reassembly *reassembly = &partial->reassembly;
	bool within_hello = reassembly->first.parser;
	struct bloom_bytes frames;

	/* A packet that fails to decrypt counts only within a hello, as it may be a server's. */
	if (!datagram->header.len || !open_first_packet(datagram, &frames)) {
		dissector->found.unreadable |= within_hello ? BLOOM_MATCH_QUIC : 0;
		return false;
	}
	if (!read_packets(datagram, &frames))
		dissector->found.unreadable |= BLOOM_MATCH_QUIC;
	if (reassembly->listed) {
		note_ids(datagram, &partial->original);
		dissector->found.server_waits = within_hello;
	}
	/*
	 * Remember a hash of the original id for repeats_hello(). The id itself is freed with the
	 * partial, and QUIC has no other use for @since.
	 */
	reassembly->since = bloom_flows_hash_cid(dissector->flows, &partial->original);
	return !within_hello;
}

/* Whether the hello has been read, and this datagram has the destination id that it had. */
static bool repeats_hello(const struct datagram *datagram)
{
	const struct bloom_reassembly *reassembly = &datagram->visit.partial->reassembly;

	return reassembly->first.state == BLOOM_FINISHED &&
	       reassembly->since == bloom_flows_hash_cid(datagram->dissector->flows,
							 &datagram->header.destination);
}

static noinline void read_from_client(struct datagram *datagram)
{
	const struct bloom_packet *packet = datagram->packet;
	struct bloom_findings *found = &datagram->dissector->found;
	bool initial = datagram->header.type == BLOOM_QUIC_INITIAL, starts = false;
	struct bloom_visit *visit = &datagram->visit;
	struct bloom_flow_key key;
	u64 lists;

	connection_key(&key, datagram, BLOOM_ROLE_CLIENT);
	bloom_flow_open(visit, datagram->dissector, &key, 0, packet->now);
	if (repeats_hello(datagram)) {
		if (initial && visit->partial->reassembly.listed)
			note_ids(datagram, &datagram->header.destination);
		initial = true;
	} else if (initial && packet->bytes.len >= BLOOM_QUIC_MIN_DATAGRAM) {
		datagram->work = bloom_atomic_alloc(sizeof(*datagram->work) + packet->bytes.len);
		if (datagram->work)
			starts = read_initial(datagram);
		else
			found->unreadable |= BLOOM_MATCH_QUIC;
		bloom_atomic_free(datagram->work);
	}
	lists = visit->partial->reassembly.listed;
	bloom_flow_close(visit, visit->flow || starts);

	/*
	 * Only Initials count as listed. Other packets are useless without them, and might belong
	 * to a new connection, so they are only related.
	 */
	if (initial)
		found->listed |= lists;
	else
		found->related |= lists;
	if (lists)
		found->protocol = BLOOM_MATCH_QUIC;
	if (starts)
		list_path(datagram, visit, 0);
	else if (lists && has_handshake_packet(packet->bytes))
		list_path(datagram, visit, lists);
}

void bloom_dissect_quic(struct bloom_dissector *dissector, const struct bloom_packet *packet)
{
	struct datagram datagram __uninitialized;
	struct bloom_flow_key key __uninitialized;

	datagram.dissector = dissector;
	datagram.packet = packet;
	if (likely(!bloom_quic_read_header(&datagram.header, &packet->bytes))) {
		if (unlikely(bloom_flows_have_paths(dissector->flows))) {
			path_key(&key, packet);
			relate_to(dissector, &key, packet->now);
		}
		return;
	}
	connection_key(&key, &datagram, BLOOM_ROLE_SERVER);
	if (!relate_to(dissector, &key, packet->now))
		read_from_client(&datagram);
}
