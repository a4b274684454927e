/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A read-only view of a packet's bytes. In a socket buffer only the first of them may be
 * contiguous, so the others are fetched through a callback.
 *
 * Callers check every range against the length, except with bloom_bytes_pull(). Nothing here sleeps
 * or takes a lock.
 */
#ifndef BLOOM_WIRE_BYTES_H
#define BLOOM_WIRE_BYTES_H

#include "port.h"

/**
 * struct bloom_bytes - a view of some bytes
 * @head: the first byte
 * @head_len: how many bytes are contiguous at @head; at most @len
 * @len: the number of bytes in the view
 * @offset: where in @buffer the view starts
 * @buffer: what @copy reads from
 * @copy: fetches bytes that are not at @head
 */
struct bloom_bytes {
	const u8 *head;
	u32 head_len;
	u32 len;
	u32 offset;
	const void *buffer;
	void (*copy)(const void *buffer, u32 offset, u8 *to, u32 len);
};

static inline struct bloom_bytes bloom_bytes_at(const void *data, u32 len)
{
	return (struct bloom_bytes){ .head = data, .head_len = len, .len = len };
}

static inline void bloom_bytes_copy(const struct bloom_bytes *bytes, u32 at, u8 *to, u32 len)
{
	if (at + len <= bytes->head_len)
		memcpy(to, bytes->head + at, len);
	else
		bytes->copy(bytes->buffer, bytes->offset + at, to, len);
}

/* Returns the @len bytes at @at: in place if they are contiguous, or else copied to @spare. */
static __always_inline const u8 *bloom_bytes_peek(const struct bloom_bytes *bytes, u32 at,
						  u8 *spare, u32 len)
{
	if (likely(at + len <= bytes->head_len))
		return bytes->head + at;
	bytes->copy(bytes->buffer, bytes->offset + at, spare, len);
	return spare;
}

/* Removes the first @len bytes from the view. */
static __always_inline void bloom_bytes_skip(struct bloom_bytes *bytes, u32 len)
{
	u32 from_head = min_t(u32, len, bytes->head_len);

	bytes->head += from_head;
	bytes->head_len -= from_head;
	bytes->offset += len;
	bytes->len -= len;
}

/* Shortens the view to at most @len bytes. */
static __always_inline void bloom_bytes_trim(struct bloom_bytes *bytes, u32 len)
{
	bytes->len = min_t(u32, bytes->len, len);
	bytes->head_len = min_t(u32, bytes->head_len, len);
}

/*
 * Removes a header of @len bytes from the view, and returns it as bloom_bytes_peek() does. Returns
 * NULL if the view is shorter than that.
 */
static __always_inline const u8 *bloom_bytes_pull(struct bloom_bytes *bytes, u8 *spare, u32 len)
{
	const u8 *header;

	if (unlikely(len > bytes->len))
		return NULL;
	header = bloom_bytes_peek(bytes, 0, spare, len);
	bloom_bytes_skip(bytes, len);
	return header;
}

/* Sequence numbers wrap, so @a is before @b if it is less than half of their range behind. */
static inline bool bloom_seq_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

#endif /* BLOOM_WIRE_BYTES_H */
