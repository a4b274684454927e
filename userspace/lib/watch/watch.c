// SPDX-License-Identifier: MIT
/* The reader of the kernel's events; <linux/bloom_netlink.h> has the protocol. */
#include <arpa/inet.h>
#include <libmnl/libmnl.h>
#include <linux/bloom_netlink.h>
#include <linux/genetlink.h>
#include <poll.h>

#include "handle/device.h"
#include "handle/handle.h"
#include "list/check.h"

/* The socket's queue holds some thousands of events, to ride out a burst. */
constexpr int QUEUE_BYTES = 4 << 20;

/* An idle reader asks this often for missed events, and so notices an unloaded module. */
constexpr int IDLE_MILLISECONDS = 1000;

/**
 * struct kbloom_watch - a subscription
 * @socket: its generic netlink socket
 * @family: the number of the module's family
 * @list: the only list whose events are wanted, or empty
 * @overrun: whether the kernel has stopped sending, because the queue was full
 * @attributes: those of @message, by type
 * @event: what the caller is given
 * @reason: the entry and source of @event
 * @name: its name
 * @message: the last that was received
 */
struct kbloom_watch {
	struct mnl_socket *socket;
	u16 family;
	char list[BLOOM_NAME_SIZE];
	bool overrun;
	const struct nlattr *attributes[BLOOM_A_MAX + 1];
	struct kbloom_event event;
	struct kbloom_reason reason;
	char name[3 * BLOOM_EVENT_NAME_SIZE + 4];
	u8 message[BLOOM_MAX_KEY + 4096] __aligned(NLMSG_ALIGNTO);
};

static int explain(int err)
{
	if (err == -ENOENT)
		return kb_fail(-ENODEV, "the module is not loaded, or is too old to send events");
	if (err == -EPERM)
		return kb_fail(err, "watching needs CAP_NET_ADMIN");
	if (err == -EUSERS)
		return kb_fail(err, "%d programs are watching already", BLOOM_MAX_WATCHERS);
	return kb_fail(err, "cannot receive events: %s", strerror(-err));
}

/* Sends @command with one attribute, which is left out if @text is empty. */
static int request(struct kbloom_watch *watch, u16 family, u8 command, u16 type, const char *text)
{
	alignas(struct nlmsghdr) u8 buffer[2 * BLOOM_NAME_SIZE] = {};
	struct nlmsghdr *message = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(message, sizeof(*header));

	message->nlmsg_type = family;
	message->nlmsg_flags = NLM_F_REQUEST;
	header->cmd = command;
	header->version = BLOOM_GENL_VERSION;
	if (*text)
		mnl_attr_put_strz(message, type, text);
	if (mnl_socket_sendto(watch->socket, message, message->nlmsg_len) < 0)
		return explain(-errno);
	return 0;
}

static int subscribe(struct kbloom_watch *watch)
{
	watch->overrun = false;
	return request(watch, watch->family, BLOOM_CMD_WATCH, BLOOM_A_LIST, watch->list);
}

static int note_attribute(const struct nlattr *attribute, void *context)
{
	struct kbloom_watch *watch = context;

	if (mnl_attr_get_type(attribute) < ARRAY_SIZE(watch->attributes))
		watch->attributes[mnl_attr_get_type(attribute)] = attribute;
	return MNL_CB_OK;
}

/* Takes one message from the kernel, without waiting. Returns its command or -EAGAIN. */
static int receive(struct kbloom_watch *watch)
{
	const struct nlmsghdr *message = (void *)watch->message;
	struct sockaddr_nl sender;
	socklen_t sender_len = sizeof(sender);
	ssize_t len;

	/* Messages that another process has sent to this socket are passed over. */
	do {
		len = recvfrom(mnl_socket_get_fd(watch->socket), watch->message,
			       sizeof(watch->message), MSG_DONTWAIT, (void *)&sender, &sender_len);
		watch->overrun |= len < 0 && errno == ENOBUFS;
	} while (len < 0 ? errno == ENOBUFS : sender.nl_pid);
	if (len < 0)
		return errno == EAGAIN ? -EAGAIN : explain(-errno);
	if (!mnl_nlmsg_ok(message, len))
		return explain(-EBADMSG);
	if (message->nlmsg_type == NLMSG_ERROR)
		return explain(((struct nlmsgerr *)mnl_nlmsg_get_payload(message))->error);

	memset(watch->attributes, 0, sizeof(watch->attributes));
	mnl_attr_parse(message, sizeof(struct genlmsghdr), note_attribute, watch);
	return ((struct genlmsghdr *)mnl_nlmsg_get_payload(message))->cmd;
}

/* Copies an attribute's value, cut to @size, and returns its length; zero if it is missing. */
static size_t get(const struct kbloom_watch *watch, int type, void *to, size_t size)
{
	const struct nlattr *attribute = watch->attributes[type];

	if (!attribute)
		return 0;
	size = min_t(size_t, size, mnl_attr_get_payload_len(attribute));
	memcpy(to, mnl_attr_get_payload(attribute), size);
	return size;
}

