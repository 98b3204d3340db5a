"""The OpenAPI description, and what it says of every route alike."""

from functools import cache
from typing import Any

from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularJSONAPIView
from rest_framework.request import Request
from rest_framework.response import Response

Json = dict[str, Any]

_ERROR = {
    "type": "object",
    "description": "It may hold further details, such as `fields`: what is wrong with each.",
    "properties": {
        "code": {"type": "string", "description": "For programs."},
        "message": {"type": "string", "description": "For people. Its wording may change."},
    },
    "required": ["code", "message"],
}
_ERRORS = {
    "400": ("Invalid", "The input is bad."),
    "401": ("Unauthenticated", "There is no token, or it is no longer good."),
    "403": ("Forbidden", "The role, or a limit to namespaces, does not allow it."),
    "404": ("NotFound", "It names something that is not recorded."),
    "409": ("Conflict", "It conflicts with the record."),
    "410": ("Gone", "The rows that it needs are no longer kept."),
    "413": ("TooLarge", "It is past a limit on size."),
    "415": ("UnsupportedType", "The body is not of a type that this route takes."),
    "429": ("TooMany", "It is past a limit on rate. Retry-After says how long to wait."),
    "503": ("Unavailable", "The database cannot be used just now. Try again."),
    "507": ("DiskFull", "The disk is full."),
}


class Description(SpectacularJSONAPIView):
    @extend_schema(exclude=True)
    def get(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return Response(description())


@cache
def description() -> Any:
    """Once, since it takes long and anyone may ask."""
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]


def describe_errors(result: Json, **_: Any) -> Json:
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
    result["components"]["schemas"]["Error"] = _ERROR
    result["components"]["responses"] = {
        name: {"description": meaning, "content": content} for name, meaning in _ERRORS.values()
    }
    for operations in result["paths"].values():
        for operation in operations.values():
            for status, (name, _meaning) in _ERRORS.items():
                operation["responses"][status] = {"$ref": f"#/components/responses/{name}"}
    return result
