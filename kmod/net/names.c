// SPDX-License-Identifier: GPL-2.0
#include <linux/bloom.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>
#include <net/netfilter/nf_conntrack.h>

#include "event.h"
#include "names.h"
#include "objects/registry.h"
#include "port/budget.h"
#include "shared/blocklist/list.h"
#include "shared/wire/flow.h"

/* The matches from BLOOM_MATCH_DNS to BLOOM_MATCH_CNAME. */
#define PROTOCOLS	5
/* An answer that cannot be read is counted as DNS, so the last has no counter of its own. */
#define COUNTED		ARRAY_SIZE(((struct bloom_inspection *)0)->unreadable)
#define SWEEP_PERIOD	(5 * HZ)

static unsigned int flow_bytes = 24 * SZ_1M;
module_param(flow_bytes, uint, 0644);
MODULE_PARM_DESC(flow_bytes, "Memory for reading names, in each namespace (default: 24 MiB)");

struct counters {
	unsigned long unreadable[COUNTED];
	unsigned long refused;
};

/**
 * struct bloom_names - a namespace's matching of names
 * @flows: its connections
 * @protocols: the enum bloom_packet_match of all its lists
 * @counters: for struct bloom_inspection
 * @bits: for each protocol, the lists that are asked about its names
 * @blooms: for each bit, the handle as packets see it
 * @mutex: guards @lists and @users, and changes of the fields above
 * @lists: for each bit, what it stands for
 * @users: for each bit, how many matchers have it
 * @node: in all_names
 * @net: its namespace
 * @refs: how many matchers use it, guarded by all_names_mutex
 * @budget: pays for it
 * @reserved: what @budget has paid
 * @sweep: frees idle flows
 */
struct bloom_names {
	struct bloom_flows *flows;
	u32 protocols;
	struct counters __percpu *counters;
	u64 bits[PROTOCOLS];
	struct bloom __rcu *blooms[BLOOM_MAX_NAME_LISTS];

	struct mutex mutex;
	struct bloom_name_list lists[BLOOM_MAX_NAME_LISTS];
	unsigned int users[BLOOM_MAX_NAME_LISTS];

	struct list_head node;
	struct net *net;
	unsigned int refs;
	struct bloom_budget *budget;
	u64 reserved;
	struct delayed_work sweep;
};

/* This list is global because iptables may free its rules after our per-namespace data is gone. */
static LIST_HEAD(all_names);
static DEFINE_MUTEX(all_names_mutex);

static unsigned int protocol_index(u32 protocol)
{
	return __ffs(protocol / BLOOM_MATCH_DNS);
}

/* A filter's key is the host in lower case. */
static noinline bool filter_has(struct bloom *filter, const struct bloom_query *query)
{
	u8 key[BLOOM_MAX_HOST] __uninitialized;
	size_t i;

	for (i = 0; i < query->host_len; i++)
		key[i] = bloom_lower(query->host[i]);
	return i && bloom_test(filter, key, i);
}

bool bloom_names_recheck(struct bloom *bloom, const struct bloom_query *query)
{
	if (bloom->ops != &bloom_list_ops)
		return filter_has(bloom, query);
	return bloom_list_blocks(bloom_list_of(rcu_dereference(bloom->body)), query);
}

static bool is_listed(struct bloom *bloom, const struct bloom_query *query)
{
	bool listed;

	if (bloom->ops != &bloom_list_ops)
		return filter_has(bloom, query);
	listed = bloom_list_blocks(bloom_list_of(rcu_dereference(bloom->body)), query);
	bloom_handle_count(bloom, 1, listed);
	return listed;
}

static u64 look_up(struct bloom_dissector *dissector, const struct bloom_name *name, u64 lists)
{
	struct bloom_dissection *dissection =
		container_of(dissector, typeof(*dissection), dissector);
	const struct bloom_names *names = dissection->names;
	struct bloom *bloom;
	u64 listed = 0;

	for (lists &= READ_ONCE(names->bits[protocol_index(name->protocol)]); lists;
	     lists &= lists - 1) {
		bloom = rcu_dereference(names->blooms[__ffs64(lists)]);
		if (bloom && is_listed(bloom, name->query))
			listed |= lists & -lists;
	}
	if (listed && !dissection->noted) {
		dissection->noted = listed;
		bloom_printable(dissection->note, BLOOM_NOTE_SIZE, name->text, name->len);
	}
	if (listed && bloom_is_watched()) {
		dissection->named |= listed;
		bloom_sighting_add(&dissection->sightings, names->net, name, listed);
	}
	return listed;
}

