// SPDX-License-Identifier: MIT
/*
 * CSV and other delimited tables: finds the delimiter, the header and the columns, and reads rows.
 */
#include "cells.h"

/* The header is among this many of the first rows, or of the comments before them. */
constexpr size_t FIRST_ROWS = 20;
constexpr u64 MAX_ROW_LINES = 1000;

/**
 * struct table - a table being read
 * @reader: of its source
 * @row: the current row
 * @first_row: the index in the sample of the first row of data
 * @first_line: the number of that line
 * @header: the line of headings, or an empty one
 * @commented: whether that line is a comment
 * @width: the number of columns
 * @columns: what each holds
 * @plan: how a row gives entries
 * @row_lines: how many lines the current row has so far
 */
struct table {
	const struct kb_reader *reader;
	struct kb_row row;
	size_t first_row;
	u64 first_line;
	struct text header;
	bool commented;
	size_t width;
	struct kb_column columns[KB_MAX_COLUMNS];
	struct kb_plan plan;
	u64 row_lines;
};

static bool names_columns(const struct table *table)
{
	return table->reader->source->columns || table->reader->source->fields;
}

/* Splits one line of the sample by itself. */
static bool split_whole(struct table *table, struct text line)
{
	if (table->row.open)
		kb_row_start(&table->row, table->row.delimiter);
	return kb_row_split(&table->row, line) && !table->row.open;
}

/* Until a header shows that it is a table, the source may be a plain list with remarks. */
static bool split(struct table *table, struct text line)
{
	if (!text_len(table->header) && !has_any(line, "\"") && table->row.delimiter != '\t')
		line = without_remark(line);
	return split_whole(table, line);
}

static bool has_entry(const struct kb_row *row)
{
	for (size_t i = 0; i < row->count; i++)
		if (kb_is_entry(kb_cell_kind(row->cells[i])))
			return true;
	return false;
}

/* Returns how many of the sample's lines are rows of several cells, with an entry among them. */
static size_t try_delimiter(struct table *table, char delimiter)
{
	const struct kb_sample *sample = &table->reader->sample;
	size_t rows = 0;

	kb_row_start(&table->row, delimiter);
	for (size_t i = 0; i < sample->count; i++)
		rows += memchr(sample->lines[i].at, delimiter, text_len(sample->lines[i])) &&
			split(table, sample->lines[i]) && table->row.count > 1 &&
			has_entry(&table->row);
	return rows;
}

static size_t find_delimiter(struct table *table)
{
	const char given[] = { table->reader->source->delimiter, '\0' };
	const char *delimiter = *given ? given : "\t,;| ";
	char best = *given ? *given : ',';
	size_t most = 0, rows;

	for (; *delimiter; delimiter++) {
		rows = try_delimiter(table, *delimiter);
		/* Blanks are in many cells, and so must do far better than a real delimiter. */
		if (rows > (*delimiter == ' ' ? 2 * most : most)) {
			most = rows;
			best = *delimiter;
		}
	}
	kb_row_start(&table->row, best);
	return most;
}

static bool is_header(struct table *table, struct text line)
{
	const char *names = table->reader->source->columns;
	const struct kb_row *row = &table->row;
	bool telling = false;

	if (!split_whole(table, line))
		return false;
	for (size_t i = 0; i < row->count; i++)
		telling |= names ? is_listed(row->cells[i], names) :
			   kb_heading_says(row->cells[i]) & (KB_SAYS_ENTRY | KB_SAYS_START);
	return telling && (names || !has_entry(row));
}

/* abuse.ch and others put the header in a comment, which must have a heading for each column. */
static void find_commented_header(struct table *table)
{
	const struct kb_reader *reader = table->reader;
	struct text rest = { reader->unread.at, reader->sample.lines[table->first_row].at }, line;

	while (text_len(rest)) {
		line = trim(next_field(&rest, "\n"));
		while (text_len(line) && is_among(*line.at, "#!; "))
			line.at++;
		if (text_len(line) < 4096 && is_header(table, line) &&
		    table->row.count == table->width) {
			table->header = line;
			table->commented = true;
		}
	}
}

