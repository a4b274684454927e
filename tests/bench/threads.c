// SPDX-License-Identifier: MIT
/*
 * Times two threads on one blocklist and one table of flows, beside one thread. No test kernel can
 * run two CPUs at full speed, so this runs the shared code in user space.
 */
#include <err.h>
#include <pthread.h>

#include "guest/kernel.h"
#include "handle/handle.h"
#include "model/packets.h"
#include "model/random.h"
#include "shared/blocklist/fast_path.h"
#include "shared/blocklist/list.h"

/*
 * The library's table of flows has no locks, so it is compiled again here with real ones. Flows are
 * not freed while the threads run, which stands in for RCU.
 */
#undef spin_lock
#undef spin_unlock
#undef spin_lock_bh
#undef spin_unlock_bh
#undef atomic_long_read
#undef atomic_long_add
#undef rcu_dereference
#undef rcu_assign_pointer
#undef kfree_rcu
#define spin_lock(lock)			do {} while (__atomic_test_and_set(lock, __ATOMIC_ACQUIRE))
#define spin_unlock(lock)		__atomic_clear(lock, __ATOMIC_RELEASE)
#define spin_lock_bh			spin_lock
#define spin_unlock_bh			spin_unlock
#define atomic_long_read(count)		__atomic_load_n(count, __ATOMIC_RELAXED)
#define atomic_long_add(change, count)	__atomic_add_fetch(count, change, __ATOMIC_RELAXED)
#define rcu_dereference(p)		__atomic_load_n(&(p), __ATOMIC_ACQUIRE)
#define rcu_assign_pointer(p, value)	__atomic_store_n(&(p), value, __ATOMIC_RELEASE)
#define kfree_rcu(flow, member)		retire(flow)

constexpr u32 ROUNDS = 9;
constexpr u32 ENTRIES = 100000;
constexpr u32 LOOKUPS = 2000000;
constexpr u32 CLIENTS = 10000;

/* A thread retires one flow for each client in a pass, and frees them after it. */
static thread_local void *retired[CLIENTS];
static thread_local u32 nr_retired;

static void retire(void *flow)
{
	retired[nr_retired++] = flow;
}

#include "shared/wire/flow.c"

struct worker {
	u32 (*work)(u32 thread);
	u32 thread;
	pthread_barrier_t *barrier;
	u64 start;
	u64 end;
};

static const struct bloom_list *list, *banning;
static struct bloom_flows *shared_flows;

/* One address in 64 is listed. */
static __always_inline u32 look_up_in(const struct bloom_list *in, u32 thread)
{
	u32 hits = 0;

	for (u32 i = 0; i < 4 * LOOKUPS; i++) {
		u32 addr = scatter(i % 64 ? ENTRIES + 2 * i + thread : i % ENTRIES);

		hits += bloom_list_blocks_address(in, BLOOM_IPV4(addr), true);
	}
	return hits;
}

static u32 look_up_addresses(u32 thread)
{
	return look_up_in(list, thread);
}

static u32 look_up_bans(u32 thread)
{
	u32 hits = look_up_in(banning, thread);

	if (hits != 4 * LOOKUPS / 64)
		errx(1, "%u addresses were banned", hits);
	return hits;
}

static u32 look_up_names(u32 thread)
{
	char name[] = "www.aaaaaa.example";
	u32 hits = 0;

	for (u32 i = 0; i < LOOKUPS / 2; i++) {
		const struct bloom_query query = bloom_name_query(name, sizeof(name) - 1);

		name[4 + i % 6] = 'a' + scatter(i + thread) % 26;
		hits += bloom_list_blocks(list, &query);
	}
	return hits;
}

static thread_local u32 names_read;

static u64 look_up(struct bloom_dissector *dissector, const struct bloom_name *name, u64 lists)
{
	names_read++;
	return bloom_list_blocks(list, name->query) ? lists : 0;
}

static void send_segment_of(struct headers *headers, u8 flags, const u8 *data, u32 len)
{
	struct bloom_dissector dissector = {
		shared_flows, look_up, .protocols = BLOOM_MATCH_NAMES, .wanted = 1,
	};
	struct bloom_packet packet = {};
	u8 ip[1000] __uninitialized;

	headers->flags = flags;
	packet.bytes = bloom_bytes_at(ip, make_packet(ip, headers, data, len));
	bloom_dissect(&dissector, &packet);
	headers->seq += len + (flags == WITH_SYN);
}

