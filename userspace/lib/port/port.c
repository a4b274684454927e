// SPDX-License-Identifier: MIT
/* The parts of port.h that are not inline: hashing, clocks, and memory in huge pages. */
#include <arpa/inet.h>
#include <sodium/crypto_shorthash_siphash24.h>
#include <sys/mman.h>
#include <unistd.h>

#include "port.h"

#define HUGE_PAGE	(2UL << 20)
#define CACHE_LINE	64

#ifdef __AARCH64EL__
enum bloom_simd bloom_simd_level = BLOOM_SIMD_NEON;
#else
enum bloom_simd bloom_simd_level;
#endif

#ifdef __x86_64__
#include <sys/platform/x86.h>

/* The C library's answers follow GLIBC_TUNABLES, with which a user can turn features off. */
static void __attribute__((__constructor__)) choose_vectors(void)
{
	if (!CPU_FEATURE_ACTIVE(AVX2) || !CPU_FEATURE_ACTIVE(BMI1))
		return;
	bloom_simd_level = BLOOM_SIMD_AVX2;
	if (CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512DQ) &&
	    CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512VL))
		bloom_simd_level = BLOOM_SIMD_AVX512;
}
#endif

u64 bloom_siphash(const u32 *seed, const void *key, size_t len)
{
	u8 secret[crypto_shorthash_siphash24_KEYBYTES], hash[crypto_shorthash_siphash24_BYTES];
	size_t i;

	for (i = 0; i < sizeof(secret) / 4; i++)
		put_unaligned_le32(seed[i], secret + 4 * i);
	crypto_shorthash_siphash24(hash, key, len, secret);
	return get_unaligned_le64(hash);
}

bool bloom_parse_ipv6(const char *text, size_t len, u8 *bytes)
{
	return !memchr(text, 0, len) && inet_pton(AF_INET6, strndupa(text, len), bytes) == 1;
}

u64 bloom_read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (u64)now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

int bloom_random(void *buffer, size_t len)
{
	return getentropy(buffer, len) ? -errno : 0;
}

static size_t round_up_to(size_t size, size_t unit)
{
	return DIV_ROUND_UP(size, unit) * unit;
}

static void *map_huge(size_t size)
{
	u8 *start = mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t lead = -(uintptr_t)start % HUGE_PAGE;

	if (start == MAP_FAILED)
		return ERR_PTR(-ENOMEM);
	if (lead)
		munmap(start, lead);
	munmap(start + lead + size, HUGE_PAGE - lead);
	madvise(start + lead, size, MADV_HUGEPAGE);
	return start + lead;
}

void *bloom_resources_alloc(struct bloom_resources *res, u64 size)
{
	void *memory;

	if (size > SIZE_MAX / 2)
		return ERR_PTR(-ENOMEM);
	if (size >= HUGE_PAGE / 2)
		return map_huge(round_up_to(size, HUGE_PAGE));
	if (posix_memalign(&memory, CACHE_LINE, size))
		return ERR_PTR(-ENOMEM);
	return memset(memory, 0, size);
}

void bloom_resources_free(struct bloom_resources *res, void *memory, u64 size)
{
	if (size >= HUGE_PAGE / 2)
		munmap(memory, round_up_to(size, HUGE_PAGE));
	else
		free(memory);
}
