# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The functions of tests/bench/guest that measure bans and events.

# start_rule FILE: the namespace "rule" gets the list "l" of that file, and a rule that drops by it.
start_rule() {
	[ -e /run/netns/rule ] || ip netns add rule
	within rule bloomctl blocklist load l --keep-private --force "$1" >/dev/null
	within rule bloomctl rule add l --hook input --match src --action drop >/dev/null
}

# packet_cost FILE listed|unlisted: prints the hook's instructions for a packet from each address.
packet_cost() {
	experiment hook "$1" "$2" | cut -f 4
}

# bans_and_packets FAMILY FEED BANS SOURCES
bans_and_packets() {
	local without

	start_rule "$2"
	within rule bloomctl blocklist ban l --for 1h <"$3"
	{ within rule bloomctl blocklist check l <"$4" || :; } | awk '$1 == "clear" { print $2 }' \
		>/run/unlisted
	within rule bloomctl blocklist unban l --all
	without=$(packet_cost /run/unlisted unlisted)
	within rule bloomctl blocklist ban l --for 1h <"$3"
	sample bans "unlisted $1 packet, 1e5 bans" "$(packet_cost /run/unlisted unlisted)" \
		"$without" "no bans" instructions
	within rule bloomctl blocklist unban l --all
}

# Prints the millions of instructions that a command takes, and the kernel bytes that it leaves.
cost_and_bytes() {
	local before

	sleep 1
	before=$(kernel_bytes)
	instructions "$@" </run/input
	sleep 1
	echo $(($(kernel_bytes) - before))
}

# bans_in_bulk BANS: ipset is quickest with many buckets and smallest with few, so it gets both.
bans_in_bulk() {
	local count ours theirs buckets

	count=$(wc -l <"$1")
	load_ours --force /dev/null
	bloomctl blocklist ban l --for 1h <<<192.0.2.1
	ipset create l hash:ip timeout 3600
	cp "$1" /run/input
	mapfile -t ours < <(cost_and_bytes bloomctl blocklist ban l --for 1h)
	bloomctl destroy l
	for buckets in $((2 * count)) $((count / 8)); do
		ipset destroy l
		{
			echo "create l hash:ip timeout 3600 hashsize $buckets maxelem $((2 * count))"
			sed 's/^/add l /' "$1"
		} >/run/input
		mapfile -t theirs < <(cost_and_bytes ipset -exist restore)
		sample bans "1e5 bans in bulk, time" "${ours[0]}" "${theirs[0]}" \
			"ipset, hashsize $buckets" "M instructions"
		sample bans "1e5 bans in bulk, memory" $((ours[1] / 1024)) $((theirs[1] / 1024)) \
			"ipset, hashsize $buckets" KiB
	done
	ipset destroy l
}

ban_ten() {
	local host

	for host in {1..10}; do
		bloomctl blocklist ban l --for 1h "$1.$host"
	done
}

# one_ban BANS: whole commands, each with its record in the journal.
one_ban() {
	local none

	bloomctl restore --keep /run/state
	load_ours --force /dev/null
	bloomctl blocklist ban l --for 1h 192.0.2.1
	none=$(instructions ban_ten 198.51.100)
	bloomctl blocklist ban l --for 1h <"$1"
	sample bans "ten commands of one ban, among 1e6" "$(instructions ban_ten 203.0.113)" "$none" \
		"among none" "M instructions"
}

event_metric() {
	within rule bloomctl metrics | awk -v name="bloom_$1" '$1 == name { print $2 }'
}

# events FEED: a round has fewer packets than a watcher's queue holds.
events() {
	local alone watcher

	start_rule "$1"
	head -n 1000 "$1" >/run/listed
	alone=$(packet_cost /run/listed listed)

	nsenter --net=/run/netns/rule bloomctl watch >/run/events &
	watcher=$!
	until [ "$(event_metric watchers)" = 1 ]; do sleep 0.1; done
	sample events "matched packet, a watcher that reads" "$(packet_cost /run/listed listed)" \
		"$alone" "no watcher" instructions
	until [ "$(wc -l </run/events)" = 1000 ]; do sleep 0.1; done

	kill -STOP $watcher
	until [ "$(event_metric missed_events_total)" != 0 ]; do
		packet_cost "$1" listed >/dev/null
	done
	sample events "matched packet, a stopped watcher" "$(packet_cost /run/listed listed)" \
		"$alone" "no watcher" instructions
	kill -KILL $watcher
}