/* Each client opens a connection, sends a TLS hello and @segments more, and resets it. */
static u32 connect_clients(u32 thread, u32 segments)
{
	static thread_local struct headers clients[CLIENTS];
	u8 hello[900];
	u32 len = make_hello(hello, "www.unlisted.example", 400, 16384), i;

	names_read = 0;
	for (i = 0; i < CLIENTS; i++) {
		clients[i] = (struct headers){ scatter(2 * i + thread), 1, 40000, 443 };
		send_segment_of(&clients[i], WITH_SYN, nullptr, 0);
		send_segment_of(&clients[i], WITH_ACK, hello, len);
	}
	for (i = 0; i < segments * CLIENTS; i++)
		send_segment_of(&clients[i % CLIENTS], WITH_ACK, hello, 64);
	for (i = 0; i < CLIENTS; i++)
		send_segment_of(&clients[i], WITH_RST, nullptr, 0);
	if (names_read != CLIENTS || nr_retired != CLIENTS)
		errx(1, "%u names were read and %u flows removed", names_read, nr_retired);
	return names_read;
}

static u32 usual_connections(u32 thread)
{
	return connect_clients(thread, 17);
}

static u32 bare_handshakes(u32 thread)
{
	return connect_clients(thread, 0);
}

static void *run_worker(void *context)
{
	struct worker *worker = context;
	u32 result;
	cpu_set_t cpus;

	/* The thread gets the first or the second of the CPUs that it may use. */
	sched_getaffinity(0, sizeof(cpus), &cpus);
	for (u32 cpu = 0, seen = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &cpus) && seen++ != worker->thread)
			CPU_CLR(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		errx(1, "this needs two CPUs");

	/* The first pass warms the caches and the allocator. */
	for (int pass = 0; pass < 2; pass++) {
		pthread_barrier_wait(worker->barrier);
		worker->start = bloom_clock();
		result = worker->work(worker->thread);
		asm volatile("" : : "r" (result));
		worker->end = bloom_clock();
		pthread_barrier_wait(worker->barrier);
		while (nr_retired)
			free(retired[--nr_retired]);
	}
	return nullptr;
}

/* Returns the milliseconds for each thread's share of the work, when @count threads run at once. */
static double time_threads(u32 (*work)(u32 thread), u32 count)
{
	u64 start = U64_MAX, end = 0;
	pthread_barrier_t barrier;
	struct worker workers[2];
	pthread_t threads[2];

	pthread_barrier_init(&barrier, nullptr, count);
	for (u32 i = 0; i < count; i++) {
		workers[i] = (struct worker){ work, i, &barrier };
		if (pthread_create(&threads[i], nullptr, run_worker, &workers[i]))
			errx(1, "cannot start a thread");
	}
	for (u32 i = 0; i < count; i++) {
		pthread_join(threads[i], nullptr);
		start = min_t(u64, start, workers[i].start);
		end = max_t(u64, end, workers[i].end);
	}
	pthread_barrier_destroy(&barrier);
	return (end - start) / 1e6 / count;
}

static struct kbloom *make_list(void)
{
	char *text = malloc(64 * ENTRIES), *to = text;
	struct kbloom *handle;

	for (u32 i = 0; text && i < ENTRIES; i++) {
		u32 addr = scatter(i);

		to += sprintf(to, "%u.%u.%u.%u n%x.example ", addr >> 24, addr >> 16 & 255,
			      addr >> 8 & 255, addr & 255, addr);
	}
	handle = text ? list_of(text, 0) : nullptr;
	free(text);
	return handle;
}

/* Returns a list that has nothing but bans, of the addresses that make_list() lists. */
static struct bloom_list *make_banning_list(void)
{
	struct bloom_list *made = bloom_list_alloc(nullptr);
	static struct bloom_ban bans[ENTRIES];

	for (u32 i = 0; i < ENTRIES; i++) {
		bans[i] = (struct bloom_ban){ .prefix_len = 128, .seconds = 86400 };
		bloom_addr_put(BLOOM_IPV4(scatter(i)), bans[i].addr);
	}
	if (!made || bloom_bans_add(made->bans, &(struct bloom_ban_batch){ bans, ENTRIES }))
		errx(1, "out of memory");
	return made;
}

int main(void)
{
	static const struct {
		const char *title;
		u32 (*work)(u32 thread);
	} cases[] = {
		{ "lookups, addresses", look_up_addresses },
		{ "lookups, bans", look_up_bans },
		{ "lookups, names", look_up_names },
		{ "flows, connections of 20 packets", usual_connections },
		{ "flows, nothing but handshakes", bare_handshakes },
	};
	struct kbloom *handle = make_list();

	shared_flows = bloom_flows_create(24 << 20);
	if (!handle || !shared_flows)
		errx(1, "out of memory");
	list = bloom_list_of(handle->body);
	banning = make_banning_list();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		for (u32 round = 0; round < ROUNDS; round++)
			printf("sample\tthreads\t%s\t%.3f\t%.3f\tone thread\tms\n", cases[i].title,
			       time_threads(cases[i].work, 2), time_threads(cases[i].work, 1));
	bloom_flows_destroy(shared_flows);
	kbloom_close(handle);
	return 0;
}
