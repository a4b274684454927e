/* SPDX-License-Identifier: MIT */
/*
 * The swaps that a kept folder has yet to see. Were one name of a swapped pair saved without the
 * other, the folder would hold one list twice and lose the second. So a swap notes its names in a
 * file under /run before it acts, and every save writes the names that are noted. The file's lock
 * also keeps a swap from falling in the middle of a save.
 *
 * Nothing here fails: whoever cannot write that file cannot have a folder kept either.
 */
#ifndef KBLOOM_STATE_SWAPS_H
#define KBLOOM_STATE_SWAPS_H

/* Waits for the lock. Returns the file, or -1, which the other functions accept. */
[[nodiscard]] int kb_swaps_lock(void);
void kb_swaps_unlock(int swaps);

/* Does nothing unless a folder is kept. */
void kb_swaps_note(int swaps, const char *name);
bool kb_swaps_has(int swaps, const char *name);

/* Forgets the names if @saved, the folder that now has them, is the one that is kept. */
void kb_swaps_forget(int swaps, const char *saved);

#endif /* KBLOOM_STATE_SWAPS_H */
