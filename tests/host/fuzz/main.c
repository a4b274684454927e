// SPDX-License-Identifier: MIT
#include <err.h>

#include "fuzz.h"

#define TARGET(name) { #name, fuzz_##name }

static const struct target {
	const char *name;
	void (*run)(const u8 *data, size_t size);
} targets[] = {
	TARGET(source),
	TARGET(list), TARGET(name), TARGET(url), TARGET(image), TARGET(capture),
	TARGET(dns), TARGET(answer), TARGET(http), TARGET(tls), TARGET(quic), TARGET(flows),
}, *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = getenv("FUZZ_TARGET") ?: "";

	for (target = targets; target < targets + ARRAY_SIZE(targets); target++)
		if (!strcmp(target->name, name))
			return 0;
	errx(2, "FUZZ_TARGET names no target");
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (size > 1)
		target->run(data, size);
	return 0;
}
