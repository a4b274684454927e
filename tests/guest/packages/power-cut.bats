#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common

ready_at() {
	systemctl show -P "${2:-ActiveEnter}TimestampMonotonic" "$1"
}

@test "after a reboot all is back, before the network and the saved firewall" {
	same "$(verdicts) $(reaches 192.0.2.1)" "blocked blocked clear allowed no"
	same "$(seq 99001 101000 | hits numbers) $(hits seen <<<192.0.2.201)" \
		"$(seq 99001 101000 | hits /var/lib/bloom/numbers.bloom) 1"
	[ "$(seq 99001 100000 | hits numbers)" = 1000 ]
	same "$(iptables-save | grep -ci bloom)" 2
	[ "$(ready_at bloom)" -le "$(ready_at network-pre.target)" ]
	[ "$(ready_at bloom)" -le "$(ready_at netfilter-persistent ExecMainStart)" ]
}

@test "an allow, a rule and a ban are typed just before a power cut" {
	bloomctl blocklist allow bad 192.0.2.2
	bloomctl rule add bad --hook forward --match dst --action drop
	bloomctl blocklist ban bad --for 1d 203.0.113.9
	echo unsynced >witness
	touch /run/cut
}
