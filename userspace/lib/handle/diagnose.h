/* SPDX-License-Identifier: MIT */
/* Explains why the module cannot be reached or refuses an ioctl, in this thread's message. */
#ifndef KBLOOM_HANDLE_DIAGNOSE_H
#define KBLOOM_HANDLE_DIAGNOSE_H

#define KB_DEVICE	"/dev/bloom"
#define KB_MODULE	"/sys/module/bloom"

/* Sets the message after opening the device has failed with errno, and returns an error. */
int kb_explain_no_device(void);

/* As kb_explain(), but also says if the loaded module's version may be the cause. */
int kb_explain_ioctl(int err, const char *name);

#endif /* KBLOOM_HANDLE_DIAGNOSE_H */
