// SPDX-License-Identifier: MIT
/* "bloomctl watch": a line for each event, as words or as a JSON object. */
#include <netinet/in.h>
#include <signal.h>

#include "show.h"

static _Atomic bool interrupted;

static void interrupt(int signal)
{
	interrupted = true;
}

static void put_protocol(json_object *line, u8 protocol)
{
	static const char *const names[256] = {
		[IPPROTO_ICMP] = "icmp", [IPPROTO_TCP] = "tcp",	      [IPPROTO_UDP] = "udp",
		[IPPROTO_SCTP] = "sctp", [IPPROTO_ICMPV6] = "icmpv6",
	};
	char number[4];

	snprintf(number, sizeof(number), "%u", protocol);
	put_text(line, "protocol", names[protocol] ?: number);
}

static void put_endpoint(json_object *line, const char *address_key, const char *port_key,
			 const struct kbloom_endpoint *end)
{
	put_text(line, address_key, end->address);
	if (end->port >= 0)
		put_count(line, port_key, end->port);
}

static json_object *describe_event(const struct kbloom_event *event)
{
	json_object *line = json_object_new_object();
	char text[SAFE_TEXT_SIZE], fraction[8];

	if (event->missed) {
		put_count(line, "missed", event->missed);
		return line;
	}
	snprintf(fraction, sizeof(fraction), ".%06llu", event->time / 1000 % 1'000'000);
	put_text(line, "time", format_time(text, event->time / 1'000'000'000, fraction));
	put_count(line, "rule", event->rule);
	put_text(line, "list", event->list);
	put_text(line, "action", kbloom_action_name(event->action));
	put_text(line, "match", kbloom_match_name(event->match));
	put_protocol(line, event->protocol);
	put_endpoint(line, "src", "src_port", &event->src);
	put_endpoint(line, "dst", "dst_port", &event->dst);
	if (event->name)
		put_text(line, "name", event->name);
	if (event->reason) {
		put_text(line, "entry", event->reason->entry);
		put_text(line, "source", safe_text(text, event->reason->source));
	}
	return line;
}

static void print_event(const struct kbloom_event *event, bool as_json)
{
	json_object *line = describe_event(event);
	const char *blank = "";

	if (as_json) {
		fputs(json_object_to_json_string_ext(line, JSON_C_TO_STRING_NOSLASHESCAPE), stdout);
	} else {
		json_object_object_foreach(line, key, value) {
			printf("%s%s=%s", blank, key, json_object_get_string(value));
			blank = " ";
		}
	}
	putchar('\n');
	json_object_put(line);
}

/* A mistyped name would otherwise look like a quiet network. */
static enum status require_list(const char *name)
{
	struct bloom_info info;
	struct kbloom *list;
	int err;

	if (kbloom_is_file(name))
		return fail("%s is a file; only the kernel's lists have rules to watch", name);
	err = kbloom_open(&list, name, KBLOOM_READ);
	if (!err)
		err = kbloom_describe(list, &info);
	kbloom_close(list);
	return check(err);
}

enum status cmd_watch(const struct args *args)
{
	const struct sigaction action = { .sa_handler = interrupt, .sa_flags = SA_RESTART };
	const char *list = args->count ? args->words[0] : nullptr;
	const struct kbloom_event *event;
	struct kbloom_watch *watch;
	int ret = 0;

	if (list && require_list(list))
		return STATUS_ERROR;
	sigaction(SIGINT, &action, nullptr);
	sigaction(SIGTERM, &action, nullptr);
	if (check(kbloom_watch_new(&watch, list)))
		return STATUS_ERROR;

	/* Lines are flushed whenever the queue is empty, so a burst takes few writes. */
	while (ret >= 0 && !interrupted && !ferror(stdout)) {
		ret = kbloom_watch_next(watch, !ret, &event);
		if (ret > 0)
			print_event(event, args->given & OPT(JSON));
		else
			fflush(stdout);
	}
	kbloom_watch_free(watch);
	return check(ret);
}
