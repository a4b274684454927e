#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# What only the module does.
load ../host/cli/common

CAPS=/sys/module/bloom/parameters

@test "sysfs has each field of info, and counts tests and hits" {
	seq 1000 | bloomctl build "$A" --error 1e-9
	seq 901 1200 | bloomctl test "$A" >/dev/null
	same "$(cat "/sys/class/bloom/$A"/{tests,hits,error})" $'300\n100\n0.000000001'
	bloomctl info "$A" | while read -r name value; do
		same "$(<"/sys/class/bloom/$A/$name")" "$value"
	done
	bloomctl list --json | jq -e --arg name "$A" 'any(.name == $name and .hits == 100)'
	bloomctl destroy "$A"
	[ ! -e "/sys/class/bloom/$A" ]
}

@test "each namespace has its own names and sysfs" {
	bloomctl build "$A" --error 1e-9 <<<outer
	ip netns add inner
	same "$(ip netns exec inner sh -c 'ls /sys/class/bloom; bloomctl list')" ""
	ip netns exec inner bloomctl build "$A" --capacity 77 <<<inner
	same "$(ip netns exec inner cat "/sys/class/bloom/$A/capacity")" 77
	ip netns del inner
	same "$(hits "$A" <<<inner) $(<"/sys/class/bloom/$A/capacity")" "0 1"
}

@test "a namespace stops at its cap, and can still reload at it" {
	before=$(<$CAPS/namespace_bytes)
	echo 2000000 >$CAPS/namespace_bytes
	run unshare -n sh -c 'bloomctl create a --capacity 1e6 && bloomctl clear a &&
		bloomctl copy a a && echo fits && bloomctl create b --capacity 1e6'
	echo "$before" >$CAPS/namespace_bytes
	[[ $status == 2 && $output == fits*"memory cap"* ]]
}

@test "containers share one cap, which many small names reach too, and the host is not starved" {
	before=$(<$CAPS/shared_bytes)
	ip netns add first
	ip netns exec first bloomctl create a --capacity 1e6
	echo 1400000 >$CAPS/shared_bytes
	# shellcheck disable=SC2016
	run unshare -Urn sh -c 'for n in $(seq 20); do bloomctl create n$n --capacity 1 || exit; done'
	bloomctl create "$A" --capacity 1e7
	echo "$before" >$CAPS/shared_bytes
	ip netns del first
	[[ $status == 2 && $output == *"memory cap"* ]]
}

@test "memory counts against the creator's cgroup, growth too, and kills nothing" {
	group=/sys/fs/cgroup/small
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir $group
	echo 30M >$group/memory.max
	refuses "out of memory" sh -c "echo 0 >$group/cgroup.procs; bloomctl create $A --capacity 1e8"
	sh -c "echo 0 >$group/cgroup.procs; bloomctl create $A --grow --capacity 1e5 --error 1e-9"
	before=$(<$group/memory.current)
	seq 110000 | bloomctl add "$A"
	[ "$(<$group/memory.current)" -gt $((before + 2000000)) ]
	grep -x "oom_kill 0" $group/memory.events
	bloomctl destroy "$A"
}

@test "a filter of more than 2^32 bits works" {
	echo 1000000000 >$CAPS/host_bytes
	for shape in "--capacity 5e8" "--bits 5000000000 --hashes 3"; do
		# shellcheck disable=SC2086
		bloomctl create "$A" $shape
		seq 20000 | bloomctl add "$A"
		same "$(seq 40000 | hits "$A")" 20000
		[ "$(<"/sys/class/bloom/$A/bits")" -gt 4294967296 ]
		bloomctl destroy "$A"
	done
}

@test "statistics read a bounded sample of a large filter, and are right all the same" {
	for shape in "--capacity 1e7" "--capacity 4e6 --counting" "--capacity 4e6 --expire 9999" \
		"--bits 1e8 --hashes 3"; do
		# shellcheck disable=SC2086
		bloomctl create "$A" $shape
		seq 10000 | bloomctl add "$A"
		keys=$(<"/sys/class/bloom/$A/keys")
		same "$shape: $((keys > 9800 && keys < 10200))" "$shape: 1"
		bloomctl destroy "$A"
	done
}

@test "a full disk leaves the old file" {
	mkdir disk
	mount -t tmpfs -o size=200k small disk
	bloomctl create disk/a --capacity 1e5
	refuses "No space left" bloomctl add disk/a key
	bloomctl build "$A" --capacity 1e6 <<<key
	refuses "No space left" bloomctl swap "$A" disk/a
	same "$(ls -A disk) $(hits disk/a <<<key) $(hits "$A" <<<key)" "a 0 1"
	umount disk
}

@test "the example module holds its filter and drops listed sources" {
	printf '\177\1\1\1\n' | bloomctl build "$A" --error 1e-9
	insmod "$TOP/build/$BLOOM_KERNEL/kmod/examples/bloom_example.ko" "filter=$A"
	refuses "in use" bloomctl destroy "$A"
	/run/busybox ping -c 1 -W 5 127.1.1.2
	run /run/busybox ping -c 1 -W 1 127.1.1.1
	rmmod bloom_example
	same "$status $(<"/sys/class/bloom/$A/hits")" "1 1"
	bloomctl destroy "$A"
}
