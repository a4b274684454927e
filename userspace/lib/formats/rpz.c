// SPDX-License-Identifier: MIT
/*
 * DNS response policy zones (RPZ). This is a zone file (RFC 1035) in which each record's owner is a
 * listed name followed by the zone's own name.
 */
#include "format.h"

/* A record is "[OWNER] [TTL] [IN] TYPE DATA". Without an owner, it has the previous record's. */
struct record {
	struct text owner;
	struct text type;
	struct text data;
};

static bool is_type(struct text word)
{
	return is_one_of(word, WORDS("CNAME", "A", "AAAA", "SOA", "NS", "TXT", "MX", "PTR", "SRV",
				     "DNAME", "HTTPS", "RRSIG", "NSEC", "DNSKEY", "ZONEMD"));
}

static bool take_type(struct text rest, struct record *record)
{
	struct text word;

	for (int nth = 0; nth < 3; nth++) {
		word = next_word(&rest);
		if (!text_len(word))
			break;
		if (is_type(word)) {
			record->type = word;
			record->data = trim(rest);
			return text_len(rest);
		}
		if (!equals(word, "IN") && (!bloom_is_digit(*word.at) || has_any(word, ".")))
			break;
	}
	return false;
}

static bool split_record(struct text line, bool indented, struct record *record)
{
	struct text rest = line;

	record->owner = (struct text){ line.at, line.at };
	if (indented && take_type(line, record))
		return true;
	record->owner = next_word(&rest);
	if (take_type(rest, record))
		return true;
	record->owner.end = record->owner.at;
	return take_type(line, record) && is_one_of(record->type, WORDS("NS", "SOA"));
}

/* Writes the full name for @name, without the final dot. Returns false if it is too long. */
static bool qualify(const struct kb_zone *zone, struct text name, char *to)
{
	char full[BLOOM_MAX_HOST + 1], *at = full;
	const char *origin = cut_suffix(&name, ".") ? "" : zone->origin;

	if (equals(name, "@"))
		name.end = name.at;
	if (text_len(name) + 1 + strlen(origin) > BLOOM_MAX_HOST)
		return false;
	at = mempcpy(at, name.at, text_len(name));
	if (at > full && *origin)
		*at++ = '.';
	strcpy(at, origin);
	strcpy(to, full);
	return true;
}

static int set_origin(struct kb_zone *zone, struct text name)
{
	bool names_zone = !zone->named && (!zone->has_soa || name.end[-1] == '.');

	if (!qualify(zone, name, zone->origin))
		return kb_fail(-EINVAL, "this zone's $ORIGIN is too long for a name");
	if (names_zone) {
		strcpy(zone->apex, zone->origin);
		zone->named = true;
	}
	return KBLOOM_LINE_BLANK;
}

static void start_zone(struct kb_zone *zone)
{
	if (!zone->named && *zone->owner) {
		strcpy(zone->origin, zone->owner);
		zone->named = true;
	}
	strcpy(zone->apex, zone->owner);
	zone->has_soa = true;
}

/* Takes the zone's own name off @owner. Returns false if the owner is not below it. */
static bool cut_apex(const struct kb_zone *zone, struct text *owner)
{
	return !*zone->apex || (cut_suffix(owner, zone->apex) && cut_suffix(owner, "."));
}

static int parse_trigger(struct kb_parser *parser, struct text name, bool exception)
{
	if (cut_suffix(&name, ".rpz-ip") || cut_suffix(&name, ".rpz-nsip") ||
	    cut_suffix(&name, ".rpz-client-ip") || cut_suffix(&name, ".rpz-nsdname"))
		return KBLOOM_LINE_UNSUPPORTED;
	if (skip(&name, "*."))
		return kb_parse_name(parser, name, BLOOM_FORM_SUBDOMAINS, exception);
	return kb_parse_name(parser, name, BLOOM_FORM_NAME, exception);
}

