#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Scopes, changes, a resolver's answers, bridges and the manual's recipes, in the network that
# network.bash draws. The slower tests are in the folder "rules".
load ../host/cli/common
load network

setup_file() {
	network_up
	printf '%s\n' 198.51.100.66 203.0.113.66 10.0.{0,1,2}.66 '*.bad.example' |
		on router bloomctl blocklist load bad --keep-private -
	on server dnsmasq -C /dev/null -u root -Rh --address=/example/net/com/192.0.2.1 \
		--host-record=x.bad.example,192.0.2.1 --cname=alias.example,x.bad.example 3>&-
	on router dnsmasq -C /dev/null -u root -Rh -S 203.0.113.2 3>&-
}

# ask NAMESPACE DIG-ARGUMENT...: prints the status of each answer.
ask() {
	on "$1" dig +tries=1 +time=20 +noall +comments "${@:2}" | grep -oP 'status: \K\w+' | xargs
}

# reach NAMESPACE SOURCE URL [OPTION...]: prints curl's status.
reach() {
	on "$1" curl -m 20 -so /dev/null -w '%{exitcode}' --interface "host!$2" "${@:3}" || :
}

# recipe HEADING [ID]: runs on the router the commands that the manual has there, for that rule.
recipe() {
	awk -v heading="$1" 'sub(/^##+ /, "") { here = $0 == heading } /^```/ { code = !code; next }
		here && code' "$TOP/docs/rules.md" | sed -E "s/(rule [a-z]+) 1\b/\1 ${2:-}/" >recipe
	[ -s recipe ]
	on router bash -eo pipefail recipe
}

need_link() {
	ip -n router link add probe type "$@" 2>/dev/null || skip "this kernel has no $1"
	ip -n router link del probe
}

need_ingress() {
	run rule ingress src count --interface absent
	[[ $output != *CONFIG_NETFILTER_INGRESS* ]] || skip "this kernel has no ingress hook"
	teardown
}

@test "a blocked query and a blocked alias get a resolver's answer" {
	rule forward dns,cname reject
	on client dig +tries=1 +time=20 @203.0.113.2 x.bad.example +dnssec >answer
	grep -E 'status: NXDOMAIN' answer
	grep -E 'EDNS: version: 0, flags: do;' answer
	grep -F 'EDE: 15 (Blocked)' answer
	grep -P '^x.bad.example.\s+10\s+IN\s+SOA\s.* 10$' answer
	queries=()
	for name in x.bad alias good; do
		queries+=("$name".example @203.0.113.2 "$name".example @2001:db8:2::2 +noedns
			"$name".example @203.0.113.2 +tcp
			"$name".example @2001:db8:2::2 +tcp +padding=468)
	done
	same "$(ask client "${queries[@]}" | xargs -n 4 | uniq -c | xargs)" \
		"2 NXDOMAIN NXDOMAIN NXDOMAIN NXDOMAIN 1 NOERROR NOERROR NOERROR NOERROR"
}

@test "a host's own programs get that answer too" {
	rule output dns reject
	rule input cname reject
	same "$(ask router @203.0.113.2 {x.bad,alias,good}.example x.bad.example +tcp \
		alias.example +tcp)" "NXDOMAIN NXDOMAIN NOERROR NXDOMAIN NXDOMAIN"
}

@test "a change keeps a rule's id and counters, and a pause ends by itself" {
	send() {
		on client bash -c 'echo >/dev/udp/203.0.113.66/9'
	}

	id=$(rule forward dst drop --port 9 --log)
	send
	on router bloomctl rule set "$id" --port 10 --unset log
	send
	same "$(counters "$id")" "1 1"
	on router bloomctl rule set "$id" --port 9-10
	on router bloomctl rule pause "$id"
	send
	on router bloomctl rule list | grep -F ' --port 9-10 (paused)'
	on router bloomctl metrics | grep "^bloom_rule_paused{id=\"$id\".* 1$"
	on router bloomctl rule resume "$id"
	send
	same "$(counters "$id")" "2 2"
	recipe "Changing and pausing" "$id"
	on router bloomctl rule pause "$id" --for 1s
	sleep 1.1
	send
	same "$(counters "$id")" "3 3"
}

