// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The hash table of flows, with the accounting and eviction that bound each client's memory. */
#include "flow.h"
#include "shared/base/hash.h"

#define ACCOUNTS	1024
#define CHAIN_LOCKS	256
#define BYTES_A_BUCKET	160
#define MAX_BUCKETS	(1U << 20)

/* What a flow and a partial are charged: their sizes, rounded up as kmalloc() does. */
#define FLOW_BYTES	96
#define PARTIAL_BYTES	192

/*
 * A client may hold up to seven times as much memory as is still free. One address can then hold
 * all the connections of a large NAT, and a flood from a few still leaves room for everyone else.
 */
#define SHARE_OF_FREE	7
/* A client's unfinished messages may take at most one sixth of the table's memory. */
#define PARTIAL_SHARE	6
/* Eviction examines this many of an account's oldest entries, to find one of the same client. */
#define CANDIDATES	8

/* Lifetimes, in seconds since the last packet. */
#define CLOSING_LIFE	10
#define SHORT_LIFE	60
#define BLOCKED_LIFE	180	/* A blocked client retransmits at least every two minutes. */
#define OPEN_LIFE	7500	/* TCP's keep-alive probes come after two hours. */

/*
 * An account holds the flows of the clients whose addresses hash to it, and counts their memory. A
 * client evicts only its own flows, even when it shares an account.
 */
struct bloom_account {
	spinlock_t lock;	/* guards the account, its flows and their partials */
	u32 count;
	size_t bytes;
	size_t partial_bytes;
	struct list_head flows;
	struct list_head partials;
};

struct bloom_flows {
	u32 seed[BLOOM_SEED_WORDS];
	u32 bucket_mask;
	size_t limit;
	atomic_long_t paths;	/* how many flows are of the kind BLOOM_FLOW_QUIC_PATH */
	struct bloom_account accounts[ACCOUNTS];
	atomic_long_t bytes;
	atomic_long_t forgotten;
	/* Guard the chains; taken under an account's lock. */
	spinlock_t chain_locks[CHAIN_LOCKS];
	struct bloom_flow __rcu *buckets[];
};

static_assert(sizeof(struct bloom_flow) <= FLOW_BYTES, "the allocator would round a flow up");
static_assert(sizeof(struct bloom_partial) <= PARTIAL_BYTES, "it would round a partial up");

static u32 count_buckets(size_t limit)
{
	u32 buckets = CHAIN_LOCKS;

	while (buckets < MAX_BUCKETS && 2 * buckets <= limit / BYTES_A_BUCKET)
		buckets *= 2;
	return buckets;
}

size_t bloom_flows_size(size_t limit)
{
	return sizeof(struct bloom_flows) + count_buckets(limit) * sizeof(struct bloom_flow *);
}

struct bloom_flows *bloom_flows_create(size_t limit)
{
	struct bloom_flows *flows = bloom_zalloc(bloom_flows_size(limit));
	unsigned int i;

	if (!flows)
		return NULL;
	if (bloom_random(flows->seed, sizeof(flows->seed))) {
		bloom_free(flows);
		return NULL;
	}
	flows->bucket_mask = count_buckets(limit) - 1;
	flows->limit = limit;
	for (i = 0; i < ACCOUNTS; i++) {
		spin_lock_init(&flows->accounts[i].lock);
		INIT_LIST_HEAD(&flows->accounts[i].flows);
		INIT_LIST_HEAD(&flows->accounts[i].partials);
	}
	for (i = 0; i < CHAIN_LOCKS; i++)
		spin_lock_init(&flows->chain_locks[i]);
	return flows;
}

static enum bloom_flow_kind kind_of(const struct bloom_flow_key *key)
{
	return key->tag & BLOOM_TAG_KIND;
}

static __always_inline u32 bucket_of(const struct bloom_flows *flows,
				     const struct bloom_flow_key *key)
{
	u32 words[4] = { key->addr[0].lo, key->addr[1].lo, (u32)key->port[0] << 16 | key->port[1],
			 key->tag };

	if (key->tag & BLOOM_TAG_IPV6)
		return bloom_jhash(flows->seed, key, sizeof(*key)) & flows->bucket_mask;
	/* An IPv4 TCP flow's tag is zero. Leaving it out saves jhash a second round. */
	if (!key->tag)
		return bloom_jhash(flows->seed, words, 12) & flows->bucket_mask;
	return bloom_jhash(flows->seed, words, sizeof(words)) & flows->bucket_mask;
}

