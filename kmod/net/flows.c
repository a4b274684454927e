// SPDX-License-Identifier: GPL-2.0
/*
 * Flows are of three classes, each with a third of the memory, so that a flood
 * of one cannot push out another. Within a class the oldest goes first.
 *
 * Forgetting a partial flow would let the rest of its message pass, so each
 * source has a budget for them, too small for a flood. Beyond it, a packet that
 * would have to be remembered is refused. Blocked flows do not count, or a host
 * that often asks for listed names would be cut off from the others.
 */
#include <linux/moduleparam.h>
#include <linux/rculist.h>
#include <linux/sizes.h>

#include "budget.h"
#include "core/hash.h"
#include "defrag.h"
#include "flows.h"
#include "registry.h"

#define SHARDS		16
#define BUCKETS		32768
#define SOURCES		8192	/* budgets, which sources share by their hash */
#define SOURCE_BYTES	SZ_256K
#define SWEEP		(5 * HZ)

static unsigned int flow_bytes = 24 * SZ_1M;
module_param(flow_bytes, uint, 0644);
MODULE_PARM_DESC(flow_bytes, "Memory for reading names, in each namespace (default: 24 MiB)");

enum flow_class {
	CHEAP,		/* can be found again from its next message */
	PARTIAL,	/* within a message */
	EXPOSED,	/* listed or jammed, after part of the message had passed */
	CLASSES
};

/* A blocked client retransmits at least every two minutes. */
static const unsigned long lifetimes[CLASSES] = { 180 * HZ, 60 * HZ, 180 * HZ };

/**
 * struct flow - one direction of a connection
 * @node: in its bucket
 * @key: its addresses and ports
 * @quiet_from: if @quiet, the sequence number from which segments give no name
 * @quiet: whether its reader is done, so that those need no lock
 * @class: in which it is counted
 * @bytes: as how many
 * @source: the budget that pays while it is partial
 * @used_at: jiffies
 * @age: in its shard's list for the class, oldest first
 * @reader: guarded by the shard's lock
 * @rcu: for freeing
 */
struct flow {
	struct hlist_node node;
	struct bloom_flow_key key;
	u32 quiet_from;
	bool quiet;
	u8 class;
	u32 bytes;
	atomic_t *source;
	unsigned long used_at;
	struct list_head age;
	struct bloom_reader reader;
	struct rcu_head rcu;
};

struct shard {
	spinlock_t lock;	/* for its buckets, their flows and all below */
	struct list_head ages[CLASSES];
	size_t bytes[CLASSES];
	size_t count;
	u64 forgotten;
} ____cacheline_aligned_in_smp;

struct counters {
	unsigned long unreadable[ARRAY_SIZE(((struct bloom_inspection *)0)->unreadable)];
	unsigned long refused;
};

struct bloom_flows {
	u32 seed[BLOOM_SEED_WORDS];
	struct counters __percpu *counters;
	size_t class_bytes;	/* in one shard */
	struct shard shards[SHARDS];
	struct hlist_head buckets[BUCKETS];
	atomic_t sources[SOURCES];

	struct list_head node;
	struct net *net;
	unsigned int users;
	struct bloom_budget *budget;
	u64 reserved;
	struct delayed_work sweep;
};

/* Not in each namespace's own data, since iptables may let go of a table after that is gone. */
static LIST_HEAD(all_flows);
static DEFINE_MUTEX(flows_mutex);

static void count_flow(struct shard *shard, struct flow *flow, int sign)
{
	shard->bytes[flow->class] += sign * (int)flow->bytes;
	if (flow->class == PARTIAL)
		atomic_add(sign * (int)flow->bytes, flow->source);
}

static void remove_flow(struct shard *shard, struct flow *flow)
{
	lockdep_assert_held(&shard->lock);
	count_flow(shard, flow, -1);
	shard->count--;
	list_del(&flow->age);
	hlist_del_rcu(&flow->node);
	bloom_reader_reset(&flow->reader, 0);
	kfree_rcu(flow, rcu);
}

