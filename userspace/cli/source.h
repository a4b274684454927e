/* SPDX-License-Identifier: MIT */
/* Gives a command its keys in batches, from operands or from text. For the main thread only. */
#ifndef BLOOMCTL_SOURCE_H
#define BLOOMCTL_SOURCE_H

#include "cli.h"

/**
 * struct sink - what a command does with its keys
 * @take: handles one batch, whose results it may use
 * @live: whether to pass keys on as they arrive
 */
struct sink {
	enum status (*take)(struct sink *sink, struct kbloom_batch *batch);
	bool live;
};

/* The keys are the operands after the first or, without any, standard input. */
enum status read_keys(const struct args *args, struct sink *sink);

/* The same where the operands name files. */
enum status read_key_files(const struct args *args, struct sink *sink);

#endif /* BLOOMCTL_SOURCE_H */
