# SPDX-License-Identifier: MIT
"""Usage: api.py FOLDER

A stand-in for the decision stream of CrowdSec's local API, on 127.0.0.1:8080. Each answer takes
the files "new" and "deleted" out of FOLDER. Their lines are "VALUE [TYPE]".
"""
import json
import sys
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import TCPServer

FOLDER = Path(sys.argv[1])
DURATIONS = {"new": "3h59m59.48s", "deleted": "-1.5s"}


def decision(number: int, duration: str, value: str, kind: str = "ban") -> dict[str, object]:
    return {"id": number, "origin": "CAPI", "scenario": "crowdsecurity/ssh-bf", "type": kind,
            "scope": "Range" if "/" in value else "Ip", "value": value, "duration": duration}


def take(name: str) -> list[dict[str, object]] | None:
    path = FOLDER / name
    if not path.exists():
        return None
    lines = path.read_text().splitlines()
    path.unlink()
    return [decision(number, DURATIONS[name], *line.split()) for number, line in enumerate(lines)]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        if not self.path.startswith("/v1/decisions/stream") or self.headers["X-Api-Key"] != "test":
            self.send_error(403)
            return
        body = json.dumps({name: take(name) for name in DURATIONS}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


# HTTPServer would look its own name up.
with TCPServer(("127.0.0.1", 8080), Handler) as server:
    (FOLDER / "ready").touch()
    server.serve_forever()