static bool is_data(struct table *table, struct text line)
{
	return split(table, line) && has_entry(&table->row);
}

static void find_header(struct table *table)
{
	const struct kb_sample *sample = &table->reader->sample;
	size_t rows = min_t(size_t, sample->count, FIRST_ROWS), i, cells = 0;

	while (table->first_row < rows && !is_data(table, sample->lines[table->first_row]))
		table->first_row++;
	table->width = table->row.count;

	/* A title may mention addresses too, but has fewer cells than the header below it. */
	for (i = 0; i < rows && i <= table->first_row + 2; i++) {
		if (!is_header(table, sample->lines[i]) || table->row.count < cells ||
		    (2 * table->row.count <= table->width && !table->reader->source->columns) ||
		    (i > table->first_row && (cells || table->row.count <= table->width)))
			continue;
		table->header = sample->lines[i];
		cells = table->row.count;
		table->first_line = sample->numbers[i] + 1;
	}
	if (cells) {
		for (table->first_row = 0; table->first_row < sample->count &&
		     sample->numbers[table->first_row] < table->first_line;)
			table->first_row++;
		table->width = cells;
		return;
	}
	if (table->first_row == rows || table->row.delimiter == ' ')
		return;
	find_commented_header(table);

	/*
	 * A row just above the data, with as many cells, is a header even if none of its words is
	 * known. The source is then a table, and not a plain list.
	 */
	if (table->first_row && !table->commented &&
	    split(table, sample->lines[table->first_row - 1]) && table->row.count == table->width &&
	    text_len(table->row.cells[1])) {
		table->header = sample->lines[table->first_row - 1];
		table->first_line = sample->numbers[table->first_row];
	}
}

#define for_each_sample_row(table)							\
	for (size_t nth = (table)->first_row; nth < (table)->reader->sample.count; nth++)	\
		if (split(table, (table)->reader->sample.lines[nth]))

/*
 * Returns a column's kind from the @counts of its cells' kinds. Entries must be the majority, since
 * a column of text may have a few cells that look like them; under a heading such as "ip", one
 * entry is enough.
 */
static enum kb_cell kind_of_column(const u16 counts[static KB_CELL_KINDS], u16 heading)
{
	size_t others = counts[KB_CELL_NUMBER] + counts[KB_CELL_TEXT] + counts[KB_CELL_SUBPATH] +
			counts[KB_CELL_PATH];
	enum kb_cell kind, best = KB_CELL_NAME;
	size_t entries = 0;

	for (kind = KB_CELL_NAME; kind < KB_CELL_KINDS; kind++) {
		entries += counts[kind];
		best = counts[kind] > counts[best] ? kind : best;
	}
	if (entries > (kb_is_telling(heading) ? 0 : others))
		return best == KB_CELL_ADDRESS && counts[KB_CELL_NETWORK] ? KB_CELL_NETWORK : best;
	if (counts[KB_CELL_PATH] > counts[KB_CELL_TEXT])
		return KB_CELL_PATH;
	if (counts[KB_CELL_SUBPATH] > counts[KB_CELL_TEXT])
		return KB_CELL_SUBPATH;
	if (!others)
		return KB_CELL_EMPTY;
	return counts[KB_CELL_TEXT] > counts[KB_CELL_NUMBER] ? KB_CELL_TEXT : KB_CELL_NUMBER;
}

static void describe_columns(struct table *table)
{
	u16 counts[KB_MAX_COLUMNS][KB_CELL_KINDS] = {};
	struct kb_column *columns = table->columns;
	size_t i;

	if (split(table, table->header))
		for (i = 0; i < table->row.count; i++)
			columns[i].heading = kb_heading_says(table->row.cells[i]);
	for_each_sample_row(table) {
		if (!text_len(table->header))
			table->width = max_t(size_t, table->width, table->row.count);
		for (i = 0; i < table->row.count; i++)
			counts[i][kb_cell_kind(table->row.cells[i])]++;
	}
	for (i = 0; i < table->width; i++)
		columns[i].kind = kind_of_column(counts[i], columns[i].heading);
}

/*
 * Whether two columns of addresses can be the starts and ends of ranges: none runs backwards and,
 * with @must_align, most are single addresses or cover whole blocks of four.
 */
