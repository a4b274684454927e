/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The layout of QUIC's long-header packets, and of the frames in an Initial (RFC 9000, 17.2 and
 * 19). These functions keep no state and take no lock.
 */
#ifndef BLOOM_WIRE_QUIC_PACKET_H
#define BLOOM_WIRE_QUIC_PACKET_H

#include "dissect.h"
#include "quic_crypto.h"

/* Servers ignore a client's Initial in a smaller datagram. */
#define BLOOM_QUIC_MIN_DATAGRAM	1200
/* A packet that closes a connection is no longer than this, unless it is padded. */
#define BLOOM_QUIC_CLOSE_SIZE	80

enum bloom_quic_type {
	BLOOM_QUIC_INITIAL,
	BLOOM_QUIC_0RTT,
	BLOOM_QUIC_HANDSHAKE,
	BLOOM_QUIC_RETRY,
};

/**
 * struct bloom_quic_header - a long header
 * @version: BLOOM_QUIC_V1 or BLOOM_QUIC_V2
 * @type: of the packet
 * @destination: the receiver's connection id
 * @source: the sender's connection id
 * @number_at: where the packet number starts
 * @len: of the whole packet, or zero if it does not fit its datagram
 */
struct bloom_quic_header {
	u32 version;
	enum bloom_quic_type type;
	struct bloom_cid destination;
	struct bloom_cid source;
	u32 number_at;
	u32 len;
};

/* Returns false unless @bytes start with a long header of a known version. */
bool bloom_quic_read_header(struct bloom_quic_header *header, const struct bloom_bytes *bytes);

/*
 * Consumes the contiguous bytes @frames up to the end of the next CRYPTO frame. Returns 1 with that
 * frame's @data and @offset, 0 at the end, or -1 if a frame is malformed.
 */
int bloom_quic_next_crypto(struct bloom_bytes *frames, struct bloom_bytes *data, u32 *offset);

/*
 * Writes an Initial in which @sender refuses the connection. A server's has at most
 * BLOOM_QUIC_CLOSE_SIZE bytes, and a client's BLOOM_QUIC_MIN_DATAGRAM. Returns the length, or zero
 * without memory.
 */
u32 bloom_quic_write_close(u8 *packet, const struct bloom_quic_ids *ids, enum bloom_role sender);

#endif /* BLOOM_WIRE_QUIC_PACKET_H */
