// SPDX-License-Identifier: MIT
/*
 * "filter" copies the rows whose keys may be in a filter. Each thread in turn reads a run of rows
 * (input.h), tests its run in parallel with the others, and writes what it keeps in the input's
 * order.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "table.h"

/* Only one thread reads at a time, which cannot keep more threads than this busy. */
#define MAX_THREADS 16

/**
 * struct job - one "filter" command
 * @filter: what to test
 * @table: where the keys are
 * @invert: whether to copy the other rows
 * @input: the present file
 * @reading: guards @input, @skip and @taken
 * @skip: bytes at the start of the current run that are the header, and not rows
 * @taken: runs that threads have taken
 * @writing: guards standard output and all below
 * @turn: signals a change of @written
 * @written: runs that have been written
 * @line: lines in those runs, for messages
 * @matched: whether any row was copied
 * @unfinished: whether the last row written lacked its line end
 * @failed: whether to stop
 * @header: the header line of the first file that had one
 */
struct job {
	struct kbloom *filter;
	struct table table;
	bool invert;
	struct input input;
	pthread_mutex_t reading;
	size_t skip;
	u64 taken;
	pthread_mutex_t writing;
	pthread_cond_t turn;
	u64 written;
	u64 line;
	bool matched;
	bool unfinished;
	atomic_bool failed;
	char *header;
};

/* One thread's run. The rows that it keeps move to the front. */
struct share {
	struct input_buffer buffer;
	char *run;
	size_t size;
	u64 number;
	size_t kept;
	u64 lines;
	struct rows rows;
};

static bool take_run(struct job *job, struct share *share)
{
	struct input *input = &job->input;
	bool got;

	pthread_mutex_lock(&job->reading);
	if (job->taken && !job->failed && input_next(input))
		job->failed = true;
	got = !job->failed && input->run_size;
	if (got) {
		share->run = input->run + job->skip;
		share->size = input->run_size - job->skip;
		share->number = job->taken++;
		job->skip = 0;
		if (input_hand_over(input, &share->buffer))
			job->failed = true;
	}
	pthread_mutex_unlock(&job->reading);
	return got;
}

static enum status sift(const struct job *job, struct share *share)
{
	struct rows *rows = &share->rows;
	size_t at = 0, i;

	share->kept = 0;
	share->lines = 0;
	rows->malformed = false;
	while (at < share->size && !rows->malformed) {
		table_split(&job->table, share->run, share->size, &at, rows);
		if (check(kbloom_test_batch(job->filter, &rows->batch)))
			return STATUS_ERROR;
		share->lines += rows->lines;
		for (i = 0; i < rows->batch.count; i++) {
			if ((rows->results[i] || !rows->has_key[i]) == job->invert)
				continue;
			memmove(share->run + share->kept, share->run + rows->spans[i].offset,
				rows->spans[i].len);
			share->kept += rows->spans[i].len;
		}
	}
	return STATUS_OK;
}

static void write_text(struct job *job, const char *text, size_t size)
{
	if (!size)
		return;
	if (job->unfinished)
		putchar('\n');
	job->unfinished = text[size - 1] != '\n';
	if (fwrite(text, size, 1, stdout) != 1 || (job->input.live && fflush(stdout))) {
		note_write_error();
		job->failed = true;
	}
}

static void write_share(struct job *job, const struct share *share, enum status status)
{
	pthread_mutex_lock(&job->writing);
	while (job->written != share->number)
		pthread_cond_wait(&job->turn, &job->writing);
	if (!job->failed) {
		write_text(job, share->run, share->kept);
		job->matched |= share->kept > 0;
		job->line += share->lines;
		if (status ||
		    (share->rows.malformed && table_malformed(job->input.name, job->line + 1)))
			job->failed = true;
	}
	job->written++;
	pthread_cond_broadcast(&job->turn);
	pthread_mutex_unlock(&job->writing);
}

static void *work(void *context)
{
	struct share *share = calloc(1, sizeof(*share));
	struct job *job = context;

	if (!share) {
		job->failed = fail("out of memory");
		return NULL;
	}
	while (take_run(job, share))
		write_share(job, share, sift(job, share));
	free(share->buffer.data);
	free(share);
	return NULL;
}

static void run_threads(struct job *job)
{
	pthread_t helpers[MAX_THREADS - 1];
	int wanted = 0, count = 0;
	cpu_set_t cpus;

	if (!sched_getaffinity(0, sizeof(cpus), &cpus))
		wanted = min_t(int, CPU_COUNT(&cpus), MAX_THREADS) - 1;
	while (count < wanted && !pthread_create(&helpers[count], NULL, work, job))
		count++;
	work(job);
	while (count--)
		pthread_join(helpers[count], NULL);
}

/* The first file's header is copied. The others must have the same, or rows would not line up. */
static enum status pass_header(struct job *job)
{
	const char *run = job->input.run, *at = run, *end = run + job->skip, *last = run;
	size_t len = 0;

	while (at < end) {
		last = at;
		len = input_line(&at, end);
	}
	if (job->header)
		return strlen(job->header) == len && !memcmp(job->header, last, len) ? STATUS_OK :
		       fail("%s: its header differs from the first file's", job->input.name);
	job->header = strndup(last, len);
	fputs(job->input.bom ? INPUT_BOM : "", stdout);
	write_text(job, run, job->skip);
	return STATUS_OK;
}

static void filter_file(struct job *job, const char *path)
{
	job->taken = 0;
	job->written = 0;
	if (table_open(&job->table, &job->input, path, true, &job->skip, &job->line) ||
	    (job->skip && pass_header(job)))
		job->failed = true;
	else
		run_threads(job);
	input_close(&job->input);
}

enum status cmd_filter(const struct args *args)
{
	struct job job = {
		.invert = args->given & OPT(INVERT),
		.reading = PTHREAD_MUTEX_INITIALIZER,
		.writing = PTHREAD_MUTEX_INITIALIZER,
		.turn = PTHREAD_COND_INITIALIZER,
	};
	int i;

	if (table_from_args(args, &job.table) ||
	    check(kbloom_open(&job.filter, args->words[0], KBLOOM_READ)))
		return STATUS_ERROR;
	if (args->count == 1)
		filter_file(&job, "-");
	for (i = 1; i < args->count && !job.failed; i++)
		filter_file(&job, args->words[i]);
	free(job.header);
	kbloom_close(job.filter);
	return job.failed ? STATUS_ERROR : job.matched ? STATUS_OK : STATUS_NO_MATCH;
}
