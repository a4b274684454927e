#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Recognising and reading the formats of lists, and the guards on each source.
load common

# gives LIST EXPECTED: the list gives the verdicts of that file.
gives() {
	cut -f2 "$2" | bloomctl blocklist check "$1" 2>/dev/null | cut -f1,2 | diff - "$2"
}

# loads FILE EXPECTED [OPTION...]
loads() {
	echo "$1"
	rm -f "$A"
	bloomctl blocklist load "$A" "$1" "${@:3}"
	gives "$A" "$2"
}

verdicts() {
	bloomctl blocklist check "$@" | cut -f1 | paste -sd ' '
}

@test "each sample loads as it is, as Windows saves it, and from its dump" {
	for file in "$TOP"/tests/data/formats/*.list; do
		loads "$file" "${file%list}expected.tsv"
		bloomctl blocklist dump "$A" >dumped
		loads dumped "${file%list}expected.tsv"
		sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' "$file" >windows
		loads windows "${file%list}expected.tsv"
	done
}

@test "what has two readings is refused, and the option that is named reads it" {
	cp "$TOP"/tests/data/unclear/* .
	while read -r name option value; do
		refuses "$option" bloomctl blocklist load "$B" "$name.list"
		[ -z "$value" ] || loads "$name.list" "$name.expected.tsv" "$option" "$value"
	done <<-END
		count-or-length --field 1,2
		firewall-rules --field
		host-and-file --column host,resource
		ipset-two-sets --key bad
		json-both-verdicts --key blacklist
		name-and-address --column domain
		nginx-geo-values --format
		operators --key
		proxy-rules --field
		rpz-absolute-owners --origin rpz
		start-and-size --column
		two-address-columns --column src_ip
	END
	loads url-then-columns.list url-then-columns.expected.tsv
}

@test "one random list gives the same verdicts in every format" {
	for seed in 1 2 3; do
		python3 "$TOP/tests/data/formats.py" $seed
		for file in *.list; do
			loads "$file" "${file%%.*}.expected.tsv"
		done
	done
}

@test "IPv6 addresses are sorted however many bits they share" {
	for shape in 2a00:%g::1 2a00::%g:0:0:0:1 2a00::%g:0:1 2a00::%g; do
		seq -f "$shape" 1000 1999
	done | shuf --random-source=<(yes) >feed
	bloomctl blocklist load "$A" feed
	same "$(bloomctl blocklist check "$A" <feed | grep -c ^blocked)" 4000
	same "$(bloomctl blocklist dump "$A" | grep -c ^2a00)" 4000
	same "$(verdicts "$A" 2a00::999 2a00::1500:0:2 2a00:1500::)" "clear clear clear"
}

@test "a dump keeps URLs that look like other formats" {
	printf '%s\n' url '"a.example/x,2026-01-02"' 'http://[2001:db8::1]/a[.]b' >table
	bloomctl blocklist load "$A" --column url table
	bloomctl blocklist block "$A" '||a.example/x:192.0.2.1-192.0.2.2'
	bloomctl blocklist dump "$A" | tee before | bloomctl blocklist load "$B" -
	same "$(field "$B" urls) $(grep -c -e ',2026-01-02$' -e '/a\[\.]b$' before)" "3 2"
	bloomctl blocklist dump "$B" | sort | diff <(sort before) -
}

@test "options say what a guess cannot" {
	printf '192.0.2.9 a.example\n192.0.2.9 b.example\n' >sinkhole
	refuses "--format plain or hosts" bloomctl blocklist load "$A" sinkhole
	bloomctl blocklist load "$A" --format hosts sinkhole
	same "$(verdicts "$A" a.example 192.0.2.9)" "blocked clear"
	echo '{"hooks":["192.0.2.1"],"web":["192.0.2.2"],"git":[{"cidr":"192.0.2.3"}]}' >meta
	refuses 'to load hooks' bloomctl blocklist load "$A" meta
	bloomctl blocklist load "$A" --key hooks,git meta
	same "$(verdicts "$A" 192.0.2.{1,2,3})" "blocked clear blocked"
	refuses 'under the key "x"' bloomctl blocklist load "$A" --key x meta
	refuses 'choose from json' bloomctl blocklist load "$A" --format x meta
	printf 'a,b\n192.0.2.1,x\n' | refuses 'no column "c"' bloomctl blocklist load "$A" --column c -
	printf 'AU|ipv4|192.0.2.0\nJP|ipv4|198.51.100.0\n' | sed 's/.*/apnic|&|256|1|assigned/' |
		bloomctl blocklist load "$B" --key jp -
	same "$(verdicts "$B" 192.0.2.1 198.51.100.1)" "clear blocked"
}

