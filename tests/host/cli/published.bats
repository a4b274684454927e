#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Published lists, as they are, against other programs' verdicts.
load common

blocked() {
	bloomctl blocklist check "$1" | awk -F '\t' '$1 == "blocked" { print $2 }'
}

@test "every published list loads, with hardly a line unreadable" {
	need_data
	for file in "$DATA"/lists/*; do
		[[ $file != */SOURCES.tsv ]] || continue
		bloomctl blocklist load "${file##*/}.bloom" "$file" >report
		[ "$(awk '/skipped, unreadable/ { n = $1 } END { print n + 0 }' report)" -le 1 ]
	done
}

@test "address verdicts are grepcidr's" {
	need_data
	lists=("$DATA"/lists/{ipsum,rir_us_ipv4,rir_us_ipv6}.txt)
	bloomctl blocklist load "$A" --keep-private "${lists[@]}"
	awk '!/^#/ { print $1 }' "${lists[@]}" >networks
	python3 "$TOP/tests/data/lists.py" edges <networks >queries
	python3 "$TOP/tests/data/lists.py" addresses "$([ -n "${BLOOM_FULL:-}" ] && echo 1e7 || echo 3e5)" \
		>>queries
	grepcidr -f networks queries >expected
	blocked "$A" <queries | cmp - expected
	[ "$(wc -l <expected)" -gt 200000 ]
}

@test "name verdicts are those of a hash table" {
	need_data
	bloomctl blocklist load "$A" --subdomains "$DATA"/lists/{adaway.hosts,phishingdb.domains}
	{ awk '!/^#/ && $2 ~ /\./ { print $2 }' "$DATA/lists/adaway.hosts"
	  awk '!/[?]/ { print $1 }' "$DATA/lists/phishingdb.domains"; } >names
	sed 'p; s/^/x/p; s/^x/x./p; s/^x\.[^.]*\.//' names | cat - "$DATA/lists/opendns_top.txt" >queries
	awk 'NR == FNR { listed[$0]; next }
	     { for (name = $0; name ~ /\./; sub(/^[^.]*\./, "", name))
		if (name in listed) { print; next } }' names queries >expected
	blocked "$A" <queries | cmp - expected
}

@test "every listed URL is blocked, and not its host" {
	need_data
	urls=$DATA/lists/ut1_malware.urls
	bloomctl blocklist load "$A" "$urls"
	same "$(sed 's|^|https://|' "$urls" | blocked "$A" | wc -l)" 19181
	same "$(sed 's|[/?].*||' "$urls" | blocked "$A" | wc -l)" 0
}

@test "scan finds the names that tshark does" {
	need_data
	printf '%s\n' '*.google.com' bro.org/download/ us.v27.distributed.net |
		bloomctl blocklist load "$A" -
	for capture in "$DATA"/captures/*.pcap; do
		# tshark gives the frame that ends the hello. One capture's name ends a frame sooner.
		bloomctl blocklist scan "$A" "$capture" | tee -a all | cut -f1-3 |
			diff - <(tail -n +2 "${capture%pcap}expected.tsv" | cut -f1-3 |
				sed 's/^3\(.quic.googleads\)/2\1/')
	done
	same "$(grep -c 'blocked$' all)" 4
	refuses "cannot read the capture" bloomctl blocklist scan "$A" all
}
