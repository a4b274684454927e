// SPDX-License-Identifier: GPL-2.0
/* Starts and stops the module's parts, and chooses the vector instructions. */
#include <linux/module.h>

#include "chardev/chardev.h"
#include "net/event.h"
#include "net/ioctl.h"
#include "net/kfunc.h"
#include "net/rule.h"
#include "objects/registry.h"
#include "objects/sysfs.h"
#include "port/budget.h"

static bool vectors = true;
module_param(vectors, bool, 0444);
MODULE_PARM_DESC(vectors, "Use vector and AES instructions (default: yes)");

enum bloom_simd bloom_simd_level __read_mostly;

static enum bloom_simd __init widest_vectors(void)
{
#ifdef CONFIG_X86_64
	if (!boot_cpu_has(X86_FEATURE_AVX2) || !bloom_has_avx_state())
		return BLOOM_SIMD_NONE;
	/* CPUs from before VBMI2 lower their clock for 512-bit multiplies, so they get AVX2. */
	if (boot_cpu_has(X86_FEATURE_AVX512DQ) && boot_cpu_has(X86_FEATURE_AVX512BW) &&
	    boot_cpu_has(X86_FEATURE_AVX512VL) && boot_cpu_has(X86_FEATURE_AVX512_VBMI2) &&
	    bloom_has_zmm_state())
		return BLOOM_SIMD_AVX512;
	return BLOOM_SIMD_AVX2;
#else
	return BLOOM_SIMD_NONE;
#endif
}

static int __init bloom_init(void)
{
	int err;

	if (vectors)
		bloom_simd_level = widest_vectors();
	bloom_budget_set_defaults();

	err = bloom_sysfs_init();
	if (err)
		return err;
	err = bloom_registry_init();
	if (err)
		goto exit_sysfs;
	err = bloom_events_init();
	if (err)
		goto exit_registry;
	err = bloom_rules_init();
	if (err)
		goto exit_events;
	err = bloom_kfuncs_init();
	if (err)
		goto exit_rules;
	err = bloom_chardev_init(bloom_net_commands);
	if (err)
		goto exit_rules;
	return 0;

exit_rules:
	bloom_rules_exit();
exit_events:
	bloom_events_exit();
exit_registry:
	bloom_registry_exit();
exit_sysfs:
	bloom_sysfs_exit();
	return err;
}

static void __exit bloom_exit(void)
{
	bloom_chardev_exit();
	bloom_rules_exit();
	bloom_events_exit();
	bloom_registry_exit();
	bloom_sysfs_exit();
}

module_init(bloom_init);
module_exit(bloom_exit);

MODULE_DESCRIPTION("Named Bloom filters and blocklists");
MODULE_LICENSE("GPL");
MODULE_VERSION(BLOOM_VERSION);
