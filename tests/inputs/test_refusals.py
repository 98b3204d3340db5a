"""One plain case of each kind of input that has crashed a route."""

import socket

import pytest

from tests.support.receivers import receiver


@pytest.mark.parametrize(
    ("route", "body", "says"),
    [
        ("teams", {"name": "a", "fallback": "a\0b"}, "fallback: Null characters"),
        ("claims", {"team": "a\0b"}, "team: Null characters"),
        ("incidents", {"assignee": "a\0b"}, "assignee: Null characters"),
        ("incidents", {"severity": "\ud800"}, r'severity: "\ud800" is not a valid choice'),
    ],
)
def test_text_that_cannot_be_stored_is_refused_by_name(estate, route, body, says):
    assert says in estate.call("POST", route, body, 400)["message"]


@pytest.mark.analysis
def test_the_fence_stops_a_call_to_a_server_that_the_test_did_not_name(fence):
    with receiver() as server, socket.socket() as caller:
        own = ("127.0.0.1", server.server_port)
        for reach in (lambda: socket.getaddrinfo(*own), lambda: caller.connect(own)):
            with pytest.raises(OSError, match="none of this test's servers"):
                reach()
            assert fence.tried.pop() == own
