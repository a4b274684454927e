// SPDX-License-Identifier: MIT
/* The frames of a capture. The input is a link's type, then a byte of length before each frame. */
#include "../../userspace/cli/capture.h"
#include "fuzz.h"

void fuzz_capture(const u8 *data, size_t size)
{
	struct capture capture = { .link = *data };
	struct bloom_segment segment;
	struct bloom_flow_key key;
	size_t at, len;
	u8 *frame;

	for (at = 1; at < size && capture_knows_link(capture.link); at += 1 + len) {
		len = min_t(size_t, data[at], size - at - 1);
		frame = exact_copy(data + at + 1, len);
		if (capture_decode(&capture, frame, len, &segment, &key))
			free(exact_copy(segment.head, segment.len));
		free(frame);
	}
	capture_free(&capture);
}
