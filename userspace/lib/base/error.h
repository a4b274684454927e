/* SPDX-License-Identifier: MIT */
/* Each thread has one message, which kbloom_error() returns. These functions write it. */
#ifndef KBLOOM_BASE_ERROR_H
#define KBLOOM_BASE_ERROR_H

#include "port.h"

/* Sets the message and returns @err, a negative errno value. */
int kb_fail(int err, const char *format, ...) __printf(2, 3);

/* Appends to the message and returns @err. */
int kb_add(int err, const char *format, ...) __printf(2, 3);

/* After a system call has failed: sets "PATH: cannot ACTION: cause" and returns -errno. */
int kb_fail_system(const char *path, const char *action);

/*
 * Returns @err. If it is negative, sets the message to what it means from the shared code or the
 * module, after the name @target.
 */
int kb_explain(int err, const char *target);

#endif /* KBLOOM_BASE_ERROR_H */
