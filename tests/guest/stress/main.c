// SPDX-License-Identifier: MIT
/*
 * Usage: stress mix|random|bystand SEED SECONDS
 *
 *	mix	 every sort of user at once
 *	random	 random ioctls on one thread
 *	bystand	 packets and sysfs reads, without holding the module
 */
#include <pthread.h>

#include "stress.h"

#define WORKER(step) { #step, step }

struct thread {
	pthread_t id;
	const struct worker *worker;
	u64 state;
	u64 steps;
};

static struct thread threads[16];
static size_t nr_threads;
static u64 seed, deadline;

static void *work(void *data)
{
	struct thread *thread = data;

	do {
		thread->worker->step(&thread->state);
		thread->steps++;
	} while (bloom_clock() < deadline);
	return NULL;
}

/* In the caller's present namespace. */
static void employ(const struct worker *workers)
{
	struct thread *thread;

	for (; workers->name; workers++) {
		thread = &threads[nr_threads++];
		*thread = (struct thread){ .worker = workers, .state = next_random(&seed) };
		EXPECT(!pthread_create(&thread->id, NULL, work, thread));
	}
}

int main(int argc, char **argv)
{
	static const struct worker mixers[] = {
		WORKER(use_keys), WORKER(use_keys), WORKER(reload), WORKER(reload),
		WORKER(read_anchors), WORKER(change_rules), WORKER(send_packets),
		WORKER(visit_namespace), WORKER(watch_events), WORKER(change_bans),
		WORKER(send_to_trap), {}
	};
	static const struct worker bystanders[] = { WORKER(send_noise), WORKER(read_sysfs), {} };
	static const struct worker fuzzers[] = {
		WORKER(random_request), WORKER(random_request), {}
	};
	bool mix = argc == 4 && !strcmp(argv[1], "mix");
	size_t i;

	if (argc != 4)
		errx(2, "usage: stress mix|random|bystand SEED SECONDS");
	seed = atoll(argv[2]);
	if (mix) {
		prepare_mix();
		prepare_bans();
	}
	deadline = bloom_clock() + atoll(argv[3]) * NSEC_PER_SEC;
	if (mix)
		employ(mixers);
	if (!strcmp(argv[1], "bystand")) {
		employ(bystanders);
	} else {
		prepare_random(!mix);
		employ(fuzzers + !mix);
	}

	printf("# %s %s:", argv[1], argv[2]);
	for (i = 0; i < nr_threads; i++) {
		pthread_join(threads[i].id, NULL);
		printf(" %s %llu", threads[i].worker->name, threads[i].steps);
	}
	putchar('\n');
	return 0;
}