/* Counts the flow as it is now, and makes room for it. */
static void settle(const struct bloom_flows *flows, struct shard *shard, struct flow *flow)
{
	const struct bloom_reader *reader = &flow->reader;
	struct flow *oldest;

	count_flow(shard, flow, -1);
	flow->class = reader->exposed || reader->jammed ? EXPOSED :
		      bloom_reader_partial(reader) ? PARTIAL : CHEAP;
	/* The allocator rounds up. */
	flow->bytes = kmalloc_size_roundup(sizeof(*flow)) + reader->bytes * 3 / 2;
	count_flow(shard, flow, 1);
	flow->used_at = jiffies;
	list_move_tail(&flow->age, &shard->ages[flow->class]);

	WRITE_ONCE(flow->quiet_from, reader->named_to);
	WRITE_ONCE(flow->quiet,
		   reader->state == BLOOM_READER_DONE && !reader->jammed && !flow->key.connection);

	while (shard->bytes[flow->class] > flows->class_bytes) {
		oldest = list_first_entry(&shard->ages[flow->class], struct flow, age);
		if (oldest == flow)
			break;
		shard->forgotten += oldest->class != CHEAP;
		remove_flow(shard, oldest);
	}
}

static __always_inline struct flow *find_flow(const struct hlist_head *bucket,
					      const struct bloom_flow_key *key)
{
	struct flow *flow;

	hlist_for_each_entry_rcu(flow, bucket, node)
		if (flow->key.source_port == key->source_port && flow->key.port == key->port &&
		    flow->key.connection == key->connection &&
		    bloom_addr_equal(flow->key.source, key->source) &&
		    bloom_addr_equal(flow->key.destination, key->destination))
			return flow;
	return NULL;
}

static struct flow *add_flow(struct bloom_flows *flows, struct shard *shard, u32 bucket,
			     const struct bloom_flow_key *key, u32 start)
{
	struct flow *flow = kzalloc(sizeof(*flow), GFP_ATOMIC | __GFP_NOWARN);
	u32 source = bloom_jhash(flows->seed, &key->source, sizeof(key->source));

	if (!flow)
		return NULL;
	flow->key = *key;
	/* QUIC needs no handshake first, so its sources are the easier to forge. */
	flow->source = &flows->sources[(2 * source + !key->connection) % SOURCES];
	bloom_reader_reset(&flow->reader, start);
	list_add_tail(&flow->age, &shard->ages[CHEAP]);
	hlist_add_head_rcu(&flow->node, &flows->buckets[bucket]);
	shard->count++;
	return flow;
}

static void read_flow(struct flow *flow, const struct bloom_segment *segment,
		      struct bloom_seeker *seeker)
{
	struct bloom_reader *reader = &flow->reader;

	seeker->frugal = atomic_read(flow->source) >= SOURCE_BYTES;
	bloom_flow_read(reader, segment, seeker);

	/* The reader goes back to the message's start, so that its rest is refused as well. */
	if (seeker->frugal && flow->class == CHEAP && reader->state == BLOOM_READER_BUSY &&
	    !seeker->listed) {
		seeker->refused |= !!(reader->protocol & seeker->protocols);
		bloom_reader_reset(reader, reader->began);
	}
}

/* A QUIC packet that did not open, or TCP in no protocol of ours. */
static bool is_useless(const struct flow *flow)
{
	if (flow->key.connection && !flow->reader.protocol)
		return true;
	return flow->reader.state == BLOOM_READER_LOST && !flow->reader.names &&
	       !flow->reader.jammed;
}

