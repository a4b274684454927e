// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The questions of a DNS query (RFC 1035, 4.1 and 4.2.2). */
#include "parsers.h"

#define HEADER		12
#define KEPT		1024	/* bytes of a message, which hold three questions at least */
#define MAX_QUESTIONS	8

/*
 * Reads the name at *@at into @name and moves on. Returns its length, or -1.
 * Pointers must lead backwards, so that none can loop.
 */
static int read_name(const struct bloom_segment *message, u32 *at, u8 *name)
{
	u32 end = min_t(u32, message->len, KEPT), from = *at, lowest = from, len = 0, i;
	bool jumped = false;
	u8 head[2];

	while (from + 2 <= end) {
		bloom_segment_copy(message, from, head, 2);
		if (!jumped)
			*at = from + 1 + (head[0] >= 0xc0);
		if (!head[0])
			return len - !!len;
		if (head[0] >= 0xc0) {
			from = get_unaligned_be16(head) & 0x3fff;
			if (from >= lowest)
				break;
			lowest = from;
			jumped = true;
			continue;
		}
		if (head[0] > 63 || from + 1 + head[0] > end || len + head[0] >= BLOOM_MAX_HOST)
			break;
		bloom_segment_copy(message, from + 1, name + len, head[0]);
		/* A dot within a label is no boundary. */
		for (i = 0; i < head[0]; i++, len++)
			name[len] = name[len] == '.' ? '?' : name[len];
		name[len++] = '.';
		from += 1 + head[0];
	}
	return -1;
}

/* Calls @found for each name. Returns false if the message is malformed. */
static __always_inline bool read_questions(const struct bloom_segment *message,
					   void (*found)(void *context, const u8 *name, u32 len),
					   void *context)
{
	u8 name[BLOOM_MAX_HOST] __uninitialized, buffer[HEADER] __uninitialized;
	u32 at = HEADER, count, i;
	const u8 *header;
	int len;

	if (message->len < HEADER)
		return false;
	header = bloom_segment_peek(message, 0, buffer, HEADER);
	/* Not a response, nor an update or a notice. */
	if (header[2] & 0xf8)
		return true;

	count = get_unaligned_be16(header + 4);
	for (i = 0; i < count && i < MAX_QUESTIONS; i++, at += 4) {
		len = read_name(message, &at, name);
		if (len < 0)
			return false;
		found(context, name, len);
	}
	return i == count;
}

static void show(void *context, const u8 *name, u32 len)
{
	const struct bloom_query query = { .host = name, .host_len = len };
	struct bloom_seeker *seeker = context;

	if (seeker->see(seeker, BLOOM_MATCH_DNS, name, len, &query))
		seeker->listed = BLOOM_MATCH_DNS;
}

void bloom_read_dns(const struct bloom_segment *segment, struct bloom_seeker *seeker)
{
	if (!read_questions(segment, show, seeker))
		seeker->unreadable |= BLOOM_MATCH_DNS;
}

static void remember(void *reader, const u8 *name, u32 len)
{
	bloom_reader_name(reader, &(struct bloom_piece){ name, len }, 1);
}

u32 bloom_dns_read(struct bloom_reader *reader, const u8 *data, u32 len)
{
	struct bloom_dns *dns = &reader->dns;
	struct bloom_segment message = {};

	reader->state = BLOOM_READER_BUSY;
	if (dns->length_bytes < 2) {
		dns->left = dns->left << 8 | *data;
		if (++dns->length_bytes == 2 && dns->left < HEADER)
			bloom_reader_give_up(reader, true);
		return 1;
	}

	len = min_t(u32, len, dns->left);
	dns->left -= len;
	if (!bloom_reader_append(reader, data, min_t(u32, len, KEPT - reader->text_len)) ||
	    dns->left)
		return len;

	message.head = reader->text;
	message.head_len = reader->text_len;
	message.len = reader->text_len;
	dns->length_bytes = 0;
	if (read_questions(&message, remember, reader))
		bloom_reader_finish(reader, BLOOM_READER_IDLE);
	else
		bloom_reader_give_up(reader, true);
	return len;
}
