/* SPDX-License-Identifier: MIT */
/*
 * libkbloom: Bloom filters and blocklists in the kernel, in files and in memory.
 *
 * A target is the name of a filter or blocklist in the kernel, or the path of a
 * file if it holds a '/' or ends in ".bloom". A key is 1 to BLOOM_MAX_KEY bytes.
 *
 * A call that fails returns a negative errno value, and kbloom_error() says why.
 * Any number of threads may use a handle at once, unless one of them changes a
 * filter that is in a file or in memory.
 */
#ifndef KBLOOM_H
#define KBLOOM_H

#include <linux/bloom.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* To and from the integer rates of struct bloom_params and struct bloom_info. */
#define KBLOOM_RATE(fraction)	((__u64)((fraction) * 1e15 + 0.5) * 1000)
#define KBLOOM_FRACTION(rate)	((double)(rate) / 1e18)

struct kbloom;
struct kbloom_builder;
struct kbloom_loader;

/* The cause of this thread's last failure, with the cure where there is one. */
const char *kbloom_error(void);

bool kbloom_is_file(const char *target);

/* The version of the module that is loaded, in this thread's own buffer; or NULL. */
const char *kbloom_module_version(void);

/* Words: values as bloomctl, iptables, sysfs and saved state spell them. */

#define KBLOOM_WORD_SIZE	64	/* holds any such text, with its NUL */
#define KBLOOM_MATCH_CHOICES	"any of src,dst,dns,cname,http,tls,quic"
#define KBLOOM_HOOK_CHOICES	"ingress, prerouting, input, forward or output"

/* Each takes a value of the enum in <linux/bloom.h>, and gives "unknown" for any other. */
const char *kbloom_kind_name(__u32 kind);
const char *kbloom_hash_name(__u32 hash);
const char *kbloom_verdict_name(__u32 verdict);
const char *kbloom_hook_name(__u32 hook);
const char *kbloom_action_name(__u32 action);

/* Returns the value that @name_of, one of the functions above, calls @word; or -EINVAL. */
int kbloom_parse_word(const char *word, const char *(*name_of)(__u32 value));

/* The word for one bit of enum bloom_packet_match, or "unknown". */
const char *kbloom_match_name(__u32 match);

/* Between a mask of those bits and text such as "src,dst". Text that is wrong gives zero. */
__u32 kbloom_parse_matches(const char *text);
const char *kbloom_format_matches(__u32 matches, char text[KBLOOM_WORD_SIZE]);

/*
 * Between seconds and text such as "90", "10m" or "1d12h"; the units are w, d, h, m and s. Text
 * that is wrong, or means more than BLOOM_MAX_EXPIRE, gives zero.
 */
__u32 kbloom_parse_duration(const char *text, size_t len);
const char *kbloom_format_duration(__u32 seconds, char text[KBLOOM_WORD_SIZE]);

/* Names the fields of struct bloom_info that @kind has, from @index zero on; then gives NULL. */
const char *kbloom_field_name(__u32 kind, size_t index);

/* Writes the field @name as sysfs shows it. Returns 1 for a number, 0 for a word, or -ENOENT. */
int kbloom_field_text(const struct bloom_info *info, const char *name, char text[KBLOOM_WORD_SIZE]);

/*
 * Makes untrusted @text safe to print: copies it as one word of visible ASCII, with
 * other bytes as %XX. The copy is cut to fit @size, which is at least 4. Returns @to.
 */
const char *kbloom_printable(char *to, size_t size, const void *text, size_t len);

/* Handles */

enum kbloom_access {
	KBLOOM_READ,
	KBLOOM_WRITE,	/* for a file: holds off other writers until the commit or close */
};

/* A file is read whole now. A handle on a kernel object always shows its current contents. */
int kbloom_open(struct kbloom **filter, const char *target, enum kbloom_access access);

/* These make a filter in memory: a new one, an empty one like @model, or a copy of @source. */
int kbloom_new(struct kbloom **filter, const struct bloom_params *params);
int kbloom_new_like(struct kbloom **filter, struct kbloom *model);
int kbloom_snapshot(struct kbloom **copy, struct kbloom *source);

