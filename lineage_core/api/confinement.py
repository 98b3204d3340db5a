"""A limited token may call only the handlers that say that they confine it."""

from collections.abc import Callable
from typing import TypeVar

from rest_framework.request import Request

from lineage_core.models import Token
from lineage_core.namespaces import Limit

F = TypeVar("F", bound=Callable[..., object])


def confined(handler: F) -> F:
    """It keeps to `limit_of(request)`. This marks a method, so an override starts out closed."""
    vars(handler)["confined"] = True
    return handler


def is_confined(view: object, method: str) -> bool:
    return getattr(getattr(view, method.lower(), None), "confined", False)


def limit_of(request: Request) -> Limit:
    """A token's. A person's limit is on rows alone, and the veil keeps it."""
    return Limit.of(request.user) if isinstance(request.user, Token) else Limit()
