/* SPDX-License-Identifier: MIT */
/* For programs in a guest: raw ioctls, fresh namespaces, packets and injected faults. */
#ifndef BLOOM_TESTS_KERNEL_H
#define BLOOM_TESTS_KERNEL_H

#include <fcntl.h>
#include <kbloom.h>
#include <net/if.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "model/hello.h"

#define CALL(request, type, ...) call(BLOOM_IOC_##request, &(struct type){ __VA_ARGS__ })
#define CREATE(name, ...)	CALL(CREATE, bloom_ioc_create, name, { __VA_ARGS__ })
#define KEY(request, name, key)	CALL(request, bloom_ioc_key, name, (uintptr_t)key, strlen(key))

static __thread int device = -1;

static inline int call(unsigned long request, void *arg)
{
	int ret = ioctl(device, request, arg);

	return ret < 0 ? -errno : ret;
}

/* Moves this thread to an empty namespace that has only loopback. */
static inline bool enter_namespace(void)
{
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int sock = unshare(CLONE_NEWNET) ? -1 : socket(AF_INET, SOCK_DGRAM, 0);
	bool up = !ioctl(sock, SIOCSIFFLAGS, &loopback);

	close(sock);
	close(device);
	device = open("/dev/bloom", O_RDONLY);
	return up && device >= 0;
}

/* Makes a list in memory from @entries, which has blanks between them. */
static inline struct kbloom *list_of(const char *entries, u64 error)
{
	struct kbloom_loader *loader;
	struct kbloom *list = NULL;
	size_t len;

	if (kbloom_loader_new(&loader, &(struct kbloom_list_options){ true, true, error }))
		return NULL;
	for (; *entries; entries += len + !!entries[len]) {
		len = strcspn(entries, " ");
		kbloom_loader_line(loader, entries, len);
	}
	kbloom_loader_finish(loader, &list);
	kbloom_loader_free(loader);
	return list;
}

static inline int load_list(const char *name, const char *entries)
{
	struct kbloom *list = list_of(entries, 0);
	int err = list ? kbloom_store(list, name, BLOOM_LOAD_FEED) : -ENOMEM;

	kbloom_close(list);
	return err;
}

/* Bans @entry or, if @seconds is zero, unbans it. */
static inline int ban_one(const char *list, const char *entry, u32 seconds)
{
	struct kbloom_bans *bans;
	int err = kbloom_bans_new(&bans);

	if (!err)
		err = kbloom_bans_add(bans, entry, strlen(entry), seconds, NULL);
	if (!err)
		err = seconds ? kbloom_ban(list, bans) : kbloom_unban(list, bans);
	kbloom_bans_free(bans);
	return err;
}

/* To 127.0.0.@host. Returns -EPERM if an output rule drops it. */
static inline int send_to(int sock, u8 host, u16 port, const void *data, size_t len)
{
	struct sockaddr_in to = { AF_INET, htons(port), { htonl(127 << 24 | host) } };

	return sendto(sock, data, len, MSG_DONTWAIT, (void *)&to, sizeof(to)) < 0 ? -errno : 0;
}

/* On a raw TCP socket: the bytes of @stream from @from to @to, at most 2,000. */
static inline int send_segment(int sock, u16 source_port, const u8 *stream, u32 from, u32 to)
{
	u8 segment[2020] = {}, *at;

	at = put_number(put_number(segment, source_port, 2), 443, 2);
	put_number(put_number(at, from, 4) + 4, 0x5018ffff, 4);
	memcpy(segment + 20, stream + from, to - from);
	return send_to(sock, 1, 0, segment, 20 + to - from);
}

/* Lets the debug kernel fail allocations that may sleep, and quietly. Returns whether it can. */
static inline bool allow_faults(void)
{
	return !access("/proc/thread-self/fail-nth", W_OK) &&
	       !system("mount -t debugfs none /sys/kernel/debug 2>/dev/null; cd /sys/kernel/debug && for file in fail*/verbose fail*/ignore-gfp-* fail*/min-order; do echo 0 >$file; done");
}

/* Pages are taken at irregular times, so with them a series of faults can miss a place. */
static inline void fail_pages(bool too)
{
	int file = open("/sys/kernel/debug/fail_page_alloc/min-order", O_WRONLY);

	dprintf(file, "%d", too ? 0 : 20);
	close(file);
}

/* The @nth allocation or user copy of this thread from now on fails. */
static inline int arm_fault(u32 nth)
{
	int file = open("/proc/thread-self/fail-nth", O_RDWR);

	dprintf(file, "%u", nth);
	return file;
}

/* Returns whether the fault was injected. It may still hit this function, so the write retries. */
static inline bool disarm_fault(int file)
{
	char left[16] = "";
	bool came = pread(file, left, sizeof(left) - 1, 0) > 0 && !atoi(left);

	while (write(file, "0", 1) < 0 && errno == EFAULT)
		;
	close(file);
	return came;
}

#endif /* BLOOM_TESTS_KERNEL_H */