static noinline void read_locked(struct bloom_flows *flows, u32 bucket,
				 const struct bloom_segment *segment,
				 const struct bloom_flow_key *key, struct bloom_seeker *seeker)
{
	struct shard *shard = &flows->shards[bucket % SHARDS];
	struct flow *flow;

	spin_lock_bh(&shard->lock);
	flow = find_flow(&flows->buckets[bucket], key) ?:
	       add_flow(flows, shard, bucket, key, segment->seq);
	if (flow) {
		read_flow(flow, segment, seeker);
		settle(flows, shard, flow);
		if (is_useless(flow))
			remove_flow(shard, flow);
	} else {
		seeker->refused = !segment->syn;
	}
	spin_unlock_bh(&shard->lock);
}

static __always_inline u32 bucket_of(const struct bloom_flows *flows,
				     const struct bloom_flow_key *key)
{
	u32 words[4];

	if (!bloom_addr_is_ipv4(key->source))
		return bloom_jhash(flows->seed, key, sizeof(*key)) % BUCKETS;
	words[0] = key->source.lo;
	words[1] = key->destination.lo;
	words[2] = key->source_port << 16 | key->port;
	words[3] = key->connection;
	return bloom_jhash(flows->seed, words, key->connection ? 16 : 12) % BUCKETS;
}

static __always_inline bool has_nothing_new(const struct flow *flow,
					    const struct bloom_segment *segment)
{
	if (!flow)
		return !bloom_flow_opens(segment);
	return READ_ONCE(flow->quiet) && !segment->syn &&
	       (s32)(segment->seq - READ_ONCE(flow->quiet_from)) >= 0;
}

void bloom_flows_read(struct bloom_flows *flows, const struct bloom_segment *segment,
		      struct bloom_flow_key *key, struct bloom_seeker *seeker)
{
	u32 bucket, unreadable;

	if (bloom_flow_concerns(segment, key, seeker)) {
		bucket = bucket_of(flows, key);
		if (!has_nothing_new(find_flow(&flows->buckets[bucket], key), segment))
			read_locked(flows, bucket, segment, key, seeker);
	}
	unreadable = (seeker->unreadable & seeker->protocols) / BLOOM_MATCH_DNS;
	if (unlikely(unreadable))
		this_cpu_inc(flows->counters->unreadable[__ffs(unreadable)]);
	if (unlikely(seeker->refused))
		this_cpu_inc(flows->counters->refused);
	seeker->unreadable = 0;
}

static void remove_old(struct bloom_flows *flows, bool all)
{
	struct shard *shard;
	struct flow *flow;
	int class;

	for (shard = flows->shards; shard < flows->shards + SHARDS; shard++) {
		spin_lock_bh(&shard->lock);
		for (class = 0; class < CLASSES; class++) {
			while ((flow = list_first_entry_or_null(&shard->ages[class], struct flow,
								age)) &&
			       (all || time_after(jiffies, flow->used_at + lifetimes[class])))
				remove_flow(shard, flow);
		}
		spin_unlock_bh(&shard->lock);
		cond_resched();
	}
}

static void sweep(struct work_struct *work)
{
	struct bloom_flows *flows = container_of(work, struct bloom_flows, sweep.work);

	remove_old(flows, false);
	queue_delayed_work(system_power_efficient_wq, &flows->sweep, SWEEP);
}

static void start_flows(struct bloom_flows *flows)
{
	struct shard *shard;
	int class;

	get_random_bytes(flows->seed, sizeof(flows->seed));
	flows->class_bytes = div_u64(flows->reserved - sizeof(*flows), SHARDS * CLASSES);
	for (shard = flows->shards; shard < flows->shards + SHARDS; shard++) {
		spin_lock_init(&shard->lock);
		for (class = 0; class < CLASSES; class++)
			INIT_LIST_HEAD(&shard->ages[class]);
	}
	INIT_DEFERRABLE_WORK(&flows->sweep, sweep);
	queue_delayed_work(system_power_efficient_wq, &flows->sweep, SWEEP);
	bloom_budget_get(flows->budget);
}

/* Packets cannot wait for memory or be told of a cap, so the most is reserved at once. */
static struct bloom_flows *create_flows(struct net *net)
{
	struct bloom_flows *flows = kvzalloc(sizeof(*flows), BLOOM_GFP);
	int err = -ENOMEM;

