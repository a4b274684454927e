/* SPDX-License-Identifier: MIT */
/* Splits a table's lines into cells, with libcsv. A row belongs to one thread. */
#ifndef KBLOOM_FORMATS_CELLS_H
#define KBLOOM_FORMATS_CELLS_H

#include <csv.h>

#include "columns.h"

/**
 * struct kb_row - a row; starts zeroed
 * @csv: the parser
 * @delimiter: between cells; a run of blanks counts as one
 * @open: whether a quoted cell continues on the next line
 * @failed: whether memory ran out
 * @text: holds the cells
 * @ends: where each ends in it
 * @count: how many cells there are, up to KB_MAX_COLUMNS
 * @cells: the cells, once the row is whole; those after @count are empty
 */
struct kb_row {
	struct csv_parser csv;
	char delimiter;
	bool open;
	bool failed;
	struct kb_buffer text;
	size_t ends[KB_MAX_COLUMNS];
	size_t count;
	struct text cells[KB_MAX_COLUMNS];
};

/* Prepares @row for lines with @delimiter, and drops any unfinished row. */
void kb_row_start(struct kb_row *row, char delimiter);

/* Reads a row, or the next line of an open one. Returns false if its quotes are misplaced. */
[[nodiscard]] bool kb_row_split(struct kb_row *row, struct text line);
void kb_row_free(struct kb_row *row);

#endif /* KBLOOM_FORMATS_CELLS_H */