void bloom_copy_from_skb(const void *skb, u32 offset, u8 *to, u32 len)
{
	if (WARN_ON_ONCE(skb_copy_bits(skb, offset, to, len)))
		memset(to, 0, len);
}

/*
 * Asks connection tracking who the client is. Rules for names never turn tracking on, because its
 * table drops packets when it is full. For a connection whose handshake it missed, tracking sets
 * the "liberal" flag and only guesses the client, so its answer is not used then.
 */
static enum bloom_role tracked_role(const struct sk_buff *skb)
{
#if IS_ENABLED(CONFIG_NF_CONNTRACK)
	enum ip_conntrack_info info;
	const struct nf_conn *ct = nf_ct_get(skb, &info);

	if (ct && nf_ct_protonum(ct) == IPPROTO_TCP &&
	    !(ct->proto.tcp.seen[IP_CT_DIR_ORIGINAL].flags & IP_CT_TCP_FLAG_BE_LIBERAL))
		return CTINFO2DIR(info) == IP_CT_DIR_ORIGINAL ? BLOOM_ROLE_CLIENT :
								BLOOM_ROLE_SERVER;
#endif
	return BLOOM_ROLE_UNKNOWN;
}

static noinline void count_trouble(struct bloom_names *names,
				   const struct bloom_dissector *dissector)
{
	u32 unreadable = dissector->found.unreadable & dissector->protocols;

	if (unreadable & BLOOM_MATCH_CNAME)
		unreadable = BLOOM_MATCH_DNS;
	if (unreadable)
		this_cpu_inc(names->counters->unreadable[protocol_index(unreadable)]);
	if (dissector->found.unremembered)
		this_cpu_inc(names->counters->refused);
}

void bloom_names_dissect(struct bloom_names *names, const struct sk_buff *skb,
			 struct bloom_dissection *dissection)
{
	struct bloom_dissector *dissector = &dissection->dissector;
	struct bloom_packet packet __uninitialized;

	packet.bytes = bloom_skb_bytes(skb);
	packet.now = ktime_get_seconds();
	packet.datagram_size = bloom_has_joined_datagrams(skb) ? skb_shinfo(skb)->gso_size : 0;
	packet.sender = tracked_role(skb);

	dissection->names = names;
	dissection->noted = 0;
	dissection->named = 0;
	dissection->sightings = NULL;
	dissector->flows = names->flows;
	dissector->look_up = look_up;
	dissector->tunnel = NULL;
	dissector->protocols = READ_ONCE(names->protocols);
	dissector->found = (struct bloom_findings){};
	bloom_dissect(dissector, &packet);
	if (unlikely(dissector->found.unreadable || dissector->found.unremembered))
		count_trouble(names, dissector);
}

static void sweep(struct work_struct *work)
{
	struct bloom_names *names = container_of(work, struct bloom_names, sweep.work);

	bloom_flows_sweep(names->flows, ktime_get_seconds(), 0);
	queue_delayed_work(system_power_efficient_wq, &names->sweep, SWEEP_PERIOD);
}

/* The packet path cannot take memory from the budget, so all that it may use is reserved here. */
static struct bloom_names *create_names(struct net *net)
{
	size_t limit = max_t(size_t, READ_ONCE(flow_bytes), SZ_1M);
	struct bloom_names *names = kzalloc(sizeof(*names), BLOOM_GFP);
	int err = -ENOMEM;

	if (!names)
		return ERR_PTR(err);
	names->budget = bloom_registry_charge(net).budget;
	names->reserved = (u64)sizeof(*names) + bloom_flows_size(limit) + limit;
	if (!bloom_budget_take(names->budget, names->reserved, 0)) {
		err = -EDQUOT;
		goto free_names;
	}
	names->counters = alloc_percpu_gfp(struct counters, BLOOM_GFP);
	if (!names->counters)
		goto refund;
	names->flows = bloom_flows_create(limit);
	if (!names->flows)
		goto free_counters;

	names->net = net;
	mutex_init(&names->mutex);
	bloom_budget_get(names->budget);
	INIT_DEFERRABLE_WORK(&names->sweep, sweep);
	queue_delayed_work(system_power_efficient_wq, &names->sweep, SWEEP_PERIOD);
	return names;

free_counters:
	free_percpu(names->counters);
refund:
	bloom_budget_return(names->budget, names->reserved);
free_names:
	kfree(names);
	return ERR_PTR(err);
}

