# SPDX-License-Identifier: MIT
"""Usage: report.py TSV-FILE < samples

Write each case to the file, and print Markdown tables: first the leads that the README quotes,
and then one table for each group. A range runs from the peer's best case to its worst.
"""
import csv
import sys
from collections import defaultdict
from collections.abc import Iterable
from statistics import geometric_mean, median

from leads import LEADS, Row, rounded, span

# Only the better of these two counts in each case.
RIVALS = {"ipset", "nftables"}
# These groups have no cases that belong together in a range.
ROW_BY_ROW = {"bans", "cost", "events", "kinds", "memory", "scale", "scope", "spark", "threads"}


def read_rows(lines: Iterable[str]) -> list[Row]:
    samples: dict[tuple[str, str, str, str], list[tuple[float, float]]] = defaultdict(list)
    for line in lines:
        if line.startswith("sample\t"):
            _, group, case, ours, peer, peer_name, unit = line.rstrip("\n").split("\t")
            samples[group, case, peer_name, unit].append((float(ours), float(peer)))
    return [Row(group, case, median(ours for ours, _ in pairs), median(peer for _, peer in pairs),
                peer_name, unit, median(peer / max(ours, 1e-3) for ours, peer in pairs))
            for (group, case, peer_name, unit), pairs in samples.items()]


def without_beaten_rivals(rows: list[Row]) -> list[Row]:
    best: dict[tuple[str, str, str], Row] = {}
    for row in rows:
        key = row.group, row.case, "" if row.peer_name in RIVALS else row.peer_name + row.unit
        if key not in best or row.ratio < best[key].ratio:
            best[key] = row
    return list(best.values())


def print_table(title: str, headings: list[str], lines: list[list[str]]) -> None:
    print(f"## {title}\n\n| {' | '.join(headings)} |\n{'|---' * len(headings)}|")
    for cells in lines:
        print(f"| {' | '.join(cells)} |")
    print()


def print_leads(rows: list[Row]) -> None:
    lines = [[lead.title, lead.peer, span(ratios)] for lead in LEADS
             if (ratios := lead.ratios(rows))]
    if lines:
        print_table("Leads", ["Work", "Peer", "Lead, from the peer's best case to its worst"],
                    lines)


def print_group(group: str, rows: list[Row]) -> None:
    """Cases whose titles agree up to the first comma share a line."""
    families: dict[tuple[str, str, str], list[Row]] = defaultdict(list)
    for row in rows:
        title = row.case if group in ROW_BY_ROW else row.case.split(",")[0]
        families[title, "" if row.peer_name in RIVALS else row.peer_name, row.unit].append(row)
    print_table(f"Group `{group}`", ["Case", "Ours", "Peer", "Its cost", "Lead", "Mean"], [
        [title, f"{span([row.ours for row in cases])} {unit}",
         " or ".join(sorted({row.peer_name for row in cases})), span([row.peer for row in cases]),
         span([row.ratio for row in cases]),
         rounded(geometric_mean(max(row.ratio, 1e-3) for row in cases))]
        for (title, _, unit), cases in families.items()])


def main() -> None:
    rows = read_rows(sys.stdin)
    if not rows:
        sys.exit("no samples")
    with open(sys.argv[1], "w", newline="") as tsv:
        csv.writer(tsv, delimiter="\t", lineterminator="\n").writerows([Row._fields] + [
            [f"{cell:.5g}" if isinstance(cell, float) else cell for cell in row] for row in rows])

    print_leads(rows)
    rows = without_beaten_rivals(rows)
    for group in dict.fromkeys(row.group for row in rows):
        print_group(group, [row for row in rows if row.group == group])


if __name__ == "__main__":
    main()
