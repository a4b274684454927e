// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "handle/file.h"
#include "journal.h"
#include "shared/blocklist/bans.h"

static constexpr char MAGIC[] = { 'B', 'A', 'N', '1' };

/* Later records may take as much as the first, and this much more. */
static constexpr u64 SLACK = 64 * 1024;

/* A record is this, the bans, their comments and a struct trailer. Numbers are little-endian. */
struct header {
	char magic[sizeof(MAGIC)];
	__le32 op;
	__le64 written;		/* in nanoseconds since 1970 */
	__le32 count;
	__le32 comments_size;
};

struct trailer {
	__le64 checksum;	/* of all before it in the record */
	__le64 end;		/* the offset that follows the record */
};

static u64 record_size(u64 count, u64 comments_size)
{
	return sizeof(struct header) + count * sizeof(struct bloom_ban) + comments_size +
	       sizeof(struct trailer);
}

static u64 size_in(const struct header *header)
{
	return record_size(le32_to_cpu(header->count), le32_to_cpu(header->comments_size));
}

/* Converts between the machine's byte order and the file's, in either direction. */
static void swap_bytes(struct bloom_ban *bans, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		bans[i].prefix_len = htole32(bans[i].prefix_len);
		bans[i].seconds = htole32(bans[i].seconds);
		bans[i].comment = htole32(bans[i].comment);
	}
}

/* Makes, in the empty buffer @record, a record that is to lie at offset @at. */
static int make_record(struct kb_buffer *record, u64 at, enum kb_journal_op op,
		       const struct kb_ban_batch *batch)
{
	size_t count = kb_ban_count(batch), size = record_size(count, batch->comments.size);
	struct header *header = kb_buffer_append(record, size);
	u8 *to;

	if (!header)
		return kb_explain(-ENOMEM, nullptr);
	*header = (struct header){
		.op = cpu_to_le32(op),
		.written = cpu_to_le64(bloom_clock_of_day()),
		.count = cpu_to_le32(count),
		.comments_size = cpu_to_le32(batch->comments.size),
	};
	memcpy(header->magic, MAGIC, sizeof(MAGIC));
	to = (u8 *)(header + 1);
	if (count)
		to = mempcpy(to, batch->bans.data, batch->bans.size);
	swap_bytes((struct bloom_ban *)(header + 1), count);
	if (batch->comments.size)
		to = mempcpy(to, batch->comments.data, batch->comments.size);
	put_unaligned_le64(XXH64(header, to - record->data, 0), to);
	put_unaligned_le64(at + size, to + offsetof(struct trailer, end));
	return 0;
}

int kb_journal_make(struct kb_buffer *file, const struct kb_ban_batch *batch)
{
	return make_record(file, 0, KB_JOURNAL_BAN, batch);
}

/* Whether the journal of @size bytes ends with a whole record, and has room for @more bytes. */
static bool takes_more(int fd, u64 size, u64 more)
{
	struct header first;
	__le64 end;

	return size >= record_size(0, 0) && pread(fd, &first, sizeof(first), 0) == sizeof(first) &&
	       pread(fd, &end, sizeof(end), size - sizeof(end)) == sizeof(end) &&
	       le64_to_cpu(end) == size && size_in(&first) <= size &&
	       size + more <= 2 * size_in(&first) + SLACK;
}

static int append(int fd, const char *path, enum kb_journal_op op, const struct kb_ban_batch *batch)
{
	struct kb_buffer record = {};
	struct stat st;
	int err;

	if (fstat(fd, &st))
		return kb_fail_system(path, "read");
	if (!takes_more(fd, st.st_size, record_size(kb_ban_count(batch), batch->comments.size)))
		return 1;
	err = make_record(&record, st.st_size, op, batch);
	if (!err) {
		errno = -kb_transfer(fd, record.data, record.size, st.st_size, true);
		if (errno || fdatasync(fd))
			err = kb_fail_system(path, "write");
	}
	kb_buffer_free(&record);
	return err;
}

int kb_journal_append(const char *path, enum kb_journal_op op, const struct kb_ban_batch *batch)
{
	int fd = kb_open(AT_FDCWD, path, O_RDWR), ret;

	if (fd < 0)
		return errno == ENOENT ? 1 : kb_fail_system(path, "open");
	ret = append(fd, path, op, batch);
	close(fd);
	return ret;
}

/* Returns the size of the undamaged record at @data, or zero. */
static size_t check_record(const u8 *data, size_t left)
{
	struct header header;
	size_t summed;

	if (left < record_size(0, 0))
		return 0;
	memcpy(&header, data, sizeof(header));
	if (memcmp(header.magic, MAGIC, sizeof(MAGIC)) || size_in(&header) > left)
		return 0;
	summed = size_in(&header) - sizeof(struct trailer);
	return XXH64(data, summed, 0) == get_unaligned_le64(data + summed) ? size_in(&header) : 0;
}

