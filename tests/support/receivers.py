import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


@contextmanager
def receiver():
    """Takes POSTs on loopback. `statuses` maps a path to its answers, the last of them for ever."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            server.received.append(Received(self.path, dict(self.headers), body))
            answers = server.statuses.get(self.path, [200])
            self.send_response(answers.pop(0) if answers[1:] else answers[0])
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(server.says)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.received, server.statuses, server.host = [], {}, f"127.0.0.1:{server.server_port}"
        server.says = b""
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