@test "JSON of any size is read, and refused if it is cut" {
	seq -f '{"id":1,"domain":"n%g.example"},' 20000 |
		sed '1s/^/{"a":{"rows":[/; $s/,$/]},"entries":["last.example"]}/' | tr -d '\n' >big
	bloomctl blocklist load "$A" big
	same "$(field "$A" names) $(verdicts "$A" last.example)" "20001 blocked"
	for size in 40 300000 -1; do
		head -c $size big | refuses "cut short" bloomctl blocklist load "$A" --force -
	done
	printf 'url,note\nhttp://a.example/,"x\nhttp://b.example/,y\n' |
		refuses "within quotes" bloomctl blocklist load "$A" --force -
}

@test "lost exceptions and public suffixes are reported apart" {
	# shellcheck disable=SC2016
	printf '%s\n' '||a.example^' '@@||a.example^$script' '||zip^' '*.co.uk' top >feed
	bloomctl blocklist load "$A" feed >report
	grep -A 1 '1 skipped, an exception' report | grep 'line 2'
	grep '3 skipped, a whole public suffix' report
	bloomctl blocklist load "$A" --keep-wide feed
	same "$(verdicts "$A" a.zip a.co.uk a.top a.uk)" "blocked blocked blocked clear"
	echo '||zip^' | refuses --keep-wide bloomctl blocklist load "$B" -
}

@test "what a list withdraws, allows or means as something else is reported and not blocked" {
	while read -r reason lines; do
		printf '%b\n' "$lines" >feed
		rm -f "$A"
		bloomctl blocklist load "$A" feed | grep "1 skipped, .*$reason"
		same "$(bloomctl blocklist dump "$A" | grep -v '^!' | paste -sd ' ')" 192.0.2.1
	done <<-'END'
		exception [{"ip":"192.0.2.1","DeleteDate":null},{"ip":"192.0.2.2","DeleteDate":"2026-01-02"}]
		exception ip,removed\n192.0.2.1,0000-00-00\n192.0.2.2,2026-01-02 10:00:00
		exception ip,severity\n192.0.2.1,suspend\n192.0.2.2,noop
		exception ip,to_ids\n192.0.2.1,1\n192.0.2.2,0
		exception 192.0.2.1 REJECT\n192.0.2.2 OK a partner
		exception 192.0.2.1 REJECT\n192.0.2.2 permit_auth_destination
		exception 192.0.2.1\n! a.example\n!b.example
		unsupported Indicator type,Indicator\nIPv4,192.0.2.1\nFilePath,setup.zip
		unsupported [{"type":"ip","ioc":"192.0.2.1"},{"type":"filename","ioc":"setup.zip"}]
		unreadable 192.0.2.1\n192.0.2.1\n198.51.100.1-9
	END
	for heading in '[allowlist]' '{-block}'; do
		printf '%s\n' a.example b.example "$heading" c.example d.example >feed
		refuses "feed:3: the entries after" bloomctl blocklist load "$B" feed
	done
	printf '%s\n' '[allowlist]' a.example b.example >mine
	echo a.example | bloomctl blocklist load "$B" --allow mine -
	same "$(verdicts "$B" a.example)" allowed
}

@test "no suffix in ICANN's part of the Public Suffix List gets by" {
	sed -n '/BEGIN ICANN/,/END ICANN/ { s/^\*/x/; /^[^/!]/s/^/*./p }' \
		/usr/share/publicsuffix/public_suffix_list.dat >suffixes
	[ "$(wc -l <suffixes)" -gt 5000 ]
	refuses "no entries but public suffixes" bloomctl blocklist load "$A" suffixes
}

