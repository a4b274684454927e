// SPDX-License-Identifier: MIT
/* Growing buffers. */
#include <sys/mman.h>

#include "buffer.h"
#include "error.h"

static constexpr size_t FIRST_ROOM = 64 << 10;

/* The buffer is an anonymous mapping, so growing copies nothing and unused room takes no memory. */
void *kb_buffer_grow(struct kb_buffer *buffer, size_t len)
{
	size_t room = buffer->room ?: FIRST_ROOM, needed;
	void *data;

	if (ckd_add(&needed, buffer->size, len))
		return NULL;
	while (room < needed)
		if (ckd_mul(&room, room, 2))
			return NULL;
	data = buffer->data ? mremap(buffer->data, buffer->room, room, MREMAP_MAYMOVE) :
			      mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				   -1, 0);
	if (data == MAP_FAILED)
		return NULL;
	madvise(data, room, MADV_HUGEPAGE);
	buffer->data = data;
	buffer->room = room;
	return kb_buffer_append(buffer, len);
}

void kb_buffer_free(struct kb_buffer *buffer)
{
	if (buffer->data)
		munmap(buffer->data, buffer->room);
	*buffer = (struct kb_buffer){};
}

int kb_buffer_push(struct kb_buffer *buffer, const void *item, size_t size)
{
	void *to = kb_buffer_append(buffer, size);

	if (!to)
		return kb_explain(-ENOMEM, NULL);
	memcpy(to, item, size);
	return 0;
}
