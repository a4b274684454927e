# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Commands and options come from bloomctl's own help.

_bloomctl() {
	local word=${COMP_WORDS[COMP_CWORD]} command=("${COMP_WORDS[@]:1:1}") choices

	[[ ${command[0]} != @(blocklist|rule) ]] || command=("${COMP_WORDS[@]:1:2}")
	if [ "$COMP_CWORD" = 1 ]; then
		choices="--help --version $("$1" --help | awk '/^  [a-z]/ { print $1 }')"
	elif [ "$COMP_CWORD" = ${#command[@]} ]; then
		choices=$("$1" "${command[0]}" --help | awk '/^  [a-z]/ { print $2 }')
	elif [[ $word == -* ]]; then
		choices=$("$1" "${command[@]}" --help 2>/dev/null | grep -oE -- '--[a-z-]+')
	else
		case $3 in
		--hash) choices="jhash xxh64 siphash" ;;
		--format) choices="plain hosts adblock dnsmasq unbound rpz ipset nftables mikrotik
				p2p tor rir table json" ;;
		--hook) choices="ingress prerouting input forward output" ;;
		--match) choices="src dst src,dst dns cname http tls quic dns,cname,http,tls,quic" ;;
		--unless) choices="src dst" ;;
		--proto) choices="tcp udp" ;;
		--unset) choices="interface from not-from proto port new if-mark log" ;;
		--action) choices="drop reject count mark=" ;;
		*)
			choices=$("$1" list 2>/dev/null | awk 'NR > 1 { print $1 }')
			compopt -o default 2>/dev/null
			;;
		esac
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}

complete -F _bloomctl bloomctl
