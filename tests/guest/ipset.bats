#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The page on moving from ipset, against the real ipset; and a refresh's metrics.
load ../host/cli/common
load network

PAGE=$TOP/docs/ipset.md

# No network is set up, so there is none to take down.
teardown_file() {
	:
}

need_ipset() {
	ipset create probe hash:net 2>/dev/null || skip "this kernel has no ipset"
	ipset destroy probe
}

@test "a real ipset save, with nomatch and comments, gives ipset's verdicts" {
	need_ipset
	ipset restore <<-END
		create bad hash:net comment counters
		add bad 192.0.2.0/24 comment "was nomatch once"
		add bad 192.0.2.128/25 nomatch comment "friends, 198.51.100.1"
		add bad 192.0.2.192/26
		add bad 192.0.2.200 nomatch
		add bad 10.1.0.0/16
	END
	bash -eo pipefail -c "$(example sh "$PAGE")"
	queries=(192.0.2.{1,127,128,192,200,255} 198.51.100.1 10.1.2.3)
	same "$(bloomctl blocklist check bad "${queries[@]}" | awk '/^blocked/ { print $2 }')" \
		"$(for query in "${queries[@]}"; do ! ipset -q test bad "$query" || echo "$query"; done)"
	same "$(field bad addresses)" 5
	ipset destroy bad
	bloomctl destroy bad
}

@test "every command in the page's table runs" {
	load_xtables
	echo 198.51.100.1 >new.txt
	bloomctl blocklist load a new.txt
	bloomctl copy a b
	# shellcheck disable=SC2016
	grep '^| `' "$PAGE" | cut -d '|' -f 3 | grep -oP '`\K(bloomctl|-[mj]) [^`]*' |
		sed 's/^-/iptables -A INPUT -s 192.0.2.9 -/' >commands
	[ "$(wc -l <commands)" -ge 19 ]
	bash -ex commands
	same "$(bloomctl blocklist check bad 192.0.2.{1,7} 198.51.100.1 | cut -f1 | paste -sd ' ')" \
		"clear allowed clear"
	same "$(field b addresses) $(iptables -S INPUT | grep -ci bloom)" "1 2"
	bloomctl blocklist bans bad | grep '^192.0.2.2 .* scanner$'
	iptables -F INPUT
	for name in b bad; do bloomctl destroy $name; done
}

@test "the metrics name a source that fails, and a list in the kernel is guarded" {
	export BLOOM_REFRESH_DIR=$PWD/cache
	seq -f 192.0.2.%g 100 >big
	seq -f 198.51.100.%g 10 >small
	echo "$A $PWD/big $PWD/small" >lists
	"$TOP/userspace/packaging/bloom-refresh" --config lists
	echo 198.51.100.1 >small
	echo 192.0.2.101 >>big
	refuses "small: would shrink" "$TOP/userspace/packaging/bloom-refresh" --config lists
	same "$(field "$A" addresses)" 111
	same "$(bloomctl metrics | grep ^bloom_source_failing)" \
		"$(printf 'bloom_source_failing{list="%s",source="%s"} %d\n' "$A" "$PWD/big" 0 \
			"$A" "$PWD/small" 1)"
	same "$(bloomctl blocklist sources "$A" --json | jq -c 'map([.entries, .failing])')" \
		"[[101,false],[10,true]]"
	bloomctl destroy "$A"
}