static __always_inline bool same_key(const struct bloom_flow_key *a, const struct bloom_flow_key *b)
{
	return a->port[0] == b->port[0] && a->port[1] == b->port[1] && a->tag == b->tag &&
	       bloom_addr_equal(a->addr[0], b->addr[0]) && bloom_addr_equal(a->addr[1], b->addr[1]);
}

struct bloom_flow *bloom_flow_find(const struct bloom_flows *flows,
				   const struct bloom_flow_key *key)
{
	struct bloom_flow *flow = rcu_dereference(flows->buckets[bucket_of(flows, key)]);

	while (flow && !same_key(&flow->key, key))
		flow = rcu_dereference(flow->chain);
	return flow;
}

u32 bloom_flows_hash_cid(const struct bloom_flows *flows, const struct bloom_cid *cid)
{
	return bloom_jhash(flows->seed, cid->bytes, cid->len);
}

bool bloom_flows_have_paths(const struct bloom_flows *flows)
{
	return atomic_long_read(&flows->paths);
}

/* Identifies the client that a flow is charged to: its IPv4 address, or its IPv6 /64. */
static u64 client_of(const struct bloom_flow_key *key, u8 flags)
{
	const struct bloom_addr *addr = &key->addr[flags & BLOOM_FLOW_CLIENT];

	return key->tag & BLOOM_TAG_IPV6 ? addr->hi : addr->lo;
}

static void charge(const struct bloom_visit *visit, long bytes)
{
	visit->account->bytes += bytes;
	atomic_long_add(bytes, &visit->dissector->flows->bytes);
}

static void charge_partial(const struct bloom_visit *visit, struct bloom_partial *partial,
			   u32 bytes)
{
	long change = (long)bytes - (long)partial->bytes;

	visit->account->partial_bytes += change;
	partial->bytes = bytes;
	charge(visit, change);
}

/* Between messages, a flow keeps only a few fields of its reassembly. These two copy them. */
static void load_state(struct bloom_reassembly *reassembly, const struct bloom_flow *flow)
{
	reassembly->listed = flow->listed;
	reassembly->since = flow->since;
	reassembly->first.start = flow->start;
	reassembly->first.next = flow->next;
	reassembly->first.state = bloom_flow_state(flow);
	reassembly->first.protocol = flow->progress & BLOOM_MATCH_NAMES;
}

static void save_state(struct bloom_flow *flow, const struct bloom_reassembly *reassembly)
{
	WRITE_ONCE(flow->listed, reassembly->listed);
	flow->since = reassembly->since;
	flow->start = reassembly->first.start;
	flow->next = reassembly->first.next;
	WRITE_ONCE(flow->progress, reassembly->first.state | reassembly->first.protocol);
}

static void remove_partial(const struct bloom_visit *visit, struct bloom_partial *partial)
{
	bloom_reassembly_abandon(&partial->reassembly);
	save_state(partial->flow, &partial->reassembly);
	WRITE_ONCE(partial->flow->partial, NULL);
	list_del(&partial->age);
	charge_partial(visit, partial, 0);
	bloom_atomic_free(partial);
}

static void count_flow(const struct bloom_visit *visit, const struct bloom_flow *flow, int change)
{
	visit->account->count += change;
	charge(visit, change * FLOW_BYTES);
	if (kind_of(&flow->key) == BLOOM_FLOW_QUIC_PATH)
		atomic_long_add(change, &visit->dissector->flows->paths);
}

