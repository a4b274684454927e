// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "input.h"

#define FIRST_ROOM	(256 << 10)

enum status input_open(struct input *input, const char *path, bool live)
{
	bool standard = !strcmp(path, "-");
	struct stat st;

	*input = (struct input){
		.name = standard ? "standard input" : path,
		.fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC),
		.shown_at = time(NULL),
		.prints = live,
	};
	if (input->fd < 0 || fstat(input->fd, &st))
		return fail("%s: cannot open: %m", input->name);
	if (S_ISREG(st.st_mode))
		input->size = st.st_size;
	else if (live)
		return STATUS_OK;

	input->gz = gzdopen(input->fd, "rb");
	if (!input->gz)
		return fail("%s: out of memory", input->name);
	gzbuffer(input->gz, 32 << 10);
	return STATUS_OK;
}

static void erase_progress(struct input *input)
{
	if (input->showing)
		fputs("\r\033[K", stderr);
	input->showing = false;
}

/* Shows progress after two seconds and then every second, unless results go to the terminal. */
static void show_progress(struct input *input)
{
	time_t now = time(NULL);

	if (now < input->shown_at + 2 - input->showing || !input->gz)
		return;
	input->shown_at = now;
	if (!isatty(STDERR_FILENO) || (input->prints && isatty(STDOUT_FILENO)))
		return;
	erase_progress(input);
	fprintf(stderr, "%s: %llu MB", input->name, input->total / 1000000);
	if (input->size)
		fprintf(stderr, ", %llu%%", 100 * gzoffset(input->gz) / input->size);
	input->showing = true;
}

static enum status input_fail(struct input *input, const char *cause)
{
	erase_progress(input);
	return fail("%s: %s", input->name, cause);
}

static enum status resize(struct input *input, struct input_buffer *buffer, size_t room)
{
	char *data;

	if (room > INPUT_MAX_LINE)
		return input_fail(input, input->last_row_end ?
				  "a row is longer than 64 MiB; is a quote left open?" :
				  "a line is longer than 64 MiB; is this text?");
	data = realloc(buffer->data, room + INPUT_SLACK);
	if (!data)
		return input_fail(input, "out of memory");
	memset(data + room, 0, INPUT_SLACK);
	*buffer = (struct input_buffer){ data, room };
	return STATUS_OK;
}

static enum status read_more(struct input *input)
{
	char *to = input->buffer.data + input->filled;
	size_t room = input->buffer.room - input->filled;
	int zerr = Z_OK;
	ssize_t got;

	if (input->gz) {
		got = gzread(input->gz, to, room);
		gzerror(input->gz, &zerr);
	} else {
		fflush(stdout);
		got = TEMP_FAILURE_RETRY(read(input->fd, to, room));
	}
	if (zerr == Z_BUF_ERROR)
		return input_fail(input, "the gzip stream is cut short; fetch the file again");
	if (zerr != Z_OK && zerr != Z_ERRNO)
		return input_fail(input, "the gzip stream is damaged; fetch the file again");
	if (got < 0)
		return input_fail(input, strerror(errno));

	input->filled += got;
	input->total += got;
	input->ended = !got;
	show_progress(input);
	return STATUS_OK;
}

static bool starts_with(const struct input *input, const char *bytes)
{
	return input->filled >= strlen(bytes) && !memcmp(input->buffer.data, bytes, strlen(bytes));
}

/* Text in these forms would be read without complaint, as keys that never match. */
static enum status check_start(struct input *input)
{
	if (starts_with(input, "\xff\xfe") || starts_with(input, "\xfe\xff"))
		return input_fail(input,
				  "the text is UTF-16; convert it: iconv -f UTF-16 -t UTF-8");
	if (starts_with(input, "\x1f\x8b\x08"))
		return input_fail(input, "the stream is gzipped; pipe it through zcat");
	if (starts_with(input, "PK\3\4") || starts_with(input, "\3757zXZ") ||
	    starts_with(input, "\x28\xb5\x2f\xfd") || starts_with(input, "\211BLOOM"))
		return input_fail(input,
				  "this is an archive or an image, not text or gzipped text");
	if (input->filled > 1 && !memchr(input->buffer.data, '\n', input->filled) &&
	    memchr(input->buffer.data, '\r', input->filled - 1))
		return input_fail(input, "lines end in CR alone; convert them: tr '\\r' '\\n'");
	return STATUS_OK;
}

static size_t bom_size(const struct input *input)
{
	return !input->run && starts_with(input, INPUT_BOM) ? strlen(INPUT_BOM) : 0;
}

/* Only a line feed among the bytes from @fresh on can end a row. */
static char *find_end(const struct input *input, size_t fresh)
{
	char *data = input->buffer.data, *last = memrchr(data + fresh, '\n', input->filled - fresh);

	if (!last || !input->last_row_end)
		return last;
	return input->last_row_end(input->context, data + bom_size(input),
				   input->filled - bom_size(input));
}

enum status input_next(struct input *input)
{
	struct input_buffer *buffer = &input->buffer;
	bool first = !input->run;
	char *last = NULL;
	size_t fresh;

	input->filled -= input->used;
	if (input->used)
		memmove(buffer->data, buffer->data + input->used, input->filled);
	while (!last && !input->ended) {
		fresh = input->filled;
		if (fresh == buffer->room &&
		    ((first && check_start(input)) ||
		     resize(input, buffer, fresh ? 2 * fresh : FIRST_ROOM)))
			return STATUS_ERROR;
		if (read_more(input))
			return STATUS_ERROR;
		last = find_end(input, fresh);
	}
	if (first && check_start(input))
		return STATUS_ERROR;

	input->bom = bom_size(input);
	input->run = buffer->data + bom_size(input);
	input->used = last ? (size_t)(last + 1 - buffer->data) : input->filled;
	input->run_size = buffer->data + input->used - input->run;
	return STATUS_OK;
}

enum status input_hand_over(struct input *input, struct input_buffer *buffer)
{
	struct input_buffer full = input->buffer;

	if (buffer->room < full.room && resize(input, buffer, full.room))
		return STATUS_ERROR;
	input->filled -= input->used;
	memcpy(buffer->data, full.data + input->used, input->filled);
	input->used = 0;
	input->buffer = *buffer;
	*buffer = full;
	return STATUS_OK;
}

void input_close(struct input *input)
{
	erase_progress(input);
	if (input->gz)
		gzclose(input->gz);
	else if (input->fd >= 0)
		close(input->fd);
	free(input->buffer.data);
}
