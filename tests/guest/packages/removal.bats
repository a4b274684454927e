#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common

@test "without the module the unit is red, and the other iptables rules are in force" {
	[ ! -e /sys/module/bloom ]
	systemctl is-failed bloom
	journalctl -b -u bloom -p err | grep "none is installed for Linux $NEWEST"
	iptables -C INPUT -s 192.0.2.202 -j DROP
	same "$(reaches 192.0.2.202) $(reaches 192.0.2.200)" "no yes"
}

@test "with the module back, so is the whole firewall" {
	dkms install "$(dkms_name)" -k "$NEWEST"
	systemctl restart bloom netfilter-persistent
	same "$(reaches 192.0.2.1) $(reaches 192.0.2.202) $(reaches 192.0.2.200)" "no no yes"
	same "$(iptables-save | grep -c -e '-m bloom' -e '-j BLOOM')" 2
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
	# The server has neither GCC 16 nor iptables' headers, and installs what is already built.
	make=(make -s -C "$WORK/clone/build/deb/bloom" -o tools -o man
		XTLIBDIR="$(echo /usr/lib/*/xtables)")
	rm /lib/modules/*/build
	"${make[@]}" install | grep "has no headers here"
	[[ $(dkms status) == bloom/*added ]]
	systemd-analyze verify --man=no bloom{,-save,-refresh}.service
	systemctl enable bloom bloom-refresh.timer
	/usr/local/bin/bloomctl --version
	"${make[@]}" uninstall
	same "$(leftovers)" ""
}