static void destroy_names(struct bloom_names *names)
{
	cancel_delayed_work_sync(&names->sweep);
	mutex_destroy(&names->mutex);
	bloom_flows_destroy(names->flows);
	free_percpu(names->counters);
	bloom_budget_return(names->budget, names->reserved);
	bloom_budget_put(names->budget);
	kfree(names);
}

static struct bloom_names *find_names(struct net *net)
{
	struct bloom_names *names;

	lockdep_assert_held(&all_names_mutex);
	list_for_each_entry(names, &all_names, node)
		if (net_eq(names->net, net))
			return names;
	return NULL;
}

/* Takes a reference to the namespace's names or, if it has none, to @fresh, which may be NULL. */
static struct bloom_names *hold_names(struct net *net, struct bloom_names *fresh)
{
	struct bloom_names *names;

	mutex_lock(&all_names_mutex);
	names = find_names(net) ?: fresh;
	if (names && !names->refs++)
		list_add(&names->node, &all_names);
	mutex_unlock(&all_names_mutex);
	return names;
}

static void release_names(struct bloom_names *names)
{
	bool last;

	mutex_lock(&all_names_mutex);
	last = !--names->refs;
	if (last)
		list_del(&names->node);
	mutex_unlock(&all_names_mutex);
	if (last)
		destroy_names(names);
}

/* Makes the lists that have users visible to the packet path. */
static void publish_lists(struct bloom_names *names)
{
	u64 bits[PROTOCOLS] = {};
	u32 protocols = 0, left;
	unsigned int i;

	lockdep_assert_held(&names->mutex);
	for (i = 0; i < BLOOM_MAX_NAME_LISTS; i++) {
		rcu_assign_pointer(names->blooms[i],
				   names->users[i] ? names->lists[i].bloom : NULL);
		left = names->users[i] ? names->lists[i].protocols : 0;
		for (protocols |= left; left; left &= left - 1)
			bits[protocol_index(left)] |= BIT_ULL(i);
	}
	for (i = 0; i < PROTOCOLS; i++)
		WRITE_ONCE(names->bits[i], bits[i]);
	WRITE_ONCE(names->protocols, protocols);
}

/* Returns the list's bit, or zero if all are taken. */
static u64 add_list(struct bloom_names *names, const struct bloom_name_list *list)
{
	int i, chosen = -1;

	mutex_lock(&names->mutex);
	for (i = 0; i < BLOOM_MAX_NAME_LISTS; i++)
		if (names->users[i] ? !memcmp(&names->lists[i], list, sizeof(*list)) : chosen < 0)
			chosen = i;
	if (chosen >= 0 && !names->users[chosen]++) {
		names->lists[chosen] = *list;
		publish_lists(names);
	}
	mutex_unlock(&names->mutex);
	return chosen < 0 ? 0 : BIT_ULL(chosen);
}

struct bloom_names *bloom_names_get(struct net *net, const struct bloom_name_list *list, u64 *bit)
{
	struct bloom_names *names = hold_names(net, NULL), *fresh;

	/* Allocation may block for long in a container, so it is done without the global mutex. */
	if (!names) {
		fresh = create_names(net);
		if (IS_ERR(fresh))
			return fresh;
		names = hold_names(net, fresh);
		if (names != fresh)
			destroy_names(fresh);
	}
	*bit = add_list(names, list);
	if (*bit)
		return names;
	release_names(names);
	return ERR_PTR(-EMLINK);
}

void bloom_names_put(struct bloom_names *names, u64 bit)
{
	mutex_lock(&names->mutex);
	if (!--names->users[__ffs64(bit)]) {
		/* The next list to get this bit must not find it set in any flow. */
		publish_lists(names);
		synchronize_rcu();
		bloom_flows_sweep(names->flows, ktime_get_seconds(), bit);
	}
	mutex_unlock(&names->mutex);
	release_names(names);
}

static void add_counters(const struct bloom_names *names, struct bloom_inspection *inspection)
{
	const struct counters *counters;
	int cpu, i;

	for_each_possible_cpu(cpu) {
		counters = per_cpu_ptr(names->counters, cpu);
		inspection->refused += READ_ONCE(counters->refused);
		for (i = 0; i < COUNTED; i++)
			inspection->unreadable[i] += READ_ONCE(counters->unreadable[i]);
	}
}

void bloom_names_describe(struct net *net, struct bloom_inspection *inspection)
{
	struct bloom_names *names = hold_names(net, NULL);

	memset(inspection, 0, sizeof(*inspection));
	if (!names)
		return;
	bloom_flows_describe(names->flows, inspection);
	add_counters(names, inspection);
	release_names(names);
}
