#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The blocklist commands, which give the same answers for files and in the kernel.
load common

MIXED=$TOP/tests/data/mixed

gives_expected_verdicts() {
	cut -f2 "$MIXED.expected.tsv" | bloomctl blocklist check "$1" | cut -f1,2 |
		diff - "$MIXED.expected.tsv"
}

verdicts() {
	bloomctl blocklist check "$@" | cut -f1 | paste -sd ' '
}

@test "every line form gives its verdict, also after dump and load" {
	bloomctl blocklist load "$A" "$MIXED.list" >report
	gives_expected_verdicts "$A"
	grep -F "line 15: 203.0.113.77/8; the network is 203.0.0.0/8" report
	grep -F "line 67: cosmetic.example##.banner" report
	bloomctl blocklist dump "$A" | bloomctl blocklist load "$B" -
	gives_expected_verdicts "$B"
}

@test "a dump keeps names that an adblock list would take for patterns" {
	printf '_b.example\n-c.example\n||a.example/x^\n' | bloomctl blocklist load "$A" -
	bloomctl blocklist dump "$A" | bloomctl blocklist load "$B" -
	same "$(verdicts "$B" -- _b.example -c.example)" "blocked blocked"
}

@test "a host that spells an address is that address, and never a name" {
	printf '192.0.2.1\n9.0xa\n' | bloomctl blocklist load "$A" - | grep "line 2: 9.0xa"
	same "$(verdicts "$A" http://0xc0.0.513/ http://１９２.０.２.１/)" "blocked blocked"
}

@test "BOM, CRLF, upper-case hosts, trailing blanks and gzip change nothing" {
	sed -E 's/[a-z0-9_]+\.example/\U&/g; s/$/ \t\r/; 1s/^/\xef\xbb\xbf/' "$MIXED.list" |
		gzip | bloomctl blocklist load "$A" -
	gives_expected_verdicts "$A"
}

@test "lists of version 1 still give their verdicts" {
	for name in list-approximate list; do
		bloomctl copy "$TOP/tests/data/golden/$name.bloom" "$A"
		gives_expected_verdicts "$A"
	done
	same "$(verdicts "$A" typed.example)" allowed
}

@test "check names the entry and its file, with grep's status" {
	printf '192.0.2.0/24\n||ads.example^\n' >one
	printf '192.0.2.7\nfiles.example/a%%20b/\n' >two
	echo ok.ads.example >mine
	bloomctl blocklist load "$A" --allow mine one two
	same "$(bloomctl blocklist check "$A" 192.0.2.7 {x,ok}.ads.example 'files.example/a b/c')" \
		"$(printf '%s\t%s\t%s\t%s\n' blocked 192.0.2.7 192.0.2.0/24 one \
			blocked x.ads.example '*.ads.example' one \
			allowed ok.ads.example ok.ads.example mine \
			blocked 'files.example/a b/c' http://files.example/a%20b/ two)"
	run bloomctl blocklist check "$A" ok.ads.example other.example
	same "$status" 1
	refuses "192.0.2.300\" is not" bloomctl blocklist check "$A" 192.0.2.300
}

@test "a bad reload leaves the old list" {
	seq -f 'n%g.example' 1000 >good
	bloomctl blocklist load "$A" good
	refuses "cannot open" bloomctl blocklist load "$A" --force good missing
	gzip <good | head -c 900 | refuses "cut short" bloomctl blocklist load "$A" --force -
	echo '<!DOCTYPE html>' | refuses "web page" bloomctl blocklist load "$A" --force good -
	echo '# nothing' | refuses "no entries" bloomctl blocklist load "$A" good -
	printf 'a.example\n?? 1\n?? 2\n' | refuses unreadable bloomctl blocklist load "$A" good -
	head -499 good | refuses "under half" bloomctl blocklist load "$A" -
	tail -600 good | bloomctl blocklist load "$A" --dry-run - | grep "0 added, 400 removed"
	same "$(field "$A" keys) $(verdicts "$A" n1.example)" "1000 blocked"
	bloomctl blocklist load "$A" --force /dev/null
	same "$(verdicts "$A" n1.example)" clear
}

@test "typed entries decide first, and survive reload, copy and dump" {
	printf '*.a.example\n@@||ok.a.example^\n' >feed
	bloomctl blocklist load "$A" feed
	bloomctl blocklist block "$A" 10.0.0.0/8 10.1.1.1 '*.zip' no.ok.a.example
	bloomctl blocklist allow "$A" 10.9.9.9 mine.a.example
	bloomctl blocklist load "$A" feed
	bloomctl copy "$A" saved.bloom
	bloomctl copy saved.bloom "$B"
	bloomctl blocklist dump "$B" | bloomctl blocklist load "$C" -
	for list in "$A" "$B" "$C"; do
		same "$(verdicts "$list" 10.{2.2.2,9.9.9} x.zip {no.ok,ok,mine,x}.a.example)" \
			"blocked allowed blocked blocked allowed allowed blocked"
	done

	bloomctl blocklist forget "$A" 10.0.0.0/8 '*.ZIP.'
	bloomctl blocklist block "$A" mine.a.example
	same "$(verdicts "$A" 10.2.2.2 10.1.1.1 x.zip mine.a.example)" "clear blocked clear blocked"
	same "$(bloomctl blocklist dump "$A" --typed | grep -v '^!' | sort | paste -sd ' ')" \
		"10.1.1.1 @@10.9.9.9 mine.a.example no.ok.a.example"
	refuses "was not typed" bloomctl blocklist forget "$A" 10.1.1.1 '*.a.example'
	refuses "write 10.0.0.0/8" bloomctl blocklist block "$A" 10.0.0.1/8
}

@test "edits and reloads that race lose nothing, and no verdict is ever wrong" {
	seq -f 'n%g.example' 3000 >feed
	bloomctl blocklist load "$A" feed
	until [ -e finished ]; do
		printf 'n7.example\nother.example\n%.0s' {1..200}
	done | bloomctl blocklist check "$A" | cut -f1,2 | sort -u >seen &
	checker=$!
	printf "block $A 192.0.2.%s\\nload $A feed\\n" 1 2 3 4 |
		xargs -P 8 -L 1 bloomctl blocklist >/dev/null || :
	touch finished
	wait $checker
	same "$(<seen)" $'blocked\tn7.example\nclear\tother.example'
	same "$(verdicts "$A" 192.0.2.{1..4})" "blocked blocked blocked blocked"
}

@test "options widen, keep and approximate" {
	printf 'a.example\n10.0.0.0/8\n' >feed
	bloomctl blocklist load "$A" --subdomains --keep-private --approximate feed
	same "$(verdicts "$A" x.a.example 10.0.0.1 b.example)" "blocked blocked clear"
	refuses approximate bloomctl blocklist dump "$A"
	bloomctl blocklist load "$A" feed
	same "$(verdicts "$A" x.a.example 10.0.0.1)" "clear clear"
	[ "$(field "$A" loaded)" -gt $((EPOCHSECONDS - 100)) ]
}

@test "a list and a filter never stand in for each other" {
	echo a.example | bloomctl blocklist load "$A" -
	bloomctl create "$B"
	refuses "cannot stand in" bloomctl swap "$A" "$B"
	refuses "cannot stand in" bloomctl copy "$A" "$B"
	refuses "cannot stand in" bloomctl copy "$B" "$A"
	refuses "cannot stand in" bloomctl test "$A" x
	refuses "cannot stand in" bloomctl blocklist check "$B" x
	refuses "is a filter" bloomctl blocklist load "$B" --force /dev/null
}
