bloomctl(1)

# NAME

bloomctl - manage Bloom filters, blocklists and packet rules

# SYNOPSIS

*bloomctl* _command_ [_option_...] [_operand_...]

*bloomctl* [_command_] *--help*

*bloomctl --version*

# DESCRIPTION

A _filter_ says "maybe" for every key that was added, and "no" for nearly every
other. A _blocklist_ holds addresses, networks, names and URLs, and gives exact
verdicts. A _rule_ acts on the packets that match a blocklist.

FILTER or LIST is a name in the kernel, or a file if it holds a / or ends in
*.bloom*. Files need neither root nor the module. In the kernel, the group
*bloom* may list, describe and test; any change needs *CAP_NET_ADMIN*.

A key is 1 to 65,535 bytes. Without KEY or FILE, keys are the lines of standard
input. Files may be gzipped.

# COMMANDS

@COMMANDS@

# RULES

The hook *ingress* sees the frames that arrive on *--interface*, before bridging
and with any VLAN tags. *prerouting* comes before connection tracking and NAT.
*input*, *forward* and *output* come before the *mangle* and *filter* chains.

A rule acts if any of its matches is blocked, or with *--unless* if that address
is not. It looks only at packets that fit all of *--interface*, *--from*,
*--not-from*, *--proto*, *--port*, *--new* and *--if-mark*. NETS is addresses,
networks and one @LIST, with commas between. The client is a packet's source,
and for *cname* the receiver of the DNS answer.

*reject* answers a listed DNS query with NXDOMAIN, and turns an answer with a
listed alias into the same. It resets TCP, closes QUIC, and sends an ICMP error
for the rest.

# BANS

A _ban_ blocks an address or network in a list in the kernel for a time, such as
*90s*, *1h30m* or *7d*. It ranks below typed entries and the *--allow* files, and
above the list's other files. Banning again keeps the later end. Bans last
through loads and reboots, and the time that the machine is off counts.

Without ENTRY, *blocklist ban* and *unban* read lines of
_entry_ [_time_ [_comment_]], as *blocklist bans* prints them.

For fail2ban, set *banaction = bloom*. For CrowdSec, see *bloom-crowdsec*(8).

# SURVIVING A REBOOT

*systemctl enable --now bloom* restores _/var/lib/bloom_ before the network and
the saved firewall come up. From then on each command saves what it changed
before it returns. Only keys that are added to or removed from a filter, and bans
by packets, wait for the hourly save or for shutdown.

A file that cannot be restored is reported, and an empty list or filter stands
in for it, which *list* shows as damaged. The file is never overwritten.

# EXIT STATUS

0 for success or a match, 1 if nothing matched, 2 for an error.

# SEE ALSO

*bloom-crowdsec*(8), *bloom-refresh*(8), *iptables-bloom*(8), *bloom*(4),
*libkbloom*(3)

The manual is in _share/doc/bloom_ under the prefix, or in
_/usr/share/doc/bloomctl_ on Debian.
