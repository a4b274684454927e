// SPDX-License-Identifier: MIT
/* From the lines of files to a blocklist. */
#include "handle.h"
#include "parser.h"
#include "pile.h"

/**
 * struct kbloom_loader - a list being read
 * @parser: of the present file
 * @options: for all files
 * @piles: the entries by rank
 * @source: the present file's name
 * @entered: the ranks to which it has given entries
 * @allows: whether it is the file of allows
 * @lines: lines of it so far
 * @dump_rank: in a dump, the rank of the entries that follow; else zero
 */
struct kbloom_loader {
	struct kb_parser parser;
	struct kbloom_list_options options;
	struct kb_pile piles[BLOOM_RANKS];
	char source[BLOOM_SOURCE_SIZE];
	u32 entered;
	bool allows;
	u64 lines;
	unsigned int dump_rank;
};

static int take_entry(struct kb_parser *parser, const struct kb_entry *entry)
{
	struct kbloom_loader *loader = container_of(parser, struct kbloom_loader, parser);
	unsigned int rank = ((loader->dump_rank ?: BLOOM_RANK_BLOCK) | 1) - entry->exception;
	int err;

	if (loader->allows)
		rank = BLOOM_RANK_ALLOW_FILE;
	if (unlikely(!(loader->entered >> rank & 1))) {
		err = kb_pile_source(&loader->piles[rank], loader->source);
		if (err)
			return err;
		loader->entered |= 1U << rank;
	}
	return kb_pile_add(&loader->piles[rank], entry);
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
	kbloom_loader_file(*loader, "", false);
	return 0;
}

void kbloom_loader_file(struct kbloom_loader *loader, const char *name, bool allows)
{
	size_t len = strlen(name), excess = len - min_t(size_t, len, BLOOM_SOURCE_SIZE - 1);
	char *c;

	/* Verdicts print the name as a field of a line. */
	for (c = strcpy(loader->source, name + excess); *c; c++)
		*c = (u8)*c < ' ' || *c == 127 ? '?' : *c;

	memset(&loader->parser, 0, offsetof(struct kb_parser, url));
	loader->parser.take = take_entry;
	loader->parser.subdomains = loader->options.subdomains;
	loader->parser.keep_private = loader->options.keep_private || allows;
	loader->allows = allows;
	loader->entered = 0;
	loader->lines = 0;
	loader->dump_rank = 0;
}

/* A dump's entries have been judged once, and are read as they were written. */
static void read_dump_remark(struct kbloom_loader *loader, struct text line)
{
	unsigned int rank;

	line = trim(line);
	if (loader->lines == 1 && equals(line, KB_DUMP_HEADER)) {
		loader->parser.verbatim = true;
		loader->parser.subdomains = false;
	} else if (loader->parser.verbatim && skip(&line, KB_DUMP_RANK) && text_len(line) < 3) {
		rank = atoi(strndupa(line.at, text_len(line)));
		if (rank > BLOOM_RANK_ALLOW_FILE + 1 && rank < BLOOM_RANKS)
			loader->dump_rank = rank;
	}
}

int kbloom_loader_line(struct kbloom_loader *loader, const char *text, size_t len)
{
	struct text line = { text, text + len };
	int outcome = kb_parse_line(&loader->parser, line);

	loader->lines++;
	if (outcome == KBLOOM_LINE_BLANK)
		read_dump_remark(loader, line);
	return outcome;
}

const char *kbloom_loader_hint(const struct kbloom_loader *loader)
{
	return loader->parser.hint;
}

int kbloom_loader_finish(struct kbloom_loader *loader, struct kbloom **handle)
{
	struct bloom_list *list = bloom_list_alloc(NULL);
	unsigned int rank;
	int err = 0;

	*handle = NULL;
	if (!list)
		return kb_explain(-ENOMEM, NULL);
	list->loaded = bloom_clock_of_day() / NSEC_PER_SEC;
	list->error = loader->options.error;
	for (rank = 0; !err && rank < BLOOM_RANKS; rank++)
		err = kb_pile_finish(&loader->piles[rank], list, rank,
				     rank == BLOOM_RANK_BLOCK ? list->error : 0);
	if (!err)
		return kb_adopt(handle, &list->body);
	list->body.ops->free(&list->body);
	return err;
}

void kbloom_loader_free(struct kbloom_loader *loader)
{
	unsigned int rank;

	for (rank = 0; loader && rank < BLOOM_RANKS; rank++)
		kb_pile_free(&loader->piles[rank]);
	free(loader);
}
