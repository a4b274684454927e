// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "input.h"

#define FIRST_ROOM	(256 << 10)
#define BOM		"\xef\xbb\xbf"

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

/* Once a second, from the second on, and never among results. */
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

static enum status make_room(struct input *input)
{
	size_t room = input->room ? 2 * input->room : FIRST_ROOM;
	char *buffer;

	if (room > INPUT_MAX_LINE)
		return input_fail(input, "a line is longer than 64 MiB; is this text?");
	buffer = realloc(input->buffer, room + INPUT_SLACK);
	if (!buffer)
		return input_fail(input, "out of memory");
	memset(buffer + room, 0, INPUT_SLACK);
	input->buffer = buffer;
	input->room = room;
	return STATUS_OK;
}

static enum status read_more(struct input *input)
{
	char *to = input->buffer + input->filled;
	size_t room = input->room - input->filled;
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
	return input->filled >= strlen(bytes) && !memcmp(input->buffer, bytes, strlen(bytes));
}

/* Text in these forms would be read without complaint, as keys that never match. */
static enum status check_start(struct input *input)
{
	if (starts_with(input, "\xff\xfe") || starts_with(input, "\xfe\xff"))
		return input_fail(input, "the text is UTF-16; convert it: iconv -f UTF-16 -t UTF-8");
	if (starts_with(input, "\x1f\x8b\x08"))
		return input_fail(input, "the stream is gzipped; pipe it through zcat");
	if (starts_with(input, "PK\3\4") || starts_with(input, "\3757zXZ") ||
	    starts_with(input, "\x28\xb5\x2f\xfd") || starts_with(input, "\211BLOOM"))
		return input_fail(input, "this is an archive or an image, not text or gzipped text");
	if (input->filled > 1 && !memchr(input->buffer, '\n', input->filled) &&
	    memchr(input->buffer, '\r', input->filled - 1))
		return input_fail(input, "lines end in CR alone; convert them: tr '\\r' '\\n'");
	return STATUS_OK;
}

enum status input_next(struct input *input)
{
	bool first = !input->run;
	char *last = NULL;
	size_t searched;

	if (!first) {
		input->filled -= input->run + input->run_size - input->buffer;
		memmove(input->buffer, input->run + input->run_size, input->filled);
	}
	while (!last && !input->ended) {
		searched = input->filled;
		if (searched == input->room && ((first && check_start(input)) || make_room(input)))
			return STATUS_ERROR;
		if (read_more(input))
			return STATUS_ERROR;
		last = memrchr(input->buffer + searched, '\n', input->filled - searched);
	}
	if (first && check_start(input))
		return STATUS_ERROR;

	input->bom = first && starts_with(input, BOM);
	input->run = input->buffer + (input->bom ? strlen(BOM) : 0);
	input->run_size = (last ? last + 1 : input->buffer + input->filled) - input->run;
	return STATUS_OK;
}

void input_close(struct input *input)
{
	erase_progress(input);
	if (input->gz)
		gzclose(input->gz);
	else if (input->fd >= 0)
		close(input->fd);
	free(input->buffer);
}
