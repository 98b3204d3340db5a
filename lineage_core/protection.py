"""What keeps other sites from acting through a person's browser."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from lineage_core.errors import Forbidden
from lineage_core.middleware import Handler, error_response

_POLICY = (
    "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; "
    "frame-ancestors 'none'"
)


class Forged(Forbidden):
    code = "csrf_failed"

    def __init__(self) -> None:
        site = settings.PUBLIC_URL or "Backtrail, or BACKTRAIL_URL is not set"
        super().__init__(
            "Nothing was changed. Reload the page and try again: it is out of date, cookies are "
            f"blocked, or it did not come from {site}."
        )


def content_security_policy(get_response: Handler) -> Handler:
    """Pages load nothing from elsewhere, and run no inline script."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Content-Security-Policy"] = _POLICY
        return response

    return middleware


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return error_response(request, Forged())
