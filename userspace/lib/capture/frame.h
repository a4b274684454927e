/* SPDX-License-Identifier: MIT */
/*
 * Finds the IP packet in a captured frame or in a tunnel. The module needs none of this, since the
 * kernel has removed these headers before a rule sees the packet.
 */
#ifndef KBLOOM_CAPTURE_FRAME_H
#define KBLOOM_CAPTURE_FRAME_H

#include "shared/wire/dissect.h"

/* What is left after the headers have been removed. */
enum kb_payload : u8 {
	KB_PAYLOAD_IP,
	KB_PAYLOAD_NONE,	/* It carries no IP, as ARP does not. */
	KB_PAYLOAD_CUT,
	KB_PAYLOAD_UNKNOWN,
};

bool kb_knows_link(int link);

/* Removes the headers of a frame of the DLT_ type @link, which must be a known one. */
enum kb_payload kb_unwrap_frame(struct bloom_bytes *frame, int link);

/* Removes the headers of a tunnel from an IP payload. Gives KB_PAYLOAD_NONE if it is no tunnel. */
enum kb_payload kb_unwrap_tunnel(struct bloom_bytes *payload, u8 protocol);

#endif /* KBLOOM_CAPTURE_FRAME_H */
