# SPDX-License-Identifier: MIT
"""Usage: browser.py firefox|chromium KIND... A real browser opens 200 connections of each kind.

A kind is PROTOCOL-FATE: tls or quic, and good (unlisted), bad (rejected) or silent (dropped).
This runs in the server's namespace of tests/guest/wire/run, and serves the page that makes the
requests.
"""
import json
import os
import queue
import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socket import AF_INET6

COUNT = 200
PORTS = {"tls-good": 8443, "tls-bad": 8444,
         "quic-good": 4433, "quic-bad": 4434, "quic-silent": 4435}
EXPECTED = {"good": "answered", "bad": "failed", "silent": "timed out"}
PAGE = """<script type="module">
for (const [kind, urls] of Object.entries(%s)) {
    const silent = kind.endsWith("silent"), outcomes = {};
    await Promise.all(Array.from({length: silent ? 50 : 4}, async () => {
        for (let url; (url = urls.pop());) {
            const signal = AbortSignal.timeout(silent ? 20000 : 120000);
            const outcome = await fetch(url, {mode: "no-cors", signal}).then(
                () => "answered", () => signal.aborted ? "timed out" : "failed");
            outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
        }
    }));
    await fetch("/", {method: "POST", body: JSON.stringify(outcomes)});
}
</script>"""

browser, *kinds = sys.argv[1:]
origins = {kind: [f"n{n}-{kind.replace('-', '.')}.example:{PORTS[kind]}" for n in range(COUNT)]
           for kind in kinds}
quic_origins = [origin for kind in kinds if kind.startswith("quic") for origin in origins[kind]]
results = queue.Queue()
page_served = threading.Event()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        urls = {kind: [f"https://{origin}/index.html" for origin in origins[kind]]
                for kind in kinds}
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        if self.path == "/":
            self.wfile.write((PAGE % json.dumps(urls)).encode())
            page_served.set()

    def do_POST(self):
        results.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    address_family = AF_INET6
    request_queue_size = 100

    def handle_error(self, request, client):
        """The connections of listed names are reset, as they should be."""


def serve(port, context=None):
    server = Server(("::", port), Handler)
    if context:
        server.socket = context.wrap_socket(server.socket, True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()


def shell(command):
    return subprocess.run(command, shell=True, check=True, stdout=subprocess.PIPE).stdout.decode()


def start_servers():
    new_key = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc 2>/dev/null"
    shell(f"{new_key} -subj /CN=authority -keyout ca.key -out ca.pem")
    shell(f"{new_key} -subj /CN=server -keyout key.pem -out cert.pem -CA ca.pem -CAkey ca.key"
          " -addext basicConstraints=CA:FALSE -addext subjectAltName="
          + ",".join(f"DNS:*.{fate}.example" for fate in EXPECTED))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    serve(8000)
    for kind in kinds:
        if kind.startswith("tls"):
            serve(PORTS[kind], context)
        else:
            subprocess.Popen(f"gtlsserver -q '*' {PORTS[kind]} key.pem cert.pem >/dev/null 2>&1",
                             shell=True)


def firefox():
    Path("/etc/firefox/policies").mkdir(parents=True, exist_ok=True)
    Path("/etc/firefox/policies/policies.json").write_text(
        json.dumps({"policies": {"Certificates": {"Install": [os.path.abspath("ca.pem")]}}}))
    preferences = {
        "network.http.http3.alt-svc-mapping-for-testing":
            ",".join(origin.replace(":", ";h3=:") for origin in quic_origins),
        "network.http.http3.disable_when_third_party_roots_found": False,
        "network.http.http3.backup_timer_delay": 0,
        "network.dns.httpssvc.http3_fast_fallback_timeout": 0,
        "network.http.speculative-parallel-limit": 100,
        "network.dns.native_https_query": False,
        "dom.ipc.processPrelaunch.enabled": False,
        "browser.newtabpage.enabled": False,
        "datareporting.policy.dataSubmissionEnabled": False,
    }
    Path("profile/user.js").write_text("".join(
        f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items()))
    return ["firefox-esr", "--headless", "--window-size=200,200", "--profile", "profile"]


def chromium():
    key = shell("openssl pkey -in key.pem -pubout -outform der | openssl sha256 -binary | base64")
    # An emulator starts Chromium's helper processes more slowly than it would wait for. The test's
    # addresses count as a local network, which a page may otherwise not reach.
    return ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            "--user-data-dir=profile", "--remote-debugging-port=0",
            "--ipc-connection-timeout=600", "--enable-features=NetworkServiceInProcess2",
            "--disable-features=LocalNetworkAccessChecks", "--no-proxy-server",
            f"--ignore-certificate-errors-spki-list={key.strip()}",
            "--origin-to-force-quic-on=" + ",".join(quic_origins)]


def count_attempts(kind):
    """Returns to how many addresses the browser has sent packets of this kind."""
    sets = [json.loads(shell(f"ip netns exec router nft -j list set inet tried {family}"))
            for family in ("v4", "v6")]
    wanted = ["tcp" if kind.startswith("tls") else "udp", PORTS[kind]]
    # A set that is growing while it is listed can give an element twice.
    return len({element["concat"][0] for listing in sets
                for element in listing["nftables"][1]["set"].get("elem", [])
                if element["concat"][1:] == wanted})


os.chdir("/run/www")
os.makedirs("profile", exist_ok=True)
Path("/etc/hosts").write_text("".join(
    f"{'192.0.2.' if n % 2 else '2001:db8:3::'}{n + 1} {origin.split(':')[0]}\n"
    for kind in kinds for n, origin in enumerate(origins[kind])))
shell("""ip netns exec router nft 'table inet tried {
    set v4 { type ipv4_addr . inet_proto . inet_service; flags dynamic; }
    set v6 { type ipv6_addr . inet_proto . inet_service; flags dynamic; }
    chain early {
        type filter hook prerouting priority -500
        iifname lan add @v4 { ip daddr . meta l4proto . th dport }
        iifname lan add @v6 { ip6 daddr . meta l4proto . th dport }
    }
}'""")
start_servers()
command = firefox() if browser == "firefox" else chromium()
with open("browser.log", "w") as log:
    process = subprocess.Popen(
        ["nsenter", "--net=/run/netns/client", *command, "http://203.0.113.2:8000/"],
        stdout=log, stderr=log)
if not page_served.wait(600):
    sys.exit(f"{browser} did not ask for the page; status {process.poll()}\n"
             + Path("browser.log").read_text(errors="replace")[-4000:])
failed = False
for kind in kinds:
    outcomes, attempts = results.get(timeout=1500), count_attempts(kind)
    right = outcomes == {EXPECTED[kind.split("-")[1]]: COUNT} and attempts == COUNT
    print("ok" if right else "not ok", f"- {browser}, {kind}: {attempts} tried, {outcomes}",
          flush=True)
    failed |= not right
sys.exit(failed)
