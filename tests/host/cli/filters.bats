#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The filter commands, which give the same answers for files and in the kernel.
load common

@test "build holds every real URL and keeps its promise" {
	need_data
	bloomctl build "$A" "$DATA/lists/ut1_malware.urls"
	same "$(hits "$A" <"$DATA/lists/ut1_malware.urls")" 19181
	[ "$(sed 's/$/?x/' "$DATA/lists/ut1_malware.urls" | hits "$A")" -lt 230 ]
}

@test "test and add --new print answers, with grep's status" {
	bloomctl create "$A" --capacity 100 --error 1e-9
	same "$(bloomctl add "$A" --new apple "two words" apple)" $'apple\ntwo words'
	same "$(bloomctl test "$A" apple pear)" $'maybe\tapple\nno\tpear'
	run bloomctl test "$A" -- -pear
	same "$status $output" $'1 no\t-pear'
	bloomctl clear "$A"
	same "$(echo apple | hits "$A")" 0
	refuses "already exists" bloomctl create "$A"
	bloomctl destroy "$A"
	refuses "such fil" bloomctl test "$A" apple
}

@test "a full filter says how far it got and keeps those keys" {
	bloomctl create "$A" --capacity 100 --error 1e-9
	seq 200 | refuses "the first 100 keys were taken; stopped at \"101\"" bloomctl add "$A"
	same "$(seq 200 | hits "$A")" 100
}

@test "a filter without a capacity grows" {
	bloomctl create "$A"
	seq 100000 | bloomctl add "$A"
	same "$(seq 100000 | hits "$A") $(field "$A" kind)" "100000 growing"
}

@test "a counting filter is a multiset" {
	bloomctl create "$A" --counting --capacity 100 --error 1e-9
	bloomctl add "$A" x x y
	bloomctl remove "$A" x y
	refuses "certainly absent" bloomctl remove "$A" y x
	same "$(bloomctl test "$A" x y)" $'maybe\tx\nno\ty'
	bloomctl create "$B" --capacity 10
	refuses "only a counting filter" bloomctl remove "$B" x
}

@test "keys expire, also while they are saved" {
	bloomctl create "$A" --expire 1 --capacity 100
	bloomctl create "$B" --expire 1000 --capacity 100
	same "$(bloomctl add "$A" --new x x)" x
	bloomctl add "$B" x
	bloomctl copy "$A" saved.bloom
	sleep 1.4
	same "$(hits "$A" <<<x) $(hits saved.bloom <<<x) $(hits "$B" <<<x)" "0 0 1"
}

@test "merge unites and intersects, and names what it refuses" {
	bloomctl create "$A" --capacity 1000 --error 1e-6
	bloomctl create part.bloom --like "$A"
	seq 1 600 | bloomctl add "$A"
	seq 401 1000 | bloomctl add part.bloom
	bloomctl merge --intersect "$B" "$A" part.bloom
	bloomctl merge "$A" part.bloom
	same "$(seq 1000 | hits "$A") $(seq 401 600 | hits "$B")" "1000 200"
	[ "$(seq 1000 | hits "$B")" -lt 205 ]

	seq 2001 2400 | bloomctl add part.bloom
	refuses "over capacity" bloomctl merge "$A" part.bloom
	bloomctl create other.bloom --capacity 1000 --error 1e-6
	refuses "seed or shape" bloomctl merge "$A" other.bloom
	bloomctl create grows.bloom
	refuses "only fixed and counting" bloomctl merge "$C" grows.bloom
}

@test "swap exchanges, with a file too" {
	bloomctl build "$A" --error 1e-9 <<<a
	bloomctl build "$B" --error 1e-9 <<<b
	bloomctl build c.bloom --error 1e-9 <<<c
	bloomctl swap "$A" "$B"
	bloomctl swap c.bloom "$B"
	bloomctl swap "$A" "$A"
	same "$(hits "$A" <<<b)$(hits "$B" <<<c)$(hits c.bloom <<<a)$(hits "$A" <<<a)" 1110
}

@test "a copy of each kind gives the same answers, false positives too" {
	for kind in "" --counting --grow "--expire 1000" "--hash siphash"; do
		# shellcheck disable=SC2086
		bloomctl create "$A" --capacity 2000 --error 0.2 $kind
		seq 2000 | bloomctl add "$A"
		bloomctl copy "$A" saved.bloom
		bloomctl copy saved.bloom "$B"
		seq 6000 | bloomctl test "$A" >expected
		[ "$(grep -c maybe expected)" -gt 2050 ]
		seq 6000 | bloomctl test saved.bloom | cmp - expected
		seq 6000 | bloomctl test "$B" | cmp - expected
		bloomctl destroy "$A"
	done
}

@test "files of version 1 still give their answers" {
	for file in "$TOP"/tests/data/golden/*.bloom; do
		[[ $file != *list* ]] || continue
		bloomctl copy "$file" "$A"
		seq 1000 | bloomctl test "$A" | sed -n 's/^maybe.//p' | cmp - "${file%bloom}maybe"
	done
}

@test "files of every kind that release 0.2.0 wrote give the same answers" {
	golden=$TOP/tests/data/golden/0.2.0
	"$golden/ask" "$golden/files/" .bloom | diff - "$golden/files.answers"
}

@test "a bad image is refused with its cause, and the old filter stays" {
	seq 1000 | bloomctl build good.bloom
	bloomctl build "$A" <<<old
	head -c 500 good.bloom >cut.bloom
	refuses truncated bloomctl copy cut.bloom "$A"
	{ cat cut.bloom; printf damage; tail -c +507 good.bloom; } >damaged.bloom
	refuses damaged bloomctl copy damaged.bloom "$A"
	{ head -c 8 good.bloom; printf '\2'; tail -c +10 good.bloom; } >newer.bloom
	refuses "newer version" bloomctl copy newer.bloom "$A"
	refuses "cannot open" bloomctl build "$A" missing.txt
	same "$(hits "$A" <<<old) $(field "$A" capacity)" "1 1"
}

@test "info --json has the documented fields and no seed" {
	bloomctl create "$A" --bits 1000 --hashes 3
	bloomctl info "$A" --json | jq -e --arg name "$A" '
		.name == $name and .kind == "fixed" and .hash == "jhash" and .bits == 1000 and
		.hashes == 3 and .bytes == 128 and (has("seed") | not) and
		([.capacity, .error, .keys, .fill, .predicted_error, .tests, .hits] | unique) == [0]'
}
