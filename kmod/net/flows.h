/* SPDX-License-Identifier: GPL-2.0 */
/* A namespace's connections whose names are being read. It exists while a rule wants names. */
#ifndef BLOOM_NET_FLOWS_H
#define BLOOM_NET_FLOWS_H

#include "shared/wire/flow.h"

struct bloom_flows;
struct net;

/* These may sleep. The first returns an error pointer: -EDQUOT, -ENOMEM or -ENOPKG. */
struct bloom_flows *bloom_flows_get(struct net *net);
void bloom_flows_put(struct bloom_flows *flows);
void bloom_flows_describe(struct net *net, struct bloom_inspection *inspection);

/* Shows @seeker the names that @segment gives. The caller holds the RCU read lock. */
void bloom_flows_read(struct bloom_flows *flows, const struct bloom_segment *segment,
		      struct bloom_flow_key *key, struct bloom_seeker *seeker);

#endif /* BLOOM_NET_FLOWS_H */
