#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Debian's fail2ban, unpacked in $EXTRAS, protects the router's web server with the packaged action.
load ../../host/cli/common
load ../network

setup_file() {
	network_up
	cp -r "$EXTRAS/etc/fail2ban" /etc
	rm /etc/fail2ban/jail.d/*
	cp "$TOP/userspace/packaging/fail2ban.conf" /etc/fail2ban/action.d/bloom.conf
	mkdir -p /run/fail2ban /var/lib/fail2ban
	touch /run/{short,long}.log
	{
		example ini "$TOP/docs/bans.md"
		cat <<-'END'
			backend = polling
			usedns = no
			ignoreself = false
			maxretry = 2
			[short]
			enabled = true
			filter = sshd
			logpath = /run/short.log
			port = ssh,http,8000:8100
			bantime = 20
			[long]
			enabled = true
			filter = sshd
			logpath = /run/long.log
			banaction = %(banaction_allports)s
			bantime = -1
		END
	} >/etc/fail2ban/jail.local
	start_server
}

# The rules are fail2ban's, and last from test to test.
teardown() {
	[ -n "${BATS_TEST_COMPLETED:-}" ] || cat /var/log/fail2ban.log
}

fail2ban() {
	on router env PYTHONPATH="$EXTRAS/usr/lib/python3/dist-packages" \
		"$EXTRAS/usr/bin/fail2ban-$1" "${@:2}"
}

start_server() {
	rm -f /run/fail2ban.out
	fail2ban server -xf start &>/run/fail2ban.out 3>&- &
	eventually grep -q "Server ready" /run/fail2ban.out
	eventually has_rules 2
}

has_rules() {
	[ "$(on router bloomctl rule list --json | jq length)" = "$1" ]
}

# break_in JAIL ADDRESS: the filter takes the lines of one process id for one client.
break_in() {
	for _ in 1 2; do
		printf '%(%b %e %T)T router sshd[%d]: Failed password for root from %s port 4 ssh2\n' \
			-1 $RANDOM "$2"
	done >>"/run/$1.log"
}

# has_bans JAIL [ADDRESS...]
has_bans() {
	same "$(on router bloomctl blocklist bans "f2b-$1" | awk 'NR > 1 { print $1 }' | xargs)" \
		"${*:2}"
}

# Prints whether the client, from that address, gets the web page and an answer to a ping.
gets() {
	on client curl -sm 5 --interface "$1" http://198.51.100.1/ || echo refused
	on client /run/busybox ping -c 1 -W 1 -I "$1" 198.51.100.1 >/dev/null && echo pong || echo lost
}

@test "fail2ban bans from a log, on the jail's ports only, and the ban ends" {
	on router bloomctl rule list | grep f2b-short | grep 'tcp.*22,80,8000-8100'
	break_in short 198.51.100.66
	eventually has_bans short 198.51.100.66
	same "$(gets 198.51.100.66 | xargs), $(gets 198.51.100.2 | xargs)" "refused pong, hello pong"
	eventually grep -q '\[short\] Unban 198.51.100.66' /var/log/fail2ban.log
	eventually has_bans short
	same "$(gets 198.51.100.66 | xargs)" "hello pong"
}

@test "a ban for ever, on all ports, is back after a restart, until it is lifted by hand" {
	break_in long 198.51.100.66
	break_in long 2001:db8:1::66
	eventually has_bans long 198.51.100.66 2001:db8:1::66
	on router bloomctl blocklist bans f2b-long | grep '^198.51.100.66 .* 36[45][09]d.* long$'
	fail2ban client stop
	eventually has_rules 0
	same "$(on router bloomctl list)" ""

	start_server
	eventually has_bans long 198.51.100.66 2001:db8:1::66
	same "$(gets 198.51.100.66 | xargs)" "refused lost"
	fail2ban client unban 198.51.100.66
	has_bans long 2001:db8:1::66
}

@test "a ban ends while fail2ban is dead, and the next fail2ban takes over the lists and rules" {
	break_in short 198.51.100.2
	eventually has_bans short 198.51.100.2
	kill -KILL "$(</run/fail2ban/fail2ban.pid)"
	rm /run/fail2ban/*
	has_bans long 2001:db8:1::66
	eventually has_bans short
	start_server
	fail2ban client stop
	eventually has_rules 0
	same "$(grep ERROR /var/log/fail2ban.log)" ""
}
