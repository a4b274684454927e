// SPDX-License-Identifier: GPL-2.0
/*
 * The sockets that watch a namespace's rules. Each gets its events by unicast rather than from a
 * multicast group, so that the kernel knows when one has stopped reading: its events then cost an
 * increment each, and it later learns exactly how many it missed.
 */
#include <linux/module.h>
#include <net/genetlink.h>
#include <net/net_namespace.h>
#include <net/netns/generic.h>
#include <uapi/linux/bloom_netlink.h>

#include "event.h"

/**
 * struct watcher - one socket
 * @node: in its namespace's list
 * @portid: its netlink address
 * @overrun: whether its queue has overflowed since it last sent BLOOM_CMD_WATCH
 * @list: the only list whose events it wants, or empty for all
 * @missed: the events that it did not get
 * @told: how many of those it has been told of
 */
struct watcher {
	struct list_head node;
	u32 portid;
	bool overrun;
	char list[BLOOM_NAME_SIZE];
	unsigned long __percpu *missed;
	unsigned long told;
};

/**
 * struct watchers - a namespace's sockets
 * @mutex: guards changes of the other fields; packets read @all under RCU
 * @all: the sockets
 * @count: how many there are
 * @missed: the events missed by sockets that have been closed
 */
struct watchers {
	struct mutex mutex;
	struct list_head all;
	unsigned int count;
	u64 missed;
};

atomic_t bloom_watchers __read_mostly;
static unsigned int watchers_id __read_mostly;
static struct genl_family family;

static struct watchers *watchers_of(struct net *net)
{
	return net_generic(net, watchers_id);
}

static bool has_reader(struct net *net)
{
	const struct watcher *watcher;

	list_for_each_entry_rcu(watcher, &watchers_of(net)->all, node)
		if (!READ_ONCE(watcher->overrun))
			return true;
	return false;
}

void bloom_sighting_add(struct bloom_sighting **first, struct net *net,
			const struct bloom_name *name, u64 lists)
{
	size_t len = min_t(size_t, name->len, BLOOM_EVENT_NAME_SIZE);
	const struct bloom_query *query = name->query;
	struct bloom_sighting *sighting;
	u8 *host, *path;

	/* A packet may hold many listed names, but a rule reports only its first. */
	for (sighting = *first; sighting; sighting = sighting->next)
		lists &= ~sighting->lists;
	if (!lists || !has_reader(net))
		return;
	sighting = kmalloc(struct_size(sighting, text, len + query->host_len + query->path_len),
			   GFP_ATOMIC | __GFP_NOWARN);
	if (!sighting)
		return;

	host = sighting->text + len;
	path = host + query->host_len;
	memcpy(sighting->text, name->text, len);
	memcpy(host, query->host, query->host_len);
	memcpy(path, query->path, query->path_len);
	sighting->len = len;
	sighting->query = *query;
	sighting->query.host = host;
	sighting->query.path = path;
	sighting->lists = lists;
	sighting->next = *first;
	*first = sighting;
}

const struct bloom_sighting *bloom_sighting_find(const struct bloom_sighting *first, u64 list)
{
	while (first && !(first->lists & list))
		first = first->next;
	return first;
}

static bool deliver(struct net *net, struct watcher *watcher, const struct bloom_event *event)
{
	struct sk_buff *message;

	if (READ_ONCE(watcher->overrun) || (event->match & BLOOM_MATCH_ALL_NAMES && !event->name))
		return false;
	message = bloom_event_message(&family, event);
	if (!message)
		return false;
	if (!genlmsg_unicast(net, message, watcher->portid))
		return true;
	WRITE_ONCE(watcher->overrun, true);
	return false;
}

void bloom_event_send(struct net *net, const struct bloom_event *event)
{
	struct watcher *watcher;

	list_for_each_entry_rcu(watcher, &watchers_of(net)->all, node) {
		if (watcher->list[0] && strcmp(watcher->list, event->spec->list))
			continue;
		if (!deliver(net, watcher, event))
			this_cpu_inc(*watcher->missed);
	}
}

static unsigned long count_missed(const struct watcher *watcher)
{
	unsigned long missed = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		missed += READ_ONCE(*per_cpu_ptr(watcher->missed, cpu));
	return missed;
}

static struct watcher *find_watcher(struct watchers *watchers, u32 portid)
{
	struct watcher *watcher;

	lockdep_assert_held(&watchers->mutex);
	list_for_each_entry(watcher, &watchers->all, node)
		if (watcher->portid == portid)
			return watcher;
	return NULL;
}

static struct watcher *add_watcher(struct watchers *watchers, const struct genl_info *info)
{
	const struct nlattr *list = info->attrs[BLOOM_A_LIST];
	struct watcher *watcher;

	if (watchers->count == BLOOM_MAX_WATCHERS)
		return ERR_PTR(-EUSERS);
	watcher = kzalloc(sizeof(*watcher), BLOOM_GFP);
	if (!watcher)
		return ERR_PTR(-ENOMEM);
	watcher->missed = alloc_percpu_gfp(unsigned long, BLOOM_GFP);
	if (!watcher->missed) {
		kfree(watcher);
		return ERR_PTR(-ENOMEM);
	}
	watcher->portid = info->snd_portid;
	/* Events must not overtake the first answer. */
	watcher->overrun = true;
	if (list)
		strscpy(watcher->list, nla_data(list), sizeof(watcher->list));
	list_add_tail_rcu(&watcher->node, &watchers->all);
	watchers->count++;
	atomic_inc(&bloom_watchers);
	return watcher;
}

