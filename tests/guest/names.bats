#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Blocking by name, with real clients and servers, in the network that network.bash draws.
load ../host/cli/common
load network

SERVERS=(203.0.113.2 2001:db8:2::2)

setup_file() {
	network_up
	load_xtables
	cd /run/www || return
	echo secret >bad.exe
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
		-keyout key.pem -out cert.pem 2>/dev/null
	{
		on server dnsmasq -C /dev/null -u root -Rh --address=/example/192.0.2.1
		on server openssl s_server -quiet -www -accept 8443 -key key.pem -cert cert.pem &
		for address in "${SERVERS[@]}"; do
			on server gtlsserver -q "$address" 4433 key.pem cert.pem &
		done
	} >/dev/null 2>&1 3>&-
	printf '%s\n' '*.bad.example' good.example/bad.exe | on router bloomctl blocklist load bad -
	until [ "$(on server ss -Hlntu '( sport 8443 or sport 4433 )' | wc -l)" = 3 ]; do
		sleep 0.5
	done
}

# Each client prints "ok" if it reaches NAME at ADDRESS: CLIENT NAME ADDRESS [OPTION...]
via_dig() {
	on client dig +short +tries=1 "+time=$PATIENCE" "@$2" "$1" "${@:3}" | sed -n 's/^192.0.2.1$/ok/p'
}

via_curl() {
	on client curl -sk -m "$PATIENCE" -o /dev/null -w '%{http_code}\n' "${@:3}" \
		--connect-to "::$([[ $2 == *:* ]] && echo "[$2]" || echo "$2"):" "$1" | sed -n 's/200/ok/p'
}

via_https() {
	via_curl "https://$1:8443/" "${@:2}"
}

via_openssl() {
	on client timeout $((PATIENCE + 3)) openssl s_client -brief -servername "$1" "${@:3}" \
		-connect "$([[ $2 == *:* ]] && echo "[$2]" || echo "$2"):8443" 2>&1 </dev/null |
		sed -n 's/^CONNECTION ESTABLISHED/ok/p'
}

# This client takes the name that it sends from the server's, whatever --sni says.
via_quic() {
	echo "$2 $1" >/etc/hosts
	on client gtlsclient --no-quic-dump --no-http-dump --exit-on-all-streams-close \
		"--handshake-timeout=${PATIENCE}s" "${@:3}" "$1" 4433 https://x/index.html 2>&1 |
		sed -n 's/^QUIC handshake has completed/ok/p'
}

matched() {
	counters "$id" | cut -d' ' -f2
}

# tells_apart CLIENT [OPTION...]: over IPv4 and IPv6, and because the rule $id matched.
tells_apart() {
	local address before

	for address in ${ADDRESSES:-${SERVERS[*]}}; do
		same "$(PATIENCE=30 "$1" good.example "$address" "${@:2}")" ok
		before=$(matched)
		same "$(PATIENCE=2 "$1" WWW.bad.example "$address" "${@:2}")" ""
		[ "$(matched)" -gt "$before" ]
	done
}

stat_of() {
	on router bloomctl rule stats | awk -v name="$1" '$1 == name { print $2 }'
}

@test "DNS over UDP, over TCP, in fragments and behind extension headers" {
	id=$(rule forward dns reject)
	tells_apart via_dig
	tells_apart via_dig +tcp
	before=$(matched)
	on client "$TOP/build/tests/inject" options
	# dig would send a query of this size over TCP.
	printf 'id\1\0\0\1\0\0\0\0\0\0\3bad\7example\0\0\1\0\1%01800d' 0 >query
	for address in "${SERVERS[@]}"; do
		on client bash -c "cat query >/dev/udp/$address/53"
	done
	same "$(matched)" $((before + 3))
}

@test "HTTP: one URL is blocked and its neighbour loads" {
	id=$(rule forward http reject --log)
	tells_apart via_curl
	same "$(PATIENCE=30 via_curl good.example/index.html "${SERVERS[0]}")" ok
	same "$(PATIENCE=30 via_curl good.example/x/../%62ad.exe "${SERVERS[0]}" --path-as-is)" ""
	run on client curl -s -x "${SERVERS[0]}:80" good.example/bad.exe
	same "$(matched)" 4
}

