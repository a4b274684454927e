// SPDX-License-Identifier: GPL-2.0 OR MIT
#include "parsers.h"

#define SNIFF_BYTES	10
#define FIRST_ROOM	64
#define MAX_EARLY	256		/* segments */
#define MAX_AHEAD	(96 * 1024)	/* bytes from the next one to the end of a stored one */
#define MAX_HELD	(160 * 1024)	/* bytes in one reader */
#define FAR		(1U << 20)	/* from the next byte: another connection's */
#define MAX_LISTED	8		/* names of earlier segments */

struct bloom_early {
	struct bloom_early *next;
	u32 seq;
	u32 len;
	u8 data[];
};

/**
 * struct bloom_name - a name that was found
 * @next: an older one
 * @from: start of the segment that completed it
 * @to: its end
 * @size: of this
 * @len: of the name or URL as it was sent, which is at @text
 * @protocol: where it was found
 * @split: whether the message began in an earlier segment
 * @shown: whether a seeker has seen it
 * @listed: whether some list has had it
 * @query: its canonical form
 * @text: and after it what @query points to
 */
struct bloom_name {
	struct bloom_name *next;
	u32 from;
	u32 to;
	u32 size;
	u32 len;
	u8 protocol;
	bool split;
	bool shown;
	bool listed;
	struct bloom_query query;
	u8 text[];
};

static bool before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

static void *hold(struct bloom_reader *reader, size_t size)
{
	void *memory;

	if (reader->bytes + size > MAX_HELD)
		return NULL;
	memory = bloom_atomic_alloc(size);
	reader->bytes += memory ? size : 0;
	reader->jammed |= !memory;
	return memory;
}

static void release(struct bloom_reader *reader, void *memory, size_t size)
{
	reader->bytes -= size;
	bloom_atomic_free(memory);
}

static void drop_early(struct bloom_reader *reader)
{
	struct bloom_early *early = reader->early;

	reader->early = early->next;
	release(reader, early, sizeof(*early) + early->len);
}

static void drop_name(struct bloom_reader *reader, struct bloom_name **link)
{
	struct bloom_name *name = *link;

	*link = name->next;
	release(reader, name, name->size);
}

static void drop_text(struct bloom_reader *reader)
{
	release(reader, reader->text, reader->text_room);
	reader->text = NULL;
	reader->text_len = 0;
	reader->text_room = 0;
}

/* Keeps the names. */
static void restart(struct bloom_reader *reader, u32 next)
{
	while (reader->early)
		drop_early(reader);
	drop_text(reader);
	memset(&reader->http, 0, sizeof(*reader) - offsetof(struct bloom_reader, http));
	reader->state = BLOOM_READER_IDLE;
	reader->protocol = 0;
	reader->jammed = false;
	reader->next = next;
}

void bloom_reader_reset(struct bloom_reader *reader, u32 start)
{
	restart(reader, start);
	while (reader->names)
		drop_name(reader, &reader->names);
	reader->start = start;
	reader->messages = 0;
	reader->exposed = false;
}

void bloom_reader_give_up(struct bloom_reader *reader, bool unreadable)
{
	if (unreadable)
		reader->seeker->unreadable |= reader->protocol;
	reader->state = BLOOM_READER_LOST;
}

static void refuse_packet(struct bloom_reader *reader)
{
	struct bloom_seeker *seeker = reader->seeker;

	seeker->refused |= !reader->protocol || reader->protocol & seeker->protocols;
}

static void out_of_memory(struct bloom_reader *reader)
{
	refuse_packet(reader);
	bloom_reader_give_up(reader, true);
}

bool bloom_reader_append(struct bloom_reader *reader, const u8 *data, u32 len)
{
	u32 room = reader->text_room ?: FIRST_ROOM, used = reader->text_len;
	u8 *text = reader->text;

	while (room < used + len)
		room *= 2;
	if (room != reader->text_room) {
		text = hold(reader, room);
		if (!text) {
			out_of_memory(reader);
			return false;
		}
		if (used)
			memcpy(text, reader->text, used);
		drop_text(reader);
	}
	memcpy(text + used, data, len);
	reader->text = text;
	reader->text_room = room;
	reader->text_len = used + len;
	return true;
}

