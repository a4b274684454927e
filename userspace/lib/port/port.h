/* SPDX-License-Identifier: MIT */
/*
 * What the shared code (kmod/shared) needs from its surroundings, in user space; kmod/port/port.h
 * has the contracts. Here a writer has its body to itself, so there are no locks or atomics.
 */
#ifndef KBLOOM_PORT_H
#define KBLOOM_PORT_H

#include <netinet/in.h>
#include <nettle/aes.h>
#include <sodium/crypto_hash_sha256.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "kernel_idioms.h"
#include "kernel_lists.h"
#include <linux/bloom_types.h>
#include "port/simd_level.h"

#define BLOOM_CHUNK	(256 * 1024)
#define BLOOM_BLOCK	64
#define BLOOM_SURVEY_LINES U32_MAX

#define READ_ONCE(x)			(x)
#define WRITE_ONCE(x, value)		((x) = (value))
#define smp_load_acquire(p)		(*(p))		/* no other thread writes */
#define smp_store_release(p, value)	(*(p) = (value))	/* no other thread reads */

#define __rcu
#define rcu_read_lock()			((void)0)
#define rcu_read_unlock()		((void)0)
#define rcu_dereference_raw(p)		(p)
#define rcu_assign_pointer(p, value)	((p) = (value))
#define RCU_INIT_POINTER(p, value)	((p) = (value))
#define synchronize_rcu()		((void)0)

#define xxh64 XXH64

u64 bloom_siphash(const u32 *seed, const void *key, size_t len);
bool bloom_parse_ipv6(const char *text, size_t len, u8 *bytes);

#define bloom_word_read(word)		(*(const u64 *)(word))
#define bloom_word_write(word, bits)	(*(word) = (bits))
#define bloom_word_or(word, bits)	(*(word) |= (bits))
#define bloom_word_and(word, bits)	(*(word) &= (bits))

static inline u64 bloom_word_claim(u64 *word, u64 bits)
{
	bits &= ~*word;
	*word |= bits;
	return bits;
}

#define bloom_time_read(time)		(*(time))
#define bloom_time_write(time, value)	(*(time) = (value))

u64 bloom_read_clock(clockid_t clock);

#define bloom_clock()			bloom_read_clock(CLOCK_BOOTTIME)
#define bloom_clock_coarse()		bloom_clock()
#define bloom_clock_of_day()		bloom_read_clock(CLOCK_REALTIME)

struct bloom_tally {
	u64 total;
};

#define bloom_tally_init(tally, res, slack)	((tally)->total = 0)
#define bloom_tally_destroy(tally)		((void)(tally))
#define bloom_tally_read(tally)			((tally)->total)
#define bloom_tally_sum(tally)			((tally)->total)
#define bloom_tally_inc(tally)			((tally)->total++)
#define bloom_tally_add(tally, change)		((tally)->total += (change))
#define bloom_tally_set(tally, value)		((tally)->total = (value))

struct bloom_charge;
struct bloom_resources {
	unsigned int refs;
};

void *bloom_resources_alloc(struct bloom_resources *res, u64 size);
void bloom_resources_free(struct bloom_resources *res, void *memory, u64 size);

#define bloom_resources_init(res, charge)	((void)(charge), (res)->refs = 1)
#define bloom_resources_get(res)	__atomic_add_fetch(&(res)->refs, 1, __ATOMIC_RELAXED)
#define bloom_resources_put(res)	(!__atomic_sub_fetch(&(res)->refs, 1, __ATOMIC_ACQ_REL))
#define bloom_resources_destroy(res)		((void)(res))
#define bloom_resources_set_work(res, function)	((void)(res), (void)(function))
#define bloom_resources_schedule_work(res)	((void)(res))
#define bloom_resources_cancel_work(res)	((void)(res))
#define bloom_resources_mutex_lock(res)		((void)(res))
#define bloom_resources_mutex_unlock(res)	((void)(res))
#define bloom_resources_spin_lock(res)		((void)(res), 0UL)
#define bloom_resources_spin_unlock(res, irqs)	((void)(res), (void)(irqs))

/* Only the kernel keeps statistics, so that threads here can share a list without writing to it. */
struct bloom_counters {
	char unused;
};

#define bloom_counters_init(counters, res, count)	0
#define bloom_counters_destroy(counters, res, count)	((void)0)
#define bloom_counters_sum(counters, index)		0
#define bloom_counters_add(counters, index, change)	((void)0)

#define bloom_zalloc(size)		calloc(1, size)
#define bloom_free(memory)		free(memory)
#define bloom_atomic_alloc(size)	malloc(size)
#define bloom_atomic_free(memory)	free(memory)

int bloom_random(void *buffer, size_t len);

static inline bool bloom_yield(void)
{
	return false;
}

#if defined(__x86_64__) || defined(__AARCH64EL__)
#define bloom_simd_begin()		bloom_simd_level
#else
#define bloom_simd_begin()		BLOOM_SIMD_NONE
#endif
#define bloom_simd_end()		((void)0)

#ifdef __x86_64__
#define bloom_has_aesni() (__builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul"))
#define BLOOM_X86_64			1
#else
#define bloom_has_aesni()		false
#define BLOOM_X86_64			0
#endif

struct bloom_checksum {
	XXH64_state_t state;
};

#define bloom_checksum_init(sum)		XXH64_reset(&(sum)->state, 0)
#define bloom_checksum_update(sum, data, len)	XXH64_update(&(sum)->state, data, len)
#define bloom_checksum_value(sum)		XXH64_digest(&(sum)->state)

struct bloom_aes {
	struct aes128_ctx context;
};

#define bloom_aes_init(aes, key)		aes128_set_encrypt_key(&(aes)->context, key)
#define bloom_aes_encrypt(aes, to, from)	aes128_encrypt(&(aes)->context, 16, to, from)
#define bloom_sha256(data, len, hash)		crypto_hash_sha256(hash, data, len)

#endif /* KBLOOM_PORT_H */
