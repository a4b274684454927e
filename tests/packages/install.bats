#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common

# Makes a plain server of the host's files, with the few modules that depmod need read.
setup_file() {
	local modules=/lib/modules/$RELEASE headers

	rm -rf /.dockerenv /usr/sbin/policy-rc.d /etc/systemd/system/*.wants /lib/modules /etc/fstab
	# The checkout may be in /tmp.
	ln -sf /dev/null /etc/tmpfiles.d/tmp.conf
	mkdir -p "$modules/kernel/net"
	cp "$TARGET"/modules/modules.{builtin*,order} "$modules"
	cp -r "$TARGET"/modules/kernel/{lib,crypto} "$modules/kernel"
	cp -r "$TARGET"/modules/kernel/net/{netfilter,ipv4,ipv6} "$modules/kernel/net"
	headers=$(realpath "$TARGET/build")
	ln -s "$headers" "$modules/build"

	tar -C "$EXTRAS" -c etc lib usr/sbin usr/share/netfilter-persistent |
		tar -C / -x --keep-directory-symlink --no-overwrite-dir
	systemctl enable netfilter-persistent

	host=$(grep -oP "bad https://\K[^/]*" "$TOP/README.md")
	echo "127.0.0.1 localhost $host" >/etc/hosts
	openssl req -x509 -newkey ed25519 -noenc -subj "/CN=$host" -keyout /root/feeds.pem \
		-out /etc/ssl/certs/ca-certificates.crt
	cat /etc/ssl/certs/ca-certificates.crt >>/root/feeds.pem
}

@test "the packages install, and DKMS builds for a kernel that is not running" {
	[ "$(uname -r)" != "$RELEASE" ]
	dpkg --no-triggers -i "$WORK"/*.deb
	ldconfig
	/etc/kernel/header_postinst.d/dkms "$RELEASE" || cat /var/lib/dkms/bloom/*/build/make.log
	for module in bloom xt_bloom; do
		[[ $(modinfo -k "$RELEASE" -F vermagic $module) == "$RELEASE "* ]]
	done
	refuses "none is installed for Linux $(uname -r)" bloomctl list
}

@test "a program and a module build against what is installed" {
	cp "$TOP"/{userspace/examples/seen.c,kmod/examples/bloom_example.c} .
	# shellcheck disable=SC2046
	cc -Wall -Werror -o seen seen.c $(pkg-config --cflags --libs kbloom)
	same "$(./seen words.bloom a a)" $'new\ta\nseen\ta'
	printf 'obj-m := bloom_example.o\ninclude /usr/share/bloom/api.mk\n' >Kbuild
	make -s -C "/lib/modules/$RELEASE/build" M="$PWD" modules
}