/* Takes @elapsed seconds off each ban, drops those that have ended, and returns how many stay. */
static size_t age(struct bloom_ban *bans, size_t count, u64 elapsed)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (bans[i].seconds <= elapsed)
			continue;
		bans[kept] = bans[i];
		bans[kept++].seconds -= elapsed;
	}
	return kept;
}

/* The time since the record was written counts, but a clock that was set back prolongs nothing. */
static int replay(struct bloom_bans *bans, const u8 *record)
{
	struct header header = load_as(struct header, record);
	u64 now = bloom_clock_of_day(), written = le64_to_cpu(header.written);
	size_t count = le32_to_cpu(header.count), size = count * sizeof(struct bloom_ban);
	/* After damage that took bytes out, a record need not be aligned. */
	struct bloom_ban *copy = malloc(size + 1);
	struct bloom_ban_batch batch = { copy, count, (char *)record + sizeof(header) + size,
					 le32_to_cpu(header.comments_size) };
	int err = -EINVAL;

	if (!copy)
		return -ENOMEM;
	swap_bytes(memcpy(copy, record + sizeof(header), size), count);
	if (le32_to_cpu(header.op) == KB_JOURNAL_UNBAN) {
		err = bloom_bans_lift(bans, &batch);
	} else if (le32_to_cpu(header.op) == KB_JOURNAL_BAN) {
		batch.count = age(copy, count, now > written ? (now - written) / NSEC_PER_SEC : 0);
		err = bloom_bans_add(bans, &batch);
	}
	free(copy);
	return err;
}

/*
 * Applies each undamaged record to @bans, or only checks the records if that is NULL. Returns 0,
 * also if the last record was cut short; -EBADMSG if others had to be skipped; or -ENOMEM.
 */
static int walk(const u8 *data, size_t size, struct bloom_bans *bans)
{
	const u8 *at = data, *end = data + size;
	bool skipped = false, damaged = !size;
	size_t len;
	int err;

	while (at && at < end) {
		len = check_record(at, end - at);
		if (!len) {
			/* The first record was synced before the file got its name. */
			damaged |= at == data;
			skipped = true;
			at = memmem(at + 1, end - at - 1, MAGIC, sizeof(MAGIC));
			continue;
		}
		err = bans ? replay(bans, at) : 0;
		if (err == -ENOMEM)
			return err;
		damaged |= skipped || err;
		at += len;
	}
	/* A record ends with the offset of its end. A last one that has it was written whole. */
	if (skipped && size >= sizeof(u64) && get_unaligned_le64(end - sizeof(u64)) == size)
		damaged = true;
	return damaged ? -EBADMSG : 0;
}

static int collect(struct bloom_bans *bans, struct kb_ban_batch *batch)
{
	struct bloom_ban_listing listing;
	const char *comments;
	struct bloom_ban *to;
	u32 most, size;
	int err = 0;

	bloom_ban_listing_start(&listing, bans);
	most = bloom_ban_listing_most(&listing);
	to = kb_buffer_append(&batch->bans, (most + 1UL) * sizeof(*to));
	batch->bans.size = to ? bloom_ban_listing_read(&listing, to, most) * sizeof(*to) : 0;
	size = bloom_ban_listing_comments(&listing, &comments);
	if (!to || (size && kb_buffer_push(&batch->comments, comments, size)))
		err = -ENOMEM;
	bloom_ban_listing_end(&listing);
	return err;
}

/* The records are replayed here, so that the kernel never sees a ban that was lifted later. */
static int read_bans(const struct kb_image *file, struct kb_ban_batch *batch)
{
	struct bloom_bans *bans = bloom_bans_alloc(nullptr);
	int err;

	if (!bans)
		return -ENOMEM;
	err = walk(file->data, file->size, bans);
	if (err != -ENOMEM && collect(bans, batch))
		err = -ENOMEM;
	bloom_bans_put(bans);
	return err;
}

int kb_journal_read(const char *path, struct kb_ban_batch *batch)
{
	struct kb_image file = {};
	int err = kb_file_contents(path, &file);

	if (!err) {
		err = batch ? read_bans(&file, batch) : walk(file.data, file.size, nullptr);
		if (err == -EBADMSG)
			kb_fail(err, "%s: damaged, so bans or unbans may be missing", path);
		else
			kb_explain(err, path);
	}
	free(file.data);
	return err;
}
