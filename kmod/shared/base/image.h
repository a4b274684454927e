/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * An image is the serialised form of a body, the same in files and across the ioctls;
 * docs/format.md specifies it. These functions may sleep, and a stream belongs to one caller.
 */
#ifndef BLOOM_BASE_IMAGE_H
#define BLOOM_BASE_IMAGE_H

#include "body.h"

#define BLOOM_IMAGE_VERSION 1

/* The number of values of enum bloom_kind. Images store them, so a new kind goes at the end. */
#define BLOOM_KINDS 5

static inline bool bloom_is_filter_kind(u32 kind)
{
	return kind < BLOOM_KINDS && kind != BLOOM_KIND_BLOCKLIST;
}

/**
 * struct bloom_stream - where an image goes to or comes from
 * @move: transfers exactly @len bytes at offset @at of the image
 * @size: to load, the image's size. To save, the room for it on entry, and its
 *	size on return, also with -EMSGSIZE.
 * @at: private; the current offset
 * @sum: private; the checksum so far
 * @bounce: private; holds a copy of each chunk that is written
 */
struct bloom_stream {
	int (*move)(struct bloom_stream *stream, void *data, size_t len, u64 at);
	u64 size;
	u64 at;
	struct bloom_checksum sum;
	u8 *bounce;
};

/* Writes the image. Keys may be added meanwhile; it has at least those that were there before. */
int bloom_image_save(struct bloom_body *body, struct bloom_stream *stream);

/* As bloom_image_load() in shared/load.h. @types has the operations for each enum bloom_kind. */
struct bloom_body *bloom_image_load_as(struct bloom_stream *stream,
				       const struct bloom_body_ops * const *types,
				       struct bloom_charge *charge);

/*
 * Verifies the header and the checksum without parsing the payload, and returns the checksum in
 * @sum.
 */
int bloom_image_check(struct bloom_stream *stream, u64 *sum);

/* Reads only the header, and returns the kind that it claims. */
int bloom_image_kind(struct bloom_stream *stream, u32 *kind);

/* For the save() and load() operations. A save starts with bloom_stream_begin(). */
int bloom_stream_begin(struct bloom_stream *stream, u32 kind, u64 payload);
int bloom_stream_write(struct bloom_stream *stream, const void *data, u64 len);
int bloom_stream_write_words(struct bloom_stream *stream, const u64 *words, u64 count);
int bloom_stream_read(struct bloom_stream *stream, void *data, u64 len);
int bloom_stream_read_words(struct bloom_stream *stream, u64 *words, u64 count);

/* Bytes of payload not yet read. */
u64 bloom_stream_left(const struct bloom_stream *stream);

#endif /* BLOOM_BASE_IMAGE_H */
