// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel functions (kfuncs) that XDP and TC programs may call, as userspace/examples/
 * bloom_kfuncs.h describes them. Such programs run within RCU, so the calls take no reference.
 */
#include <linux/bloom.h>
#include <linux/bpf.h>
#include <linux/btf.h>
#include <linux/btf_ids.h>
#include <linux/module.h>
#include <net/sock.h>
#include <net/xdp.h>

#include "kfunc.h"
#include "objects/lookup.h"
#include "objects/registry.h"

static bool kfuncs;

static const struct kernel_param_ops report_only = { .get = param_get_bool };
module_param_cb(kfuncs, &report_only, &kfuncs, 0444);
MODULE_PARM_DESC(kfuncs, "Shows whether BPF programs can call the module; cannot be set");

#ifndef BLOOM_LACKS_KFUNCS
enum operation { TEST, ADD, CHECK };

static __always_inline int run_on(struct bloom *bloom, enum operation operation, const void *key,
				  u32 size)
{
	if (unlikely(bloom->ops != (operation == CHECK ? &bloom_list_ops : &bloom_filter_ops)))
		return -EPROTOTYPE;
	if (operation == ADD)
		return bloom_add(bloom, key, size, BLOOM_ADD_FORCE);
	if (operation == TEST)
		return bloom_key_len_valid(size) ? bloom_lookup_key(bloom, key, size) : -EINVAL;
	if (size == sizeof(__be32))
		return bloom_lookup_ipv4(bloom, get_unaligned((const __be32 *)key));
	return size == sizeof(struct in6_addr) ? bloom_lookup_ipv6(bloom, key) : -EINVAL;
}

static noinline int run_any(struct net *net, u64 id, const void *key, u32 size,
			    enum operation operation)
{
	struct bloom *bloom = bloom_registry_find_id_rcu(net, id);

	return bloom ? run_on(bloom, operation, key, size) : -ENOENT;
}

/*
 * The usual call has an address for a key, and an id that is in the cache. It gets code of its own
 * for each size, which jumps to other functions rather than calling them, and so saves no
 * registers.
 */
static __always_inline int run(struct net *net, u64 id, enum operation operation, const void *key,
			       u32 size)
{
	struct bloom *bloom = bloom_registry_find_id_cached(net, id);

	if (unlikely(!bloom))
		return run_any(net, id, key, size, operation);
	if (operation == TEST && bloom->ops == &bloom_filter_ops &&
	    likely(size == sizeof(__be32))) {
		const struct bloom_filter *filter = bloom_filter_of(bloom_dereference(bloom->body));

		if (likely(filter->inline_test_len))
			return bloom_count_test(bloom, bloom_filter_test_short(filter, key, 4));
	}
	if (operation == TEST)
		return run_any(net, id, key, size, operation);
	return run_on(bloom, operation, key, size);
}

static struct net *xdp_net(struct xdp_md *ctx)
{
	return dev_net(((struct xdp_buff *)ctx)->rxq->dev);
}

static struct net *skb_net(struct __sk_buff *ctx)
{
	struct sk_buff *skb = (struct sk_buff *)ctx;

	return skb->dev ? dev_net(skb->dev) : sock_net(skb->sk);
}

__bpf_kfunc_start_defs();

__bpf_kfunc int bpf_xdp_bloom_test(struct xdp_md *ctx, u64 id, const void *key, u32 key__sz)
{
	return run(xdp_net(ctx), id, TEST, key, key__sz);
}

__bpf_kfunc int bpf_xdp_bloom_add(struct xdp_md *ctx, u64 id, const void *key, u32 key__sz)
{
	return run(xdp_net(ctx), id, ADD, key, key__sz);
}

__bpf_kfunc int bpf_xdp_bloom_check(struct xdp_md *ctx, u64 id, const void *addr, u32 addr__sz)
{
	return run(xdp_net(ctx), id, CHECK, addr, addr__sz);
}

__bpf_kfunc int bpf_skb_bloom_test(struct __sk_buff *ctx, u64 id, const void *key, u32 key__sz)
{
	return run(skb_net(ctx), id, TEST, key, key__sz);
}

__bpf_kfunc int bpf_skb_bloom_add(struct __sk_buff *ctx, u64 id, const void *key, u32 key__sz)
{
	return run(skb_net(ctx), id, ADD, key, key__sz);
}

__bpf_kfunc int bpf_skb_bloom_check(struct __sk_buff *ctx, u64 id, const void *addr, u32 addr__sz)
{
	return run(skb_net(ctx), id, CHECK, addr, addr__sz);
}

__bpf_kfunc_end_defs();

BTF_KFUNCS_START(xdp_kfunc_ids)
BTF_ID_FLAGS(func, bpf_xdp_bloom_test)
BTF_ID_FLAGS(func, bpf_xdp_bloom_add)
BTF_ID_FLAGS(func, bpf_xdp_bloom_check)
BTF_KFUNCS_END(xdp_kfunc_ids)

BTF_KFUNCS_START(tc_kfunc_ids)
BTF_ID_FLAGS(func, bpf_skb_bloom_test)
BTF_ID_FLAGS(func, bpf_skb_bloom_add)
BTF_ID_FLAGS(func, bpf_skb_bloom_check)
BTF_KFUNCS_END(tc_kfunc_ids)

/* Each kind of program is offered only the calls that take its own context. */
static const struct btf_kfunc_id_set xdp_kfuncs = { .owner = THIS_MODULE, .set = &xdp_kfunc_ids };
static const struct btf_kfunc_id_set tc_kfuncs = { .owner = THIS_MODULE, .set = &tc_kfunc_ids };

int bloom_kfuncs_init(void)
{
	int err;

	/* Without BTF in the module, registering would succeed but no program could call it. */
	if (!THIS_MODULE->btf_data_size)
		return 0;
	err = register_btf_kfunc_id_set(BPF_PROG_TYPE_XDP, &xdp_kfuncs);
	if (err)
		return err;
	err = register_btf_kfunc_id_set(BPF_PROG_TYPE_SCHED_CLS, &tc_kfuncs);
	if (err)
		return err;
	kfuncs = true;
	return 0;
}
#else
int bloom_kfuncs_init(void)
{
	return 0;
}
#endif
