"""What waitress does with a connection before Django sees its request.

Left alone, it spools any body to disk whoever sends it, takes no connection once enough are idle,
and keeps the gate waiting behind slow requests. None of the hooks used here is public.
"""

import json
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import Any, cast

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.db import DatabaseError, close_old_connections
from django.http import parse_cookie
from django.urls import Resolver404, resolve
from waitress import wasyncore
from waitress.channel import HTTPChannel
from waitress.task import ErrorTask, ThreadedTaskDispatcher

from lineage_core import limits
from lineage_core.accounts.tokens import bearer_secret, token_for_secret
from lineage_core.bodies import own_limit
from lineage_core.errors import BacktrailError, Crashed, TooLarge
from lineage_site.spool import SpoolingParser

_DRAIN_SECONDS = 60


class Lanes(ThreadedTaskDispatcher):
    """Some paths have threads of their own: they wait for no others, and crowd none out."""

    def __init__(self, *, threads: int, apart: Mapping[tuple[str, ...], int]) -> None:
        super().__init__()
        self.set_thread_count(threads)
        self._apart: dict[str, ThreadedTaskDispatcher] = {}
        for paths, count in apart.items():
            lane = ThreadedTaskDispatcher()
            lane.set_thread_count(count)
            self._apart |= dict.fromkeys(paths, lane)

    def add_task(self, task: Any) -> None:
        path = getattr(task.requests[0], "path", "") if isinstance(task, Channel) else ""
        if lane := self._apart.get(path):
            lane.add_task(task)
        else:
            super().add_task(task)


class _Request(SpoolingParser):
    """One whose body is too long goes on without it, for Django to refuse in the usual words."""

    path: str
    headers: dict[str, str]
    route_limit = limits.JSON_BODY_BYTES
    sender_is_known: bool | None = None
    """Asked only of one whose body is longer than a stranger's may be."""

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.chunked or self.content_length > limits.JSON_BODY_BYTES:
            with suppress(Resolver404):
                self.route_limit = own_limit(resolve(self.path).func) or self.route_limit

    @property
    def size(self) -> int:
        return len(cast(Any, self.body_rcv)) if self.chunked else self.content_length

    def received(self, data: bytes) -> int:
        taken = super().received(data)
        limit = limits.JSON_BODY_BYTES if self.sender_is_known is False else self.route_limit
        if self.size > limit and not self.error:
            self.close()
            self.body_rcv, self.completed = None, True
            self.headers |= {"CONTENT_LENGTH": str(self.route_limit + 1), "CONNECTION": "close"}
        if self.completed:
            self.expect_continue = False
        return len(data) if self.is_cut_short else taken

    @property
    def is_cut_short(self) -> bool:
        has_body = self.chunked or self.content_length > 0
        return bool(self.error or (has_body and self.body_rcv is None))


class _Refusal(ErrorTask):
    request: Any
    response_headers: list[tuple[str, str]]

    def execute(self) -> None:
        status, said = HTTPStatus(self.request.error.code), self.request.error.body
        error = BacktrailError(f"The request is malformed: {said.rstrip('.')}.")
        if status == HTTPStatus.REQUEST_HEADER_FIELDS_TOO_LARGE:
            error = TooLarge(f"The address and headers may hold {limits.HEADER_BYTES:,} bytes.")
        elif status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            error = TooLarge(f"No body may hold over {limits.UPLOAD_BYTES // limits.MB:,} MB.")
        elif status == HTTPStatus.INTERNAL_SERVER_ERROR:
            error = Crashed()
        else:
            status = HTTPStatus.BAD_REQUEST
        body = json.dumps(error.as_dict()).encode()
        self.status, self.content_length = f"{status.value} {status.phrase}", len(body)
        self.response_headers.append(("Content-Type", "application/json"))
        self.set_close_on_finish()
        self.write(body)


class Channel(HTTPChannel):
    _map: dict[int, Any]
    parser_class = _Request
    error_task_class = _Refusal
    _is_vetting = _is_sending = _has_unread = False

    def __init__(self, server: Any, *args: Any, **kwargs: Any) -> None:
        super().__init__(server, *args, **kwargs)
        if len(self._map) > limits.CONNECTIONS:
            waiting = (c for c in self._map.values() if isinstance(c, Channel | _Drain))
            min((c for c in waiting if not c.requests), key=lambda c: c.last_activity).drop()

    def readable(self) -> bool:
        return not self._is_vetting and super().readable()

    def writable(self) -> bool:
        """While a thread sends its own answer the loop would spin, and keep that thread waiting."""
        return not self._is_sending and super().writable()

    def _flush_some(self, do_close: bool = True) -> bool:
        self._is_sending = True
        try:
            return bool(cast(Any, super())._flush_some(do_close))
        finally:
            self._is_sending = False

    def received(self, data: bytes) -> bool:
        taken = super().received(data)
        request = cast(_Request | None, self.request)
        if request and request.size > limits.JSON_BODY_BYTES and request.sender_is_known is None:
            self._is_vetting = True  # In a thread, since this loop must not wait for the database.
            self.server.add_task(cast(Any, _Vetting(self, request)))
        return taken

    def vetted(self) -> None:
        self._is_vetting = False
        self.server.pull_trigger()

    def service(self) -> None:
        self._has_unread = cast(_Request, self.requests[0]).is_cut_short
        super().service()

    def handle_close(self) -> None:
        if self._has_unread and self.connected and self.socket:
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                _Drain(self.socket.dup(), self._map)
        self.drop()

    def drop(self) -> None:
        if self.request:
            self.request.close()
        super().handle_close()


class _Vetting:
    """Looks up who sends a long body, while no more of it is read."""

    def __init__(self, channel: Channel, request: _Request) -> None:
        self._channel, self._request = channel, request

    def service(self) -> None:
        self._request.sender_is_known = True  # With no database, Django is the one to say so.
        try:
            close_old_connections()
            with suppress(DatabaseError):
                self._request.sender_is_known = _is_known(self._request.headers)
        finally:
            self._channel.vetted()

    def cancel(self) -> None:
        self._channel.cancel()


def _is_known(headers: Any) -> bool:
    if (secret := bearer_secret(headers.get("AUTHORIZATION", ""))) is not None:
        return token_for_secret(secret) is not None
    cookies = parse_cookie(headers.get("COOKIE", ""))
    return SESSION_KEY in SessionStore(cookies.get(settings.SESSION_COOKIE_NAME))


class _Drain(wasyncore.dispatcher):
    """Discards the rest of a refused body. Most clients read no answer until they have sent it."""

    requests = ()

    def __init__(self, connection: socket.socket, sockets: Any) -> None:
        super().__init__(connection, sockets)
        self.last_activity = time.time()

    def readable(self) -> bool:
        return True

    def writable(self) -> bool:
        return time.time() > self.last_activity + _DRAIN_SECONDS

    def handle_read(self) -> None:
        self.recv(limits.MB)

    def drop(self) -> None:
        self.close()

    handle_write = handle_close = handle_error = drop