	if (!flows)
		return ERR_PTR(err);
	flows->net = net;
	flows->budget = bloom_registry_payer(net).budget;
	flows->reserved = sizeof(*flows) + max_t(u64, READ_ONCE(flow_bytes), SZ_1M);
	flows->counters = alloc_percpu_gfp(struct counters, BLOOM_GFP);
	if (!flows->counters)
		goto free_flows;
	err = -EDQUOT;
	if (!bloom_budget_take(flows->budget, flows->reserved, 0))
		goto free_counters;
	err = bloom_defrag_get(net);
	if (err)
		goto refund;
	start_flows(flows);
	return flows;

refund:
	bloom_budget_return(flows->budget, flows->reserved);
free_counters:
	free_percpu(flows->counters);
free_flows:
	kvfree(flows);
	return ERR_PTR(err);
}

static struct bloom_flows *flows_of(struct net *net)
{
	struct bloom_flows *flows;

	lockdep_assert_held(&flows_mutex);
	list_for_each_entry(flows, &all_flows, node)
		if (net_eq(flows->net, net))
			return flows;
	return NULL;
}

static void destroy_flows(struct bloom_flows *flows)
{
	cancel_delayed_work_sync(&flows->sweep);
	remove_old(flows, true);
	bloom_defrag_put(flows->net);
	bloom_budget_return(flows->budget, flows->reserved);
	bloom_budget_put(flows->budget);
	free_percpu(flows->counters);
	kvfree(flows);
}

/* Takes the namespace's flows or, if it has none, @fresh, which may be NULL. */
static struct bloom_flows *use_flows(struct net *net, struct bloom_flows *fresh)
{
	struct bloom_flows *flows;

	mutex_lock(&flows_mutex);
	flows = flows_of(net) ?: fresh;
	if (flows && !flows->users++)
		list_add(&flows->node, &all_flows);
	mutex_unlock(&flows_mutex);
	return flows;
}

/* A container that is short of memory must not wait for it with everyone's mutex. */
struct bloom_flows *bloom_flows_get(struct net *net)
{
	struct bloom_flows *flows = use_flows(net, NULL), *fresh;

	if (flows)
		return flows;
	fresh = create_flows(net);
	if (IS_ERR(fresh))
		return fresh;
	flows = use_flows(net, fresh);
	if (flows != fresh)
		destroy_flows(fresh);
	return flows;
}

void bloom_flows_put(struct bloom_flows *flows)
{
	bool last;

	mutex_lock(&flows_mutex);
	last = !--flows->users;
	if (last)
		list_del(&flows->node);
	mutex_unlock(&flows_mutex);
	if (last)
		destroy_flows(flows);
}

void bloom_flows_describe(struct net *net, struct bloom_inspection *inspection)
{
	const struct counters *counters;
	struct bloom_flows *flows;
	struct shard *shard;
	int cpu, i;

	memset(inspection, 0, sizeof(*inspection));
	mutex_lock(&flows_mutex);
	flows = flows_of(net);
	for (i = 0; flows && i < SHARDS; i++) {
		shard = &flows->shards[i];
		spin_lock_bh(&shard->lock);
		inspection->flows += shard->count;
		inspection->bytes +=
			shard->bytes[CHEAP] + shard->bytes[PARTIAL] + shard->bytes[EXPOSED];
		inspection->forgotten += shard->forgotten;
		spin_unlock_bh(&shard->lock);
	}
	for_each_possible_cpu(cpu) {
		if (!flows)
			break;
		counters = per_cpu_ptr(flows->counters, cpu);
		inspection->refused += READ_ONCE(counters->refused);
		for (i = 0; i < ARRAY_SIZE(counters->unreadable); i++)
			inspection->unreadable[i] += READ_ONCE(counters->unreadable[i]);
	}
	mutex_unlock(&flows_mutex);
}
