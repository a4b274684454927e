#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common

setup_file() {
	systemd-machine-id-setup
	# The checkout may be in /tmp.
	ln -sf /dev/null /etc/tmpfiles.d/tmp.conf
	# Indexing the manual takes minutes in an emulator.
	rm -f /var/lib/man-db/auto-update

	host=$(grep -oP "bad https://\K[^/]*" "$TOP/README.md")
	echo "127.0.0.1 localhost $host" >/etc/hosts
	openssl req -x509 -newkey ed25519 -noenc -subj "/CN=$host" -keyout /root/feeds.pem \
		-out /etc/ssl/certs/ca-certificates.crt
	cat /etc/ssl/certs/ca-certificates.crt >>/root/feeds.pem
}

@test "the packages install on Debian 12, and DKMS builds for a kernel that is not running" {
	[[ $(</etc/debian_version) == 12.* && $(cc -dumpversion) == 12 && $(uname -r) != "$FIRST" ]]
	DEBIAN_FRONTEND=noninteractive apt-get -y install "$WORK"/{,dependencies/}*.deb
	built_for "$FIRST"
	refuses "none is installed for Linux $(uname -r)" bloomctl list
}

@test "a program and a module build against what is installed" {
	cp "$TOP"/{userspace/examples/seen.c,kmod/examples/bloom_example.c} .
	# shellcheck disable=SC2046
	cc -Wall -Werror -o seen seen.c $(pkg-config --cflags --libs kbloom)
	same "$(./seen words.bloom a a)" $'new\ta\nseen\ta'
	printf 'obj-m := bloom_example.o\ninclude /usr/share/bloom/api.mk\n' >Kbuild
	make -s -C "/lib/modules/$FIRST/build" M="$PWD" modules
}
