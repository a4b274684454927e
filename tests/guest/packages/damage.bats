#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common

@test "the power cut lost what was not synced, but not the allow, the rule or the ban" {
	[ ! -s witness ]
	same "$(verdicts) $(reaches 192.0.2.2)" "blocked allowed clear allowed yes"
	bloomctl rule list | grep forward
	same "$(reaches 203.0.113.9)" no
}

@test "a module that was loaded again does not wipe what is saved" {
	iptables -F
	"$TOP/tests/guest/unload"
	modprobe bloom
	refuses "module was unloaded" bloomctl save
	systemctl restart bloom
	same "$(verdicts)" "blocked allowed clear allowed"
}

@test "a file rots while the unit is stopped" {
	systemctl stop bloom
	printf X | dd of=/var/lib/bloom/bad.bloom bs=1 seek=200 conv=notrunc status=none
	cp /var/lib/bloom/bad.bloom rotten
}