@test "a host blocks the names that it asks for, and those that it is asked for" {
	id=$(rule input http reject)
	ADDRESSES="198.51.100.1 2001:db8:1::1" tells_apart via_curl
	id=$(rule output http reject)
	for address in 203.0.113.2 '[2001:db8:2::2]'; do
		run on router curl -s --connect-to "::$address:" bad.example
		same "$status" 56
	done
	same "$(on server ss -Hnt state established)$(on router ss -Hnt state established)" ""
}

@test "TLS on any port, in one offloaded buffer or in several segments and records" {
	id=$(rule forward tls reject)
	tells_apart via_https
	long=(-alpn "$(printf 'protocol-%04d,' {1..200})x" -max_send_frag 512)
	tells_apart via_openssl "${long[@]}"
	ip -n client link set eth0 gso_max_segs 1
	tells_apart via_openssl "${long[@]}"
	same "$(stat_of unreadable_tls)" 0
}

@test "a dropped hello stays dropped through its retransmissions" {
	id=$(rule forward tls drop)
	same "$(PATIENCE=4 via_openssl bad.example "${SERVERS[0]}" \
		-alpn "$(printf 'protocol-%04d,' {1..200})x")" ""
	[ "$(matched)" -ge 3 ]
	same "$(on server ss -Hnt state established)" ""
}

@test "QUIC" {
	id=$(rule forward quic drop)
	tells_apart via_quic
	# A large key share spreads the hello over two Initials.
	tells_apart via_quic --groups=-GROUP-ALL:+GROUP-FFDHE8192:+GROUP-X25519
	same "$(stat_of unreadable_quic)" 0
}

@test "reject ends a QUIC client's attempt at once, through NAT and on its own host" {
	on router nft 'table inet nat {
		chain post { type nat hook postrouting priority srcnat; oifname wan masquerade; }
		chain local { type filter hook input priority 0; udp sport 4433 counter; }
	}'
	rule forward quic reject
	rule output quic reject
	for address in "${SERVERS[@]}"; do
		echo "$address bad.example" >/etc/hosts
		on client gtlsclient --no-quic-dump --handshake-timeout=100s bad.example 4433 2>&1 |
			grep 'rx .* Initial CONNECTION_CLOSE.*CONNECTION_REFUSED'
		# A client on the rule's own host learns it sooner, from the call that sends.
		on router gtlsclient -q bad.example 4433 2>&1 | grep 'not permitted'
	done
	on router nft list ruleset | grep 'counter packets [2-4] '
	on router nft flush ruleset
}

@test "a QUIC Initial with a shortened number is read, and the server is told" {
	on router nft 'add table ip after; add chain ip after c { type filter hook forward priority 0; }
		add rule ip after c udp dport 443 counter drop'
	for action in drop reject; do
		id=$(rule forward quic $action)
		on client "$TOP/build/tests/inject" replay "$TOP/tests/data/captures/quic-short-number.pcap"
		same "$(matched) $(stat_of unreadable_quic)" "2 0"
		teardown
	done
	# Only the first Initial has passed each time, and under reject a close of 1,200 bytes.
	on router nft list ruleset | grep "counter packets 3 bytes $((2 * 1280 + 1228)) "
	on router nft flush ruleset
}

# Prints how many packets had the mark since the last call.
take_marks() {
	on router nft reset counter ip marks marked | awk '$1 == "packets" { print $2 }'
}

@test "a mark and the iptables match follow a listed connection, and a count its name" {
	id=$(rule forward tls,quic count)
	rule forward tls,quic mark=1
	on router iptables -A FORWARD -m bloom --bloom-name bad --bloom-match tls,quic
	# The debug kernel has no iptables match for marks.
	on router nft 'add table ip marks; add counter ip marks marked
		add chain ip marks c { type filter hook forward priority 0; }
		add rule ip marks c meta mark 1 counter name marked'
	on router iptables -A FORWARD -p tcp ! --tcp-flags RST RST
	on router iptables -A FORWARD -p udp
	for client in via_https via_quic; do
		on router iptables -Z
		take_marks
		same "$(PATIENCE=30 $client bad.example "${SERVERS[0]}")" ok
		read -r matches tcp udp < <(on router iptables -xvnL FORWARD |
			awk 'NR > 2 { print $1 }' | paste -s)
		# TCP's handshake comes before the name.
		same "$matches $(take_marks)" "$((tcp ? tcp - 3 : udp)) $matches"
	done
	same "$(matched)" 2
	on router iptables -Z
	take_marks
	same "$(PATIENCE=30 via_https good.example "${SERVERS[0]}")" ok
	same "$(on router iptables -xvnL FORWARD | awk 'NR == 3 { print $1 }') $(take_marks)" "0 0"
	on router nft flush ruleset
}

