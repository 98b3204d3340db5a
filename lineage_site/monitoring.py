"""Gives each request an id, a line in the log, and a count."""

import logging
import time
import uuid
from http import HTTPMethod

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.functional import SimpleLazyObject

from lineage_core import logs, metrics
from lineage_core.middleware import Handler

logger = logging.getLogger("lineage_site.requests")

_PROBES = ("/healthz", "/metrics")


def observe(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.monotonic()
        request_id = request.META["REQUEST_ID"] = uuid.uuid4().hex
        if request.path in _PROBES:
            # They are asked of each process by its own address, and make no link from it.
            request.META["HTTP_HOST"] = "localhost"
        with logs.about(request_id=request_id):
            response = get_response(request)
            _note(request, response.status_code, time.monotonic() - started)
        response["X-Request-ID"] = request_id
        return response

    return middleware


def _note(request: HttpRequest, status: int, seconds: float) -> None:
    method = request.method if request.method in HTTPMethod.__members__ else "other"
    route = _route(request)
    metrics.REQUESTS.labels(method, route, status).inc()
    metrics.REQUEST_SECONDS.labels(route).observe(seconds)
    routine = status < 400 and route in (*_PROBES, "static")
    level = logging.ERROR if status >= 500 else logging.DEBUG if routine else logging.INFO
    facts = {"method": method, "route": route, "status": status, "ms": round(1000 * seconds, 1)}
    who = {"actor": _actor(request), "client": request.META.get("REMOTE_ADDR")}
    logger.log(level, "request", extra=facts | who)


def _route(request: HttpRequest) -> str:
    """The pattern, since the path may hold a sign-in link or the key of a record."""
    if request.resolver_match:
        return f"/{request.resolver_match.route}"
    return "static" if request.path.startswith(settings.STATIC_URL) else "other"


def _actor(request: HttpRequest) -> str | None:
    """Whoever the view found it to be. Looking now would ask a database that may be down."""
    user = getattr(request, "user", None)
    if type(user) is SimpleLazyObject:
        user = getattr(request, "_cached_user", None)
    return str(user) if user is not None and user.is_authenticated else None
