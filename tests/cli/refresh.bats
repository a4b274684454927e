#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# shellcheck disable=SC2119,SC2120
# bloom-refresh, against a server on the loopback interface.
load common

setup_file() {
	python3 "$TOP/tests/feeds.py" 0 >"$BATS_FILE_TMPDIR/port" 3>&- &
	export SERVER=$!
	until [ -s "$BATS_FILE_TMPDIR/port" ]; do sleep 0.1; done
	FEEDS=127.0.0.1:$(<"$BATS_FILE_TMPDIR/port")
	export FEEDS no_proxy=127.0.0.1
}

teardown_file() {
	kill "$SERVER"
}

refresh() {
	"$TOP/userspace/packaging/bloom-refresh" --config lists "$@"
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

@test "a failed download keeps the old list, and the other lists go on" {
	echo "$PWD/a http://$FEEDS/good" >lists
	refresh
	cp a before
	while read -r path cause; do
		printf '%s\n' "$PWD/a http://$FEEDS/"{good,"$path"} "$PWD/b http://$FEEDS/good" >lists
		rm -f b
		refuses "$cause" refresh
		cmp a before
		[ -s b ]
	done <<-END
		error 503
		page web page
		cut bytes remaining
		unmeasured no length
		partial answered 206
		dump is a dump
		local Protocol "file"
	END
}

@test "a bad configuration is refused with its cause" {
	refuses "cannot read" refresh
	echo "http://$FEEDS/good" >lists
	refuses "lists:1: a line is" refresh
	echo "a /dev/null" >lists
	refuses "has no list b" refresh b
}
