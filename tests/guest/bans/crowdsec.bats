#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# CrowdSec's custom bouncer, unpacked in $EXTRAS, polls api.py and runs the packaged script.
load ../../host/cli/common
load ../network

setup_file() {
	network_up
	cp "$TOP/userspace/packaging/bloom-crowdsec" /usr/sbin
	mkdir /run/answers
	on router python3 "$BATS_TEST_DIRNAME/api.py" /run/answers 3>&- &
	eventually test -e /run/answers/ready
}

teardown() {
	[ -n "${BATS_TEST_COMPLETED:-}" ] || tail bouncer.log
	[ ! -e bouncer.pid ] || kill "$(<bouncer.pid)"
	on router bloomctl blocklist unban crowdsec --all
}

# start_bouncer [SED-SCRIPT]: with the manual's settings, as the script changes them.
start_bouncer() {
	{
		example yaml "$TOP/docs/bans.md" | sed "${1:-}"
		printf '%s\n' "api_url: http://127.0.0.1:8080/" "api_key: test" "log_mode: stdout" \
			"log_level: info" "update_frequency: 1s" "cache_retention_duration: 1s"
	} >bouncer.yaml
	nsenter --net=/run/netns/router "$EXTRAS/usr/bin/crowdsec-custom-bouncer" -c bouncer.yaml \
		&>bouncer.log 3>&- &
	echo $! >bouncer.pid
}

# answer new|deleted: the API's next answer has each line "VALUE [TYPE]".
answer() {
	cat >/run/answers/draft
	mv /run/answers/draft "/run/answers/$1"
	eventually test ! -e "/run/answers/$1"
}

has_bans() {
	[ "$(on router bloomctl blocklist sources crowdsec | awk '/ban$/ { print $1 }')" = "$1" ]
}

reaches() {
	on client /run/busybox ping -c 1 -W 1 -I "$1" 198.51.100.1 >/dev/null && echo yes || echo no
}

@test "the bouncer applies and withdraws 20,000 decisions" {
	printf '%s\n' 198.51.100.66 2001:db8:9::/48 10.{0..98}.{0..201}.1 >values
	start_bouncer
	answer new <values
	eventually has_bans 20000
	on router bloomctl blocklist bans crowdsec >listing
	awk 'NR > 1 { print $1 }' listing | sort | diff - <(sort values)
	same "$(grep -cE ' (4h|3h5[0-9]m).* crowdsecurity/ssh-bf$' listing)" 20000
	same "$(reaches 198.51.100.66) $(reaches 198.51.100.2)" "no yes"
	answer deleted <values
	eventually has_bans 0
	same "$(reaches 198.51.100.66)" yes
}

@test "without feed_via_stdin, the bouncer runs the script for each decision" {
	start_bouncer s/true/false/
	printf '%s\n' "192.0.2.1 captcha" 192.0.2.2 | answer new
	eventually has_bans 1
	on router bloomctl blocklist check crowdsec 192.0.2.2
	answer deleted <<<192.0.2.2
	eventually has_bans 0
}

# decision ACTION VALUE DURATION [MORE-JSON]
decision() {
	printf '{"action":"%s","value":"%s","duration":"%s","type":"ban","scope":"Ip"%s}\n' "${@:1:3}" \
		"${4:+,$4}"
}

@test "decisions keep their order, and one that is odd or unreadable spoils no other" {
	{
		decision add 192.0.2.1 9h
		decision del 192.0.2.1 -1s
		decision add 192.0.2.1 59m59.5s '"scenario":"a\n192.0.2.9 1h \u001b"'
		decision add 192.0.2.2 1h
		decision del 192.0.2.2 1h
		decision add 192.0.2.3 -2m1s
		decision add 192.0.2.4 1h '"simulated":true'
		decision add FR 1h '"scope":"Country"'
		decision add 192.0.2.5 soon
		decision add 192.0.2.256 1h
		echo '{"cut'
		decision add 203.0.113.77/16 999999h '"scope":"Range"'
	} >decisions
	run on router env BLOOM_LIST=odd bloom-crowdsec <decisions
	same "$status $(grep -c skipped <<<"$output")" "2 3"
	same "$(on router bloomctl blocklist bans odd --json |
		jq -r '.[] | "\(.entry) \(.left / 3600 | ceil) \(.comment)"')" \
		$'192.0.2.1 1 a 192.0.2.9 1h %1B\n203.0.0.0/16 87600 '
}
