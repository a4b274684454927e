bloom-refresh(8)

# NAME

bloom-refresh - download and load blocklists

# SYNOPSIS

*bloom-refresh* [*--config* _file_] [*--max-bytes* _n_] [*--force*] [_list_...]

# DESCRIPTION

Downloads all sources of each list that _/etc/bloom/lists_ names, or of those
given, and then runs *bloomctl blocklist load* on them. *bloom-refresh.timer*
does this shortly after boot and every six hours.

A line of the file is a list's name, followed by URLs, absolute paths and the
options of *blocklist load*, with blanks between and no quoting. Lines for one
list add up. A word that starts with # begins a comment.

```
bad  https://lists.example/drop.txt --allow /etc/bloom/mine.txt
ads  --subdomains
ads  https://lists.example/hosts.gz
ads  https://keyed.example/urls.csv --headers /etc/bloom/key
```

*--headers* _file_ sends each line of that file, such as "Auth-Key: secret", with
the requests for the URLs on its own line. Those requests follow no redirect.

curl runs as nobody, and heeds *https_proxy*. Headers, and a URL's user and
query, are kept out of command lines, logs and verdicts. A request asks only for
what has changed. After a 429 or 503 with Retry-After, that source is left alone
for as long as it asks, up to two days.

# SOURCES THAT FAIL

A source fails on an HTTP error, a transfer that is cut short or whose end
cannot be told from a cut, one that is too large or takes over 15 minutes, a
redirect from HTTPS to HTTP, or anything that *blocklist load* refuses. A
download that is a *blocklist dump* is taken only with *--keep-private*.

The source's last good copy is then loaded in its place, so that the others
still update. A source that has no copy is left out. The whole list stays as it
was if that source is an *--allow*, or if the list has entries that no refresh
gave it. *bloomctl metrics* shows which sources failed.

# OPTIONS

*--config* _file_
	Read this in place of _/etc/bloom/lists_.

*--max-bytes* _n_
	The most that a download may have, also when unzipped. The default is 2 GiB.

*--force*
	Load with *--force*, and disregard Retry-After.

# FILES

_/var/cache/bloom_
	The copies and the status. *BLOOM_REFRESH_DIR* names another folder, also
	for *bloomctl metrics*. Users other than root have _~/.cache/bloom-refresh_.

# EXIT STATUS

0 if every source of every list was current, and 2 if not.

# SEE ALSO

*bloomctl*(1)
