// SPDX-License-Identifier: MIT
/* The commands that take keys: test, add, remove and build. */
#include <signal.h>

#include "source.h"

struct job {
	struct sink sink;
	struct kbloom *filter;
	struct kbloom_builder *builder;
	bool print_new;
	u64 done;
	u64 hits;
};

static struct job *job_of(struct sink *sink)
{
	return container_of(sink, struct job, sink);
}

static void print_key(const char *prefix, const struct kbloom_batch *batch, size_t i)
{
	fputs_unlocked(prefix, stdout);
	fwrite_unlocked((const char *)batch->data + batch->spans[i].offset, 1, batch->spans[i].len,
			stdout);
	putchar_unlocked('\n');
}

/* A failed write stops the command here, and main() prints the message. */
static enum status output_status(void)
{
	return ferror(stdout) ? STATUS_ERROR : STATUS_OK;
}

static enum status take_test(struct sink *sink, struct kbloom_batch *batch)
{
	struct job *job = job_of(sink);
	size_t i;

	if (check(kbloom_test_batch(job->filter, batch)))
		return STATUS_ERROR;
	job->hits += batch->ones;
	for (i = 0; i < batch->count; i++)
		print_key(batch->results[i] ? "maybe\t" : "no\t", batch, i);
	return output_status();
}

enum status cmd_test(const struct args *args)
{
	struct job job = { .sink = { take_test, true } };
	enum status status;

	status = check(kbloom_open(&job.filter, args->words[0], KBLOOM_READ));
	if (!status)
		status = read_keys(args, &job.sink);
	kbloom_close(job.filter);
	if (status)
		return status;
	return job.hits ? STATUS_OK : STATUS_NO_MATCH;
}

/* Counts the keys that were taken from @batch, and after an error says where it stopped. */
static enum status account(struct job *job, const struct kbloom_batch *batch, int err)
{
	const struct bloom_span *next = &batch->spans[batch->done];

	job->done += batch->done;
	if (!err)
		return output_status();
	check(err);
	if (job->done || err == -ENOSPC || err == -ENOKEY)
		fail("the first %llu keys were taken; stopped at \"%.*s\"", job->done,
		     min_t(int, next->len, 200), (const char *)batch->data + next->offset);
	return STATUS_ERROR;
}

static enum status take_add(struct sink *sink, struct kbloom_batch *batch)
{
	struct job *job = job_of(sink);
	int err = kbloom_add_batch(job->filter, batch);
	size_t i;

	for (i = 0; job->print_new && i < batch->done; i++)
		if (batch->results[i])
			print_key("", batch, i);
	return account(job, batch, err);
}

static enum status take_remove(struct sink *sink, struct kbloom_batch *batch)
{
	struct job *job = job_of(sink);

	return account(job, batch, kbloom_remove_batch(job->filter, batch));
}

/* The keys before a failure are committed, so that a file behaves as a kernel filter does. */
static enum status change_keys(const struct args *args, struct job *job)
{
	enum status status;

	signal(SIGPIPE, SIG_IGN);
	status = check(kbloom_open(&job->filter, args->words[0], KBLOOM_WRITE));
	if (!status)
		status = read_keys(args, &job->sink);
	if (job->done && check(kbloom_commit(job->filter)))
		status = STATUS_ERROR;
	kbloom_close(job->filter);
	return status;
}

enum status cmd_add(const struct args *args)
{
	struct job job = { .sink = { take_add, true }, .print_new = args->given & OPT(NEW) };

	return change_keys(args, &job);
}

enum status cmd_remove(const struct args *args)
{
	struct job job = { .sink = { take_remove, true } };

	return change_keys(args, &job);
}

static enum status take_build(struct sink *sink, struct kbloom_batch *batch)
{
	return check(kbloom_builder_add(job_of(sink)->builder, batch));
}

enum status cmd_build(const struct args *args)
{
	struct job job = { .sink = { take_build } };
	struct bloom_params params;
	enum status status;

	status = option_params(args, &params);
	if (!status)
		status = check(kbloom_builder_new(&job.builder, &params));
	if (!status)
		status = read_key_files(args, &job.sink);
	if (!status)
		status = check(kbloom_builder_finish(job.builder, &job.filter));
	kbloom_builder_free(job.builder);
	if (!status)
		status = check(kbloom_store(job.filter, args->words[0], BLOOM_LOAD_REPLACE));
	kbloom_close(job.filter);
	return status;
}
