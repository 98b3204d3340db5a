"""A loopback server that speaks as the gate does, or as badly as a test asks."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "bt_secret-token"
PASS = "pass-for-7"
HOLD = {
    "incident": 7,
    "title": "Bad rates",
    "url": "http://127.0.0.1/incidents/7",
    "reason": "Rates are inverted",
    "by": "on-call",
    "since": "2026-03-02T06:12:00Z",
}


def reply(status, body=b"", **headers):
    def send(handler):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        handler.send_response(status)
        for name, value in ({"Content-Length": len(content)} | headers).items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(content)

    return send


DOWN = reply(503)


class Gate:
    """`script` holds replies for the next requests, None for a proper one; then `always` does."""

    def __init__(self):
        self.paused, self.unknown, self.pause = set(), set(), dict(HOLD)
        self.route, self.script, self.always = "/api/v1/gate", [], None
        self.requests, self.headers, self.sizes = [], [], []

    def answer(self, name, body):
        through = "override" if "override" in body else None
        through = "pass" if PASS in body.get("passes", []) else through
        pauses = [self.pause | {"let_through": through}] * (name["dataset"] in self.paused)
        return name | {
            "open": not pauses or bool(through),
            "known": name["dataset"] not in self.unknown,
            "incidents": [pause["incident"] for pause in pauses],
            "pauses": pauses,
        }

    def handle(self, handler):
        content = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        body = json.loads(content or "{}")
        self.requests.append(body)
        self.headers.append(handler.headers)
        self.sizes.append(len(content))
        send = self.script.pop(0) if self.script else self.always
        if handler.path.partition("?")[0] != self.route:
            send = reply(404)
        elif handler.headers["Authorization"] != f"Bearer {TOKEN}":
            send = reply(401, {"code": "authentication_failed", "message": "No such token."})
        elif not send:
            send = reply(200, {"results": [self.answer(name, body) for name in body["datasets"]]})
        with suppress(ConnectionError):
            send(handler)


@contextmanager
def serving():
    gate = Gate()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            gate.handle(self)

        def do_GET(self):
            gate.handle(self)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        gate.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        try:
            yield gate
        finally:
            server.shutdown()