static int parse_policy(struct kb_parser *parser, const struct record *record, bool exception)
{
	struct text name = text_of(parser->zone.owner), target = record->data;
	bool alias = equals(record->type, "CNAME");

	if (!cut_apex(&parser->zone, &name))
		return KBLOOM_LINE_UNSUPPORTED;
	/*
	 * A CNAME that points to the name itself is the older spelling of rpz-passthru, and allows.
	 */
	if (alias && (equals(target, "rpz-passthru.") ||
		      (text_len(target) == text_len(name) + 1 && target.end[-1] == '.' &&
		       text_len(name) && !strncasecmp(target.at, name.at, text_len(name)))))
		exception = true;
	else if (alias ? !is_one_of(target, WORDS(".", "*.", "rpz-drop.")) : !kb_is_sink(target))
		return KBLOOM_LINE_UNSUPPORTED;

	kb_begin_rule(parser, KB_CLOSEST, 0);
	return kb_end_rule(parser, parse_trigger(parser, name, exception), exception);
}

/*
 * Whether @line continues a record whose parenthesis is open. In a mixed file, only the numbers of
 * an SOA record are taken for that.
 */
static bool continues_record(const struct kb_zone *zone, struct text line)
{
	if (!zone->in_parentheses || holds(line, "CNAME"))
		return false;
	return zone->is_zone ||
	       ((bloom_is_digit(*line.at) || *line.at == ')') && !has_any(line, "."));
}

int kb_parse_record(struct kb_parser *parser, struct text line, bool indented, bool exception)
{
	struct kb_zone *zone = &parser->zone;
	struct record record;

	line = trim(next_field(&line, ";"));
	if (!text_len(line))
		return KB_OTHER_FORMAT;
	if (continues_record(zone, line)) {
		zone->in_parentheses = !has_any(line, ")");
		return KBLOOM_LINE_BLANK;
	}
	if (starts_with(line, "$TTL"))
		return KBLOOM_LINE_BLANK;
	if (skip(&line, "$ORIGIN"))
		return text_len(line) ? set_origin(zone, trim(line)) : KBLOOM_LINE_UNREADABLE;
	if (starts_with(line, "$INCLUDE") || starts_with(line, "$GENERATE"))
		return kb_fail(
			-EINVAL,
			"a zone's $INCLUDE and $GENERATE are not read; expand them with named-compilezone");
	if (!has_any(line, " \t") || !split_record(line, indented, &record))
		return KB_OTHER_FORMAT;

	zone->in_parentheses = has_any(record.data, "(") && !has_any(record.data, ")");
	if (text_len(record.owner) && !qualify(zone, record.owner, zone->owner)) {
		*zone->owner = '\0';
		return KBLOOM_LINE_UNREADABLE;
	}
	if (equals(record.type, "SOA"))
		start_zone(zone);
	if (is_one_of(record.type, WORDS("SOA", "NS")))
		return KBLOOM_LINE_BLANK;
	if (zone->has_soa && !zone->named && text_len(record.owner) && record.owner.end[-1] == '.')
		return kb_fail(
			-EINVAL,
			"this seems to be a policy zone whose owners end in its name, which it does not give; use --origin NAME, or --origin . to take them whole");
	return parse_policy(parser, &record, exception);
}

static bool is_zone_line(struct text line)
{
	struct record record;

	return starts_with(line, "$TTL") || starts_with(line, "$ORIGIN") ||
	       split_record(line, false, &record);
}

static bool recognise(const struct kb_reader *reader)
{
	return kb_sample_mostly(reader, is_zone_line) ||
	       (reader->sample.count && is_zone_line(trim(reader->sample.lines[0])) &&
		has_any(reader->sample.lines[0], "$@("));
}

static int parse_line(void *parser, struct text line)
{
	int ret = KB_OTHER_FORMAT;

	if (!is_comment(trim(line)))
		ret = kb_parse_record(parser, without_remark(trim(line)), is_blank(*line.at),
				      false);
	return ret != KB_OTHER_FORMAT ? ret : kb_parse_line(parser, line);
}

static int read_zone(struct kb_reader *reader)
{
	const char *origin = reader->source->origin;
	struct kb_zone *zone = &reader->parser->zone;
	int ret = origin && *origin ? set_origin(zone, text_of(origin)) : 0;

	if (ret < 0)
		return ret;
	zone->is_zone = true;
	ret = kb_read_lines(reader, parse_line, reader->parser);
	if (!ret && zone->in_parentheses)
		return kb_fail(-EINVAL, "the zone ends within parentheses; is it cut short?");
	return ret;
}

const struct kb_format kb_rpz = { "rpz", recognise, read_zone };