/* The watcher is freed only when no packet can see it any more. */
static void free_watcher(struct watchers *watchers, struct watcher *watcher)
{
	watchers->missed += count_missed(watcher);
	watchers->count--;
	atomic_dec(&bloom_watchers);
	free_percpu(watcher->missed);
	kfree(watcher);
}

static int answer_missed(struct watcher *watcher, struct genl_info *info)
{
	struct sk_buff *answer = genlmsg_new(nla_total_size_64bit(sizeof(u64)), GFP_KERNEL);
	unsigned long missed = count_missed(watcher);
	void *header;
	int err;

	if (!answer)
		return -ENOMEM;
	header = genlmsg_put_reply(answer, info, &family, 0, BLOOM_CMD_WATCH);
	if (!header ||
	    nla_put_u64_64bit(answer, BLOOM_A_MISSED, missed - watcher->told, BLOOM_A_PAD)) {
		nlmsg_free(answer);
		return -EMSGSIZE;
	}
	genlmsg_end(answer, header);
	err = genlmsg_reply(answer, info);
	if (err)
		return err;
	watcher->told = missed;
	WRITE_ONCE(watcher->overrun, false);
	return 0;
}

static int watch_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct watchers *watchers = watchers_of(genl_info_net(info));
	struct watcher *watcher;
	int err;

	mutex_lock(&watchers->mutex);
	watcher = find_watcher(watchers, info->snd_portid);
	if (!watcher)
		watcher = add_watcher(watchers, info);
	err = IS_ERR(watcher) ? PTR_ERR(watcher) : answer_missed(watcher, info);
	mutex_unlock(&watchers->mutex);
	return err;
}

static int socket_closed(struct notifier_block *block, unsigned long what, void *data)
{
	const struct netlink_notify *closed = data;
	struct watchers *watchers;
	struct watcher *watcher;

	if (what != NETLINK_URELEASE || closed->protocol != NETLINK_GENERIC)
		return NOTIFY_DONE;
	watchers = watchers_of(closed->net);
	mutex_lock(&watchers->mutex);
	watcher = find_watcher(watchers, closed->portid);
	if (watcher) {
		list_del_rcu(&watcher->node);
		synchronize_rcu();
		free_watcher(watchers, watcher);
	}
	mutex_unlock(&watchers->mutex);
	return NOTIFY_DONE;
}

void bloom_events_describe(struct net *net, struct bloom_event_stats *stats)
{
	struct watchers *watchers = watchers_of(net);
	const struct watcher *watcher;

	mutex_lock(&watchers->mutex);
	stats->watchers = watchers->count;
	stats->missed = watchers->missed;
	list_for_each_entry(watcher, &watchers->all, node)
		stats->missed += count_missed(watcher);
	mutex_unlock(&watchers->mutex);
}

static const struct nla_policy policy[BLOOM_A_LIST + 1] = {
	[BLOOM_A_LIST] = { .type = NLA_NUL_STRING, .len = BLOOM_NAME_SIZE - 1 },
};

static const struct genl_small_ops operations[] = {
	{ .cmd = BLOOM_CMD_WATCH, .flags = GENL_UNS_ADMIN_PERM, .doit = watch_doit },
};

static struct genl_family family __ro_after_init = {
	.name = BLOOM_GENL_NAME,
	.version = BLOOM_GENL_VERSION,
	.maxattr = ARRAY_SIZE(policy) - 1,
	.policy = policy,
	.netnsok = true,
	.parallel_ops = true,
	.module = THIS_MODULE,
	.small_ops = operations,
	.n_small_ops = ARRAY_SIZE(operations),
};

static struct notifier_block socket_notifier = { .notifier_call = socket_closed };

static int __net_init events_net_init(struct net *net)
{
	mutex_init(&watchers_of(net)->mutex);
	INIT_LIST_HEAD(&watchers_of(net)->all);
	return 0;
}

/* A socket holds its namespace, so watchers are left only when the module is unloaded. */
static void __net_exit events_net_exit(struct net *net)
{
	struct watchers *watchers = watchers_of(net);
	struct watcher *watcher, *next;

	list_for_each_entry_safe(watcher, next, &watchers->all, node)
		free_watcher(watchers, watcher);
	mutex_destroy(&watchers->mutex);
}

static struct pernet_operations events_net_ops = {
	.init = events_net_init,
	.exit = events_net_exit,
	.id = &watchers_id,
	.size = sizeof(struct watchers),
};

int __init bloom_events_init(void)
{
	int err = register_pernet_subsys(&events_net_ops);

	if (err)
		return err;
	err = netlink_register_notifier(&socket_notifier);
	if (err)
		goto unregister_pernet;
	err = genl_register_family(&family);
	if (err)
		goto unregister_notifier;
	return 0;

unregister_notifier:
	netlink_unregister_notifier(&socket_notifier);
unregister_pernet:
	unregister_pernet_subsys(&events_net_ops);
	return err;
}

void bloom_events_exit(void)
{
	genl_unregister_family(&family);
	netlink_unregister_notifier(&socket_notifier);
	unregister_pernet_subsys(&events_net_ops);
}