@test "badfilter reaches other files, prefixes an approximate list, and --allow repeats" {
	printf '||a.example^\n||b.example/ad\n||c.example^\n||d.example^\n' >feed
	# shellcheck disable=SC2016
	echo '||a.example^$badfilter' >fixes
	echo c.example >one
	echo d.example >two
	bloomctl blocklist load "$A" --approximate --allow one --allow two fixes feed
	same "$(verdicts "$A" a.example x.b.example/ADS b.example/a {c,d}.example)" \
		"clear blocked clear allowed allowed"
}

@test "each source is guarded by itself" {
	seq -f 'n%g.example' 1000 >big
	{ seq -f 'n%g.example' 20 && echo 9.0.0.0/8; } >good
	cp good small
	bloomctl blocklist load "$A" big small | grep 'covers 0.391% of IPv4 and 0% of'
	cp "$A" before
	reload() {
		cat >small
		refuses "small: $1" bloomctl blocklist load "$A" big small
	}
	printf 'Too many requests\nsupport.example\n' | reload 'would shrink from 21 blocks to 1'
	sed 's/.*/@@||&^/' good | reload 'would shrink'
	yes n1.example | head -50 | reload 'would shrink'
	echo 2000::/3 | cat good - | reload 'newly covers 100% of 2000::/3'
	echo 192.0.0.0/4 | cat good - | reload 'newly covers 6.25% of IPv4'
	head -3 good >renamed
	refuses "renamed: would shrink" bloomctl blocklist load "$A" big renamed
	cmp "$A" before

	bloomctl blocklist load "$A" --force big small
	bloomctl blocklist load "$A" big small
	echo 64.0.0.0/4 | cat good - | reload 'newly covers 6.25%'
}

@test "repeats take no memory" {
	for line in 192.0.2.1 '||a.example/x^'; do
		yes "$line" | head -n 3000000 |
			/usr/bin/time -o peak -f %M bloomctl blocklist load "$A" -
		echo "$line" | /usr/bin/time -o least -f %M bloomctl blocklist load "$A" -
		[ $(($(<peak) - $(<least))) -lt 10000 ]
	done
	seq -f 'n%g.example' 5000 >once
	for _ in {1..40}; do cat once; done | bloomctl blocklist load "$B" -
	same "$(field "$B" names)" 5000
}

@test "gzip members add up, and other bytes after them are an error" {
	{ echo a.example | gzip && echo b.example | gzip; } >both.gz
	bloomctl blocklist load "$A" both.gz
	same "$(verdicts "$A" {a,b}.example)" "blocked blocked"
	echo c.example >>both.gz
	refuses "other bytes follow" bloomctl blocklist load "$A" --force both.gz
	bloomctl build "$B" <<<a.example
	refuses "other bytes follow" bloomctl filter "$B" both.gz
}

@test "typed entries take no options, and apply all or none" {
	bloomctl blocklist load "$A" --force /dev/null
	refuses '"timeout" is no entry' bloomctl blocklist block "$A" 192.0.2.1 timeout 10m
	refuses 'is not an address' bloomctl blocklist block "$A" '192.0.2.1 timeout 10m'
	refuses 'is not an address' bloomctl blocklist block "$A" 192.0.2.1 192.0.2.300
	same "$(field "$A" typed)" 0
	bloomctl blocklist block "$A" printer. '||a.example/ad'
	same "$(verdicts "$A" printer a.example/ads)" "blocked blocked"
}

@test "check says once that no rule sees the path of an https URL" {
	echo a.example/x | bloomctl blocklist load "$A" -
	bloomctl blocklist check "$A" http://a.example/x https://a.example/ 2>notes
	[ ! -s notes ]
	bloomctl blocklist check "$A" https://a.example/{x,y} 2>notes
	same "$(grep -c 'cannot see the path' notes)" 1
}
