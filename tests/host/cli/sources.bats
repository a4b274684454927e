#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Which source has which entry: "blocklist sources" and "blocklist check --all".
load common

all() {
	bloomctl blocklist check --all "$A" "$@" | cut -f 1,3,4 | tr '\t' ' '
}

@test "check --all shows every entry that matches, in every source" {
	printf '%s\n' 45.1.0.0/16 45.1.2.3 45.1.2.3 2a00:1::/32 '*.ads.example' x.ads.example >one
	printf '%s\n' 45.1.2.3 45.1.2.0/24 2a00:1::7 '*.ads.example' x.ads.example/a/ >two
	echo 45.1.2.0/30 >mine
	bloomctl blocklist load "$A" one two --allow mine
	bloomctl blocklist block "$A" 45.0.0.0/8 45.1.2.3
	same "$(all 45.1.2.3)" "blocked 45.0.0.0/8 typed
blocked 45.1.2.3 typed
allowed 45.1.2.0/30 mine
blocked 45.1.0.0/16 one
blocked 45.1.2.3 one
blocked 45.1.2.3 two
blocked 45.1.2.0/24 two"
	same "$(all 2a00:1::7 2a00:1::8 2a00:2::)" "blocked 2a00:1::/32 one
blocked 2a00:1::7 two
blocked 2a00:1::/32 one
clear"
	same "$(all http://x.ads.example/a/b)" "blocked *.ads.example one
blocked *.ads.example two
blocked x.ads.example one
blocked http://x.ads.example/a/ two"
	same "$(bloomctl blocklist sources "$A" --json |
		jq -r '.[] | [.source, .entries, .allows] | join(" ")')" "one 4 0
two 4 0
mine 1 1
typed 1 0"
}

@test "check --all agrees with a search of the files" {
	python3 - <<-'PY'
		import ipaddress, random
		random.seed(1)
		entries = []
		for source in "abc":
		    for _ in range(150):
		        bits = random.choice([0, 0, 1, 3, 5, 8])
		        base = random.choice(["45.1.0.0", "2a00:1::"])
		        first = ipaddress.ip_address(base) + (random.randrange(2048) >> bits << bits)
		        entries.append((ipaddress.ip_network((first, first.max_prefixlen - bits)), source))
		        print(entries[-1][0], file=open(source, "a"))
		queries = {ipaddress.ip_address(base) + random.randrange(2100)
		           for base in ["45.1.0.0", "2a00:1::"] * 300}
		print(*queries, sep="\n", file=open("queries", "w"))
		print(*{f"{query}\t{net if net.num_addresses > 1 else net[0]}\t{source}"
		        for query in queries for net, source in entries if query in net},
		      sep="\n", file=open("expected", "w"))
	PY
	bloomctl blocklist load "$A" a b c
	bloomctl blocklist check --all "$A" <queries | grep ^blocked | cut -f 2- | sort >found
	sort expected | diff - found
}
