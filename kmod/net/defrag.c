// SPDX-License-Identifier: GPL-2.0
/* As in reject.c, the kernel's modules are looked up only when a rule needs them. */
#include <linux/kmod.h>
#include <linux/module.h>
#include <net/netfilter/ipv4/nf_defrag_ipv4.h>
#include <net/netfilter/ipv6/nf_defrag_ipv6.h>

#include "compat.h"
#include "defrag.h"

/* A family's module is held through its enable function. */
#define DEFRAG_GET(family, net) ({							\
	__auto_type enable = symbol_request(nf_defrag_##family##_enable);		\
	int ret = enable ? enable(net) : -ENOPKG;					\
											\
	if (enable && ret)								\
		symbol_put(nf_defrag_##family##_enable);				\
	ret;										\
})

#ifdef BLOOM_LACKS_DEFRAG_DISABLE
/* Such a kernel goes on reassembling until the namespace or the family's module is gone. */
#define DEFRAG_PUT(family, net) symbol_put(nf_defrag_##family##_enable)
#else
#define DEFRAG_PUT(family, net) do {							\
	__auto_type disable = symbol_get(nf_defrag_##family##_disable);			\
											\
	disable(net);									\
	symbol_put(nf_defrag_##family##_disable);					\
	symbol_put(nf_defrag_##family##_enable);					\
} while (0)
#endif

int bloom_defrag_get(struct net *net)
{
	int err = DEFRAG_GET(ipv4, net);

	if (err || !IS_ENABLED(CONFIG_IPV6))
		return err;
	err = DEFRAG_GET(ipv6, net);
	if (err)
		DEFRAG_PUT(ipv4, net);
	return err;
}

void bloom_defrag_put(struct net *net)
{
	if (IS_ENABLED(CONFIG_IPV6))
		DEFRAG_PUT(ipv6, net);
	DEFRAG_PUT(ipv4, net);
}
