# SPDX-License-Identifier: MIT
"""Frames, and a router in this process's network namespace to send them to.

    far-lan0 --- lan0   10.0.0.254/24  2001:db8:0::fe/64, and the default routes
    far-lan1 --- lan1
    far-wan0 --- wan0   10.0.1.254/24  2001:db8:1::fe/64
                 lo     10.0.2.0/24    2001:db8:2::/64

Nothing stands behind the far ends, so the router's packets get no reply.
"""
import json
import os
import socket
import struct
import subprocess
from typing import Any

CLIENTS, SERVERS, LOCAL = range(3)
TCP, UDP, EXPERIMENT = 6, 17, 253
SYN, ACK = 0x02, 0x10
ROUTER_MAC, CLIENT_MAC = bytes.fromhex("020000000001"), bytes.fromhex("020000000002")
# The router's own packets have a hop limit of 64, 1 or 255.
HOP_LIMIT = 100


def run(*command: str, text: str = "") -> str:
    return subprocess.run(command, input=text, text=True, check=True, stdout=subprocess.PIPE).stdout


def list_rules() -> Any:
    return json.loads(run("bloomctl", "rule", "list", "--json"))


def host(network: int, number: int, ipv6: bool) -> str:
    return f"2001:db8:{network}::{number:x}" if ipv6 else f"10.0.{network}.{number}"


def make_router() -> None:
    assert "BLOOM_KERNEL" in os.environ, "runs only in a guest"
    lines = ["link set lo up"]
    for name in "lan0", "lan1", "wan0":
        lines += [f"link add {name} address {ROUTER_MAC.hex(':')} type veth peer far-{name}",
                  f"link set {name} arp off up", f"link set far-{name} addrgenmode none",
                  f"link set far-{name} arp off up"]
    for ipv6, bits in (False, 24), (True, 64):
        lines += [f"address add {host(CLIENTS, 254, ipv6)}/{bits} dev lan0",
                  f"address add {host(SERVERS, 254, ipv6)}/{bits} dev wan0",
                  f"route add local {host(LOCAL, 0, ipv6)}/{bits} dev lo",
                  f"route add {'::' if ipv6 else '0.0.0.0'}/0 dev lan0"]
    run("ip", "-batch", "-", text="\n".join(lines))
    run("sysctl", "-qw", "net.ipv4.ip_forward=1", "net.ipv6.conf.all.forwarding=1")


def open_link(name: str) -> socket.socket:
    """Return a socket whose frames arrive on the device `name`. It receives none."""
    link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    link.bind((name, 0))
    return link


def checksum(data: bytes) -> bytes:
    total = int.from_bytes(data + bytes(len(data) % 2), "big") % 0xffff
    return (0xffff - total).to_bytes(2, "big")


def udp(source_port: int, port: int, payload: bytes) -> bytes:
    return struct.pack("!4H", source_port, port, 8 + len(payload), 0) + payload


def tcp(source_port: int, port: int, flags: int, payload: bytes) -> bytes:
    return struct.pack("!2H2I2B3H", source_port, port, 1, 0, 0x50, flags, 1000, 0, 0) + payload


def ip(source: str, destination: str, protocol: int, body: bytes, options: bool = False) -> bytes:
    """Fill in the checksum of `body`. The options are eight bytes of padding."""
    family = socket.AF_INET6 if ":" in source else socket.AF_INET
    ends = socket.inet_pton(family, source) + socket.inet_pton(family, destination)
    if at := {TCP: 16, UDP: 6}.get(protocol):
        check = checksum(ends + struct.pack("!2H", protocol, len(body)) + body)
        body = body[:at] + check + body[at + 2:]
    if family == socket.AF_INET6:
        if options:
            protocol, body = 60, bytes([protocol, 0, 1, 4, 0, 0, 0, 0]) + body
        return struct.pack("!IH2B", 6 << 28, len(body), protocol, HOP_LIMIT) + ends + body
    rest = ends + b"\1" * 8 * options
    start = struct.pack("!2BHI2B", 0x45 + 2 * options, 0, 12 + len(rest) + len(body), 0, HOP_LIMIT,
                        protocol)
    return start + checksum(start + rest) + rest + body


def frame(packet: bytes, to: bytes = ROUTER_MAC, sender: bytes = CLIENT_MAC) -> bytes:
    return to + sender + (b"\x86\xdd" if packet[0] >> 4 == 6 else b"\x08\0") + packet


def labels(name: str) -> bytes:
    return b"".join(bytes([len(label)]) + label.encode() for label in name.split("."))


def query(name: str, flags: int = 0x0100) -> bytes:
    return struct.pack("!6H", 7, flags, 1, 0, 0, 0) + labels(name) + b"\0\0\1\0\1"


def answer(hosts: list[str]) -> bytes:
    """Lead from www.example through each HOST.example, with every name compressed."""
    message = struct.pack("!6H", 7, 0x8180, 1, len(hosts), 0, 0) + query("www.example")[12:]
    owner = 12
    for name in hosts:
        target = labels(name) + b"\xc0\x10"
        message += struct.pack("!3HIH", 0xc000 | owner, 5, 1, 60, len(target))
        owner = len(message)
        message += target
    return message


class Witness:
    """An nftables set of the length and mark of each of our packets that got past every rule."""

    def __init__(self) -> None:
        note = "".join(f"{field} {HOP_LIMIT - 1}-{HOP_LIMIT} add @seen {{ meta length . mark }}; "
                       for field in ("ip ttl", "ip6 hoplimit"))
        run("nft", "-f", "-", text=f"""table inet witness {{
            set seen {{ typeof meta length . meta mark; flags dynamic; }}
            chain here {{ type filter hook input priority 500; {note} }}
            chain away {{ type filter hook postrouting priority 500; {note} }}
        }}""")

    def take(self) -> set[tuple[int, int]]:
        listing = json.loads(run("nft", "-j", "list set inet witness seen"))
        run("nft", "flush set inet witness seen")
        elements = listing["nftables"][1]["set"].get("elem", [])
        return {(element["concat"][0], element["concat"][1]) for element in elements}
