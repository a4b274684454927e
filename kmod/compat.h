/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the kernels that the module builds for. */
#ifndef BLOOM_COMPAT_H
#define BLOOM_COMPAT_H

#include <linux/percpu.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 0)
#include <asm/unaligned.h>
#else
#include <linux/unaligned.h>
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 2, 0)
#define bloom_class_device struct device
#else
#define bloom_class_device const struct device
#endif

#if defined(CONFIG_DEBUG_INFO_BTF_MODULES) && LINUX_VERSION_CODE >= KERNEL_VERSION(6, 9, 0)
#define BLOOM_HAS_KFUNCS
#endif

#ifndef __uninitialized
#define __uninitialized
#endif

/*
 * User-Mode Linux has one CPU and masks signals around each this_cpu operation,
 * which is one instruction on x86. A count lost to a signal loses no key.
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

#endif /* BLOOM_COMPAT_H */
