/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the shared code (kmod/shared) needs from its surroundings, in the kernel's terms. The
 * library has the same names in userspace/lib/port/port.h. Each works in any context and takes no
 * lock, unless its comment says that it may sleep.
 */
#ifndef BLOOM_PORT_H
#define BLOOM_PORT_H

#include <crypto/aes.h>
#include <linux/atomic.h>
#include <linux/err.h>
#include <linux/in.h>
#include <linux/in6.h>
#include <linux/inet.h>
#include <linux/jhash.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/math64.h>
#include <linux/random.h>
#include <linux/rcupdate.h>
#include <linux/sched/signal.h>
#include <linux/siphash.h>
#include <linux/slab.h>
#include <linux/spinlock.h>
#include <linux/string.h>
#include <linux/timekeeping.h>
#include <linux/xxhash.h>

#include <linux/bloom_types.h>

#include "compat.h"
#include "counters.h"
#include "resources.h"
#include "simd_level.h"
#include "tally.h"

/*
 * The bytes that a long loop handles between calls of bloom_yield(), and the keys that a batch
 * hashes and prefetches at a time.
 */
#define BLOOM_CHUNK	32768
#define BLOOM_BLOCK	32

/*
 * A filter's statistics are estimated from at most this many cache lines of each stage, because any
 * user can ask for them through sysfs.
 */
#define BLOOM_SURVEY_LINES	32768

static inline u64 bloom_siphash(const u32 *seed, const void *key, size_t len)
{
	const siphash_key_t secret = {
		{ seed[0] | (u64)seed[1] << 32, seed[2] | (u64)seed[3] << 32 }
	};

	return siphash(key, len, &secret);
}

static inline bool bloom_parse_ipv6(const char *text, size_t len, u8 *bytes)
{
	const char *end;

	return in6_pton(text, len, bytes, -1, &end) && end == text + len;
}

/* Access to a filter's 64-bit words. A torn read or write is harmless: each bit stands alone. */
#define bloom_word_read(word)		READ_ONCE(*(const u64 *)(word))
#define bloom_word_write(word, bits)	WRITE_ONCE(*(word), bits)
#define bloom_word_or(word, bits)	atomic64_or(bits, (atomic64_t *)(word))
#define bloom_word_and(word, bits)	atomic64_and(bits, (atomic64_t *)(word))

/* Sets @bits, fully ordered, and returns those that were clear. */
static __always_inline u64 bloom_word_claim(u64 *word, u64 bits)
{
	return bits & ~atomic64_fetch_or(bits, (atomic64_t *)word);
}

#define bloom_time_read(time)		((u64)atomic64_read((const atomic64_t *)(time)))
#define bloom_time_write(time, value)	atomic64_set((atomic64_t *)(time), value)

/* Clocks, in nanoseconds. The first two go on during suspend; the coarse one is never ahead. */
#define bloom_clock()			ktime_get_boottime_ns()
#define bloom_clock_coarse()		ktime_get_coarse_boottime_ns()
#define bloom_clock_of_day()		ktime_get_real_ns()

/* Of these, only bloom_atomic_alloc() and bloom_atomic_free() never sleep. */
#define bloom_zalloc(size)		kvzalloc(size, BLOOM_GFP)
#define bloom_free(memory)		kvfree(memory)
#define bloom_atomic_alloc(size)	kmalloc(size, GFP_ATOMIC | __GFP_NOWARN)
#define bloom_atomic_free(memory)	kfree(memory)
#define bloom_random(buffer, len)	get_random_bytes_wait(buffer, len)

/* Lets other tasks run, and so may sleep. Returns whether the caller has a fatal signal pending. */
static inline bool bloom_yield(void)
{
	cond_resched();
	return fatal_signal_pending(current);
}

#ifdef CONFIG_X86_64
/* Returns the vectors that may be used now. Unless none, call bloom_simd_end() before sleeping. */
static inline enum bloom_simd bloom_simd_begin(void)
{
	enum bloom_simd level = bloom_simd_level;

	if (!level || !irq_fpu_usable())
		return BLOOM_SIMD_NONE;
	bloom_fpu_begin();
	return level;
}

#define bloom_simd_end()	kernel_fpu_end()
#define bloom_has_aesni() \
	(boot_cpu_has(X86_FEATURE_AES) && boot_cpu_has(X86_FEATURE_PCLMULQDQ))
#define BLOOM_X86_64		1
#else
#define bloom_has_aesni()	false
#define BLOOM_X86_64		0
#define bloom_simd_begin()	BLOOM_SIMD_NONE
#define bloom_simd_end()	do {} while (0)
#endif

struct bloom_checksum {
	struct xxh64_state state;
};

#define bloom_checksum_init(sum)		xxh64_reset(&(sum)->state, 0)
#define bloom_checksum_update(sum, data, len)	xxh64_update(&(sum)->state, data, len)
#define bloom_checksum_value(sum)		xxh64_digest(&(sum)->state)

struct bloom_aes {
	struct aes_enckey context;
};

#define bloom_aes_init(aes, key)	aes_prepareenckey(&(aes)->context, key, AES_KEYSIZE_128)
#define bloom_aes_encrypt(aes, to, from)	aes_encrypt(&(aes)->context, to, from)
#define bloom_sha256(data, len, hash)		sha256(data, len, hash)

#endif /* BLOOM_PORT_H */
