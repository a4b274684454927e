# SPDX-License-Identifier: MIT
"""Draw the range of each lead: chart.py < build/bench.tsv > docs/speed.svg"""
import csv
import math
import sys
from statistics import geometric_mean

from leads import LEADS, Row, span

TICKS = [0.5, 1, 2, 5, 10, 20, 50, 100]
LEAST, MOST = 0.4, 150
WIDTH, LEFT, RIGHT, TOP, STEP = 800, 320, 710, 40, 22


def x_of(lead: float) -> int:
    share = math.log(min(max(lead, LEAST), MOST) / LEAST) / math.log(MOST / LEAST)
    return round(LEFT + (RIGHT - LEFT) * share)


def main() -> None:
    rows = [Row(row["group"], row["case"], float(row["ours"]), float(row["peer"]),
                row["peer_name"], row["unit"], float(row["ratio"]))
            for row in csv.DictReader(sys.stdin, delimiter="\t")]
    bars = [(lead, lead.ratios(rows)) for lead in LEADS if lead.charted]
    for lead, ratios in bars:
        if not ratios:
            print(f"chart.py: left out, since it was not measured: {lead.title}", file=sys.stderr)
    bars = [(lead, ratios) for lead, ratios in bars if ratios]
    bottom = TOP + STEP * len(bars)

    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 30}"'
          ' font-family="sans-serif" font-size="12">\n'
          '<rect width="100%" height="100%" fill="white"/>\n<text x="10" y="20" font-size="14">'
          "Times faster, from the peer's best case to its worst; the dot is the geometric mean"
          "</text>")
    for tick in TICKS:
        colour = "#000" if tick == 1 else "#ddd"
        print(f'<path d="M{x_of(tick)} {TOP - 6}V{bottom}" stroke="{colour}"/>'
              f'<text x="{x_of(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}×</text>')
    for number, (lead, ratios) in enumerate(bars):
        y = TOP + STEP * number + 8
        print(f'<text x="10" y="{y + 4}">{lead.title}</text>'
              f'<text x="{LEFT - 120}" y="{y + 4}" fill="#666">{lead.peer}</text>'
              f'<path d="M{x_of(min(ratios))} {y}H{x_of(max(ratios))}" stroke="#9bd"'
              ' stroke-width="8"/>'
              f'<circle cx="{x_of(geometric_mean(ratios))}" cy="{y}" r="4" fill="#146"/>'
              f'<text x="{WIDTH - 10}" y="{y + 4}" text-anchor="end">{span(ratios)}×</text>')
    print("</svg>")


if __name__ == "__main__":
    main()
