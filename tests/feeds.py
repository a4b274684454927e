# SPDX-License-Identifier: MIT
"""Usage: feeds.py PORT [PEM]. Serves good and bad blocklists on loopback; prints the port."""
import http.server
import ssl
import sys
from pathlib import Path

GOOD = b"".join(b"192.0.2.%d\n" % n for n in range(1, 101))
MOST = GOOD[:GOOD.index(b"192.0.2.90")]
PAGE = b"<!DOCTYPE html>\n<title>Log in</title>\n"
DUMP = b"! bloom dump 1\n0.0.0.0/0\n"

# Status, headers and body.
ANSWERS = {
    "good": (200, {"Content-Length": len(GOOD)}, GOOD),
    "moved": (302, {"Location": "/good", "Content-Length": 0}, b""),
    "local": (302, {"Location": "file:///dev/null", "Content-Length": 0}, b""),
    "error": (503, {"Content-Length": len(MOST)}, MOST),
    "page": (200, {"Content-Length": len(PAGE)}, PAGE),
    "cut": (200, {"Content-Length": len(GOOD)}, MOST),
    "unmeasured": (200, {}, MOST),
    "partial": (206, {"Content-Length": len(MOST)}, MOST),
    "dump": (200, {"Content-Length": len(DUMP)}, DUMP),
}


class Feeds(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        # For any other path, a file in the present folder names the answer.
        name = self.path[1:].split("?")[0]
        status, headers, body = ANSWERS.get(name) or ANSWERS[Path("answer").read_text().strip()]
        self.send_response_only(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)


server = http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Feeds)
if len(sys.argv) > 2:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[2])
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
