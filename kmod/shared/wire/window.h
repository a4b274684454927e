/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A window holds copies of bytes that came out of order, indexed by sequence number: those of a TCP
 * or QUIC stream, or of a fragmented datagram. A bitmap says which bytes have come, so storing
 * costs the same however segments are cut or overlap.
 *
 * NULL is an empty window. Nothing here sleeps. The caller does all locking, and frees a window
 * with bloom_atomic_free().
 */
#ifndef BLOOM_WIRE_WINDOW_H
#define BLOOM_WIRE_WINDOW_H

#include "bytes.h"

/* A window reaches this far beyond the first byte that is still needed. It then takes 16 KiB. */
#define BLOOM_WINDOW		14400
#define BLOOM_WINDOW_BLOCK	64

/**
 * struct bloom_window - bytes that came out of order
 * @base: the sequence number of the first byte of @blocks
 * @end: the sequence number after the last stored byte
 * @size: of this allocation
 * @blocks: the storage
 * @blocks.filled: a bit for each byte of the block, set once it is stored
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
 * Stores @bytes, which start at @seq, up to BLOOM_WINDOW bytes beyond @needed. @needed is the first
 * byte that the caller still needs, and is not after @seq; bytes before it may be discarded.
 * Returns false if there is no memory.
 */
bool bloom_window_store(struct bloom_window **window, u32 needed, u32 seq,
			const struct bloom_bytes *bytes);

/* Points @data at the byte @seq. Returns how many stored bytes follow there within one block. */
u32 bloom_window_peek(const struct bloom_window *window, u32 seq, const u8 **data);

/* Returns a view of the first @len bytes, all of which must have been stored. */
struct bloom_bytes bloom_window_bytes(const struct bloom_window *window, u32 len);

#endif /* BLOOM_WIRE_WINDOW_H */
