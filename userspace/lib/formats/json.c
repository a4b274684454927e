// SPDX-License-Identifier: MIT
/*
 * JSON documents and JSON lines. Entries are the strings in an array under a key such as "ips" or
 * "domains", and the members of records, which are chosen as a table's columns are (columns.h). A
 * record is an object in an array or on a line of its own; other objects describe the document.
 *
 * json-c builds a whole value in memory, so it gets only values that fit in WINDOW bytes. A larger
 * array or object is opened here, and its parts are handed over one by one. Nearly all records of a
 * feed are flat and have no escapes. json-c would take most of the load's time on those, so the
 * skim_ functions read them in place.
 */
#include <json-c/json.h>

#include "columns.h"

constexpr size_t WINDOW = 16 << 10;
constexpr int MAX_DEPTH = 32;
constexpr size_t KEY_SIZE = 48;

/* A member's key, and what its words say as a mask of enum kb_heading. */
struct key {
	char name[KEY_SIZE];
	u16 says;
};

/**
 * struct place - where a value is
 * @key: the nearest key above it; NULL at the top
 * @excluding: NULL, or a key above it that says its contents are not to be blocked, as "allow" does
 * @arrays: how many arrays lie between @key and it
 * @depth: how many arrays and objects lie around it
 */
struct place {
	const struct key *key;
	const struct key *excluding;
	int arrays;
	int depth;
};

/**
 * struct json - a source being read
 * @reader: of the source
 * @tokener: json-c's state
 * @keys: a cache, since records repeat their keys
 * @first: the key that gave the first entry
 * @first_kind: what that entry was; KB_CELL_EMPTY until then
 * @passed: a key whose value looked like an entry and was not taken, to suggest if none is
 */
struct json {
	struct kb_reader *reader;
	struct json_tokener *tokener;
	struct key keys[64];
	struct key first;
	enum kb_cell first_kind;
	struct key passed;
};

static int visit(struct json *json, json_object *value, struct place place);
static int read_value(struct json *json, struct place place);

static bool names_keys(const struct json *json)
{
	return json->reader->source->keys;
}

static struct key look_up_key(struct json *json, struct text name)
{
	const char *named = json->reader->source->keys;
	size_t len = text_len(name);
	struct key *key = &json->keys[XXH64(name.at, len, 0) % ARRAY_SIZE(json->keys)];

	if (len && len < KEY_SIZE && !key->name[len] && !memcmp(key->name, name.at, len))
		return *key;
	snprintf(key->name, sizeof(key->name), "%.*s", (int)len, name.at);
	key->says = kb_heading_says(name);
	if (named)
		key->says = kb_heading_as_named(key->says, is_listed(name, named));
	else if (kb_is_entry(kb_cell_kind(name)))
		key->says = KB_SAYS_OTHER;
	return *key;
}

static struct key key_of(struct json *json, const char *name)
{
	return look_up_key(json, text_of(name));
}

static struct place below(const struct json *json, struct place place, const struct key *key)
{
	if (key->says & KB_SAYS_OTHER && !names_keys(json))
		place.excluding = key;
	/* With --key, all that lies below the named key is meant. */
	if (!names_keys(json) || !place.key || !kb_is_telling(place.key->says))
		place.key = key;
	place.arrays = 0;
	place.depth++;
	return place;
}

static struct place within(struct place place)
{
	place.arrays++;
	place.depth++;
	return place;
}

static bool is_container(json_object *value)
{
	return json_object_is_type(value, json_type_array) ||
	       json_object_is_type(value, json_type_object);
}

static struct text string_of(json_object *value)
{
	const char *string = value ? json_object_get_string(value) : "";

	if (json_object_is_type(value, json_type_string))
		return (struct text){ string, string + json_object_get_string_len(value) };
	return text_of(string);
}

static int unclear(const char *key, const char *other)
{
	return kb_fail(
		-EINVAL,
		"this is JSON, but it is not plain whether to load %.60s%s%.60s; say which with --key NAME[,NAME]",
		key, other ? " or " : "", other ?: "");
}

