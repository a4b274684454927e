// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reads and writes what every image has: the header before its payload, and the checksum after. */
#include "image.h"

/* As in PNG, the high bit and the line end reveal a file that was transferred in text mode. */
static const u8 magic[8] = { 0x89, 'B', 'L', 'O', 'O', 'M', '\r', '\n' };

struct header {
	u8 magic[8];
	__le32 version;
	__le32 kind;
	__le64 size;
};

#define TRAILER_SIZE sizeof(__le64)

static int move(struct bloom_stream *stream, void *data, size_t len)
{
	int err = bloom_yield() ? -EINTR : stream->move(stream, data, len, stream->at);

	if (err)
		return err;
	bloom_checksum_update(&stream->sum, data, len);
	stream->at += len;
	return 0;
}

/*
 * Writes through a copy, so that the checksum covers the bytes written even while keys are added.
 */
static int write_chunks(struct bloom_stream *stream, const void *data, u64 len, bool words)
{
	size_t chunk, i;
	int err = 0;

	for (; len && !err; len -= chunk, data += chunk) {
		chunk = min_t(u64, len, BLOOM_CHUNK);
		if (words)
			for (i = 0; i < chunk; i += sizeof(u64))
				put_unaligned_le64(bloom_word_read(data + i), stream->bounce + i);
		else
			memcpy(stream->bounce, data, chunk);
		err = move(stream, stream->bounce, chunk);
	}
	return err;
}

int bloom_stream_write(struct bloom_stream *stream, const void *data, u64 len)
{
	return write_chunks(stream, data, len, false);
}

int bloom_stream_write_words(struct bloom_stream *stream, const u64 *words, u64 count)
{
	return write_chunks(stream, words, count * sizeof(u64), true);
}

int bloom_stream_begin(struct bloom_stream *stream, u32 kind, u64 payload)
{
	u64 room = stream->size;
	struct header header = {
		.version = cpu_to_le32(BLOOM_IMAGE_VERSION),
		.kind = cpu_to_le32(kind),
	};

	stream->size = sizeof(header) + payload + TRAILER_SIZE;
	if (stream->size > room)
		return -EMSGSIZE;
	memcpy(header.magic, magic, sizeof(magic));
	header.size = cpu_to_le64(stream->size);
	return move(stream, &header, sizeof(header));
}

int bloom_image_save(struct bloom_body *body, struct bloom_stream *stream)
{
	__le64 sum;
	int err;

	stream->bounce = bloom_zalloc(BLOOM_CHUNK);
	if (!stream->bounce)
		return -ENOMEM;
	stream->at = 0;
	bloom_checksum_init(&stream->sum);
	err = body->ops->save(body, stream);
	bloom_free(stream->bounce);
	if (err)
		return err;

	sum = cpu_to_le64(bloom_checksum_value(&stream->sum));
	return move(stream, &sum, sizeof(sum));
}

u64 bloom_stream_left(const struct bloom_stream *stream)
{
	return stream->size - TRAILER_SIZE - stream->at;
}

static int read_chunks(struct bloom_stream *stream, void *data, u64 len, bool words)
{
	size_t chunk, i;
	int err = 0;

	if (len > bloom_stream_left(stream))
		return -EBADMSG;
	for (; len && !err; len -= chunk, data += chunk) {
		chunk = min_t(u64, len, BLOOM_CHUNK);
		err = move(stream, data, chunk);
		for (i = 0; words && i < chunk; i += sizeof(u64))
			*(u64 *)(data + i) = get_unaligned_le64(data + i);
	}
	return err;
}

int bloom_stream_read(struct bloom_stream *stream, void *data, u64 len)
{
	return read_chunks(stream, data, len, false);
}

int bloom_stream_read_words(struct bloom_stream *stream, u64 *words, u64 count)
{
	return read_chunks(stream, words, count * sizeof(u64), true);
}

static int read_header(struct bloom_stream *stream, struct header *header)
{
	size_t len = min_t(u64, stream->size, sizeof(*header));
	int err;

	stream->at = 0;
	bloom_checksum_init(&stream->sum);
	err = move(stream, header, len);
	if (err)
		return err;
	if (memcmp(header->magic, magic, min_t(size_t, len, sizeof(magic))))
		return -EMEDIUMTYPE;
	return stream->size < sizeof(*header) + TRAILER_SIZE ? -ENODATA : 0;
}

static int read_valid_header(struct bloom_stream *stream, struct header *header)
{
	u64 size = stream->size;
	int err = read_header(stream, header);

	if (err)
		return err;
	if (le32_to_cpu(header->version) > BLOOM_IMAGE_VERSION ||
	    le32_to_cpu(header->kind) >= BLOOM_KINDS)
		return -EPROTONOSUPPORT;
	if (size < le64_to_cpu(header->size))
		return -ENODATA;
	return !header->version || size > le64_to_cpu(header->size) ? -EBADMSG : 0;
}

int bloom_image_kind(struct bloom_stream *stream, u32 *kind)
{
	struct header header = {};
	int err = read_header(stream, &header);

	*kind = le32_to_cpu(header.kind);
	return err;
}

static int read_trailer(struct bloom_stream *stream)
{
	u64 expected = bloom_checksum_value(&stream->sum);
	__le64 sum;
	int err;

	if (bloom_stream_left(stream))
		return -EBADMSG;
	err = move(stream, &sum, sizeof(sum));
	if (err)
		return err;
	return le64_to_cpu(sum) == expected ? 0 : -EBADMSG;
}

int bloom_image_check(struct bloom_stream *stream, u64 *sum)
{
	u8 *chunk = bloom_zalloc(BLOOM_CHUNK);
	struct header header = {};
	int err;

	if (!chunk)
		return -ENOMEM;
	err = read_valid_header(stream, &header);
	while (!err && bloom_stream_left(stream))
		err = move(stream, chunk, min_t(u64, bloom_stream_left(stream), BLOOM_CHUNK));
	bloom_free(chunk);
	*sum = bloom_checksum_value(&stream->sum);
	if (err)
		return err;
	return read_trailer(stream);
}

struct bloom_body *bloom_image_load_as(struct bloom_stream *stream,
				       const struct bloom_body_ops * const *types,
				       struct bloom_charge *charge)
{
	struct header header = {};
	struct bloom_body *body;
	u32 kind;
	int err;

	err = read_valid_header(stream, &header);
	if (err)
		return ERR_PTR(err);

	kind = le32_to_cpu(header.kind);
	body = types[kind]->load(stream, kind, charge);
	if (IS_ERR(body))
		return body;
	err = read_trailer(stream);
	if (err) {
		body->ops->free(body);
		return ERR_PTR(err);
	}
	return body;
}
