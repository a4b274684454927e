// SPDX-License-Identifier: MIT
/*
 * Editing the entries that an operator typed with "block" and "allow". An edit builds their two
 * sets anew. Those sets keep each entry's text in their notes, because a table drops a range that
 * lies within another, and that range must return when the wider one is forgotten.
 */
#include "entry/lines.h"
#include "handle/device.h"
#include "handle/handle.h"
#include "set_builder.h"

#define SOURCE "typed"

/**
 * struct editor - the state of one "block", "allow" or "forget"
 * @parser: reads entries
 * @edit: what to do with them
 * @texts: their canonical texts, sorted
 * @found: for each, whether the list had it
 * @count: how many there are
 * @builder: builds the new set of typed allows, and then that of typed blocks
 * @text: room for one text
 */
struct editor {
	struct kb_parser parser;
	enum kbloom_edit edit;
	struct kb_buffer texts;
	bool *found;
	size_t count;
	struct kb_set_builder builder;
	char text[KBLOOM_ENTRY_SIZE];
};

static struct editor *editor_of(struct kb_parser *parser)
{
	return container_of(parser, struct editor, parser);
}

static int parse(struct editor *editor, const char *text)
{
	return kb_parse_line(&editor->parser, (struct text){ text, text + strlen(text) });
}

static int remember_text(struct kb_parser *parser, const struct kb_entry *entry)
{
	struct editor *editor = editor_of(parser);
	char **slot;

	kb_entry_text(entry, editor->text);
	if (entry->exception && editor->edit == KBLOOM_BLOCK)
		return kb_fail(-EINVAL, "the rule for %.200s is an exception; use allow",
			       editor->text);
	slot = kb_buffer_append(&editor->texts, sizeof(*slot));
	if (slot)
		*slot = strdup(editor->text);
	if (!slot || !*slot)
		return kb_explain(-ENOMEM, NULL);
	editor->count++;
	return 0;
}

static int compare_texts(const void *a, const void *b)
{
	return strcmp(*(char * const *)a, *(char * const *)b);
}

/* A word without a dot is more often another tool's option, as in "timeout 10m", than a name. */
static bool is_bare_word(const char *text)
{
	return *text && !strpbrk(text, ".:/|") && !strstr(text, "\u3002");
}

static int read_entries(struct editor *editor, const char * const *entries, size_t count)
{
	size_t i;
	int ret;

	editor->parser.take = remember_text;
	for (i = 0; i < count; i++) {
		if (editor->edit != KBLOOM_FORGET && is_bare_word(entries[i]))
			return kb_fail(
				-EINVAL,
				"\"%.200s\" is no entry, and entries take no options; end a name of one label with a dot",
				entries[i]);
		ret = parse(editor, entries[i]);
		if (ret == KBLOOM_LINE_AS_URL)
			return kb_fail(-EINVAL,
				       "%.200s has host bits set: write %s, or http://%.200s",
				       entries[i], editor->parser.hint, entries[i]);
		if (ret != KBLOOM_LINE_TAKEN)
			return ret < 0 ?
				       ret :
				       kb_fail(-EINVAL,
					       "\"%.200s\" is not an address, network, range, name, *.name or URL",
					       entries[i]);
	}
	qsort(editor->texts.data, editor->count, sizeof(char *), compare_texts);
	editor->found = calloc(editor->count, sizeof(*editor->found));
	return editor->found ? 0 : kb_explain(-ENOMEM, NULL);
}

static int add_to_builder(struct kb_parser *parser, const struct kb_entry *entry)
{
	return kb_set_builder_add(&editor_of(parser)->builder, entry, 0);
}

static int keep(struct editor *editor, const char *text)
{
	int ret = editor->builder.sources ? 0 : kb_set_builder_add_source(&editor->builder, SOURCE);

	if (ret)
		return ret;
	ret = kb_set_builder_add_note(&editor->builder, text);
	if (ret)
		return ret;
	ret = parse(editor, text);
	return ret > 0 ? kb_explain(-EBADMSG, NULL) : ret;
}

/* Returns whether the edit names @text, and marks the first of its mentions as found. */
static bool mark_found(struct editor *editor, const char *text)
{
	char **texts = (char **)editor->texts.data;
	char **match = bsearch(&text, texts, editor->count, sizeof(*texts), compare_texts);

	if (!match)
		return false;
	while (match > texts && !strcmp(match[-1], text))
		match--;
	editor->found[match - texts] = true;
	return true;
}

