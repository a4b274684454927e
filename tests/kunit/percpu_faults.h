/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel cannot inject faults into per-CPU allocations, so each asks the slab first. */
#include <linux/percpu.h>
#include <linux/slab.h>

#undef alloc_percpu_gfp
#define alloc_percpu_gfp(type, gfp) ({							\
	void *__probe = kmalloc(1, gfp);						\
	type __percpu *__memory = NULL;							\
											\
	if (__probe)									\
		__memory = __alloc_percpu_gfp(sizeof(type), __alignof__(type), gfp);	\
	kfree(__probe);									\
	__memory;									\
})
