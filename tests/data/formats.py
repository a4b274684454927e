# SPDX-License-Identifier: MIT
"""Usage: formats.py SEED. Writes one random list in every format, into the present folder.

Each SORT.FORMAT.list must give the verdicts in SORT.expected.tsv, which come from trying every
entry. The sorts are what the formats can say: networks, names, domains and URLs, and networks
and domains that lie within each other, where the narrowest decides.
"""
import csv
import io
import ipaddress
import json
import random
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

Network = ipaddress.IPv4Network | ipaddress.IPv6Network
rng = random.Random(sys.argv[1])
ZONE = "$TTL 60\n$ORIGIN zone.test.\n@ SOA ns.test. me.test. (\n 1 2 3 4 5 )\n NS ns.test."


def lines(*parts: str | Iterable[str]) -> str:
    return "".join(f"{line}\n" for part in parts
                   for line in ([part] if isinstance(part, str) else part))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=rng.choice(",;\t|"),
                        quoting=rng.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]))
    writer.writerows([header, *rows])
    return text.getvalue()


def records(key: str, values: Sequence[object]) -> dict[str, str]:
    rows = [{"id": n, key: str(value), "note": 'a "b", c'} for n, value in enumerate(values)]
    return {
        "table": table(["id", key, "note"], [list(row.values()) for row in rows]),
        "json": json.dumps({"made": 1, "data": rows}, indent=rng.choice([None, 1])),
        "json-lines": lines(json.dumps(row) for row in rows),
        "json-array": json.dumps([str(value) for value in values]),
    }


def write(sort: str, verdicts: dict[str, str], texts: dict[str, str]) -> None:
    Path(f"{sort}.expected.tsv").write_text(lines(f"{v}\t{q}" for q, v in verdicts.items()))
    for name, text in texts.items():
        Path(f"{sort}.{name}.list").write_text(text)


def network(spread: int) -> Network:
    base, bits = rng.choice([(0x09090000, 32), (0x20010db8 << 96, 128)])
    return ipaddress.ip_network((base + rng.getrandbits(spread), bits - rng.randrange(9)), False)


def name(depth: int) -> str:
    labels = rng.choices(["a", "b", "ab", "a-b", "x_1"], k=rng.randint(1, depth))
    return ".".join([*labels, "test"])


def edges(nets: Iterable[Network]) -> list[ipaddress.IPv4Address | ipaddress.IPv6Address]:
    return [at for net in nets for at in (net[0] - 1, net[0], net[-1], net[-1] + 1)]


def verdict(matches: Iterable[tuple[int, bool]]) -> str:
    """Takes how narrow each matching entry is, and whether it allows."""
    return max(((rank, "allowed" if allows else "blocked") for rank, allows in matches),
               default=(0, "clear"))[1]


def networks() -> None:
    nets = [network(16) for _ in range(rng.choice([3, 40, 300]))]
    verdicts = {str(at): verdict((0, False) for n in nets if at in n) for at in edges(nets)}
    write("networks", verdicts, {
        "plain": lines(f"{n} ; note" for n in nets),
        "ranges": lines(f"{n[0]} - {n[-1]}" for n in nets),
        "one-line": lines(" ".join(map(str, nets))),
        "ends": table(["first_ip", "last_ip"], [(n[0], n[-1]) for n in nets]),
        "lengths": table(["address", "bits"], [(n[0], n.prefixlen) for n in nets]),
        "ipset": lines(f'add s{n.version} {n} comment "a b"' for n in nets),
        "nftables": lines(f"add element inet t s{n.version} {{ {n} }}" for n in nets),
        "mikrotik": lines(f"add list=s address={n}" for n in nets),
        "rir": lines(f"arin|US|ipv{n.version}|{n[0]}|"
                     f"{n.num_addresses if n.version == 4 else n.prefixlen}|20260102|allocated"
                     for n in nets),
        **records("cidr", nets),
    })


def names() -> None:
    listed, queries = [name(4) for _ in range(40)], [name(5) for _ in range(300)]
    write("names", {q: verdict((0, False) for n in listed if n == q) for q in queries + listed}, {
        "plain": lines(listed),
        "hosts": lines(f"0.0.0.0 {n}" for n in listed),
        "adblock": lines(f"|{n}^" for n in listed),
        "unbound": lines(f'local-data: "{n}. A 0.0.0.0"' for n in listed),
        "rpz": lines(ZONE, (f"{n} CNAME ." for n in listed)),
        **records("domain", listed),
    })


def urls() -> None:
    listed = [f"http://{name(2)}/{rng.choice(['a', 'a,b', 'A;c'])}{n}" for n in range(40)]
    write("urls", {q: verdict((0, False) for u in listed if u == q)
                   for u in listed for q in (u, u + "x", u.split("/")[2])}, {
        "plain": lines(listed),
        "defanged": lines(u.replace("http", "hxxp").replace(".", "[.]") for u in listed),
        "paths": table(["host", "path"], [u[7:].split("/") for u in listed]),
        **records("url", listed),
    })


def domains(sort: str, share_allowed: float) -> None:
    allows = {name(5): rng.random() < share_allowed for _ in range(60)}
    texts = {
        "dnsmasq": lines(f"server=/{n}/#" if ok else f"local=/{n}/" for n, ok in allows.items()),
        "unbound": lines(f'local-zone: "{n}." {"transparent" if ok else "refuse"}'
                         for n, ok in allows.items()),
        "rpz": lines(ZONE, (f"{star}{n} CNAME {'rpz-passthru.' if ok else '.'}"
                            for n, ok in allows.items() for star in ("", "*."))),
    }
    if not share_allowed:
        texts |= {"plain": lines(f"*.{n}" for n in allows),
                  "adblock": lines(f"||{n}^" for n in allows)}
    write(sort, {q: verdict((len(n), ok) for n, ok in allows.items() if f".{q}".endswith(f".{n}"))
                 for q in [*allows, *(name(6) for _ in range(300))]}, texts)


def nested_networks() -> None:
    allows = {network(9): rng.random() < 0.5 for _ in range(80)}
    write("nested-networks", {str(at): verdict((n.prefixlen, ok) for n, ok in allows.items()
                                               if at in n) for at in edges(allows)},
          {"ipset": lines(f"add s{n.version} {n}{' nomatch' * ok}" for n, ok in allows.items())})


networks()
names()
urls()
domains("domains", 0)
domains("nested-domains", 0.5)
nested_networks()
