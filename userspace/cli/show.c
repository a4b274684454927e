// SPDX-License-Identifier: MIT
/* Prints records and tables, as aligned text or as JSON. */
#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "show.h"

#define MAX_COLUMNS 16

static enum status show_json(json_object *value)
{
	puts(json_object_to_json_string_ext(value, JSON_C_TO_STRING_PRETTY |
					    JSON_C_TO_STRING_SPACED |
					    JSON_C_TO_STRING_NOSLASHESCAPE));
	json_object_put(value);
	return STATUS_OK;
}

enum status show_record(const struct args *args, json_object *record)
{
	if (args->given & OPT(JSON))
		return show_json(record);
	json_object_object_foreach(record, name, value)
		printf("%-16s %s\n", name, json_object_get_string(value));
	json_object_put(record);
	return STATUS_OK;
}

/* Row zero is the heading, whose cells are the columns' names. */
static const char *cell(json_object *rows, size_t row, const char *column)
{
	json_object *record = row ? json_object_array_get_idx(rows, row - 1) : NULL;

	if (!record)
		return column;
	return json_object_get_string(json_object_object_get(record, column)) ?: "-";
}

enum status show_table(const struct args *args, json_object *rows, const char * const *columns)
{
	size_t count = json_object_array_length(rows), row, i;
	int widths[MAX_COLUMNS] = {};

	if (args->given & OPT(JSON))
		return show_json(rows);
	for (row = 0; row <= count; row++)
		for (i = 0; columns[i + 1]; i++)
			widths[i] = max_t(int, widths[i], strlen(cell(rows, row, columns[i])) + 2);
	for (row = 0; count && row <= count; row++) {
		for (i = 0; columns[i]; i++)
			printf("%-*s", widths[i], cell(rows, row, columns[i]));
		putchar('\n');
	}
	json_object_put(rows);
	return STATUS_OK;
}

const char *safe_text(char to[SAFE_TEXT_SIZE], const char *name)
{
	static locale_t utf8;
	locale_t before;
	char *at = to;
	wchar_t wide;
	size_t len;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
	before = uselocale(utf8);
	for (; *name; name += len) {
		len = mbrtowc(&wide, name, strlen(name), &(mbstate_t){});
		if (len <= MB_CUR_MAX && iswprint(wide)) {
			at = mempcpy(at, name, len);
		} else {
			at += sprintf(at, "%%%02X", (u8)*name);
			len = 1;
		}
	}
	*at = '\0';
	uselocale(before);
	return to;
}

const char *format_time(char to[TIME_SIZE], u64 seconds, const char *fraction)
{
	struct tm parts = {};
	size_t len;

	gmtime_r(&(time_t){ seconds }, &parts);
	len = strftime(to, TIME_SIZE, "%FT%T", &parts);
	snprintf(to + len, TIME_SIZE - len, "%sZ", fraction);
	return to;
}
