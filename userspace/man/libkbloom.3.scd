libkbloom(3)

# NAME

libkbloom - Bloom filters and blocklists in the kernel, in files and in memory

# SYNOPSIS

```
#include <kbloom.h>

cc program.c $(pkg-config --cflags --libs kbloom)
```

# DESCRIPTION

A _target_ is a name in the kernel, or a file if it holds a / or ends in
*.bloom*. The header has the contract of each call.

Handles
	*kbloom_open*, *kbloom_new*, *kbloom_snapshot*, *kbloom_import*,
	*kbloom_export*, *kbloom_describe*, *kbloom_commit*, *kbloom_close*

Keys
	*kbloom_test*, *kbloom_add*, *kbloom_remove*, and each with *\_batch*,
	which is many times faster

Whole filters
	*kbloom_create*, *kbloom_store*, *kbloom_merge*, *kbloom_swap*,
	*kbloom_clear*, *kbloom_destroy*, *kbloom_next*, *kbloom_builder_new*

Blocklists
	*kbloom_loader_new*, *kbloom_loader_read*, *kbloom_guard_reload*,
	*kbloom_check*, *kbloom_edit*, *kbloom_dump*

Bans
	*kbloom_bans_new*, *kbloom_bans_add*, *kbloom_ban*, *kbloom_unban*,
	*kbloom_each_ban*, *kbloom_ban_stats*

What was blocked
	*kbloom_watch_new*, *kbloom_watch_next*, *kbloom_each_source*,
	*kbloom_search_new*

Captures
	*kbloom_scanner_new*, *kbloom_scanner_frame*

Words for values
	*kbloom_kind_name* and its like, *kbloom_parse_word*,
	*kbloom_parse_matches*, *kbloom_field_text*, *kbloom_printable*

Rules and saved state
	*kbloom_rule_add*, *kbloom_rule_remove*, *kbloom_rule_next*,
	*kbloom_rule_get*, *kbloom_rules*, *kbloom_rule_set*, *kbloom_rule_pause*,
	*kbloom_rule_parse*, *kbloom_rule_format*, *kbloom_rule_shadows*,
	*kbloom_save*, *kbloom_restore*, *kbloom_kept*

Changes to a file last only after *kbloom_commit*(). Any number of threads may
use a handle, unless one of them changes a filter in a file or in memory.

# RETURN VALUE

A call that fails returns a negative errno value, and *kbloom_error*() gives
this thread's message for it.

# EXAMPLE

```
struct kbloom *filter;

if (kbloom_open(&filter, "urls", KBLOOM_READ))
	errx(2, "%s", kbloom_error());
if (kbloom_test(filter, url, strlen(url)) > 0)
	puts("maybe");
kbloom_close(filter);
```

# SEE ALSO

*bloomctl*(1), *bloom*(4)
