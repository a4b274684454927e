#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Events, and the hits of each source, in the network that network.bash draws.
load ../host/cli/common
load network

setup_file() {
	network_up
	cd /run || return
	printf '%s\n' 203.0.113.64/28 2001:db8:2::66 >addresses.txt
	printf '%s\n' '||bad.example^' '||good.example/Bad.exe^' >names.txt
	on router bloomctl blocklist load bad addresses.txt names.txt
}

metric() {
	on "${2:-router}" bloomctl metrics | awk -v name="bloom_$1" '$1 == name { print $2 }'
}

has_watchers() {
	[ "$(metric watchers "${2:-}")" = "$1" ]
}

has_lines() {
	[ "$(wc -l <"$1")" -ge "$2" ]
}

# start_watch NAMESPACE FILE [ARGUMENT...]: leaves the watcher's process id in FILE.pid.
start_watch() {
	local before

	before=$(metric watchers "$1")
	nsenter "--net=/run/netns/$1" bloomctl watch "${@:3}" >"$2" 3>&- &
	echo $! >"$2.pid"
	eventually has_watchers $((before + 1)) "$1"
}

stop_watch() {
	kill "$(<"$1.pid")"
	wait "$(<"$1.pid")"
}

# send COUNT ADDRESS: UDP from the client, through the router.
send() {
	on client bash -c "exec 4>/dev/udp/$2/9; for _ in {1..$1}; do echo >&4; done 2>/dev/null; :"
}

# request BYTES: an HTTP request to the server, in printf's notation.
request() {
	on client timeout 20 bash -c "exec 4<>/dev/tcp/203.0.113.2/80; printf '$1' >&4; cat <&4" \
		&>/dev/null || :
}

@test "watch shows 50 of 50 quick matches, with their entry and source" {
	id=$(rule forward dst drop)
	start_watch router events --json
	send 25 203.0.113.66
	send 25 2001:db8:2::66
	send 5 203.0.113.2
	eventually has_lines events 50
	stop_watch events
	same "$(jq -r '[.rule, .list, .action, .match, .protocol, .dst, .dst_port, .entry, .source] |
		join(" ")' events | uniq -c | sed 's/^ *//')" \
		"25 $id bad drop dst udp 203.0.113.66 9 203.0.113.64/28 addresses.txt
25 $id bad drop dst udp 2001:db8:2::66 9 2001:db8:2::66 addresses.txt"
	jq -se 'all(.[]; (.time | sub("\\.[0-9]{6}"; "") | fromdate) - now | fabs < 300)' events
	jq -se '.[0] | (.src | startswith("198.51.100.")) and .src_port > 0' events
	has_watchers 0
}

@test "a hostile name stays text, on a terminal and in JSON" {
	rule forward dns,http reject
	start_watch router text
	start_watch router json bad --json
	on client dig +tries=1 +time=1 @203.0.113.2 '\027[2J\"\255\010x.Bad.example' >/dev/null || :
	request 'GET /bad.EXE?\2332J\177\377 HTTP/1.1\r\nHost: www.good.example\r\n\r\n'
	eventually has_lines text 2
	eventually has_lines json 2
	stop_watch text
	stop_watch json
	same "$(cat text json | LC_ALL=C tr -d ' -~\n')" ""
	same "$(jq -r '[.match, .dst_port, .name, .entry, .source] | join(" ")' json)" \
		'dns 53 %1B[2J"%FF%0Ax.Bad.example *.bad.example names.txt
http 80 http://www.good.example/bad.EXE?%9B2J%7F%FF ||good.example/bad.exe^ names.txt'
	[[ $(head -1 text) == time=*Z\ rule=*' name=%1B[2J"%FF%0Ax.Bad.example entry=*.bad.example '* ]]
}

