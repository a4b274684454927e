#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016
# Timed bans through the tool, under rules and iptables, and in the saved state.
load ../host/cli/common
load network

setup_file() {
	network_up
	on router bloomctl blocklist load bad --force /dev/null
}

# Each "fresh" is an empty namespace, as after a reboot.
fresh() {
	unshare -n bash -ec "$(declare -f same refuses verdicts banned); $1"
}

# verdicts LIST QUERY...: the first letter of each.
verdicts() {
	bloomctl blocklist check "$@" | cut -c 1 | paste -s -d ''
}

banned() {
	bloomctl blocklist bans "$1" | awk 'NR > 1 { print $1 }' | paste -s -d ' '
}

new_list() {
	bloomctl blocklist load "$1" --force /dev/null >/dev/null
}

# reaches SOURCE ROUTER: whether the client's ping from that address is answered.
reaches() {
	on client /run/busybox ping -c 1 -W 1 -I "$1" "$2" >/dev/null && echo yes || echo no
}

@test "a ban ranks below typed entries and allow files, and above the feed" {
	printf '192.0.2.1\n@@192.0.2.2\n' >feed
	echo 192.0.2.3 >mine
	bloomctl blocklist load "$A" --allow mine feed
	bloomctl blocklist allow "$A" 192.0.2.4
	bloomctl blocklist block "$A" 192.0.2.5
	bloomctl blocklist dump "$A" >before
	bloomctl blocklist ban "$A" --for 1h 192.0.2.{1..5} 192.0.2.0/29 2001:db8::/48
	same "$(bloomctl blocklist check "$A" 192.0.2.{1..6} 192.0.2.8 'http://[2001:db8::1]/' |
		cut -f 1,3,4 | tr '\t\n' ' ,')" "blocked 192.0.2.1 ban,blocked 192.0.2.2 ban,\
allowed 192.0.2.3 mine,allowed 192.0.2.4 typed,blocked 192.0.2.5 typed,\
blocked 192.0.2.0/29 ban,clear,blocked 2001:db8::/48 ban,"
	bloomctl blocklist unban "$A" 192.0.2.{1..9} 192.0.2.0/29
	same "$(banned "$A")" 2001:db8::/48
	bloomctl blocklist dump "$A" | diff - before
	bloomctl destroy "$A"
}

@test "bans stay with the name through a load, a copy and a swap, and end by themselves" {
	new_list "$A"
	echo 198.51.100.1 | bloomctl blocklist load "$B" -
	bloomctl blocklist ban "$A" --for 1h 192.0.2.1
	bloomctl swap "$A" "$B"
	same "$(verdicts "$A" 192.0.2.1 198.51.100.1) $(verdicts "$B" 192.0.2.1)" "bb c"
	bloomctl copy "$B" "$A"
	new_list "$A"
	bloomctl blocklist ban "$A" --for 1s 192.0.2.{1,2}
	sleep 2.1
	same "$(verdicts "$A" 192.0.2.{1,2}) $(banned "$A")" "bc 192.0.2.1"
	same "$(bloomctl metrics | awk -v list="\"$A\"" '/^bloom_list_bans/ && $1 ~ list { print $2 }' |
		paste -s -d ' ')" "1 2 0"
	bloomctl destroy "$A"
	bloomctl destroy "$B"
}

@test "standard input may have times and comments, as a listing has, and a comment stays text" {
	new_list "$A"
	new_list "$B"
	printf '\xef\xbb\xbf# title\r\n\r\n 192.0.2.1 \r\n192.0.2.2\t2d  f\xc3\xbcr "x"\033[m\xff \r\n' |
		bloomctl blocklist ban "$A" --for 90m --comment plain
	bloomctl blocklist bans "$A" | bloomctl blocklist ban "$B"
	for list in "$A" "$B"; do
		same "$(bloomctl blocklist bans "$list" --json |
			jq -r '.[] | "\(.entry) \(.left / 600 | ceil) \(.comment)"')" \
			$'192.0.2.1 9 plain\n192.0.2.2 288 f\xc3\xbcr "x"%1B[m%FF'
	done
	bloomctl blocklist bans "$A" | bloomctl blocklist unban "$B"
	bloomctl blocklist unban "$A" --all
	same "$(bloomctl blocklist bans "$A" --json) $(bloomctl blocklist bans "$B")" "[] "
	bloomctl destroy "$A"
	bloomctl destroy "$B"
}

@test "a pipe that stays open has its entries applied" {
	new_list "$A"
	{
		echo 192.0.2.1
		for _ in {1..50}; do
			! bloomctl blocklist check "$A" 192.0.2.1 >seen || break
			sleep 0.1
		done
	} | bloomctl blocklist ban "$A" --for 1h
	grep ^blocked seen
	bloomctl destroy "$A"
}

