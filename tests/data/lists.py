# SPDX-License-Identifier: MIT
"""Print made-up list entries: lists.py SORT COUNT [SEED], or lists.py edges < networks."""
import ipaddress
import random
import socket
import sys
from collections.abc import Callable

SYLLABLES = [a + b for a in "bcdfghklmnprstvwz" for b in "aeiou"]


def public_ipv4(rng: random.Random) -> int:
    while True:
        number = rng.getrandbits(32)
        if 0 < number >> 24 < 224 and number >> 24 not in (10, 100, 127, 169, 172, 192):
            return number


def dotted(number: int) -> str:
    return socket.inet_ntoa(number.to_bytes(4, "big"))


def name(rng: random.Random) -> str:
    word = "".join(rng.choices(SYLLABLES, k=rng.randint(4, 7)))
    return rng.choice(["", "", "cdn."]) + word + rng.choice([".example", ".test", ".invalid"])


SORTS: dict[str, Callable[[random.Random], str]] = {
    "addresses": lambda rng: dotted(public_ipv4(rng)),
    "ranges": lambda rng: dotted(public_ipv4(rng) & ~15) + "/28",
    "ipv6": lambda rng: "2a%02x:%x:%x::/48" % tuple(rng.getrandbits(n) for n in (8, 16, 16)),
    "addresses6": lambda rng: "2a%02x:%x:%x:%x::%x" % tuple(
        rng.getrandbits(n) for n in (4, 12, 16, 8, 16)),
    "names": name,
    "urls": lambda rng: f"{name(rng)}/{rng.getrandbits(24):x}/{rng.getrandbits(80):x}.exe",
}


def print_edges() -> None:
    for line in sys.stdin:
        network = ipaddress.ip_network(line.strip())
        print(network[0] - 1, network[0], network[-1], network[-1] + 1, sep="\n")


def main() -> None:
    if sys.argv[1] == "edges":
        print_edges()
        return
    rng, make = random.Random(" ".join(sys.argv[3:])), SORTS[sys.argv[1]]
    sys.stdout.writelines(make(rng) + "\n" for _ in range(int(float(sys.argv[2]))))


if __name__ == "__main__":
    main()
