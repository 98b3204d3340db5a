import sys

from django.http import HttpRequest, HttpResponse

from lineage_core.errors import Crashed, NotFound
from lineage_core.middleware import error_response
from lineage_core.outages import outage_noted


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return error_response(request, NotFound("There is nothing at this address."))


def crashed(request: HttpRequest) -> HttpResponse:
    """An outage comes here when a middleware or an error page meets it."""
    return error_response(request, outage_noted(sys.exception()) or Crashed())
