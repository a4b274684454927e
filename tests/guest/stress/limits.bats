#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each limit of docs/limits.md that user space enforces: at it, and just above it.
# "make bench GROUP=scale" shows that time and memory grow in proportion below them.
load ../../host/cli/common

# capped MEBIBYTES COMMAND...
capped() {
	prlimit --as=$(($1 << 20)) "${@:2}"
}

tool() {
	capped 300 bloomctl "$@"
}

letters() {
	head -c "$1" /dev/zero | tr '\0' a
}

@test "a filter's shape" {
	tool calc --capacity 1.3e10
	refuses "at most 2^37 bits" tool create "$A" --capacity 1.4e10
	refuses "from 1 to 137438953472" tool create "$A" --bits 137438953473 --hashes 1
	refuses "out of memory" tool create "$A" --bits 137438953472 --hashes 1
	refuses "from 1 to 64" tool create "$A" --bits 8 --hashes 65
	refuses "from 1e-12 to 0.5" tool create "$A" --error 0.99e-12
	refuses "from 1e-12 to 0.5" tool create "$A" --error 0.501
	refuses "from 1 to 316224000" tool create "$A" --capacity 1 --expire 316224001
	tool create "$A" --bits 8 --hashes 64 --expire 316224000
	tool create "$B" --grow --capacity 1000 --max-bytes 100000 --error 1e-12
	seq 1e9 | refuses "is full" tool add "$B"
	[ "$(field "$B" bytes)" -le 100000 ]
	refuses "1 to 63 letters" tool create "$(letters 64)"
}

@test "keys, queries and rows" {
	letters 65535 | tool build "$A"
	same "$(letters 65535 | hits "$A")" 1
	letters 65536 | refuses "may have 65535" tool test "$A"
	letters $((63 << 20)) | capped 1000 bloomctl filter "$A" | wc -c | grep -q ^660
	refuses "64 MiB" capped 1000 bloomctl filter "$A" </dev/zero
	refuses "64 MiB" tool build "$B" </dev/zero

	echo "a.example/$(letters 16383)" | tool blocklist load "$C" -
	tool blocklist check "$C" "a.example/$(letters 16383)?$(letters 49141)"
	refuses "1 to 65535" tool blocklist check "$C" "a.example/$(letters 65526)"
	echo "a.example/$(letters 16384)" | refuses unreadable tool blocklist load "$C" -
}

@test "a list's files" {
	echo 192.0.2.1 >a
	mapfile -t files < <(yes a | head -n 65536)
	tool blocklist load "$A" "${files[@]}" >/dev/null
	refuses "65,536 files" tool blocklist load "$A" "${files[@]}" a
}

@test "a list's entries, and an endless download" {
	echo 192.0.2.1 | tool blocklist load "$A" -
	cp "$A" before
	yes 192.0.2.1 | refuses "out of memory" tool blocklist load "$A" -
	yes 192.0.2.1 | refuses ":268435457: too large" capped 5000 bloomctl blocklist load "$A" -
	yes "a.example/$(letters 9000)" | refuses "4 GiB" capped 9000 bloomctl blocklist load "$A" -
	cmp "$A" before
}

@test "an image that claims more than it has" {
	tool create "$A" --capacity 10
	printf '\0\0\0\0\x20' | dd of="$A" bs=1 seek=88 conv=notrunc status=none
	refuses damaged tool info "$A"
	echo 192.0.2.1 | tool blocklist load "$B" -
	printf '\0\0\0\x10' | dd of="$B" bs=1 seek=56 conv=notrunc status=none
	refuses damaged tool info "$B"
}
