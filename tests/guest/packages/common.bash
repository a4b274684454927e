# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034
# The stages use only what the packages installed. $FIRST and $NEWEST are kernel releases.

BLOOM_BUILD=/usr/bin
load ../../host/cli/common
export CCACHE_DIR=$WORK/ccache DEBIAN_KERNEL_USE_CCACHE=1

setup() {
	cd /root || return
}

dkms_name() {
	basename /usr/src/bloom-* | tr - /
}

# built_for RELEASE: DKMS has installed both modules for that kernel, and gave no warning.
built_for() {
	local module

	for module in bloom xt_bloom; do
		[[ $(modinfo -k "$1" -F vermagic $module) == "$1 "* ]] || return
	done
	same "$(grep -i 'warning:' "/var/lib/dkms/$(dkms_name)/$1"/*/log/make.log 2>&1)" ""
}

# Prints the commands under a heading of the README.
readme() {
	sed -n "/^## $1/,/^\`\`\`\$/p" /usr/share/doc/bloomctl/README.md | sed '1,/^```sh/d; $d'
}

# The README's host is this guest, which answers as the file "answer" says.
serve_feeds() {
	python3 "$TOP/tests/data/feeds.py" 443 /root/feeds.pem >/run/port 2>/dev/null 3>&- &
	until [ -s /run/port ]; do sleep 0.2; done
}

verdicts() {
	bloomctl blocklist check bad 192.0.2.{1,2,200} 198.51.100.2 | cut -f1 | paste -sd ' '
}

reaches() {
	ip address replace "$1/32" dev lo
	/run/busybox ping -c 1 -W 2 -I "$1" 127.0.0.1 >/dev/null && echo yes || echo no
}

# Prints what the guest has written that is named after the project, but saved data.
leftovers() {
	find /run/written/{etc,lib,usr,var} -ipath '*bloom*' ! -type c ! -path '*/var/lib/bloom*' \
		! -path '*/etc/bloom*' 2>/dev/null
	getent group bloom || :
}