static bool holds_ranges(struct table *table, size_t start, size_t end, bool must_align)
{
	struct bloom_range first, last;
	size_t rows = 0, aligned = 0;

	for_each_sample_row(table) {
		if (!kb_read_range(table->row.cells[start], &first) ||
		    !kb_read_range(table->row.cells[end], &last))
			continue;
		if (bloom_addr_less(last.first, first.first))
			return false;
		rows++;
		aligned += (!(first.first.lo & 3) && (last.first.lo & 3) == 3) ||
			   bloom_addr_equal(first.first, last.first);
	}
	return !must_align || 2 * aligned > rows;
}

/*
 * Whether the numbers in @column make networks of the addresses in the column @address: as sizes
 * with @as_sizes, and otherwise as prefix lengths. Every address must be aligned to its network.
 */
static bool holds_extents(struct table *table, size_t address, size_t column, bool as_sizes)
{
	struct bloom_range range;
	bool wide = false;
	u64 number, bits;

	for_each_sample_row(table) {
		if (!kb_read_range(table->row.cells[address], &range))
			continue;
		if (!read_number(table->row.cells[column], as_sizes ? U32_MAX : 128, &number) ||
		    !number)
			return false;
		bits = as_sizes ? 128 - __ffs64(number) :
				  number + (bloom_addr_is_ipv4(range.first) ? 96 : 0);
		if (bits > 128 ||
		    !bloom_addr_equal(bloom_network(range.first, bits).first, range.first))
			return false;
		wide |= bits < (as_sizes ? 121 : 128);
	}
	return wide;
}

/* Whether any column of numbers could be the size or the prefix length of each address. */
static bool may_be_networks(struct table *table, size_t address)
{
	for (size_t i = 0; i < table->width; i++)
		if (table->columns[i].kind == KB_CELL_NUMBER &&
		    (holds_extents(table, address, i, false) ||
		     holds_extents(table, address, i, true)))
			return true;
	return false;
}

static size_t count_kinds(const struct table *table, size_t from, enum kb_cell low,
			  enum kb_cell high)
{
	size_t count = 0;

	for (; from < table->width; from++)
		count += table->columns[from].kind >= low && table->columns[from].kind <= high;
	return count;
}

/*
 * Plans a table that has no header. The entry is in the first column that is not a number or a
 * date, and no later column may look like an entry too.
 */
static enum kb_shape plan_without_header(struct table *table)
{
	const struct kb_column *columns = table->columns;
	size_t first = 0, candidates, texts;

	while (first + 2 < KB_MAX_COLUMNS && columns[first].kind <= KB_CELL_NUMBER)
		first++;
	table->plan = (struct kb_plan){ .count = 1, .columns = { first, first + 1 } };
	candidates = count_kinds(table, first + 1, KB_CELL_PATH, KB_CELL_NETWORK);
	texts = count_kinds(table, first + 1, KB_CELL_TEXT, KB_CELL_SUBPATH);

	switch (columns[first].kind) {
	case KB_CELL_ADDRESS:
		if (columns[first + 1].kind == KB_CELL_ADDRESS &&
		    holds_ranges(table, first, first + 1, true))
			return KB_START_AND_END;
		/*
		 * A URL after an address is only a reference, but a name may make this a hosts
		 * file.
		 */
		candidates -= count_kinds(table, first + 1, KB_CELL_URL, KB_CELL_URL);
		return candidates ? KB_AMBIGUOUS : KB_EACH;
	case KB_CELL_NETWORK:
		return count_kinds(table, first + 1, KB_CELL_ADDRESS, KB_CELL_NETWORK) ?
		       KB_AMBIGUOUS : KB_EACH;
	case KB_CELL_NAME:
		if (candidates == 1 && columns[first + 1].kind == KB_CELL_PATH)
			return KB_HOST_AND_PATH;
		return candidates || texts ? KB_AMBIGUOUS : KB_EACH;
	case KB_CELL_URL:
		/* The delimiter may be part of the URL, unless it is a tab or quotes say so. */
		if (table->row.delimiter != '\t' && first + 1 < table->width &&
		    !has_any(table->reader->sample.lines[table->first_row], "\""))
			return KB_AMBIGUOUS;
		return count_kinds(table, first + 1, KB_CELL_URL, KB_CELL_URL) ? KB_AMBIGUOUS :
										 KB_EACH;
	default:
		return KB_AMBIGUOUS;
	}
}