/*
 * These turn a filter or list into an image in memory, to send elsewhere, and back. Free @image
 * with free().
 */
int kbloom_export(struct kbloom *filter, void **image, size_t *size);
int kbloom_import(struct kbloom **filter, const void *image, size_t size);

/*
 * Writes the changes to a file, atomically and durably, after which the handle
 * only reads. Kernel filters need no commit.
 */
int kbloom_commit(struct kbloom *filter);

/* Drops changes that were not committed. Takes NULL too. */
void kbloom_close(struct kbloom *filter);

int kbloom_describe(struct kbloom *filter, struct bloom_info *info);

/* Returns 1 if the object is a stand-in for one that kbloom_restore() could not load, else 0. */
int kbloom_damaged(struct kbloom *filter);

/* Keys */

/* Returns 1 if the key may be there, and 0 if it is not. */
int kbloom_test(struct kbloom *filter, const void *key, size_t len);

/* Returns 1 if the key was certainly not there, 0 if it may have been, or -ENOSPC. */
int kbloom_add(struct kbloom *filter, const void *key, size_t len);

/* For counting filters. Returns 0, or -ENOKEY if the key is certainly absent. */
int kbloom_remove(struct kbloom *filter, const void *key, size_t len);

/**
 * struct kbloom_batch - many keys in one buffer
 * @data: the buffer
 * @data_size: its size. Any byte of it may be read, not only those of keys.
 * @spans: where each key lies, or NULL if they lie end to end
 * @key_size: length of every key if @spans is NULL, else zero
 * @count: number of keys
 * @results: NULL, or room for what the single call would return for each key
 * @done: returns the number of keys handled; the next is the one refused
 * @ones: returns the number of results that are 1
 */
struct kbloom_batch {
	const void *data;
	size_t data_size;
	const struct bloom_span *spans;
	size_t key_size;
	size_t count;
	bool *results;
	size_t done;
	size_t ones;
};

int kbloom_test_batch(struct kbloom *filter, struct kbloom_batch *batch);
int kbloom_add_batch(struct kbloom *filter, struct kbloom_batch *batch);
int kbloom_remove_batch(struct kbloom *filter, struct kbloom_batch *batch);

/* Whole filters. Each of these calls is atomic, and changes nothing if it fails. */

/* Returns -EEXIST if @target exists. */
int kbloom_create(const char *target, const struct bloom_params *params);

/* Saves, loads or merges: brings the contents of @source to @target. */
int kbloom_store(struct kbloom *source, const char *target, enum bloom_load_mode mode);

/* @mode is BLOOM_LOAD_UNION or BLOOM_LOAD_INTERSECT. The two need one seed and shape. */
int kbloom_merge(struct kbloom *into, struct kbloom *from, enum bloom_load_mode mode);

int kbloom_swap(const char *target, const char *other);
int kbloom_clear(const char *target);
int kbloom_destroy(const char *target);

/*
 * Describes the kernel's next filter after info->id, which starts at zero.
 * Returns 1, or 0 after the last.
 */
int kbloom_next(struct bloom_info *info);

/* Describes the filter that @params would make, without making it. */
int kbloom_plan(const struct bloom_params *params, struct bloom_info *info);

/*
 * A builder sizes a fixed filter for the keys that it is given, keeping eight
 * bytes for each. Of @params it takes the error, the hash and a least capacity.
 */
int kbloom_builder_new(struct kbloom_builder **builder, const struct bloom_params *params);
int kbloom_builder_add(struct kbloom_builder *builder, struct kbloom_batch *batch);
int kbloom_builder_finish(struct kbloom_builder *builder, struct kbloom **filter);
void kbloom_builder_free(struct kbloom_builder *builder);

/* Blocklists. They are opened, described, stored, swapped and destroyed as filters are. */

#define KBLOOM_ENTRY_SIZE 50000

/* The entry that gave a verdict, and the source that it came from. */
struct kbloom_reason {
	char entry[KBLOOM_ENTRY_SIZE];
	char source[BLOOM_SOURCE_SIZE];
};

