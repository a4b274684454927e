# SPDX-License-Identifier: MIT
"""Usage: model.py SEED ROUNDS

Give random rules and packets to the module and to a plain model. Every other round has only rules
for addresses, and nftables gets those too. All must agree on which packets pass, and with what
mark; the module and the model also on each rule's counters.
"""
import contextlib
import os
import random
import socket
import sys
from collections import Counter
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network

import frames
from frames import ACK, CLIENTS, EXPERIMENT, LOCAL, SERVERS, SYN, TCP, UDP, host, run

RULES, PACKETS = 10, 150
HOOKS = ["ingress", "prerouting", "input", "forward", "output"]
PORTS = [0, 21, 22, 23, 53, 53, 7999, 8000, 8100, 8101, 65535]
RANGES = ["22", "53", "8000-8100", "0-22", "8101-65535"]
PROTOCOLS = {"tcp": TCP, "udp": UDP}
# A packet is known by its length. An answer that has become NXDOMAIN is shorter than any.
LEAST_LENGTH = 300

dice = random.Random(int(sys.argv[1]))
lists: dict[str, list[str]] = {}


def maybe(chance: float) -> bool:
    return dice.random() < chance


def random_network(shortest: int) -> str:
    ipv6 = maybe(0.5)
    address = host(dice.choice([CLIENTS, CLIENTS, SERVERS, LOCAL]), dice.randrange(16), ipv6)
    return str(ip_network((address, (128 if ipv6 else 32) - dice.randint(0, shortest)), False))


def includes(networks: list[str], address: str) -> bool:
    return any(includes(lists[item[1:]], address) if item[0] == "@" else
               ip_address(address) in ip_network(item) for item in networks)


@dataclass
class Packet:
    length: int
    hooks: list[str]
    arrives_on: str
    source: str
    destination: str
    protocol: int
    source_port: int
    port: int
    flags: int
    listed_as: str
    data: bytes = b""


def random_packet(length: int, with_names: bool) -> Packet:
    ipv6, options = maybe(0.5), maybe(0.2)
    hooks = dice.choice([HOOKS[:3], HOOKS[:2] + ["forward"], HOOKS[:2] + ["forward"], ["output"]])
    packet = Packet(length, hooks, "" if hooks == ["output"] else dice.choice(["lan0", "lan1"]),
                    host(CLIENTS, dice.randrange(1, 16), ipv6),
                    host(LOCAL if "input" in hooks else SERVERS, dice.randrange(1, 16), ipv6),
                    dice.choice([TCP, TCP, UDP, UDP, EXPERIMENT]), 40000 + length,
                    dice.choice(PORTS), dice.choice([SYN, SYN, ACK, SYN | ACK]), "")
    payload = b""
    if with_names and maybe(0.6):
        match = dice.choice(["dns", "cname"])
        names = [f"good{n}" for n in range(dice.randint(1, 6) if match == "cname" else 1)]
        packet.protocol = UDP
        if maybe(0.7):
            names[dice.randrange(len(names))], packet.listed_as = "x.Bad", match
        if match == "dns":
            packet.port, payload = 53, frames.query(names[0] + ".example")
        else:
            packet.source_port, payload = 53, frames.answer(names)
    if packet.protocol == TCP:
        payload = frames.tcp(packet.source_port, packet.port, packet.flags, b"")
    size = length - (40 if ipv6 else 20) - 8 * options
    body = payload.ljust(size, b"\0")
    if packet.protocol == UDP:
        body = frames.udp(packet.source_port, packet.port, body[:-8])
    packet.data = frames.ip(packet.source, packet.destination, packet.protocol, body, options)
    return packet


