#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Real resolvers behind NAT, in the network that network.bash draws. The server has an address for
# every name, so only the rule can have said NXDOMAIN. BLOOM_QUERIES is the number for each of UDP
# and TCP over IPv4 and IPv6.
load ../../host/cli/common
load ../network

SERVERS=(203.0.113.2 2001:db8:2::2)
QUERIES=${BLOOM_QUERIES:-250}
LINKS=6

# start_unbound NAMESPACE: reads the rest of its configuration, and returns once it listens.
start_unbound() {
	{
		printf '%s\n' server: 'username: ""' 'chroot: ""' 'directory: /run' \
			'use-syslog: no' "pidfile: /run/unbound-$1.pid" 'module-config: iterator' \
			'access-control: '{::,0.0.0.0}'/0 allow'
		cat
	} >"/run/unbound-$1.conf"
	on "$1" unbound -c "/run/unbound-$1.conf" 3>&-
}

# In chain N, link N is listed. The last name's records make an answer of over 512 bytes.
write_zone() {
	local chain link from to

	printf '%s\n' '@ SOA ns root 1 1 1 1 1' '@ NS ns' '* A 192.0.2.1'
	for ((chain = 0; chain <= LINKS; chain++)); do
		from=chain$chain
		for ((link = 1; link <= LINKS; link++)); do
			((link == chain)) && to=link$link.c$chain.bad || to=link$link.c$chain.cdn
			echo "$from CNAME $to"
			from=$to
		done
		seq -f "$from A 192.0.2.%g" 30
	done
	printf '%s\n' '*.bad A 192.0.2.1' '*.alias CNAME link1.c1.bad'
}

setup_file() {
	network_up
	write_zone >/run/example.zone
	start_unbound server <<-EOF
		interface: ${SERVERS[0]}
		interface: ${SERVERS[1]}
		auth-zone:
		name: example
		zonefile: /run/example.zone
	EOF
	echo '*.bad.example' | on router bloomctl blocklist load bad -
	on router nft 'table inet nat {
		chain post { type nat hook postrouting priority srcnat; oifname wan masquerade; }
		chain pre { type nat hook prerouting priority dstnat
			ip daddr 192.0.2.53 dnat ip to 203.0.113.2
			ip6 daddr 2001:db8:53::53 dnat ip6 to 2001:db8:2::2
		}
	}'
}

# Each of these prints how many names do not exist: via_CLIENT udp|tcp SERVER NAME...
via_dig() {
	printf '%s\n' "${@:3}" |
		on client dig +tries=1 +time=30 "+$([ "$1" = tcp ] || echo no)tcp" \
			+noall +comments "@$2" -f - | grep -c 'status: NXDOMAIN' || :
}

ask() {
	on client python3 -BS "$BATS_TEST_DIRNAME/ask.py" "$@"
}

via_glibc() {
	printf '%s\n' "nameserver $2" 'options attempts:1 timeout:30' >/etc/resolv.conf
	[ "$1" = udp ] || echo 'options use-vc' >>/etc/resolv.conf
	ask glibc 53 "${@:3}"
}

# Each resolver is a new one, on a port of its own.
next_port() {
	echo >>/run/ports
	echo $((5300 + $(wc -l </run/ports)))
}

via_dnsmasq() {
	local port

	port=$(next_port)
	on client dnsmasq -C /dev/null -u root -Rh -p "$port" -S "$2" 3>&-
	ask "$1" "$port" "${@:3}"
}

# via_unbound udp|tcp SERVER NAME...: with ZONE=stub, it asks as a recursive resolver does.
via_unbound() {
	local port

	port=$(next_port)
	start_unbound client <<-EOF
		interface: 127.0.0.1@$port
		tcp-upstream: $([ "$1" = tcp ] && echo yes || echo no)
		${ZONE:-forward}-zone:
		name: example
		${ZONE:-forward}-addr: $2
	EOF
	ask udp "$port" "${@:3}"
	kill "$(</run/unbound-client.pid)"
}

# denies CLIENT COUNT DOMAIN [SERVERS]: over UDP and TCP, and beside a name that does exist.
denies() {
	local names protocol server denied

	mapfile -t names < <(seq -f "n%g.$3" "$2")
	for server in ${4:-${SERVERS[*]}}; do
		for protocol in udp tcp; do
			denied=$("via_$1" $protocol "$server" good.example "${names[@]}")
			same "$server $protocol $denied" "$server $protocol $2"
		done
	done
}

# denies_at_once CLIENT PACKETS: each name took so many in all four ways, so none was sent again.
denies_at_once() {
	local id

	id=$(rule forward dns count)
	rule forward dns reject
	denies "$1" "$QUERIES" bad.example
	same "$(counters "$id" | cut -d ' ' -f 2)" $((QUERIES * $2))
}

@test "dig takes every answer as NXDOMAIN at once" {
	denies_at_once dig 4
}

@test "glibc does" {
	# It asks for A and AAAA, in two datagrams or in one segment.
	denies_at_once glibc 6
}

@test "dnsmasq does" {
	denies_at_once dnsmasq 4
}

@test "unbound does" {
	denies_at_once unbound 4
}

@test "unbound does as a recursive resolver too" {
	rule forward dns reject
	ZONE=stub denies unbound 10 bad.example
}

@test "every resolver takes the NXDOMAIN that replaces an alias" {
	rule forward cname reject
	for client in dig glibc dnsmasq unbound; do
		denies $client 10 alias.example
	done
}

@test "queries and aliases are answered on every hook, through destination NAT too" {
	# Without offloading, checksums are real and a long answer comes in several segments.
	on server ethtool -K eth0 tx off >/dev/null
	on client ethtool -K eth0 tx off >/dev/null
	ip -n server route add 203.0.113.1 dev eth0 mtu 552
	id=$(rule forward dns,cname reject --interface '*')
	for hook in forward prerouting ingress; do
		on router bloomctl rule set "$id" --hook $hook
		denies dig 3 bad.example "192.0.2.53 2001:db8:53::53"
		denies dig 3 alias.example "192.0.2.53 2001:db8:53::53"
	done
	ip -n server route del 203.0.113.1
}

@test "a listed name is caught anywhere in a chain of compressed names" {
	mapfile -t chains < <(seq -f 'chain%g.example' $LINKS)
	same "$(via_dig udp "${SERVERS[0]}" "${chains[@]}")" 0
	rule forward cname reject
	for server in "${SERVERS[@]}"; do
		for protocol in udp tcp; do
			same "$(via_dig $protocol "$server" chain0.example "${chains[@]}")" $LINKS
		done
	done
	# The connection goes on after a replaced answer, which dig finds well-formed.
	on client dig +tcp +keepopen "@${SERVERS[0]}" chain1.example chain0.example >answers
	same "$(grep -oiE 'status: \w+|blocked|warning|error' answers | xargs)" \
		"status: NXDOMAIN Blocked status: NOERROR"
	same "$(on client dig +short +tcp "@${SERVERS[0]}" chain0.example | wc -l)" $((LINKS + 30))
}
