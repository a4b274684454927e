#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The session that opens the README, run in the network that network.bash draws.
load ../host/cli/common
load network

setup_file() {
	network_up
	mkdir -p /etc/netns/client
	echo "203.0.113.2 news.example www.ads.example" >/etc/netns/client/hosts
}

teardown_file() {
	rm -r /etc/netns/client
	network_down
}

@test "the README's session prints what it shows" {
	# shellcheck disable=SC2016
	shown=$(sed -n '/^```console/,/^```$/ { /```/!p }' "$TOP/README.md")
	[[ $shown == *'router$ '*'client$ '* ]]
	printed=$(grep -E '^(router|client)\$ ' <<<"$shown" | while IFS= read -r line; do
		echo "$line"
		ip netns exec "${line%%\$*}" bash -c "${line#* }" 2>&1 </dev/null || :
	done)
	# The README leaves the list's size out, so that tuning the tables does not outdate it.
	same "$(sed -E 's/ in [0-9]+ bytes$/ in ... bytes/' <<<"$printed")" "$shown"
}
