// SPDX-License-Identifier: MIT
/* The streams that save an image to a buffer and load one from it. */
#include "base/error.h"
#include "in_memory.h"
#include "shared/load.h"

struct memory_stream {
	struct bloom_stream stream;
	u8 *data;
};

static int move_out(struct bloom_stream *stream, void *data, size_t len, u64 at)
{
	memcpy(container_of(stream, struct memory_stream, stream)->data + at, data, len);
	return 0;
}

static int move_in(struct bloom_stream *stream, void *data, size_t len, u64 at)
{
	if (len)
		memcpy(data, container_of(stream, struct memory_stream, stream)->data + at, len);
	return 0;
}

int kb_image_resize(struct kb_image *image, u64 size)
{
	free(image->data);
	image->data = size <= SIZE_MAX / 2 ? malloc(size) : NULL;
	image->size = size;
	return image->data ? 0 : kb_explain(-ENOMEM, NULL);
}

int kb_image_save(struct bloom_body *body, struct kb_image *image)
{
	struct memory_stream memory = { .stream.move = move_out };
	int err;

	*image = (struct kb_image){};
	while ((err = bloom_image_save(body, &memory.stream)) == -EMSGSIZE) {
		err = kb_image_resize(image, memory.stream.size);
		if (err)
			break;
		memory.data = image->data;
	}
	image->size = memory.stream.size;
	return kb_explain(err, NULL);
}

int kb_image_load(const void *data, size_t size, struct bloom_body **body)
{
	struct memory_stream memory = { { .move = move_in, .size = size }, (u8 *)data };

	*body = bloom_image_load(&memory.stream, NULL);
	return IS_ERR(*body) ? kb_explain(PTR_ERR(*body), NULL) : 0;
}