/*
 * Checks that an entry under @key may be taken. Entries of different kinds under different keys,
 * such as "ip" and "url", are unlikely to be all meant for blocking, so the user must choose.
 */
static int admit(struct json *json, const struct key *key, enum kb_cell kind, struct place place)
{
	kind = min_t(int, kind, KB_CELL_ADDRESS);
	if (place.excluding)
		return unclear(place.excluding->name, nullptr);
	if (!json->first_kind) {
		json->first = *key;
		json->first_kind = kind;
	}
	if (!names_keys(json) && kind != json->first_kind && strcmp(key->name, json->first.name))
		return unclear(json->first.name, key->name);
	return 0;
}

/* Handles a scalar that is not a member of a record, such as a string in an array. */
static int visit_scalar(struct json *json, json_object *value, struct place place)
{
	static const struct key top = { "", KB_SAYS_ENTRY };
	const struct key *key = place.key ?: &top;
	struct text text = string_of(value);
	enum kb_cell kind = kb_cell_kind(text);
	bool wanted = kb_is_telling(key->says) && (place.arrays || names_keys(json));
	int err;

	if (!wanted && (!kb_is_entry(kind) || names_keys(json)))
		return 0;
	if (!place.arrays && !wanted) {
		json->passed = *key;
		return 0;
	}
	if (place.arrays > 1)
		return kb_fail(
			-EINVAL,
			"this JSON has rows without keys; make a table of it with jq's @csv, and use --field N");
	if (!wanted)
		return unclear(key->name, nullptr);
	err = kb_is_entry(kind) ? admit(json, key, kind, place) : 0;
	if (err)
		return err;
	return kb_count(json->reader, kb_parse_cell(json->reader->parser, text), text);
}

/* The scalar members of an object, as a row. */
struct record {
	size_t count;
	enum kbloom_line outcome;	/* KBLOOM_LINE_TAKEN unless a member rules it out */
	char names[KB_MAX_COLUMNS][KEY_SIZE];
	struct kb_column columns[KB_MAX_COLUMNS];
	struct text cells[KB_MAX_COLUMNS];
	const char *list;	/* a key that names entries and holds an array or object, or NULL */
};

static void start_record(struct record *record)
{
	record->count = 0;
	record->outcome = KBLOOM_LINE_TAKEN;
	record->list = nullptr;
}

static void add_member(struct record *record, const struct key *key, struct text value)
{
	enum kb_cell kind = kb_cell_kind(value);

	if (record->count == KB_MAX_COLUMNS)
		return;
	memcpy(record->names[record->count], key->name, KEY_SIZE);
	record->cells[record->count] = value;
	record->columns[record->count++] = (struct kb_column){ key->says, kind };
	if (kind <= KB_CELL_TEXT && record->outcome == KBLOOM_LINE_TAKEN)
		record->outcome = kb_cell_rules_out(key->says, value);
}

static void gather(struct json *json, json_object *object, struct record *record)
{
	struct key key;

	start_record(record);
	json_object_object_foreach(object, name, value) {
		key = key_of(json, name);
		/*
		 * Turning a number into text is slow, so do it only under a key with a known word.
		 */
		if (is_container(value))
			record->list = kb_is_telling(key.says) ? name : record->list;
		else if (key.says || json_object_is_type(value, json_type_string))
			add_member(record, &key, string_of(value));
	}
}

static void skip_blanks(struct text *text)
{
	while (text_len(*text) && is_blank(*text->at))
		text->at++;
}

static bool skip_mark(struct text *text, char mark)
{
	skip_blanks(text);
	if (!text_len(*text) || *text->at != mark)
		return false;
	text->at++;
	return true;
}

static bool skim_string(struct text *text, struct text *string)
{
	if (!skip_mark(text, '"'))
		return false;
	*string = next_field(text, "\"");
	return text_len(*text) && !has_any(*string, "\\");
}

