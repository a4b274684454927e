# SPDX-License-Identifier: MIT
"""Usage: feeds.py PORT [PEM]. Serves good and bad blocklists on loopback; prints the port.

A path names one of ANSWERS. For any other, a file in the present folder names the answer: the
one called as the path, or else "answer". Each request's path and headers go to "requests".
"""
import gzip
import http.server
import json
import ssl
import sys
from pathlib import Path

Answer = tuple[int, dict[str, object], bytes]


def whole(body: bytes, status: int = 200, headers: dict[str, object] | None = None) -> Answer:
    return status, {"Content-Length": len(body), **(headers or {})}, body


def drop(network: str, count: int = 100) -> bytes:
    """A list in the form of Spamhaus's drop_v4.json."""
    rows: list[object] = [{"cidr": f"{network}.{n}/32", "sblid": f"SBL{n}", "rir": "arin"}
                          for n in range(1, count + 1)]
    rows.append({"type": "metadata", "records": count, "terms": "https://feed.example/terms/"})
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


GOOD = drop("192.0.2")
MOST = b"".join(GOOD.splitlines(keepends=True)[:90])
CHUNK = b"%x\r\n%s\r\n"
CHUNKED: dict[str, object] = {"Transfer-Encoding": "chunked"}
ZIPPED: dict[str, object] = {"Content-Encoding": "gzip"}
DATE = "Fri, 02 Jan 2026 03:04:05 GMT"

ANSWERS: dict[str, Answer] = {
    "good": whole(GOOD),
    "second": whole(drop("198.51.100")),
    "second-longer": whole(drop("198.51.100", 101)),
    "third": whole(drop("203.0.113")),
    "third-longer": whole(drop("203.0.113", 101)),
    "tagged": whole(GOOD, headers={"ETag": '"v|1"', "Last-Modified": DATE}),
    "chunked": (200, CHUNKED, CHUNK % (len(GOOD), GOOD) + CHUNK % (0, b"")),
    "zipped": (200, ZIPPED, gzip.compress(GOOD)),
    "moved": whole(b"", 302, {"Location": "/good"}),
    "local": whole(b"", 302, {"Location": "file:///dev/null"}),
    "error": whole(MOST, 503),
    "busy": whole(b"", 429, {"Retry-After": 3600}),
    "page": whole(b"<!DOCTYPE html>\n<title>Log in</title>\n"),
    "excuse": whole(b"Too many requests\nsupport.example\n"),
    "wide": whole(GOOD + b'{"cidr":"2000::/3"}\n'),
    "cut": (200, {"Content-Length": len(GOOD)}, MOST),
    "cut-chunked": (200, CHUNKED, CHUNK % (len(MOST), MOST)),
    "cut-zipped": (200, ZIPPED, gzip.compress(GOOD)[:-9]),
    "unmeasured": (200, {}, MOST),
    "identity": (200, {"Transfer-Encoding": "identity"}, MOST),
    "absurd": (200, {"Content-Length": 10**30}, MOST),
    "huge": (200, {"Content-Length": 10**12}, MOST),
    "endless": (200, CHUNKED, CHUNK % (len(GOOD), GOOD) * 100),
    "bomb": whole(gzip.compress(GOOD * 100)),
    "partial": whole(MOST, 206),
    "dump": whole(b"! bloom dump 1\n0.0.0.0/0\n"),
}


class Feeds(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        name = self.path.split("?")[0].split("/")[-1]
        with open("requests", "a") as log:
            print(name, self.headers, sep="\n", file=log)
        if name not in ANSWERS:
            name = Path(name if Path(name).is_file() else "answer").read_text().strip()
        status, headers, body = ANSWERS[name]
        if self.headers.get("If-None-Match", "none") == headers.get("ETag"):
            status, headers, body = 304, {}, b""
        self.send_response_only(status)
        for header, value in headers.items():
            self.send_header(header, str(value))
        self.end_headers()
        self.wfile.write(body)


server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Feeds)
if len(sys.argv) > 2:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[2])
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