/* Plans a table whose columns the user has chosen, with --column or --field. */
static void plan_named(struct table *table)
{
	const struct kbloom_source *source = table->reader->source;
	bool has_header = split(table, table->header), named;
	struct kb_plan *plan = &table->plan;
	char number[24];

	for (size_t i = 0; i < table->width; i++) {
		sprintf(number, "%zu", i + 1);
		named = source->fields ? is_listed(text_of(number), source->fields) :
			has_header && is_listed(table->row.cells[i], source->columns);
		table->columns[i].heading = kb_heading_as_named(table->columns[i].heading, named);
	}
	kb_make_plan(plan, table->columns, table->width, true);
	if (plan->shape != KB_EACH || plan->count != 2)
		return;
	if (table->columns[plan->columns[1]].kind == KB_CELL_SUBPATH)
		plan->shape = KB_HOST_AND_PATH;
	if (has_header || table->columns[plan->columns[0]].kind != KB_CELL_ADDRESS)
		return;
	if (table->columns[plan->columns[1]].kind == KB_CELL_NUMBER)
		plan->shape = KB_ADDRESS_AND_LENGTH;
	else if (table->columns[plan->columns[1]].kind == KB_CELL_ADDRESS &&
		 holds_ranges(table, plan->columns[0], plan->columns[1], false))
		plan->shape = KB_START_AND_END;
}

/* Finds the delimiter, the header and the plan from the sample. Returns its rows of data. */
static size_t analyse(struct table *table)
{
	struct kb_plan *plan = &table->plan;
	size_t rows = find_delimiter(table);

	if (!rows && !names_columns(table) && !table->reader->source->format)
		return 0;
	find_header(table);
	describe_columns(table);
	if (names_columns(table)) {
		plan_named(table);
		return rows;
	}
	if (text_len(table->header)) {
		kb_make_plan(plan, table->columns, table->width, false);
		if (plan->shape == KB_START_AND_END &&
		    !holds_ranges(table, plan->columns[0], plan->columns[1], false))
			plan->shape = KB_AMBIGUOUS;
	} else {
		plan->shape = plan_without_header(table);
	}
	if (plan->shape == KB_EACH && table->columns[plan->columns[0]].kind == KB_CELL_ADDRESS &&
	    may_be_networks(table, plan->columns[0]))
		plan->shape = KB_AMBIGUOUS;
	return rows;
}

static bool has_dated_url(struct text line)
{
	return text_len(kb_take_url(&line)) && text_len(line);
}

static bool is_range_line(struct text line)
{
	struct bloom_range range;

	line = without_remark(line);
	line = trim(next_field(&line, ",;\t"));
	return has_any(line, "-") && kb_read_range(line, &range);
}

/* Whether the format "plain" would give the same entries for these lines; it is faster. */
static bool is_plain(struct table *table, size_t rows)
{
	const struct kb_reader *reader = table->reader;
	enum kb_cell first = table->columns[0].kind;
	size_t addresses = count_kinds(table, 0, KB_CELL_ADDRESS, KB_CELL_NETWORK);

	if (text_len(table->header) && !table->commented)
		return false;
	if (kb_sample_mostly(reader, is_range_line))
		return true;
	if (first >= KB_CELL_ADDRESS && table->plan.shape == KB_EACH && table->plan.count == 1)
		return !table->plan.columns[0] && table->row.delimiter != '|' &&
		       !has_any(reader->sample.lines[table->first_row], "\"");
	if (table->commented || table->plan.shape != KB_AMBIGUOUS)
		return false;
	if (first == KB_CELL_URL)
		return rows == 1 || kb_sample_mostly(reader, has_dated_url);
	/* Several networks on each line are a plain list, and not columns. */
	return addresses == table->width && (first == KB_CELL_NETWORK || addresses > 2) &&
	       is_among(table->row.delimiter, " \t,");
}

