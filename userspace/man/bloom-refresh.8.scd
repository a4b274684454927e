bloom-refresh(8)

# NAME

bloom-refresh - download and load blocklists

# SYNOPSIS

*bloom-refresh* [*--config* _file_] [_list_...]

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
```

A list stays as it was if any of its sources fails: an HTTP error, a transfer
that is cut short or has no stated length, one of over 2 GiB or 15 minutes, a
redirect from HTTPS to HTTP, or anything that *blocklist load* refuses. A
download that is a *blocklist dump* is taken only with *--keep-private*. The
other lists are still refreshed.

curl runs as nobody, and heeds *https_proxy*. A URL's user and query are kept
out of logs and verdicts.

# EXIT STATUS

0 if every list was loaded, and 2 if not.

# SEE ALSO

*bloomctl*(1)
