# SPDX-License-Identifier: MIT
"""On each hook, a blocked query gets one short answer, unless no host could have sent it."""
import os
import socket

import frames
from frames import CLIENTS, LOCAL, SERVERS, UDP, frame, host, run

ALL_PROTOCOLS = 3
QUERY = frames.query("bad.example")
IMPOSSIBLE = [["0.0.0.0", "255.255.255.255", "10.0.0.255", "224.0.0.1", "127.0.0.1", "10.0.0.254"],
              ["::", "::1", "ff02::1", "ff0e::1", "::ffff:10.0.0.1"]]
GROUPS = [["255.255.255.255", "10.0.0.255", "224.0.0.1"], ["ff02::1"]]


def packet(source: str, destination: str, port: int = 40000, message: bytes = QUERY) -> bytes:
    return frames.ip(source, destination, UDP, frames.udp(port, 53, message))


def unanswerable(hook: str, client: str, server: str) -> list[bytes]:
    ipv6 = ":" in client
    good = packet(client, server)
    found = [frame(packet(source, server)) for source in IMPOSSIBLE[ipv6]]
    found += [frame(packet(client, group)) for group in GROUPS[ipv6]]
    found += [frame(packet(client, server, port=0)), frame(good, to=b"\xff" * 6),
              frame(good[:-1] + b"\3"),
              frame(packet(client, server, 53, frames.query("bad.example", flags=0x8183)))]
    # The ingress hook answers the frame's sender, and the others the packet's.
    if hook == "ingress":
        return found + [frame(good, sender=b"\x01" + bytes(5))]
    return found + [frame(packet(host(CLIENTS, 254, ipv6), server))]


def next_reply() -> bytes:
    """Return the next packet with the router's hop limit that leaves by any device."""
    while True:
        data, address = capture.recvfrom(2000)
        if address[2] == socket.PACKET_OUTGOING and data[7 if data[0] >> 4 == 6 else 8] == 64:
            return data


def check(hook: str, ipv6: bool) -> None:
    client, server = host(CLIENTS, 1, ipv6), host(LOCAL if hook == "input" else SERVERS, 1, ipv6)
    good = packet(client, server, port=0x4142)
    for bad in unanswerable(hook, client, server):
        link.send(bad)
        link.send(frame(good))
        reply = next_reply()
        header = 40 if ipv6 else 20
        assert reply[header:header + 4] == b"\0\x35AB", (hook, bad.hex(), reply.hex())
        assert reply[header + 11] & 15 == 3 and len(reply) <= len(good) + 40


os.sched_setaffinity(0, {0})
frames.make_router()
link = frames.open_link("far-lan0")
capture = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, socket.htons(ALL_PROTOCOLS))
capture.settimeout(30)
# Without a listener, the kernel itself would refuse what the rule lets through.
listener = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
listener.bind(("::", 53))
run("bloomctl", "blocklist", "load", "bad", "-", text="bad.example")
rule = run("bloomctl", "rule", "add", "bad", "--hook=output", "--interface=lan0",
           "--match=dns,cname", "--action=reject").strip()
for name in "ingress", "prerouting", "input", "forward":
    run("bloomctl", "rule", "set", rule, f"--hook={name}")
    check(name, False)
    check(name, True)
