// SPDX-License-Identifier: MIT
/* Reads files and pipes, unzips them, shows progress, and refuses what is not text. */
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "input.h"

#define FIRST_ROOM	(256 << 10)
#define GZIP_MAGIC	"\x1f\x8b"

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
	else
		input->live = live;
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

	if (now < input->shown_at + 2 - input->showing || input->live)
		return;
	input->shown_at = now;
	if (!isatty(STDERR_FILENO) || (input->prints && isatty(STDOUT_FILENO)))
		return;
	erase_progress(input);
	fprintf(stderr, "%s: %" PRIu64 " MB", input->name, input->total / 1000000);
	if (input->size)
		fprintf(stderr, ", %" PRIu64 "%%", 100 * input->offset / input->size);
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

/* Fills @to, unless the file ends or is live. */
static enum status read_bytes(struct input *input, void *to, size_t size, size_t *got)
{
	ssize_t ret;

	if (input->live && fflush(stdout))
		note_write_error();
	*got = 0;
	do {
		ret = TEMP_FAILURE_RETRY(read(input->fd, (char *)to + *got, size - *got));
		if (ret < 0)
			return input_fail(input, strerror(errno));
		*got += ret;
	} while (ret && *got < size && !input->live);
	input->offset += *got;
	return STATUS_OK;
}

/* Uses inflate(), because gzread() silently ignores any text after the last gzip member. */
static enum status unzip(struct input *input, char *to, size_t size, size_t *got)
{
	z_stream *zip = &input->zip;
	size_t packed;
	int ret;

	zip->next_out = (unsigned char *)to;
	zip->avail_out = size;
	while (zip->avail_out) {
		if (!zip->avail_in) {
			if (read_bytes(input, input->packed, FIRST_ROOM, &packed))
				return STATUS_ERROR;
			zip->next_in = input->packed;
			zip->avail_in = packed;
		}
		if (input->between_members && !zip->avail_in)
			break;
		if (input->between_members && *zip->next_in != *GZIP_MAGIC)
			return input_fail(
				input,
				"other bytes follow the end of the gzip stream; gzip all of the text, or none");
		ret = inflate(zip, Z_NO_FLUSH);
		input->between_members = ret == Z_STREAM_END;
		if (input->between_members)
			ret = inflateReset(zip);
		if (ret == Z_BUF_ERROR)
			return input_fail(input,
					  "the gzip stream is cut short; fetch the file again");
		if (ret != Z_OK)
			return input_fail(input,
					  "the gzip stream is damaged; fetch the file again");
	}
	*got = size - zip->avail_out;
	return STATUS_OK;
}

static bool starts_with(const char *text, size_t size, const char *bytes)
{
	return size >= strlen(bytes) && !memcmp(text, bytes, strlen(bytes));
}

/* The first bytes tell whether the file is gzipped. */
static enum status read_first(struct input *input, char *to, size_t size, size_t *got)
{
	if (read_bytes(input, to, size < FIRST_ROOM ? size : FIRST_ROOM, got))
		return STATUS_ERROR;
	if (!starts_with(to, *got, GZIP_MAGIC))
		return STATUS_OK;
	input->packed = malloc(FIRST_ROOM);
	if (!input->packed || inflateInit2(&input->zip, 16 + MAX_WBITS) != Z_OK)
		return input_fail(input, "out of memory");
	input->zip.next_in = memcpy(input->packed, to, *got);
	input->zip.avail_in = *got;
	return unzip(input, to, size, got);
}

static enum status read_text(struct input *input, char *to, size_t size, size_t *got)
{
	enum status status;

	if (input->packed)
		status = unzip(input, to, size, got);
	else if (input->offset || input->live)
		status = read_bytes(input, to, size, got);
	else
		status = read_first(input, to, size, got);
	if (status)
		return status;
	input->total += *got;
	input->ended = !*got;
	show_progress(input);
	return STATUS_OK;
}

static enum status read_more(struct input *input)
{
	size_t got;

	if (read_text(input, input->buffer.data + input->filled, input->buffer.room - input->filled,
		      &got))
		return STATUS_ERROR;
	input->filled += got;
	return STATUS_OK;
}

/* Refuses UTF-16, archives and the like, which would otherwise be read as keys that never match. */
static enum status check_text(struct input *input, const char *text, size_t size)
{
	if (starts_with(text, size, "\xff\xfe") || starts_with(text, size, "\xfe\xff"))
		return input_fail(input,
				  "the text is UTF-16; convert it: iconv -f UTF-16 -t UTF-8");
	if (starts_with(text, size, GZIP_MAGIC "\x08"))
		return input_fail(input, "the stream is gzipped; pipe it through zcat");
	if (starts_with(text, size, "PK\3\4") || starts_with(text, size, "\3757zXZ") ||
	    starts_with(text, size, "\x28\xb5\x2f\xfd") || starts_with(text, size, "\211BLOOM"))
		return input_fail(input,
				  "this is an archive or an image, not text or gzipped text");
	if (size > 1 && !memchr(text, '\n', size) && memchr(text, '\r', size - 1))
		return input_fail(input, "lines end in CR alone; convert them: tr '\\r' '\\n'");
	return STATUS_OK;
}

static enum status check_start(struct input *input)
{
	return check_text(input, input->buffer.data, input->filled);
}

enum status input_read(struct input *input, char *to, size_t size, size_t *got)
{
	bool first = !input->total;

	if (read_text(input, to, size, got))
		return STATUS_ERROR;
	return first ? check_text(input, to, *got) : STATUS_OK;
}

static size_t bom_size(const struct input *input)
{
	return !input->run && starts_with(input->buffer.data, input->filled, INPUT_BOM) ?
	       strlen(INPUT_BOM) : 0;
}

/* Returns the end of the last whole row, or NULL. The bytes before @fresh hold none. */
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

enum status input_extend(struct input *input)
{
	input->run = nullptr;
	input->used = 0;
	return input_next(input);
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
	if (input->packed)
		inflateEnd(&input->zip);
	free(input->packed);
	if (input->fd >= 0)
		close(input->fd);
	free(input->buffer.data);
}
