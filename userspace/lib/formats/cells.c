// SPDX-License-Identifier: MIT
/* Feeds a table's lines to libcsv, and collects the cells of each row. */
#include "cells.h"

void kb_row_start(struct kb_row *row, char delimiter)
{
	csv_free(&row->csv);
	csv_init(&row->csv, CSV_STRICT);
	csv_set_delim(&row->csv, delimiter);
	csv_set_blk_size(&row->csv, 16 << 10);
	row->delimiter = delimiter;
	row->open = false;
	row->count = 0;
	for (size_t i = 0; i < KB_MAX_COLUMNS; i++)
		row->cells[i] = text_of("");
}

static void end_cell(void *text, size_t len, void *context)
{
	struct kb_row *row = context;
	void *to;

	if (row->count == KB_MAX_COLUMNS || (!len && row->delimiter == ' '))
		return;
	/* Append one byte more, so that the buffer is allocated even for an empty first cell. */
	to = kb_buffer_append(&row->text, len + 1);
	if (!to) {
		row->failed = true;
		return;
	}
	memcpy(to, text, len);
	row->ends[row->count++] = row->text.size - 1;
}

static void end_row(int terminator, void *context)
{
	struct kb_row *row = context;

	row->open = false;
}

/* Whether a cell of @line starts with a quote. If none does, quotes are ordinary characters. */
static bool has_quoted_cell(struct text line, char delimiter)
{
	const char *quote, *before;

	for (quote = find_any(line, "\""); quote < line.end;
	     quote = find_any((struct text){ quote + 1, line.end }, "\"")) {
		for (before = quote; before > line.at && before[-1] == ' ' && delimiter != ' ';)
			before--;
		if (before == line.at || before[-1] == delimiter)
			return true;
	}
	return false;
}

bool kb_row_split(struct kb_row *row, struct text line)
{
	size_t len = text_len(line), start = 0, i;

	if (!row->open) {
		for (i = 0; i < row->count; i++)
			row->cells[i] = text_of("");
		row->count = 0;
		row->text.size = 0;
		csv_set_quote(&row->csv, has_quoted_cell(line, row->delimiter) ? '"' : '\0');
		/*
		 * libcsv would end a row at a carriage return, and reports no row for a blank line.
		 */
		if (has_any(line, "\r") || !text_len(trim(line)))
			return false;
	}
	row->open = true;
	if (csv_parse(&row->csv, line.at, len, end_cell, end_row, row) < len ||
	    csv_parse(&row->csv, "\n", 1, end_cell, end_row, row) < 1) {
		kb_row_start(row, row->delimiter);
		return false;
	}
	for (i = 0; !row->open && i < row->count; start = row->ends[i++] + 1)
		row->cells[i] = (struct text){ (char *)row->text.data + start,
					       (char *)row->text.data + row->ends[i] };
	return true;
}

void kb_row_free(struct kb_row *row)
{
	csv_free(&row->csv);
	kb_buffer_free(&row->text);
}
