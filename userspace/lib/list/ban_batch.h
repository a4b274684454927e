/* SPDX-License-Identifier: MIT */
/*
 * Bans in memory, in the form that the ioctls take, and their way to and from the kernel. A call
 * that fails returns a negative errno value and sets this thread's message.
 */
#ifndef KBLOOM_LIST_BAN_BATCH_H
#define KBLOOM_LIST_BAN_BATCH_H

#include "base/buffer.h"
#include "kbloom.h"
#include "shared/base/address.h"

/**
 * struct kb_ban_batch - bans with their comments; starts zeroed
 * @bans: struct bloom_ban
 * @comments: the strings to which they point
 */
struct kb_ban_batch {
	struct kb_buffer bans;
	struct kb_buffer comments;
};

static inline size_t kb_ban_count(const struct kb_ban_batch *batch)
{
	return batch->bans.size / sizeof(struct bloom_ban);
}

const struct kb_ban_batch *kb_ban_batch_of(const struct kbloom_bans *bans);
void kb_ban_batch_free(struct kb_ban_batch *batch);

/* Fails with a message if @list names a file. */
[[nodiscard]] int kb_check_ban_target(const char *list);

/* @request is BLOOM_IOC_BAN or BLOOM_IOC_UNBAN. For the latter, a NULL @batch lifts every ban. */
[[nodiscard]] int kb_ban_batch_send(int device, const char *list, unsigned long request,
				    const struct kb_ban_batch *batch);

/* Fills the empty @batch with the list's bans and their time left. Free it also after a failure. */
[[nodiscard]] int kb_ban_batch_fetch(int device, const char *list, struct kb_ban_batch *batch);

/* Orders the bans by address, as kb_ban_batch_has() needs them. */
void kb_ban_batch_sort(struct kb_ban_batch *batch);

/* Whether exactly the network of @len bits around @addr is among the bans. */
bool kb_ban_batch_has(const struct kb_ban_batch *batch, struct bloom_addr addr, u32 len);

#endif /* KBLOOM_LIST_BAN_BATCH_H */