/*
 * Returns the enum bloom_verdict for an address, a name or a URL. Unless that is
 * BLOOM_CLEAR, fills in @reason, which may be NULL.
 */
int kbloom_check(struct kbloom *list, const char *query, size_t len, struct kbloom_reason *reason);

/*
 * A search finds every entry that matches, in every source. It works on the list as it was when the
 * search was made, which for a list in the kernel needs CAP_NET_ADMIN. @list must outlive it, and
 * one thread may use it at a time.
 */
struct kbloom_search;

typedef void kbloom_visit_match(void *context, enum bloom_verdict verdict,
				const struct kbloom_reason *reason);

int kbloom_search_new(struct kbloom_search **search, struct kbloom *list);

/* Calls @visit for each entry, in order of rank. Returns the verdict, which is the first one's. */
int kbloom_search_query(struct kbloom_search *search, const char *query, size_t len,
			kbloom_visit_match *visit, void *context);
void kbloom_search_free(struct kbloom_search *search);

/**
 * struct kbloom_source_info - what one source has given to a list
 * @name: as verdicts give it
 * @blocks: its entries that block, with those that other sources gave too
 * @allows: and those that allow
 * @hits: the lookups that it has blocked in the kernel
 * @loaded: when it was loaded, in seconds since 1970; zero if it is no file
 */
struct kbloom_source_info {
	char name[BLOOM_SOURCE_SIZE];
	__u64 blocks;
	__u64 allows;
	__u64 hits;
	__u64 loaded;
};

/* Stops when @visit returns other than zero, and returns that. */
int kbloom_each_source(struct kbloom *list,
		       int (*visit)(void *context, const struct kbloom_source_info *source),
		       void *context);

enum kbloom_edit {
	KBLOOM_BLOCK,
	KBLOOM_ALLOW,
	KBLOOM_FORGET,
};

/* Changes the typed entries, which are those given by hand and kept by reloads, all at once. */
int kbloom_edit(const char *target, enum kbloom_edit edit, const char *const *entries,
		size_t count);

/**
 * struct kbloom_entry - an entry of a list
 * @text: the entry as a line of a dump
 * @verdict: what it gives a query that it matches
 * @typed: whether it came from kbloom_edit(); @form and @share are then zero
 * @form: what it covers
 * @share: for addresses, the fraction of their family that it covers
 */
struct kbloom_entry {
	const char *text;
	enum bloom_verdict verdict;
	bool typed;
	enum bloom_form form;
	double share;
};

/*
 * These call @visit for each entry, or print each. A result other than zero from @visit stops the
 * walk and is returned. Neither works on an approximate list.
 */
int kbloom_each_entry(struct kbloom *list,
		      int (*visit)(void *context, const struct kbloom_entry *entry), void *context);
int kbloom_dump(struct kbloom *list, bool typed_only, FILE *file);

/**
 * struct kbloom_list_options - how to read lists
 * @subdomains: a bare name also covers all below it
 * @keep_private: private addresses are not subtracted
 * @error: zero, or the rate of an approximate list
 */
struct kbloom_list_options {
	bool subdomains;
	bool keep_private;
	__u64 error;
};

/* What became of a line. The values up to KBLOOM_LINE_AS_URL mean that it gave entries. */
enum kbloom_line {
	KBLOOM_LINE_TAKEN,
	KBLOOM_LINE_TRIMMED,		/* without its private addresses */
	KBLOOM_LINE_IN_PART,		/* some of its names were skipped */
	KBLOOM_LINE_AS_URL,		/* but may mean the network in kbloom_loader_hint() */
	KBLOOM_LINE_BLANK,		/* or a comment */
	KBLOOM_LINE_PRIVATE,
	KBLOOM_LINE_LOCAL,		/* a name without a dot */
	KBLOOM_LINE_TOO_WIDE,
	KBLOOM_LINE_UNSUPPORTED,
	KBLOOM_LINE_UNREADABLE,
	KBLOOM_LINE_WEB_PAGE,
	KBLOOM_LINE_PUBLIC_SUFFIX,	/* would cover a whole public suffix */
	KBLOOM_LINE_LOST_EXCEPTION,	/* a skipped exception, so the list blocks too much */
	KBLOOM_LINE_OUTCOMES
};

