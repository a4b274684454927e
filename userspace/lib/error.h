/* SPDX-License-Identifier: MIT */
#ifndef KBLOOM_ERROR_H
#define KBLOOM_ERROR_H

#include "port.h"

/* Each sets this thread's message and returns @err, a negative errno value. */
int kb_fail(int err, const char *format, ...) __printf(2, 3);

/* Adds to the message that is there. */
int kb_add(int err, const char *format, ...) __printf(2, 3);

/* For a system call's errno. */
int kb_fail_system(const char *path, const char *action);

/* For what the core or the module said about @target. Passes a success through. */
int kb_explain(int err, const char *target);

#endif /* KBLOOM_ERROR_H */
