// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Routes each segment to the readers of its stream, and starts, merges and drops those readers. */
#include "reassembly.h"

#define MAX_READERS	8
/* A reader takes this much memory, as the allocator rounds it. */
#define READER_BYTES	96

/*
 * How far to search a stream whose protocol is not known yet. SOCKS and STARTTLS send a few bytes
 * of their own before a request or a hello. Beyond those, data could hold anything by chance.
 */
#define MAX_PREAMBLE	2048

struct segment {
	struct bloom_dissector *dissector;
	const struct bloom_bytes *bytes;
	u32 seq;
	u32 end;
	u16 port;
};

static bool is_searching_at(const struct bloom_reader *reader, u32 seq)
{
	if (reader->state != BLOOM_SEARCHING || bloom_seq_before(seq, reader->next))
		return false;
	return reader->protocol || seq - reader->next < MAX_PREAMBLE;
}

/* Adds the lists @more to *@lists, and keeps in *@since the earlier of their sequence numbers. */
static void add_lists(u64 *lists, u32 *since, u64 more, u32 more_since)
{
	if (more && (!*lists || bloom_seq_before(more_since, *since)))
		*since = more_since;
	*lists |= more;
}

static void drop_reader_ahead(struct bloom_reader *reader)
{
	struct bloom_reader *ahead = reader->ahead;

	reader->ahead = ahead->ahead;
	bloom_atomic_free(ahead->text);
	bloom_atomic_free(ahead);
}

/* Replaces @reader by the reader ahead of it, and keeps the lists that both have found. */
static void catch_up(struct bloom_reader *reader)
{
	struct bloom_reader *ahead = reader->ahead;

	add_lists(&ahead->listed, &ahead->since, reader->listed, reader->since);
	bloom_atomic_free(reader->text);
	*reader = *ahead;
	bloom_atomic_free(ahead);
}

/* Stops waiting for the first gap to be filled, and counts what it hid as unreadable. */
static void give_up_gap(struct bloom_reassembly *reassembly, struct bloom_dissector *dissector)
{
	struct bloom_reader *first = &reassembly->first;

	dissector->found.unreadable |= first->parser ?: first->ahead->protocol;
	catch_up(first);
}

/* Returns how many bytes @reader may take before it reaches the one ahead of it. */
static u32 room_ahead(const struct bloom_reader *reader)
{
	if (reader->state != BLOOM_READING)
		return 0;
	if (!reader->ahead)
		return U32_MAX;
	return max_t(s32, reader->ahead->start - reader->next, 0);
}

static void feed_segment(struct bloom_reader *reader, const struct segment *segment)
{
	const struct bloom_bytes *bytes = segment->bytes;
	u32 at, len, room, from = 0, to = bytes->head_len;
	u8 spare[256] __uninitialized;
	const u8 *data = bytes->head;
	u64 listed = reader->listed;

	while ((room = room_ahead(reader)) && (at = reader->next - segment->seq) < bytes->len) {
		if (at >= to) {
			from = at;
			to = at + min_t(u32, bytes->len - at, sizeof(spare));
			data = bloom_bytes_peek(bytes, from, spare, to - from);
		}
		len = min_t(u32, to - at, room);
		bloom_reader_feed(reader, data + (at - from), len, segment->port);
	}
	/*
	 * Match from this segment on. The message's earlier segments have already passed, and the
	 * server cannot use them without this one.
	 */
	if (!listed && reader->listed && bloom_seq_before(reader->since, segment->seq))
		reader->since = segment->seq;
}

static void feed_window(struct bloom_reader *reader, const struct bloom_window *window,
			const struct segment *segment)
{
	u64 listed = reader->listed;
	const u8 *data;
	u32 len, room;

	while ((room = room_ahead(reader)) &&
	       (len = bloom_window_peek(window, reader->next, &data)))
		bloom_reader_feed(reader, data, min_t(u32, len, room), segment->port);
	/*
	 * The name was in stored bytes, which have already passed. Match this segment, which fills
	 * the gap before them: without it, the server cannot read them.
	 */
	if (!listed && reader->listed)
		reader->since = segment->seq;
}