/* The kernel answers a request before the call that sent it returns. */
static int connect_to_module(struct kbloom_watch *watch)
{
	int fd, err;

	watch->socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	if (!watch->socket || mnl_socket_bind(watch->socket, 0, MNL_SOCKET_AUTOPID))
		return explain(-errno);
	/* Only the initial namespace's root may pass the system's limit on the queue. */
	fd = mnl_socket_get_fd(watch->socket);
	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &QUEUE_BYTES, sizeof(QUEUE_BYTES)))
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &QUEUE_BYTES, sizeof(QUEUE_BYTES));

	err = request(watch, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME,
		      BLOOM_GENL_NAME);
	if (err)
		return err;
	err = receive(watch);
	if (err < 0)
		return err;
	get(watch, CTRL_ATTR_FAMILY_ID, &watch->family, sizeof(watch->family));
	err = subscribe(watch);
	if (err)
		return err;
	/* The first message is either a refusal or the answer, since events wait for that. */
	err = receive(watch);
	return err < 0 ? err : 0;
}

int kbloom_watch_new(struct kbloom_watch **watch, const char *list)
{
	int err;

	*watch = calloc(1, sizeof(**watch));
	if (!*watch)
		return kb_explain(-ENOMEM, nullptr);
	err = list ? kb_device_name((*watch)->list, list) : 0;
	if (!err)
		err = connect_to_module(*watch);
	if (err) {
		kbloom_watch_free(*watch);
		*watch = nullptr;
	}
	return err;
}

void kbloom_watch_free(struct kbloom_watch *watch)
{
	if (watch && watch->socket)
		mnl_socket_close(watch->socket);
	free(watch);
}

static void get_end(const struct kbloom_watch *watch, int address_type, int port_type,
		    struct kbloom_endpoint *end)
{
	struct in6_addr address = {};
	size_t len = get(watch, address_type, &address, sizeof(address));
	__be16 port;

	inet_ntop(len == sizeof(address) ? AF_INET6 : AF_INET, &address, end->address,
		  sizeof(end->address));
	end->port = get(watch, port_type, &port, sizeof(port)) ? ntohs(port) : -1;
}

static void get_reason(struct kbloom_watch *watch)
{
	u8 host[BLOOM_MAX_HOST], path[BLOOM_MAX_PATH];
	struct bloom_query entry = { .host = host, .path = path };
	struct bloom_match match = {};

	if (!get(watch, BLOOM_A_ENTRY_FORM, &match.form, sizeof(match.form)))
		return;
	get(watch, BLOOM_A_ENTRY_FIRST, match.first, sizeof(match.first));
	get(watch, BLOOM_A_ENTRY_LAST, match.last, sizeof(match.last));
	get(watch, BLOOM_A_ENTRY_SOURCE, match.source, sizeof(match.source) - 1);
	entry.host_len = match.host_len = get(watch, BLOOM_A_ENTRY_HOST, host, sizeof(host));
	entry.path_len = match.path_len = get(watch, BLOOM_A_ENTRY_PATH, path, sizeof(path));
	kb_give_reason(&match, &entry, &watch->reason);
	watch->event.reason = &watch->reason;
}

static void get_match(struct kbloom_watch *watch)
{
	struct kbloom_event *event = &watch->event;
	u8 name[BLOOM_EVENT_NAME_SIZE];
	size_t len = get(watch, BLOOM_A_NAME, name, sizeof(name));

	get(watch, BLOOM_A_TIME, &event->time, sizeof(event->time));
	get(watch, BLOOM_A_RULE, &event->rule, sizeof(event->rule));
	get(watch, BLOOM_A_LIST, event->list, sizeof(event->list) - 1);
	get(watch, BLOOM_A_ACTION, &event->action, sizeof(event->action));
	get(watch, BLOOM_A_MATCH, &event->match, sizeof(event->match));
	get(watch, BLOOM_A_PROTOCOL, &event->protocol, sizeof(event->protocol));
	get_end(watch, BLOOM_A_SRC, BLOOM_A_SRC_PORT, &event->src);
	get_end(watch, BLOOM_A_DST, BLOOM_A_DST_PORT, &event->dst);
	if (len) {
		bloom_printable(watch->name, sizeof(watch->name), name, len);
		event->name = watch->name;
	}
	get_reason(watch);
}

/* Returns 1 with an event, or 0 once the queue is empty and the kernel is sending. */
static int next_queued(struct kbloom_watch *watch)
{
	struct kbloom_event *event = &watch->event;
	int ret;

	*event = (struct kbloom_event){};
	do {
		ret = receive(watch);
		if (ret == BLOOM_CMD_EVENT) {
			get_match(watch);
			return 1;
		}
		if (ret == BLOOM_CMD_WATCH)
			get(watch, BLOOM_A_MISSED, &event->missed, sizeof(event->missed));
		else if (ret == -EAGAIN && watch->overrun)
			ret = subscribe(watch);
	} while (ret >= 0 && !event->missed);
	if (ret == -EAGAIN)
		return 0;
	return ret < 0 ? ret : 1;
}

int kbloom_watch_next(struct kbloom_watch *watch, bool wait, const struct kbloom_event **event)
{
	struct pollfd socket = { kbloom_watch_fd(watch), POLLIN };
	int ret = next_queued(watch);

	*event = &watch->event;
	if (ret || !wait)
		return ret;
	ret = poll(&socket, 1, IDLE_MILLISECONDS);
	if (ret < 0)
		return errno == EINTR ? 0 : explain(-errno);
	if (!ret)
		ret = subscribe(watch);
	return ret < 0 ? ret : next_queued(watch);
}

int kbloom_watch_fd(const struct kbloom_watch *watch)
{
	return mnl_socket_get_fd(watch->socket);
}

int kbloom_event_stats(struct bloom_event_stats *stats)
{
	return kb_device_ask(BLOOM_IOC_EVENT_STATS, stats);
}
