// SPDX-License-Identifier: MIT
/*
 * Says for each word whether an earlier run may have seen it:
 *
 *	seen words.bloom apple pear
 */
#include <errno.h>
#include <kbloom.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	const struct bloom_params params = { .error = KBLOOM_RATE(1e-6) };
	struct kbloom *filter = NULL;
	int i, ret;

	if (argc < 2) {
		fputs("usage: seen FILTER WORD...\n", stderr);
		return 2;
	}

	ret = kbloom_create(argv[1], &params);
	if (!ret || ret == -EEXIST)
		ret = kbloom_open(&filter, argv[1], KBLOOM_WRITE);
	for (i = 2; ret >= 0 && i < argc; i++) {
		ret = kbloom_add(filter, argv[i], strlen(argv[i]));
		if (ret >= 0)
			printf("%s\t%s\n", ret ? "new" : "seen", argv[i]);
	}
	if (ret >= 0)
		ret = kbloom_commit(filter);

	if (ret < 0)
		fprintf(stderr, "seen: %s\n", kbloom_error());
	kbloom_close(filter);
	return ret < 0 ? 2 : 0;
}
