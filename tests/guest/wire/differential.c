// SPDX-License-Identifier: MIT
/*
 * Usage: differential SEED CONNECTIONS, in the network that tests/guest/wire/run makes
 *
 * Runs the same random connections over bad links without a rule, with one that drops and with one
 * that rejects. The kernel's own TCP carries them. Prints TAP.
 */
#include <arpa/inet.h>
#include <err.h>
#include <kbloom.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <unistd.h>

#include "link.h"
#include "model/packets.h"
#include "model/random.h"

constexpr size_t MAX_EXCHANGES = 4;
constexpr size_t MAX_MESSAGE = 70000;
constexpr size_t MAX_CONNECTIONS = 1000;
constexpr u16 PORT = 7000;
constexpr int PATIENCE = 1000;	/* seconds; longer than any idle gap and TCP's retransmissions */
#define LISTED_REQUEST "GET / HTTP/1.1\r\nHost: ads.example\r\n\r\n"

enum kind { UPLOAD, DOWNLOAD, HTTP, TLS, QUIC, KINDS };

struct message {
	size_t len;
	u8 data[MAX_MESSAGE];
};

/* The client idles, sends its request and waits for the answer, for each exchange in turn. */
static struct script {
	enum kind kind;
	struct trouble trouble;
	int mss;
	size_t count;
	size_t unlisted;	/* the exchanges before the first listed one */
	struct exchange {
		unsigned int idle;
		struct message request, answer;
	} exchanges[MAX_EXCHANGES];
} script;

/* A request counts once the server has had all its bytes, and an answer once the client has. */
struct outcome {
	size_t requests, answers;
	struct tally tally;
};

/* A file that has listed requests in it, and may start with one. */
static void add_file(struct message *message, size_t len, bool starts_listed, u64 *state)
{
	u8 *file = message->data + message->len;

	for (size_t at = 0; at < len; at++)
		file[at] = 'a' + random_below(state, 26);
	for (size_t at = starts_listed ? 0 : 5; at + 100 < len;
	     at += 2000 + 16 * random_below(state, 99))
		memcpy(file + at, LISTED_REQUEST, strlen(LISTED_REQUEST));
	/* No segment may start with one by chance, or no rule could tell it from a request. */
	for (size_t at = 1; at < len; at++)
		if (file[at] == 'G' && (message->len + at) % 4 == 0)
			file[at] = 'g';
	message->len += len;
}

static void add_text(struct message *message, const char *format, ...) __printf(2, 3);
static void add_text(struct message *message, const char *format, ...)
{
	va_list arguments;

	va_start(arguments);
	message->len += vsprintf((char *)message->data + message->len, format, arguments);
	va_end(arguments);
}

static void write_request(struct message *request, const char *host, u64 *state)
{
	u32 framing = random_below(state, 3), len = 1 + random_below(state, 20000);

	add_text(request, "%s /%0*d HTTP/1.1\r\nCookie: %0*d\r\nHost: %s\r\n",
		 framing ? "POST" : "GET", random_below(state, 300), 0, random_below(state, 3000),
		 0, host);
	if (framing == 1)
		add_text(request, "Content-Length: %u\r\n", len);
	if (framing == 2)
		add_text(request, "Transfer-Encoding: chunked\r\n\r\n%x", len);
	add_text(request, "\r\n");
	if (framing)
		add_file(request, len, false, state);
	if (framing == 2)
		add_text(request, "\r\n0\r\n\r\n");
}

static void write_script(u64 state)
{
	static const int sizes[] = { 1460, 1460, 536, 128 };
	static const unsigned int idles[] = { 0, 0, 0, 40, 200 };

	script.kind = random_below(&state, KINDS);
	script.trouble = (struct trouble){ next_random(&state), 4 * random_below(&state, 3),
					   15 * random_below(&state, 3),
					   10 * random_below(&state, 2) };
	script.mss = sizes[random_below(&state, ARRAY_SIZE(sizes))];
	script.count = script.kind == QUIC ? 1 : 1 + random_below(&state, MAX_EXCHANGES);
	script.unlisted = script.count;
	if (script.kind >= HTTP && random_below(&state, 2))
		script.unlisted = script.kind == HTTP ? random_below(&state, script.count) : 0;

	for (size_t i = 0; i < script.count; i++) {
		const char *host = i == script.unlisted ? "www.bad.example" : "good.example";
		struct exchange *exchange = &script.exchanges[i];
		struct message *request = &exchange->request;

		exchange->idle = idles[random_below(&state, ARRAY_SIZE(idles))];
		request->len = 0;
		exchange->answer.len = 0;
		if (script.kind == HTTP)
			write_request(request, host, &state);
		else if (script.kind >= TLS && !i)
			request->len =
				make_hello(request->data, host, random_below(&state, 2500), 16384);
		else
			add_file(request,
				 1 + random_below(&state, script.kind == UPLOAD ? 60000 : 300),
				 false, &state);
		add_file(&exchange->answer,
			 200 + random_below(&state, script.kind == DOWNLOAD ? 60000 : 3000), true,
			 &state);
	}
}

