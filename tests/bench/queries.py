# SPDX-License-Identifier: MIT
"""Usage: queries.py NAMES BURST

Print the instructions that a guest spends on a query for one of the names, from its arrival on
lan0 until the answer has left. The queries come BURST at a time. The same frames with an unknown
Ethernet type show what the sender and the link cost, and that is taken off.
"""
import json
import os
import sys
import time
from pathlib import Path

import frames

QUERIES, ROUNDS = 1024, 5
UNKNOWN_TYPE = b"\x88\xb5"


def busy() -> int:
    rows = [line.split() for line in Path("/proc/schedstat").read_text().splitlines()]
    return next(int(row[7]) for row in rows if row[0] == "cpu0")


def sent_by_router() -> int:
    listing = json.loads(frames.run("ip", "-j", "-s", "link", "show", "lan0"))
    return int(listing[0]["stats64"]["tx"]["packets"])


def cost(packets: list[bytes]) -> float:
    time.sleep(0.01)
    start = busy()
    for first in range(0, len(packets), burst):
        for packet in packets[first:first + burst]:
            link.send(packet)
        time.sleep(0.001 * burst)
    return (busy() - start) / len(packets)


names, burst = Path(sys.argv[1]).read_text().split()[:QUERIES], int(sys.argv[2])
queries = [frames.frame(frames.ip("10.0.0.1", "10.0.0.254", frames.UDP,
                                  frames.udp(32768 + number, 53, frames.query(name))))
           for number, name in enumerate(names)]
link = frames.open_link("far-lan0")
# A resolver cannot run before the burst is complete.
os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
ignored = [query[:12] + UNKNOWN_TYPE + query[14:] for query in queries]
before = sent_by_router()
# The kernel's other work only ever adds to a round.
spent = min(cost(queries) for _ in range(ROUNDS)) - min(cost(ignored) for _ in range(ROUNDS))
assert sent_by_router() - before >= ROUNDS * len(queries), "a query got no answer"
print(round(spent))
