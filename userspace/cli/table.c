// SPDX-License-Identifier: MIT
/*
 * Finds the key's column in a table, and splits rows. CSV is split here rather than by a library,
 * because "filter" must copy each row's bytes as they are.
 */
#include "table.h"

/* The header, or a row with the key's field, must be among this many first rows. */
#define FIRST_ROWS 20

/* A field without its quotes; those inside are still doubled. */
struct field {
	const char *at;
	size_t len;
	bool quoted;
};

/* Goes through the fields of one row, and ends at the next. */
struct cursor {
	const char *at;
	const char *end;
	const char *line_end;
	bool row_ended;
	bool malformed;
	u64 lines;
};

enum status table_from_args(const struct args *args, struct table *table)
{
	*table = (struct table){ .column = args->value[OPT_COLUMN], .csv = args->given & OPT(CSV) };
	if (option_number(args, OPT_FIELD, U32_MAX, &table->field))
		return STATUS_ERROR;
	if (table->field && table->column)
		return fail("choose one of --field and --column");
	if (args->given & TABLE_OPTIONS && !table->field && !table->column)
		return fail("say which field is the key, with --field or --column");

	table->delimiter = table->csv ? ',' : '\t';
	return option_delimiter(args, &table->delimiter);
}

static const char *find(const char *at, const char *end, char c)
{
	return memchr(at, c, end - at) ?: end;
}

/* The quote that closes a field whose text starts at @at, or @end. */
static const char *closing_quote(const char *at, const char *end)
{
	for (at = find(at, end, '"'); at + 1 < end && at[1] == '"'; at = find(at + 2, end, '"'))
		;
	return at;
}

/* For struct input: the last line feed that is in no quoted field. */
static char *last_row_end(const void *context, char *text, size_t size)
{
	const char *at = text, *end = text + size, *quote;
	const struct table *table = context;
	char *last = NULL;

	while (at < end) {
		quote = find(at, end, '"');
		last = memrchr(at, '\n', quote - at) ?: last;
		if (quote < end &&
		    (quote == text || quote[-1] == '\n' || quote[-1] == table->delimiter))
			quote = closing_quote(quote + 1, end);
		at = quote + 1;
	}
	return last;
}

static struct cursor start_row(const char *at, const char *end)
{
	return (struct cursor){ at, end, find(at, end, '\n'), .lines = 1 };
}

static void end_row(struct cursor *cursor)
{
	cursor->at = cursor->line_end + (cursor->line_end < cursor->end);
	cursor->row_ended = true;
}

static struct field next_field(const struct table *table, struct cursor *cursor)
{
	struct field field = { cursor->at };
	const char *from = cursor->at, *stop;

	if (table->csv && from < cursor->line_end && *from == '"') {
		from = closing_quote(++field.at, cursor->end);
		field.len = from - field.at;
		field.quoted = true;
		cursor->malformed |= from == cursor->end;
		from += from < cursor->end;
		for (; cursor->line_end < from; cursor->lines++)
			cursor->line_end = find(cursor->line_end + 1, cursor->end, '\n');
	}
	stop = find(from, cursor->line_end, table->delimiter);
	cursor->at = stop + 1;
	if (stop == cursor->line_end) {
		stop -= stop > from && stop[-1] == '\r';
		end_row(cursor);
	}
	if (field.quoted)
		cursor->malformed |= stop > from;
	else
		field.len = stop - from;
	return field;
}

/* Returns the key's field, which is empty if the row ends before it. */
static struct field read_row(const struct table *table, struct cursor *cursor)
{
	struct field key = { cursor->at }, field;
	u64 number;

	for (number = 1; !cursor->row_ended; number++) {
		if (number > table->field &&
		    (!table->csv || !memchr(cursor->at, '"', cursor->line_end - cursor->at))) {
			end_row(cursor);
			break;
		}
		field = next_field(table, cursor);
		if (number == table->field)
			key = field;
	}
	return key;
}

/* Stops one byte beyond the longest key. */
static size_t unquote(char *to, struct field field)
{
	size_t len = 0, i;

	if (!field.quoted || !memchr(field.at, '"', field.len)) {
		memcpy(to, field.at, min_t(size_t, field.len, BLOOM_MAX_KEY + 1));
		return field.len;
	}
	for (i = 0; i < field.len && len <= BLOOM_MAX_KEY; i += 1 + (field.at[i] == '"'))
		to[len++] = field.at[i];
	return len;
}

