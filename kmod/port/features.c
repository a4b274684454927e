// SPDX-License-Identifier: GPL-2.0
/*
 * Finds out what the kernel lacks. Distributions backport, so its version would say little.
 *
 * This file is not part of the module. Kbuild compiles it once and reads the errors: each
 * #line names the code below it, and an error there defines that name in bloom_features.h,
 * for compat.h. A probe must parse on every kernel, or its error would spread to the next.
 */
#include <crypto/aes.h>
#include <linux/bpf.h>
#include <linux/btf.h>
#include <linux/btf_ids.h>
#include <linux/device.h>
#include <linux/pagemap.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <linux/workqueue.h>
#include <net/netfilter/ipv4/nf_reject.h>

#define PROBE(name, expression) \
	static void __maybe_unused probe_##name(void) { (void)(expression); }

#define NAMESPACE_OP (((struct class *)NULL)->namespace)

#line 1 "BLOOM_LACKS_RESET_SOCKET"
PROBE(reset_socket, nf_send_reset(NULL, NULL, NULL, 0))

#line 1 "BLOOM_LACKS_FAULT_IN_READABLE"
PROBE(fault_in_readable, fault_in_readable(NULL, 1))

#line 1 "BLOOM_LACKS_VMALLOC_HUGE"
PROBE(vmalloc_huge, !vmalloc_huge(1, GFP_KERNEL))

#line 1 "BLOOM_LACKS_KMALLOC_SIZE_ROUNDUP"
PROBE(kmalloc_size_roundup, kmalloc_size_roundup(1))

#line 1 "BLOOM_LACKS_SYSTEM_DFL_WQ"
PROBE(system_dfl_wq, system_dfl_wq)

#line 1 "BLOOM_LACKS_AES_ENCKEY"
PROBE(aes_enckey, sizeof(struct aes_enckey))

#line 1 "BLOOM_LACKS_CLASS_CONST_DEVICE"
static_assert(__same_type(NAMESPACE_OP, typeof(NAMESPACE_OP(NULL)) (*)(const struct device *)));

#line 1 "BLOOM_LACKS_CLASS_NS_COMMON"
static_assert(__same_type(NAMESPACE_OP(NULL), const struct ns_common *));

/* These tests are here and not in compat.h, because sparse cannot evaluate them. */
#line 1 "BLOOM_LACKS_LINUX_UNALIGNED_H"
#if !__has_include("linux/unaligned.h")
#error
#endif

#line 1 "BLOOM_LACKS_SHA2_H"
#if !__has_include("crypto/sha2.h")
#error
#endif

#line 1 "BLOOM_LACKS_KFUNCS"
#if !defined(CONFIG_DEBUG_INFO_BTF_MODULES) || !defined(BTF_KFUNCS_START) || \
	!defined(__bpf_kfunc_start_defs)
#error
#endif
