import logging
import socket

import pytest

from tests.inputs.installation import Installation
from tests.support.receivers import receiver


class Fence:
    """Lets this process reach the `ports` of loopback that the test names, and nothing else."""

    def __init__(self):
        self.ports, self.tried = set(), []

    def around(self, function, target_of):
        def fenced(*arguments, **options):
            target = target_of(*arguments)
            if target not in [("127.0.0.1", port) for port in self.ports]:
                self.tried.append(target)
                raise OSError(f"{target} is none of this test's servers.")
            return function(*arguments, **options)

        return fenced


@pytest.fixture(autouse=True)
def fence(django_db_setup, monkeypatch):
    """The database is set up first, and its driver does not use Python's sockets."""
    fence = Fence()
    monkeypatch.setattr(socket, "getfqdn", lambda name="": "tests.invalid")  # Servers ask it.
    for name in ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr"):
        monkeypatch.setattr(socket, name, fence.around(getattr(socket, name), lambda *a: a[:2]))
    for name in ("connect", "connect_ex", "sendto"):
        method = fence.around(getattr(socket.socket, name), lambda *a: a[-1])
        monkeypatch.setattr(socket.socket, name, method)
    yield fence
    assert fence.tried == []


@pytest.fixture
def server(fence):
    with receiver() as server:
        fence.ports.add(server.server_port)
        yield server


@pytest.fixture
def crashes():
    """What views and tasks log when they fail on an error of their own."""
    handler, records = logging.Handler(logging.ERROR), []
    handler.emit = records.append
    logging.root.addHandler(handler)
    yield records
    logging.root.removeHandler(handler)


@pytest.fixture(scope="package")
def built():
    return []


@pytest.fixture
def installation(transactional_db, built, tmp_path):
    """Built once, and put back for each test."""
    if built:
        built[0].contents.restore()
    else:
        built.append(Installation(tmp_path))
    return built[0]
