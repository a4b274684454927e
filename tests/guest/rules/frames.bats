#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# Rules under made-up frames. Each program makes a router in a namespace of its own.
load ../../host/cli/common

check() {
	run unshare -n python3 -BS "$BATS_TEST_DIRNAME/$1" "${@:2}"
	sed -E '/^(bloomctl: note|$)/d; s/^/# /' <<<"$output" >&3
	same "$status" 0
}

@test "random rules give the verdicts of a plain model, and of nftables" {
	check model.py "${BLOOM_SEED:-1}" "${BLOOM_ROUNDS:-12}"
}

@test "nothing is sent to an impossible source, or in reply to an answer" {
	check replies.py
}

@test "no packet is judged by half a rule during rule set" {
	check changes.py
}
