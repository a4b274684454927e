#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Command lines, text input, and files under stress.
load common

@test "bad command lines name their fault" {
	refuses "unknown command" bloomctl frobnicate
	refuses "too few operands" bloomctl copy a.bloom
	refuses "no option --grow" bloomctl test a.bloom --grow
	refuses "needs a value" bloomctl create a.bloom --capacity
	for number in 0 -5 1.5 1,000 ten 1e30 ""; do
		refuses "--capacity must be" bloomctl create a.bloom --capacity "$number"
	done
	for rate in 0 0.6 1e-13 nan 0,01; do
		refuses "--error must be" bloomctl create a.bloom --error "$rate"
	done
	refuses "choose one" bloomctl create a.bloom --grow --counting
	refuses "needs a capacity" bloomctl create a.bloom --expire 5
	refuses "both bits and hashes" bloomctl create a.bloom --bits 5
	refuses "too large" bloomctl create a.bloom --capacity 1e11
	refuses "bad name" bloomctl create "a b"
	same "$(ls -A)" ""
}

@test "calc shows the optimum and ours" {
	bloomctl calc --capacity 1e6 --error 1% --json | jq -e '
		.textbook_bits == 9585059 and .textbook_hashes == 7 and .bits < 1.1 * .textbook_bits'
	bloomctl create "$A" --capacity 1e6
	bloomctl calc --capacity 1e6 | grep -q "^bloom  *$(field "$A" bits) "
}

@test "BOM, CRLF, blank lines and gzip are no part of a key" {
	printf '\xef\xbb\xbfone\r\n\r\n\n two \r\nnul\0byte\nlast' | gzip >keys.gz
	printf 'one\n two \nnul\0byte\nlast\n' >clean
	bloomctl build "$A" --error 1e-9 keys.gz
	same "$(hits "$A" <clean) $(hits "$A" <keys.gz) $(hits "$A" <<<two)" "4 4 0"
	same "$(field "$A" capacity)" 4
}

@test "text that would be misread is refused" {
	printf '\xff\xfea\0\n\0' | refuses UTF-16 bloomctl build "$A"
	printf 'a\rb\r' | refuses "CR alone" bloomctl build "$A"
	seq 100000 | gzip | head -c 9999 | refuses "cut short" bloomctl build "$A"
	printf 'a\n%65536s\n' x | refuses "standard input:2: the key has 65536" bloomctl build "$A"
	head -c 70M /dev/zero | refuses "longer than 64 MiB" bloomctl build "$A"
	[ ! -e "$A" ]
	printf '%65535s\r\n' x | bloomctl build "$A"
	refuses "must have 1 to" bloomctl add "$A" ""
}

@test "answers come while a pipe stays open" {
	bloomctl build "$A" <<<key
	coproc TESTER { bloomctl test "$A"; }
	echo key >&"${TESTER[1]}"
	read -rt 10 answer <&"${TESTER[0]}"
	kill "$TESTER_PID"
	same "$answer" $'maybe\tkey'
}

@test "build sizes for the distinct keys" {
	for _ in 1 2 3 4 5; do seq 10000; done | bloomctl build "$A"
	[ "$(field "$A" capacity)" -ge 10000 ]
	[ "$(field "$A" capacity)" -lt 11000 ]
}

@test "new files are private; modes and links are kept" {
	bloomctl create "$A"
	same "$(stat -c %a "$A")" 600
	chmod 644 "$A"
	ln -s "$A" link.bloom
	bloomctl add link.bloom x
	same "$(stat -c %a "$A") $(readlink link.bloom) $(hits "$A" <<<x)" "644 $A 1"
}

@test "a file of another sort is never replaced or removed" {
	echo precious >notes.txt
	refuses "not a bloom file" bloomctl build ./notes.txt <<<x
	refuses "not a bloom file" bloomctl destroy ./notes.txt
	refuses "not a regular file" bloomctl info ./
	same "$(cat notes.txt) $(ls -A)" "precious notes.txt"
}

@test "processes that add to one file lose nothing" {
	bloomctl create "$A" --capacity 1e5 --error 1e-6
	seq 200 | xargs -P 8 -n 1 bloomctl add "$A"
	same "$(seq 200 | hits "$A") $(ls -A)" "200 $A"
}

@test "the next writer removes the draft of one that was killed" {
	bloomctl create "$A" --capacity 100
	run strace -o /dev/null -e inject=fsync:signal=KILL bloomctl add "$A" lost
	[ -e ".$A.tmp" ]
	bloomctl add "$A" kept
	same "$(ls -A) $(hits "$A" <<<kept)" "$A 1"
}

@test "failed output is an error" {
	bloomctl build "$A" <<<x
	refuses "standard output" sh -c "bloomctl test $A x >/dev/full"
}

@test "the example program works" {
	"$TOP/build/examples/seen" "$A" apple
	same "$("$TOP/build/examples/seen" "$A" apple pear)" $'seen\tapple\nnew\tpear'
}
