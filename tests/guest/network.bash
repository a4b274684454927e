# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
#  client                        router                        server
#  198.51.100.2 good             198.51.100.1  203.0.113.1     203.0.113.2 good
#  198.51.100.66 bad   eth0 --- lan                     wan --- eth0   203.0.113.66 bad
#
# IPv6 is the same in 2001:db8:1::/64 and 2001:db8:2::/64. Router and server serve HTTP.

on() {
	nsenter "--net=/run/netns/$1" "${@:2}"
}

# configure NAMESPACE INTERFACE IPV4-NET IPV6-NET HOST...
configure() {
	local host

	{
		echo "link set lo up"
		echo "link set $2 up"
		for host in "${@:5}"; do
			echo "address add $3.$host/24 dev $2"
			echo "address add $4::$host/64 dev $2 nodad"
		done
		[ "$1" = router ] || printf 'route add default via %s\n' "$3.1" "$4::1"
	} | ip -n "$1" -batch -
}

network_up() {
	local node

	mkdir -p /run/www
	echo hello >/run/www/index.html
	for node in client router server; do
		ip netns add $node
		on $node sh -c 'cd /proc/sys/net; echo 0 >ipv6/conf/default/accept_dad'
	done
	ip -n router link add lan address 02:00:00:00:00:01 type veth peer eth0 netns client
	ip -n router link add wan type veth peer eth0 netns server
	configure router lan 198.51.100 2001:db8:1 1
	configure router wan 203.0.113 2001:db8:2 1
	configure client eth0 198.51.100 2001:db8:1 2 66
	configure server eth0 203.0.113 2001:db8:2 2 66
	on router sh -c 'cd /proc/sys/net; echo 1 >ipv4/ip_forward; echo 1 >ipv6/conf/all/forwarding'
	on router /run/busybox httpd -h /run/www 3>&-
	on server /run/busybox httpd -h /run/www 3>&-
}

network_down() {
	local node

	for node in client router server; do
		ip netns pids $node | xargs -r kill
		ip netns del $node
	done
}

load_xtables() {
	[ ! -e "$BLOOM_KERNEL_DIR/modules" ] || modprobe x_tables
	[ -e /sys/module/xt_bloom ] || insmod "$TOP/build/$BLOOM_KERNEL/xt_bloom.ko"
	XTABLES_LIBDIR=$TOP/build/xtables:$(echo /usr/lib/*/xtables)
	export XTABLES_LIBDIR
}

teardown_file() {
	network_down
}

teardown() {
	local id

	for id in $(on router bloomctl rule list | awk 'NR > 1 { print $1 }'); do
		on router bloomctl rule remove "$id"
	done
}

# rule HOOK MATCHES ACTION [OPTION...]: on the router, for the list "bad".
rule() {
	on router bloomctl rule add bad --hook "$1" --match "$2" --action "${@:3}"
}

# Prints the packets that a rule has seen and matched.
counters() {
	on router bloomctl rule list | awk -v id="$1" '$1 == id { print $8, $9 }'
}
