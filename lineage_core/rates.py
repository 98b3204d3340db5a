"""Request rates. Each process counts in its own memory, so counting needs no Redis or database."""

import math
import threading
import time
from collections.abc import Hashable
from typing import TYPE_CHECKING

from cachetools import TTLCache
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from lineage_core import limits
from lineage_core.errors import BacktrailError
from lineage_core.middleware import error_response
from lineage_core.models import Token, User

if TYPE_CHECKING:  # DRF's views import this module, through the settings.
    from rest_framework.views import APIView

VITAL_PATHS = ("/api/v1/gate", "/healthz")
"""Never counted. A 429 would stop a pipeline, or pass for an outage and let one publish."""

_MINUTE = 60


class TooMany(BacktrailError):
    code = "too_many"
    status = 429

    def __init__(self, problem: str, *, seconds: int) -> None:
        super().__init__(f"{problem} Try again in {seconds} s.")
        self.retry_after = seconds


class _Minute:
    def __init__(self) -> None:
        self.ends, self.requests = time.monotonic() + _MINUTE, 0


minutes: TTLCache[Hashable, _Minute] = TTLCache(maxsize=100_000, ttl=_MINUTE)
_counting = threading.Lock()


class CredentialRate(BaseThrottle):
    def allow_request(self, request: Request, view: "APIView") -> bool:
        if isinstance(request.user, User | Token):
            count_request(request, request.user)
        else:
            _count_stranger(request)
        return True


class StrangerRate(MiddlewareMixin):
    """DRF's throttles never see a request that fails to authenticate.

    Behind a proxy all strangers may have one address. So on pages they are not counted, or a
    flood would keep everyone from signing in.
    """

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        try:
            if response.status_code == 401:
                _count_stranger(request)
        except TooMany as error:
            return error_response(request, error)
        return response


def count_request(request: HttpRequest, who: User | Token) -> None:
    kind = "reads" if request.method in SAFE_METHODS else "writes"
    _count(request, (who._meta.label, who.pk, kind), limits.REQUESTS_PER_MINUTE, kind)


def _count_stranger(request: HttpRequest) -> None:
    address = request.META.get("REMOTE_ADDR")
    _count(request, address, limits.STRANGERS_PER_MINUTE, "requests with no valid token")


def _count(request: HttpRequest, key: Hashable, most: int, what: str) -> None:
    if request.path in VITAL_PATHS:
        return
    with _counting:
        minute = minutes.get(key) or minutes.setdefault(key, _Minute())
        minute.requests += 1
        if minute.requests > most:
            seconds = max(math.ceil(minute.ends - time.monotonic()), 1)
            raise TooMany(f"Over the limit of {most:,} {what} a minute.", seconds=seconds)