/* Takes a whole number, true, false or null. Null gives an empty @literal. */
static bool skim_literal(struct text *text, struct text *literal)
{
	const char *start = text->at;

	while (text_len(*text) && is_name_char(*text->at))
		text->at++;
	*literal = (struct text){ start, text->at };
	if (equals(*literal, "null")) {
		literal->end = start;
		return true;
	}
	return read_number(*literal, U64_MAX, &(u64){}) ||
	       is_one_of(*literal, WORDS("true", "false"));
}

/* Returns the size of the flat record that @text starts with, or zero to leave it to json-c. */
static size_t skim_record(struct json *json, struct text text, struct record *record)
{
	const char *start = text.at;
	struct text name, value;
	bool is_string;
	struct key key;

	start_record(record);
	if (!skip_mark(&text, '{'))
		return 0;
	do {
		if (!skim_string(&text, &name) || !skip_mark(&text, ':'))
			return 0;
		key = look_up_key(json, name);
		skip_blanks(&text);
		is_string = starts_with(text, "\"");
		if (is_string ? !skim_string(&text, &value) : !skim_literal(&text, &value))
			return 0;
		if (is_string || key.says)
			add_member(record, &key, value);
	} while (skip_mark(&text, ','));
	return skip_mark(&text, '}') ? text.at - start : 0;
}

/*
 * Handles a record with no entry. If it has the key under which other records had theirs, counts it
 * as unreadable and returns 1. Otherwise returns 0, or an error.
 */
static int pass_record(struct json *json, const struct record *record)
{
	int err;

	for (size_t i = 0; i < record->count; i++) {
		if (json->first_kind && !strcmp(record->names[i], json->first.name)) {
			err = kb_count(json->reader, KBLOOM_LINE_UNREADABLE, record->cells[i]);
			return err ? err : 1;
		}
		if (kb_is_entry(record->columns[i].kind))
			json->passed = key_of(json, record->names[i]);
	}
	return 0;
}

static int refuse_record(const struct record *record)
{
	const char *names[2] = {};
	size_t found = 0;

	for (size_t i = 0; i < record->count && found < 2; i++)
		if (kb_is_entry(record->columns[i].kind))
			names[found++] = record->names[i];
	return unclear(names[0], names[1]);
}

/*
 * Takes the entry of a record. Returns 1 if the record is dealt with, 0 if the arrays and objects
 * within it must be searched too, or an error.
 */
static int judge_record(struct json *json, const struct record *record, struct place place)
{
	struct kb_plan plan;
	struct key key;
	size_t first;
	int ret;

	kb_make_plan(&plan, record->columns, record->count, names_keys(json));
	if (plan.shape == KB_NO_ENTRY)
		return pass_record(json, record);
	if (plan.shape == KB_AMBIGUOUS)
		return refuse_record(record);

	first = plan.columns[0];
	key = key_of(json, record->names[first]);
	if (record->list && !names_keys(json))
		return unclear(key.name, record->list);
	ret = admit(json, &key, record->columns[first].kind, place);
	if (ret)
		return ret;
	ret = record->outcome;
	if (ret == KBLOOM_LINE_TAKEN)
		ret = kb_take_row(json->reader->parser, &plan, record->cells);
	ret = kb_count(json->reader, ret, record->cells[first]);
	return ret ? ret : !record->list;
}

static noinline int take_record(struct json *json, json_object *object, struct place place)
{
	struct record record;

	gather(json, object, &record);
	return judge_record(json, &record, place);
}

static bool is_below_named_key(const struct json *json, struct place place)
{
	return names_keys(json) && place.key && kb_is_telling(place.key->says);
}

/* Below the key that --key names, a record's members are chosen as if there were no --key. */
static int visit_named_record(struct json *json, json_object *object, struct place place)
{
	const struct kbloom_source *source = json->reader->source;
	struct kbloom_source unnamed = *source;
	struct json *inner = json + 1;
	int ret;

	unnamed.keys = nullptr;
	json->reader->source = &unnamed;
	ret = take_record(inner, object, place);
	json->reader->source = source;
	if (!ret)
		ret = kb_count(json->reader, KBLOOM_LINE_UNREADABLE, string_of(object));
	return min_t(int, ret, 0);
}