/* Names of earlier segments are needed again only if a rule may have dropped those. */
static void forget_old_names(struct bloom_reader *reader)
{
	struct bloom_name **link = &reader->names;
	unsigned int kept = 0;

	if (*link && (*link)->from == reader->from && (*link)->to == reader->to)
		return;
	while (*link) {
		if ((*link)->listed && kept++ < MAX_LISTED)
			link = &(*link)->next;
		else
			drop_name(reader, link);
	}
}

/* Puts the path and then the host after the text. */
static bool canonicalise(struct bloom_name *name)
{
	u8 *path = name->text + name->len;
	struct bloom_url url __uninitialized;

	if (!bloom_parse_query(&url, (char *)name->text, name->len, path))
		return false;
	name->query = url.query;
	name->query.host = memcpy(path + url.query.path_len, url.host, url.query.host_len);
	return true;
}

void bloom_reader_name(struct bloom_reader *reader, const struct bloom_piece *pieces, int count)
{
	bool is_url = reader->protocol == BLOOM_MATCH_HTTP;
	size_t len = 0, size;
	struct bloom_name *name;
	int i;

	forget_old_names(reader);
	for (i = 0; i < count; i++)
		len += pieces[i].len;
	/* A canonical host is longer only if it is an address, and then has 41 bytes at most. */
	size = sizeof(*name) + len + (is_url ? len + 42 : 0);
	name = hold(reader, size);
	if (!name) {
		out_of_memory(reader);
		return;
	}
	*name = (struct bloom_name){
		.next = reader->names,
		.from = reader->from,
		.to = reader->to,
		.size = size,
		.protocol = reader->protocol,
		.split = before(reader->began, reader->from) ||
			 before(reader->to, reader->next + 1),
	};
	for (i = 0; i < count; name->len += pieces[i++].len)
		if (pieces[i].len)
			memcpy(name->text + name->len, pieces[i].data, pieces[i].len);
	reader->names = name;

	name->query = bloom_name_query((char *)name->text, len);
	if (is_url && !canonicalise(name)) {
		reader->seeker->unreadable |= BLOOM_MATCH_HTTP;
		drop_name(reader, &reader->names);
	}
}

void bloom_reader_finish(struct bloom_reader *reader, enum bloom_reader_state state)
{
	if (reader->state == BLOOM_READER_LOST)
		return;
	reader->state = state;
	reader->text_len = 0;
	reader->named_to = reader->to;
	reader->messages++;
}

static u32 guess(const u8 *data, u32 len, u16 port)
{
	if (bloom_tls_starts(data, len))
		return BLOOM_MATCH_TLS;
	if (bloom_http_starts(data, len))
		return BLOOM_MATCH_HTTP;
	return port == BLOOM_DNS_PORT ? BLOOM_MATCH_DNS : 0;
}

u32 bloom_sniff(const struct bloom_segment *segment)
{
	u32 len = min_t(u32, segment->len, SNIFF_BYTES);
	u8 buffer[SNIFF_BYTES] __uninitialized;

	return len ? guess(bloom_segment_peek(segment, 0, buffer, len), len, segment->port) : 0;
}

static bool reading(const struct bloom_reader *reader)
{
	return reader->state <= BLOOM_READER_BUSY;
}

/* At a connection's start, whatever is not TLS or DNS may be a request with a rare method. */
static u32 parse(struct bloom_reader *reader, const u8 *data, u32 len, u16 port)
{
	if (!reader->protocol)
		reader->protocol = guess(data, len, port) ?: BLOOM_MATCH_HTTP;
	if (reader->state == BLOOM_READER_IDLE)
		reader->began = reader->next;

	switch (reader->protocol) {
	case BLOOM_MATCH_TLS:
		return bloom_tls_records(reader, data, len);
	case BLOOM_MATCH_QUIC:
		return bloom_tls_hello(reader, data, len);
	case BLOOM_MATCH_DNS:
		return bloom_dns_read(reader, data, len);
	default:
		return bloom_http_read(reader, data, len);
	}
}

/* Parses what @segment has from reader->next on. */
static void parse_segment(struct bloom_reader *reader, const struct bloom_segment *segment)
{
	u8 buffer[128] __uninitialized;
	u32 at, len;

	while (reading(reader) && (at = reader->next - segment->seq) < segment->len) {
		len = at < segment->head_len ? min_t(u32, segment->head_len, segment->len) - at :
					       min_t(u32, segment->len - at, sizeof(buffer));
		reader->next += parse(reader, bloom_segment_peek(segment, at, buffer, len), len,
				      segment->port);
	}
}