@dataclass
class Rule:
    list_name: str
    hook: str
    matches: list[str]
    unless: bool
    action: str
    mark: tuple[int, int]
    interface: str
    clients: list[str]
    exempt: list[str]
    proto: str
    ports: list[str]
    new: bool
    if_mark: tuple[int, int]
    paused: bool = field(compare=False)
    id: str = field(default="", compare=False)
    packets: int = field(default=0, compare=False)
    matched: int = field(default=0, compare=False)

    def options(self) -> list[str]:
        values = {
            "hook": self.hook, "unless" if self.unless else "match": ",".join(self.matches),
            "action": "mark=%d/%d" % self.mark if self.action == "mark" else self.action,
            "interface": self.interface, "from": ",".join(self.clients),
            "not-from": ",".join(self.exempt), "proto": self.proto, "port": ",".join(self.ports),
            "if-mark": "%d/%d" % self.if_mark if self.if_mark[1] else "",
        }
        return [f"--{name}={value}" for name, value in values.items() if value] + \
            ["--new"] * self.new

    def has_interface(self, name: str) -> bool:
        if self.interface.endswith("*"):
            return bool(name) and name.startswith(self.interface[:-1])
        return name == self.interface

    def sees(self, packet: Packet, mark: int) -> bool:
        devices = [packet.arrives_on] + ["wan0"] * (self.hook in ("forward", "output"))
        return (not self.paused and mark & self.if_mark[1] == self.if_mark[0]
                and (not self.interface or any(map(self.has_interface, devices)))
                and (not self.proto or PROTOCOLS[self.proto] == packet.protocol)
                and (not self.new or packet.protocol != TCP or packet.flags == SYN))

    def covers(self, packet: Packet, client: str, port: int) -> bool:
        bounds = [[int(end) for end in text.split("-")] for text in self.ports]
        return ((not self.clients or includes(self.clients, client))
                and not includes(self.exempt, client)
                and (not bounds or packet.protocol != EXPERIMENT
                     and any(ends[0] <= port <= ends[-1] for ends in bounds)))

    def match(self, packet: Packet) -> str:
        """Return what of a packet that the rule sees is matched, or nothing."""
        if self.covers(packet, packet.source, packet.port):
            self.packets += 1
            for match, address in ("src", packet.source), ("dst", packet.destination):
                listed = includes(lists[self.list_name], address)
                if match in self.matches and listed != self.unless:
                    return match
            if packet.listed_as == "dns" and "dns" in self.matches:
                return "dns"
        if packet.listed_as == "cname" and "cname" in self.matches:
            return "cname" * self.covers(packet, packet.destination, packet.source_port)
        return ""


def random_bits() -> tuple[int, int]:
    mask = dice.choice([1, 2, 4, 3, 6])
    return dice.randrange(8) & mask, mask


def random_clients() -> list[str]:
    networks = [random_network(4) for _ in range(dice.randint(1, 6))]
    return dice.choice([networks, networks, ["@a"], ["@b"] + networks])


def random_rule(with_names: bool) -> Rule:
    hook, proto = dice.choice(HOOKS), dice.choice(["", "", "", "tcp", "udp"])
    matches = dice.choice([["src"], ["dst"], ["src", "dst"]])
    if names := with_names and maybe(0.7):
        matches = matches * maybe(0.3) + dice.choice([["dns"], ["cname"], ["dns", "cname"]])
    interface = dice.choice(["lan0", "lan1", "lan*", "lan*", "wan0", "w*", "lan", "lan0*"])
    action = dice.choice(["drop", "reject", "count", "mark", "mark"])
    return Rule(
        dice.choice("ab"), hook, matches, not names and len(matches) == 1 and maybe(0.3), action,
        random_bits() if action == "mark" else (0, 0),
        interface if hook == "ingress" or maybe(0.25) else "",
        random_clients() * maybe(0.3), random_clients() * maybe(0.3), proto,
        dice.sample(RANGES, dice.randint(1, 3)) * maybe(0.3),
        not names and (proto == "tcp" or hook not in HOOKS[:2]) and maybe(0.3),
        random_bits() if maybe(0.2) else (0, 0), maybe(0.1))


def judge(rules: list[Rule], packet: Packet) -> int | None:
    """Return the packet's mark, or None if it does not get through as it was."""
    mark, intact = 0, True
    for hook in packet.hooks:
        for rule in rules:
            if rule.hook != hook or not rule.sees(packet, mark):
                continue
            if not (match := rule.match(packet)):
                continue
            rule.matched += 1
            totals[match] += 1
            mark = mark & ~rule.mark[1] | rule.mark[0]
            if rule.action == "reject" and match == "cname":
                intact, packet.listed_as = False, ""
                break
            if rule.action in ("drop", "reject"):
                return None
    return mark if intact else None


def nft_set(networks: list[str], family: str) -> str:
    expanded = [n for item in networks for n in (lists[item[1:]] if item[0] == "@" else [item])]
    # A set may not be empty, so each has an address that no packet has.
    return "{ %s }" % ", ".join([n for n in expanded if (":" in n) == (family == "ip6")] +
                                ["::9" if family == "ip6" else "9.9.9.9"])


def nft_rules(rule: Rule, family: str) -> list[str]:
    """Each alternative is a rule of its own. Acting twice on a packet changes nothing."""
    tests = [f"meta mark & {rule.if_mark[1]} == {rule.if_mark[0]}"] * bool(rule.if_mark[1])
    tests += [f"{family} saddr {nft_set(rule.clients, family)}"] * bool(rule.clients)
    tests += [f"{family} saddr != {nft_set(rule.exempt, family)}"] * bool(rule.exempt)
    tests += [f"meta l4proto {rule.proto}"] * bool(rule.proto)
    if rule.ports:
        tests += [f"meta l4proto != {EXPERIMENT} th dport {{ {','.join(rule.ports)} }}"]
    devices = [f'{key} "{rule.interface}"' for key in ("iifname", "oifname")]
    firsts = [f"meta l4proto tcp @th,104,8 & {SYN | ACK} == {SYN}"] * (rule.proto != "udp")
    firsts += [f"meta l4proto != {TCP} ct state new"] * (rule.proto != "tcp")
    action = {"count": "counter", "mark": "meta mark set mark & %d | %d" % (
        0xffffffff & ~rule.mark[1], rule.mark[0])}.get(rule.action, "drop")
    return [f"{' '.join(tests)} {device} {first} {family} {match[0]}addr {'!=' * rule.unless} "
            f"{nft_set(lists[rule.list_name], family)} {action}" for match in rule.matches
            for device in (devices if rule.interface else [""])
            for first in (firsts if rule.new else [""])]


