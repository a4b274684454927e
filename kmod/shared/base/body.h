/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * A body is the contents of a filter or a blocklist, whether in the kernel, in a file or in memory.
 * It is embedded in struct bloom_filter and struct bloom_list, and code that serves both goes
 * through its operations. Those may sleep, and take what locks they need.
 */
#ifndef BLOOM_BASE_BODY_H
#define BLOOM_BASE_BODY_H

#include "port.h"

/**
 * struct bloom_body - what all contents have in common
 * @ops: the operations of its type
 * @damaged: whether it is a stand-in for contents that could not be restored; images omit this
 * @res: its memory, locks and references
 */
struct bloom_body {
	const struct bloom_body_ops *ops;
	bool damaged;
	struct bloom_resources res;
};

struct bloom_stream;

/**
 * struct bloom_body_ops - operations on a body; all may sleep
 * @free: frees it, once nobody can reach it
 * @describe: fills in the fields that are cheap to find, but not the handle's name and counters
 * @survey: adds the fields that take a pass over the contents: keys, fill and predicted error
 * @save: writes its image
 * @load: reads the payload of an image of @kind; returns a new body or an error pointer
 * @inherit: if not NULL, shares with a new body the parts of @old that @mode keeps
 * @clone: with @inherit, returns a new body that shares the contents of @body, or NULL
 */
struct bloom_body_ops {
	void (*free)(struct bloom_body *body);
	void (*describe)(struct bloom_body *body, struct bloom_info *info);
	int (*survey)(struct bloom_body *body, struct bloom_info *info);
	int (*save)(struct bloom_body *body, struct bloom_stream *stream);
	struct bloom_body *(*load)(struct bloom_stream *stream, u32 kind,
				   struct bloom_charge *charge);
	int (*inherit)(struct bloom_body *body, struct bloom_body *old, enum bloom_load_mode mode,
		       u64 stamp);
	struct bloom_body *(*clone)(struct bloom_body *body, struct bloom_charge *charge);
};

static inline int bloom_body_describe(struct bloom_body *body, struct bloom_info *info,
				      bool survey)
{
	body->ops->describe(body, info);
	return survey ? body->ops->survey(body, info) : 0;
}

/*
 * Readies @body to replace @old. With BLOOM_LOAD_FEED a blocklist takes over the typed entries.
 * With BLOOM_LOAD_TYPED it takes the rest, or returns -EAGAIN if @old no longer has @stamp.
 * Returns -EPROTOTYPE if the types differ, or if theirs has no such mode.
 */
int bloom_body_inherit(struct bloom_body *body, struct bloom_body *old, enum bloom_load_mode mode,
		       u64 stamp);

/* Whether @name, which need not be terminated, is a valid name for an object in the kernel. */
bool bloom_name_valid(const char name[BLOOM_NAME_SIZE]);

#endif /* BLOOM_BASE_BODY_H */