static int visit_object(struct json *json, json_object *object, struct place place)
{
	bool is_record = place.arrays || names_keys(json);
	struct key key;
	int ret;

	if (place.arrays && is_below_named_key(json, place))
		return visit_named_record(json, object, place);
	ret = is_record ? take_record(json, object, place) : 0;
	if (ret)
		return min_t(int, ret, 0);

	json_object_object_foreach(object, name, value) {
		if (is_record && !is_container(value))
			continue;
		key = key_of(json, name);
		ret = visit(json, value, below(json, place, &key));
		if (ret)
			return ret;
	}
	return 0;
}

static int visit(struct json *json, json_object *value, struct place place)
{
	int err = 0;

	if (json_object_is_type(value, json_type_object))
		return visit_object(json, value, place);
	if (!json_object_is_type(value, json_type_array))
		return visit_scalar(json, value, place);
	for (size_t i = 0; !err && i < json_object_array_length(value); i++)
		err = visit(json, json_object_array_get_idx(value, i), within(place));
	return err;
}

static void consume(struct kb_reader *reader, size_t size)
{
	const char *end = reader->unread.at + size, *at;

	for (at = reader->unread.at; (at = memchr(at, '\n', end - at)); at++)
		reader->line++;
	reader->unread.at = end;
}

/* Moves past blanks. Returns the next character, zero at the end, or an error. */
static int peek(struct kb_reader *reader)
{
	struct text *unread = &reader->unread;
	int err;

	for (;; consume(reader, 1)) {
		err = text_len(*unread) ? 0 : kb_fetch(reader, WINDOW);
		if (err || !text_len(*unread))
			return err;
		if (!is_blank(*unread->at))
			return (u8)*unread->at;
	}
}

static int malformed(const char *cause)
{
	return kb_fail(-EINVAL, "this JSON is damaged or cut short: %s", cause);
}

/* Parses the next value. Returns its size, or zero for an array or object that is too large. */
static int parse(struct json *json, json_object **value)
{
	struct kb_reader *reader = json->reader;
	enum json_tokener_error error;
	size_t window;
	int err;

	for (window = WINDOW; window <= KB_MAX_LINE; window *= 2) {
		err = kb_fetch(reader, window);
		if (err)
			return err;
		json_tokener_reset(json->tokener);
		*value = json_tokener_parse_ex(json->tokener, reader->unread.at,
					       min_t(size_t, window, text_len(reader->unread)));
		error = json_tokener_get_error(json->tokener);
		if (error == json_tokener_success)
			return json_tokener_get_parse_end(json->tokener);
		if (error != json_tokener_continue || text_len(reader->unread) < window) {
			consume(reader, json_tokener_get_parse_end(json->tokener));
			return malformed(error == json_tokener_continue ? "it ends within a value" :
					 json_tokener_error_desc(error));
		}
		if (is_among(*reader->unread.at, "[{"))
			return 0;
	}
	return malformed("a string is longer than 64 MiB");
}

/* Moves past the next character if it is one of @marks, and returns it. */
static int expect(struct kb_reader *reader, const char *marks)
{
	int next = peek(reader);

	if (next < 0)
		return next;
	if (!is_among(next, marks))
		return malformed(next ? "a comma, colon or bracket is missing" :
				 "it ends too soon");
	consume(reader, 1);
	return next;
}

static int read_member(struct json *json, struct place place)
{
	json_object *name;
	struct key key;
	int ret = peek(json->reader);

	if (ret != '"')
		return ret < 0 ? ret : malformed("a key is missing");
	ret = parse(json, &name);
	if (ret < 0)
		return ret;
	consume(json->reader, ret);
	key = key_of(json, json_object_get_string(name));
	json_object_put(name);

	ret = expect(json->reader, ":");
	if (ret < 0)
		return ret;
	/* This record is too large to be seen whole, so its members cannot be compared. */
	if (place.arrays && !names_keys(json) && kb_is_telling(key.says) &&
	    peek(json->reader) == '"')
		return unclear(key.name, nullptr);
	return read_value(json, below(json, place, &key));
}

