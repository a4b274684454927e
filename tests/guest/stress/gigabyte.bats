#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Work on a gigabyte, on one CPU of a kernel that does not preempt itself.
load ../../host/cli/common

GIGABYTE=1000000

kernel_kib() {
	awk '/^VmallocUsed/ { print $2 }' /proc/meminfo
}

setup_file() {
	echo $((4 << 30)) >/sys/module/bloom/parameters/host_bytes
	echo 2 >/proc/sys/kernel/watchdog_thresh
	bloomctl create big --capacity 8e8
	bloomctl create /run/other.bloom --like big
	bloomctl add /run/other.bloom theirs
	bloomctl add big ours
	bloomctl create small
}

teardown_file() {
	bloomctl destroy big
}

# Kills COMMAND once its ioctl has taken a new gigabyte, or a part of one.
interrupt() {
	local before worker

	before=$(kernel_kib)
	taskset 1 "${@:2}" 3>&- &
	worker=$!
	until [ "$(kernel_kib)" -gt $((before + $1)) ]; do kill -0 $worker; done
	kill -9 $worker
	run wait $worker
	same "$(bloomctl test big ours theirs | cut -f 1 | paste -s)" $'maybe\tno'
	[ "$(kernel_kib)" -lt $((before + GIGABYTE / 10)) ]
}

@test "a copy that is killed changes nothing" {
	interrupt $GIGABYTE bloomctl copy /run/other.bloom big
}

@test "a merge that is killed changes nothing" {
	interrupt $GIGABYTE bloomctl merge big /run/other.bloom
}

@test "a clear that is killed changes nothing" {
	free_kib() { awk '/^MemFree/ { print $2 }' /proc/meminfo; }
	before=$(free_kib)
	taskset 1 bloomctl clear big 3>&- &
	until [ "$(free_kib)" -lt $((before - GIGABYTE / 20)) ]; do kill -0 $!; done
	kill -9 $!
	run wait $!
	same "$(hits big <<<ours)" 1
}

@test "others on the same CPU get on during a whole save, merge and clear" {
	for command in "copy big /run/saved.bloom" "merge big /run/other.bloom" "clear big"; do
		# shellcheck disable=SC2086
		taskset 1 bloomctl $command 3>&- &
		rounds=0
		while kill -0 $! 2>/dev/null; do
			taskset 1 bloomctl clear small
			rounds=$((rounds + 1))
		done
		wait $!
		rm -f /run/saved.bloom
		[ $rounds -gt 1 ]
	done
}
