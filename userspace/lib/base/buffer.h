/* SPDX-License-Identifier: MIT */
/* A growing array of bytes. It has no lock, and belongs to one thread at a time. */
#ifndef KBLOOM_BASE_BUFFER_H
#define KBLOOM_BASE_BUFFER_H

#include "port.h"

/* Starts zeroed. @data may move when it grows; @size of its @room bytes are in use. */
struct kb_buffer {
	u8 *data;
	size_t size;
	size_t room;
};

/* The slow path of kb_buffer_append(), which adds @len bytes and returns the first, or NULL. */
[[nodiscard]] void *kb_buffer_grow(struct kb_buffer *buffer, size_t len);
void kb_buffer_free(struct kb_buffer *buffer);

static inline void *kb_buffer_append(struct kb_buffer *buffer, size_t len)
{
	if (unlikely(buffer->room - buffer->size < len))
		return kb_buffer_grow(buffer, len);
	buffer->size += len;
	return buffer->data + buffer->size - len;
}

/* Appends a copy of @item. Returns 0, or -ENOMEM with a message. */
[[nodiscard]] int kb_buffer_push(struct kb_buffer *buffer, const void *item, size_t size);

#define kb_for_each(item, buffer)						\
	for (item = (void *)(buffer).data;					\
	     item && (const u8 *)item < (buffer).data + (buffer).size; item++)

#endif /* KBLOOM_BASE_BUFFER_H */
