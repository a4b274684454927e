#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016
# What becomes of the firewall without the module, or without a list.
load ../host/cli/common
load network

PLUGIN=$TOP/userspace/packaging/30-bloom

setup_file() {
	load_xtables
}

teardown_file() {
	rm -f /etc/iptables/rules.v4
}

teardown() {
	:
}

setup() {
	[ "$BLOOM_KERNEL" != debug ] || skip "no comment match in this kernel"
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p /etc/iptables
	cat >saved <<-'END'
		*filter
		-A INPUT -m bloom --bloom-name bad --bloom-match src -j DROP
		-A INPUT -p tcp -m comment --comment "no -m bloom here" -j DROP
		-A INPUT -p udp -m bloom ! --bloom-name bad --bloom-match src -j ACCEPT
		-A INPUT -m bloom ! --bloom-name bad --bloom-match dst -j DROP
		-A INPUT -j BLOOM --bloom-filter seen --bloom-add src
		COMMIT
	END
	cp saved /etc/iptables/rules.v4
}

# Runs commands in a new network namespace with its own sysfs.
fresh() {
	PLUGIN=$PLUGIN unshare -nm bash -ec "$(declare -f same); mount -t sysfs sysfs /sys; $1"
}

@test "without a list, its rules have placeholders, and saving writes the real rules again" {
	fresh 'bloomctl create seen
		! "$PLUGIN" start 2>said || exit
		iptables-save | tee loaded >/etc/iptables/rules.v4'
	same "$(grep -c "not in force" said)" 3
	diff - <(sed -nE 's/-[0-9a-f]{16}//; /^-A/p' loaded) <<-'END'
		-A INPUT -m comment --comment bloom-missing
		-A INPUT -p tcp -m comment --comment "no -m bloom here" -j DROP
		-A INPUT -p udp -m comment --comment bloom-missing -j ACCEPT
		-A INPUT -m comment --comment bloom-missing
		-A INPUT -j BLOOM --bloom-filter seen --bloom-add src
	END
	"$PLUGIN" save
	diff <(grep ^-A saved) <(grep ^-A /etc/iptables/rules.v4)
}

@test "a rule that bans in a missing list costs no other rule" {
	sed -i 's/--bloom-filter seen/--bloom-ban gone --bloom-for 1h/' /etc/iptables/rules.v4
	fresh 'bloomctl create bad
		! "$PLUGIN" start || exit
		same "$(iptables-save | grep -c ^-A) $(iptables-save | grep -c bloom-missing)" "5 1"'
}

@test "the plugin does nothing when all is there" {
	fresh 'bloomctl create seen; bloomctl create bad
		same "$("$PLUGIN" start 2>&1; echo $?; iptables-save)" 0'
}

@test "after removal the saved rules load without the extension" {
	"$PLUGIN" remove
	same "$(grep -c '^# -A' /etc/iptables/rules.v4)" 4
	fresh 'env -u XTABLES_LIBDIR iptables-restore </etc/iptables/rules.v4
		same "$(iptables-save | grep -o "j [A-Z]*" | paste -sd " ")" "j DROP j ACCEPT"'
}

@test "a rule holds the module until it or its namespace ends, and the rest loads without it" {
	cd "$TOP"
	ip netns add held
	ip netns exec held sh -ec 'bloomctl create a
		bloomctl rule add a --hook input --match src --action drop'
	timeout 60 sh -c 'until rmmod xt_bloom; do sleep 0.2; done'
	run rmmod bloom
	ip netns del held
	[[ $status != 0 && $output == *"in use"* ]]
	tests/guest/unload

	run fresh '"$PLUGIN" start || iptables-save'
	tests/vm/with-module true
	[[ $output == *"the rest of /etc/iptables/rules.v4 is loaded"*'here" -j DROP'* ]]
}
