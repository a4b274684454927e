// SPDX-License-Identifier: MIT
/* The loader sorts the entries of its sources into ranks, and builds a blocklist from them. */
#include "formats/format.h"
#include "handle/handle.h"
#include "pending.h"
#include "repeats.h"
#include "set_builder.h"

/**
 * struct file - a source that the loader has met
 * @name: its name, as verdicts show it
 * @tags: its tag in the builder of each rank, plus one; zero until it has entries there
 */
struct file {
	char name[BLOOM_SOURCE_SIZE];
	u32 tags[BLOOM_RANKS];
};

/**
 * struct kbloom_loader - a list being read
 * @parser: of the present file
 * @options: for all files
 * @builders: the entries by rank
 * @pending: the entries whose rank is not known yet
 * @files: struct file
 * @error: the failure of kbloom_loader_file(), which cannot return one
 * @repeats: finds the repeated entries of the present file
 * @report: on the present file
 */
struct kbloom_loader {
	struct kb_parser parser;
	struct kbloom_list_options options;
	struct kb_set_builder builders[BLOOM_RANKS];
	struct kb_pending pending;
	struct kb_buffer files;
	int error;
	struct kb_repeats repeats;
	struct kbloom_report report;
};

static struct kbloom_loader *loader_of(struct kb_parser *parser)
{
	return container_of(parser, struct kbloom_loader, parser);
}

static struct file *file_at(const struct kbloom_loader *loader, u32 number)
{
	return (struct file *)loader->files.data + number;
}

static int enter_builder(struct kb_set_builder *builder, struct file *file, u32 rank)
{
	file->tags[rank] = builder->sources + 1;
	builder->tallied = true;
	return kb_set_builder_add_source(builder, file->name);
}

static inline int place(void *context, const struct kb_entry *entry, u32 number, u32 rank)
{
	struct kbloom_loader *loader = context;
	struct file *file = file_at(loader, number);
	int err;

	if (unlikely(!file->tags[rank])) {
		err = enter_builder(&loader->builders[rank], file, rank);
		if (err)
			return err;
	}
	return kb_set_builder_add(&loader->builders[rank], entry, file->tags[rank] - 1);
}

static int take_entry(struct kb_parser *parser, const struct kb_entry *entry)
{
	struct kbloom_loader *loader = loader_of(parser);
	/* Ranks come in pairs, of which the even one allows and the odd one blocks. */
	u32 rank = (parser->rank | 1) - entry->exception;

	if (kb_is_repeat(&loader->repeats, entry, parser->rule + 4 * rank + parser->precedence))
		return 0;
	if (parser->allows)
		return parser->precedence == KB_REDIRECT ? 0 :
		       place(loader, entry, parser->file, BLOOM_RANK_ALLOW_FILE);
	if ((parser->rule || parser->precedence) && !parser->verbatim)
		return kb_pending_add(&loader->pending, parser, entry);
	return place(loader, entry, parser->file, rank);
}

/* Only a sample of the entries is checked for repeats (repeats.h); the rest are added in bulk. */
static int take_ipv4(struct kb_parser *parser, const struct kb_ipv4_range *ranges, size_t count)
{
	struct kbloom_loader *loader = loader_of(parser);
	u32 tag = file_at(loader, parser->file)->tags[BLOOM_RANK_BLOCK] - 1;
	size_t step;
	int err = 0;

	for (; count && !err; ranges += step, count -= step) {
		step = kb_repeats_skip(&loader->repeats, count);
		if (step) {
			err = kb_set_builder_add_ipv4(&loader->builders[BLOOM_RANK_BLOCK], ranges,
						      step, tag);
			continue;
		}
		step = 1;
		err = take_entry(parser, &(struct kb_entry){
			.range = { BLOOM_IPV4(ranges->first), BLOOM_IPV4(ranges->last) },
		});
	}
	return err;
}

static int cancel_rule(struct kb_parser *parser, u64 rule)
{
	struct kbloom_loader *loader = loader_of(parser);

	if (kb_is_repeat(&loader->repeats, &(struct kb_entry){}, rule))
		return 0;
	return kb_pending_cancel(&loader->pending, rule);
}

