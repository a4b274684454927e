# SPDX-License-Identifier: MIT
"""Turn the samples on standard input into a table, and the TSV file named as argument."""
import sys
from collections import defaultdict
from statistics import geometric_mean, median

BEHIND = 0.9
# These compare the product with itself, or compare no speed.
UNJUDGED = {"kinds", "error", "names", "cost", "rules", "scale"}


def main() -> None:
    samples: dict[tuple[str, ...], list[tuple[float, float]]] = defaultdict(list)
    for line in sys.stdin:
        if line.startswith("sample\t"):
            _, group, case, ours, peer, peer_name, unit = line.rstrip("\n").split("\t")
            samples[group, case, peer_name, unit].append((float(ours), float(peer)))
    if not samples:
        sys.exit("no samples")

    families: dict[tuple[str, ...], list[float]] = defaultdict(list)
    with open(sys.argv[1], "w") as tsv:
        print("group\tcase\tours\tpeer\tpeer_name\tunit\tratio", file=tsv)
        for group, case, peer_name, unit in sorted(samples, key=lambda key: key[0]):
            pairs = samples[group, case, peer_name, unit]
            we, they = (median(side) for side in zip(*pairs))
            ratio = median(b / max(a, 1e-3) for a, b in pairs)
            families[group, case.split(",")[0], peer_name].append(ratio)
            print(group, case, f"{we:.5g}", f"{they:.5g}", peer_name, unit, f"{ratio:.3f}",
                  sep="\t", file=tsv)
            mark = " behind" if ratio < BEHIND and group not in UNJUDGED else ""
            print(f"{group:9} {case:46} {we:9.4g} {they:9.4g} {unit:12} {peer_name:14}"
                  f" {ratio:6.2f}{mark}")

    print("\nOur lead: geometric mean (least, most)")
    for (group, family, peer_name), ratios in families.items():
        print(f"{group:9} {family:28} {peer_name:14} {geometric_mean(ratios):6.2f}"
              f" ({min(ratios):.2f}, {max(ratios):.2f})")


if __name__ == "__main__":
    main()