static bool is_repeat(const struct editor *editor, size_t i)
{
	char **texts = (char **)editor->texts.data;

	return i && !strcmp(texts[i], texts[i - 1]);
}

static int rebuild(struct editor *editor, const struct bloom_list *old, struct bloom_list *list,
		   unsigned int rank)
{
	const struct bloom_part *notes = old->sets[rank] ? &old->sets[rank]->parts[BLOOM_NOTES] :
							   NULL;
	bool adds = editor->edit == (rank == BLOOM_RANK_TYPED_BLOCK ? KBLOOM_BLOCK : KBLOOM_ALLOW);
	const char *note = notes ? (char *)notes->data : NULL;
	int err = 0;
	size_t i;

	editor->parser.take = add_to_builder;
	while (!err && notes && (note += strlen(note) + 1) < (char *)notes->data + notes->size)
		if (!mark_found(editor, note))
			err = keep(editor, note);
	for (i = 0; !err && adds && i < editor->count; i++)
		if (!is_repeat(editor, i))
			err = keep(editor, ((char **)editor->texts.data)[i]);
	if (err)
		return err;
	return kb_set_builder_finish(&editor->builder, list, rank, 0);
}

static int check_forgotten(const struct editor *editor)
{
	size_t i;

	for (i = 0; editor->edit == KBLOOM_FORGET && i < editor->count; i++)
		if (!editor->found[i] && !is_repeat(editor, i))
			return kb_fail(
				-ENOKEY,
				"%.200s was not typed with block or allow; to overrule a file's entry, allow it",
				((char **)editor->texts.data)[i]);
	return 0;
}

/* Stores @old with the edit applied. */
static int apply(struct editor *editor, struct kbloom *handle, struct bloom_list *old)
{
	struct bloom_list *list = bloom_list_alloc(NULL);
	int err;

	if (!list)
		return kb_explain(-ENOMEM, NULL);
	memset(editor->found, 0, editor->count);
	bloom_list_share(list, old, false);
	err = rebuild(editor, old, list, BLOOM_RANK_TYPED_ALLOW);
	if (!err)
		err = rebuild(editor, old, list, BLOOM_RANK_TYPED_BLOCK);
	if (!err)
		err = check_forgotten(editor);
	if (!err)
		err = kb_explain(bloom_random(&list->stamp, sizeof(list->stamp)), NULL);
	if (!err && handle->body)
		err = kb_draft_commit(&handle->draft, &list->body);
	else if (!err)
		err = kb_device_load(handle->device, handle->target, &list->body, BLOOM_LOAD_TYPED,
				     old->stamp);
	list->body.ops->free(&list->body);
	return err;
}

/* A file is locked while it is edited. In the kernel, an edit that loses a race starts again. */
static int edit_list(struct editor *editor, struct kbloom *handle)
{
	struct bloom_body *typed;
	int err;

	if (handle->readable)
		return kb_explain(-EPROTOTYPE, handle->target);
	if (handle->body)
		return apply(editor, handle, bloom_list_of(handle->body));
	do {
		err = kb_device_save(handle->device, handle->target, BLOOM_LOAD_TYPED, &typed);
		if (err)
			break;
		err = apply(editor, handle, bloom_list_of(typed));
		typed->ops->free(typed);
	} while (err == -EAGAIN);
	return err;
}

int kbloom_edit(const char *target, enum kbloom_edit edit, const char *const *entries, size_t count)
{
	struct editor *editor = count ? calloc(1, sizeof(*editor)) : NULL;
	struct kbloom *handle = NULL;
	int err;

	if (!editor)
		return count ? kb_explain(-ENOMEM, NULL) : 0;
	editor->edit = edit;
	editor->parser.verbatim = true;
	err = read_entries(editor, entries, count);
	if (!err)
		err = kbloom_open(&handle, target, KBLOOM_WRITE);
	if (!err)
		err = edit_list(editor, handle);

	kbloom_close(handle);
	while (editor->count--)
		free(((char **)editor->texts.data)[editor->count]);
	kb_buffer_free(&editor->texts);
	kb_set_builder_free(&editor->builder);
	free(editor->found);
	free(editor);
	return err;
}
