// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A buffer for out-of-order bytes, with a bitmap of those that have come. */
#include "window.h"

#define BLOCK		BLOOM_WINDOW_BLOCK
#define BLOCK_BYTES	sizeof(((struct bloom_window *)0)->blocks[0])
#define LEAST_SIZE	2048

/* Returns how many bytes of the stream fit in a window whose allocation has @size bytes. */
static u32 capacity(u32 size)
{
	return (size - sizeof(struct bloom_window)) / BLOCK_BYTES * BLOCK;
}

/*
 * Replaces @old, which may be NULL, by a window that covers the sequence numbers from @needed to
 * @end, and keeps the old bytes in that range. Without memory, returns NULL and leaves @old alone.
 */
static struct bloom_window *move_window(struct bloom_window *old, u32 needed, u32 end)
{
	bool keeps = old && bloom_seq_before(needed, old->end);
	u32 discarded = keeps ? (needed - old->base) / BLOCK : 0;
	u32 base = keeps ? old->base + discarded * BLOCK : needed;
	u32 kept = keeps ? DIV_ROUND_UP(old->end - base, BLOCK) : 0;
	struct bloom_window *window;
	u32 size = LEAST_SIZE, i;

	while (capacity(size) < end - base)
		size *= 2;
	window = bloom_atomic_alloc(size);
	if (!window)
		return NULL;
	window->base = base;
	window->end = keeps ? old->end : base;
	window->size = size;
	if (keeps)
		memcpy(window->blocks, old->blocks + discarded, kept * BLOCK_BYTES);
	for (i = kept; i < capacity(size) / BLOCK; i++)
		window->blocks[i].filled = 0;
	bloom_atomic_free(old);
	return window;
}

bool bloom_window_store(struct bloom_window **slot, u32 needed, u32 seq,
			const struct bloom_bytes *bytes)
{
	struct bloom_window *window = *slot;
	u32 len, done, at, step;

	if (seq - needed >= BLOOM_WINDOW || !bytes->len)
		return true;
	len = min_t(u32, bytes->len, BLOOM_WINDOW - (seq - needed));
	if (!window || seq + len - window->base > capacity(window->size)) {
		window = move_window(window, needed, seq + len);
		if (!window)
			return false;
		*slot = window;
	}

	for (done = 0; done < len; done += step) {
		at = seq + done - window->base;
		step = min_t(u32, len - done, BLOCK - at % BLOCK);
		bloom_bytes_copy(bytes, done, window->blocks[at / BLOCK].data + at % BLOCK, step);
		window->blocks[at / BLOCK].filled |= U64_MAX >> (BLOCK - step) << at % BLOCK;
	}
	if (bloom_seq_before(window->end, seq + len))
		window->end = seq + len;
	return true;
}

u32 bloom_window_peek(const struct bloom_window *window, u32 seq, const u8 **data)
{
	u64 empty;
	u32 at;

	if (!window || seq - window->base >= window->end - window->base)
		return 0;
	at = seq - window->base;
	empty = ~(window->blocks[at / BLOCK].filled >> at % BLOCK);
	*data = window->blocks[at / BLOCK].data + at % BLOCK;
	return empty ? __ffs64(empty) : BLOCK;
}

static void copy_from_window(const void *buffer, u32 at, u8 *to, u32 len)
{
	const struct bloom_window *window = buffer;
	u32 step;

	for (; len; at += step, to += step, len -= step) {
		step = min_t(u32, len, BLOCK - at % BLOCK);
		memcpy(to, window->blocks[at / BLOCK].data + at % BLOCK, step);
	}
}

struct bloom_bytes bloom_window_bytes(const struct bloom_window *window, u32 len)
{
	return (struct bloom_bytes){
		.head = window->blocks[0].data,
		.head_len = min_t(u32, len, BLOCK),
		.len = len,
		.buffer = window,
		.copy = copy_from_window,
	};
}
