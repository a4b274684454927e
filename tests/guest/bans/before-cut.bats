#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The guest's disk keeps only what was synced. after-cut.bats boots from it.
load ../../host/cli/common

@test "bans are made and lifted, the last ones just before a power cut" {
	mkdir /root/cut
	cd /root/cut
	sync
	bloomctl restore --keep state
	for list in appended first emptied; do
		bloomctl blocklist load $list --force /dev/null
	done
	bloomctl blocklist ban emptied --for 1h 192.0.2.1
	bloomctl blocklist unban emptied --all
	bloomctl blocklist ban first --for 1h 192.0.2.1
	printf '%s\n' 10.0.{0..19}.{0..249} | bloomctl blocklist ban appended --for 1h
	bloomctl blocklist ban appended --for 1s 192.0.2.2
	bloomctl blocklist unban appended 10.0.0.7
	bloomctl blocklist ban appended --for 2d --comment last 2001:db8::/32
	echo unsynced >witness
	touch /run/cut
}
