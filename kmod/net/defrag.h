/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BLOOM_NET_DEFRAG_H
#define BLOOM_NET_DEFRAG_H

struct net;

/* Has the kernel reassemble fragments before the hooks. Returns -ENOPKG if it cannot. May sleep. */
int bloom_defrag_get(struct net *net);
void bloom_defrag_put(struct net *net);

#endif /* BLOOM_NET_DEFRAG_H */
