/* SPDX-License-Identifier: MIT */
/*
 * The links on both sides of the router. They delay, lose, reorder and duplicate packets. A
 * packet's fate follows from the seed, its place in its connection and how often it has been sent,
 * so two runs of one connection meet the same trouble.
 */
#ifndef BLOOM_TESTS_LINK_H
#define BLOOM_TESTS_LINK_H

#include <stdint.h>

/* Each chance is in percent, and holds on each of the two links. */
struct trouble {
	uint64_t seed;
	unsigned int loss, reordering, duplication;
};

/**
 * struct tally - what the links have seen of one connection
 * @retransmissions: segments or datagrams that their sender had sent before
 * @into_router: packets from either side
 * @out_of_router: packets to either side
 */
struct tally {
	unsigned int retransmissions, into_router, out_of_router;
};

/* Moves the calling thread into a namespace of tests/guest/wire/run. */
void enter(const char *name);

void links_start(void);

/* Only the connection from @client_port is carried, until the next call. */
void links_carry(uint16_t client_port, struct trouble trouble);
struct tally links_tally(void);

#endif /* BLOOM_TESTS_LINK_H */