/*
 * A loader makes a list in memory from sources. To load as bloomctl does, read and
 * guard each source, finish, guard the reload, and store with BLOOM_LOAD_FEED.
 */
int kbloom_loader_new(struct kbloom_loader **loader, const struct kbloom_list_options *options);

/**
 * struct kbloom_source - a file of entries; all after @context may be zero
 * @name: for messages and verdicts, and to know the source again in a reload
 * @read: stores up to @size bytes of its text and returns how many, which is zero
 *	at the end; or returns a negative errno value
 * @context: for @read
 * @format: one of kbloom_format_name(), in place of the format that is recognised
 * @columns: in a table, the headings of the entries, with commas between
 * @fields: in place of @columns, the numbers of the columns, counted from one
 * @keys: the keys of the entries in JSON, or the sets in a firewall's saved state
 * @origin: the name of a zone whose file does not give it
 * @delimiter: between a table's cells
 * @allows: all its entries allow
 * @keep_wide: entries may cover a whole public suffix
 */
struct kbloom_source {
	const char *name;
	long (*read)(void *context, void *to, size_t size);
	void *context;
	const char *format;
	const char *columns;
	const char *fields;
	const char *keys;
	const char *origin;
	char delimiter;
	bool allows;
	bool keep_wide;
};

#define KBLOOM_SHOWN_LINES 10

/* The lines that had one outcome, and the first few of them in visible ASCII. */
struct kbloom_outcome {
	__u64 count;
	struct {
		__u64 line;
		char text[160];
	} shown[KBLOOM_SHOWN_LINES];
};

/**
 * struct kbloom_report - what became of a source
 * @name: the source's
 * @format: in which it was read
 * @unit: what is counted: "lines", or "values" where a line holds many
 * @total: how many of those there were
 * @taken: how many gave entries
 * @outcomes: for each enum kbloom_line; later versions may have more
 */
struct kbloom_report {
	const char *name;
	const char *format;
	const char *unit;
	__u64 total;
	__u64 taken;
	struct kbloom_outcome outcomes[KBLOOM_LINE_OUTCOMES];
};

/* The name of each format that can be read, from @index zero on; NULL after the last. */
const char *kbloom_format_name(size_t index);

/*
 * Recognises the format of @source and reads all of it. Returns -EINVAL if it could be
 * read in two ways; after any failure the loader is only good for freeing. *@report lasts
 * until the loader's next call. Messages about a source start with its name and a colon.
 */
int kbloom_loader_read(struct kbloom_loader *loader, const struct kbloom_source *source,
		       const struct kbloom_report **report);

/* Returns -EDOM if the source gave no entries, or if over half its lines were unreadable. */
int kbloom_guard_source(const struct kbloom_report *report);

/*
 * Returns -EDOM if a source of @list, which a loader made, has lost over half the blocking
 * entries that it had in @old, or newly covers over 1/64 of IPv4 or of 2000::/3; or if @list
 * has under half the entries of @old.
 */
int kbloom_guard_reload(struct kbloom *list, struct kbloom *old);

/* The shares of IPv4 and of 2000::/3, from 0 to 1, that a loader's @list blocks. */
int kbloom_coverage(struct kbloom *list, double *ipv4, double *ipv6);

/* Starts a source whose text comes line by line. With @allows, all its entries allow. */
void kbloom_loader_file(struct kbloom_loader *loader, const char *name, bool allows);

/*
 * Reads a line of the format "plain". Returns an enum kbloom_line, but never
 * KBLOOM_LINE_PUBLIC_SUFFIX, KBLOOM_LINE_LOST_EXCEPTION or any value added later.
 */
int kbloom_loader_line(struct kbloom_loader *loader, const char *line, size_t len);
const char *kbloom_loader_hint(const struct kbloom_loader *loader);
int kbloom_loader_finish(struct kbloom_loader *loader, struct kbloom **list);
void kbloom_loader_free(struct kbloom_loader *loader);

