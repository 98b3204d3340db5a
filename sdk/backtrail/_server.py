"""JSON over HTTP, to the one server that the token is meant for."""

import json
import os
import re
import ssl
import time
import urllib.request
from collections.abc import Iterable
from dataclasses import dataclass, field
from email.message import Message
from http.client import HTTPException, HTTPResponse, IncompleteRead
from typing import Any, Self
from urllib.error import URLError
from urllib.parse import urlsplit

from backtrail._errors import BacktrailError, Refused, Unreachable
from backtrail._text import plain

REPLY_BYTES = 64 * 2**20  # Far above any real reply; a wrong address may stream without end.
BUSY = (408, 429)
ADVICE = {
    401: "Check BACKTRAIL_TOKEN.",
    403: "A job needs a token with the role pipeline.",
    404: "Check BACKTRAIL_URL.",
}
VISIBLE_ASCII = re.compile(r"[!-~]+")


class _EveryStatus(urllib.request.HTTPErrorProcessor):
    """Hands back each reply as it is. urllib would follow a redirect, and take the token along."""

    def http_response(self, request: urllib.request.Request, response: Any) -> Any:
        return response

    https_response = http_response


@dataclass(frozen=True)
class Server:
    url: str
    token: str = field(repr=False)

    @classmethod
    def find(cls, url: str | None = None, token: str | None = None) -> Self:
        """No message quotes a malformed value, which may hold a secret."""
        url = (os.environ.get("BACKTRAIL_URL", "") if url is None else url).strip()
        token = (os.environ.get("BACKTRAIL_TOKEN", "") if token is None else token).strip()
        if not url:
            raise BacktrailError("No server is set. Put its address in BACKTRAIL_URL.")
        if not _is_address(url):
            raise BacktrailError(
                "The server's address (BACKTRAIL_URL) must look like https://host[:port][/path], "
                "with no user, password or query."
            )
        if not token:
            raise BacktrailError("No token is set. Put one in BACKTRAIL_TOKEN.")
        if not VISIBLE_ASCII.fullmatch(token):
            raise BacktrailError("The token (BACKTRAIL_TOKEN) holds a character that none has.")
        return cls(url.rstrip("/"), token)

    def post(self, route: str, body: object, *, timeout: float) -> object:
        request = self._request(route, json.dumps(body).encode(), "application/json")
        return self._reply(request, timeout)

    def get(self, route: str, *, timeout: float) -> object:
        return self._reply(self._request(route), timeout)

    def upload(self, route: str, pieces: Iterable[bytes], *, size: int, timeout: float) -> object:
        request = self._request(route, pieces, "application/zip")
        request.add_header("Content-Length", str(size))
        return self._reply(request, timeout, expected=202)

    def _request(
        self, route: str, body: bytes | Iterable[bytes] | None = None, kind: str | None = None
    ) -> urllib.request.Request:
        headers = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json",
            "User-Agent": "backtrail-sdk",
            **({"Content-Type": kind} if kind else {}),
        }
        return urllib.request.Request(f"{self.url}/api/v1/{route}", body, headers)

    def _reply(
        self, request: urllib.request.Request, timeout: float, expected: int = 200
    ) -> object:
        status, headers, content = self._exchange(request, timeout)
        reply = _decode(content)
        message = reply.get("message") if isinstance(reply, dict) else None
        cause = f": {self._quote(message).rstrip('.')}" if isinstance(message, str) else ""
        if status >= 500 or status in BUSY:
            problem = f"{self.url} replied with status {status}{cause}"
            raise Unreachable(problem, _seconds(headers.get("Retry-After", "")))
        if 300 <= status < 400:
            target = self._quote(headers.get("Location", "").partition("?")[0])
            raise BacktrailError(
                f"{self.url} redirects ({status}) to {target or 'nowhere'}, which is not "
                "followed. Check BACKTRAIL_URL, and any sign-in proxy in front of it."
            )
        if status >= 400:
            refusal = f"{self.url} refused the request ({status}){cause}."
            raise Refused(f"{refusal} {ADVICE.get(status, '')}".rstrip(), status)
        if status != expected or reply is None:
            raise BacktrailError(
                f"The reply from {self.url} ({status}, {self._quote(headers.get_content_type())}) "
                "is not Backtrail's. Check BACKTRAIL_URL, and any sign-in proxy in front of it."
            )
        return reply

    def _exchange(
        self, request: urllib.request.Request, timeout: float
    ) -> tuple[int, Message, bytes]:
        try:
            with urllib.request.build_opener(_EveryStatus).open(request, timeout=timeout) as reply:
                return reply.status, reply.headers, self._read(reply, time.monotonic() + timeout)
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            problem = f"{self.url}: {self._quote(str(cause)) or type(cause).__name__}"
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise BacktrailError(f"Cannot trust {problem}") from None
            raise Unreachable(problem) from None

    def _read(self, reply: HTTPResponse, deadline: float) -> bytes:
        """A socket's time-out starts afresh with each byte, so a trickle needs a deadline too."""
        content = bytearray()
        while piece := reply.read1(2**16):
            content += piece
            if len(content) > REPLY_BYTES:
                raise BacktrailError(f"The reply from {self.url} is too long to be Backtrail's.")
            if time.monotonic() > deadline:
                raise TimeoutError("timed out")
        if reply.length:
            raise IncompleteRead(bytes(content), reply.length)
        return bytes(content)

    def _quote(self, text: str) -> str:
        """A proxy's error may repeat the request's headers."""
        return plain(text.replace(self.token, "[token]"))


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna")
        whole = parts.scheme in ("http", "https") and host and parts.port != 0
    except ValueError:
        return False
    return bool(whole and VISIBLE_ASCII.fullmatch(url) and not set(url) & set("@?#"))


def _seconds(retry_after: str) -> int:
    return int(retry_after) if re.fullmatch("[0-9]{1,6}", retry_after) else 0


def _decode(content: bytes) -> object:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return None