@test "--new spares a UDP flow that has been answered" {
	id=$(rule forward src count --new --port 53)
	ask client -b 198.51.100.66#4000 @203.0.113.2 {a,b,c}.example
	same "$(counters "$id")" "1 1"
}

@test "rule add says what shadows a rule, and names what is wrong with its options" {
	first=$(rule input src,dst drop --port 1-1000)
	run rule input src count --log --port 22
	[[ $output == *"rule $first shadows rule $((first + 1)), which never matches src;"* ]]
	same "$(on router bash -c "${lines[0]#*run: }" 2>&1)" ""
	same "$(rule input src count --port 22,1001 2>&1)" $((first + 2))
	refuses "write 'docker*'" rule forward src drop --interface docker+
	refuses "needs --interface" rule ingress src drop
	refuses "needs --proto tcp" rule prerouting src drop --new
	refuses '"10.0.0.256" is no address' rule input src drop --from 10.0.0.1,10.0.0.256
	refuses "absent: no such" rule input src drop --not-from @absent
	refuses "--port must be" rule input src drop --port 90-80
	refuses "no rule on the output hook" rule output src drop --before "$first"
	refuses "cannot do without --hook" on router bloomctl rule set "$first" --unset hook
}

@test "scope, order and pauses are saved, and a damaged list shuts nobody out" {
	describe() {
		"$@" bloomctl rule list --json | jq -c '.[] | del(.id, .packets, .matched)'
	}

	echo 192.0.2.1 | on router bloomctl blocklist load friends -
	first=$(rule forward dns,cname reject --from 10.0.0.0/8,2001:db8::/32 --not-from @friends \
		--interface 'l*' --port 53,60-70 --proto udp --if-mark 0/4 --log)
	second=$(rule forward src drop --before "$first")
	on router bloomctl rule add friends --hook input --unless src --action reject \
		--new --port 80
	on router bloomctl rule pause "$first" --for 1h
	on router bloomctl rule pause "$second"
	on router bloomctl save state
	describe on router >before
	same "$(jq -c '[.match, .paused]' before | xargs)" \
		"[src,true] [dns,cname,true] [!src,false]"
	same "$(reach client 198.51.100.2 198.51.100.1)" 7
	teardown
	on router bloomctl destroy friends
	rm state/friends.bloom
	refuses "friends.bloom: cannot open" on router bloomctl restore state
	describe on router | diff - before
	same "$(reach client 198.51.100.2 198.51.100.1)" 0
}

@test "an ingress rule blocks across a bridge, with and without VLAN tags" {
	need_link bridge
	need_ingress
	# The rule is older than its interface.
	id=$(rule ingress dst,dns,http reject --interface 'port*')
	ip -n router -batch - <<-EOF
		link add br0 up type bridge
		link add port0 up master br0 type veth peer eth1 netns client
		link add port1 up master br0 type veth peer eth1 netns server
	EOF
	for end in client/1 server/2; do
		ip -n "${end%/*}" -batch - <<-EOF
			link set eth1 up
			link add tagged up link eth1 type vlan id 10
			link add outer up link eth1 type vlan proto 802.1ad id 20
			link add inner up link outer type vlan id 30
			address add 10.0.0.${end#*/}/24 dev eth1
			address add 10.0.1.${end#*/}/24 dev tagged
			address add 10.0.2.${end#*/}/24 dev inner
			address add 2001:db8:3::${end#*/}/64 dev inner nodad
		EOF
	done
	queries=(x.bad.example @2001:db8:3::2 good.example @2001:db8:3::2)
	for net in 10.0.{0,1,2}; do
		ip -n server address add "$net.66/32" dev lo
		same "$(reach client "$net.1" "$net.2") $(reach client "$net.1" "$net.66")" "0 7"
		same "$(reach client "$net.1" "$net.2" -H 'Host: bad.example')" 56
		queries+=(x.bad.example "@$net.2" good.example "@$net.2")
	done
	same "$(ask client "${queries[@]}" | xargs -n 2 | uniq -c | xargs)" "4 NXDOMAIN NOERROR"
	same "$(on server ss -Hnt state established)" ""

	run on router bloomctl rule set "$id" --hook forward
	[[ $output == *"port* is a bridge port, which the forward hook does not see"* ]]
	same "$(reach client 10.0.1.1 10.0.1.66)" 0
	on router bloomctl rule set "$id" --hook ingress
	ip -n router link del port0
}

@test "watch shows an alias, an unlisted client and a frame" {
	need_ingress
	rule forward cname reject
	on router bloomctl rule add bad --hook input --unless src --port 9 --action drop
	rule ingress dst drop --interface lan
	nsenter --net=/run/netns/router bloomctl watch --json >events 3>&- &
	until on router bloomctl metrics | grep -qx 'bloom_watchers 1'; do sleep 0.2; done
	ask client @203.0.113.2 alias.example
	on client bash -c 'echo >/dev/udp/198.51.100.1/9; echo >/dev/udp/203.0.113.66/9'
	timeout 30 bash -c 'until grep -q 203.0.113.66 events; do sleep 0.2; done'
	kill $!
	same "$(jq -r '[.match, .dst, .name // "-", .entry // "-"] | join(" ")' events)" \
		"cname 198.51.100.2 x.bad.example *.bad.example
src 198.51.100.1 - -
dst 203.0.113.66 - 203.0.113.66"
}

@test "recipe: a home router with one exempt device" {
	echo '0.0.0.0 x.bad.example' >hosts.txt
	recipe "A home router with one exempt device"
	queries=()
	for server in 198.51.100.1 203.0.113.2; do
		queries+=(x.bad.example "@$server" alias.example "@$server" good.example "@$server")
	done
	same "$(ask client -b 198.51.100.66 "${queries[@]}" | xargs -n 1 | uniq -c | xargs)" \
		"6 NOERROR"
	same "$(ask client -b 198.51.100.2 "${queries[@]}")" \
		"NXDOMAIN NXDOMAIN NOERROR NXDOMAIN NXDOMAIN NOERROR"
	for end in 2/56 66/0; do
		same "$(reach client "2001:db8:1::${end%/*}" '[2001:db8:2::2]' \
			-H 'Host: x.bad.example')" "${end#*/}"
	done
}

@test "recipe: SSH from one country" {
	echo 203.0.113.0/26 >country.txt
	on router /run/busybox httpd -p 22 -h /run/www 3>&-
	recipe "SSH from one country"
	same "$(reach server 203.0.113.66 203.0.113.1:22 -m 1)" 28
	same "$(reach server 203.0.113.2 203.0.113.1:22)" 0
	same "$(reach server 203.0.113.66 203.0.113.1)" 0
	same "$(reach client 198.51.100.2 198.51.100.1:22)" 0
}

@test "recipe: containers" {
	need_link bridge
	recipe Containers
	ip -n router -batch - <<-EOF
		link add docker0 up type bridge
		address add 172.17.0.1/16 dev docker0
		link add veth0 up master docker0 type veth peer eth2 netns client
	EOF
	ip -n client -batch - <<-EOF
		link set eth2 up
		address add 172.17.0.2/16 dev eth2
		rule add from 172.17.0.2 table 7
		route add default via 172.17.0.1 table 7
	EOF
	on client /run/busybox httpd -h /run/www 3>&-
	same "$(reach client 172.17.0.2 203.0.113.2) $(reach client 172.17.0.2 203.0.113.66)" "0 7"
	same "$(ask client -b 172.17.0.2 @203.0.113.2 {x.bad,good}.example)" "NXDOMAIN NOERROR"
	same "$(reach server 203.0.113.2 172.17.0.2)" 0
	same "$(reach server 203.0.113.66 172.17.0.2 -m 1)" 28
	same "$(reach client 198.51.100.2 203.0.113.66)" 0
}

@test "recipe: closing the ways round" {
	on server /run/busybox httpd -p 853 -h /run/www 3>&-
	echo 203.0.113.66 >trusted.txt
	recipe "Closing the ways round"
	same "$(ask client @203.0.113.2 use-application-dns.net mask{,-h2}.icloud.com icloud.com)" \
		"NXDOMAIN NXDOMAIN NXDOMAIN NOERROR"
	same "$(reach client 198.51.100.2 https://dns.google --connect-to ::203.0.113.2:80)" 35
	same "$(on router bloomctl rule list --json | jq '.[0].matched >= 4')" true
	same "$(reach client 198.51.100.2 203.0.113.2:853)" 7
	same "$(reach client 198.51.100.2 203.0.113.66:853)" 0
}