/*
 * When @reader has reached the reader ahead, merges with it if that one began at a message
 * boundary, and otherwise drops it. Returns false if there is none, or a gap still lies between
 * them.
 */
static bool meet_reader_ahead(struct bloom_reader *reader)
{
	struct bloom_reader *ahead = reader->ahead;

	if (!ahead || room_ahead(reader))
		return false;
	if (reader->state == BLOOM_READING && !reader->parser && reader->next == ahead->start) {
		ahead->start = reader->start;
		catch_up(reader);
	} else if (is_searching_at(reader, ahead->start)) {
		catch_up(reader);
	} else {
		drop_reader_ahead(reader);
	}
	return true;
}

static void confirm_lists(struct bloom_reassembly *reassembly, struct bloom_reader *reader)
{
	add_lists(&reassembly->listed, &reassembly->since, reader->listed, reader->since);
	reader->listed = 0;
}

static void free_window(struct bloom_reassembly *reassembly)
{
	bloom_atomic_free(reassembly->window);
	reassembly->window = NULL;
}

static void read_segment(struct bloom_reassembly *reassembly, const struct segment *segment)
{
	struct bloom_reader *first = &reassembly->first, *reader;

	if (first->state == BLOOM_READING && bloom_seq_before(first->next, segment->seq) &&
	    !bloom_window_store(&reassembly->window, first->next, segment->seq, segment->bytes))
		segment->dissector->found.unremembered = true;

	for (reader = first; reader; reader = reader->ahead) {
		do {
			reader->dissector = segment->dissector;
			feed_segment(reader, segment);
			if (reassembly->window)
				feed_window(reader, reassembly->window, segment);
		} while (meet_reader_ahead(reader));
		if (reader->text && !reader->text_len)
			bloom_reader_free_text(reader);
	}
	confirm_lists(reassembly, first);

	if (reassembly->window && first->state != BLOOM_READING)
		free_window(reassembly);
}

/* Reads a late segment from before the first reader's start, by itself, with a temporary reader. */
static noinline void read_alone(struct bloom_reassembly *reassembly, const struct segment *segment)
{
	struct bloom_reader reader = {
		.ahead = &reassembly->first,
		.dissector = segment->dissector,
		.next = segment->seq,
	};

	feed_segment(&reader, segment);
	confirm_lists(reassembly, &reader);
	bloom_reader_free_text(&reader);
}

static unsigned int count_readers(const struct bloom_reader *reader)
{
	unsigned int count = 0;

	for (; reader; reader = reader->ahead)
		count++;
	return count;
}

/*
 * If @segment, which lies beyond @reader's position, starts a message, resumes reading there. It
 * gets a new reader while @reader still waits for the gap to be filled; otherwise @reader moves.
 */
static void resume(struct bloom_reassembly *reassembly, struct bloom_reader *reader,
		   const struct segment *segment)
{
	u32 protocol = bloom_sniff(segment->bytes, segment->port);
	struct bloom_reader *ahead = NULL;

	if (!protocol)
		return;
	if (reader->state == BLOOM_READING)
		ahead = bloom_atomic_alloc(sizeof(*ahead));
	if (ahead) {
		*ahead = (struct bloom_reader){ .ahead = reader->ahead, .protocol = protocol };
		reader->ahead = ahead;
		reader = ahead;
	} else if (reader->protocol) {
		reader->protocol = protocol;
	}
	bloom_reader_end_message(reader);
	reader->state = BLOOM_READING;
	reader->start = segment->seq;
	reader->next = segment->seq;
	if (count_readers(&reassembly->first) > MAX_READERS)
		give_up_gap(reassembly, segment->dissector);
}

