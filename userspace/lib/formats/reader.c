// SPDX-License-Identifier: MIT
/* Fetches a source's text, samples its first lines, and counts what becomes of each line. */
#include "format.h"

constexpr size_t CHUNK = 256 << 10;
constexpr size_t SHOWN_TEXT = 60;

int kb_fetch(struct kb_reader *reader, size_t size)
{
	const struct kbloom_source *source = reader->source;
	size_t have = text_len(reader->unread);
	struct kb_buffer *buffer = &reader->buffer;
	long got;

	if (have >= size || reader->ended)
		return 0;
	if (have)
		memmove(buffer->data, reader->unread.at, have);
	buffer->size = 0;
	if (!kb_buffer_append(buffer, size + CHUNK))
		return kb_fail(-ENOMEM, "out of memory");
	while (have < size && !reader->ended) {
		got = source->read(source->context, buffer->data + have, buffer->size - have);
		if (got < 0)
			return kb_fail(got, "cannot read: %s", strerror(-got));
		have += got;
		reader->ended = !got;
	}
	reader->unread = (struct text){ (char *)buffer->data, (char *)buffer->data + have };
	return 0;
}

/* Copies untrusted @text without control characters, which could act on the user's terminal. */
static char *put_visible(char *to, struct text text)
{
	for (; text.at < text.end; text.at++)
		*to++ = *text.at >= ' ' && *text.at <= '~' ? *text.at :
			*text.at == '\t' ? ' ' : '?';
	*to = '\0';
	return to;
}

/* Keeps the start of @text in the report, as an example of @outcome. */
static noinline void show(struct kb_reader *reader, int outcome, struct text text)
{
	struct kbloom_outcome *lines = &reader->report->outcomes[outcome];
	struct text start = { text.at, text.at + min_t(size_t, text_len(text), SHOWN_TEXT) };
	char *to = put_visible(lines->shown[lines->count].text, start);

	lines->shown[lines->count].line = reader->line;
	if (start.end < text.end)
		to = stpcpy(to, "...");
	if (outcome == KBLOOM_LINE_AS_URL)
		stpcpy(stpcpy(to, "; the network is "), reader->parser->hint);
}

static __always_inline int count(struct kb_reader *reader, int outcome, struct text text)
{
	struct kbloom_outcome *outcomes = reader->report->outcomes;

	if (outcome < 0)
		return outcome;
	if (outcome == KBLOOM_LINE_WEB_PAGE)
		return kb_fail(-EINVAL, "this is a web page, not a list; check the download");
	if (unlikely(outcomes[outcome].count < KBLOOM_SHOWN_LINES))
		show(reader, outcome, text);
	outcomes[outcome].count++;
	return 0;
}

int kb_count(struct kb_reader *reader, int outcome, struct text text)
{
	return count(reader, outcome, text);
}

/* Fetches until a whole line is unread, and returns its end in *@stop. */
static noinline int fetch_line(struct kb_reader *reader, const char **stop)
{
	size_t have;
	int err;

	do {
		have = text_len(reader->unread);
		if (have >= KB_MAX_LINE)
			return kb_fail(-E2BIG, "a line is longer than 64 MiB; is this text?");
		err = kb_fetch(reader, min_t(size_t, 2 * have + 1, KB_MAX_LINE));
		if (err)
			return err;
		*stop = find_any(reader->unread, "\n");
	} while (*stop == reader->unread.end && !reader->ended);
	return 0;
}

/* The lines that the report shows as examples are left to the parser. */
static int take_ipv4_lines(struct kb_reader *reader)
{
	struct kbloom_outcome *taken = &reader->report->outcomes[KBLOOM_LINE_TAKEN];
	long lines;

	if (taken->count < KBLOOM_SHOWN_LINES)
		return 0;
	lines = kb_take_ipv4_lines(reader->parser, &reader->unread);
	if (lines < 0)
		return lines;
	taken->count += lines;
	reader->line += lines;
	return 0;
}