/* Bans: addresses and networks that a list in the kernel blocks for a time. */

struct kbloom_bans;

/*
 * These collect a batch. @entry is @len bytes of text. @seconds is 1 to BLOOM_MAX_EXPIRE, or
 * anything in a batch for kbloom_unban(). @comment may be NULL. A bad entry leaves the batch as
 * it was.
 */
int kbloom_bans_new(struct kbloom_bans **bans);
int kbloom_bans_add(struct kbloom_bans *bans, const char *entry, size_t len, __u32 seconds,
		    const char *comment);
void kbloom_bans_free(struct kbloom_bans *bans);

/*
 * Banning again keeps the later end, and an unban of what is not banned is no error. While a
 * folder is kept (see kbloom_kept()), the change is on the disk when the call returns.
 */
int kbloom_ban(const char *list, const struct kbloom_bans *bans);
int kbloom_unban(const char *list, const struct kbloom_bans *bans);
int kbloom_unban_all(const char *list);

/**
 * struct kbloom_ban - a ban that is in force
 * @entry: its address or network
 * @seconds: the time left
 * @comment: perhaps empty; it may have any bytes, so escape it before you print it
 */
struct kbloom_ban {
	const char *entry;
	__u32 seconds;
	const char *comment;
};

/* Goes in order of address. Stops when @visit returns other than zero, and returns that. */
int kbloom_each_ban(const char *list, int (*visit)(void *context, const struct kbloom_ban *ban),
		    void *context);
int kbloom_ban_stats(const char *list, struct bloom_ban_stats *stats);

/* Rules, in the kernel */

/* The symbols without the suffix serve programs built for 0.2.0, whose structure is shorter. */
#define kbloom_rule_add		kbloom_rule_add_0_3
#define kbloom_rule_next	kbloom_rule_next_0_3

/* Fills in the id. Returns 1 for a new rule, and 0 if an equal one exists. */
int kbloom_rule_add(struct bloom_rule_spec *rule);
int kbloom_rule_remove(__u64 id);

/* Describes the next rule after rule->id, which starts at zero. Returns 1, or 0 after the last. */
int kbloom_rule_next(struct bloom_rule_spec *rule);
int kbloom_rule_get(__u64 id, struct bloom_rule_spec *rule);

/* Gives all rules in the order in which they run, for free(), and returns their number. */
int kbloom_rules(struct bloom_rule_spec **rules);

/*
 * Replaces the rule with rule->id at once; its counters and pause stay. Returns -EAGAIN if @rule is
 * from kbloom_rule_get() and someone else has changed the rule since.
 */
int kbloom_rule_set(const struct bloom_rule_spec *rule);

/* @until is in seconds since 1970, BLOOM_PAUSE_FOREVER, or zero to resume. */
int kbloom_rule_pause(__u64 id, __u32 until);

/* Returns the matches of @later that it can never see, because @earlier blocks them first. */
__u32 kbloom_rule_shadows(const struct bloom_rule_spec *earlier,
			  const struct bloom_rule_spec *later);

#define KBLOOM_OPTION_SIZE 1024

/* Names the options of "bloomctl rule add", without dashes, from @index zero on; then NULL. */
const char *kbloom_rule_option_name(size_t index);

/*
 * Between an option and its text. The text is empty for an option that takes no value, and NULL for
 * one that the rule is to lose, or lacks.
 */
int kbloom_rule_parse(struct bloom_rule_spec *rule, const char *option, const char *text);
const char *kbloom_rule_format(const struct bloom_rule_spec *rule, const char *option,
			       char text[KBLOOM_OPTION_SIZE]);

int kbloom_inspection(struct bloom_inspection *inspection);

/* Events. A watch gets one for each match of this namespace's rules, and needs CAP_NET_ADMIN. */

struct kbloom_watch;

/* One end of a packet. The port is -1 if the packet has none. */
struct kbloom_endpoint {
	char address[48];
	int port;
};