static void remove_flow(const struct bloom_visit *visit, struct bloom_flow *flow)
{
	struct bloom_flows *flows = visit->dissector->flows;
	u32 bucket = bucket_of(flows, &flow->key);
	struct bloom_flow __rcu **link = &flows->buckets[bucket];

	lockdep_assert_held(&visit->account->lock);
	if (flow->partial)
		remove_partial(visit, flow->partial);
	list_del(&flow->age);
	count_flow(visit, flow, -1);

	spin_lock(&flows->chain_locks[bucket % CHAIN_LOCKS]);
	while (rcu_dereference_protected(*link, true) != flow)
		link = &rcu_dereference_protected(*link, true)->chain;
	rcu_assign_pointer(*link, rcu_dereference_protected(flow->chain, true));
	spin_unlock(&flows->chain_locks[bucket % CHAIN_LOCKS]);
	kfree_rcu(flow, rcu);
}

static bool may_evict(const struct bloom_visit *visit, const struct bloom_flow *flow)
{
	return flow != visit->flow &&
	       client_of(&flow->key, flow->flags) == client_of(visit->key, visit->flags);
}

/*
 * Frees the visiting client's oldest unfinished message. Other clients' entries move to the tail of
 * the list as they are skipped, so that the next search gets further.
 */
static bool evict_partial(const struct bloom_visit *visit)
{
	struct list_head *partials = &visit->account->partials;
	struct bloom_partial *oldest;
	unsigned int i;

	for (i = 0; i < CANDIDATES && !list_empty(partials); i++) {
		oldest = list_first_entry(partials, struct bloom_partial, age);
		if (may_evict(visit, oldest->flow)) {
			atomic_long_add(1, &visit->dissector->flows->forgotten);
			remove_partial(visit, oldest);
			return true;
		}
		list_move_tail(&oldest->age, partials);
	}
	return false;
}

/*
 * Removes one of the visiting client's oldest flows. A flow that is listed or within a message is
 * chosen only if there is no other candidate.
 */
static bool evict_flow(const struct bloom_visit *visit)
{
	struct list_head *flows = &visit->account->flows;
	struct bloom_flow *oldest, *victim = NULL;
	unsigned int i;

	for (i = 0; i < CANDIDATES && !list_empty(flows); i++) {
		oldest = list_first_entry(flows, struct bloom_flow, age);
		list_move_tail(&oldest->age, flows);
		if (!may_evict(visit, oldest))
			continue;
		if (!oldest->listed && !oldest->partial) {
			remove_flow(visit, oldest);
			return true;
		}
		if (!victim)
			victim = oldest;
	}
	if (!victim)
		return false;
	atomic_long_add(1, &visit->dissector->flows->forgotten);
	remove_flow(visit, victim);
	return true;
}

static size_t free_bytes(const struct bloom_flows *flows)
{
	return flows->limit - min_t(size_t, atomic_long_read(&flows->bytes), flows->limit);
}

/*
 * Evicts the client's flows until its account is within its share. The excess may belong to another
 * client of the account, so when nothing is left to evict, this fails only if the table is full.
 */
static bool make_room(const struct bloom_visit *visit, u32 bytes)
{
	const struct bloom_flows *flows = visit->dissector->flows;

	while ((visit->account->bytes + bytes) / SHARE_OF_FREE + bytes > free_bytes(flows))
		if (!evict_flow(visit))
			return bytes <= free_bytes(flows);
	return true;
}

static struct bloom_flow *add_flow(const struct bloom_visit *visit)
{
	struct bloom_flows *flows = visit->dissector->flows;
	u32 bucket = bucket_of(flows, visit->key);
	struct bloom_flow *flow;

	flow = make_room(visit, FLOW_BYTES) ? bloom_atomic_alloc(sizeof(*flow)) : NULL;
	if (!flow)
		return NULL;
	*flow = (struct bloom_flow){ .key = *visit->key, .flags = visit->flags };
	flow->used = visit->now;
	list_add_tail(&flow->age, &visit->account->flows);
	count_flow(visit, flow, 1);

	spin_lock(&flows->chain_locks[bucket % CHAIN_LOCKS]);
	RCU_INIT_POINTER(flow->chain, rcu_dereference_protected(flows->buckets[bucket], true));
	rcu_assign_pointer(flows->buckets[bucket], flow);
	spin_unlock(&flows->chain_locks[bucket % CHAIN_LOCKS]);
	return flow;
}