static int open_socket(const char *namespace, const char *address, u16 port)
{
	struct sockaddr_in own = { AF_INET, htons(port), { inet_addr(address) } };
	int sock;

	enter(namespace);
	sock = socket(AF_INET, script.kind == QUIC ? SOCK_DGRAM : SOCK_STREAM, 0);
	setsockopt(sock, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	setsockopt(sock, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ PATIENCE },
		   sizeof(struct timeval));
	setsockopt(sock, IPPROTO_TCP, TCP_MAXSEG, &script.mss, sizeof(int));
	setsockopt(sock, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	if (bind(sock, (void *)&own, sizeof(own)))
		err(1, "bind");
	return sock;
}

static bool transmit(int sock, const struct message *message)
{
	return send(sock, message->data, message->len, MSG_NOSIGNAL) == (ssize_t)message->len;
}

static bool receive(int sock, const struct message *message)
{
	u8 data[MAX_MESSAGE];

	return recv(sock, data, message->len, MSG_WAITALL) == (ssize_t)message->len &&
	       !memcmp(data, message->data, message->len);
}

struct server {
	int sock;
	size_t requests;
};

static void *serve_tcp(void *context)
{
	struct server *server = context;
	int sock = accept(server->sock, nullptr, nullptr);

	while (server->requests < script.count &&
	       receive(sock, &script.exchanges[server->requests].request))
		transmit(sock, &script.exchanges[server->requests++].answer);
	recv(sock, &(char){}, 1, 0);
	close(sock);
	return nullptr;
}

static size_t ask_tcp(int sock)
{
	size_t i;

	for (i = 0; i < script.count; i++) {
		sleep(script.exchanges[i].idle);
		if (!transmit(sock, &script.exchanges[i].request) ||
		    !receive(sock, &script.exchanges[i].answer))
			break;
	}
	return i;
}

static u32 count_parts(void)
{
	return DIV_ROUND_UP(script.exchanges->request.len - 5, 1000);
}

/* Each datagram ends with the number of its part. The server acknowledges those that it has. */
static void *serve_quic(void *context)
{
	struct server *server = context;
	struct sockaddr client;
	socklen_t size = sizeof(client);
	u8 datagram[1500], parts = 0;
	ssize_t len;

	while ((len = recvfrom(server->sock, datagram, sizeof(datagram), 0, &client, &size)) > 0) {
		/* The rule's own closing packet is a byte shorter. */
		if (len == BLOOM_QUIC_MIN_DATAGRAM)
			continue;
		parts |= 1 << datagram[len - 1];
		server->requests = parts == (1 << count_parts()) - 1;
		sendto(server->sock, &parts, 1, 0, &client, size);
	}
	return nullptr;
}

/* As Firefox does, it starts at a large number, and shortens that after an acknowledgement. */
static size_t ask_quic(int sock)
{
	const struct message *hello = &script.exchanges->request;
	struct bloom_quic_ids ids = make_ids(BLOOM_QUIC_V1, script.trouble.seed, 3);
	u32 number = 0x100 + script.trouble.seed % 1000, all = (1 << count_parts()) - 1;
	u8 frames[1200], datagram[1201], acknowledged = 0, *end;

	for (int round = 0; round < 12 && acknowledged != all; round++) {
		for (u32 part = 0; part < count_parts(); part++) {
			if (acknowledged >> part & 1)
				continue;
			end = put_crypto_frame(frames, hello->data + 5, 1000 * part,
					       min_t(u32, 1000 * (part + 1), hello->len - 5));
			make_initial(datagram, 1200, &ids, number++, acknowledged ? 1 : 2, frames,
				     end - frames);
			datagram[1200] = part;
			send(sock, datagram, sizeof(datagram), 0);
		}
		while (poll(&(struct pollfd){ sock, POLLIN }, 1, 300) > 0)
			if (recv(sock, datagram, sizeof(datagram), 0) == 1)
				acknowledged |= *datagram;
		ids.server.bytes[7] = !!acknowledged;
	}
	return acknowledged == all;
}

/* Timers round to ticks of up to 4.096 s, so each connection starts at the same point of one. */
static void wait_for_tick(void)
{
	constexpr u64 tick = 4096000000;
	u64 then = (bloom_read_clock(CLOCK_MONOTONIC) / tick + 2) * tick + 6000000;

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
			&(struct timespec){ then / NSEC_PER_SEC, then % NSEC_PER_SEC }, nullptr);
}