@test "a list's bit is not handed on with its connections, and bits run out with a message" {
	on router bloomctl create other
	# This rule keeps the table of connections while the others change.
	rule forward dns count
	id=$(rule forward tls drop)
	on client "$TOP/build/tests/inject" blocked 5
	on router bloomctl rule remove "$id"
	id=$(on router bloomctl rule add other --hook forward --match tls --action drop)
	on client "$TOP/build/tests/inject" blocked 5
	same "$(matched)" 0
	[ "$(stat_of flows)" -ge 5 ]

	# shellcheck disable=SC2016
	run on router unshare -n bash -ec 'for n in {1..65}; do
		echo "$n"; bloomctl create "l$n" --capacity 1
		bloomctl rule add "l$n" --hook input --match tls --action drop; done'
	[[ $output == *$'\n65\n'*"at most 64 lists" ]]
}

@test "iptables sees a name that a rule has seen before it" {
	id=$(rule forward http,dns count)
	for tool in iptables ip6tables; do
		on router $tool -I FORWARD -p tcp -m bloom --bloom-name bad --bloom-match http,tls -j DROP
	done
	tells_apart via_curl
	on router nft flush ruleset
}

@test "a flowtable offloads connections only after their hello" {
	[ "$BLOOM_KERNEL" != debug ] || skip "no flowtables in this kernel"
	id=$(rule forward dns,http,tls,quic reject)
	on router nft -f - <<-EOF
		table inet fastpath {
			flowtable fast { hook ingress priority filter; devices = { lan, wan }; }
			chain forward {
				type filter hook forward priority filter
				meta l4proto { tcp, udp } th dport { 443, 8443 } ct reply bytes > 1000 flow add @fast counter
			}
		}
	EOF
	tells_apart via_https
	on router nft list ruleset | grep 'counter packets [1-9]'
	on router nft flush ruleset
}

@test "floods of partial hellos drop nothing, and displace only their own" {
	echo 1200000 >/sys/module/bloom/parameters/flow_bytes
	id=$(rule forward tls drop)
	ip -n client link set eth0 gso_max_segs 1
	echo $((24 << 20)) >/sys/module/bloom/parameters/flow_bytes
	long=(-alpn "$(printf 'protocol-%04d,' {1..200})x")
	on router nft 'add table ip after; add chain ip after c { type filter hook forward priority 0; }
		add rule ip after c tcp dport 444 counter drop'

	on client "$TOP/build/tests/inject" flood 2000 1
	[ "$(stat_of forgotten)" -gt 900 ]
	ADDRESSES=${SERVERS[0]} tells_apart via_openssl "${long[@]}"

	on client "$TOP/build/tests/inject" flood 6000 6000
	[ "$(stat_of refused)" -gt 1000 ]
	[ "$(stat_of bytes)" -le 1200000 ]
	tells_apart via_https
	on router nft list ruleset | grep 'counter packets 8000 '
	on router nft flush ruleset
}

@test "a host that asks for many listed names is not cut off" {
	# The port keeps out retransmissions from the connections that earlier tests blocked.
	id=$(rule forward tls drop --proto tcp --port 444)
	on client "$TOP/build/tests/inject" blocked 2000
	same "$(matched) $(stat_of refused)" "2000 0"
}

@test "replayed captures match once for each name that tshark finds" {
	need_data
	for link in client/eth0 router/lan router/wan server/eth0; do
		ip -n "${link%/*}" link set "${link#*/}" mtu 9000
	done
	ip -n router route add default via 203.0.113.2
	ip -n router route add default via 2001:db8:2::2
	on router bloomctl blocklist block bad '*.'{com,net,org,edu}
	# The captures have addresses of their own, and the client may still be retransmitting.
	id=$(rule forward dns,http,tls,quic count --not-from 198.51.100.0/24,2001:db8:1::/64)
	on client "$TOP/build/tests/inject" replay "$DATA"/captures/*.pcap
	same "$(matched)" "$(awk -F '\t' 'FNR > 1 && $3' "$DATA"/captures/*.expected.tsv | wc -l)"
}