/* Keeps the state of an unfinished message until the next packet, if there is room. */
static bool keep_partial(struct bloom_visit *visit)
{
	size_t most = visit->dissector->flows->limit / PARTIAL_SHARE;
	struct bloom_partial *partial = visit->partial;
	u32 bytes = PARTIAL_BYTES + bloom_reassembly_bytes(&partial->reassembly);
	u32 more = bytes - min_t(u32, bytes, partial->bytes);

	while (more && visit->account->partial_bytes + more > most && evict_partial(visit))
		;
	if (more && !make_room(visit, more))
		return false;
	if (partial == &visit->local) {
		partial = bloom_atomic_alloc(sizeof(*partial));
		if (!partial)
			return false;
		*partial = visit->local;
		partial->flow = visit->flow;
		INIT_LIST_HEAD(&partial->age);
		WRITE_ONCE(visit->flow->partial, partial);
		visit->partial = partial;
	}
	list_move_tail(&partial->age, &visit->account->partials);
	charge_partial(visit, partial, bytes);
	return true;
}

static bool is_idle_for(const struct bloom_flow *flow, u32 now, int seconds)
{
	return (s16)(now - READ_ONCE(flow->used)) > seconds;
}

static int lifetime(const struct bloom_flow *flow)
{
	u8 flags = READ_ONCE(flow->flags);

	if (flags & BLOOM_FLOW_ESTABLISHED)
		return OPEN_LIFE;
	if (READ_ONCE(flow->listed) && kind_of(&flow->key) != BLOOM_FLOW_FRAGMENTS)
		return BLOCKED_LIFE;
	if (flags & BLOOM_FLOW_CLIENT_FIN && !READ_ONCE(flow->partial))
		return CLOSING_LIFE;
	return SHORT_LIFE;
}

static bool has_expired_state(const struct bloom_flow *flow, u32 now)
{
	return is_idle_for(flow, now, lifetime(flow)) ||
	       (READ_ONCE(flow->partial) && is_idle_for(flow, now, SHORT_LIFE));
}

/* Locks the client's account and finds the flow. Removes the flow or its partial if expired. */
static void lock_flow(struct bloom_visit *visit, struct bloom_dissector *dissector,
		      const struct bloom_flow_key *key, unsigned int client, u32 now)
	__acquires(&visit->account->lock)
{
	struct bloom_flows *flows = dissector->flows;
	u64 owner = client_of(key, client);
	struct bloom_flow *flow;

	visit->dissector = dissector;
	visit->key = key;
	visit->now = now;
	visit->account = &flows->accounts[bloom_jhash(flows->seed, &owner, 8) % ACCOUNTS];
	spin_lock_bh(&visit->account->lock);

	/* A flow whose client is the other end belongs to another account, which is not locked. */
	flow = bloom_flow_find(flows, key);
	if (flow && (READ_ONCE(flow->flags) & BLOOM_FLOW_CLIENT) != client)
		flow = NULL;
	if (flow && is_idle_for(flow, now, lifetime(flow))) {
		remove_flow(visit, flow);
		flow = NULL;
	} else if (flow && has_expired_state(flow, now)) {
		remove_partial(visit, flow->partial);
	}
	visit->flow = flow;
	visit->flags = flow ? flow->flags : client;
}

void bloom_flow_open(struct bloom_visit *visit, struct bloom_dissector *dissector,
		     const struct bloom_flow_key *key, unsigned int client, u32 now)
	__acquires(&visit->account->lock)
{
	lock_flow(visit, dissector, key, client, now);
	if (visit->flow && visit->flow->partial) {
		visit->partial = visit->flow->partial;
		return;
	}
	visit->partial = &visit->local;
	visit->local = (struct bloom_partial){};
	if (visit->flow)
		load_state(&visit->local.reassembly, visit->flow);
}

void bloom_flow_restart(struct bloom_visit *visit, u32 start)
{
	struct bloom_reassembly *reassembly = &visit->partial->reassembly;

	bloom_reassembly_abandon(reassembly);
	*reassembly = (struct bloom_reassembly){ .first = { .start = start, .next = start } };
	visit->flags &= BLOOM_FLOW_CLIENT;
}

