#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2119,SC2120
# bloom-refresh, against a server on the loopback interface.
load common

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	python3 "$TOP/tests/data/feeds.py" 0 >"$BATS_FILE_TMPDIR/port" 3>&- &
	export SERVER=$!
	until [ -s "$BATS_FILE_TMPDIR/port" ]; do sleep 0.1; done
	FEEDS=127.0.0.1:$(<"$BATS_FILE_TMPDIR/port")
	export FEEDS no_proxy=127.0.0.1
}

teardown_file() {
	kill "$SERVER"
}

refresh() {
	BLOOM_REFRESH_DIR=cache "$TOP/userspace/packaging/bloom-refresh" --config lists \
		--max-bytes 100000 "$@"
}

# serve PATH ANSWER
serve() {
	echo "$2" >"$BATS_FILE_TMPDIR/$1"
}

verdicts() {
	bloomctl blocklist check ./a "$@" | cut -f1 | paste -sd ' '
}

failing() {
	cut -d ' ' -f 3 cache/*/status | paste -sd ' '
}

@test "a list is loaded from all its sources, and no secret shows" {
	echo 192.0.2.2 >mine
	printf '\xef\xbb\xbf# lists\r\n\r\n%s\t--allow %s # note\r\n%s %s' \
		"$PWD/a" "$PWD/mine" "$PWD/a" "http://me:secret@$FEEDS/moved?key=secret" >lists
	refresh >report
	same "$(bloomctl blocklist check ./a 192.0.2.{1,2} | cut -f 1,4 | paste -s)" \
		"blocked	${FEEDS/:/_}-moved	allowed	$PWD/mine"
	same "$(grep -c secret a report)" $'a:0\nreport:0'
}

@test "with one of three feeds down or garbled, the others update and it keeps its verdicts" {
	printf '%s\n' "$PWD/a http://$FEEDS/"{one,two,three} >lists
	serve one good && serve two second && serve three third
	refresh
	longer=
	while read -r answer cause; do
		[ -n "$longer" ] && longer='' expected=clear || longer=-longer expected=blocked
		serve one "$answer" && serve two second$longer && serve three third$longer
		refuses "$cause" refresh
		same "$(verdicts 192.0.2.100 2001:db8::1 {198.51.100,203.0.113}.101) $(failing)" \
			"blocked clear $expected $expected 1 0 0"
	done <<-END
		error 503
		page web page
		excuse would shrink
		wide newly covers
		cut bytes remaining
		cut-chunked outstanding read data
		cut-zipped cut short
		unmeasured no length
		identity no length
		absurd over 100000 bytes
		huge over 100000 bytes
		endless over 100000 bytes
		bomb when unzipped
		partial answered 206
		dump is a dump
		local Protocol "file"
	END
	for answer in chunked zipped; do
		serve one $answer
		refresh
		same "$(failing)" "0 0 0"
	done
	serve one wide
	refresh --force
	same "$(verdicts 2001:db8::1)" blocked
}

@test "a source without a copy is left out only where that loses nothing" {
	printf '%s\n' "$PWD/a http://$FEEDS/"{second,error} "$PWD/b http://$FEEDS/good" >lists
	refuses 503 refresh
	same "$(verdicts 198.51.100.1) $(field ./b addresses)" "blocked 100"

	rm -r cache
	seq -f 192.0.2.%g 100 | bloomctl blocklist load ./a -
	cp a before
	refuses "no good copy" refresh
	cmp a before

	echo "$PWD/c http://$FEEDS/good --allow=http://$FEEDS/error" >lists
	refuses "no good copy" refresh
	[ ! -e c ]
}

@test "requests are conditional, wait as they are told, and carry keys only to their own feed" {
	log=$BATS_FILE_TMPDIR/requests
	: >"$log"
	printf 'Auth-Key: se"cret\r\n' >key
	printf '%s\n' "$PWD/a http://$FEEDS/polite --headers $PWD/key" "$PWD/a http://$FEEDS/second" \
		>lists
	serve polite tagged
	refresh &>report
	strace -f -s 999 -e trace=execve -o commands env ASAN_OPTIONS=detect_leaks=0 \
		BLOOM_REFRESH_DIR=cache "$TOP/userspace/packaging/bloom-refresh" --config lists &>>report
	same "$(verdicts 192.0.2.1) $(failing)" "blocked 0 0"
	same "$(grep -c '^User-Agent: bloom-refresh/[0-9]' "$log") $(grep -c 'Key: se"cret' "$log")" "4 2"
	grep -Fx 'If-None-Match: "v|1"' "$log"
	grep '^If-Modified-Since: Fri, 02 Jan' "$log"
	same "$(cat report commands cache/*/status | grep -c cret)" 0

	serve polite moved
	refuses redirects refresh
	serve polite busy
	refuses 429 refresh
	refuses "left alone until" refresh
	same "$(grep -cx polite "$log") $(verdicts 192.0.2.1)" "4 blocked"
}

@test "a bad configuration is refused with its cause" {
	refuses "cannot read" refresh
	echo "http://$FEEDS/good" >lists
	refuses "lists:1: a line is" refresh
	echo "a /dev/null" >lists
	refuses "has no list b" refresh b
}
