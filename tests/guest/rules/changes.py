# SPDX-License-Identifier: MIT
"""Change rules back and forth under traffic. Each packet must meet one whole version of them."""
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager

import frames
from frames import UDP, run

CHANGES = 6


def query(client: int, port: int, length: int) -> bytes:
    message = frames.query("bad.example").ljust(length - 28, b"\0")
    return frames.frame(frames.ip(f"10.0.0.{client}", "10.0.1.1", UDP,
                                  frames.udp(40000, port, message)))


@contextmanager
def traffic(packets: list[bytes]) -> Iterator[None]:
    sender = os.fork()
    try:
        while not sender:
            for packet in packets:
                link.send(packet)
        yield
    finally:
        os.kill(sender or os.getpid(), signal.SIGKILL)
        os.waitpid(sender, 0)


def alternate(versions: list[str], packets: list[bytes]) -> set[tuple[int, int]]:
    """Return the length and mark of what got through."""
    rule = run("bloomctl", "rule", "add", "bad", *versions[0].split()).strip()
    with traffic(packets):
        for number in range(1, CHANGES * len(versions)):
            run("bloomctl", "rule", "set", rule, *versions[number % len(versions)].split())
    row = next(row for row in frames.list_rules() if row["id"] == int(rule))
    assert row["matched"] > 1000, row
    print(row["matched"], "matches")
    run("bloomctl", "rule", "remove", rule)
    return witness.take()


frames.make_router()
witness = frames.Witness()
link = frames.open_link("far-lan0")
run("bloomctl", "blocklist", "load", "bad", "--keep-private", "-", text="10.0.1.1\nbad.example")

# One version's client with the other's port is never marked, and what both cover always is.
seen = alternate(["--hook forward --match dst --from 10.0.0.1,10.0.0.3 --port 1,3 --action mark=1",
                  "--match dst --from 10.0.0.2,10.0.0.3 --port 2,3 --action mark=2"],
                 [query(client, port, 100 + 10 * client + port)
                  for client, port in [(1, 1), (1, 2), (2, 1), (2, 2), (3, 3)]])
assert seen == {(111, 0), (111, 1), (112, 0), (121, 0), (122, 0), (122, 2),
                (133, 1), (133, 2)}, seen

# No listed packet slips through while a rule changes its hook, its place or its kind of match.
other = run("bloomctl", "rule", "add", "bad", "--hook=forward", "--match=src",
            "--action=count").strip()
seen = alternate(["--hook forward --match dns --action drop", "--match dns,tls", "--match dst",
                  "--hook ingress --interface lan0 --match dns", "--hook forward",
                  f"--before {other}", "--hook prerouting --action reject"], [query(1, 53, 100)])
assert not seen, seen
