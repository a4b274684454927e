// SPDX-License-Identifier: GPL-2.0
/*
 * The module that measures blocklists and rules. Each line written to its parameter "run" is one
 * experiment, which tests/bench/guest has set up, and whose samples go to the kernel log.
 *
 * It calls only what release 0.2.0 exports, so that it can measure that release too.
 */
#include <linux/bloom.h>
#include <linux/kernel_read_file.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>
#include <net/net_namespace.h>

#include "bench.h"

#define MAX_LINES	1000000

bool bench_counting;
module_param_named(counting, bench_counting, bool, 0444);
MODULE_PARM_DESC(counting, "Whether the clock counts instructions, so that short runs are enough");

struct input {
	char *text;
	u32 count;
	struct bloom_span *lines;
};

int bench_list_nets(struct net **nets)
{
	struct net *net;
	int count = 0;

	for_each_net(net)
		if (count < MAX_NETS)
			nets[count++] = net;
	return count;
}

/* Returns the picoseconds that a name takes in @list or, if that is NULL, in @filter. */
static __always_inline u64 time_names(const struct input *input, struct bloom_blocklist *list,
				      struct bloom *filter)
{
	const struct bloom_span *line, *end = input->lines + input->count;
	u64 start = ktime_get_ns(), done;

	for (done = 0; done < MAX_LINES; done += input->count)
		for (line = input->lines; line < end; line++)
			if (list)
				bloom_blocks_name(list, input->text + line->offset, line->len);
			else
				bloom_test(filter, input->text + line->offset, line->len);
	return div64_u64((ktime_get_ns() - start) * 1000, done);
}

static int check_names(const struct input *input, const char *title)
{
	struct bloom_blocklist *list = bloom_blocklist_get(&init_net, "l");
	struct bloom *filter;
	int round;
	u64 ours;

	if (IS_ERR(list))
		return PTR_ERR(list);
	filter = bloom_get(&init_net, "f");
	for (round = 0; round < BENCH_ROUNDS && !IS_ERR(filter); round++) {
		ours = time_names(input, list, NULL);
		bench_report("names", title, ours, time_names(input, NULL, filter), "filter test");
	}
	bloom_blocklist_put(list);
	if (IS_ERR(filter))
		return PTR_ERR(filter);
	bloom_put(filter);
	return 0;
}

static int read_lines(struct input *input, const char *path)
{
	ssize_t size = kernel_read_file_from_path(path, 0, (void **)&input->text, SZ_64M, NULL,
						  READING_POLICY);
	char *at = input->text, *end;

	if (size < 0)
		return size;
	input->lines = vmalloc(MAX_LINES * sizeof(*input->lines));
	if (!input->lines)
		return -ENOMEM;
	for (; input->count < MAX_LINES && (end = memchr(at, '\n', input->text + size - at));
	     at = end + 1)
		input->lines[input->count++] = (struct bloom_span){ at - input->text, end - at };
	return input->count ? 0 : -ENODATA;
}

static int run_on(const struct input *input, const char *what, const char *title)
{
	if (!strcmp(what, "addresses"))
		return bench_addresses(title, input->text, input->lines, input->count);
	if (!strcmp(what, "hook"))
		return bench_hook(title, input->text, input->lines, input->count);
	if (!strcmp(what, "inspect"))
		return bench_wire(title, input->text, input->lines, input->count);
	return strcmp(what, "names") ? -EINVAL : check_names(input, title);
}

/* Takes "scope TITLE", or "addresses|hook|names|inspect PATH TITLE" with an entry on each line. */
static int run_experiment(const char *experiment, const struct kernel_param *param)
{
	char what[16], path[128], title[64];
	struct input input = {};
	int err;

	if (sscanf(experiment, "scope %63[^\n]", title) == 1)
		return bench_scope(title);
	if (sscanf(experiment, "%15s %127s %63[^\n]", what, path, title) != 3)
		return -EINVAL;
	err = read_lines(&input, path);
	if (!err)
		err = run_on(&input, what, title);
	vfree(input.lines);
	vfree(input.text);
	return err;
}

static const struct kernel_param_ops run_ops = { .set = run_experiment };
module_param_cb(run, &run_ops, NULL, 0200);

MODULE_DESCRIPTION("Benchmarks of blocklists and rules");
MODULE_LICENSE("GPL");
