/* SPDX-License-Identifier: MIT */
/*
 * A list's bans are saved in a journal, NAME.bans. Its first record has all the bans that were in
 * force when it was written, and each later one has one command's bans or unbans. So a command
 * appends a record and syncs it, whatever the number of bans. docs/format.md has the layout.
 *
 * A record ends with the size of the file up to there. If a power cut has torn the last record, the
 * next writer sees that and starts a new journal, as it does once the later records outweigh the
 * first. So the file stays in proportion to the bans, and only its end can be torn.
 *
 * The caller holds the folder's lock. A call that fails sets this thread's message.
 */
#ifndef KBLOOM_STATE_JOURNAL_H
#define KBLOOM_STATE_JOURNAL_H

#include "list/ban_batch.h"

enum kb_journal_op : u32 {
	KB_JOURNAL_BAN = 1,
	KB_JOURNAL_UNBAN,
};

/* Makes a whole journal of @batch in the empty buffer @file. */
[[nodiscard]] int kb_journal_make(struct kb_buffer *file, const struct kb_ban_batch *batch);

/* Returns 0 once the record is on the disk, or 1 if the caller must start a new journal instead. */
[[nodiscard]] int kb_journal_append(const char *path, enum kb_journal_op op,
				    const struct kb_ban_batch *batch);

/*
 * Fills the empty @batch, unless it is NULL, with the bans that are still in force. A torn end is
 * no error. Other damage gives -EBADMSG, and @batch then has what the undamaged records say.
 */
[[nodiscard]] int kb_journal_read(const char *path, struct kb_ban_batch *batch);

#endif /* KBLOOM_STATE_JOURNAL_H */