static __always_inline int read_lines(struct kb_reader *reader, bool plain,
				      int (*parse)(void *context, struct text line), void *context)
{
	struct text *unread = &reader->unread, line;
	const char *stop;
	int ret;

	for (reader->line = 1;; reader->line++) {
		if (plain && text_len(*unread) && bloom_is_digit(*unread->at)) {
			ret = take_ipv4_lines(reader);
			if (ret)
				return ret;
		}
		stop = memchr(unread->at, '\n', text_len(*unread));
		if (unlikely(!stop)) {
			ret = fetch_line(reader, &stop);
			if (ret || !text_len(*unread))
				return ret;
		}
		line = (struct text){ unread->at, stop - (stop > unread->at && stop[-1] == '\r') };
		unread->at = stop + (stop < unread->end);

		ret = parse(context, line);
		reader->parser->at_start = false;
		ret = ret == KB_COUNTED ? 0 : count(reader, ret, line);
		if (ret)
			return ret;
	}
}

int kb_read_lines(struct kb_reader *reader, int (*parse)(void *context, struct text line),
		  void *context)
{
	return read_lines(reader, false, parse, context);
}

static int parse_plain(void *parser, struct text line)
{
	return kb_parse_line(parser, line);
}

int kb_read_plain(struct kb_reader *reader)
{
	return read_lines(reader, true, parse_plain, reader->parser);
}

static void take_sample(struct kb_reader *reader)
{
	struct kb_sample *sample = &reader->sample;
	struct text rest = reader->unread, line;
	u32 number;

	for (number = 1; text_len(rest) && sample->count < KB_SAMPLE_LINES; number++) {
		line = next_field(&rest, "\n");
		/* The buffer may end within the last line, so use that only if it is the first. */
		if (line.end == rest.end && !reader->ended && sample->count)
			break;
		if (is_comment(trim(line)))
			continue;
		cut_suffix(&line, "\r");
		sample->lines[sample->count] = line;
		sample->numbers[sample->count++] = number;
	}
}

size_t kb_sample_count(const struct kb_reader *reader, bool (*test)(struct text line))
{
	size_t passed = 0, i;

	for (i = 0; i < reader->sample.count; i++)
		passed += test(trim(reader->sample.lines[i]));
	return passed;
}

static int recognise_and_read(struct kb_reader *reader)
{
	const struct kb_format *format;
	int err = kb_fetch(reader, CHUNK);

	if (err)
		return err;
	skip(&reader->unread, "\xef\xbb\xbf");
	take_sample(reader);
	format = kb_find_format(reader);
	if (!format)
		return -EINVAL;
	reader->report->format = format->name;
	reader->report->unit = "lines";
	return format->read(reader);
}

/* Puts the source's name and line before the message, which may quote the source. */
static int locate(const struct kb_reader *reader, int err)
{
	char message[1024];
	struct text text = text_of(kbloom_error());

	text.end = text.at + min_t(size_t, text_len(text), sizeof(message) - 1);
	put_visible(message, text);
	if (reader->line)
		return kb_fail(err, "%s:%llu: %s", reader->report->name, reader->line, message);
	return kb_fail(err, "%s: %s", reader->report->name, message);
}

int kb_read_source(const struct kbloom_source *source, struct kb_parser *parser,
		   struct kbloom_report *report)
{
	struct kb_reader reader = { .source = source, .parser = parser, .report = report };
	int err = recognise_and_read(&reader), outcome;

	kb_buffer_free(&reader.buffer);
	for (outcome = 0; outcome < KBLOOM_LINE_OUTCOMES; outcome++) {
		report->total += report->outcomes[outcome].count;
		if (outcome <= KBLOOM_LINE_AS_URL)
			report->taken = report->total;
	}
	return err ? locate(&reader, err) : 0;
}
