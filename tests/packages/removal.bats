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

@test "the tool explains another version, and a kernel that wants signatures" {
	echo 0.0.1 >/run/version
	mount --bind /run/version /sys/module/bloom/version
	bloomctl --version | grep "module 0.0.1 (another version"
	refuses "module is version 0.0.1" bloomctl create big --capacity 1e3 --grow --max-bytes 1
	umount /sys/module/bloom/version

	systemctl stop bloom
	iptables -F
	"$TOP/tests/guest/unload"
	echo 1 >/sys/module/module/parameters/sig_enforce
	modprobe bloom 2>&1 | grep -i key
	refuses "mokutil --import" bloomctl list
}

@test "removal leaves nothing but saved data" {
	dpkg --no-triggers --purge bloom-dkms bloomctl libkbloom0 libkbloom-dev
	same "$(leftovers)" ""
	[ -s /var/lib/bloom/numbers.bloom ]
}

@test "make install and make uninstall do the same" {
	rm "/lib/modules/$RELEASE/build"
	make -s -C "$WORK/clone/build/deb/bloom" install | grep "has no headers here"
	[[ $(dkms status) == bloom/*added ]]
	systemd-analyze verify --man=no bloom{,-save,-refresh}.service
	systemctl enable bloom bloom-refresh.timer
	/usr/local/bin/bloomctl --version
	make -s -C "$WORK/clone/build/deb/bloom" uninstall
	same "$(leftovers)" ""
}