/* Reads an array or an object part by part. */
static int read_container(struct json *json, struct place place)
{
	bool is_array = expect(json->reader, "[{") == '[';
	const char *marks = is_array ? "]," : "},";
	int ret;

	if (place.depth >= MAX_DEPTH)
		return malformed("nesting too deep");
	if (peek(json->reader) == *marks)
		return min_t(int, expect(json->reader, marks), 0);
	do {
		ret = is_array ? read_value(json, within(place)) : read_member(json, place);
		if (!ret)
			ret = expect(json->reader, marks);
	} while (ret == ',');
	return min_t(int, ret, 0);
}

/*
 * Whether an object at the top level is a record: it is one of several, as in JSON lines, or it is
 * flat and not a server's error message.
 */
static bool is_line_record(const struct json *json, json_object *value, size_t size)
{
	struct text rest = { json->reader->unread.at + size, json->reader->unread.end };

	if (!json_object_is_type(value, json_type_object))
		return false;
	if (json->first_kind || (text_len(rest) && *rest.at == '{'))
		return true;
	json_object_object_foreach(value, name, member)
		if (is_container(member) || is_one_of(text_of(name), WORDS("error", "message")))
			return false;
	return true;
}

/* Returns 1 if the next value was a flat record, which has then been read. */
static noinline int read_flat_record(struct json *json, struct place place)
{
	struct record record;
	size_t size;
	int ret;

	if (place.depth ? !place.arrays || is_below_named_key(json, place) : !json->first_kind)
		return 0;
	size = skim_record(json, json->reader->unread, &record);
	if (!size)
		return 0;
	ret = judge_record(json, &record, place);
	if (ret < 0)
		return ret;
	consume(json->reader, size);
	return 1;
}

static int read_value(struct json *json, struct place place)
{
	json_object *value;
	int size = peek(json->reader), err;

	if (size < 0)
		return size;
	err = read_flat_record(json, place);
	if (err)
		return min_t(int, err, 0);
	size = parse(json, &value);
	if (size <= 0)
		return size ? size : read_container(json, place);
	if (!place.depth && is_line_record(json, value, size))
		place.arrays = 1;
	err = visit(json, value, place);
	json_object_put(value);
	if (!err)
		consume(json->reader, size);
	return err;
}

static int read_values(struct json *json)
{
	struct kb_reader *reader = json->reader;
	int ret;

	while ((ret = peek(reader)) > 0) {
		if (is_among(ret, "#;!/")) {
			ret = kb_fetch(reader, WINDOW);
			consume(reader, find_any(reader->unread, "\n") - reader->unread.at);
		} else {
			ret = read_value(json, (struct place){});
		}
		if (ret)
			return ret;
	}
	if (ret || json->first_kind || json[1].first_kind)
		return ret;
	reader->line = 0;
	if (names_keys(json))
		return kb_fail(-EINVAL, "this JSON has no entries under the key \"%.100s\"",
			       reader->source->keys);
	return *json->passed.name ? unclear(json->passed.name, nullptr) : 0;
}

static int read_json(struct kb_reader *reader)
{
	/* json[1] has the state for visit_named_record(), which reads keys without --key. */
	struct json json[2] = { { reader, json_tokener_new_ex(MAX_DEPTH) }, { reader } };
	int err;

	if (!json->tokener)
		return kb_fail(-ENOMEM, "out of memory");
	json_tokener_set_flags(json->tokener,
			       JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS);
	reader->report->unit = "values";
	reader->line = 1;
	err = read_values(json);
	json_tokener_free(json->tokener);
	return err;
}

/* A bracket may also open an IPv6 address, or the title of an adblock list. */
static bool recognise(const struct kb_reader *reader)
{
	struct text line;

	if (!reader->sample.count)
		return false;
	line = trim(reader->sample.lines[0]);
	if (!skip(&line, "{") && !skip(&line, "["))
		return false;
	line = trim(line);
	return !text_len(line) || is_among(*line.at, "\"{}[]");
}

const struct kb_format kb_json = { "json", recognise, read_json };
