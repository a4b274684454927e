iptables-bloom(8)

# NAME

iptables-bloom - match packets against a blocklist, ban their addresses, or add them to a filter

# SYNOPSIS

*iptables* ... *-m bloom* [*!*] *--bloom-name* _list_ *--bloom-match* _what_

*iptables* ... *-j BLOOM --bloom-filter* _filter_ *--bloom-add* _what_

*iptables* ... *-j BLOOM --bloom-ban* _list_ *--bloom-add* _what_ *--bloom-for* _time_

# DESCRIPTION

These work with *ip6tables* too, and with either back end. The list or filter
must exist first, and cannot be destroyed while a rule has it.

The match *bloom* holds if _list_ blocks any of _what_, given with commas:

*src*, *dst*
	The packet's addresses.

*dns*, *http*, *tls*, *quic*
	The name in a query, the URL of a request, the server name in a hello.
	Such a rule must see every packet from the client, so put it before any
	that accepts established connections.

*cname*
	The target of an alias in a DNS answer.

The target *BLOOM* adds *src*, *dst* or both to _filter_, as text, and goes on
to the next rule. With *--bloom-ban* it bans them in _list_ instead, for a _time_
such as *90s*, *10m* or *7d*. A list that is full refuses new bans, and
*bloomctl metrics* counts those.

# EXAMPLES

```
iptables -I FORWARD -m bloom --bloom-name ads \\
         --bloom-match tls,quic -j DROP
iptables -A INPUT -p tcp --dport 23 \\
         -j BLOOM --bloom-filter seen --bloom-add src
iptables -A INPUT -p tcp --dport 445 \\
         -j BLOOM --bloom-ban bad --bloom-add src --bloom-for 1d
```

# SEE ALSO

*bloomctl*(1), *iptables-extensions*(8)
