/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Reassembly brings a client's segments to its readers in order. It runs during a visit to the flow
 * (flow.h), so under its lock, and never sleeps.
 *
 * Bytes that come in order go straight to the first reader, and those beyond a gap wait in a
 * window. A gap may never be filled, because its bytes bypassed the hook, as a flowtable's do. So
 * a segment beyond a gap that starts a message gets a reader of its own at once:
 *
 *	 first reader     gap      second reader
 *	|GET /a ... POST /b|.......|GET /c ...|
 *
 * The second reader's names are only suspected. If the gap is filled and the first reader arrives
 * there between two messages, they are confirmed. If it arrives within a message, then "GET /c" was
 * part of a body, and the second reader is dropped with its names. The gap is given up when the
 * client sends beyond the window, or retransmits a suspected message instead of filling the gap.
 */
#ifndef BLOOM_WIRE_REASSEMBLY_H
#define BLOOM_WIRE_REASSEMBLY_H

#include "reader.h"
#include "window.h"

/**
 * struct bloom_reassembly - what a client has sent on one connection; starts zeroed
 * @first: the first of its readers
 * @window: bytes beyond the one that @first waits for
 * @listed: the lists that have one of its names
 * @since: the sequence number from which segments match those lists
 */
struct bloom_reassembly {
	struct bloom_reader first;
	struct bloom_window *window;
	u64 listed;
	u32 since;
};

/*
 * Reads a TCP payload, which starts at @seq and may be empty, and adds its lists to the findings.
 */
void bloom_reassembly_tcp(struct bloom_reassembly *reassembly, struct bloom_dissector *dissector,
			  u32 seq, const struct bloom_bytes *bytes, u16 port);

/* Reads the bytes of a CRYPTO frame. */
void bloom_reassembly_quic(struct bloom_reassembly *reassembly, struct bloom_dissector *dissector,
			   u32 offset, const struct bloom_bytes *bytes);

/* Whether a message or a gap is open, so that the flow needs a partial to keep the state. */
static inline bool bloom_reassembly_unfinished(const struct bloom_reassembly *reassembly)
{
	const struct bloom_reader *first = &reassembly->first;

	return first->parser || first->ahead || reassembly->window;
}

/* Returns how many bytes the readers and the window have allocated. */
u32 bloom_reassembly_bytes(const struct bloom_reassembly *reassembly);

/*
 * Frees that memory and drops any unfinished message. Lists that matched or were suspected go on
 * matching, and reading resumes with the next message.
 */
void bloom_reassembly_abandon(struct bloom_reassembly *reassembly);

/* Clears the bits @lists in all that the connection has matched. */
void bloom_reassembly_forget_lists(struct bloom_reassembly *reassembly, u64 lists);

#endif /* BLOOM_WIRE_REASSEMBLY_H */
