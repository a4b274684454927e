#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load ../../host/cli/common

@test "the power cut lost what was not synced, but no ban and no unban" {
	cd /root/cut
	[ ! -s witness ]
	bloomctl restore --keep state
	same "$(bloomctl blocklist bans emptied --json)" "[]"
	bloomctl blocklist check first 192.0.2.1
	bloomctl blocklist bans appended --json >listing
	same "$(jq -c '[length, .[7].entry, (.[-1] | .entry, (.left / 3600 | ceil), .comment)]' listing)" \
		'[5000,"10.0.0.8","2001:db8::/32",48,"last"]'
}