def load_nftables(rules: list[Rule]) -> None:
    lines = ["table inet peer {"]
    for hook, device in [("ingress", f"lan{n}") for n in (0, 1)] + [(h, "") for h in HOOKS[1:]]:
        lines += [f"chain on_{hook}{device} {{ type filter hook {hook} "
                  f"{'device ' * bool(device)}{device} priority -151"]
        lines += [line for rule in rules if rule.hook == hook and not rule.paused
                  for family in ("ip", "ip6") for line in nft_rules(rule, family)] + ["}"]
    run("nft", "-f", "-", text="\n".join(lines + ["}\n"]))


def load_module(with_names: bool) -> list[Rule]:
    """Add rules anywhere in their hook's order, and turn some into others afterwards."""
    rules: list[Rule] = []
    while len(rules) < RULES:
        rule = random_rule(with_names)
        if rule in rules:
            continue
        peers = [at for at, other in enumerate(rules) if other.hook == rule.hook]
        at = dice.choice(peers) if peers and maybe(0.5) else len(rules)
        options = rule.options() + [f"--before={other.id}" for other in rules[at:at + 1]]
        if maybe(0.3):
            # No random rule has this port.
            rule.id = run("bloomctl", "rule", "add", rule.list_name, "--hook=input", "--match=tls",
                          "--action=drop", "--port=9").strip()
            run("bloomctl", "rule", "set", rule.id, "--unset=port", *options)
        else:
            rule.id = run("bloomctl", "rule", "add", rule.list_name, *options).strip()
        if rule.paused:
            run("bloomctl", "rule", "pause", rule.id, *["--for=1h"] * maybe(0.5))
        rules.insert(at, rule)
    return rules


def send(packets: list[Packet]) -> dict[int, int]:
    """Return the mark of each packet that got through, by its length."""
    for packet in packets:
        if packet.arrives_on:
            links[packet.arrives_on].send(frames.frame(packet.data))
            continue
        with contextlib.suppress(PermissionError):
            senders[":" in packet.source].sendto(packet.data, (packet.destination, 0))
    return {length: mark for length, mark in witness.take() if length >= LEAST_LENGTH}


def compare(who: str, got: dict[int, int], expected: dict[int, int], rules: list[Rule],
            packets: list[Packet]) -> None:
    for packet in packets:
        if got.get(packet.length) != expected.get(packet.length):
            packet.data = b""
            sys.exit(f"{who} gave {got.get(packet.length)}, not {expected.get(packet.length)}, "
                     f"to {packet}\n" + "\n".join(map(str, rules)))


def run_round(with_names: bool) -> None:
    for name in "ab":
        lists[name] = [random_network(2) for _ in range(20)]
        run("bloomctl", "blocklist", "load", name, "--keep-private", "--force", "-",
            text="\n".join(lists[name] + ["*.bad.example"]))
    rules = load_module(with_names)
    packets = [random_packet(LEAST_LENGTH + n, with_names) for n in range(PACKETS)]
    expected = {p.length: mark for p in packets if (mark := judge(rules, p)) is not None}
    totals.update(passed=len(expected), stopped=PACKETS - len(expected))
    compare("The module", send(packets), expected, rules, packets)

    counted = {str(row["id"]): row for row in frames.list_rules()}
    for rule in rules:
        # The output hook sees the router's own packets too, and rules for names see replies.
        if rule.hook != "output":
            assert counted[rule.id]["matched"] == rule.matched, (counted[rule.id], rule)
            assert with_names or counted[rule.id]["packets"] == rule.packets, rule
        run("bloomctl", "rule", "remove", rule.id)
    if not with_names:
        load_nftables(rules)
        compare("nftables", send(packets), expected, rules, packets)
        run("nft", "delete table inet peer")


# On one CPU, a packet has gone all its way before the next program starts.
os.sched_setaffinity(0, {0})
frames.make_router()
witness = frames.Witness()
links = {name: frames.open_link(f"far-{name}") for name in ("lan0", "lan1")}
senders = [socket.socket(family, socket.SOCK_RAW, socket.IPPROTO_RAW)
           for family in (socket.AF_INET, socket.AF_INET6)]
totals: Counter[str] = Counter()
for number in range(int(sys.argv[2])):
    run_round(number % 2 == 1)
print(dict(totals))
assert all(totals[key] >= 10 for key in ("passed", "stopped", "src", "dst", "dns", "cname"))
