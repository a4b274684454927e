/* SPDX-License-Identifier: MIT */
/*
 * Reads text from a file or standard input in "runs": large pieces that end at a line end. An input
 * has no lock, so threads that share one take their own.
 */
#ifndef BLOOMCTL_INPUT_H
#define BLOOMCTL_INPUT_H

#include <stdint.h>
#include <zlib.h>

#include "cli.h"

/* Bytes after a run that may be read, so that vectors need not stop at its end. */
#define INPUT_SLACK	64
#define INPUT_MAX_LINE	(64 << 20)
#define INPUT_BOM	"\xef\xbb\xbf"

struct input_buffer {
	char *data;
	size_t room;
};

/**
 * struct input - a source of text
 * @name: for messages
 * @run: whole lines; only the input's last may lack its line feed
 * @run_size: bytes at @run; zero at the end of the input
 * @bom: whether a byte order mark was skipped
 * @last_row_end: if set, finds the last line feed that may end a run
 * @context: for @last_row_end
 * @fd: the file
 * @live: whether text is passed on as it arrives, without waiting for a full buffer
 * @packed: room for the bytes of a gzipped file; else NULL
 * @zip: zlib's state
 * @between_members: whether a gzip member has just ended
 * @offset: bytes read from @fd
 * @buffer: holds @run and what came after it
 * @filled: bytes in @buffer
 * @used: bytes in @buffer up to the end of @run
 * @total: bytes of text so far, after unzipping
 * @ended: whether there is no more to read
 * @size: of a regular file, for showing progress; else zero
 * @shown_at: when progress was last shown, or the input opened
 * @showing: whether a progress line is on the terminal
 * @prints: whether results go to standard output meanwhile
 */
struct input {
	const char *name;
	char *run;
	size_t run_size;
	bool bom;
	char *(*last_row_end)(const void *context, char *text, size_t size);
	const void *context;
	int fd;
	bool live;
	unsigned char *packed;
	z_stream zip;
	bool between_members;
	uint64_t offset;
	struct input_buffer buffer;
	size_t filled;
	size_t used;
	uint64_t total;
	bool ended;
	uint64_t size;
	time_t shown_at;
	bool showing;
	bool prints;
};

/*
 * "-" is standard input. With @live, a pipe or terminal is passed on as it
 * arrives, and so cannot be gzipped. Call input_close() also after a failure.
 */
enum status input_open(struct input *input, const char *path, bool live);
enum status input_next(struct input *input);

/* Makes the first run longer, unless the input has ended. */
enum status input_extend(struct input *input);

/* In place of runs: fills @to as far as the text goes, and gives the number of bytes in @got. */
enum status input_read(struct input *input, char *to, size_t size, size_t *got);

/*
 * Exchanges buffers, so that another thread can work on the current run while reading goes on: the
 * caller gets the one with the run, and the input continues in @buffer, which starts zeroed.
 */
enum status input_hand_over(struct input *input, struct input_buffer *buffer);
void input_close(struct input *input);

/* Returns the length of the line at *@at, without its line end, and moves *@at to the next. */
static inline size_t input_line(const char **at, const char *end)
{
	const char *start = *at, *stop = memchr(start, '\n', end - start);

	*at = stop ? stop + 1 : end;
	stop = stop ?: end;
	return stop - start - (stop > start && stop[-1] == '\r');
}

#endif /* BLOOMCTL_INPUT_H */
