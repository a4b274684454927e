// SPDX-License-Identifier: MIT
/*
 * bpf_map kernel KEYS SIZE [tuned]     hands a BPF Bloom map to the benchmark module
 * bpf_map syscall KEYS SIZE [tuned]    times its system call beside our ioctls
 *
 * The map has its default of five hashes. Tuned for speed, it has two, and enough bits for an error
 * under 1%, which is two to three times our memory.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <fcntl.h>
#include <kbloom.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "model/random.h"

#define BATCH 1024

static double now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1e9 + t.tv_nsec;
}

static double time_map(int map, char *keys, size_t count, size_t size, bool add)
{
	double start = now();
	size_t i;

	for (i = 0; i < count; i++)
		if (add ? bpf_map_update_elem(map, NULL, keys + i * size, BPF_ANY) :
			  bpf_map_lookup_elem(map, NULL, keys + i * size))
			err(1, "bpf");
	return (now() - start) / count;
}

static double time_ioctl(struct kbloom *filter, char *keys, size_t count, size_t size, bool add,
			 size_t step)
{
	bool results[BATCH];
	struct kbloom_batch batch = { .key_size = size, .results = results };
	double start = now();
	size_t i;
	int ret;

	for (i = 0; i < count; i += step) {
		batch.data = keys + i * size;
		batch.count = count - i < step ? count - i : step;
		batch.data_size = batch.count * size;
		if (step == 1)
			ret = (add ? kbloom_add : kbloom_test)(filter, batch.data, size);
		else
			ret = (add ? kbloom_add_batch : kbloom_test_batch)(filter, &batch);
		if (ret < 0)
			errx(1, "%s", kbloom_error());
	}
	return (now() - start) / count;
}

static void time_calls(int map, size_t count, size_t size, bool tuned)
{
	struct bloom_params params = { .capacity = count, .error = KBLOOM_RATE(0.007) };
	char *keys = malloc(count * size);
	struct kbloom *filter;
	size_t i, step;
	int add;

	if (!keys || kbloom_create("bench", &params) || kbloom_open(&filter, "bench", KBLOOM_WRITE))
		errx(1, "%s", kbloom_error());
	for (i = 0; i < count; i++)
		fill_key(keys + i * size, size, i);
	for (step = 1; step <= BATCH; step *= BATCH) {
		kbloom_clear("bench");
		for (add = 1; add >= 0; add--)
			printf("sample\tsyscall\t%s %s%s, keys of %zu B\t%.1f\t%.1f\tBPF map\tinstructions\n",
			       step > 1 ? "batch" : "single", add ? "add" : "test",
			       tuned ? " (tuned map)" : "", size,
			       time_ioctl(filter, keys, count, size, add, step),
			       time_map(map, keys, count, size, add));
	}
	kbloom_close(filter);
	kbloom_destroy("bench");
	free(keys);
}

int main(int argc, char **argv)
{
	bool tuned = argc == 5 && !strcmp(argv[4], "tuned");
	struct bpf_map_create_opts options = { .sz = sizeof(options), .map_extra = tuned ? 2 : 5 };
	int map, keys, size;

	if (argc != 4 + tuned)
		errx(2, "usage: bpf_map kernel|syscall KEYS SIZE [tuned]");
	keys = atoi(argv[2]);
	size = atoi(argv[3]);
	map = bpf_map_create(BPF_MAP_TYPE_BLOOM_FILTER, NULL, 0, size, tuned ? 7 * keys : keys,
			     &options);
	if (map < 0)
		err(1, "cannot create the map");
	if (!strcmp(argv[1], "syscall"))
		time_calls(map, keys, size, tuned);
	else if (dprintf(open("/sys/module/bloom_bench/parameters/run", O_WRONLY), "bpf %d %d", map,
			 keys) < 0)
		err(1, "bloom_bench");
	return 0;
}
