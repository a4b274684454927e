/* SPDX-License-Identifier: MIT */
#ifndef BLOOM_TESTS_STRESS_H
#define BLOOM_TESTS_STRESS_H

#include <err.h>

#include "guest/kernel.h"
#include "model/random.h"

#define EXPECT(cond) \
	((cond) ? (void)0 : errx(1, "%s:%d: %s (%s)", __FILE__, __LINE__, #cond, kbloom_error()))

/* A worker's step is repeated until the time is up. @state is its thread's random numbers. */
struct worker {
	const char *name;
	void (*step)(u64 *state);
};

/* mix.c: these share a namespace, and know what they must find in it. */
void prepare_mix(void);
void use_keys(u64 *state);
void reload(u64 *state);
void read_anchors(u64 *state);
void change_rules(u64 *state);
void send_packets(u64 *state);
void visit_namespace(u64 *state);

/* bans.c and watch.c: these share that namespace too. */
void prepare_bans(void);
void change_bans(u64 *state);
void send_to_trap(u64 *state);
void watch_events(u64 *state);

/* These need no module, and go on while it is unloaded. */
void send_noise(u64 *state);
void read_sysfs(u64 *state);

/* random.c: with @alone, nobody else changes the namespace and faults are injected. */
void prepare_random(bool alone);
void random_request(u64 *state);

#endif /* BLOOM_TESTS_STRESS_H */
