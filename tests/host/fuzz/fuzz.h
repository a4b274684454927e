/* SPDX-License-Identifier: MIT */
/* One libFuzzer program has every target. A target aborts on a wrong result. */
#ifndef BLOOM_TESTS_FUZZ_H
#define BLOOM_TESTS_FUZZ_H

#include <assert.h>
#include <kbloom.h>

#include "port.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

void fuzz_list(const u8 *data, size_t size);
void fuzz_source(const u8 *data, size_t size);
void fuzz_name(const u8 *data, size_t size);
void fuzz_url(const u8 *data, size_t size);
void fuzz_image(const u8 *data, size_t size);
void fuzz_capture(const u8 *data, size_t size);
void fuzz_dns(const u8 *data, size_t size);
void fuzz_answer(const u8 *data, size_t size);
void fuzz_http(const u8 *data, size_t size);
void fuzz_tls(const u8 *data, size_t size);
void fuzz_quic(const u8 *data, size_t size);
void fuzz_flows(const u8 *data, size_t size);

/* A copy with nothing after it, so that the sanitizer sees any read beyond its end. */
static inline void *exact_copy(const void *data, size_t size)
{
	return memcpy(malloc(size), data, size);
}

#endif /* BLOOM_TESTS_FUZZ_H */
