# SPDX-License-Identifier: MIT
"""Draw docs/error.svg: python3 tests/bench/error_plot.py build/bloomctl > docs/error.svg"""
import math
import subprocess
import sys
import tempfile

RATES = [10 ** (-n / 2) for n in range(2, 11)]
SERIES = [
    ("fixed, 1,000,000 keys", "#0072b2", "--capacity 1e6", 1000000),
    ("fixed, 1,000 keys", "#009e73", "--capacity 1000", 1000),
    ("grown 1365 times", "#d55e00", "--grow --capacity 1000", 1365000),
]
TRIALS = 50000000


def measure(options: str, keys: int, rate: float) -> float:
    trials = min(TRIALS, int(5000 / rate))
    with tempfile.TemporaryDirectory() as folder:
        script = (f'"$0" create "$1" {options} --error {rate} && seq {keys} | "$0" add "$1" && '
                  f'seq {keys + 1} {keys + trials} | "$0" test "$1" | grep -c ^maybe')
        hits = subprocess.check_output(["sh", "-c", script, sys.argv[1], folder + "/f"])
    return int(hits) / trials


def point(promised: float, measured: float) -> str:
    return f"{70 + 120 * (math.log10(promised) + 5):.0f},{20 - 52 * (math.log10(measured) + 1):.0f}"


def text(x: float, y: float, words: str, attributes: str = "") -> None:
    print(f'<text x="{x}" y="{y}" {attributes}>{words}</text>')


def line(points: list[str], colour: str, attributes: str = "") -> None:
    print(f'<polyline points="{" ".join(points)}" fill="none" stroke="{colour}" {attributes}/>')


def main() -> None:
    print('<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 580 330" font-size="13"'
          ' font-family="sans-serif"><rect width="580" height="330" fill="white"/>')
    for n in range(1, 7):
        line([point(1e-5, 10 ** -n), point(0.1, 10 ** -n)], "#ddd")
        text(62, 52 * n - 28, f"1e-{n}", 'text-anchor="end"')
    for n in range(1, 6):
        text(670 - 120 * n, 298, f"1e-{n}", 'text-anchor="middle"')
    text(310, 320, "promised error", 'text-anchor="middle"')
    text(-150, 18, "measured error", 'text-anchor="middle" transform="rotate(-90)"')
    line([point(1e-5, 1e-5), point(0.1, 0.1)], "black", 'stroke-dasharray="5 4"')
    text(80, 40, "dashed: the promise")
    for n, (title, colour, options, keys) in enumerate(SERIES):
        line([point(rate, measure(options, keys, rate)) for rate in RATES], colour,
             'stroke-width="2"')
        text(380, 200 + 20 * n, title, f'fill="{colour}"')
    print("</svg>")


if __name__ == "__main__":
    main()
