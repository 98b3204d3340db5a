from typing import Any

from django.core.exceptions import SuspiciousOperation
from rest_framework.response import Response
from rest_framework.views import exception_handler

from lineage_core.errors import BacktrailError


def render(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every API error is `{code, message}`, with details where there are some.

    An outage passes on to the middleware, which answers it alike for the API and for pages.
    """
    if isinstance(error, SuspiciousOperation):
        error = BacktrailError(str(error))
    if isinstance(error, BacktrailError):
        return Response(error.as_dict(), status=error.status, headers=error.headers)
    response = exception_handler(error, context)
    if response is not None:
        detail = response.data["detail"]
        response.data = {"code": detail.code, "message": str(detail)}
    return response