static struct outcome play_script(u16 port)
{
	struct sockaddr_in to = { AF_INET, htons(PORT), { inet_addr("203.0.113.2") } };
	struct server server = { open_socket("server", "203.0.113.2", PORT) };
	int sock = open_socket("client", "198.51.100.2", port);
	struct outcome outcome = {};
	pthread_t thread;

	listen(server.sock, 1);
	links_carry(port, script.trouble);
	pthread_create(&thread, nullptr, script.kind == QUIC ? serve_quic : serve_tcp, &server);
	wait_for_tick();
	if (!connect(sock, (void *)&to, sizeof(to)))
		outcome.answers = script.kind == QUIC ? ask_quic(sock) : ask_tcp(sock);
	close(sock);
	wait_for_tick();
	outcome.tally = links_tally();
	shutdown(server.sock, SHUT_RDWR);
	pthread_join(thread, nullptr);
	close(server.sock);
	outcome.requests = server.requests;
	return outcome;
}

static bool is_right(const struct outcome *got, const struct outcome *bare)
{
	if (script.unlisted < script.count)
		return got->requests == script.unlisted && got->answers == script.unlisted;
	return got->requests == script.count && got->answers == script.count &&
	       got->tally.into_router == got->tally.out_of_router &&
	       got->tally.retransmissions <= bare->tally.retransmissions;
}

int main(int argc, char **argv)
{
	static const char *const titles[] = { "no rule", "drop", "reject" };
	static struct outcome bare[MAX_CONNECTIONS];
	size_t count = argc == 3 ? min_t(size_t, atoi(argv[2]), MAX_CONNECTIONS) : 0;
	bool failed = false;

	if (!count || !getenv("BLOOM_KERNEL"))
		errx(2, "runs only in a guest, with a seed and a number of connections");
	setlinebuf(stdout);
	links_start();
	for (size_t run = 0; run < ARRAY_SIZE(titles); run++) {
		struct bloom_rule_spec rule = {
			"bad", .hook = BLOOM_HOOK_FORWARD, .matches = BLOOM_MATCH_NAMES,
			.action = run == 1 ? BLOOM_ACTION_DROP : BLOOM_ACTION_REJECT,
		};
		unsigned int wrong = 0, listed = 0, retransmissions = 0;

		enter("router");
		if (run && kbloom_rule_add(&rule) < 0)
			errx(1, "%s", kbloom_error());
		for (size_t i = 0; i < count; i++) {
			struct outcome got;

			write_script((u64)atoi(argv[1]) << 32 | scatter(i));
			got = play_script(40000 + run * MAX_CONNECTIONS + i);
			listed += script.unlisted < script.count;
			retransmissions +=
				script.unlisted < script.count ? 0 : got.tally.retransmissions;
			if (!run)
				bare[i] = got;
			if (run ? is_right(&got, &bare[i]) : got.answers == script.count)
				continue;
			printf("# %zu, of kind %d: %zu requests and %zu answers of %zu, %zu unlisted; ",
			       i, script.kind, got.requests, got.answers, script.count,
			       script.unlisted);
			printf("%u of %u packets passed; %u retransmissions against %u\n",
			       got.tally.out_of_router, got.tally.into_router,
			       got.tally.retransmissions, bare[i].tally.retransmissions);
			wrong++;
		}
		printf("%s - %s: %u listed and %zu unlisted connections, with %u retransmissions\n",
		       wrong || !listed || !retransmissions ? "not ok" : "ok", titles[run], listed,
		       count - listed, retransmissions);
		failed |= wrong;
		enter("router");
		if (run)
			kbloom_rule_remove(rule.id);
	}
	return failed;
}
