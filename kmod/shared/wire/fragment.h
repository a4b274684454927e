/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Reassembles a fragmented datagram from copies, while the fragments themselves pass on. The
 * kernel's own reassembly would hold them back, and lose unlisted ones under a flood. Of a longer
 * datagram only the first BLOOM_WINDOW bytes are read.
 *
 * Call these under the RCU read lock, and with no flow open. They do not sleep.
 */
#ifndef BLOOM_WIRE_FRAGMENT_H
#define BLOOM_WIRE_FRAGMENT_H

#include "dissect.h"
#include "window.h"

/* From the IP header: the datagram's id, the offset in bytes, and whether more fragments follow. */
struct bloom_fragment {
	u32 id;
	u16 offset;
	bool more;
};

/*
 * Stores a fragment. Returns NULL unless it completes its datagram. Otherwise sets @whole to the
 * datagram's payload, and returns its memory, which the caller passes to bloom_fragment_finish().
 */
struct bloom_window *bloom_fragment_add(struct bloom_dissector *dissector,
					const struct bloom_packet *packet,
					const struct bloom_fragment *fragment,
					struct bloom_bytes *whole);

/* Frees @datagram. If it had a listed name, later duplicates of its fragments will match too. */
void bloom_fragment_finish(struct bloom_dissector *dissector, const struct bloom_packet *packet,
			   const struct bloom_fragment *fragment, struct bloom_window *datagram);

#endif /* BLOOM_WIRE_FRAGMENT_H */