@test "bad input is refused with its cause, and bans nothing" {
	local ban=(bloomctl blocklist ban "$A" 192.0.2.1)

	refuses "starts an empty list" "${ban[@]}" --for 1h
	new_list "$A"
	refuses "needs --for" "${ban[@]}"
	for time in 0 -1 1h30 1.5h 1m1h 4hours 9999d 99999999999999999999s; do
		refuses "--for cannot be" "${ban[@]}" --for $time
	done
	for entry in bad.example 192.0.2.1-192.0.2.6 192.0.2.256 192.0.2.0/33 ""; do
		refuses "not an address or a network" "${ban[@]}" --for 1h "$entry"
	done
	refuses "write 203.0.0.0/8" "${ban[@]}" --for 1h 203.0.113.77/8
	refuses "may have 255" "${ban[@]}" --for 1h --comment "$(printf %256s x)"
	printf '192.0.2.1\n192.0.2.2\t7\n' >counts
	refuses "input:2: only a time" bloomctl blocklist ban "$A" --for 1h <counts
	refuses "input:1: no time" bloomctl blocklist ban "$A" <counts
	refuses "takes no ENTRY" bloomctl blocklist unban "$A" --all 192.0.2.1
	refuses "a file holds no bans" bloomctl blocklist ban ./x.bloom --for 1h 192.0.2.1
	same "$(banned "$A")" ""
	bloomctl destroy "$A"
}

@test "a rule drops a banned host's packets in both families, until the unban" {
	rule input src drop
	on router bloomctl blocklist ban bad --for 1h 198.51.100.64/26 2001:db8:1::66
	same "$(reaches 198.51.100.66 198.51.100.1) $(reaches 2001:db8:1::66 2001:db8:1::1)" "no no"
	same "$(reaches 198.51.100.2 198.51.100.1) $(reaches 2001:db8:1::2 2001:db8:1::1)" "yes yes"
	on router bloomctl blocklist unban bad --all
	same "$(reaches 198.51.100.66 198.51.100.1)" yes
}

@test "the BLOOM target bans a source, and counts those that a full list refuses" {
	local limit=/sys/module/bloom/parameters/packet_bans old
	local target=(-j BLOOM --bloom-ban bad --bloom-add src --bloom-for 1h30m)

	load_xtables
	on router iptables -A INPUT -m bloom --bloom-name bad --bloom-match src -j DROP
	on router iptables -A INPUT -p icmp "${target[@]}"
	on router ip6tables-legacy -A INPUT -p icmpv6 --icmpv6-type echo-request "${target[@]}"
	same "$(on router iptables -S INPUT | tail -n 1)" "-A INPUT -p icmp ${target[*]}"
	same "$(reaches 198.51.100.66 198.51.100.1) $(reaches 198.51.100.66 198.51.100.1)" "yes no"
	reaches 2001:db8:1::66 2001:db8:1::1

	old=$(<$limit)
	echo 2 >$limit
	reaches 198.51.100.2 198.51.100.1
	echo "$old" >$limit
	same "$(on router bloomctl blocklist bans bad --json |
		jq -r 'map("\(.entry) \(.left / 600 | ceil)") | join(" ")')" \
		"198.51.100.66 9 2001:db8:1::66 9"
	on router bloomctl metrics | grep '^bloom_list_bans_refused_total.* 1$'
	refuses "in use" on router bloomctl destroy bad

	on router iptables -D INPUT -p icmp "${target[@]}"
	on router iptables -F
	on router ip6tables-legacy -F
	on router bloomctl blocklist unban bad --all
	refuses "is a blocklist" on router iptables -A INPUT -j BLOOM --bloom-filter bad --bloom-add src
	refuses "--bloom-for" on router iptables -A INPUT "${target[@]:0:6}"
}

@test "the manual's commands run" {
	load_xtables
	example sh "$TOP/docs/bans.md" >commands
	fresh 'bash -e commands
		same "$(banned bad) $(iptables -S INPUT | grep -c BLOOM)" "192.0.2.1 203.0.113.9 2001:db8::/48 1"'
}

@test "a damaged journal is reported and kept, and its other records are restored" {
	fresh 'bloomctl restore --keep state
		bloomctl blocklist load l --force /dev/null
		for host in 1 2 3; do bloomctl blocklist ban l --for 1h 192.0.2.$host; done'
	printf X | dd of=state/l.bans bs=1 seek=100 conv=notrunc status=none
	cp state/l.bans damaged
	fresh 'refuses "l.bans: damaged" bloomctl restore --keep state
		same "$(banned l)" "192.0.2.1 192.0.2.3"
		bloomctl save'
	cmp state/l.bans.damaged.1 damaged
	fresh 'bloomctl restore --keep state
		same "$(banned l)" "192.0.2.1 192.0.2.3"
		bloomctl destroy l'
	[ ! -e state/l.bans ]
}

@test "on a full disk a ban is made, and says that it is not saved" {
	mkdir disk
	mount -t tmpfs -o size=64k small disk
	run fresh 'bloomctl restore --keep disk/state
		bloomctl blocklist load l --force /dev/null >/dev/null
		bloomctl blocklist ban l --for 1h 192.0.2.1
		cat /dev/zero >disk/filler 2>/dev/null || :
		refuses "not saved" bloomctl blocklist ban l --for 1h 198.51.100.{0..255}
		same "$(verdicts l 198.51.100.255)" b
		rm disk/filler
		bloomctl blocklist ban l --for 1h 192.0.2.2
		cp -r disk/state after'
	umount disk
	same "$status$output" 0
	fresh 'bloomctl restore after; same "$(verdicts l 192.0.2.{1,2} 198.51.100.255)" bbb'
}