static bool recognise(const struct kb_reader *reader)
{
	struct table table = { .reader = reader, .header = text_of("") };
	size_t rows, lines;
	bool is_table;

	if (!reader->sample.count || starts_with(trim(reader->sample.lines[0]), "<"))
		return false;
	rows = analyse(&table);
	lines = reader->sample.count - table.first_row;
	if (reader->source->columns && table.plan.shape != KB_NO_ENTRY)
		is_table = true;
	else if (text_len(table.header) && !table.commented && table.row.delimiter != ' ')
		is_table = rows;
	else
		is_table = 2 * rows > lines && (reader->source->fields || !is_plain(&table, rows));
	kb_row_free(&table.row);
	return is_table;
}

static int refuse(struct table *table)
{
	const struct kbloom_source *source = table->reader->source;
	const char *separator = " from";

	if (names_columns(table))
		kb_fail(-EINVAL, "this table has no column \"%.100s\"",
			source->fields ?: source->columns);
	else
		kb_fail(-EINVAL,
			"this seems to be a table, but it is not plain which column to load");
	if (!split(table, table->header))
		return kb_add(-EINVAL,
			      "; use --field N[,N] for its %zu columns, or --format plain or hosts",
			      table->width);
	kb_add(-EINVAL, "; choose with --column NAME[,NAME]");
	for (size_t i = 0; i < min_t(size_t, table->row.count, 14); i++, separator = ",")
		kb_add(-EINVAL, "%s \"%.*s\"", separator, SHOWN(table->row.cells[i]));
	return -EINVAL;
}

static int take_row(struct table *table)
{
	const struct kb_row *row = &table->row;
	enum kbloom_line outcome;
	size_t i;

	/* A row with extra cells has an unquoted delimiter, which may have cut its URL short. */
	if (row->count > table->width && text_len(row->cells[row->count - 1]) &&
	    (table->plan.shape == KB_HOST_AND_PATH ||
	     kb_cell_kind(row->cells[table->plan.columns[0]]) == KB_CELL_URL))
		return KBLOOM_LINE_UNREADABLE;
	for (i = 0; i < row->count; i++) {
		if (table->columns[i].kind > KB_CELL_TEXT)
			continue;
		outcome = kb_cell_rules_out(table->columns[i].heading, row->cells[i]);
		if (outcome != KBLOOM_LINE_TAKEN)
			return outcome;
	}
	return kb_take_row(table->reader->parser, &table->plan, row->cells);
}

static int parse_line(void *context, struct text line)
{
	struct table *table = context;
	struct text start = trim(line);
	bool continued = table->row.open, whole;

	/* A row whose first cell is empty starts with the delimiter, which may be ";". */
	if (!continued && (table->reader->line < table->first_line || only(start, ",;|\t \"") ||
			   (is_comment(start) && *start.at != table->row.delimiter)))
		return KBLOOM_LINE_BLANK;
	table->row_lines = continued ? table->row_lines + 1 : 1;
	whole = kb_row_split(&table->row, line);
	if (table->row.failed)
		return kb_fail(-ENOMEM, "out of memory");
	if (continued && (!whole || table->row_lines > MAX_ROW_LINES))
		return kb_fail(-EINVAL, "a quote in line %llu of this table is not closed",
			       table->reader->line + 1 - table->row_lines);
	if (!whole)
		return KBLOOM_LINE_UNREADABLE;
	return table->row.open ? KBLOOM_LINE_BLANK : take_row(table);
}

static int read_table(struct kb_reader *reader)
{
	struct table table = { .reader = reader, .header = text_of("") };
	int err;

	analyse(&table);
	if (table.plan.shape <= KB_AMBIGUOUS) {
		err = refuse(&table);
	} else {
		kb_row_start(&table.row, table.row.delimiter);
		err = kb_read_lines(reader, parse_line, &table);
	}
	if (!err && table.row.open)
		err = kb_fail(-EINVAL, "the table ends within quotes; is it cut short?");
	kb_row_free(&table.row);
	return err;
}

const struct kb_format kb_table = { "table", recognise, read_table };
