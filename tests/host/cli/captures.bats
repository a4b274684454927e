#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
load common

load_list() {
	printf '%s\n' ads.example '*.bad.example' | bloomctl blocklist load "$A" - >/dev/null
}

# capture FRAME...: writes a pcap file of Ethernet frames, each given in hex from its type on.
capture() {
	python3 - "$@" <<-'END'
		import struct, sys
		out = struct.pack("<IHHiIII", 0xa1b2c3d4, 2, 4, 0, 0, 65535, 1)
		for text in sys.argv[1:]:
		    frame = bytes(12) + bytes.fromhex(text)
		    out += struct.pack("<IIII", 0, 0, len(frame), len(frame)) + frame
		sys.stdout.buffer.write(out)
	END
}

# ipv4 PROTOCOL PAYLOAD [FLAGS-AND-OFFSET]
ipv4() {
	printf '4500%04x0001%s40%s0000c0000201c6336401%s' $((20 + ${#2} / 2)) "${3:-0000}" "$1" "$2"
}

ipv6() {
	printf '60000000%04x%s40%032x%032x%s' $((${#2} / 2)) "$1" 1 2 "$2"
}

QUERY=9c4000350025000000010100000100000000000003616473076578616d706c650000010001
ETHERNET=000000000000000000000000

@test "scan finds the listed name in each of the project's captures" {
	load_list
	for file in "$TOP"/tests/data/captures/*.pcap; do
		same "$(bloomctl blocklist scan "$A" "$file" 2>&1 | cut -f4)" blocked
	done
}

@test "scan reads through tunnels, their fragments and padding" {
	load_list
	packet=$(ipv4 11 $QUERY)
	vxlan=c00012b5000000000800000000000100${ETHERNET}0800$packet
	capture "0800$(ipv4 04 "$packet")" "0800$(ipv4 29 "$(ipv6 11 $QUERY)")" \
		"86dd$(ipv6 04 "$packet")" "0800$(ipv4 11 "$vxlan")" \
		"0800$(ipv4 2f "300065580000000100000002${ETHERNET}810000050800$packet")" \
		"88470001004000010140$packet" "88a800018100000288641100000100000021${packet}000000" \
		"0800$(ipv4 11 "${vxlan:96}" 0006)" "0800$(ipv4 11 "${vxlan:0:96}" 2000)" >all.pcap
	bloomctl blocklist scan "$A" all.pcap 2>&1 |
		diff - <(printf '%s\tdns\tads.example\tblocked\n' {1..7} 9)
}

@test "scan counts the frames that it cannot read, and no others" {
	load_list
	packet=$(ipv4 11 $QUERY)
	capture 08060001 "1234$packet" "0800$(ipv4 32 0000)" "0800${packet:0:60}" \
		"0800$(ipv4 11 "${QUERY:0:46}")" >all.pcap
	run bloomctl blocklist scan "$A" all.pcap
	same "$status" 1
	same "$(cut -d' ' -f3-6 <<<"$output" | paste -sd,)" \
		"1 frames looked like,1 frames were cut,2 frames have an"
}
