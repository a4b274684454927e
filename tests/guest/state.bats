#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2016
# save, restore and metrics. Each "fresh" is an empty namespace, as after a reboot.
load ../host/cli/common

fresh() {
	unshare -n bash -ec "$(declare -f same refuses field describe_all); $1"
}

describe_all() {
	bloomctl rule list --json | grep -v '"id"'
	bloomctl blocklist check bad 192.0.2.{1,2,3} || :
	seq 8 12 | bloomctl test seen
	bloomctl list | cut -d ' ' -f 1 | sort
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	printf '192.0.2.1\n192.0.2.2\n' >feed
	fresh 'bloomctl blocklist load bad feed >/dev/null
		bloomctl blocklist allow bad 192.0.2.2
		bloomctl create seen --capacity 100 --error 1e-9 --expire 9999
		seq 10 | bloomctl add seen
		bloomctl rule add bad --hook output --match dst --action mark=1/3 --log >/dev/null
		bloomctl rule add seen --hook input --match src --action drop \
			--interface "a\"\\$(printf "\377")" &>/dev/null
		bloomctl save state
		bloomctl metrics >metrics
		describe_all >expected'
}

setup() {
	cp -r "$BATS_FILE_TMPDIR"/* "$BATS_TEST_TMPDIR"
	cd "$BATS_TEST_TMPDIR" || return
}

damage() {
	printf X | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
	cp "$1" damaged
}

@test "restore brings back filters, lists and rules, and save mirrors what goes" {
	touch state/mine.bloom
	fresh 'bloomctl restore state
		bloomctl restore state
		describe_all | diff - expected
		bloomctl rule remove 2
		bloomctl destroy seen
		bloomctl save state
		refuses "nothing was saved" bloomctl restore /run/share'
	same "$(echo state/*)" "state/bad.bloom state/bad.typed state/index state/mine.bloom"
}

@test "a damaged list has a flagged stand-in with its typed entries, and is never saved over" {
	damage state/bad.bloom 70
	fresh 'refuses "bad.bloom: the image is damaged" bloomctl restore --keep state
		same "$(field bad damaged) $(field seen damaged) $(bloomctl rule list | wc -l)" "1 0 3"
		bloomctl blocklist block bad 192.0.2.3
		bloomctl save'
	cmp state/bad.bloom damaged
	fresh 'refuses "stands in" bloomctl restore --keep state
		same "$(bloomctl blocklist check bad 192.0.2.{1,2,3} | cut -c 1 | paste -s -d "")" cab
		bloomctl blocklist load bad feed'
	cmp state/bad.bloom.damaged.1 damaged
	fresh 'bloomctl restore state
		same "$(bloomctl blocklist check bad 192.0.2.{1,2,3} | cut -c 1 | paste -s -d "")" bab'
}

@test "a filter's stand-in has its shape, and says no to nobody until it is cleared" {
	rm state/seen.bloom
	fresh 'refuses "seen.bloom: cannot open" bloomctl restore state
		refuses "only stands in" bloomctl test seen 1
		refuses "only stands in" bloomctl copy seen x.bloom
		bloomctl clear seen
		same "$(field seen damaged) $(field seen expire)" "0 9999"'
}

@test "a damaged index costs only its damaged line" {
	damage state/index $(($(grep -abo 'rule bad' state/index | cut -d: -f1) + 6))
	fresh 'refuses "damaged at line 4" bloomctl restore state
		same "$(bloomctl rule list | wc -l) $(bloomctl list | wc -l)" "2 3"
		bloomctl save state'
	cmp state/index.damaged.1 damaged
	: >state/index
	fresh 'refuses "damaged at line 1" bloomctl restore state; bloomctl test seen 1'
}

@test "while a folder is kept, each change is saved, and the kernel's contents stand" {
	fresh 'bloomctl restore --keep new
		bloomctl restore state
		bloomctl blocklist allow bad 192.0.2.1
		bloomctl rule remove 1
		bloomctl copy seen twin
		bloomctl add seen late
		bloomctl restore --keep new
		bloomctl test seen late
		describe_all >expected'
	fresh 'bloomctl restore new; describe_all | diff - expected'
}

@test "a folder that was not restored whole is not saved over" {
	cp -r state before
	cap=/sys/module/bloom/parameters/namespace_bytes
	old=$(<$cap)
	echo 12000 >$cap
	run fresh 'refuses "not all was restored" bloomctl restore --keep state
		refuses "left alone" bloomctl save
		refuses "not saved" bloomctl blocklist allow bad 192.0.2.9'
	echo "$old" >$cap
	same "$status$output" 0
	diff -r before state
}

@test "a swap on a full disk saves both lists or neither, also when one changes later" {
	mkdir disk
	mount -t tmpfs -o size=128k small disk
	seq -f 'host%g.example' 3000 >large
	run fresh 'bloomctl restore --keep disk/state
		bloomctl blocklist load a feed >/dev/null
		bloomctl blocklist load b large >/dev/null
		cp -r disk/state before
		cat /dev/zero >disk/filler 2>/dev/null || truncate -s -12k disk/filler
		refuses "No space left" bloomctl swap a b
		diff -r before disk/state
		rm disk/filler
		bloomctl blocklist block a 192.0.2.9
		cp -r disk/state after'
	umount disk
	same "$status$output" 0
	fresh 'bloomctl restore after; same "$(field a names) $(field b addresses)" "3000 2"'
}

@test "a state that release 0.2.0 saved gives the same answers, and can be saved over" {
	export GOLDEN=$TOP/tests/data/golden/0.2.0
	cp -r "$GOLDEN/state" old
	for _ in restored "saved again"; do
		fresh 'bloomctl restore old
			"$GOLDEN/ask" "" "" | diff - "$GOLDEN/state.answers"
			bloomctl rule list --json >rules
			bloomctl save old'
		jq -e --slurpfile old "$GOLDEN/state.rules" \
			'length == ($old[0] | length) and ([., $old[0]] | transpose | all(.[0] + .[1] == .[0]))' rules
	done
}

@test "metrics keep an interface's name as text" {
	grep -Fx 'bloom_list_typed_entries{name="bad",kind="blocklist"} 1' metrics
	grep -F 'action="drop",interface="a\"\\%FF"} 0' metrics
}
