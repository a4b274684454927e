/* SPDX-License-Identifier: MIT */
/* From captured frames to TCP segments and UDP datagrams. */
#ifndef BLOOMCTL_CAPTURE_H
#define BLOOMCTL_CAPTURE_H

#include "shared/wire/flow.h"

#define CAPTURE_DATAGRAMS 64

/**
 * struct capture - a capture being read; starts zeroed but for @link
 * @link: its DLT_ type
 * @cut: frames that the capture has only the start of
 * @fragments: the latest datagrams that are being put together
 * @oldest: the next of them to be replaced
 */
struct capture {
	int link;
	u64 cut;
	struct datagram *fragments[CAPTURE_DATAGRAMS];
	unsigned int oldest;
};

bool capture_knows_link(int link);

/* Returns whether the frame is, or completes, TCP or UDP. The data lasts until the next call. */
bool capture_decode(struct capture *capture, const u8 *frame, size_t len,
		    struct bloom_segment *segment, struct bloom_flow_key *key);
void capture_free(struct capture *capture);

#endif /* BLOOMCTL_CAPTURE_H */
