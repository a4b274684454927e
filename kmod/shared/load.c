// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The table that says which type of body loads each kind of image. */
#include "load.h"
#include "shared/blocklist/list.h"
#include "shared/filter/filter.h"

static const struct bloom_body_ops * const types[BLOOM_KINDS] = {
	[BLOOM_KIND_FIXED] = &bloom_filter_ops,
	[BLOOM_KIND_COUNTING] = &bloom_filter_ops,
	[BLOOM_KIND_GROWING] = &bloom_filter_ops,
	[BLOOM_KIND_EXPIRING] = &bloom_filter_ops,
	[BLOOM_KIND_BLOCKLIST] = &bloom_list_ops,
};

struct bloom_body *bloom_image_load(struct bloom_stream *stream, struct bloom_charge *charge)
{
	return bloom_image_load_as(stream, types, charge);
}
