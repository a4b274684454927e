bloom(4)

# NAME

bloom - Bloom filters and blocklists in the kernel

# SYNOPSIS

```
#include <linux/bloom.h>

int fd = open("/dev/bloom", O_RDONLY);
struct bloom_ioc_key arg = { "urls", (uintptr_t)key, len };
int maybe = ioctl(fd, BLOOM_IOC_TEST, &arg);
```

# DESCRIPTION

The device reaches the filters, blocklists and rules of the network namespace in
which it was opened. The header describes each structure; they are the same for
32-bit and 64-bit programs. Flags and padding must be zero.

Whoever can open the device may use these, each with *BLOOM_IOC\_* before it:

*INFO*, *NEXT*, *DAMAGED*
	Describe a filter or list, or the one after an id; tell whether it stands
	in for one that could not be restored.

*TEST*, *TEST_BATCH*, *CHECK*
	Test keys in a filter; give a blocklist's verdict.

*RULE_NEXT*, *INSPECTION*
	Describe the rule after an id, and the reading of names.

*SOURCE_NEXT*, *BAN_STATS*, *EVENT_STATS*
	Describe a list's next source; count its bans; count watchers and the
	events that they missed.

The others need *CAP_NET_ADMIN* over the namespace:

*CREATE*, *DESTROY*, *CLEAR*, *SWAP*
	Make, remove, empty and exchange.

*ADD*, *ADD_BATCH*, *REMOVE*, *REMOVE_BATCH*
	Add keys; take them back from a counting filter.

*BAN*, *UNBAN*, *BAN_LIST*
	Make, lift and list timed bans.

*SAVE*, *LOAD*
	Read an image, which holds the seed; replace or merge with one.

*RULE_ADD*, *RULE_SET*, *RULE_PAUSE*, *RULE_REMOVE*
	Add a rule; replace one at once; pause or resume one; remove one.

Events come over generic netlink, as _<linux/bloom_netlink.h>_ describes.

# ERRORS

_docs/ioctl.md_ in the manual has those of each request.

# FILES

_/sys/class/bloom/NAME/_
	A file for each field of *bloomctl info*.

_/sys/module/bloom/parameters/_
	The caps on memory and on bans by packets; see *modinfo bloom*.

# SEE ALSO

*bloomctl*(1), *libkbloom*(3)