/**
 * struct kbloom_event - a match, or a gap among them
 * @missed: if not zero, this many events were lost here, and the other fields are zero
 * @time: in nanoseconds since 1970
 * @rule: its id
 * @list: its list
 * @action: its enum bloom_action
 * @match: the enum bloom_packet_match that matched
 * @protocol: the packet's IPPROTO_ value
 * @src: where it came from
 * @dst: where it was going
 * @name: NULL, or the name or URL as one word of visible ASCII, with other bytes as %XX
 * @reason: NULL, or the entry that decided and its source
 */
struct kbloom_event {
	__u64 missed;
	__u64 time;
	__u64 rule;
	char list[BLOOM_NAME_SIZE];
	__u32 action;
	__u32 match;
	__u8 protocol;
	struct kbloom_endpoint src;
	struct kbloom_endpoint dst;
	const char *name;
	const struct kbloom_reason *reason;
};

/* With a @list, which may be NULL, only the rules that use it are watched. */
int kbloom_watch_new(struct kbloom_watch **watch, const char *list);

/*
 * Returns 1 with an event that lasts until the next call, or 0 if there is none. With @wait, it
 * waits up to a second for one; a signal ends the wait. A caller may poll kbloom_watch_fd() too.
 */
int kbloom_watch_next(struct kbloom_watch *watch, bool wait, const struct kbloom_event **event);
int kbloom_watch_fd(const struct kbloom_watch *watch);
void kbloom_watch_free(struct kbloom_watch *watch);

int kbloom_event_stats(struct bloom_event_stats *stats);

/* Captures. A scanner finds the names in captured frames, as a rule would in live ones. */

struct kbloom_scanner;

/**
 * struct kbloom_sighting - a name that a client asked for
 * @protocol: where it was found
 * @name: the name or URL as one word of visible ASCII, with other bytes as %XX
 * @verdict: what the list says of it
 */
struct kbloom_sighting {
	enum bloom_packet_match protocol;
	const char *name;
	enum bloom_verdict verdict;
};

/* What became of a frame. */
enum kbloom_frame {
	KBLOOM_FRAME_READ,		/* whether or not it had a name */
	KBLOOM_FRAME_UNREADABLE,	/* looks like DNS, HTTP, TLS or QUIC */
	KBLOOM_FRAME_CUT,		/* shorter than its headers say */
	KBLOOM_FRAME_UNKNOWN,		/* may carry IP, in a way that is unknown or encrypted */
	KBLOOM_FRAME_OUTCOMES
};

/* @link is a DLT_ value of libpcap; one that is not known gives -EPROTONOSUPPORT. */
int kbloom_scanner_new(struct kbloom_scanner **scanner, struct kbloom *list, int link,
		       void (*report)(void *context, const struct kbloom_sighting *sighting),
		       void *context);

/* Takes the next frame and the time of its capture. Returns an enum kbloom_frame. */
int kbloom_scanner_frame(struct kbloom_scanner *scanner, const void *frame, size_t len,
			 __u32 seconds);
void kbloom_scanner_free(struct kbloom_scanner *scanner);

/*
 * A namespace's filters, lists and rules, in a folder. These calls go on after
 * damage to one of them, and give @report, which may be NULL, a line about each.
 */

/*
 * Makes @folder mirror the namespace. @changed is NULL, or the names of the objects that changed,
 * ending with NULL; others are then written only if the folder lacks them or they were swapped. If
 * this fails or is killed, the folder has the old state or the new.
 */
int kbloom_save(const char *folder, const char *const *changed, void (*report)(const char *line));

/*
 * Returns -EUCLEAN if something was damaged and the rest is restored. With @keep, what the
 * kernel already has stays as it is, and kbloom_kept() gives @folder from then on.
 */
int kbloom_restore(const char *folder, bool keep, void (*report)(const char *line));

/*
 * Gives the folder to which changes are to be saved, for free(), or NULL if there is none. Returns
 * -ESTALE if there is one, but saving would lose some of it: it was restored only in part, or the
 * module has been loaded again since.
 */
int kbloom_kept(char **folder);
int kbloom_stop_keeping(void);

#ifdef __cplusplus
}
#endif

#endif /* KBLOOM_H */
