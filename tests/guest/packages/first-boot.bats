#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2034
load common

@test "the tool explains a missing module, and modprobe finds it" {
	refuses "run modprobe bloom" bloomctl list
	modprobe bloom
	udevadm settle
	as_member=(setpriv --reuid=65534 --regid=bloom --clear-groups bloomctl)
	"${as_member[@]}" list
	refuses "needs root" "${as_member[@]}" create x
	refuses "group bloom" setpriv --reuid=65534 --regid=65534 --clear-groups bloomctl list
}

@test "the README's walk-through works as written" {
	echo good >answer
	serve_feeds
	{
		echo 'sudo() { "$@"; }'
		readme "A firewall that lasts"
		readme Filters
	} | bash -e >output
	grep -x $'maybe\t42' output
	same "$(verdicts) $(reaches 192.0.2.1) $(reaches 192.0.2.200)" \
		"blocked blocked clear allowed no yes"
	systemctl is-active bloom-{save,refresh}.timer
}

@test "the timer's service keeps the last good copy after an error, a web page or a cut" {
	systemctl start bloom-refresh.service
	for answer in error page cut; do
		echo $answer >answer
		run systemctl start bloom-refresh.service
		same "$status $(field bad addresses)" "1 100"
		bloomctl metrics | grep '^bloom_source_failing{list="bad",.*drop_v4.json"} 1$'
	done
}

@test "iptables, another module, promtool, man and completion use what is installed" {
	bloomctl create seen --capacity 100 --error 1e-9 --expire 86400
	iptables -A OUTPUT -m bloom --bloom-name bad --bloom-match dst -j ACCEPT
	iptables -A INPUT -j BLOOM --bloom-filter seen --bloom-add src
	netfilter-persistent save
	insmod bloom_example.ko filter=numbers
	rmmod bloom_example
	bloomctl metrics | "$WORK/promtool" check metrics
	"$WORK/promtool" check rules /usr/share/bloom/alerts.yml
	# Each metric that an alert uses exists.
	same "$(grep -oE 'bloom_[a-z_]+' /usr/share/bloom/alerts.yml |
		grep -vxFf <(bloomctl metrics | awk '$2 == "TYPE" { print $3 }'))" ""
	[ -s /etc/fail2ban/action.d/bloom.conf ]
	refuses usage bloom-crowdsec --help
	man -w bloomctl bloom-crowdsec bloom-refresh iptables-bloom libkbloom 4 bloom
	# shellcheck source=userspace/packaging/completion.bash
	. /usr/share/bash-completion/completions/bloomctl
	COMP_WORDS=(bloomctl blocklist check b) COMP_CWORD=3
	_bloomctl bloomctl b check || :
	same "${COMPREPLY[*]}" bad
}

@test "a packet adds a key, which only shutdown will save" {
	same "$(reaches 192.0.2.201) $(hits seen <<<192.0.2.201)" "yes 1"
}
