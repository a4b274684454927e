#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Blocking by address, in the network that network.bash draws.
load ../host/cli/common
load network

OK=0 REFUSED=7 SILENT=28

setup_file() {
	network_up
	load_xtables
	printf '%s\n' 198.51.100.66 203.0.113.66 2001:db8:{1,2}::66 >/run/bad.txt
	on router bloomctl blocklist load bad /run/bad.txt
}

# fetch NAMESPACE SOURCE DESTINATION [SOURCE DESTINATION...]: prints curl's status for each.
fetch() {
	local node=$1 requests=() patience

	shift
	for ((; $#; )); do
		# Only a request that should get no answer is given up early.
		[[ $1$2 == *66* && -z ${PATIENT:-} ]] && patience=1 || patience=20
		requests+=(--next --connect-timeout "$patience" -so /dev/null -w '%{exitcode} '
			--interface "host!$1" "http://$([[ $2 == *:* ]] && echo "[$2]" || echo "$2")/")
		shift 2
	done
	on "$node" curl "${requests[@]:1}" | sed 's/ $//'
}

# blocks_sources STATUS IPV4 IPV6: good clients reach these, and bad ones get STATUS.
blocks_sources() {
	same "$(fetch client 198.51.100.2 "$2" 2001:db8:1::2 "$3" \
		198.51.100.66 "$2" 2001:db8:1::66 "$3")" "$OK $OK $1 $1"
}

# send COUNT ADDRESS: UDP from the router.
send() {
	on router bash -c "for _ in {1..$1}; do echo >/dev/udp/$2/9; done 2>/dev/null; :"
}

@test "a host drops listed sources until the rule goes" {
	id=$(rule input src drop)
	same "$(rule input src drop)" "$id"
	blocks_sources $SILENT 198.51.100.1 2001:db8:1::1
	refuses "in use" on router bloomctl destroy bad
	on router bloomctl rule remove "$id"
	PATIENT=1 blocks_sources $OK 198.51.100.1 2001:db8:1::1
	refuses "missing: no such" on router bloomctl rule add missing --hook input --match src \
		--action drop
}

@test "reject fails at once on every hook, whatever the other rules drop" {
	for hook in input forward output; do
		rule $hook src,dst reject
	done
	export PATIENT=1
	blocks_sources $REFUSED 198.51.100.1 2001:db8:1::1
	blocks_sources $REFUSED 203.0.113.2 2001:db8:2::2
	same "$(fetch router 203.0.113.1 203.0.113.66 2001:db8:2::1 2001:db8:2::66)" "$REFUSED $REFUSED"
}

@test "a router's rule sees containers' own addresses, not those of NAT" {
	on router nft -f - <<-EOF
		table inet nat {
			chain pre { type nat hook prerouting priority dstnat; iifname wan dnat ip to 198.51.100.2; }
			chain post { type nat hook postrouting priority srcnat; oifname wan masquerade; }
		}
	EOF
	rule forward src,dst drop --interface wan
	on client /run/busybox httpd -h /run/www 3>&-
	blocks_sources $SILENT 203.0.113.2 2001:db8:2::2
	inbound=$(fetch server 203.0.113.2 203.0.113.1 203.0.113.66 203.0.113.1)
	on router nft flush ruleset
	same "$inbound" "$OK $SILENT"
}

@test "nftables drops by a rule's mark" {
	rule forward src mark=0x100/0x100
	on router nft -f - <<-EOF
		table inet bloom {
			chain marked {
				type filter hook forward priority filter
				meta mark & 0x100 != 0 drop
			}
		}
	EOF
	blocks_sources $SILENT 203.0.113.2 2001:db8:2::2
	on router nft flush ruleset
}

@test "counters match the packets sent, through reloads too, and matches are logged" {
	echo 1 >/proc/sys/net/netfilter/nf_log_all_netns
	id=$(rule output dst drop --interface wan --log)
	idle=$(rule output dst count --interface absent)
	for _ in 1 2 3 4 5 6; do
		on router bloomctl blocklist load bad /run/bad.txt
	done >/dev/null &
	send 300 203.0.113.66
	send 200 203.0.113.2
	send 100 2001:db8:2::66
	wait $!
	read -r packets matched < <(counters "$id")
	same "$matched $(counters "$idle")" "400 0 0"
	# IPv6 adds a few packets of its own.
	((packets >= 600 && packets < 610))
	logged=$(dmesg | grep -c "bloom: rule=$id list=bad match=dst src=203.0.113.1 dst=203.0.113.66")
	((logged >= 10 && logged < 100))
}

@test "the tracepoint shows each match" {
	mount -t tracefs tracefs /sys/kernel/tracing || skip "no tracing in this kernel"
	id=$(rule output dst count)
	echo 1 >/sys/kernel/tracing/events/bloom/bloom_match/enable
	send 30 2001:db8:2::66
	echo 0 >/sys/kernel/tracing/events/bloom/bloom_match/enable
	same "$(grep -c "rule=$id list=bad .* dst=2001:db8:2::66" /sys/kernel/tracing/trace)" 30
}

@test "iptables matches with both back ends, also after save and restore" {
	for backend in nft legacy; do
		for tool in {iptables,ip6tables}-$backend; do
			on router "$tool" -A FORWARD -m bloom --bloom-name bad --bloom-match src -j DROP
			on router sh -c "$tool-save >saved && $tool-restore <saved"
			grep -e '-A FORWARD -m bloom --bloom-name bad --bloom-match src -j DROP' saved
		done
		blocks_sources $SILENT 203.0.113.2 2001:db8:2::2
		for tool in {iptables,ip6tables}-$backend; do
			on router "$tool" -D FORWARD -m bloom --bloom-name bad --bloom-match src -j DROP
		done
	done
	refuses '"missing"' on router iptables -A INPUT -m bloom --bloom-name missing --bloom-match src
}

@test "the BLOOM target remembers who was seen, and the match can be inverted" {
	on router bloomctl create seen --capacity 1000 --error 1e-9 --expire 600
	for tool in iptables ip6tables; do
		on router $tool -A OUTPUT -p udp -m bloom ! --bloom-name seen --bloom-match dst \
			-j BLOOM --bloom-filter seen --bloom-add dst
	done
	send 3 203.0.113.2
	send 3 2001:db8:2::66
	same "$(on router bloomctl test seen 203.0.113.{2,66} 2001:db8:2::66 | cut -f1 | paste -s)" \
		$'maybe\tno\tmaybe'
	on router iptables-save -c | grep '^\[1:.* ! --bloom-name seen .* --bloom-add dst$'
	on router nft flush ruleset
}

@test "XDP drops listed sources" {
	if [ ! -e /sys/kernel/btf/bloom ]; then
		same "$(</sys/module/bloom/parameters/kfuncs)" N
		skip "this kernel gives modules no BTF"
	fi
	same "$(</sys/module/bloom/parameters/kfuncs)" Y
	on router "$TOP"/build/examples/xdp_block{,.bpf.o} lan bad
	blocks_sources $SILENT 203.0.113.2 2001:db8:2::2
	ip -n router link set lan xdp off
}
