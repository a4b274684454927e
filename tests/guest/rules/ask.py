# SPDX-License-Identifier: MIT
"""Usage: ask.py glibc|udp|tcp PORT NAME...

Print how many of the names do not exist: by the C library, or by the resolver on 127.0.0.1 at PORT.
"""
import socket
import sys

import frames


def glibc_denies(name: str) -> bool:
    try:
        socket.getaddrinfo(name.encode() + b".", None)
    except socket.gaierror as error:
        return error.errno == socket.EAI_NONAME
    return False


def resolver_denies(name: str, tcp: bool, port: int) -> bool:
    query = frames.query(name)
    with socket.socket(type=socket.SOCK_STREAM if tcp else socket.SOCK_DGRAM) as resolver:
        resolver.settimeout(60)
        resolver.connect(("127.0.0.1", port))
        resolver.send(len(query).to_bytes(2, "big") * tcp + query)
        return resolver.recv(6, socket.MSG_WAITALL)[3 + 2 * tcp] & 15 == 3


way, port_text, *names = sys.argv[1:]
print(sum(glibc_denies(name) if way == "glibc" else
          resolver_denies(name, way == "tcp", int(port_text)) for name in names))
