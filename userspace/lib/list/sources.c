// SPDX-License-Identifier: MIT
/* What each source has given to a list. */
#include <search.h>

#include "base/buffer.h"
#include "handle/device.h"
#include "handle/handle.h"
#include "shared/blocklist/list.h"

/* Gives the source of a set that follows @part. Returns 1, or 0 after the last. */
static int next_part(struct kbloom *list, struct bloom_ioc_source *part)
{
	int err;

	if (list->body)
		return bloom_list_next_source(bloom_list_of(list->body), part);
	err = kb_device_call(list->device, BLOOM_IOC_SOURCE_NEXT, list->target, part);
	return err == -ENODATA ? 0 : err < 0 ? err : 1;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct kbloom_source_info *)a)->name,
		      ((const struct kbloom_source_info *)b)->name);
}

/* A source has a part in each set that it gave entries to. @tree finds it by its name. */
static int add_part(struct kb_buffer *order, void **tree, const struct bloom_ioc_source *part)
{
	struct kbloom_source_info *fresh = calloc(1, sizeof(*fresh)), **source = nullptr;

	if (fresh) {
		memcpy(fresh->name, part->source, sizeof(fresh->name));
		source = tsearch(fresh, tree, compare_names);
	}
	if (!source || *source != fresh)
		free(fresh);
	else if (kb_buffer_push(order, source, sizeof(*source)))
		return -ENOMEM;
	if (!source)
		return kb_explain(-ENOMEM, nullptr);

	if (part->verdict == BLOOM_BLOCKED)
		(*source)->blocks += part->entries;
	else
		(*source)->allows += part->entries;
	(*source)->hits += part->hits;
	if (part->loaded)
		(*source)->loaded = part->loaded;
	return 0;
}

int kbloom_each_source(struct kbloom *list,
		       int (*visit)(void *context, const struct kbloom_source_info *source),
		       void *context)
{
	struct kbloom_source_info **source;
	struct bloom_ioc_source part = {};
	struct kb_buffer order = {};
	void *tree = nullptr;
	int ret;

	if (list->readable)
		return kb_explain(-EPROTOTYPE, list->target);
	while ((ret = next_part(list, &part)) > 0) {
		ret = add_part(&order, &tree, &part);
		if (ret)
			break;
	}
	kb_for_each(source, order)
		if (!ret)
			ret = visit(context, *source);
	tdestroy(tree, free);
	kb_buffer_free(&order);
	return ret;
}
