# SPDX-License-Identifier: MIT
"""Usage: seeds.py FOLDER. Writes each fuzzer's first inputs to FOLDER/TARGET."""
import sys
from pathlib import Path

DATA = Path(__file__).parents[2] / "data"


def sized(width, data):
    return len(data).to_bytes(width, "big") + data


def hello():
    name = b"\0\0" + sized(2, sized(2, b"\0" + sized(2, b"a.example")))
    extensions = b"\0\x15" + sized(2, bytes(3)) + name + b"\0\x17\0\0"
    return b"\1" + sized(3, b"\3\3" + bytes(33) + b"\0\2\x13\1\1\0" + sized(2, extensions))


def crypto(offset, data):
    return b"\6" + bytes([offset]) + (0x4000 | len(data)).to_bytes(2, "big") + data


def ipv4(protocol, payload):
    return b"\x45" + bytes(8) + bytes([protocol]) + bytes(10) + payload


def wrapped(query, record):
    """Frames, from their Ethernet type on, in each encapsulation."""
    packet = ipv4(17, b"\x9c\x40\0\x35\0\0\0\0" + query)
    ethernet = bytes(12) + b"\x08\0" + packet
    tunnels = [
        (4, packet), (137, b"\0\0\1\0" + packet), (50, b""), (47, b"\0\0\x88\xbe" + ethernet),
        (47, b"\x30\x81\x88\x0b" + bytes(12) + b"\xff\3\x21" + packet),
        (17, b"\0\0\x12\xb5\0\0\0\0\x08" + bytes(7) + ethernet),
        (6, b"\x9c\x40\1\xbb" + bytes(8) + b"\x50\x18" + bytes(6) + record),
    ]
    return [b"\x08\0" + ipv4(*tunnel) for tunnel in tunnels] + [
        b"\x88\x64" + bytes(6) + b"\2\x81" + bytes(6) + b"\1" + bytes(5) + ethernet,
        b"\0\x40\xaa\xaa\3\0\0\0\x08\0" + packet, b"\x08\6", b"\x12\x34",
    ]


def seeds():
    lines = (DATA / "mixed.list").read_bytes().splitlines(keepends=True)
    lines += [
        b"! bloom dump 1\n! bloom rank 13\n@@10.0.0.0/8\n||[::1]/a^\n*.a.example CNAME .\n",
        b"$ORIGIN rpz.\n@ SOA a. b. (\n1 2 )\na.example.rpz. 60 IN A 0.0.0.0\n",
        b'server:\nlocal-zone: "a.example" static\nlocal-data: "a"\n',
        b"[Adblock Plus]\n-ad-\n", b"<!DOCTYPE html>\n", b'"1","a.example"\n',
        b"".join(b"%d.host.example/%d\n" % (n, n % 3) for n in range(40)),
    ]
    samples = [path.read_bytes() for path in sorted(DATA.glob("*/*.list"))]
    samples += [b"".join(lines[:-7]), b'{"a":[%s1],"b":{"c":[]}}' % (b'{"cidr":"::2"},' * 1200)]
    query = b"id\1\0\0\2\0\0\0\0\0\0\1a\7example\0\0\1\0\1\1b\xc0\x0e\0\1\0\1"
    answer = (b"id\x81\x80\0\1\0\2\0\0\0\1" + query[12:27]
              + b"\xc0\x0c\0\5\0\1\0\0\0\1" + sized(2, b"\2bc\xc0\x0e")
              + b"\xc0\x27\0\5\0\1\0\0\0\1" + sized(2, b"\3bad\xc0\x27")
              + b"\0\0\x29\4\0\0\0\x80\0\0\0")
    record = b"\x16\3\1" + sized(2, hello()[:50]) + b"\x16\3\1" + sized(2, hello()[50:])
    requests = [
        b"POST /a?b HTTP/1.1\r\nHost: a.example\r\nContent-Length: 1\r\n\r\nx",
        b"PUT http://b/ HTTP/1.1\nTransfer-Encoding: chunked\n\n1;a\nx\n0\nA: b\n\n",
        b"OPTIONS * HTTP/1.0\nHost: [::1]:80\nHost: b\n\n",
        b"CONNECT a.example:443 HTTP/1.1\r\n\r\n" + record,
    ]
    parts = [b"\x45" + bytes(5) + at + b"\0\x11" + bytes(26) for at in (b"\x20\0", b"\0\2")]
    tcp = b"\x50" + bytes(9)
    return {
        "list": [b"\0" + line for line in lines + samples],
        "source": [bytes([choice]) + sample for sample in samples for choice in range(5)],
        "name": [b"a.example.", "bücher.example".encode(), b"192.0.2.1", b"::1", b"9.0xa"],
        "url": [b"http://u@A.example.:80/a/./b/../%2562?c#d", b"//0x7f.1\\a", b"[::1]/", b".[a"],
        "image": [path.read_bytes() for path in sorted(DATA.glob("golden/*.bloom"))],
        "capture": [
            b"\1" + b"".join(sized(1, bytes(12) + b"\x81\0\0\0\x08\0" + part) for part in parts),
            b"\x0c" + sized(1, b"\x60" + bytes(39) + b"\x2c" + bytes(7) + b"\6" + bytes(19) + tcp),
            b"\1" + b"".join(sized(1, bytes(12) + frame) for frame in wrapped(query, record)),
        ],
        "flows": [bytes(range(n, 256, 3)) for n in range(3)],
        "dns": [b"\0" + 2 * sized(2, query)],
        "answer": [b"\xff" + data for data in (answer, query, 2 * sized(2, answer))],
        "http": [b"\0" + request for request in requests + [b"".join(requests)]],
        "tls": [b"\0" + record],
        "quic": [
            b"\0" + sized(1, b"\3\0\0\1\0\0\0\0\0\0" + crypto(0, hello()) + b"\x1c"),
            b"\x09" + sized(1, crypto(40, hello()[40:])) + b"\3" + sized(1, crypto(0, hello())),
            b"\x10" + sized(1, b"\xc0\0\0\0\1\1a\0\0\x20"),
        ],
    }


for target, inputs in seeds().items():
    folder = Path(sys.argv[1], target)
    folder.mkdir(parents=True, exist_ok=True)
    for number, data in enumerate(inputs):
        (folder / f"seed-{number}").write_bytes(data)
