// SPDX-License-Identifier: MIT
/* This thread's error message, and the standard explanation of each errno value. */
#include <limits.h>
#include <stdarg.h>

#include "error.h"
#include "kbloom.h"

static thread_local char message[PATH_MAX + 512];

static const char *const causes[] = {
	[E2BIG] =
		"too large: a filter has at most 2^37 bits, and a growing one its byte cap; lower the capacity or raise the error",
	[EBADMSG] =
		"the image is damaged (wrong checksum or contents); restore it from a copy, or build it again",
	[EBUSY] = "in use by a rule or another module; remove that first",
	[EDQUOT] =
		"over this namespace's memory cap; destroy something, or raise the cap in /sys/module/bloom/parameters",
	[EEXIST] = "already exists; destroy it first, or replace it with build or copy",
	[EMEDIUMTYPE] = "not a bloom file; build makes one from text",
	[ENODATA] = "the image is truncated; copy it again, or build it again",
	[ENOENT] =
		"no such filter or list in this network namespace (a file's name needs a / or the ending .bloom)",
	[ENOKEY] = "the key is certainly absent, so it cannot be removed",
	[ENOMEM] = "out of memory; choose a smaller filter, or raise the cgroup's limit",
	[ENOSPC] = "the filter is full; build a larger one, or use a growing one",
	[ENOTTY] = "the loaded module does not know this request",
	[EOPNOTSUPP] = "only a counting filter can remove keys",
	[EPERM] = "permission denied: this needs root, or CAP_NET_ADMIN over the network namespace",
	[EPROTONOSUPPORT] = "the image is of a newer version; upgrade bloom to read it",
	[EPROTOTYPE] =
		"a filter and a blocklist cannot stand in for each other; info shows which this is",
	[ERANGE] =
		"so many keys collide in a 64-bit hash more often than this error; raise the error",
	[EUCLEAN] =
		"only stands in for a filter that could not be restored; replace it with copy or build, or start afresh with clear",
	[EXDEV] = "the filters differ in kind, seed or shape; create one --like the other",
};

const char *kbloom_error(void)
{
	return message;
}

int kb_fail(int err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	return err;
}

int kb_add(int err, const char *format, ...)
{
	size_t len = strlen(message);
	va_list args;

	va_start(args, format);
	vsnprintf(message + len, sizeof(message) - len, format, args);
	va_end(args);
	return err;
}

int kb_fail_system(const char *path, const char *action)
{
	return kb_fail(-errno, "%s: cannot %s: %m", path, action);
}

int kb_explain(int err, const char *target)
{
	const char *cause;

	if (err >= 0)
		return err;
	cause = (size_t)-err < ARRAY_SIZE(causes) ? causes[-err] : NULL;
	return kb_fail(err, "%s%s%s", target ?: "", target ? ": " : "", cause ?: strerror(-err));
}
