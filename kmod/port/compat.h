/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between the kernels that the module builds for, which are 5.10 and later.
 *
 * The module is written for the newest kernel, and this header supplies what an older one lacks.
 * features.c finds that out; nothing tests a version number.
 */
#ifndef BLOOM_PORT_COMPAT_H
#define BLOOM_PORT_COMPAT_H

#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/percpu.h>

#include "bloom_features.h"

#ifndef BLOOM_LACKS_LINUX_UNALIGNED_H
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

#ifndef BLOOM_LACKS_SHA2_H
#include <crypto/sha2.h>
#else
#include <crypto/sha.h>
#endif

/* Calls @send, which is nf_send_reset() or nf_send_reset6(). */
#ifdef BLOOM_LACKS_RESET_SOCKET
#define bloom_send_reset(send, net, sk, skb, hook)	(send)(net, skb, hook)
#else
#define bloom_send_reset(send, net, sk, skb, hook)	(send)(net, sk, skb, hook)
#endif

/* The older calls take an int for the size, which is enough: callers pass a megabyte at most. */
#ifdef BLOOM_LACKS_FAULT_IN_READABLE
#include <linux/pagemap.h>
#define fault_in_readable	fault_in_pages_readable
#define fault_in_writeable	fault_in_pages_writeable
#endif

#ifdef BLOOM_LACKS_VMALLOC_HUGE
#define vmalloc_huge __vmalloc
#endif

#ifdef BLOOM_LACKS_KMALLOC_SIZE_ROUNDUP
#define kmalloc_size_roundup(size) roundup_pow_of_two(max_t(size_t, size, 8))
#endif

/*
 * Some kernels do not export int_active_memcg, which their set_active_memcg() uses in interrupts.
 * The module calls it only in process context, so this replacement leaves that part out.
 */
#if defined(BLOOM_LACKS_INT_ACTIVE_MEMCG) && defined(CONFIG_MEMCG)
#include <linux/sched/mm.h>
#define set_active_memcg(memcg) xchg(&current->active_memcg, memcg)
#endif

#ifdef BLOOM_LACKS_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#ifdef BLOOM_LACKS_AES_ENCKEY
#define aes_enckey		crypto_aes_ctx
#define aes_prepareenckey	aes_expandkey
#endif

/* What a class's namespace operation takes, and what it returns for a network namespace. */
#ifdef BLOOM_LACKS_CLASS_CONST_DEVICE
#define bloom_class_device struct device
#else
#define bloom_class_device const struct device
#endif

#ifdef BLOOM_LACKS_CLASS_NS_COMMON
#define bloom_class_tag		void
#define bloom_class_tag_of(net)	(net)
#else
#define bloom_class_tag		struct ns_common
#define bloom_class_tag_of(net)	(&(net)->ns)
#endif

#ifndef __uninitialized
#define __uninitialized
#endif

/*
 * Per-CPU counters. User-Mode Linux makes each this_cpu operation slow by masking signals around
 * it. It has one CPU, so the raw operations serve: at worst a count is lost, and never a key.
 */
#if defined(CONFIG_UML) && !defined(CONFIG_SMP)
#define bloom_cpu_add		raw_cpu_add
#define bloom_cpu_inc_return	raw_cpu_inc_return
#else
#define bloom_cpu_add		this_cpu_add
#define bloom_cpu_inc_return	this_cpu_inc_return
#endif

#ifdef CONFIG_X86_64
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>

#ifdef CONFIG_UML
#define bloom_fpu_begin()	kernel_fpu_begin()
#define bloom_has_avx_state()	true
#define bloom_has_zmm_state()	true
#else
#include <asm/fpu/xstate.h>
/* Integer vectors need no floating-point control word. */
#define bloom_fpu_begin()	kernel_fpu_begin_mask(0)
#define bloom_has_avx_state()	cpu_has_xfeatures(XFEATURE_MASK_SSE | XFEATURE_MASK_YMM, NULL)
#define bloom_has_zmm_state()	cpu_has_xfeatures(XFEATURE_MASK_AVX512, NULL)
#endif
#endif

#endif /* BLOOM_PORT_COMPAT_H */
