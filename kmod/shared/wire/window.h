/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A window holds copies of bytes that came out of order, each at its place: those of a TCP or
 * QUIC stream, or of a fragmented datagram. A bitmap says which places are filled, so storing costs
 * the same however the bytes are cut or overlap. NULL is an empty window. The caller does all
 * locking, and frees a window with bloom_atomic_free().
 */
#ifndef BLOOM_WIRE_WINDOW_H
#define BLOOM_WIRE_WINDOW_H

#include "bytes.h"

/* A window reaches this far beyond the first byte that is still needed. It then takes 16 KiB. */
#define BLOOM_WINDOW		14400
#define BLOOM_WINDOW_BLOCK	64

/**
 * struct bloom_window - bytes that came out of order
 * @base: the sequence number of the first place
 * @end: the sequence number after the last filled place
 * @size: of this allocation
 * @blocks: the places
 * @blocks.filled: a bit for each place of the block
 * @blocks.data: the bytes
 */
struct bloom_window {
	u32 base;
	u32 end;
	u32 size;
	struct {
		u64 filled;
		u8 data[BLOOM_WINDOW_BLOCK];
	} blocks[];
};

/*
 * Stores as much of @bytes, which start at @seq, as is within reach of @needed. @needed is not
 * after @seq, and what is before it may be discarded. Returns false if there is no memory.
 */
bool bloom_window_store(struct bloom_window **window, u32 needed, u32 seq,
			const struct bloom_bytes *bytes);

/* Returns how many bytes lie side by side from @seq on, up to a block, and points @data at them. */
u32 bloom_window_peek(const struct bloom_window *window, u32 seq, const u8 **data);

/* Returns a view of the first @len bytes, all of which must have been stored. */
struct bloom_bytes bloom_window_bytes(const struct bloom_window *window, u32 len);

#endif /* BLOOM_WIRE_WINDOW_H */
