#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Each command that changes a file leaves the old state or the new, wherever it is stopped.
load common

CHANGING_CALLS='/^(p?write(64)?|f(data)?sync|ftruncate(64)?|(rename|unlink|mkdir)(at2?)?|rmdir)$'

# traced FAULT COMMAND...: FAULT is as strace's inject takes it, or empty. Writes the file "trace".
traced() {
	# LeakSanitizer cannot work under ptrace.
	ASAN_OPTIONS=detect_leaks=0 strace -qq -o trace -e "trace=$CHANGING_CALLS" \
		${1:+-e "inject=$1"} "${@:2}"
}

# Prints each fault that can be injected into the system calls in the file "trace".
faults_of_trace() {
	awk -F '(' '/^[a-z0-9]*\(/ {
		print $1 ":signal=KILL:when=" ++count[$1]
		print $1 ":error=EIO:when=" count[$1] }' trace
}

# The status with which a command must end after a fault, which is never that of success.
status_after() {
	[[ $1 == *KILL* ]] && echo 137 || echo 2
}

setup_file() {
	mkdir "$BATS_FILE_TMPDIR/old"
	cd "$BATS_FILE_TMPDIR/old" || return
	bloomctl create a.bloom --counting --capacity 6e4 --error 1e-2
	bloomctl create b.bloom --like a.bloom
	bloomctl add a.bloom one
	bloomctl add b.bloom two
	printf '192.0.2.%s\n' 1 2 >feed
	printf '192.0.2.%s\n' 2 3 >next
	bloomctl blocklist load list.bloom feed
	bloomctl blocklist block list.bloom 192.0.2.4
}

# A file that is missing or damaged shows as its error message.
answers() {
	local file

	for file in a b new; do
		bloomctl test $file.bloom one two three 192.0.2.3 2>&1 || :
	done
	bloomctl blocklist check list.bloom 192.0.2.{1..5} 2>&1 | cut -f1,2
}

reset() {
	cd "$BATS_TEST_TMPDIR" && rm -rf work && cp -r "$BATS_FILE_TMPDIR/old" work && cd work || return
}

survives() {
	local old new got fault code count=0

	reset
	old=$(answers)
	traced "" bloomctl "$@" >/dev/null
	new=$(answers)
	[ "$old" != "$new" ]
	for fault in $(faults_of_trace); do
		reset
		code=0
		traced "$fault" bloomctl "$@" &>/dev/null || code=$?
		# Removing a draft that was not needed is the one step whose failure harms nothing.
		[[ $fault == unlink*EIO* && $code == 0 ]] ||
			same "$* $fault: $code" "$* $fault: $(status_after "$fault")"
		got=$(answers)
		[[ $got == "$old" && $code != 0 ]] || same "$* $fault: $got" "$* $fault: $new"
		count=$((count + 1))
	done
	[ $count -ge 4 ]
	echo "# $*: $count faults" >&3
}

@test "commands that make or replace a filter survive a fault at each step" {
	survives create new.bloom --capacity 10
	survives build a.bloom --error 1e-9 next
	survives copy b.bloom a.bloom
	survives merge new.bloom a.bloom b.bloom
	survives clear a.bloom
}

@test "commands that change a filter survive a fault at each step" {
	survives add a.bloom two three
	survives remove a.bloom one
	survives merge a.bloom b.bloom
	survives swap a.bloom b.bloom
	survives destroy a.bloom
}

@test "commands that change a list survive a fault at each step" {
	survives blocklist load list.bloom next
	survives blocklist block list.bloom 192.0.2.5
	survives blocklist allow list.bloom 192.0.2.1
	survives blocklist forget list.bloom 192.0.2.4
}

@test "no file takes the place of a closed standard descriptor" {
	for closed in '<&-' '>&-' '2>&-' '<&- >&-' '<&- 2>&-' '>&- 2>&-' '<&- >&- 2>&-'; do
		reset
		run sh -c "bloomctl add a.bloom --new $(seq -s ' ' 10001 11000) $closed"
		same "$closed $status" "$closed $([[ " $closed" == *' >&-'* ]] && echo 2 || echo 0)"
		run sh -c "bloomctl remove a.bloom one absent $closed"
		same "$closed $(seq 10001 10500 | hits a.bloom) $(hits a.bloom <<<one)" "$closed 500 0"
	done
	refuses "standard input" sh -c 'bloomctl build a.bloom <&-'
	same "$(seq 10001 10500 | hits a.bloom)" 500
}
