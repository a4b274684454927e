#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common

@test "after a reboot into the newest kernel, the saved firewall still blocks" {
	same "$(uname -r)" "$NEWEST"
	systemctl is-active bloom netfilter-persistent
	same "$(verdicts) $(reaches 192.0.2.1) $(reaches 192.0.2.200)" \
		"blocked allowed clear allowed no yes"
	same "$(iptables-save | grep -c -e '-m bloom' -e '-j BLOOM') $(hits numbers <<<42)" "2 1"
}

@test "the module goes missing, from a firewall that has other rules too" {
	same "$(reaches 192.0.2.202)" yes
	iptables -A INPUT -s 192.0.2.202 -j DROP
	netfilter-persistent save
	dkms uninstall "$(dkms_name)" -k "$NEWEST"
}
