# SPDX-License-Identifier: MIT
"""Draw docs/speed.svg: chart.py < build/bench.tsv > docs/speed.svg"""
import csv
import math
import sys
from statistics import geometric_mean

# Group, start of the case, peer, and what the chart calls it.
BARS = [
    ("kernel", "test present,", "BPF map", "Kernel test, present"),
    ("kernel", "test absent,", "BPF map", "Kernel test, absent"),
    ("kernel", "add,", "BPF map", "Kernel add"),
    ("kernel", "batch test", "BPF map", "Kernel batch test"),
    ("kfunc", "test", "BPF map", "kfunc test, by instructions"),
    ("syscall", "single", "BPF map", "Single ioctl, by instructions"),
    ("syscall", "batch", "BPF map", "Batch ioctl, by instructions"),
    ("packet", "rule in a chain", "nftables rule", "Rule"),
    ("packet", "iptables match", "ipset rule", "iptables match"),
    ("blocklist", "unlisted", "nftables", "Unlisted address"),
    ("library", "batch test,", "Boost.Bloom", "Library batch test"),
    ("library", "batch add,", "Boost.Bloom", "Library batch add"),
    ("cli", "filter", "DCSO bloom", "bloomctl filter"),
]
TICKS = [0.5, 1, 2, 5, 10, 20, 50, 100]
LEFT, RIGHT, TOP, STEP = 300, 700, 40, 22


def x_of(lead):
    return round(LEFT + (RIGHT - LEFT) * math.log(min(lead, 120) / 0.4) / math.log(120 / 0.4))


rows = list(csv.DictReader(sys.stdin, delimiter="\t"))
bottom = TOP + STEP * len(BARS)
print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {bottom + 30}"'
      ' font-family="sans-serif" font-size="12">\n<rect width="100%" height="100%" fill="white"/>')
print('<text x="10" y="20" font-size="14">'
      "Lead over the peer: geometric mean, and the range of the cases</text>")
for tick in TICKS:
    print(f'<path d="M{x_of(tick)} {TOP - 6}V{bottom}" stroke="{"#000" if tick == 1 else "#ddd"}"/>'
          f'<text x="{x_of(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}×</text>')
for number, (group, case, peer, title) in enumerate(BARS):
    leads = [float(row["ratio"]) for row in rows if row["case"].startswith(case)
             and (row["group"], row["peer_name"]) == (group, peer)]
    y, mean = TOP + STEP * number + 8, geometric_mean(leads)
    print(f'<text x="10" y="{y + 4}">{title}</text>'
          f'<text x="{LEFT - 100}" y="{y + 4}" fill="#666">{peer}</text>'
          f'<path d="M{x_of(min(leads))} {y}H{x_of(max(leads))}" stroke="#9bd" stroke-width="6"/>'
          f'<circle cx="{x_of(mean)}" cy="{y}" r="5" fill="#146"/>'
          f'<text x="750" y="{y + 4}" text-anchor="end">{mean:.1f}×</text>')
print("</svg>")