static int start_file(struct kbloom_loader *loader, const char *name, bool allows)
{
	size_t len = strlen(name), excess = len - min_t(size_t, len, BLOOM_SOURCE_SIZE - 1);
	size_t number = loader->files.size / sizeof(struct file);
	struct kb_parser *parser = &loader->parser;
	struct file file = {};
	char *c;

	if (number == BLOOM_MAX_SOURCES)
		return kb_fail(-E2BIG, "too many files: a list has 65,536 at most");
	/* Verdicts print the name as a field of a line, so it must have no control character. */
	for (c = strcpy(file.name, name + excess); *c; c++)
		*c = (u8)*c < ' ' || *c == 127 ? '?' : *c;

	memset(parser, 0, offsetof(struct kb_parser, url));
	parser->take = take_entry;
	parser->cancel = cancel_rule;
	parser->file = number;
	parser->rank = BLOOM_RANK_BLOCK;
	parser->at_start = true;
	parser->subdomains = loader->options.subdomains;
	parser->keep_private = loader->options.keep_private || allows;
	parser->keep_wide = allows;
	parser->allows = allows;
	kb_repeats_reset(&loader->repeats);
	return kb_buffer_push(&loader->files, &file, sizeof(file));
}

int kbloom_loader_new(struct kbloom_loader **loader, const struct kbloom_list_options *options)
{
	*loader = NULL;
	if (options->error &&
	    (options->error < BLOOM_MIN_ERROR || options->error > BLOOM_MAX_ERROR))
		return kb_fail(-EINVAL, "the error must be between 1e-12 and 0.5");
	*loader = calloc(1, sizeof(**loader));
	if (!*loader)
		return kb_explain(-ENOMEM, NULL);
	(*loader)->options = *options;
	return 0;
}

int kbloom_loader_read(struct kbloom_loader *loader, const struct kbloom_source *source,
		       const struct kbloom_report **report)
{
	int err = start_file(loader, source->name, source->allows);
	struct file *file;

	*report = &loader->report;
	if (err)
		return err;
	file = file_at(loader, loader->parser.file);
	loader->report = (struct kbloom_report){ .name = file->name };
	loader->parser.keep_wide |= source->keep_wide;

	/* The guard must find a source among the blocks even if it has lost them all. */
	if (!source->allows) {
		err = enter_builder(&loader->builders[BLOOM_RANK_BLOCK], file, BLOOM_RANK_BLOCK);
		loader->parser.take_ipv4 = take_ipv4;
	}
	if (err)
		return err;
	return kb_read_source(source, &loader->parser, &loader->report);
}

void kbloom_loader_file(struct kbloom_loader *loader, const char *name, bool allows)
{
	if (!loader->error)
		loader->error = start_file(loader, name, allows);
}

int kbloom_loader_line(struct kbloom_loader *loader, const char *text, size_t len)
{
	int outcome;

	if (!loader->files.size)
		kbloom_loader_file(loader, "", false);
	if (loader->error)
		return loader->error;
	outcome = kb_parse_line(&loader->parser, (struct text){ text, text + len });
	loader->parser.at_start = false;

	/* Callers index arrays with the outcome, so it stays within the range that they know. */
	if (outcome == KBLOOM_LINE_PUBLIC_SUFFIX)
		return KBLOOM_LINE_TOO_WIDE;
	return outcome == KBLOOM_LINE_LOST_EXCEPTION ? KBLOOM_LINE_UNSUPPORTED : outcome;
}

const char *kbloom_loader_hint(const struct kbloom_loader *loader)
{
	return loader->parser.hint;
}

int kbloom_loader_finish(struct kbloom_loader *loader, struct kbloom **handle)
{
	struct bloom_list *list;
	unsigned int rank;
	int err;

	*handle = NULL;
	if (loader->error)
		return loader->error;
	kb_repeats_reset(&loader->repeats);
	err = kb_pending_resolve(&loader->pending, place, loader);
	kb_pending_free(&loader->pending);
	if (err)
		return err;

	list = bloom_list_alloc(NULL);
	if (!list)
		return kb_explain(-ENOMEM, NULL);
	list->loaded = bloom_clock_of_day() / NSEC_PER_SEC;
	list->error = loader->options.error;
	for (rank = 0; !err && rank < BLOOM_RANKS; rank++)
		err = kb_set_builder_finish(&loader->builders[rank], list, rank,
				     rank == BLOOM_RANK_BLOCK ? list->error : 0);
	if (!err)
		return kb_adopt(handle, &list->body);
	list->body.ops->free(&list->body);
	return err;
}

void kbloom_loader_free(struct kbloom_loader *loader)
{
	unsigned int rank;

	if (!loader)
		return;
	for (rank = 0; rank < BLOOM_RANKS; rank++)
		kb_set_builder_free(&loader->builders[rank]);
	kb_pending_free(&loader->pending);
	kb_repeats_reset(&loader->repeats);
	kb_buffer_free(&loader->files);
	free(loader);
}
