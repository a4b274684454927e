/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Bloom filters for kernel code. docs/kernel-api.md has an introduction.
 *
 * Tests, adds and removes work in any context but NMI, on any number of CPUs at
 * once; tests take no lock. A key whose add has returned is found on every CPU.
 * The other calls may sleep. A key is 1 to BLOOM_MAX_KEY bytes.
 */
#ifndef _LINUX_BLOOM_H
#define _LINUX_BLOOM_H

#include <linux/types.h>
#include <linux/bloom_types.h>

struct bloom;
struct bloom_blocklist;
struct in6_addr;
struct net;

/**
 * bloom_get() - hold a named filter
 * @net: its network namespace
 * @name: its name
 *
 * The handle follows the name through loads, swaps and clears, and the name
 * cannot be destroyed until bloom_put(). It stays usable if @net goes away.
 *
 * Return: the filter, or an error pointer: -ENOENT, -EINVAL for a bad name, or
 * -EPROTOTYPE if the name is not a filter's.
 */
struct bloom *bloom_get(struct net *net, const char *name);

/**
 * bloom_create() - make a private filter
 * @params: what to make
 *
 * It counts against the initial namespace's memory cap.
 *
 * Return: the filter, or an error pointer: -EINVAL, -E2BIG for too many bits,
 * -ERANGE for a rate that 64-bit hashes cannot give, -EDQUOT, -ENOMEM or -EINTR.
 */
struct bloom *bloom_create(const struct bloom_params *params);

/* An empty private filter with the seed and shape of @model, as bloom_merge() needs. */
struct bloom *bloom_create_like(struct bloom *model);

/* Releases a filter that the caller no longer uses on any CPU. Takes NULL too. */
void bloom_put(struct bloom *bloom);

/* Returns false if the key was certainly never added, and true if it may have been. */
bool bloom_test(struct bloom *bloom, const void *key, size_t len);

/**
 * bloom_add() - test and add a key
 * @bloom: the filter
 * @key: the key
 * @len: its length
 * @flags: enum bloom_add_flags; zero suits any context
 *
 * Return: 1 if the key was certainly not there, 0 if it may have been, -ENOSPC
 * if the filter is full, or -EINVAL. With BLOOM_ADD_MAY_SLEEP, a growing filter
 * may also return -EDQUOT, -ENOMEM or -EINTR. With BLOOM_ADD_FORCE a valid key
 * never fails.
 */
int bloom_add(struct bloom *bloom, const void *key, size_t len, unsigned int flags);

/*
 * Takes back one add to a counting filter. Returns 0, -ENOKEY if the key is
 * certainly absent, -EOPNOTSUPP for other kinds, or -EINVAL.
 */
int bloom_remove(struct bloom *bloom, const void *key, size_t len);

/*
 * The same for many keys, several times faster. A batch with an invalid key
 * gives -EINVAL and does nothing; otherwise it stops at the first refusal.
 * Without BLOOM_ADD_MAY_SLEEP, a batch is one RCU read-side critical section.
 */
int bloom_test_batch(struct bloom *bloom, const struct bloom_keys *keys,
		     struct bloom_results *results);
int bloom_add_batch(struct bloom *bloom, const struct bloom_keys *keys, unsigned int flags,
		    struct bloom_results *results);
int bloom_remove_batch(struct bloom *bloom, const struct bloom_keys *keys,
		       struct bloom_results *results);

/* Forgets every key at once, keeping seed and shape. Returns 0, -EDQUOT, -ENOMEM or -EINTR. */
int bloom_clear(struct bloom *bloom);

/* Exchanges the contents. Each reader sees the old or the new, whole. */
void bloom_swap(struct bloom *a, struct bloom *b);

/**
 * bloom_merge() - unite or intersect two filters
 * @into: receives the result
 * @from: stays as it is
 * @op: which of the two
 *
 * Return: 0, or with @into unchanged -EOPNOTSUPP for a kind that cannot be
 * merged, -EXDEV for different seeds or shapes, -ENOSPC for a union that would
 * exceed the promised false-positive rate, or -EINTR.
 */
int bloom_merge(struct bloom *into, struct bloom *from, enum bloom_merge_op op);

/* Sizes, statistics and an estimate of the number of keys. Returns 0 or -EINTR. */
int bloom_describe(struct bloom *bloom, struct bloom_info *info);

/* As bloom_get() and bloom_put(), for a blocklist. */
struct bloom_blocklist *bloom_blocklist_get(struct net *net, const char *name);
void bloom_blocklist_put(struct bloom_blocklist *list);

/*
 * Whether the verdict is "blocked". These take no lock, work in any context but
 * NMI, and take time linear in the query. A host name is ASCII, in any case.
 */
bool bloom_blocks_ipv4(struct bloom_blocklist *list, __be32 addr);
bool bloom_blocks_ipv6(struct bloom_blocklist *list, const struct in6_addr *addr);
bool bloom_blocks_name(struct bloom_blocklist *list, const char *name, size_t len);

/* @scratch is @len bytes for the canonical form. It may be @url, which is then overwritten. */
bool bloom_blocks_url(struct bloom_blocklist *list, const char *url, size_t len, void *scratch);

/**
 * bloom_ban() - block addresses and networks for a time
 * @list: the list
 * @batch: the bans. Of two for the same prefix, the one that ends later stays.
 *
 * Return: 0, -EINVAL for a bad ban, -ENOSPC beyond BLOOM_MAX_BANS, -EDQUOT, -ENOMEM or -EINTR.
 * A failure bans nothing, unless bloom_ban_ipv4() or bloom_ban_ipv6() took the room meanwhile.
 */
int bloom_ban(struct bloom_blocklist *list, const struct bloom_ban_batch *batch);

/* Lifts the bans of exactly these prefixes, where there are any. Returns 0, -EINVAL or -EINTR. */
int bloom_unban(struct bloom_blocklist *list, const struct bloom_ban_batch *batch);

/* Has the list keep room for the next two calls. Returns 0, -EDQUOT, -ENOMEM or -EINTR. */
int bloom_prepare_bans(struct bloom_blocklist *list);

/*
 * These ban one address, in any context but NMI. They return 0, -EINVAL for a bad time or a list
 * that was not prepared, or -ENOSPC, which the list counts, if it has no room at this moment.
 */
int bloom_ban_ipv4(struct bloom_blocklist *list, __be32 addr, u32 seconds);
int bloom_ban_ipv6(struct bloom_blocklist *list, const struct in6_addr *addr, u32 seconds);

#endif /* _LINUX_BLOOM_H */
