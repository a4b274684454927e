# SPDX-License-Identifier: MIT
"""Usage: cases.py [PATTERN]. Traffic that a rule for names must not harm, or must stop.

tests/guest/wire/run makes the network. A second here is 1e9 instructions, or time spent waiting.
"""
import ctypes
import json
import os
import select
import socket
import subprocess
import sys
import threading
import time
import traceback

SERVER = "203.0.113.2"
LISTED = b"GET / HTTP/1.1\r\nHost: ads.example\r\n\r\n"
COOKIE = b"GET / HTTP/1.1\r\nCookie: " + b"c" * 2000 + b"\r\nHost: good.example\r\n\r\n"
UDP_SEGMENT = 103
cases = []


def enter(node):
    with open(f"/run/netns/{node}") as file:
        assert ctypes.CDLL(None).setns(file.fileno(), 0) == 0


def on(node, command):
    enter(node)
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE).stdout.decode()


def new_socket(node, kind=socket.SOCK_STREAM):
    enter(node)
    sock = socket.socket(socket.AF_INET, kind)
    sock.settimeout(300)
    if kind == socket.SOCK_STREAM:
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return sock


def connect():
    """Returns both ends of a new connection."""
    client = new_socket("client")
    client.connect((SERVER, 7000))
    server = listener.accept()[0]
    server.settimeout(300)
    return client, server


def transfer(sender, receiver, data):
    """Returns the seconds that the data took to arrive, whole."""
    start, got = time.monotonic(), b""
    thread = threading.Thread(target=sender.sendall, args=(data,))
    thread.start()
    while len(got) < len(data):
        got += receiver.recv(1 << 20) or b"?"
    thread.join()
    assert got == data
    return time.monotonic() - start


def exchange(client, server, request):
    return transfer(client, server, request) + transfer(server, client, b"HTTP/1.1 200 OK\r\n\r\n")


def assert_refused(client, server):
    client.sendall(LISTED)
    for end in client, server:
        end.settimeout(2)
        try:
            end.recv(100)
        except ConnectionResetError:
            continue
        raise AssertionError("no reset")


def hello(name):
    """A ClientHello of two segments, with the name in the second."""
    def sized(width, data):
        return len(data).to_bytes(width, "big") + data

    extensions = b"\0\x15" + sized(2, bytes(1600)) + b"\0\0" + sized(2, sized(2, sized(3, name)))
    body = b"\3\3" + bytes(33) + b"\0\2\x13\1\1\0" + sized(2, extensions)
    return b"\x16\3\1" + sized(2, b"\1" + sized(3, body))


def add_rule(match="dns,http,tls,quic"):
    return on("router", f"bloomctl rule add bad --hook forward --match {match} --action reject")


def remove_rules():
    for rule in json.loads(on("router", "bloomctl rule list --json")):
        on("router", f"bloomctl rule remove {rule['id']}")


def stats():
    return json.loads(on("router", "bloomctl rule stats --json"))


def lose_next_full_segment():
    on("router", "nft add rule ip test early 'meta length > 1400 quota until 1600 bytes drop'")


def assert_nothing_was_dropped():
    """Compares the packets before the rule with those after it."""
    counters = json.loads(on("router", "nft -j list counters"))["nftables"][1:]
    before, after = (entry["counter"]["packets"] for entry in counters)
    assert before == after > 0, (before, after)


def case(function):
    cases.append(function)


@case
def an_upload_with_a_lost_segment_like_a_request_is_not_delayed():
    for opening in b"", b"a log\n":
        client, server = connect()
        transfer(client, server, opening)
        lose_next_full_segment()
        assert transfer(client, server, b'GET /p HTTP/1.1" 200 5\n' * 13500) < 1
    assert_nothing_was_dropped()


@case
def fifty_downloads_of_a_log_over_a_lossy_link_do_not_stall():
    with open("/run/www/log", "w") as log:
        for n in range(45000):
            log.write(f'192.0.2.{n % 256} - - [5/Jan/2027] "GET /page/{n} HTTP/1.1" 200 {n * 7}\n')
    on("server", "tc qdisc add dev eth0 root netem loss 1%")
    sizes = on("client", "curl -sS -m 60 -o /dev/null -w '%{size_download} '"
               f" 'http://{SERVER}/log?[1-50]'")
    on("server", "tc qdisc del dev eth0 root")
    assert sizes.split() == [str(os.path.getsize("/run/www/log"))] * 50
    assert_nothing_was_dropped()


@case
def a_download_that_starts_like_a_listed_request_arrives():
    with open("/run/www/request", "wb") as file:
        file.write(LISTED)
    assert on("client", f"curl -sS -m 10 {SERVER}/request").encode() == LISTED
    client, server = connect()
    transfer(server, client, LISTED)
    # The same holds on a connection that is older than the rule, whose client is still read.
    remove_rules()
    add_rule()
    transfer(server, client, LISTED)
    assert_nothing_was_dropped()
    assert_refused(client, server)


@case
def a_connection_that_returns_from_a_flowtable_is_answered_and_read():
    on("router", """nft '
        add flowtable ip test fast { hook ingress priority 0; devices = { lan, wan }; }
        add rule ip test after tcp dport 7000 ct original packets > 3 flow add @fast'""")
    for opening in b"hello", COOKIE:
        client, server = connect()
        exchange(client, server, opening)
        exchange(client, server, COOKIE * 100)
        time.sleep(40)
        assert exchange(client, server, b"8 bytes\n") < 1
    assert_nothing_was_dropped()
    assert json.loads(on("router", "bloomctl rule list --json"))[0]["packets"] < 100
    time.sleep(40)
    assert_refused(client, server)


