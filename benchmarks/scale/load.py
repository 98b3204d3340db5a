"""Clients that cost little, since they share the server's cores."""

import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.support import servers

CLIENTS = 8


class Client:
    """One connection, kept alive."""

    def __init__(self, site: servers.Site, token: str) -> None:
        self._connection = HTTPConnection(urlsplit(site.url).netloc, timeout=120)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def ask(self, method: str, route: str, body: bytes | None = None) -> bytes:
        self._connection.request(method, f"/api/v1{route}", body, self._headers)
        response = self._connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        return answer

    def close(self) -> None:
        self._connection.close()


def pipeline_token(site: servers.Site, name: str) -> str:
    made = site.api.post("/tokens", json={"name": name, "role": "pipeline"}).raise_for_status()
    return str(made.json()["secret"])


class Producers:
    """Each has a token of its own, as pipelines do."""

    def __init__(self, site: servers.Site) -> None:
        self._site = site
        self._tokens = [pipeline_token(site, f"producer {n}") for n in range(CLIENTS)]

    def post(self, route: str, bodies: Sequence[bytes]) -> float:
        """Seconds until all are answered, and no work is pending."""

        def send(token: str, share: Iterable[bytes]) -> None:
            with closing(Client(self._site, token)) as client:
                for body in share:
                    client.ask("POST", route, body)

        start, unsent = time.perf_counter(), iter(bodies)
        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(send, self._tokens, [unsent] * CLIENTS))
        while self._site.api.get("/status").json()["pending"]:
            time.sleep(0.1)
        return time.perf_counter() - start
