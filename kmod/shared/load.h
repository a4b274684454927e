/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Loading an image of any kind. This is the one place that knows every type of body. */
#ifndef BLOOM_SHARED_LOAD_H
#define BLOOM_SHARED_LOAD_H

#include "shared/base/image.h"

/*
 * Returns a new body or an error pointer, and may sleep. Nothing in the image is trusted. Besides
 * the errors of the stream and of allocation, these are:
 *	-EMEDIUMTYPE		not an image
 *	-EPROTONOSUPPORT	a newer version or kind
 *	-ENODATA		cut short
 *	-EBADMSG		wrong checksum, or a field that makes no sense
 */
struct bloom_body *bloom_image_load(struct bloom_stream *stream, struct bloom_charge *charge);

#endif /* BLOOM_SHARED_LOAD_H */
