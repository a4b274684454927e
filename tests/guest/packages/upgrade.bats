#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common

@test "a damaged file is reported and kept, and takes nothing else down" {
	systemctl is-active bloom netfilter-persistent
	journalctl -b -u bloom | grep "bad.bloom: the image is damaged"
	bloomctl metrics | grep -Fx 'bloom_damaged{name="bad",kind="blocklist"} 1'
	same "$(verdicts) $(hits numbers <<<42)" "clear allowed clear allowed 1"
	same "$(iptables-save | grep -ci bloom) $(bloomctl rule list | wc -l)" "2 3"
	systemctl start bloom-save.service
	cmp rotten /var/lib/bloom/bad.bloom
}

@test "the next refresh repairs it" {
	echo good >answer
	serve_feeds
	systemctl start bloom-refresh.service
	same "$(verdicts) $(field bad damaged)" "blocked allowed clear allowed 0"
	cmp rotten /var/lib/bloom/bad.bloom.damaged.1
}

@test "DKMS builds for the newest kernel when that is installed" {
	ldconfig
	/etc/kernel/postinst.d/dkms "$NEWEST" || cat /var/lib/dkms/bloom/*/build/make.log
	built_for "$NEWEST"
}
