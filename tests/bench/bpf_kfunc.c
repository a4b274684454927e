// SPDX-License-Identifier: MIT
/* bpf_kfunc KEYS: times the kfuncs beside BPF's Bloom and hash maps, from XDP programs. */
#include <arpa/inet.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>

#include "guest/kernel.h"

#define ABSENT (1U << 31)

static struct bpf_object *object;

static int map(const char *name)
{
	return bpf_object__find_map_fd_by_name(object, name);
}

/* The filter gets the map's rate, and the list takes all of the addresses. */
static void fill(u32 count)
{
	const struct bloom_params params = { .capacity = count, .error = KBLOOM_RATE(0.007) };
	char *entries = calloc(count, 16), *to = entries;
	u32 i, key;

	if (!enter_namespace() || kbloom_create("f", &params))
		errx(1, "cannot create the filter");
	for (i = 0; i < count; i++) {
		key = i * 0x9e3779b1;
		if (CALL(ADD, bloom_ioc_key, "f", (uintptr_t)&key, sizeof(key)) < 0 ||
		    bpf_map_update_elem(map("bloom"), NULL, &key, BPF_ANY) ||
		    bpf_map_update_elem(map("hash"), &key, "", BPF_ANY))
			err(1, "cannot add");
		to += sprintf(to, "%s%s", i ? " " : "", inet_ntoa((struct in_addr){ key }));
	}
	if (load_list("l", entries))
		errx(1, "%s", kbloom_error());
	free(entries);
}

static u32 time_program(const char *name, u32 first, u32 count)
{
	char frame[64] = {};
	struct bpf_test_run_opts run = {
		sizeof(run), .data_in = frame, .data_size_in = sizeof(frame), .repeat = count
	};
	u32 zero = 0, state[2] = { first };

	if (bpf_map_update_elem(map(".bss"), &zero, state, BPF_ANY) ||
	    bpf_prog_test_run_opts(bpf_program__fd(bpf_object__find_program_by_name(object, name)),
				   &run) ||
	    bpf_map_lookup_elem(map(".bss"), &zero, state))
		err(1, "%s", name);
	if (strcmp(name, "idle") && (first ? state[1] > count / 10 : state[1] != count))
		errx(1, "%s found %u of %u", name, state[1], count);
	return run.duration;
}

int main(int argc, char **argv)
{
	u32 count = argc == 2 ? atoi(argv[1]) : 0, idle, first;
	int absent;

	object = bpf_object__open("build/tests/contest.bpf.o");
	if (!object ||
	    bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "bloom"), count) ||
	    bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "hash"), count) ||
	    bpf_object__load(object))
		err(1, "cannot load the programs");
	fill(count);

	idle = time_program("idle", 0, count);
	for (absent = 0; absent < 2; absent++) {
		first = absent * ABSENT;
		printf("sample\tkfunc\ttest %s, %u keys\t%u\t%u\tBPF map\tinstructions\n",
		       absent ? "absent" : "present", count,
		       time_program("our_test", first, count) - idle,
		       time_program("map_test", first, count) - idle);
		printf("sample\tkfunc\tcheck %s, %u addresses\t%u\t%u\tBPF hash map\tinstructions\n",
		       absent ? "unlisted" : "listed", count,
		       time_program("our_check", first, count) - idle,
		       time_program("map_check", first, count) - idle);
	}
	return 0;
}