static __always_inline void add_row(struct rows *rows, struct bloom_span row, u32 key_at,
				    size_t key_len)
{
	size_t i = rows->batch.count++;

	rows->spans[i] = row;
	rows->has_key[i] = key_len - 1 < BLOOM_MAX_KEY;
	rows->keys[i] = (struct bloom_span){ key_at, key_len };
	if (likely(rows->has_key[i]))
		return;
	rows->keys[i] = (struct bloom_span){ 0, 1 };
	rows->keyless++;
	rows->too_long = key_len;
}

static const char *split_lines(const char *run, const char *at, const char *end, struct rows *rows)
{
	const char *row;
	size_t len;

	while (at < end && rows->batch.count < BATCH_ROWS && !rows->too_long) {
		row = at;
		len = input_line(&at, end);
		rows->lines++;
		if (len)
			add_row(rows, (struct bloom_span){ row - run, at - row }, row - run, len);
	}
	return at;
}

static bool is_blank_row(const char *row, const struct cursor *cursor)
{
	return cursor->line_end == row + (*row == '\r');
}

static const char *split_fields(const struct table *table, const char *run, const char *at,
				const char *end, struct rows *rows)
{
	size_t used = 0, len;
	struct cursor cursor;
	struct field key;

	for (;
	     at < end && rows->batch.count < BATCH_ROWS && !rows->too_long && used <= BLOOM_MAX_KEY;
	     at = cursor.at) {
		cursor = start_row(at, end);
		key = read_row(table, &cursor);
		rows->malformed = cursor.malformed;
		if (cursor.malformed)
			break;
		rows->lines += cursor.lines;
		if (!table->narrow && is_blank_row(at, &cursor))
			continue;
		len = table->csv ? unquote(rows->unquoted + used, key) : key.len;
		add_row(rows, (struct bloom_span){ at - run, cursor.at - at },
			table->csv ? used : (size_t)(key.at - run), len);
		used += table->csv ? len : 0;
	}
	return at;
}

void table_split(const struct table *table, const char *run, size_t size, size_t *at,
		 struct rows *rows)
{
	memset(rows, 0, offsetof(struct rows, spans));
	rows->batch.data = table->csv ? rows->unquoted : run;
	rows->batch.data_size = table->csv ? sizeof(rows->unquoted) : size + INPUT_SLACK;
	rows->batch.spans = rows->keys;
	rows->batch.results = rows->results;
	*at = (table->field ? split_fields(table, run, run + *at, run + size, rows) :
			      split_lines(run, run + *at, run + size, rows)) - run;
}

enum status table_malformed(const char *name, u64 line)
{
	return fail(
		"%s:%llu: a quoted field is not closed, or text follows its quote; is the delimiter right?",
		name, line);
}

/* What a look at the first rows has found out about the table. */
struct sample {
	u64 widest;
	u64 column;
	u64 matches;
	size_t head;
	u64 lines;
	int rows;
};

/* Rates a heading: 2 if it is the column's name, 1 if it differs only in case or blanks. */
static int likeness(struct field field, const char *name)
{
	static char text[BLOOM_MAX_KEY + 1];
	size_t len = min_t(size_t, unquote(text, field), BLOOM_MAX_KEY), start = 0;

	if (len == strlen(name) && !memcmp(text, name, len))
		return 2;
	while (len && text[len - 1] == ' ')
		len--;
	while (start < len && text[start] == ' ')
		start++;
	return len - start == strlen(name) && !strncasecmp(text + start, name, len - start);
}

/* Stops after the header, if it finds one. */
static struct sample take_sample(const struct table *table, const struct input *input)
{
	const char *at = input->run, *end = at + input->run_size;
	struct sample sample = {};
	int best = 1, rows, like;
	struct cursor cursor;
	struct field field;
	u64 number;

	for (rows = 0; rows < FIRST_ROWS && at < end && !sample.matches; at = cursor.at) {
		cursor = start_row(at, end);
		rows += !is_blank_row(at, &cursor);
		for (number = 1; !cursor.row_ended; number++) {
			field = next_field(table, &cursor);
			sample.widest = max_t(u64, sample.widest, number);
			like = table->column ? likeness(field, table->column) : 0;
			if (like < best)
				continue;
			sample.matches = like > best ? 1 : sample.matches + 1;
			sample.column = number;
			best = like;
		}
		sample.head = cursor.at - input->run;
		sample.lines += cursor.lines;
	}
	sample.rows = rows;
	return sample;
}