/* Prepares the readers for a TCP segment that is out of order, or while there is a gap. */
static noinline void place_segment(struct bloom_reassembly *reassembly,
				   const struct segment *segment)
{
	struct bloom_reader *first = &reassembly->first, *reader = first;
	u32 seq = segment->seq, gaps = 0;

	for (; reader->ahead && !bloom_seq_before(seq, reader->ahead->start); gaps++)
		reader = reader->ahead;

	if (bloom_seq_before(seq, first->start)) {
		if (first->state != BLOOM_FINISHED && bloom_sniff(segment->bytes, segment->port))
			read_alone(reassembly, segment);
	} else if (reader->listed && !bloom_seq_before(reader->since, seq)) {
		/*
		 * The client is retransmitting a message that lies beyond a gap and has a listed
		 * name. TCP retransmits its oldest lost segment first, so the bytes in the earlier
		 * gaps did reach the server, and there is no point in waiting for them.
		 */
		while (gaps--)
			give_up_gap(reassembly, segment->dissector);
	} else if (is_searching_at(reader, seq) ||
		   (reader->state == BLOOM_READING && bloom_seq_before(reader->next, seq))) {
		resume(reassembly, reader, segment);
	} else if (reader->state == BLOOM_SEARCHING && !bloom_seq_before(seq, reader->next)) {
		reader->state = BLOOM_FINISHED;
	}

	while (first->ahead && !bloom_seq_before(seq, first->next + BLOOM_WINDOW))
		give_up_gap(reassembly, segment->dissector);
	/* Keep a searching reader near the client's position, as sequence numbers wrap. */
	if (first->state == BLOOM_SEARCHING && (s32)(seq - first->next) > (s32)BLOOM_MAX_SKIP)
		first->next = seq - BLOOM_MAX_SKIP;
}

/* Frees a window that has been read, and keeps old sequence numbers near enough to compare. */
static void discard_old_state(struct bloom_reassembly *reassembly)
{
	struct bloom_reader *first = &reassembly->first;
	u32 oldest = first->next - 2 * BLOOM_MAX_SKIP;

	if (reassembly->window && !bloom_seq_before(first->next, reassembly->window->end))
		free_window(reassembly);
	if (bloom_seq_before(first->start, oldest))
		first->start = oldest;
	if (bloom_seq_before(first->began, oldest))
		first->began = oldest;
}

/* Whether the segment has a byte at @since or later, or is an empty one after that byte. */
static bool reaches(const struct segment *segment, u32 since)
{
	return bloom_seq_before(since, segment->end);
}

void bloom_reassembly_tcp(struct bloom_reassembly *reassembly, struct bloom_dissector *dissector,
			  u32 seq, const struct bloom_bytes *bytes, u16 port)
{
	const struct segment segment = { dissector, bytes, seq, seq + bytes->len, port };
	struct bloom_reader *reader = &reassembly->first;

	if (bytes->len) {
		if (reader->ahead || reader->state != BLOOM_READING || reader->next != seq)
			place_segment(reassembly, &segment);
		read_segment(reassembly, &segment);
		discard_old_state(reassembly);
	}
	if (reaches(&segment, reassembly->since))
		dissector->found.listed |= reassembly->listed;
	while ((reader = reader->ahead))
		if (bytes->len && reaches(&segment, reader->since))
			dissector->found.suspected |= reader->listed;
}

void bloom_reassembly_quic(struct bloom_reassembly *reassembly, struct bloom_dissector *dissector,
			   u32 offset, const struct bloom_bytes *bytes)
{
	const struct segment segment = { dissector, bytes, offset, offset + bytes->len };

	read_segment(reassembly, &segment);
}

u32 bloom_reassembly_bytes(const struct bloom_reassembly *reassembly)
{
	u32 bytes = reassembly->first.text_room;
	const struct bloom_reader *reader;

	for (reader = reassembly->first.ahead; reader; reader = reader->ahead)
		bytes += READER_BYTES + reader->text_room;
	return bytes + (reassembly->window ? reassembly->window->size : 0);
}

void bloom_reassembly_abandon(struct bloom_reassembly *reassembly)
{
	struct bloom_reader *first = &reassembly->first;

	while (first->ahead)
		catch_up(first);
	confirm_lists(reassembly, first);
	free_window(reassembly);
	bloom_reader_free_text(first);
	if (first->parser) {
		first->protocol = first->parser;
		bloom_reader_give_up(first, false);
	}
}

void bloom_reassembly_forget_lists(struct bloom_reassembly *reassembly, u64 lists)
{
	struct bloom_reader *reader;

	reassembly->listed &= ~lists;
	for (reader = &reassembly->first; reader; reader = reader->ahead)
		reader->listed &= ~lists;
}
