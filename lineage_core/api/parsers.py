import io
import zlib
from collections.abc import Mapping
from typing import IO, Any

from rest_framework.parsers import BaseParser, JSONParser
from rest_framework.request import Request

from lineage_core import limits
from lineage_core.bodies import check_length, inflate, too_large
from lineage_core.errors import BacktrailError
from lineage_core.nesting import parse_body


def inflated_body(request: Request, limit: int) -> bytes:
    """No server inflates a request for us, and a small one may inflate to any size."""
    check_length(request, limit)
    body: bytes = request.stream.read() if request.stream else b""
    encoding = request.headers.get("Content-Encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "x-gzip"):
        raise BacktrailError(f"Content-Encoding: {encoding[:40]!r} is not supported. Use gzip.")
    if encoding.endswith("gzip") or body.startswith(b"\x1f\x8b"):
        try:
            body = inflate(io.BytesIO(body), limit)
        except (OSError, EOFError, zlib.error):
            raise BacktrailError("The body is not gzip, or is cut short.") from None
    if len(body) > limit:
        raise too_large(limit)
    return body


def file_body(request: Request, limit: int) -> bytes:
    if request.content_type.startswith("multipart/"):
        raise BacktrailError("Send the file itself as the body, as curl --data-binary does.")
    return inflated_body(request, limit)


class LeaveUnread(BaseParser):
    """For views that read `request.stream`. A session's CSRF check parses the body before them."""

    media_type = "*/*"

    def parse(self, *args: Any, **kwargs: Any) -> dict[str, Any]:
        return {}


class BoundedJSONParser(JSONParser):
    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        body = stream.read(limits.JSON_BODY_BYTES + 1)
        if len(body) > limits.JSON_BODY_BYTES:
            raise too_large(limits.JSON_BODY_BYTES)
        return parse_body(body)