@test "a stopped reader costs no packet, and learns how many events it missed" {
	id=$(rule forward dst count)
	before=$(metric missed_events_total)
	start_watch router events --json
	kill -STOP "$(<events.pid)"
	until [ "$(metric missed_events_total)" -gt "$before" ]; do
		send 3000 203.0.113.77
	done
	kill -CONT "$(<events.pid)"
	eventually grep -q missed events
	send 1 2001:db8:2::66
	eventually grep -q 2001:db8:2::66 events
	stop_watch events
	read -r _ matched < <(counters "$id")
	same "$(jq -s 'map(.missed // 1) | add' events)" "$matched"
	same "$(jq -s "map(.missed // 0) | add + $before" events)" "$(metric missed_events_total)"
}

@test "events stay in their namespace, with their list, and with the administrator" {
	echo 192.0.2.1 | on router bloomctl blocklist load other -
	rule forward dst drop
	start_watch server elsewhere
	start_watch router other other
	start_watch router all
	send 1 203.0.113.66
	eventually has_lines all 1
	for file in elsewhere other all; do
		stop_watch $file
	done
	same "$(cat elsewhere other)" ""
	refuses "missing: no such" on router bloomctl watch missing
	refuses CAP_NET_ADMIN on router setpriv --bounding-set -net_admin bloomctl watch
	refuses CAP_NET_ADMIN on router unshare --user --map-root-user bloomctl watch
}

@test "each source counts its hits, through a reload, and shows in the metrics" {
	odd=$'a "b"\\\xff.txt'
	echo 203.0.113.66 >first.txt
	printf '%s\n' 203.0.113.66 203.0.113.67 2001:db8:2::66 ads.example >"$odd"
	on router bloomctl blocklist load counted first.txt "$odd"
	on router bloomctl blocklist block counted 203.0.113.68
	on router bloomctl rule add counted --hook forward --match dst --action drop
	send 3 203.0.113.66
	send 4 203.0.113.67
	on router bloomctl blocklist load counted "$odd" first.txt
	send 2 2001:db8:2::66
	send 1 203.0.113.68
	on router bloomctl blocklist check counted ads.example
	same "$(on router bloomctl blocklist sources counted --json |
		jq -r '.[] | [.source, .entries, .hits, .loaded > 0] | join(" ")')" \
		'a "b"\%FF.txt 4 7 true
first.txt 1 3 true
typed 1 1 false'
	on router bloomctl metrics |
		grep -Fx 'bloom_source_hits_total{list="counted",source="a \"b\"\\%FF.txt"} 7'
}

@test "bans are a source, with events and hits, and rank among the entries that match" {
	printf '%s\n' 203.0.113.66 203.0.113.200 >feed
	on router bloomctl blocklist load mixed feed
	on router bloomctl blocklist block mixed 203.0.113.68
	on router bloomctl blocklist ban mixed --for 1h 203.0.113.{66,64/29} 2001:db8:2::/64 ::/0
	on router bloomctl rule add mixed --hook forward --match dst --action drop
	start_watch router events mixed --json
	for address in 203.0.113.{66,67,68,200} 2001:db8:2::66; do
		send 1 "$address"
	done
	eventually has_lines events 5
	stop_watch events
	same "$(jq -r '"\(.entry) \(.source)"' events | paste -sd ,)" \
		"203.0.113.66 ban,203.0.113.64/29 ban,203.0.113.68 typed,203.0.113.200 feed,2001:db8:2::/64 ban"
	same "$(on router bloomctl blocklist check --all mixed 203.0.113.{66,68} 2001:db8:2::1 |
		cut -f 3,4 | tr '\t\n' ' ,')" "203.0.113.66 ban,203.0.113.64/29 ban,203.0.113.66 feed,\
203.0.113.68 typed,203.0.113.64/29 ban,2001:db8:2::/64 ban,::/0 ban,"

	on router bloomctl blocklist check mixed 203.0.113.65
	on router bloomctl blocklist load mixed feed
	on router bloomctl blocklist unban mixed ::/0
	same "$(on router bloomctl blocklist sources mixed --json |
		jq -r 'map("\(.source) \(.entries) \(.hits)") | join(",")')" "feed 2 1,typed 1 1,ban 3 4"
	same "$(on router bloomctl info mixed --json | jq .hits)" 6
}
