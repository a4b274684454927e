# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# The guests and inputs of the benchmarks. Inputs are made once, and kept in build/bench.

data=${BLOOM_DATA:-../shared/data}/lists
mkdir -p build/bench

# Runs a command in a fresh User-Mode Linux that has the benchmark module.
in_uml() {
	tests/vm/run uml sh -ec "insmod build/uml/bloom.ko
		insmod build/uml/bloom_bench.ko; PATH=\$PWD/build:\$PATH; $1; dmesg -t" | sed 's/\\x09/\t/g'
}

# Runs one on a stock kernel whose clock counts instructions.
counted() {
	BLOOM_ICOUNT=1 tests/vm/run 6.12 tests/vm/with-module bash -ec "$1"
}

# keep FILE COMMAND...: saves the command's output, unless the file is there.
keep() {
	local draft=$1.$BASHPID

	[ ! -s "$1" ] || return 0
	"${@:2}" >"$draft"
	mv "$draft" "$1"
}

# made_up SORT COUNT [SEED]: prints the path of a list of made-up entries.
made_up() {
	local path=build/bench/$1-$2${3:-}.txt

	keep "$path" python3 tests/data/lists.py "$1" "$2" "${3:-}"
	echo "$path"
}

million() {
	made_up "$1" 1e6 "${2:-}"
}

# Prints each entry of a list once, in an order that is random but always the same.
shuffled() {
	awk '!/^#/ && !seen[$1]++ { print rand(), $1 }' "$1" | LC_ALL=C sort | cut -d ' ' -f 2
}

# as_peers_file ipset|nft LIST
#
# Each peer is told the size in advance, with a hash bucket or more for each entry. It then never
# has to grow its table, and nftables picks its fastest kind of set.
as_peers_file() {
	awk -v peer="$1" -v size="$(wc -l <"$2")" '
		NR == FNR { ipv6 += /:/; networks += /\//; next }
		FNR == 1 && peer == "ipset" {
			print "create l", networks ? "hash:net" : "hash:ip", "family",
				ipv6 ? "inet6" : "inet", "hashsize", 2 * size, "maxelem", 2 * size
		}
		FNR == 1 && peer == "nft" {
			print "table", ipv6 ? "ip6" : "ip", "t { set l { type",
				ipv6 ? "ipv6_addr;" : "ipv4_addr;", "size", 2 * size + 2 ";",
				networks ? "flags interval;" : "", "elements = {"
		}
		{ print peer == "nft" ? $1 "," : "add l " $1 }
		END { if (peer == "nft") print "}; }; }" }' "$2" "$2"
}

# for_peers TITLE LIST: writes build/bench/TITLE.{txt,ipset,nft}, one list for three programs.
for_peers() {
	local base=build/bench/$1

	keep "$base.txt" shuffled "$2"
	keep "$base.ipset" as_peers_file ipset "$base.txt"
	keep "$base.nft" as_peers_file nft "$base.txt"
}

# Prepares the lists of addresses, and prints their titles.
address_lists() {
	for_peers million "$(million addresses)"
	for_peers ipv6 "$(made_up addresses6 5e4)"
	echo million ipv6
	[ -d "$data" ] || return 0
	for_peers threat "$data/ipsum.txt"
	for_peers country "$data/rir_us_ipv4.txt"
	for_peers country6 "$data/rir_us_ipv6.txt"
	echo threat country country6
}
