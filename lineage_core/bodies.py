"""How much a request's body may hold: a view's `body_limit`, or else that of a JSON body."""

import gzip
from collections.abc import Callable
from typing import IO

from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from rest_framework.request import Request

from lineage_core import limits
from lineage_core.errors import TooLarge
from lineage_core.middleware import error_response


def own_limit(view: Callable[..., object]) -> int | None:
    return getattr(getattr(view, "cls", None), "body_limit", None)


def too_large(limit: int) -> TooLarge:
    return TooLarge(f"The body may hold {limit // limits.MB:,} MB, as sent and once inflated.")


def check_length(request: HttpRequest | Request, limit: int) -> None:
    if _length(request) > limit:
        raise too_large(limit)


def inflate(file: IO[bytes], limit: int) -> bytes:
    """Stops just past the limit. One read of so much would reserve it all, whatever the file."""
    pieces, size = [], 0
    with gzip.GzipFile(fileobj=file) as stream:
        while size <= limit and (piece := stream.read(limits.MB)):
            pieces.append(piece)
            size += len(piece)
    return b"".join(pieces)


class BodyLimit(MiddlewareMixin):
    """A view with a limit of its own checks it itself, once it knows who is sending."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., object], *_: object
    ) -> HttpResponse | None:
        if own_limit(view) is None and _length(request) > limits.JSON_BODY_BYTES:
            return error_response(request, too_large(limits.JSON_BODY_BYTES))
        return None


def _length(request: HttpRequest | Request) -> int:
    length = request.META.get("CONTENT_LENGTH") or ""
    return int(length) if length.isdecimal() else 0