/* The option that would split the first rows better, or NULL. */
static const char *better_option(const struct table *table, const struct input *input, u64 widest)
{
	static const struct {
		char delimiter;
		const char *option;
	} others[] = {
		{ '\t', "--delimiter tab" }, { ';', "--delimiter ';'" }, { ',', "--csv" },
		{ '|', "--delimiter '|'" },
	};
	struct table other = *table;
	struct sample sample;
	size_t i;

	other.csv = true;
	for (i = 0; i < ARRAY_SIZE(others); i++) {
		other.delimiter = others[i].delimiter;
		sample = take_sample(&other, input);
		if (table->column ? sample.matches : sample.widest > widest)
			return others[i].option;
	}
	return NULL;
}

static enum status no_such_field(const struct table *table, const struct input *input, u64 widest)
{
	const char *option = better_option(table, input, widest), *at = input->run;
	char first[120], delimiter[] = { '\'', table->delimiter, '\'', 0 };
	const char *split = table->delimiter == '\t' ? "tab" : delimiter;

	if (!option && !table->column && table->field <= widest)
		return STATUS_OK;
	kbloom_printable(first, sizeof(first), input->run, input_line(&at, at + input->run_size));
	if (table->column)
		return fail("%s: no column \"%s\" with the delimiter %s; the first line is %s%s%s",
			    input->name, table->column, split, first, option ? "; try " : "",
			    option ?: "");
	return fail(
		"%s: with the delimiter %s, rows have %llu field%s and the key is field %llu%s%s",
		input->name, split, widest, widest == 1 ? "" : "s", table->field,
		option ? "; try " : "", option ?: "");
}

static bool reaches_key(const struct table *table, const struct sample *sample)
{
	return table->column ? sample->matches : sample->widest >= table->field;
}

static enum status find_key(struct table *table, struct input *input, size_t *head, u64 *lines)
{
	struct sample sample = take_sample(table, input);

	/* A pipe may bring a title by itself, and the header only later. */
	while (!reaches_key(table, &sample) && sample.rows < FIRST_ROWS && !input->ended) {
		if (input_extend(input))
			return STATUS_ERROR;
		sample = take_sample(table, input);
	}
	table->narrow = sample.widest == 1;
	if (!table->column && !table->narrow && sample.widest >= table->field)
		return STATUS_OK;
	if (!sample.matches)
		return no_such_field(table, input, sample.widest);
	if (sample.matches > 1)
		return fail("%s: %llu columns are named \"%s\"; use --field", input->name,
			    sample.matches, table->column);
	table->field = sample.column;
	*head = sample.head;
	*lines = sample.lines;
	return STATUS_OK;
}

/* Spreadsheets and data frames write the number 7 as 7.0, 7,0, 07 or 7e+00. */
static bool is_respelled_number(struct field key)
{
	char text[32] = {}, *digits = text, *rest;

	if (key.len >= sizeof(text))
		return false;
	memcpy(text, key.at, key.len);
	digits += *digits == '-';
	rest = digits + strspn(digits, "0123456789");
	if (rest == digits)
		return false;
	if (!*rest)
		return *digits == '0' && digits[1];
	if (strchr(".,", *rest) && rest[1] == '0' && !rest[1 + strspn(rest + 1, "0")])
		return true;
	rest += strspn(rest, ".0123456789");
	return !strncasecmp(rest, "e+", 2);
}

/*
 * Warns if the first rows' keys have blanks around them or are numbers in an unusual spelling. Keys
 * are compared as text, so these would not match the same keys in another table.
 */
static void note_odd_keys(const struct table *table, const char *name, const char *at,
			  const char *end)
{
	bool padded = false, respelled = false;
	struct cursor cursor;
	struct field key;
	int rows;

	for (rows = 0; rows < FIRST_ROWS && at < end; rows++, at = cursor.at) {
		cursor = start_row(at, end);
		key = read_row(table, &cursor);
		padded |= key.len && !key.quoted && (*key.at == ' ' || key.at[key.len - 1] == ' ');
		respelled |= is_respelled_number(key);
	}
	if (padded)
		fail("note: %s: keys have blanks around them, which count: \" a\" is not \"a\"",
		     name);
	if (respelled)
		fail("note: %s: keys are compared as text: \"7.0\" and \"07\" are not \"7\"", name);
}

enum status table_open(struct table *table, struct input *input, const char *path, bool live,
		       size_t *head, u64 *lines)
{
	*head = 0;
	*lines = 0;
	if (input_open(input, path, live))
		return STATUS_ERROR;
	input->last_row_end = table->csv ? last_row_end : NULL;
	input->context = table;
	if (input_next(input))
		return STATUS_ERROR;
	if (!input->run_size || (!table->field && !table->column))
		return STATUS_OK;

	if (find_key(table, input, head, lines))
		return STATUS_ERROR;
	note_odd_keys(table, input->name, input->run + *head, input->run + input->run_size);
	return STATUS_OK;
}