static void save_flow(struct bloom_visit *visit)
{
	struct bloom_reassembly *reassembly = &visit->partial->reassembly;
	bool unfinished = bloom_reassembly_unfinished(reassembly);
	struct bloom_flow *flow = visit->flow;

	if (unfinished && !keep_partial(visit)) {
		visit->dissector->found.unremembered = true;
		bloom_reassembly_abandon(reassembly);
		unfinished = false;
	}
	if (!unfinished && flow->partial)
		remove_partial(visit, flow->partial);
	else
		save_state(flow, reassembly);
	WRITE_ONCE(flow->flags, visit->flags);
	bloom_flow_touch(flow, visit->now);
}

void bloom_flow_close(struct bloom_visit *visit, bool keep)
	__releases(&visit->account->lock)
{
	struct bloom_reassembly *reassembly = &visit->partial->reassembly;
	struct bloom_dissector *dissector = visit->dissector;

	if (dissector->once)
		bloom_reassembly_forget_lists(reassembly, dissector->once);
	if (keep && !visit->flow) {
		visit->flow = add_flow(visit);
		dissector->found.unremembered |= !visit->flow;
	}
	if (keep && visit->flow) {
		save_flow(visit);
	} else {
		bloom_reassembly_abandon(reassembly);
		if (visit->flow)
			remove_flow(visit, visit->flow);
	}
	spin_unlock_bh(&visit->account->lock);
}

static void sweep_flow(struct bloom_flows *flows, const struct bloom_flow *seen, u32 now, u64 lists)
{
	struct bloom_dissector sweeper = { .flows = flows };
	const struct bloom_flow_key key = seen->key;
	struct bloom_visit visit __uninitialized;

	lock_flow(&visit, &sweeper, &key, READ_ONCE(seen->flags) & BLOOM_FLOW_CLIENT, now);
	if (visit.flow) {
		WRITE_ONCE(visit.flow->listed, visit.flow->listed & ~lists);
		if (visit.flow->partial)
			bloom_reassembly_forget_lists(&visit.flow->partial->reassembly, lists);
	}
	spin_unlock_bh(&visit.account->lock);
}

void bloom_flows_sweep(struct bloom_flows *flows, u32 now, u64 lists)
{
	struct bloom_flow *flow, *next;
	u32 bucket;

	for (bucket = 0; bucket <= flows->bucket_mask && atomic_long_read(&flows->bytes);
	     bucket++) {
		if (!rcu_access_pointer(flows->buckets[bucket]))
			continue;
		rcu_read_lock();
		for (flow = rcu_dereference(flows->buckets[bucket]); flow; flow = next) {
			next = rcu_dereference(flow->chain);
			if (has_expired_state(flow, now) || READ_ONCE(flow->listed) & lists ||
			    (lists && READ_ONCE(flow->partial)))
				sweep_flow(flows, flow, now, lists);
		}
		rcu_read_unlock();
		bloom_yield();
	}
}

void bloom_flows_describe(const struct bloom_flows *flows, struct bloom_inspection *inspection)
{
	unsigned int i;

	inspection->flows = 0;
	for (i = 0; i < ACCOUNTS; i++)
		inspection->flows += READ_ONCE(flows->accounts[i].count);
	inspection->bytes = atomic_long_read(&flows->bytes);
	inspection->forgotten = atomic_long_read(&flows->forgotten);
}

/* No packet can reach the table any more, so flows are freed without locking or unlinking. */
void bloom_flows_destroy(struct bloom_flows *flows)
{
	struct bloom_account *account;
	struct bloom_flow *flow;

	for (account = flows->accounts; account < flows->accounts + ACCOUNTS; account++) {
		while (!list_empty(&account->flows)) {
			flow = list_first_entry(&account->flows, struct bloom_flow, age);
			list_del(&flow->age);
			if (flow->partial)
				bloom_reassembly_abandon(&flow->partial->reassembly);
			bloom_atomic_free(flow->partial);
			bloom_atomic_free(flow);
			bloom_yield();
		}
	}
	bloom_free(flows);
}
