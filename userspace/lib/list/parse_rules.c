// SPDX-License-Identifier: MIT
/* Lines in the languages of other programs: adblock, dnsmasq, unbound and zone files. */
#include "parser.h"

static bool options_block_all(struct text options)
{
	static const char *const whole[] = { "all", "doc", "document", "popup", "important", NULL };

	do {
		if (!is_one_of(next_field(&options, ","), whole))
			return false;
	} while (text_len(options));
	return true;
}

int kb_parse_adblock(struct kb_parser *parser, struct text line, bool exception)
{
	const char *dollar = memrchr(line.at, '$', text_len(line));
	bool subdomains, closed;

	parser->adblock = !parser->verbatim;
	exception |= skip(&line, "@@");
	/* A dollar sign before the final caret belongs to the path. */
	if (dollar && line.end[-1] != '^') {
		if (!options_block_all((struct text){ dollar + 1, line.end }))
			return KBLOOM_LINE_UNSUPPORTED;
		line.end = dollar;
	}
	if (!skip(&line, "|"))
		return KBLOOM_LINE_UNSUPPORTED;
	subdomains = skip(&line, "|");
	closed = cut_suffix(&line, "|");
	closed |= cut_suffix(&line, "^");

	if (!text_len(line) || find_any(line, "*^|#") < line.end)
		return KBLOOM_LINE_UNSUPPORTED;
	if (find_any(line, ":") < find_any(line, "/?"))
		return parser->verbatim ?
			       kb_parse_url(parser, line, BLOOM_FORM_ADBLOCK_URL, exception) :
			       KBLOOM_LINE_UNSUPPORTED;
	if (find_any(line, "/?") < line.end)
		return subdomains ? kb_parse_url(parser, line, BLOOM_FORM_ADBLOCK_URL, exception) :
				    KBLOOM_LINE_UNSUPPORTED;
	if (!closed && is_among(line.end[-1], ".-_"))
		return KBLOOM_LINE_UNSUPPORTED;
	return kb_parse_name(parser, line, subdomains ? BLOOM_FORM_DOMAIN : BLOOM_FORM_NAME,
			     exception);
}

/* "/a.example/b.example/TARGET". Any target but nowhere redirects or forwards. */
static int parse_dnsmasq(struct kb_parser *parser, struct text rest, bool is_address)
{
	const char *slash = memrchr(rest.at, '/', text_len(rest));
	int outcome = KBLOOM_LINE_BLANK;
	struct text target, name;

	if (!slash)
		return KBLOOM_LINE_UNREADABLE;
	target = (struct text){ slash + 1, rest.end };
	if (text_len(target) && !(is_address && (equals(target, "#") || kb_is_sink(target))))
		return KBLOOM_LINE_UNSUPPORTED;

	rest.end = slash;
	do {
		name = next_field(&rest, "/");
		skip(&name, ".");
		outcome = kb_combine(outcome, find_any(name, "*#") < name.end ?
				     KBLOOM_LINE_UNSUPPORTED :
				     kb_parse_name(parser, name, BLOOM_FORM_DOMAIN, false));
	} while (text_len(rest));
	return outcome;
}

static int parse_unbound(struct kb_parser *parser, struct text rest)
{
	static const char * const blocking[] = {
		"always_nxdomain", "always_null", "always_refuse", "always_deny", "always_nodata",
		"refuse", "deny", "inform_deny", "static", "redirect", NULL
	};
	struct text name = unquote(next_word(&rest));

	if (!is_one_of(unquote(trim(rest)), blocking))
		return KBLOOM_LINE_UNSUPPORTED;
	return kb_parse_name(parser, name, BLOOM_FORM_DOMAIN, false);
}

static int parse_policy(struct kb_parser *parser, struct text owner, struct text type,
			struct text target, bool exception)
{
	static const char * const blocking[] = { ".", "*.", "rpz-drop.", NULL };
	bool alias = equals(type, "CNAME");

	if (alias && equals(target, "rpz-passthru."))
		exception = true;
	else if (alias ? !is_one_of(target, blocking) : !kb_is_sink(target))
		return KBLOOM_LINE_UNSUPPORTED;

	if (*parser->origin && cut_suffix(&owner, ".") && cut_suffix(&owner, parser->origin) &&
	    !cut_suffix(&owner, "."))
		return KBLOOM_LINE_UNSUPPORTED;
	cut_suffix(&owner, ".");
	if (cut_suffix(&owner, ".rpz-ip") || cut_suffix(&owner, ".rpz-nsip") ||
	    cut_suffix(&owner, ".rpz-client-ip") || cut_suffix(&owner, ".rpz-nsdname"))
		return KBLOOM_LINE_UNSUPPORTED;
	if (skip(&owner, "*."))
		return kb_parse_name(parser, owner, BLOOM_FORM_SUBDOMAINS, exception);
	return kb_parse_name(parser, owner, BLOOM_FORM_NAME, exception);
}

/* "OWNER [TTL] [IN] TYPE DATA", where the owner of the zone's own records may be missing. */
static int parse_record(struct kb_parser *parser, struct text line, bool exception)
{
	static const char * const policies[] = { "CNAME", "A", "AAAA", NULL };
	struct text rest = line, owner = next_word(&rest), word = owner;
	int nth;

	for (nth = 0; nth < 4 && text_len(rest); nth++, word = next_word(&rest)) {
		if (equals(word, "SOA") || equals(word, "NS")) {
			parser->in_parentheses = holds(line, "(") && !holds(line, ")");
			return KBLOOM_LINE_BLANK;
		}
		if (nth && is_one_of(word, policies))
			return parse_policy(parser, owner, word, trim(rest), exception);
		if (nth && !bloom_is_digit(*word.at) && !equals(word, "IN"))
			break;
	}
	return KB_OTHER_FORM;
}

static int parse_origin(struct kb_parser *parser, struct text origin)
{
	cut_suffix(&origin, ".");
	snprintf(parser->origin, sizeof(parser->origin), "%.*s", (int)text_len(origin), origin.at);
	return KBLOOM_LINE_BLANK;
}

int kb_parse_resolver(struct kb_parser *parser, struct text line, bool exception)
{
	if (parser->in_parentheses && (bloom_is_digit(*line.at) || *line.at == ')') &&
	    find_any(line, ".") == line.end) {
		parser->in_parentheses = !holds(line, ")");
		return KBLOOM_LINE_BLANK;
	}
	if (equals(line, "server:") || starts_with(line, "$TTL"))
		return KBLOOM_LINE_BLANK;
	if (skip(&line, "$ORIGIN"))
		return parse_origin(parser, trim(line));
	if (skip(&line, "address=/"))
		return parse_dnsmasq(parser, line, true);
	if (skip(&line, "local=/") || skip(&line, "server=/"))
		return parse_dnsmasq(parser, line, false);
	if (skip(&line, "local-zone:"))
		return parse_unbound(parser, line);
	if (starts_with(line, "local-data:"))
		return KBLOOM_LINE_UNSUPPORTED;
	return parse_record(parser, line, exception);
}
