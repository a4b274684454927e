// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reassembles a copy of a fragmented datagram, in the window of a flow of its own. */
#include "flow.h"
#include "fragment.h"

static struct bloom_flow_key datagram_key(const struct bloom_packet *packet,
					  const struct bloom_fragment *fragment)
{
	return (struct bloom_flow_key){
		.addr = { packet->source, packet->destination },
		.port = { fragment->id >> 16, fragment->id },
		.tag = bloom_flow_tag(BLOOM_FLOW_FRAGMENTS, packet, packet->protocol),
	};
}

/*
 * Whether all of the datagram has come, or as much as a window holds. Fragments need no reader, so
 * the first reader's @next is borrowed to count the bytes that have come without a gap.
 */
static bool is_complete(struct bloom_partial *partial)
{
	struct bloom_reassembly *reassembly = &partial->reassembly;
	u32 *next = &reassembly->first.next, len;
	const u8 *data;

	while ((len = bloom_window_peek(reassembly->window, *next, &data)))
		*next += len;
	return *next >= (partial->datagram_len ?: BLOOM_WINDOW);
}

struct bloom_window *bloom_fragment_add(struct bloom_dissector *dissector,
					const struct bloom_packet *packet,
					const struct bloom_fragment *fragment,
					struct bloom_bytes *whole)
{
	const struct bloom_flow_key key = datagram_key(packet, fragment);
	struct bloom_visit visit __uninitialized;
	struct bloom_window *datagram = NULL;
	struct bloom_reassembly *reassembly;
	struct bloom_partial *partial;

	bloom_flow_open(&visit, dissector, &key, 0, packet->now);
	partial = visit.partial;
	reassembly = &partial->reassembly;
	dissector->found.suspected |= reassembly->listed;
	if (!reassembly->listed &&
	    !bloom_window_store(&reassembly->window, 0, fragment->offset, &packet->bytes))
		dissector->found.unremembered = true;
	if (!fragment->more)
		partial->datagram_len = min_t(u32, fragment->offset + packet->bytes.len,
					      BLOOM_WINDOW);
	if (reassembly->window && is_complete(partial)) {
		datagram = reassembly->window;
		reassembly->window = NULL;
		*whole = bloom_window_bytes(datagram, partial->datagram_len ?: BLOOM_WINDOW);
	}
	bloom_flow_close(&visit, reassembly->window || reassembly->listed);
	return datagram;
}

void bloom_fragment_finish(struct bloom_dissector *dissector, const struct bloom_packet *packet,
			   const struct bloom_fragment *fragment, struct bloom_window *datagram)
{
	u64 lists = dissector->found.listed | dissector->found.suspected;
	const struct bloom_flow_key key = datagram_key(packet, fragment);
	struct bloom_visit visit __uninitialized;

	bloom_atomic_free(datagram);
	if (!lists)
		return;
	bloom_flow_open(&visit, dissector, &key, 0, packet->now);
	visit.partial->reassembly.listed |= lists;
	bloom_flow_close(&visit, true);
}
