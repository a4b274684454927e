/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* A body is the contents behind a name or in a file. */
#ifndef BLOOM_CORE_BODY_H
#define BLOOM_CORE_BODY_H

#include "port.h"

/**
 * struct bloom_body - what all contents have in common
 * @ops: the operations of its type
 * @damaged: whether it only stands in for contents that were lost; no image keeps this
 * @host: locks, and who pays for the memory
 */
struct bloom_body {
	const struct bloom_body_ops *ops;
	bool damaged;
	struct bloom_host host;
};

struct bloom_stream;

/**
 * struct bloom_body_ops - operations on a body; all may sleep
 * @free: frees it, once nobody can reach it
 * @describe: fills in what the contents, rather than the name, decide
 * @survey: then adds what takes a pass over them: keys, fill and predicted error
 * @save: writes its image
 * @maintain: does the slow work that bloom_host_kick() asked for
 */
struct bloom_body_ops {
	void (*free)(struct bloom_body *body);
	void (*describe)(struct bloom_body *body, struct bloom_info *info);
	int (*survey)(struct bloom_body *body, struct bloom_info *info);
	int (*save)(struct bloom_body *body, struct bloom_stream *stream);
	int (*maintain)(struct bloom_body *body);
};

static inline int bloom_body_describe(struct bloom_body *body, struct bloom_info *info,
				      bool survey)
{
	body->ops->describe(body, info);
	return survey ? body->ops->survey(body, info) : 0;
}

/* Whether @name, which need not be terminated, may name something in the kernel. */
bool bloom_name_valid(const char name[BLOOM_NAME_SIZE]);

#endif /* BLOOM_CORE_BODY_H */
