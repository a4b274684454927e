# SPDX-License-Identifier: MIT
"""The leads that the documents quote, and how each is found among the cases of a benchmark."""
import re
from collections import defaultdict
from typing import NamedTuple


class Row(NamedTuple):
    """One case against one peer. Each figure is the median of the samples."""

    group: str
    case: str
    ours: float
    peer: float
    peer_name: str
    unit: str
    ratio: float


class Lead(NamedTuple):
    """`cases` is a pattern for the start of "GROUP/CASE/PEER", and `peer` a name to show."""

    title: str
    cases: str
    peer: str
    charted: bool = True

    def ratios(self, rows: list[Row]) -> list[float]:
        """Return the lead in each case, over the peer that did best in it."""
        by_case: dict[tuple[str, str], list[float]] = defaultdict(list)
        for row in rows:
            if re.match(self.cases, f"{row.group}/{row.case}/{row.peer_name}"):
                by_case[row.group, row.case].append(row.ratio)
        return [min(ratios) for ratios in by_case.values()]


SETS = "nftables or ipset"
OR_TUNED = r"( \(tuned map\))?"
LEADS = [
    Lead("Rule, unlisted IPv4 packet", "(counts|packet)/rule: unlisted IPv4", SETS),
    Lead("Rule, unlisted IPv6 packet", "(counts|packet)/rule: unlisted IPv6", SETS),
    Lead("Rule, listed packet", "(counts|packet)/rule: listed", SETS),
    Lead("iptables match", "(counts|packet)/iptables match", "ipset"),
    Lead("Blocked DNS query", "answers/", "dnsmasq", charted=False),
    Lead("Loading a list", "counts/load", SETS),
    Lead("kfunc, unlisted address", "kfunc/check unlisted,", "BPF hash map"),
    Lead("kfunc, listed address", "kfunc/check listed,", "BPF hash map"),
    Lead("kfunc, networks", "kfunc/check .* against networks", "BPF LPM trie"),
    Lead("kfunc, filter test", "kfunc/test", "BPF Bloom map"),
    Lead("Kernel test, present", f"kernel/test present{OR_TUNED},", "BPF Bloom map"),
    Lead("Kernel test, absent", f"kernel/test absent{OR_TUNED},", "BPF Bloom map"),
    Lead("Kernel add", f"kernel/add{OR_TUNED},", "BPF Bloom map"),
    Lead("Kernel batch test", "kernel/batch test", "BPF Bloom map"),
    Lead("Single ioctl", "syscall/single", "BPF Bloom map"),
    Lead("Batch ioctl", "syscall/batch", "BPF Bloom map"),
    Lead("Library batch test", "library/batch test.*/Boost", "Boost.Bloom"),
    Lead("Library batch add", "library/batch add.*/Boost", "Boost.Bloom"),
    Lead("Library single calls", "library/single.*/Boost", "Boost.Bloom"),
    Lead("bloomctl filter", "cli/filter", "DCSO bloom"),
    Lead("bloomctl build", "cli/build", "DCSO bloom"),
    Lead("QUIC Initial", "release/QUIC", "release 0.2.0", charted=False),
    Lead("TLS hello", "release/TLS", "release 0.2.0", charted=False),
    Lead("Two threads", "threads/", "one thread", charted=False),
]


def rounded(number: float) -> str:
    """Show two digits, or all of the whole ones."""
    return f"{number:,.0f}" if number >= 9.95 else f"{number:#.2g}"


def span(numbers: list[float]) -> str:
    least, most = rounded(min(numbers)), rounded(max(numbers))
    return least if least == most else f"{least} to {most}"
