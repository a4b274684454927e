/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Puts a fragmented datagram together from copies, while the fragments themselves go on. The
 * kernel's own reassembly would hold them back, and lose innocent ones under a flood. Of a longer
 * datagram only the first BLOOM_WINDOW bytes are read. The calling context is the dissector's.
 */
#ifndef BLOOM_WIRE_FRAGMENT_H
#define BLOOM_WIRE_FRAGMENT_H

#include "dissect.h"
#include "window.h"

struct bloom_fragment {
	u32 id;
	u16 offset;
	bool more;
};

/*
 * Returns NULL unless @fragment completes its datagram. Otherwise @whole is that datagram's payload
 * until the result has been passed to bloom_fragment_finish().
 */
struct bloom_window *bloom_fragment_add(struct bloom_dissector *dissector,
					const struct bloom_packet *packet,
					const struct bloom_fragment *fragment,
					struct bloom_bytes *whole);

/* Frees @datagram. If it was found to be listed, then so are duplicates of its fragments. */
void bloom_fragment_finish(struct bloom_dissector *dissector, const struct bloom_packet *packet,
			   const struct bloom_fragment *fragment, struct bloom_window *datagram);

#endif /* BLOOM_WIRE_FRAGMENT_H */
