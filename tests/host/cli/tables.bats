#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The command "filter", and keys that come from a column of a table.
load common

@test "filter keeps order and bytes over many runs, and -v gives the rest" {
	seq 0 3 900000 | bloomctl build "$A" --error 1e-12
	seq 900000 | sed 's/$/\r/' >rows
	bloomctl filter "$A" rows | cmp - <(awk '$1 % 3 == 0' rows)
	gzip <rows >rows.gz
	bloomctl filter "$A" -v rows.gz | cmp - <(awk '$1 % 3' rows)
	printf 3 >unfinished
	same "$(bloomctl filter "$A" unfinished unfinished | od -An -c | tr -d ' ')" '3\n3'
	run bloomctl filter "$A" <<<1
	same "$status" 1
}

@test "quoted CSV is read as Python reads it" {
	python3 - <<-'EOF'
		import csv, random
		rng = random.Random(1)
		def text(n): return "".join(rng.choices('ab",\n é', k=rng.randint(0, n)))
		rows = [[text(9), text(4), text(9)] for _ in range(60000)]
		keys = {row[1] for row in rows[:300]}
		for name, body in (("big", rows), ("small", rows[:300]),
		                   ("expected", [row for row in rows if row[1] in keys or not row[1]])):
		    with open(name, "w", newline="") as file:
		        csv.writer(file).writerows([["a,b", "the key", "c"]] + body)
	EOF
	bloomctl build "$A" --error 1e-12 --csv --column "the key" small
	bloomctl filter "$A" --csv --column "the key" big | cmp - expected
	cat <big | bloomctl filter "$A" --csv --column "THE KEY" | cmp - expected
}

@test "a title, a BOM and a second header do no harm, and rows without a key are kept" {
	printf 'x\t1\ny\t2\n' | bloomctl build "$A" --error 1e-9 --field 2
	printf '\xef\xbb\xbfOrders\nname;id\na;1\n\nb;3\nc;\nd\n' >table
	same "$(bloomctl filter "$A" --delimiter ';' --column id table table)" \
		$'\xef\xbb\xbfOrders\nname;id\na;1\nc;\nd\na;1\nc;\nd'
	same "$(bloomctl test "$A" --delimiter ';' --column id <table)" $'maybe\t1\nno\t3'
	same "$(printf '%70000s\n' x | bloomctl filter "$A" | wc -c)" 70001
}

@test "a missing column, a wrong delimiter and a stray quote are named" {
	bloomctl build "$A" <<<1
	printf 'id,name\n1,a\n2,"b"c\n' >table
	refuses 'no column "key"' bloomctl filter "$A" --csv --column key table
	refuses 'try --csv' bloomctl filter "$A" --column id table
	refuses 'try --csv' bloomctl filter "$A" --field 1 table
	refuses 'rows have 2 fields' bloomctl filter "$A" --csv --field 3 table
	refuses 'table:3: a quoted field' bloomctl filter "$A" --csv --column id table
	printf 'a, id\nx, 1\n' | bloomctl build "$B" --csv --column id 2>&1 | grep 'blanks around'
	printf 'id,id\n' | refuses '2 columns are named' bloomctl build "$B" --csv --column id
	printf 'id\n"1\n' | refuses 'not closed' bloomctl build "$B" --csv --column id
}

@test "the steps of a Hadoop Streaming join give the plain join's rows" {
	seq -f $'%06g\tsmall' 1 7 70000 >small
	seq -f $'%06g\tbig' 200000 >big
	bloomctl create empty.bloom --capacity 10000
	split -n l/3 small split-
	for part in split-*; do
		mkdir "task-$part"
		(cd "task-$part" && bloomctl create part.bloom --like ../empty.bloom &&
			bloomctl add part.bloom --field 1 <"../$part" && base64 -w0 part.bloom && echo)
	done >mapped
	while read -r line; do
		base64 -d <<<"$line" >part.bloom
		bloomctl merge all.bloom part.bloom
	done <mapped
	bloomctl filter all.bloom --field 1 <big >survivors
	[ "$(wc -l <survivors)" -lt 12000 ]
	join survivors small | cmp - <(join big small)
}

@test "a pipe may bring the title before the header" {
	bloomctl build "$A" --error 1e-9 <<<1
	same "$({ printf '\xef\xbb\xbfOrders\n' && sleep 0.3 && printf 'name,id\na,1\nb,2\n'; } |
		bloomctl filter "$A" --csv --column id)" $'\xef\xbb\xbfOrders\nname,id\na,1'
}

@test "a full disk is named, and numbers in another spelling get a note" {
	seq 300000 | tee rows | bloomctl build "$A"
	for command in "filter $A rows" "filter $A <rows" "test $A <rows"; do
		refuses "No space left" sh -c "bloomctl $command >/dev/full"
	done
	for key in 7.0 07 7e+00; do
		printf 'a,id\nx,%s\n' $key | bloomctl build "$B" --csv --column id 2>&1 | grep '"7.0"'
	done
	same "$(printf 'a,id\nx,70\ny,7.05\n' | bloomctl build "$B" --csv --column id 2>&1)" ""
}