@case
def short_connections_leave_nothing_behind():
    for match in "dns,http,tls,quic", "tls":
        remove_rules()
        add_rule(match)
        for _ in range(600):
            client, server = connect()
            with client, server:
                client.send(b"PING")
                assert server.recv(4) == b"PING"
                server.send(b"PONG")
                assert client.recv(4) == b"PONG"
        assert stats()["flows"] == 0
        assert exchange(*connect(), hello(b"good.example")) < 0.1
    assert_nothing_was_dropped()


def time_hellos():
    """Sends 1,200 hellos into a slow queue at once, whose fairness parts their halves."""
    pairs, message = [connect() for _ in range(1200)], hello(b"good.example")
    on("client", "tc qdisc add dev eth0 root handle 1: tbf rate 20mbit burst 3000 limit 1m;"
       "tc qdisc add dev eth0 parent 1: fq_codel target 10s interval 100s")
    start = time.monotonic()
    for client, _ in pairs:
        client.send(message)
    for _, server in pairs:
        server.settimeout(None)
        assert server.recv(len(message), socket.MSG_WAITALL) == message
    seconds = time.monotonic() - start
    on("client", "tc qdisc del dev eth0 root")
    return seconds


@case
def many_split_hellos_from_one_address_are_as_fast_as_without_a_rule():
    with_rule, counts = time_hellos(), stats()
    assert counts["refused"] == counts["forgotten"] == 0
    assert_nothing_was_dropped()
    remove_rules()
    without = time_hellos()
    print(f"# {with_rule:.3f} s with the rule, and {without:.3f} s without")
    assert with_rule < 1.1 * without


def idle_and_lose_a_segment():
    client, server = connect()
    exchange(client, server, COOKIE)
    time.sleep(200)
    lose_next_full_segment()
    assert exchange(client, server, COOKIE) < 1
    return client, server


@case
def a_listed_request_after_idling_and_a_loss_is_blocked():
    assert_refused(*idle_and_lose_a_segment())


@case
def an_upload_after_idling_and_a_loss_is_answered():
    post = b"POST / HTTP/1.1\r\nHost: good.example\r\nContent-Length: 200000\r\n\r\n"
    assert exchange(*idle_and_lose_a_segment(), post + (LISTED * 6000)[:200000]) < 1
    assert_nothing_was_dropped()


def time_host_lines():
    client, server = connect()
    transfer(client, server, b"GET /" + b"a" * 16000 + b" HTTP/1.1\r\n")
    # Timers that earlier cases left behind only ever add instructions.
    return min(transfer(client, server, b"host:a\n" * 200) for _ in range(51))


@case
def segments_of_host_lines_after_a_long_target_cost_little():
    with_rule = time_host_lines()
    remove_rules()
    instructions = (with_rule - time_host_lines()) * 1e9
    print(f"# {instructions:.0f} instructions a segment")
    assert instructions < 60000


@case
def only_the_listed_query_of_an_offloaded_buffer_is_dropped():
    def query(name):
        return b"id\1\0\0\1" + bytes(6) + b"\3" + name + b"\7example\0\0\1\0\1"

    on("client", "ip link set eth0 gso_max_segs 64")
    with new_socket("server", socket.SOCK_DGRAM) as server:
        server.bind((SERVER, 53))
        client = new_socket("client", socket.SOCK_DGRAM)
        client.setsockopt(socket.IPPROTO_UDP, UDP_SEGMENT, len(query(b"ads")))
        client.sendto(query(b"one") + query(b"ads") + query(b"two"), (SERVER, 53))
        assert [server.recv(100), server.recv(100)] == [query(b"one"), query(b"two")]
        assert not select.select([server], [], [], 1)[0]
    on("client", "ip link set eth0 gso_max_segs 1")


@case
def two_hundred_thousand_connections_fit_the_default_memory():
    on("router", "nft add rule ip test after tcp dport 444 drop")
    on("client", "build/tests/inject open 200000")
    counts = stats()
    print(f"# {counts}")
    assert (counts["flows"], counts["refused"], counts["forgotten"]) == (200000, 0, 0)
    client, server = connect()
    exchange(client, server, COOKIE)
    assert_refused(client, server)


def prepare():
    remove_rules()
    add_rule()
    on("router", """nft 'flush ruleset; table ip test {
        counter before {}; counter after {}
        chain early { type filter hook prerouting priority -500; }
        chain before { type filter hook forward priority -200; counter name before; }
        chain after { type filter hook forward priority 0; counter name after; }
    }'""")


subprocess.run(["prlimit", f"--pid={os.getpid()}", "--nofile=4096"], check=True)
for node in "client", "server":
    on(node, "ip link set eth0 gso_max_segs 1")
listener = new_socket("server")
listener.bind((SERVER, 7000))
listener.listen()
failed = False
for function in cases:
    if len(sys.argv) > 1 and sys.argv[1] not in function.__name__:
        continue
    prepare()
    try:
        function()
        print("ok -", function.__name__.replace("_", " "), flush=True)
    except Exception:
        traceback.print_exc()
        print("not ok -", function.__name__.replace("_", " "), flush=True)
        failed = True
remove_rules()
sys.exit(failed)