static void parse_early(struct bloom_reader *reader, u16 port)
{
	struct bloom_early *early;

	while ((early = reader->early) && !(reading(reader) && before(reader->next, early->seq))) {
		parse_segment(reader, &(struct bloom_segment){
			.port = port, .seq = early->seq, .len = early->len,
			.head = early->data, .head_len = early->len,
		});
		drop_early(reader);
	}
}

static bool store_early(struct bloom_reader *reader, const struct bloom_segment *segment)
{
	struct bloom_early **link = &reader->early, *early;
	u32 end = segment->seq + segment->len, count = 0;

	for (early = reader->early; early; early = early->next, count++) {
		if (before(segment->seq, early->seq))
			continue;
		if (!before(early->seq + early->len, end))
			return true;
		link = &early->next;
	}
	if (reader->seeker->frugal || count == MAX_EARLY || end - reader->next > MAX_AHEAD)
		return false;
	early = hold(reader, sizeof(*early) + segment->len);
	if (!early)
		return false;
	*early = (struct bloom_early){ *link, segment->seq, segment->len };
	bloom_segment_copy(segment, 0, early->data, segment->len);
	*link = early;
	return true;
}

/* The sender will try again, unless the missing bytes went by another way. */
static void refuse(struct bloom_reader *reader)
{
	if (reader->messages)
		bloom_reader_give_up(reader, true);
	else
		refuse_packet(reader);
}

/* Oldest first, without recursion: the list is turned round, and back again. */
static struct bloom_name *reverse(struct bloom_name *name)
{
	struct bloom_name *reversed = NULL, *next;

	for (; name; reversed = name, name = next) {
		next = name->next;
		name->next = reversed;
	}
	return reversed;
}

static void show_names(struct bloom_reader *reader)
{
	struct bloom_name *oldest = reverse(reader->names), *name;
	struct bloom_seeker *seeker = reader->seeker;

	for (name = oldest; name; name = name->next) {
		if (!(name->protocol & seeker->protocols) || !before(reader->from, name->to) ||
		    !before(name->from, reader->to))
			continue;
		seeker->repeated = name->shown;
		name->shown = true;
		if (!seeker->see(seeker, name->protocol, name->text, name->len, &name->query))
			continue;
		seeker->listed = name->protocol;
		name->listed = true;
		reader->exposed |= name->split;
	}
	reader->names = reverse(oldest);
}

void bloom_reader_take(struct bloom_reader *reader, const struct bloom_segment *segment)
{
	reader->from = segment->seq;
	reader->to = segment->seq + segment->len;

	if (!before(reader->next, segment->seq))
		parse_segment(reader, segment);
	else if (reading(reader) && !store_early(reader, segment))
		refuse(reader);
	parse_early(reader, segment->port);
	if (reader->state != BLOOM_READER_BUSY)
		drop_text(reader);
	/* Or the sender would try again, and find nobody reading. */
	if (unlikely(reader->jammed))
		refuse_packet(reader);
	show_names(reader);
}

/* Whether @segment starts a message where the reader expects none, as after STARTTLS. */
static bool starts_afresh(const struct bloom_reader *reader, const struct bloom_segment *segment)
{
	bool far = segment->seq - reader->next + FAR > 2 * FAR;

	if (reader->state == BLOOM_READER_LOST)
		return (far || before(reader->next, segment->seq + 1)) && bloom_sniff(segment);
	return far && reader->state != BLOOM_READER_BUSY && !reader->messages &&
	       bloom_sniff(segment);
}

void bloom_reader_tcp(struct bloom_reader *reader, const struct bloom_segment *segment,
		      struct bloom_seeker *seeker)
{
	reader->seeker = seeker;
	/* The ports are used again. What was listed is kept, in case the SYN is a stray. */
	if (segment->syn && segment->seq != reader->start) {
		restart(reader, segment->seq);
		reader->start = segment->seq;
		reader->messages = 0;
	}
	if (!segment->len)
		return;
	if (starts_afresh(reader, segment))
		restart(reader, segment->seq);
	bloom_reader_take(reader, segment);
}
