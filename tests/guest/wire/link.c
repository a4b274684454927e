// SPDX-License-Identifier: MIT
#include <err.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "link.h"
#include "model/random.h"
#include "port.h"

/*
 * Time goes in slots, each of which starts halfway between two of the kernel's ticks. The few
 * microseconds that a rule takes then change neither a packet's slot nor its order in it.
 */
constexpr u64 SLOT = 16000000;
constexpr u64 SLOT_OFFSET = 2000000;

/* What is read from one end of a link is written to the end whose number differs in bit 0. */
enum { CLIENT, LAN, WAN, SERVER, ENDS };

struct packet {
	struct packet *next;
	u64 due;
	int to;
	size_t len;
	u8 data[1500];
};

static struct pollfd ends[ENDS];
static struct packet *in_flight;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct {
	u16 port;
	struct trouble trouble;
	struct tally tally;
	u32 first_seq[2];
	u8 times_sent[1 << 20];
} now;

void enter(const char *name)
{
	char path[64];
	int file;

	snprintf(path, sizeof(path), "/run/netns/%s", name);
	file = open(path, O_RDONLY);
	if (file < 0 || setns(file, CLONE_NEWNET))
		err(1, "%s", path);
	close(file);
}

static void open_end(int end, const char *namespace, const char *device)
{
	struct ifreq request = { .ifr_flags = IFF_TUN | IFF_NO_PI };

	enter(namespace);
	strcpy(request.ifr_name, device);
	ends[end] = (struct pollfd){ open("/dev/net/tun", O_RDWR | O_NONBLOCK), POLLIN };
	if (ioctl(ends[end].fd, TUNSETIFF, &request))
		err(1, "%s", device);
}

static u64 present_slot(void)
{
	return (bloom_read_clock(CLOCK_MONOTONIC) - SLOT_OFFSET) / SLOT;
}

static bool goes_before(const struct packet *a, const struct packet *b)
{
	return a->due < b->due || (a->due == b->due && a->to < b->to);
}

static void send_after(const struct packet *packet, u64 slots)
{
	struct packet *copy = memcpy(malloc(sizeof(*copy)), packet, sizeof(*copy)), **place;

	copy->due = present_slot() + slots;
	for (place = &in_flight; *place && !goes_before(copy, *place); place = &(*place)->next)
		;
	copy->next = *place;
	*place = copy;
}

/* Returns what stays the same when the packet is sent again. A datagram ends with its number. */
static u64 identify(const struct packet *packet, bool from_client, bool *has_data)
{
	const u8 *tcp = packet->data + 20;
	u32 seq = get_unaligned_be32(tcp + 4), ack = get_unaligned_be32(tcp + 8);

	*has_data = true;
	if (packet->data[9] == IPPROTO_UDP)
		return packet->data[packet->len - 1];
	if (tcp[13] & 0x02)
		now.first_seq[from_client] = seq;
	*has_data = tcp[13] & 0x03 || packet->len > 20 + 4U * (tcp[12] >> 4);
	if (*has_data)
		return seq - now.first_seq[from_client];
	return 1ULL << 32 | (ack - now.first_seq[!from_client]);
}

static void carry(struct packet *packet, int from)
{
	bool from_client = from == CLIENT || from == WAN, has_data;
	u64 state;
	u8 *times;

	if (get_unaligned_be16(packet->data + (from_client ? 20 : 22)) != now.port)
		return;
	state = now.trouble.seed + (identify(packet, from_client, &has_data) << 2 | from);
	state = next_random(&state);
	times = &now.times_sent[state % sizeof(now.times_sent)];
	now.tally.retransmissions += has_data && *times && (from == CLIENT || from == SERVER);
	now.tally.out_of_router += from == LAN || from == WAN;
	state += (*times)++;
	state = next_random(&state);

	packet->to = from ^ 1;
	if (random_below(&state, 100) < now.trouble.loss)
		return;
	send_after(packet, random_below(&state, 100) < now.trouble.reordering ? 2 : 1);
	if (random_below(&state, 100) < now.trouble.duplication)
		send_after(packet, 3);
}

static void deliver_due_packets(void)
{
	struct packet *packet;

	while ((packet = in_flight) && packet->due <= present_slot()) {
		in_flight = packet->next;
		now.tally.into_router += packet->to == LAN || packet->to == WAN;
		if (write(ends[packet->to].fd, packet->data, packet->len) < 0)
			err(1, "write");
		free(packet);
	}
}

static void *run_links(void *)
{
	struct packet packet;
	ssize_t len;

	for (;;) {
		s64 wait = in_flight ? in_flight->due * SLOT + SLOT_OFFSET -
				       bloom_read_clock(CLOCK_MONOTONIC) : 0;

		ppoll(ends, ENDS,
		      in_flight ? &(struct timespec){ 0, max_t(s64, wait, 0) } : nullptr, nullptr);
		pthread_mutex_lock(&mutex);
		deliver_due_packets();
		for (int end = 0; end < ENDS; end++) {
			while ((len = read(ends[end].fd, packet.data, sizeof(packet.data))) > 0) {
				packet.len = len;
				carry(&packet, end);
			}
		}
		pthread_mutex_unlock(&mutex);
	}
	return nullptr;
}

void links_start(void)
{
	pthread_t thread;

	open_end(CLIENT, "client", "eth0");
	open_end(SERVER, "server", "eth0");
	open_end(LAN, "router", "lan");
	open_end(WAN, "router", "wan");
	pthread_create(&thread, nullptr, run_links, nullptr);
	/* No client or server may run between two packets of one slot. */
	pthread_setschedparam(thread, SCHED_FIFO, &(struct sched_param){ 1 });
}

void links_carry(uint16_t client_port, struct trouble trouble)
{
	pthread_mutex_lock(&mutex);
	/* What the last connection still has in flight would be counted for the new one. */
	for (struct packet *packet; (packet = in_flight); free(packet))
		in_flight = packet->next;
	memset(&now, 0, sizeof(now));
	now.port = client_port;
	now.trouble = trouble;
	pthread_mutex_unlock(&mutex);
}

struct tally links_tally(void)
{
	struct tally tally;

	pthread_mutex_lock(&mutex);
	tally = now.tally;
	pthread_mutex_unlock(&mutex);
	return tally;
}
