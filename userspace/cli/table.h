/* SPDX-License-Identifier: MIT */
/*
 * Splits text into rows and finds the key in each. After table_open(), a struct table does not
 * change, and any number of threads may call table_split().
 */
#ifndef BLOOMCTL_TABLE_H
#define BLOOMCTL_TABLE_H

#include "input.h"

#define TABLE_OPTIONS	(OPT(FIELD) | OPT(COLUMN) | OPT(CSV) | OPT(DELIMITER))
#define BATCH_ROWS	2048

/**
 * struct table - where keys are
 * @field: the number of their field, from one; zero if a key is a whole line
 * @column: NULL, or the heading of that field; table_open() then sets @field
 * @delimiter: between fields
 * @csv: whether fields may be quoted
 * @narrow: whether rows have one field, so that a blank line is a row
 */
struct table {
	u64 field;
	const char *column;
	char delimiter;
	bool csv;
	bool narrow;
};

/**
 * struct rows - some rows of a run; starts zeroed
 * @batch: the rows' keys, with a dummy key for each row that has none
 * @keyless: how many rows have no key
 * @lines: the lines that the rows take, blank ones between them included
 * @too_long: the length of the last row's key, if it is too long to be one
 * @malformed: whether a row with misplaced quotes follows them
 * @spans: where each row lies in the run, with its line end
 * @keys: for @batch
 * @results: for @batch
 * @has_key: for each row
 * @unquoted: holds the keys of CSV without their quotes
 */
struct rows {
	struct kbloom_batch batch;
	size_t keyless;
	u64 lines;
	size_t too_long;
	bool malformed;
	struct bloom_span spans[BATCH_ROWS];
	struct bloom_span keys[BATCH_ROWS];
	bool results[BATCH_ROWS];
	bool has_key[BATCH_ROWS];
	char unquoted[2 * (BLOOM_MAX_KEY + 1) + INPUT_SLACK];
};

enum status table_from_args(const struct args *args, struct table *table);

/*
 * Opens @path and reads its first block of lines. If --column names the key, *@head and *@lines
 * get the number of bytes and of lines up to the end of the header, with any title above it.
 */
enum status table_open(struct table *table, struct input *input, const char *path, bool live,
		       size_t *head, u64 *lines);

/* Takes the next rows from *@at on, in a run of @size bytes. */
void table_split(const struct table *table, const char *run, size_t size, size_t *at,
		 struct rows *rows);

enum status table_malformed(const char *name, u64 line);

#endif /* BLOOMCTL_TABLE_H */
