from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from lineage_core.errors import BacktrailError, Outage
from lineage_core.outages import outage_noted

Handler = Callable[[HttpRequest], HttpResponse]


class ErrorPages(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        known = error if isinstance(error, BacktrailError) else outage_noted(error)
        return error_response(request, known) if known else None


def error_response(request: HttpRequest, error: BacktrailError) -> HttpResponse:
    """JSON for programs and for a page's script; a page for people."""
    if request.path.startswith("/api/") or "X-CSRFToken" in request.headers:
        return JsonResponse(error.as_dict(), status=error.status, headers=error.headers)
    if isinstance(error, Outage):  # Without the request, whose session is in the database.
        page = render_to_string("outage.html", {"error": error})
    else:
        page = render_to_string("error.html", {"error": error}, request)
    return HttpResponse(page, status=error.status, headers=error.headers)
