# SPDX-License-Identifier: MIT
# shellcheck shell=bash disable=SC2034,SC2154
# In a guest, $A, $B and $C name kernel filters; elsewhere, files.

TOP=$(realpath "${BASH_SOURCE[0]%/*}/../../..")
DATA=$(realpath -m "${BLOOM_DATA:-$TOP/../shared/data}")
PATH=${BLOOM_BUILD:-$TOP/build}:$PATH

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	local id=${BATS_TEST_FILENAME##*/}$BATS_TEST_NUMBER suffix=.bloom

	[ -z "${BLOOM_KERNEL:-}" ] || suffix=
	A=a-$id$suffix B=b-$id$suffix C=c-$id$suffix
}

# Skips the test without the public data. It looks for files, since a loop over none would pass.
need_data() {
	{ compgen -G "$DATA/lists/*.txt" && compgen -G "$DATA/captures/*.pcap"; } >/dev/null ||
		skip "no public data in $DATA"
}

# refuses TEXT COMMAND...: the command fails with status 2 and a message that holds TEXT.
refuses() {
	local text=$1 message code=0

	shift
	message=$("$@" 2>&1 >/dev/null) || code=$?
	[[ $code == 2 && $message == *"$text"* ]] || {
		echo "status $code: $message"
		return 1
	}
}

same() {
	[ "$1" = "$2" ] || {
		printf 'got:      %s\nexpected: %s\n' "$1" "$2"
		return 1
	}
}

# eventually COMMAND...: waits until the command succeeds, for two minutes at most.
eventually() {
	local deadline=$((SECONDS + 120))

	while [ $SECONDS -lt $deadline ]; do
		! "$@" &>/dev/null || return 0
		sleep 0.3
	done
	"$@"
}

# example LANGUAGE PAGE: prints the page's blocks of code in that language.
example() {
	sed -n "/^\`\`\`$1/,/^\`\`\`\$/ { /\`\`\`/!p }" "$2"
}

# Prints how many lines of standard input the filter may hold.
hits() {
	bloomctl test "$1" | grep -c ^maybe || true
}

field() {
	bloomctl info "$1" | awk -v name="$2" '$1 == name { print $2 }'
}
